"""The circles round people that the guard keeps aircraft out of under field margins."""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled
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


@compiled
def _push_out(places: Floats, circles: Floats, times: int) -> Floats:
    """Moves each place out of the zone that it is deepest in, so many times. Returns the last depths."""
    depths_m = np.zeros(places.shape[:2])
    for option, episode in np.ndindex(depths_m.shape):
        for _ in range(times):
            depth_m = way_x = way_y = 0.0
            for zone in range(circles.shape[1]):
                east = places[option, episode, 0] - circles[episode, zone, 0] + 1e-9
                north = places[option, episode, 1] - circles[episode, zone, 1]
                range_m = math.sqrt(east * east + north * north)
                if circles[episode, zone, 2] - range_m > depth_m:
                    depth_m = circles[episode, zone, 2] - range_m
                    way_x, way_y = east / range_m, north / range_m
            depths_m[option, episode] = depth_m
            if depth_m < 1e-6:
                break
            places[option, episode, 0] += depth_m * way_x
            places[option, episode, 1] += depth_m * way_y
    return depths_m


class Zones:
    """Those of the Bobs and the reported Eves. Under tight margins there are none."""

    def __init__(self, scenario: SecrecyScenario, view: View) -> None:
        self._circles = np.empty((len(view.bob), 0, 3))
        if scenario.in_field:
            eves = np.where(view.eves.present[..., None], view.eves.positions, -1e9)
            self._circles = np.concatenate([view.bobs, eves], axis=1)
            self._circles[..., 2] = _radius_m(scenario)

    def _pushed(self, places: Floats, times: int) -> tuple[Floats, Floats]:
        moved = np.add(places, np.zeros((len(self._circles), 1)), order="C")
        shape = moved.shape
        depths_m = _push_out(moved.reshape(-1, *shape[-2:]), self._circles, times)
        return moved, depths_m.reshape(shape[:-1])

    def outside(self, places: Floats) -> Floats:
        """(..., episodes, 2 or 3) places, each moved to the edge of any zone that it is in."""
        return self._pushed(places, 3)[0] if self._circles.size else places  # Zones may overlap.

    def hold(self, places: Floats) -> Bools:
        """Which of the (..., episodes, 2 or 3) places the guard would not allow."""
        if not self._circles.size:
            return np.zeros(places.shape[:-1], bool)
        return self._pushed(places, 1)[1] > SPARE_M

    def detours(self, places: Floats, goals: Floats) -> Floats:
        """For (episodes, UAVs, 3) each: points as far off as the goals, past the first zone."""
        if not self._circles.size:
            return goals
        return places + head_for(places, np.ascontiguousarray(goals), self._circles, 1e9, 1e9, 1.0)
