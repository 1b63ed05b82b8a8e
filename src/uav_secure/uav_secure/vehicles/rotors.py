"""Four lagged, saturating rotors and the body's drag, summed into one wrench."""

import math
from typing import NamedTuple

from uav_secure.arrays import Floats, compiled
from uav_secure.flight.frames import to_body, to_world
from uav_secure.flight.motion import Dynamics
from uav_secure.scenario.airframe import ROTORS, Airframe

MOTOR_LAG_S = 0.025
# Reaction torque over thrust, as a share of the rotor's radius.
TORQUE_ARM = 0.12
# The sign of each rotor's roll, pitch and yaw torque, in PX4's order for a quad X:
# front right, rear left, front left, rear right.
TORQUE_SIGNS = ((-1.0, -1.0, -1.0), (1.0, 1.0, -1.0), (1.0, -1.0, 1.0), (-1.0, 1.0, 1.0))


class Craft(NamedTuple):
    """An airframe in the form that compiled code reads."""

    mass_kg: float
    inertia_kg_m2: tuple[float, float, float]
    arms_m: tuple[float, float, float]
    """Torque about each body axis for a newton of one rotor's thrust."""
    max_rotor_n: float
    drag_n_per_mps2: float
    half_width_m: float
    turning_rad_s2: float
    dynamics: Dynamics

    @classmethod
    def of(cls, airframe: Airframe) -> "Craft":
        offset = airframe.rotor_offset_m
        return cls(
            airframe.mass_kg,
            airframe.inertia_kg_m2,
            (offset, offset, TORQUE_ARM * airframe.rotor_radius_m),
            airframe.thrust_to_weight * airframe.weight_n / ROTORS,
            airframe.drag_n_per_mps2,
            offset + airframe.rotor_radius_m,
            airframe.turning_rad_s2,
            Dynamics.of(airframe),
        )


@compiled
def level_height_m(half_width_m: float, row: Floats) -> float:
    """For a row of state: how high its centre would be if it were level, with its lowest corner here."""
    up = to_body((row[3], row[4], row[5], row[6]), (0.0, 0.0, 1.0))
    return row[2] - half_width_m * (abs(up[0]) + abs(up[1]))


@compiled
def spin_rotors(
    craft: Craft,
    state: Floats,
    motors: Floats,
    thrusts_n: Floats,
    wind_mps: Floats,
    step_s: float,
    wrenches: Floats,
) -> None:
    """Moves `thrusts_n` towards the motor commands (0 to 1) and fills in force and torque in `map`."""
    follows = 1 - math.exp(-step_s / MOTOR_LAG_S)
    for v in range(len(state)):
        lift = roll = pitch = yaw = 0.0
        for rotor in range(ROTORS):
            wanted_n = min(max(motors[v, rotor], 0.0), 1.0) * craft.max_rotor_n
            thrusts_n[v, rotor] += (wanted_n - thrusts_n[v, rotor]) * follows
            thrust, signs = thrusts_n[v, rotor], TORQUE_SIGNS[rotor]
            lift += thrust
            roll += signs[0] * craft.arms_m[0] * thrust
            pitch += signs[1] * craft.arms_m[1] * thrust
            yaw += signs[2] * craft.arms_m[2] * thrust
        attitude = (state[v, 3], state[v, 4], state[v, 5], state[v, 6])
        force, torque = to_world(attitude, (0.0, 0.0, lift)), to_world(attitude, (roll, pitch, yaw))
        air = (state[v, 7] - wind_mps[0], state[v, 8] - wind_mps[1], state[v, 9] - wind_mps[2])
        drag = craft.drag_n_per_mps2 * math.sqrt(air[0] ** 2 + air[1] ** 2 + air[2] ** 2)
        for axis in range(3):
            wrenches[v, axis], wrenches[v, 3 + axis] = force[axis] - drag * air[axis], torque[axis]
