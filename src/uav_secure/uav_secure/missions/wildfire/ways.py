"""How vehicles cross terrain: just under the ceiling, and round the control station's shadow."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined, uncounted
from uav_secure.flight.braking import nearest_on_segment
from uav_secure.flight.fences import next_stops
from uav_secure.flight.routing import towards
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.regions import Shape, stations
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.station import Link, margin_db
from uav_secure.sites.ground import Surface, facet, ground_of, heights_at
from uav_secure.sites.site import Site

# Vehicles cruise this far under the ceiling's margin, so that a slope seldom makes the guard act.
HEADROOM_M = 10.0
# A place is in reach if its links have this much to spare, even this far below the cruise.
SPARE_DB, SAG_M = 4.0, 20.0
CELL_M, MOST_CELLS = 50.0, 160
# A route's cells are this far outside a fire's zone.
ZONE_BERTH_M = 20.0
# Places along a region, in radii of a zone from its centre.
SPOTS = np.linspace(-0.84, 0.84, 7)


def cruise_m(scenario: WildfireScenario) -> float:
    """The height above the ground that gives a link the best chance over a ridge."""
    highest_m = scenario.ceiling_m - scenario.kept.ceiling_m
    return max(highest_m - HEADROOM_M, min(scenario.safe_floor_m + 0.5, highest_m))


def map_key(scenario: WildfireScenario) -> tuple[Site, WildfireScenario]:
    """What a map of its links is kept under, which is the same for every seed and policy."""
    alike = {"seed": 0, "episode": 0, "policy": ""}
    return scenario.place, scenario.as_briefed().model_copy(update=alike)


class Reach(NamedTuple):
    """The cells of the area in which a cruising vehicle hears the control station."""

    inside: Bools
    """(rows, columns), from the south-west. All are connected."""
    nearest: Ints
    """(2, rows, columns): the row and column of the nearest cell that is inside."""
    cell_m: float


EVERYWHERE = Reach(np.ones((1, 1), bool), np.zeros((2, 1, 1), np.int64), 1e9)


@lru_cache(maxsize=8)
def _reach_of(_site: Site, scenario: WildfireScenario, links: tuple[Link, ...]) -> Reach:
    from scipy import ndimage

    cell_m = max(CELL_M, max(scenario.extent_m) / MOST_CELLS)
    # Each cell is tried at its middle, its corners and the middles of its sides.
    x, y = (
        np.arange(2 * math.ceil(side_m / cell_m) + 1) * cell_m / 2 for side_m in scenario.extent_m
    )
    points = np.stack(np.broadcast_arrays(x, y[:, None], cruise_m(scenario) - SAG_M), axis=-1)
    points[..., 2] += heights_at(ground_of(scenario.place), points)
    spare_db = np.min([margin_db(scenario, link, points) for link in links], axis=0)
    parts, count = ndimage.label(ndimage.minimum_filter(spare_db, 3)[1::2, 1::2] >= SPARE_DB)
    if not count:  # There is nowhere better to be.
        return EVERYWHERE
    inside = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    return Reach(inside, nearest.astype(np.int64), cell_m)


@inlined
def _cell(reach: Reach, x: float, y: float) -> tuple[int, int]:
    rows, columns = reach.inside.shape
    row = int(min(max(0.0, y / reach.cell_m), rows - 1.0))
    return row, int(min(max(0.0, x / reach.cell_m), columns - 1.0))


@inlined
def _middle(reach: Reach, row: int, column: int) -> tuple[float, float]:
    return (column + 0.5) * reach.cell_m, (row + 0.5) * reach.cell_m


@uncounted
def _brought_in(reach: Reach, x: float, y: float) -> tuple[float, float]:
    """The point itself if it is in reach, or else the middle of the nearest cell that is."""
    row, column = _cell(reach, x, y)
    if reach.inside[row, column]:
        return x, y
    return _middle(reach, reach.nearest[0, row, column], reach.nearest[1, row, column])


@uncounted
def _is_open(reach: Reach, zones: Floats, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether that straight way stays in reach, and out of the zones."""
    for zone in range(len(zones)):
        near = nearest_on_segment(x - zones[zone, 0], y - zones[zone, 1], 0.0, dx, dy, 0.0)
        if near[0] ** 2 + near[1] ** 2 < zones[zone, 2] ** 2:
            return False
    steps = int(4 * math.hypot(dx, dy) / reach.cell_m) + 1
    for step in range(1, steps + 1):
        if not reach.inside[_cell(reach, x + dx * step / steps, y + dy * step / steps)]:
            return False
    return True


