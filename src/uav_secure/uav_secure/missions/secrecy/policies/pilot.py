"""Getting a UAV to someone on the ground, among a site's buildings and trees."""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Record, compiled
from uav_secure.flight.limits import limits_for
from uav_secure.flight.margins import obstacles_on
from uav_secure.flight.vehicle import Envelope
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.sites.solids import Solids, highest_m, unblocked

RINGS_M = (2.5, 5.0, 9.0, 15.0)
HEAD_M = 1.5
LOOK_AHEAD_S = 7.0
# A goal is this much clearer than the margins ask, and a step this much less clear is not yet barred.
SLACK_M = 0.3


@compiled
def _stations(solids: Solids, people: Floats, limits: Record) -> Floats:
    stations = np.empty(people.shape)
    low, high = (limits.west, limits.south, limits.low), (limits.east, limits.north, limits.high)
    for i in range(len(people)):
        x, y, z, least_m2 = people[i, 0], people[i, 1], max(people[i, 2], HEAD_M), math.inf
        stations[i, 0], stations[i, 1], stations[i, 2] = x, y, high[2]
        for spot in range(1 + 8 * len(RINGS_M)):
            radius_m = RINGS_M[(spot - 1) // 8] if spot else 0.0
            if radius_m**2 + max(low[2] - z, 0.0) ** 2 >= least_m2:
                break
            sx = min(max(x + radius_m * math.cos(spot * math.pi / 4), low[0]), high[0])
            sy = min(max(y + radius_m * math.sin(spot * math.pi / 4), low[1]), high[1])
            top_m = highest_m(solids, sx, sy, 0.0, 0.0, limits.beside_m + SLACK_M, math.inf)
            sz = max(low[2], top_m + limits.above_m + SLACK_M)
            away_m2 = radius_m**2 + (sz - z) ** 2
            if not unblocked(solids, x, y, z, sx - x, sy - y, sz - z):
                away_m2 += 1e6
            if sz <= high[2] and away_m2 < least_m2:
                stations[i, 0], stations[i, 1], stations[i, 2], least_m2 = sx, sy, sz, away_m2
    return stations


@compiled
def _barred(solids: Solids, places: Floats, limits: Record) -> Bools:
    barred = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        top_m = highest_m(
            solids, places[i, 0], places[i, 1], 0.0, 0.0, limits.beside_m - SLACK_M, math.inf
        )
        barred[i] = top_m > 0 and places[i, 2] < top_m + limits.above_m - SLACK_M
    return barred


@compiled
def _lead_to(
    solids: Solids,
    places: Floats,
    goals: Floats,
    limits: Record,
    climb_mps: float,
    within_s: float,
) -> Floats:
    """Velocities from (n, 3) places to goals: over what can be cleared, and aside from the rest."""
    velocities, speed_mps = np.zeros(places.shape), limits.speed_mps
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        away_m = math.hypot(goals[i, 0] - x, goals[i, 1] - y)
        bearing = math.atan2(goals[i, 1] - y, goals[i, 0] - x)
        look_m, speed = min(away_m, LOOK_AHEAD_S * speed_mps), min(speed_mps, away_m / within_s)
        # Far from the goal, height that has been won is kept for the next roof.
        wanted_m = goals[i, 2] if away_m < 2 * LOOK_AHEAD_S * speed_mps else max(z, goals[i, 2])
        # Always to the same side, or it would dither before a wide wall.
        for turn in range(16):
            east = math.cos(bearing + turn * math.pi / 8)
            north = math.sin(bearing + turn * math.pi / 8)
            top_m = highest_m(
                solids, x, y, east * look_m, north * look_m, limits.beside_m - SLACK_M, math.inf
            )
            if top_m == 0 or top_m + limits.above_m <= limits.high:
                wanted_m = min(max(wanted_m, top_m + limits.above_m + SLACK_M), limits.high)
                velocities[i, 0], velocities[i, 1] = east * speed, north * speed
                break
        velocities[i, 2] = min(max((wanted_m - z) / within_s, -climb_mps), climb_mps)
    return velocities


class Pilot:
    """For one UAV in every episode of a batch."""

    def __init__(self, scenario: SecrecyScenario, envelope: Envelope) -> None:
        self._solids = obstacles_on(scenario.place, scenario.in_field)
        self._slot_s = scenario.slot_s
        limits = self._limits = limits_for(scenario, envelope)
        self.low = np.array([limits.west, limits.south, limits.low])
        self.high = np.array([limits.east, limits.north, limits.high])
        self.speed_mps = envelope.speed_mps
        self.climb_mps = min(envelope.speed_mps, scenario.airframe.climb_mps)

    def stations(self, people: Floats) -> Floats:
        """For (episodes, 3) people, the nearest place to each that is free and in their sight."""
        return _stations(self._solids, np.ascontiguousarray(people), self._limits)

    def heading_for(self, places: Floats, stations: Floats) -> Floats:
        pace = self._limits, self.climb_mps, self._slot_s
        return _lead_to(self._solids, np.ascontiguousarray(places), stations, *pace)

    def after(self, places: Floats, velocities: Floats) -> tuple[Floats, Bools]:
        """Where a slot at (options, episodes, 3) velocities ends, and which are barred and stay."""
        ends = np.clip(places + velocities * self._slot_s, self.low, self.high)
        barred = _barred(self._solids, ends.reshape(-1, 3), self._limits).reshape(ends.shape[:-1])
        return np.where(barred[..., None], places, ends), barred
