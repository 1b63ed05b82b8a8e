"""The shortest ways round a site's fences, for a batch of vehicles that fly above all else."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from uav_secure.core.arrays import Floats, compiled, inlined
from uav_secure.core.schema import Point
from uav_secure.scenario.base import Scenario
from uav_secure.sites.geometry import fenced_off, polygons_in
from uav_secure.sites.meshes import edges_of
from uav_secure.sites.site import Site
from uav_secure.sites.solids import crossing

# Ways turn this far outside a fence's margin, give or take the slack with which its curves are straightened.
TURNING_M, SLACK_M = 2.5, 1.0


class _Ways(NamedTuple):
    walls: Floats
    corners: Floats
    between_m: Floats
    """(corners, corners): the length of the shortest way."""


@inlined
def _straight_m(walls: Floats, x: float, y: float, to_x: float, to_y: float) -> float:
    """The distance, or infinity if a fence is in the way."""
    for wall in range(len(walls)):
        if 0 <= crossing(walls, wall, x, y, to_x - x, to_y - y) <= 1:
            return math.inf
    return math.hypot(to_x - x, to_y - y)


@compiled
def _to_corners_m(walls: Floats, corners: Floats, x: float, y: float) -> Floats:
    return np.array([_straight_m(walls, x, y, corner[0], corner[1]) for corner in corners])


@lru_cache(maxsize=4)
def _ways(site: Site, area_m: Point, beside_m: float) -> _Ways:
    from scipy.sparse.csgraph import shortest_path

    # A gap that the safety filter would not let a vehicle through is closed.
    grown = shapely.union_all(fenced_off(site)).buffer(beside_m, join_style="mitre")
    closed = polygons_in(grown.buffer(-beside_m, join_style="mitre"))
    ends = np.concatenate([np.empty((0, 2, 2)), *map(edges_of, closed)])
    walls = np.column_stack([ends[:, 0], ends[:, 1] - ends[:, 0]])
    rims = shapely.simplify(
        shapely.buffer(closed, beside_m + TURNING_M, join_style="mitre"), SLACK_M
    )
    corners = np.unique(shapely.get_coordinates(rims), axis=0)
    corners = corners[((corners > 0) & (corners < area_m)).all(axis=1)]
    straight_m = np.array([_to_corners_m(walls, corners, x, y) for x, y in corners])
    return _Ways(walls, corners, shortest_path(straight_m.reshape(len(corners), len(corners))))


@compiled
def _next_stops(ways: _Ways, places: Floats, goals: Floats) -> Floats:
    stops, (walls, corners, between_m) = goals.copy(), ways
    for i in range(len(places)):
        x, y, goal_x, goal_y = places[i, 0], places[i, 1], goals[i, 0], goals[i, 1]
        if _straight_m(walls, x, y, goal_x, goal_y) < math.inf:
            continue
        first_m = _to_corners_m(walls, corners, x, y)
        last_m, least_m = _to_corners_m(walls, corners, goal_x, goal_y), math.inf
        for first in range(len(corners)):
            if SLACK_M < first_m[first] < math.inf:  # Not the corner at which it already is.
                way_m = first_m[first] + (between_m[first] + last_m).min()
                if way_m < least_m:
                    least_m, stops[i, 0], stops[i, 1] = way_m, corners[first, 0], corners[first, 1]
    return stops


def next_stops(scenario: Scenario, places: Floats, goals: Floats) -> Floats:
    """For (..., 3) places, each one's goal or, behind a fence, the next corner on the way there.

    A goal that no way leads to is kept, and the safety filter stops its vehicle at the fence.
    """
    site = scenario.place
    if not site.fenced:
        return goals
    rows = (np.ascontiguousarray(each, float).reshape(-1, 3) for each in (places, goals))
    ways = _ways(site, scenario.extent_m, scenario.kept.beside_m)
    return _next_stops(ways, *rows).reshape(goals.shape)
