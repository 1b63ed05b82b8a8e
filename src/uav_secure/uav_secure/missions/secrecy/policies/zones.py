"""The circles round people that the guard keeps aircraft out of under field margins."""

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.flight.routing import head_for
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.scenario import SecrecyScenario

# Kept besides the guard's own margin, so that it has no need to brake.
SPARE_M = 0.3


def _radius_m(scenario: SecrecyScenario) -> float:
    return scenario.failsafes.off_people_m + scenario.kept.edge_m + SPARE_M


def station_off_m(scenario: SecrecyScenario) -> float:
    """How far from a person to look for a station.

    In the open any side of a zone will do. Among buildings, most sides may be walled in or out of sight.
    """
    return _radius_m(scenario) if scenario.in_field and scenario.is_site_bound else 0.0


class Zones:
    """Those of the Bobs and the reported Eves. Under tight margins there are none."""

    def __init__(self, scenario: SecrecyScenario, view: View) -> None:
        self._circles = np.empty((len(view.bob), 0, 3))
        if scenario.in_field:
            eves = np.where(view.eves.present[..., None], view.eves.positions, -1e9)
            self._circles = np.concatenate([view.bobs, eves], axis=1)
            self._circles[..., 2] = _radius_m(scenario)

    def _deepest(self, places: Floats) -> tuple[Floats, Floats]:
        """How far each place is inside the zone that it is deepest in, and the way out of that."""
        east, north = (places[..., None, axis] - self._circles[..., axis] for axis in (0, 1))
        range_m = np.hypot(east + 1e-9, north)
        depths_m = self._circles[..., 2] - range_m
        deepest = depths_m.argmax(axis=-1)[..., None]
        way = [np.take_along_axis(x / range_m, deepest, -1) for x in (east + 1e-9, north)]
        return depths_m.max(axis=-1), np.concatenate(way, axis=-1)

    def outside(self, places: Floats) -> Floats:
        """(..., episodes, 2 or 3) places, each moved to the edge of any zone that it is in."""
        for _ in range(3 if self._circles.size else 0):  # Zones may overlap.
            depth_m, way = self._deepest(places)
            if depth_m.max() < 1e-6:
                break
            places = places.copy()
            places[..., :2] += np.where(depth_m < 1e-6, 0.0, depth_m)[..., None] * way
        return places

    def hold(self, places: Floats) -> Bools:
        """Which of the (..., episodes, 2 or 3) places the guard would not allow."""
        if not self._circles.size:
            return np.zeros(places.shape[:-1], bool)
        return self._deepest(places)[0] > SPARE_M

    def detours(self, places: Floats, goals: Floats) -> Floats:
        """For (episodes, UAVs, 3) each: points as far off as the goals, past the first zone."""
        if not self._circles.size:
            return goals
        return places + head_for(places, np.ascontiguousarray(goals), self._circles, 1e9, 1e9, 1.0)
