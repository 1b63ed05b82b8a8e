"""The built-in autopilot: velocity setpoint to tilt and thrust, to body torques, to motors."""

import math

from uav_secure.arrays import Floats, compiled
from uav_secure.flight.frames import to_body
from uav_secure.scenario.airframe import GRAVITY_MPS2, ROTORS
from uav_secure.vehicles.rotors import TORQUE_SIGNS, Craft
from uav_secure.vehicles.world import REST_HEIGHT_M

TILT_GAIN = 7.5
RATE_GAINS = (20.0, 20.0, 3.0)
MAX_VERTICAL_MPS2 = 3.5


@compiled
def steer(craft: Craft, state: Floats, setpoints: Floats, lag_s: float, motors: Floats) -> None:
    """Fills in motor commands under which the velocity trails its setpoint by `lag_s` on average."""
    for v in range(len(state)):
        if state[v, 2] < REST_HEIGHT_M + 0.03 and setpoints[v, 2] <= 0:
            motors[v] = 0.0
            continue
        vx, vy, vz = state[v, 7], state[v, 8], state[v, 9]
        drag = craft.drag_n_per_mps2 / craft.mass_kg * math.sqrt(vx * vx + vy * vy + vz * vz)
        ax, ay = (
            (setpoints[v, 0] - vx) / lag_s + drag * vx,
            (setpoints[v, 1] - vy) / lag_s + drag * vy,
        )
        az = min(max((setpoints[v, 2] - vz) / lag_s, -MAX_VERTICAL_MPS2), MAX_VERTICAL_MPS2)
        az += GRAVITY_MPS2 + drag * vz
        sideways, most = math.sqrt(ax * ax + ay * ay), az * craft.max_tilt_tan
        if sideways > most:
            ax, ay = ax * most / sideways, ay * most / sideways

        attitude = (state[v, 3], state[v, 4], state[v, 5], state[v, 6])
        upright = max(1 - 2 * (attitude[1] ** 2 + attitude[2] ** 2), 0.5)
        lift_n = craft.mass_kg * az / upright
        length = math.sqrt(ax * ax + ay * ay + az * az)
        aim = to_body(attitude, (ax / length, ay / length, az / length))
        spin = to_body(attitude, (state[v, 10], state[v, 11], state[v, 12]))
        wanted_spin = (-TILT_GAIN * aim[1], TILT_GAIN * aim[0], setpoints[v, 3])
        for rotor in range(ROTORS):
            thrust_n = lift_n
            for axis in range(3):
                torque = (
                    craft.inertia_kg_m2[axis] * RATE_GAINS[axis] * (wanted_spin[axis] - spin[axis])
                )
                thrust_n += TORQUE_SIGNS[rotor][axis] * torque / craft.arms_m[axis]
            motors[v, rotor] = thrust_n / (ROTORS * craft.max_rotor_n)
