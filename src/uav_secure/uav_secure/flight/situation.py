"""What a guard knows at one tick, and which of it calls for a hold."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Floats, compiled
from uav_secure.flight.phases import Control
from uav_secure.scenario.base import STALE_S

# Velocity in `map`, then yaw rate.
Setpoint = tuple[float, float, float, float]
STILL: Setpoint = (0.0, 0.0, 0.0, 0.0)


def is_stale(age_s: float) -> bool:
    return age_s > STALE_S - 1e-6


@dataclass(slots=True)
class Situation:
    """Rows of `positions` and `velocities` follow the scenario. Another's NaN row is absent."""

    time_s: float
    positions: Floats
    velocities: Floats
    zones: Floats
    stage: str
    request: Setpoint | None
    """The agent's latest; None until it first speaks."""
    request_s: float
    odometry_age_s: float = 0.0
    link_age_s: float = 0.0
    """Since mission control was last heard."""
    people: Floats | None = None
    """Zones that hold only above the roofs: swerving lower down would be the greater danger."""
    control: Control | None = None
    """None for the built-in autopilot, which is always ready and always ours."""
    control_reason: str = ""
    battery_gauge: float = math.nan
    battery_share: float = 1.0
    wind_mps: tuple[float, float, float] = (0.0, 0.0, 0.0)
    recall: str = ""
    """Why it must go home, whatever else it is doing."""

    def forget_the_unheard(self, ages_s: Floats, hold_s: float) -> None:
        """One that is not heard holds where it was, and after that could be anywhere."""
        ages_s = np.reshape(ages_s, (-1, 1))
        self.positions = np.where(ages_s > STALE_S + hold_s, math.nan, self.positions)
        self.velocities = np.where(ages_s > STALE_S, 0.0, self.velocities)

    def input_fault(self, patient: bool) -> str:
        if is_stale(self.odometry_age_s):
            return "its odometry is stale"
        if is_stale(self.link_age_s):
            return "its link to mission control is lost"
        if self.request is None and patient:
            return ""
        if is_stale(self.time_s - self.request_s):
            return "its agent is silent"
        if self.request and not all(map(math.isfinite, self.request)):
            return "its agent's setpoint is not finite"
        return ""


@compiled
def nearest_other_m(me: int, positions: Floats, stacking: bool) -> float:
    """Without `stacking`, height does not count."""
    least_m2 = math.inf
    for other in range(len(positions)):
        dx, dy = positions[me, 0] - positions[other, 0], positions[me, 1] - positions[other, 1]
        dz = positions[me, 2] - positions[other, 2] if stacking else 0.0
        if other != me and dx * dx + dy * dy + dz * dz < least_m2:
            least_m2 = dx * dx + dy * dy + dz * dz
    return math.sqrt(least_m2)
