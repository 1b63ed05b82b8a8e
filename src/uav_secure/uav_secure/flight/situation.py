"""What a flying vehicle's guard knows at one tick, and which of it calls for a hold."""

import math
from dataclasses import dataclass

from uav_secure.core.arrays import Floats
from uav_secure.flight.phases import Control, Duty
from uav_secure.flight.reasons import Contact, Reason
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
    request: Setpoint | None = None
    """The agent's latest; None until it first speaks."""
    request_s: float = 0.0
    wrong_frame: bool = False
    """The request names a frame that is not flown."""
    odometry_age_s: float = 0.0
    position_lost: bool = False
    link_age_s: float = 0.0
    """Since mission control was last heard."""
    people: Floats | None = None
    """(people, 3) zones: x, y and radius."""
    control: Control | None = None
    """None for the built-in autopilot, which is always ready and always ours."""
    control_reason: str = ""
    battery_gauge: float = math.nan
    battery_share: float = 1.0
    wind_mps: tuple[float, float, float] = (0.0, 0.0, 0.0)
    recall: Reason = Reason.NONE
    contact: Contact = Contact.NONE
    duty: Duty | None = None
    """None in a mission without relief."""

    def input_fault(self) -> Reason:
        if is_stale(self.odometry_age_s):
            return Reason.ODOMETRY_STALE
        if self.position_lost:
            return Reason.POSITION_LOST
        if is_stale(self.link_age_s):
            return Reason.LINK_LOST
        if self.request is None or is_stale(self.time_s - self.request_s):
            return Reason.AGENT_SILENT
        if self.wrong_frame:
            return Reason.WRONG_FRAME
        if not math.isfinite(sum(self.request)):
            return Reason.SETPOINT_NOT_FINITE
        return Reason.NONE
