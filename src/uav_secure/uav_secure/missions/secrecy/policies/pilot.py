"""Getting a UAV to someone on the ground, among a site's hills, buildings and trees.

Places are in `map`, and a UAV's limits of height are above the ground beneath it.
"""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Record, compiled
from uav_secure.flight.limits import limits_for
from uav_secure.flight.margins import obstacles_on
from uav_secure.flight.vehicle import Envelope
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.sites.ground import LEVEL, Surface, ground_of, height_at, heights_at
from uav_secure.sites.solids import Solids, highest_m, unblocked

RINGS_M = (2.5, 5.0, 9.0, 15.0)
HEAD_M = 1.5
UP = np.array([0.0, 0.0, 1.0])
LOOK_AHEAD_S = 7.0
# A goal is this much clearer than the margins ask, and a step this much less clear is not yet barred.
SLACK_M = 0.3
# The way round what cannot be cleared is taken to be this many times as long, and this much more.
ROUND_TIMES, ROUND_M = 2.0, 40.0


@compiled
def _stations(
    solids: Solids, ground: Surface, people: Floats, limits: Record, off_m: float
) -> Floats:
    stations = np.empty(people.shape)
    low, high = (limits.west, limits.south, limits.low), (limits.east, limits.north, limits.high)
    for i in range(len(people)):
        x, y, least_m2 = people[i, 0], people[i, 1], math.inf
        feet_m = height_at(ground, x, y)
        z = max(people[i, 2], feet_m + HEAD_M)
        stations[i, 0], stations[i, 1], stations[i, 2] = x, y, feet_m + high[2]
        for spot in range(-7 if off_m else 0, 1 + 8 * len(RINGS_M)):
            radius_m = off_m + (RINGS_M[(spot - 1) // 8] if spot > 0 else 0.0)
            if radius_m**2 + max(feet_m + low[2] - z, 0.0) ** 2 >= least_m2:
                break
            sx = min(max(x + radius_m * math.cos(spot * math.pi / 4), low[0]), high[0])
            sy = min(max(y + radius_m * math.sin(spot * math.pi / 4), low[1]), high[1])
            top_m = highest_m(solids, sx, sy, 0.0, 0.0, limits.beside_m + SLACK_M, math.inf)
            ground_m = height_at(ground, sx, sy)
            sz = max(ground_m + low[2], top_m + limits.above_m + SLACK_M)
            away_m2 = radius_m**2 + (sz - z) ** 2
            if not unblocked(solids, x, y, z, sx - x, sy - y, sz - z):
                away_m2 += 1e6
            if sz <= ground_m + high[2] and away_m2 < least_m2:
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
def _flight_s(
    solids: Solids, ground: Surface, places: Floats, goals: Floats, limits: Record, climb_mps: float
) -> Floats:
    times_s = np.empty(len(places))
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        east_m, north_m, goal_m = goals[i, 0] - x, goals[i, 1] - y, goals[i, 2]
        level_m, peak_m = math.hypot(east_m, north_m), max(z, goal_m)
        top_m = highest_m(solids, x, y, east_m, north_m, limits.beside_m - SLACK_M, math.inf)
        if top_m > 0 and top_m + limits.above_m - SLACK_M > peak_m:
            if top_m + limits.above_m <= height_at(ground, x, y) + limits.high:
                peak_m = top_m + limits.above_m
            else:
                level_m = ROUND_TIMES * level_m + ROUND_M
        times_s[i] = max(level_m / limits.speed_mps, (2 * peak_m - z - goal_m) / climb_mps)
    return times_s


@compiled
def _lead_to(
    solids: Solids,
    ground: Surface,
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
        # Heights from here on are above the ground. It follows the slope, as its limits do.
        ground_m = height_at(ground, x, y)
        z, goal_m = z - ground_m, goals[i, 2] - height_at(ground, goals[i, 0], goals[i, 1])
        # Far from the goal, height that has been won is kept for the next roof.
        wanted_m = goal_m if away_m < 2 * LOOK_AHEAD_S * speed_mps else max(z, goal_m)
        # Always to the same side, or it would dither before a wide wall.
        for turn in range(16):
            east = math.cos(bearing + turn * math.pi / 8)
            north = math.sin(bearing + turn * math.pi / 8)
            top_m = highest_m(
                solids, x, y, east * look_m, north * look_m, limits.beside_m - SLACK_M, math.inf
            )
            top_m = max(top_m - ground_m, 0.0)
            if top_m == 0 or top_m + limits.above_m <= limits.high:
                wanted_m = min(max(wanted_m, top_m + limits.above_m + SLACK_M), limits.high)
                velocities[i, 0], velocities[i, 1] = east * speed, north * speed
                break
        ahead = x + velocities[i, 0] * within_s, y + velocities[i, 1] * within_s
        wanted_m += height_at(ground, ahead[0], ahead[1]) - ground_m
        velocities[i, 2] = min(max((wanted_m - z) / within_s, -climb_mps), climb_mps)
    return velocities


class Pilot:
    """For one UAV in every episode of a batch."""

    def __init__(self, scenario: SecrecyScenario, envelope: Envelope) -> None:
        self._solids = obstacles_on(scenario.place, scenario.in_field)
        self._ground, self._slot_s = ground_of(scenario.place), scenario.slot_s
        limits = self._limits = limits_for(scenario, envelope)
        self.low = np.array([limits.west, limits.south, limits.low])
        self.high = np.array([limits.east, limits.north, limits.high])
        self.speed_mps = envelope.speed_mps
        self.climb_mps = min(envelope.speed_mps, scenario.airframe.climb_mps)

    def stations(self, people: Floats, off_m: float = 0.0) -> Floats:
        """For (episodes, 3) people, the nearest free place in their sight that is `off_m` aside."""
        people = np.ascontiguousarray(people)
        return _stations(self._solids, self._ground, people, self._limits, off_m)

    def heading_for(self, places: Floats, stations: Floats) -> Floats:
        """The (episodes, 3) velocities for a slot of the way from places to stations."""
        pace = self._limits, self.climb_mps, self._slot_s
        return _lead_to(self._solids, self._ground, np.ascontiguousarray(places), stations, *pace)

    def flight_s(self, places: Floats, goals: Floats) -> Floats:
        """About how long it takes from (episodes, 3) places to (options, episodes, 3) goals."""
        here, there = (np.array(x).reshape(-1, 3) for x in np.broadcast_arrays(places, goals))
        times_s = _flight_s(self._solids, self._ground, here, there, self._limits, self.climb_mps)
        return times_s.reshape(goals.shape[:-1])

    def within_limits(self, places: Floats) -> Floats:
        """The nearest to (..., 3) places that the fence, the floor and the ceiling allow."""
        if self._ground is LEVEL:
            return np.clip(places, self.low, self.high)
        lift_m = heights_at(self._ground, np.clip(places, self.low, self.high))[..., None] * UP
        return np.clip(places, self.low + lift_m, self.high + lift_m)

    def after(self, places: Floats, velocities: Floats) -> tuple[Floats, Bools]:
        """Where a slot at (options, episodes, 3) velocities ends, and which are barred and stay."""
        ends = self.within_limits(places + velocities * self._slot_s)
        barred = _barred(self._solids, ends.reshape(-1, 3), self._limits).reshape(ends.shape[:-1])
        return np.where(barred[..., None], places, ends), barred
