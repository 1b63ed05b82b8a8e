"""How fast an autopilot's parameters let it fly, and how far it goes on once our setpoints stop."""

import math
from dataclasses import dataclass

from uav_secure.scenario.airframe import GRAVITY_MPS2
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.px4.link import Link

# PX4 looks for lost setpoints ten times a second, and its navigator takes as long again to act.
NOTICE_S = 0.2
# PX4 plans to stop this many seconds' flight beyond what steady braking would need.
BRAKING_LEAD_S = 0.6


@dataclass(frozen=True)
class Limits:
    """Zero until they have been read."""

    max_speed_mps: float = 0.0
    climb_mps: float = 0.0
    descent_mps: float = 0.0
    coast_s: float = 0.0
    """With its link cut it flies on for this long, and then brakes at `braking_mps2`."""
    braking_mps2: float = 0.0

    @classmethod
    def read(cls, link: Link) -> "Limits":
        def value(name: str) -> float:
            return link.parameter(name, float)

        tilted_mps2 = GRAVITY_MPS2 * math.tan(math.radians(value("MPC_TILTMAX_AIR")))
        braking_mps2 = min(value("MPC_ACC_HOR"), tilted_mps2)
        # The deceleration builds up at the jerk limit, which loses half of the time that takes.
        build_up_s = max(braking_mps2 / value("MPC_JERK_AUTO") / 2, BRAKING_LEAD_S)
        return cls(
            value("MPC_XY_VEL_MAX"),
            value("MPC_Z_VEL_MAX_UP"),
            value("MPC_Z_VEL_MAX_DN"),
            value("COM_OF_LOSS_T") + NOTICE_S + build_up_s,
            braking_mps2,
        )

    def shortfalls(self, speed_mps: float, scenario: Scenario) -> list[str]:
        """Where a mission that is flown at `speed_mps` will be slower than it was simulated."""
        pairs = [
            ("MPC_XY_VEL_MAX", self.max_speed_mps, speed_mps),
            ("MPC_Z_VEL_MAX_UP", self.climb_mps, scenario.airframe.climb_mps),
        ]
        if scenario.in_field or scenario.place.terrain:  # Else only the landing is slower for it.
            pairs.append(("MPC_Z_VEL_MAX_DN", self.descent_mps, scenario.descent_mps))
        return [
            f"{name} holds it to {allowed:g} m/s, and the scenario has {wanted:g}"
            for name, allowed, wanted in pairs
            if allowed < wanted - 0.01
        ]
