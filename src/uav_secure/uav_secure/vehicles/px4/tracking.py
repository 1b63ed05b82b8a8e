"""Closes the position and height loops round a velocity setpoint."""

import math
from collections.abc import Sequence

from uav_secure.flight.frames import Vector
from uav_secure.scenario.airframe import Airframe

POSITION_GAIN = 0.8
# The reference waits for a vehicle that is this far behind, which bounds the correction.
LEASH_M = 0.5
# What PX4 and the link add to the reference's own lag.
DELAY_S = 0.1
MAX_VERTICAL_MPS2 = 3.5


class Tracker:
    """Flies a reference that follows setpoints with the lag on which policies were trained.

    Sent as they are, velocities would overshoot on PX4's integrators and drift by metres.
    """

    def __init__(self, airframe: Airframe, position: Sequence[float], yaw_rad: float) -> None:
        self.yaw_rad = yaw_rad
        self._lag_s = airframe.lag_s - DELAY_S
        self._most_mps2 = 0.8 * airframe.max_acceleration_mps2
        self._position, self._velocity = list(position), [0.0, 0.0, 0.0]

    def stop(self) -> None:
        """The vehicle was stopped without us."""
        self._velocity = [0.0, 0.0, 0.0]

    def step(
        self, setpoint: Sequence[float], position: Sequence[float] | None, step_s: float
    ) -> tuple[Vector, Vector]:
        """Velocity and acceleration in `map` for the next `step_s`. No position, no correction."""
        follows = (1 - math.exp(-step_s / self._lag_s)) / step_s
        ax, ay, az = ((setpoint[axis] - self._velocity[axis]) * follows for axis in range(3))
        scale = self._most_mps2 / max(math.hypot(ax, ay), self._most_mps2)
        acceleration = ax * scale, ay * scale, min(max(az, -MAX_VERTICAL_MPS2), MAX_VERTICAL_MPS2)
        velocity = []
        for axis in range(3):
            behind_m = 0.0
            if position is not None:
                behind_m = min(max(self._position[axis] - position[axis], -LEASH_M), LEASH_M)
                self._position[axis] = position[axis] + behind_m
            velocity.append(self._velocity[axis] + POSITION_GAIN * behind_m)
            self._position[axis] += self._velocity[axis] * step_s
            self._velocity[axis] += acceleration[axis] * step_s
        self.yaw_rad += setpoint[3] * step_s
        return (velocity[0], velocity[1], velocity[2]), acceleration
