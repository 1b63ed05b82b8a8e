"""Lagged, saturating rotors and the body's drag, summed into one wrench."""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, compiled
from uav_secure.flight.frames import to_body, to_world
from uav_secure.flight.motion import Dynamics
from uav_secure.scenario.airframe import Airframe

MOTOR_LAG_S = 0.025
# Reaction torque over thrust, as a share of the rotor's radius.
TORQUE_ARM = 0.12
# Degrees from the nose towards the right, in the motor order of PX4's generic X airframes.
BEARINGS_DEG = {
    4: (45, 225, 315, 135),
    6: (90, 270, 330, 150, 30, 210),
    8: (22.5, 202.5, 67.5, 157.5, 337.5, 247.5, 292.5, 112.5),
}


def layout_of(airframe: Airframe) -> Floats:
    """(rotors, 3): metres forward, metres to the left, and 1 if it spins clockwise or else -1."""
    bearings_deg = np.array(BEARINGS_DEG[airframe.rotors])
    # Neighbours spin opposite ways, and the first motor spins anticlockwise only on a quad.
    places_from_first = np.round((bearings_deg - bearings_deg[0]) * airframe.rotors / 360)
    spins = (-1.0) ** places_from_first * (-1 if airframe.rotors == 4 else 1)
    places = airframe.arm_m * np.exp(-1j * np.radians(bearings_deg))
    return np.column_stack([places.real, places.imag, spins])


class Craft(NamedTuple):
    """An airframe in the form that compiled code reads."""

    mass_kg: float
    inertia_kg_m2: tuple[float, float, float]
    arms_m: tuple[float, float, float]
    shares: Floats
    """(rotors, 3). Times `arms_m`, the torque about each body axis for a newton of its thrust."""
    max_rotor_n: float
    drag_n_per_mps2: float
    half_width_m: float
    turning_rad_s2: float
    dynamics: Dynamics

    @classmethod
    def of(cls, airframe: Airframe) -> "Craft":
        offset, (forward, left, spins) = airframe.rotor_offset_m, layout_of(airframe).T
        return cls(
            airframe.mass_kg,
            airframe.inertia_kg_m2,
            (offset, offset, TORQUE_ARM * airframe.rotor_radius_m),
            np.column_stack([left / offset, -forward / offset, spins]),
            airframe.thrust_to_weight * airframe.weight_n / airframe.rotors,
            airframe.drag_n_per_mps2,
            airframe.half_width_m,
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
        for rotor in range(len(craft.shares)):
            wanted_n = min(max(motors[v, rotor], 0.0), 1.0) * craft.max_rotor_n
            thrusts_n[v, rotor] += (wanted_n - thrusts_n[v, rotor]) * follows
            thrust = thrusts_n[v, rotor]
            lift += thrust
            roll += craft.shares[rotor, 0] * craft.arms_m[0] * thrust
            pitch += craft.shares[rotor, 1] * craft.arms_m[1] * thrust
            yaw += craft.shares[rotor, 2] * craft.arms_m[2] * thrust
        attitude = (state[v, 3], state[v, 4], state[v, 5], state[v, 6])
        force, torque = to_world(attitude, (0.0, 0.0, lift)), to_world(attitude, (roll, pitch, yaw))
        air = (state[v, 7] - wind_mps[0], state[v, 8] - wind_mps[1], state[v, 9] - wind_mps[2])
        drag = craft.drag_n_per_mps2 * math.sqrt(air[0] ** 2 + air[1] ** 2 + air[2] ** 2)
        for axis in range(3):
            wrenches[v, axis], wrenches[v, 3 + axis] = force[axis] - drag * air[axis], torque[axis]
