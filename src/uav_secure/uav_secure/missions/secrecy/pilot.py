"""Getting a UAV to someone on the ground, among a site's buildings and trees."""

import math

import numpy as np

from uav_secure.arrays import Bools, Floats, compiled
from uav_secure.flight.detours import FLOWN_M, PLANNED_M, lead_to
from uav_secure.flight.safety import HIGH, LOW, Envelope
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.sites.solids import Solids, highest_m, solids_of, unblocked

RINGS_M = (2.5, 5.0, 9.0, 15.0)
HEAD_M = 1.5


@compiled
def _stations(solids: Solids, people: Floats, low: Floats, high: Floats) -> Floats:
    stations = np.empty(people.shape)
    for i in range(len(people)):
        x, y, z, least_m2 = people[i, 0], people[i, 1], max(people[i, 2], HEAD_M), math.inf
        stations[i, 0], stations[i, 1], stations[i, 2] = x, y, high[2]
        for spot in range(1 + 8 * len(RINGS_M)):
            radius_m = RINGS_M[(spot - 1) // 8] if spot else 0.0
            if radius_m**2 + max(low[2] - z, 0.0) ** 2 >= least_m2:
                break
            sx = min(max(x + radius_m * math.cos(spot * math.pi / 4), low[0]), high[0])
            sy = min(max(y + radius_m * math.sin(spot * math.pi / 4), low[1]), high[1])
            top_m = highest_m(solids, sx, sy, 0.0, 0.0, PLANNED_M, math.inf)
            sz = max(low[2], top_m + PLANNED_M)
            away_m2 = radius_m**2 + (sz - z) ** 2
            if not unblocked(solids, x, y, z, sx - x, sy - y, sz - z):
                away_m2 += 1e6
            if sz <= high[2] and away_m2 < least_m2:
                stations[i, 0], stations[i, 1], stations[i, 2], least_m2 = sx, sy, sz, away_m2
    return stations


@compiled
def _barred(solids: Solids, places: Floats) -> Bools:
    barred = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        top_m = highest_m(solids, places[i, 0], places[i, 1], 0.0, 0.0, FLOWN_M, math.inf)
        barred[i] = top_m > 0 and places[i, 2] < top_m + FLOWN_M
    return barred


class Pilot:
    """For one UAV in every episode of a batch."""

    def __init__(self, scenario: SecrecyScenario, envelope: Envelope) -> None:
        self._solids, self._slot_s = solids_of(scenario.place, fences=True), scenario.slot_s
        limits = envelope.limits(scenario.airframe, scenario.separation_m, scenario.simulated_lag_s)
        self.low, self.high = limits[LOW : LOW + 3], limits[HIGH : HIGH + 3]
        self.speed_mps = envelope.speed_mps
        self.climb_mps = min(envelope.speed_mps, scenario.airframe.climb_mps)

    def stations(self, people: Floats) -> Floats:
        """For (episodes, 3) people, the nearest place to each that is free and in their sight."""
        return _stations(self._solids, np.ascontiguousarray(people), self.low, self.high)

    def heading_for(self, places: Floats, stations: Floats) -> Floats:
        speeds = self.speed_mps, self.climb_mps, self._slot_s
        return lead_to(self._solids, np.ascontiguousarray(places), stations, self.high[2], *speeds)

    def after(self, places: Floats, velocities: Floats) -> tuple[Floats, Bools]:
        """Where a slot at (options, episodes, 3) velocities ends, and which are barred and stay."""
        ends = np.clip(places + velocities * self._slot_s, self.low, self.high)
        barred = _barred(self._solids, ends.reshape(-1, 3)).reshape(ends.shape[:-1])
        return np.where(barred[..., None], places, ends), barred