@compiled
def _next_corner(
    reach: Reach, zones: Floats, here: tuple[float, float], goal: tuple[float, float]
) -> tuple[float, float]:
    """Where to head: a breadth-first search finds the way, or the way that ends nearest."""
    (x, y), (goal_x, goal_y) = here, _brought_in(reach, goal[0], goal[1])
    if not reach.inside[_cell(reach, x, y)]:
        return _brought_in(reach, x, y)
    if _is_open(reach, zones, x, y, goal_x - x, goal_y - y):
        return goal_x, goal_y
    rows, columns = reach.inside.shape
    came_from, queue = np.full(rows * columns, -1), np.empty(rows * columns, np.int64)
    row, column = _cell(reach, x, y)
    first = best = queue[0] = row * columns + column
    came_from[first], done, queued, least_m2 = first, 0, 1, math.inf
    while done < queued and least_m2 > reach.cell_m**2 / 2:
        cell, done = queue[done], done + 1
        row, column = cell // columns, cell % columns
        at_x, at_y = _middle(reach, row, column)
        free = True
        for zone in range(len(zones)):
            away_m2 = (at_x - zones[zone, 0]) ** 2 + (at_y - zones[zone, 1]) ** 2
            free &= not away_m2 < (zones[zone, 2] + ZONE_BERTH_M) ** 2
        if not (free or cell == first):
            continue
        short_m2 = (at_x - goal_x) ** 2 + (at_y - goal_y) ** 2
        if short_m2 < least_m2:
            best, least_m2 = cell, short_m2
        for i, j in ((row, column + 1), (row + 1, column), (row, column - 1), (row - 1, column)):
            onward = i * columns + j
            if 0 <= i < rows and 0 <= j < columns and reach.inside[i, j] and came_from[onward] < 0:
                came_from[onward], queue[queued], queued = cell, onward, queued + 1
    # The farthest cell of the way that is in a straight line from here.
    while True:
        at_x, at_y = _middle(reach, best // columns, best % columns)
        if came_from[best] == first or _is_open(reach, zones, x, y, at_x - x, at_y - y):
            return at_x, at_y
        best = came_from[best]


class _Pace(NamedTuple):
    """How far a vehicle gets in a slot, in metres."""

    across_m: float
    up_m: float
    down_m: float


@compiled
def _hops(
    ground: Surface,
    reach: Reach,
    pace: _Pace,
    height_m: float,
    places: Floats,
    goals: Floats,
    zones: Floats,
) -> Floats:
    hops = np.empty(places.shape)
    for b, one in np.ndindex(places.shape[:2]):
        x, y, z = places[b, one, 0], places[b, one, 1], places[b, one, 2]
        goal = goals[b, one, 0], goals[b, one, 1]
        if reach.inside.size > 1:
            goal = _next_corner(reach, zones[b], (x, y), goal)
        dx, dy, _ = towards((x, y, z), (*goal, z), zones[b], pace.across_m, 0.0, 1.0)
        foot_m, share = facet(ground, x, y)[0], 1.0
        for _ in range(2):  # It goes only as far as it can climb or sink with the ground.
            rise_m = facet(ground, x + share * dx, y + share * dy)[0] - foot_m
            share /= max(1.0, rise_m / pace.up_m, -rise_m / pace.down_m)
        x, y = x + share * dx, y + share * dy
        hops[b, one, 0], hops[b, one, 1] = x, y
        hops[b, one, 2] = min(
            max(facet(ground, x, y)[0] + height_m, z - pace.down_m), z + pace.up_m
        )
    return hops


class Ways:
    """For the BS or for the UEs of a scenario on terrain. Positions are in `map`, in metres."""

    def __init__(self, scenario: WildfireScenario, *, bs: bool) -> None:
        self._scenario, self._ground = scenario, ground_of(scenario.place)
        self._shape = Shape.of(scenario)
        self.height_m, self.reach = cruise_m(scenario), EVERYWHERE
        if scenario.control_station and scenario.avoid_shadow:
            self.reach = _reach_of(
                *map_key(scenario), ("command", "backhaul") if bs else ("command",)
            )
        self.avoids = not self.reach.inside.all()
        """Whether there is a shadow to keep out of."""

    def cruising(self, points: Floats) -> Floats:
        """(..., 3) at the cruise's height, over (..., 2) or (..., 3) points."""
        heights_m = heights_at(self._ground, points) + self.height_m
        return np.concatenate([points[..., :2], heights_m[..., None]], axis=-1)

    def in_reach(self, points: Floats) -> Bools:
        """For (..., 2) or (..., 3) points: whether a cruising vehicle is safely in reach there."""
        return self.reach.inside[self._cells(points)]

    def brought_in(self, points: Floats, zones: Floats) -> Floats:
        """For (episodes, n, 3) points, the nearest places in reach and outside the zones.

        Without a shadow they are unchanged.
        """
        if not self.avoids:
            return points
        moved, cell_m = points[..., :2].copy(), self.reach.cell_m
        middles = (np.argwhere(self.reach.inside)[:, ::-1] + 0.5) * cell_m
        for b, one in np.argwhere(~self.in_reach(points)):
            ranges_m = np.linalg.norm(middles - zones[b, :, None, :2], axis=-1)
            shut = (ranges_m < zones[b, :, 2:] + ZONE_BERTH_M).any(axis=0)
            away_m = np.linalg.norm(middles - moved[b, one], axis=1)
            moved[b, one] = middles[np.where(shut, np.inf, away_m).argmin()]
        return self.cruising(moved)

    def spots(self, fires: Fires, posts: Ints, ues: Floats) -> Floats:
        """(episodes, UEs, SPOTS, 3) along each UE's region. They mean nothing for one with no post."""
        shape, homes = self._shape, np.zeros((posts.shape[1] * len(SPOTS), 3))
        centres = stations(shape, fires.layout, posts, np.ascontiguousarray(ues), homes, True)
        outwards = centres - np.take_along_axis(fires.tops, posts[..., None] // CREW, axis=1)
        bearing = np.nan_to_num(np.arctan2(outwards[..., 1], outwards[..., 0]))
        along = self._scenario.zone_m * np.stack(
            [-np.sin(bearing), np.cos(bearing), 0 * bearing], -1
        )
        wished = centres[:, :, None] + SPOTS[:, None] * along[:, :, None]
        each = posts.repeat(len(SPOTS), axis=1), wished.reshape(len(posts), -1, 3)
        return self.cruising(
            stations(shape, fires.layout, *each, homes, False).reshape(wished.shape)
        )

    def entries(self, fires: Fires, posts: Ints, ues: Floats, goals: Floats) -> Floats:
        """The (episodes, UEs, 3) goals, or for one in the shadow its region's nearest spot in reach."""
        hidden = (posts >= 0) & ~self.in_reach(goals)
        if not hidden.any():
            return goals
        spots = self.spots(fires, posts, ues)
        away_m = np.linalg.norm(spots - goals[:, :, None], axis=-1)
        away_m[~self.in_reach(spots)] = np.inf
        nearest = np.take_along_axis(spots, away_m.argmin(axis=-1)[..., None, None], axis=2)[
            :, :, 0
        ]
        return np.where((hidden & (away_m.min(axis=-1) < np.inf))[..., None], nearest, goals)

    def hops(self, places: Floats, goals: Floats, zones: Floats, speed_mps: float) -> Floats:
        """For (episodes, n, 3) places, where a slot's flight towards each goal ends.

        `zones` are (episodes, zones, 3). A goal in the shadow is approached as far as is safe.
        """
        scenario, airframe = self._scenario, self._scenario.airframe
        rates_mps = speed_mps, airframe.climb_mps, scenario.descent_mps
        pace = _Pace(*(float(rate * scenario.slot_s) for rate in rates_mps))
        places = np.array(np.broadcast_to(places, goals.shape), float, order="C")
        stops = np.ascontiguousarray(next_stops(scenario, places, goals), float)
        reach = self.reach if self.avoids else EVERYWHERE
        return _hops(self._ground, reach, pace, self.height_m, places, stops, zones)

    def _cells(self, points: Floats) -> tuple[Ints, Ints]:
        last = np.array(self.reach.inside.shape[::-1]) - 1
        cells = np.clip(np.nan_to_num(points[..., :2]) / self.reach.cell_m, 0, last).astype(
            np.int64
        )
        return cells[..., 1], cells[..., 0]
