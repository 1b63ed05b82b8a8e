"""The built-in autopilot: velocity setpoint to tilt and thrust, to body torques, to motors."""

import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined
from uav_secure.flight.audit import TOUCHING_M
from uav_secure.flight.frames import Vector, to_body, to_world
from uav_secure.flight.motion import drag_mps2, thrust_for
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.scenario.airframe import WIND_LEARNING_S
from uav_secure.sites.ground import Surface, facet
from uav_secure.vehicles.rotors import Craft, level_height_m

TILT_GAIN = 7.5
RATE_GAINS = (20.0, 20.0, 3.0)
# A swing is planned to stop with this share of the torque that the rotors can always give.
SWING_SHARE = 0.6


def new_memory(vehicles: int) -> Floats:
    """For each vehicle, east and north: its last velocity, then the push that it has learnt."""
    return np.zeros((vehicles, 2, 2))


@inlined
def _learn_push(craft: Craft, row: Floats, lift_n: float, step_s: float, memory: Floats) -> Vector:
    """The horizontal acceleration that its thrust does not explain, smoothed, and the drag upwards."""
    still = drag_mps2(craft.dynamics.drag_per_m, row[7], row[8], row[9])
    thrust = to_world((row[3], row[4], row[5], row[6]), (0.0, 0.0, lift_n / craft.mass_kg))
    for axis in range(2):
        push = (row[7 + axis] - memory[0, axis]) / step_s - thrust[axis] - still[axis]
        memory[1, axis] += (push - memory[1, axis]) * step_s / WIND_LEARNING_S
    return still[0] + memory[1, 0], still[1] + memory[1, 1], still[2]


@inlined
def _torques(craft: Craft, row: Floats, thrust: Vector, yaw_rate: float) -> Vector:
    """That turn the body towards a thrust, in newtons at each rotor."""
    attitude, length = (
        (row[3], row[4], row[5], row[6]),
        math.hypot(math.hypot(*thrust[:2]), thrust[2]),
    )
    aim = to_body(attitude, (thrust[0] / length, thrust[1] / length, thrust[2] / length))
    spin, off = to_body(attitude, (row[10], row[11], row[12])), math.hypot(aim[0], aim[1]) + 1e-9
    gain = min(TILT_GAIN, math.sqrt(2 * SWING_SHARE * craft.turning_rad_s2 / off))
    inertia, arms, rotors = craft.inertia_kg_m2, craft.arms_m, len(craft.shares)
    return (
        inertia[0] * RATE_GAINS[0] * (-gain * aim[1] - spin[0]) / arms[0] / rotors,
        inertia[1] * RATE_GAINS[1] * (gain * aim[0] - spin[1]) / arms[1] / rotors,
        inertia[2] * RATE_GAINS[2] * (yaw_rate - spin[2]) / arms[2] / rotors,
    )


@inlined
def _mix(craft: Craft, lift_n: float, torques: Vector, motors: Floats) -> None:
    """The lift is kept. Roll and pitch share what the rotors have left, and yaw gets the rest."""
    (roll, pitch, yaw), shares = torques, craft.shares
    each_n, tilting_n = lift_n / len(shares), 0.0
    for rotor in range(len(shares)):
        tilting_n = max(tilting_n, abs(shares[rotor, 0] * roll + shares[rotor, 1] * pitch))
    spare_n = min(each_n, craft.max_rotor_n - each_n)
    if tilting_n > spare_n:
        roll, pitch = roll * spare_n / tilting_n, pitch * spare_n / tilting_n
    spare_n = max(spare_n - tilting_n, 0.0)
    yaw = min(max(yaw, -spare_n), spare_n)
    for rotor in range(len(shares)):
        turning_n = shares[rotor, 0] * roll + shares[rotor, 1] * pitch + shares[rotor, 2] * yaw
        motors[rotor] = (each_n + turning_n) / craft.max_rotor_n


@compiled
def steer(
    craft: Craft,
    ground: Surface,
    state: Floats,
    setpoints: Floats,
    thrusts_n: Floats,
    lag_s: float,
    step_s: float,
    memory: Floats,
    motors: Floats,
) -> None:
    """Fills in motor commands (0 to 1) under which the velocity trails its setpoint by `lag_s`.

    Each array has a row for each vehicle. `thrusts_n` are what the rotors gave in the last step.
    """
    for v in range(len(state)):
        row, setpoint = state[v], setpoints[v]
        push = _learn_push(craft, row, thrusts_n[v].sum(), step_s, memory[v])
        memory[v, 0, 0], memory[v, 0, 1] = row[7], row[8]
        ground_m, east, north = facet(ground, row[0], row[1])
        uphill_m = ground_m + craft.half_width_m * (abs(east) + abs(north))
        if level_height_m(craft.half_width_m, row) < uphill_m + REST_HEIGHT_M + TOUCHING_M:
            memory[v, 1] = 0.0  # The ground's push is no wind.
            if setpoint[2] <= 0:
                motors[v] = 0.0
                continue
        wanted = (
            (setpoint[0] - row[7]) / lag_s,
            (setpoint[1] - row[8]) / lag_s,
            (setpoint[2] - row[9]) / lag_s,
        )
        thrust = thrust_for(craft.dynamics, wanted, push)
        upright = max(1 - 2 * (row[4] ** 2 + row[5] ** 2), 0.5)
        lift_n = craft.mass_kg * min(thrust[2] / upright, craft.dynamics.thrust_mps2)
        _mix(craft, lift_n, _torques(craft, row, thrust, setpoint[3]), motors[v])
