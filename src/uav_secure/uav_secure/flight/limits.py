"""A vehicle's limits, margins included, as the record that the safety filter reads."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Record
from uav_secure.flight.vehicle import Envelope
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.margins import TRACKING_M, Margins

LIMITS = np.dtype(
    [
        # The box that its rest point stays in. Its heights are above the ground.
        *((name, float) for name in ("west", "east", "south", "north", "low", "high")),
        # The scenario's ceiling, less its margin.
        ("ceiling_m", float),
        *((name, float) for name in ("speed_mps", "climb_mps", "descent_mps")),
        # Its rest point is this far ahead of it.
        ("lag_s", float),
        # It must be able to fly on at its setpoint for this long before it begins to brake.
        ("coast_s", float),
        # The decelerations that are planned for, horizontally and vertically.
        ("braking_mps2", float),
        ("levelling_mps2", float),
        # The greatest horizontal change of velocity that its autopilot can follow at once.
        ("agility_mps", float),
        *((name, float) for name in ("apart_m", "edge_m", "beside_m", "above_m")),
        # 1 if a difference in height counts as separation, and else 0.
        ("stacking", float),
        ("among_obstacles", bool),
    ],
    align=True,
)
# Braking is planned at this share of what the airframe can do, which leaves the rest for steering.
BRAKING_SHARE, STEERING_SHARE, LEVELLING_SHARE = 0.4, 0.85, 0.8
# An airframe's `lag_s` covers this much of the time that it takes to swing to its full tilt.
QUICK_SWING_S = 0.3


@dataclass(frozen=True)
class AutopilotLimits:
    """What a real autopilot lets its aircraft do. The defaults ask nothing of the scenario."""

    speed_mps: float = math.inf
    climb_mps: float = math.inf
    descent_mps: float = math.inf
    coast_s: float = 1.8
    """With its link cut, a stock PX4 keeps its velocity for up to 1.2 s, and brakes within 0.6 s."""
    braking_mps2: float = 3.0
    """The default of MPC_ACC_HOR."""


def limits_for(
    scenario: Scenario,
    envelope: Envelope,
    kept: Margins | None = None,
    autopilot: AutopilotLimits | None = None,
) -> Record:
    """A `LIMITS` record. In the field they hold even if the setpoint just sent is the last."""
    airframe, kept, autopilot = (
        scenario.airframe,
        kept or scenario.kept,
        autopilot or AutopilotLimits(),
    )
    limits: Record = np.zeros(1, LIMITS).view(np.recarray)[0]
    width_m, depth_m = scenario.extent_m
    limits.west, limits.south = min(kept.edge_m, width_m / 2), min(kept.edge_m, depth_m / 2)
    limits.east, limits.north = width_m - limits.west, depth_m - limits.south
    inset_m = min(TRACKING_M, (envelope.highest_m - envelope.lowest_m) / 2)
    limits.low = max(envelope.lowest_m + inset_m, kept.above_m)
    limits.ceiling_m = scenario.ceiling_m - kept.ceiling_m
    limits.high = max(min(envelope.highest_m - inset_m, limits.ceiling_m), limits.low)

    limits.speed_mps = min(envelope.speed_mps, autopilot.speed_mps)
    limits.climb_mps = min(airframe.climb_mps, autopilot.climb_mps)
    limits.descent_mps = min(scenario.descent_mps, autopilot.descent_mps)
    spare_mps2 = airframe.spare_mps2(kept.wind_mps)
    swing_s = 2 * math.sqrt(math.radians(airframe.max_tilt_deg) / airframe.turning_rad_s2)
    limits.lag_s, limits.coast_s = airframe.lag_s, max(swing_s - QUICK_SWING_S, 0.0)
    limits.braking_mps2 = BRAKING_SHARE * spare_mps2
    limits.levelling_mps2 = LEVELLING_SHARE * airframe.max_vertical_mps2
    limits.agility_mps = STEERING_SHARE * spare_mps2 * airframe.lag_s
    if scenario.in_field:
        limits.coast_s += autopilot.coast_s
        limits.braking_mps2 = min(limits.braking_mps2, autopilot.braking_mps2)

    limits.apart_m, limits.edge_m = kept.apart_m, kept.edge_m
    limits.beside_m, limits.above_m = kept.beside_m, kept.above_m
    # An aircraft that PX4 takes over climbs or lands without a look at the others.
    limits.stacking = not scenario.in_field
    above_all = limits.low >= scenario.tallest_m + kept.above_m
    limits.among_obstacles = not above_all or scenario.place.fenced or bool(scenario.place.terrain)
    return limits
