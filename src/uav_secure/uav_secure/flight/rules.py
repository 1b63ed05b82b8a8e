"""All that a scenario tells its guards, in the form that compiled code reads."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Records
from uav_secure.flight.energy import Rotors
from uav_secure.flight.frames import Vector
from uav_secure.flight.limits import LIMITS, AutopilotLimits, limits_for
from uav_secure.flight.margins import obstacles_on, return_height_m
from uav_secure.flight.routes import Grid, grid_for
from uav_secure.flight.state import GROUNDED, GUARD
from uav_secure.flight.terrain import Relief, relief_of
from uav_secure.flight.vehicle import Envelope
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.margins import TRACKING_M, Margins
from uav_secure.sites.ground import above_ground
from uav_secure.sites.site import Site
from uav_secure.sites.solids import Solids

# A vehicle's limits while its agent flies it, while its guard does, and at take-off and landing.
ON_MISSION, CRUISING, NEAR_GROUND = range(3)
ARRIVED_M = 0.3
# Separation counts as lost below this share of it.
SEPARATION_LOST = 0.9
UNDERGROUND_M = -1000.0


class Rules(NamedTuple):
    limits: Records
    """(vehicles, 3) `LIMITS`."""
    solids: Solids
    relief: Relief
    grid: Grid
    rally_points: Floats
    rotors: Rotors
    fence_m: Vector
    floor_m: float
    """From here up to the ceiling, all that can be flown over is cleared."""
    lag_s: float
    airspeed_mps: float
    headwind_mps: float
    """The way home is costed against this, or against the wind that blows if that is worse."""
    capacity_j: float
    reserve: float
    hold_s: float
    too_near_m: float
    arrived_m: float
    slow_m: float
    """A landing is slow from this height down."""


def rules_for(
    scenario: Scenario,
    envelopes: Sequence[Envelope],
    kept: Margins | None = None,
    autopilot: AutopilotLimits | None = None,
) -> Rules:
    """`kept` and `autopilot` are for a flight that has learnt more than its scenario says."""
    airframe, kept = scenario.airframe, kept or scenario.kept
    anywhere = Envelope(0.0, scenario.ceiling_m, airframe.max_speed_mps)
    rows = {one: limits_for(scenario, one, kept, autopilot) for one in {anywhere, *envelopes}}
    limits = np.array([[rows[one], rows[anywhere], rows[anywhere]] for one in envelopes], LIMITS)
    limits["low"][:, NEAR_GROUND], limits["among_obstacles"][:, NEAR_GROUND] = UNDERGROUND_M, True
    rallies = np.array(scenario.place.rally_points, float).reshape(-1, 2)
    # A real aircraft does not know the wind, so in the field it is taken to be at its limit.
    headwind_mps = min(airframe.max_wind_mps, 0.6 * airframe.max_airspeed_mps)
    return Rules(
        limits=limits,
        solids=obstacles_on(scenario.place, scenario.in_field),
        relief=relief_of(scenario.place, kept.beside_m),
        grid=_grid(scenario.place, scenario.in_field, rows[anywhere].tobytes()),
        rally_points=rallies[(rallies <= scenario.extent_m).all(axis=1)],
        rotors=Rotors.of(airframe),
        fence_m=scenario.fence_m,
        floor_m=min(scenario.tallest_m + kept.above_m + TRACKING_M, float(rows[anywhere].high)),
        lag_s=airframe.lag_s,
        airspeed_mps=airframe.max_airspeed_mps,
        headwind_mps=headwind_mps * scenario.in_field,
        capacity_j=3600 * (airframe.battery_wh or math.inf),
        reserve=scenario.failsafes.battery_reserve,
        hold_s=scenario.failsafes.hold_s,
        too_near_m=SEPARATION_LOST * kept.separation_m,
        arrived_m=ARRIVED_M + 0.1 * (kept.edge_m - TRACKING_M),
        slow_m=TRACKING_M + kept.ceiling_m,
    )


@lru_cache(maxsize=8)
def _grid(site: Site, in_field: bool, limits: bytes) -> Grid:
    record = np.frombuffer(bytearray(limits), LIMITS).view(np.recarray)[0]
    return grid_for(obstacles_on(site, in_field), record)


def new_guards(scenario: Scenario, rules: Rules, pads: Floats, starts: Floats) -> Records:
    """`GUARD` records on the ground, for (..., vehicles, 2) pads and (..., vehicles, 3) starts."""
    guards, on_mission = np.zeros(starts.shape[:-1], GUARD), rules.limits[:, ON_MISSION]
    guards["pad_x"], guards["pad_y"] = np.moveaxis(pads, -1, 0)
    starts = above_ground(scenario.place, starts)
    guards["start_x"], guards["start_y"], guards["start_z"] = np.moveaxis(starts, -1, 0)
    guards["clear_m"] = np.minimum(rules.floor_m, on_mission["low"])
    if scenario.in_field:
        guards["return_m"] = [return_height_m(scenario, index) for index in range(len(on_mission))]
    guards["phase"], guards["charge"], guards["share"] = GROUNDED, 1.0, 1.0
    guards["least_charge"] = 1.0
    guards["fault_s"], guards["costed_s"], guards["left_s"] = math.inf, -math.inf, math.nan
    return guards
