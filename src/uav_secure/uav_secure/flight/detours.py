"""Ways round and over a site's obstacles: planned whole for a guard, and step by step for a batch."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Bools, Floats, compiled
from uav_secure.flight.frames import Vector
from uav_secure.flight.obstacles import KEPT_M
from uav_secure.schema import Point
from uav_secure.sites.geometry import ENDLESS_M
from uav_secure.sites.solids import Solids, highest_m

# A planned way keeps this far from obstacles, and one that is being flown is given up at the other.
PLANNED_M, FLOWN_M = KEPT_M + 0.3, KEPT_M - 0.3
# The planner's grid has no more nodes a side than this, so that a plan fits in a control tick or two.
GRID_NODES, FINEST_M = 160, 3.0
NEIGHBOURS = np.array([(1, 0), (0, 1), (1, 1), (1, -1)])
LOOK_AHEAD_S = 7.0
# A vehicle is stuck once it has stayed within STUCK_M for this many ticks. A hop is HOP_M long.
STUCK_TICKS, STUCK_M, HOP_M = 20, 0.5, 8.0


@dataclass(frozen=True)
class Route:
    height_m: float
    corners: list[Point]
    """The last is the goal."""


def clear_from_m(solids: Solids, one: Point, other: Point, berth_m: float) -> float:
    """The least height at which the straight way between two points is clear."""
    top_m = highest_m(solids, *one, other[0] - one[0], other[1] - one[1], berth_m, math.inf)
    return top_m + berth_m if top_m else -math.inf


@compiled
def _open_steps(solids: Solids, starts: Floats, steps: Floats, height_m: float) -> Bools:
    free = np.empty(len(starts), np.bool_)
    for i in range(len(starts)):
        top_m = highest_m(
            solids, starts[i, 0], starts[i, 1], steps[i, 0], steps[i, 1], PLANNED_M, math.inf
        )
        free[i] = top_m == 0 or top_m + PLANNED_M <= height_m
    return free


class Planner:
    def __init__(self, solids: Solids, fence_m: Vector, speed_mps: float, climb_mps: float) -> None:
        from scipy.sparse import coo_array, csgraph

        self._sparse, self._shortest = coo_array, csgraph.dijkstra
        self._solids, self._speed_mps, self._climb_mps = solids, speed_mps, climb_mps
        self._top_m = fence_m[2] - 1
        self.passable_m = self._top_m - PLANNED_M
        """Obstacles lower than this can be flown over."""
        self._pitch_m = max(FINEST_M, max(fence_m[:2]) / GRID_NODES)
        shape = tuple(int(side_m / self._pitch_m) for side_m in fence_m[:2])
        grid = np.indices(shape).reshape(2, -1).T
        self._nodes = (grid + 0.5) * self._pitch_m
        beside = grid[:, None] + NEIGHBOURS
        one, kind = np.nonzero(((beside >= 0) & (beside < shape)).all(axis=-1))
        self._edges = np.stack([one, beside[one, kind] @ np.array([shape[1], 1])])
        self._steps = NEIGHBOURS[kind] * self._pitch_m
        self._open: dict[float, Bools] = {}
        _open_steps(solids, self._nodes[:1], self._steps[:1], 0.0)  # Compiled before any tick.

    def route(self, here: Vector, goal: Vector) -> Route | None:
        """The quickest of going round, going over, and going over all that is under the ceiling."""
        level_m = max(here[2], goal[2])
        start, end = here[:2], goal[:2]
        dx, dy = end[0] - start[0], end[1] - start[1]
        heights_m = {level_m}
        for below_m in (ENDLESS_M, self.passable_m):
            top_m = highest_m(self._solids, *start, dx, dy, PLANNED_M, below_m)
            heights_m.add(min(max(top_m + PLANNED_M + 0.2, level_m), max(self._top_m, level_m)))

        def seconds(route: Route) -> float:
            way_m = sum(math.dist(*leg) for leg in itertools.pairwise([start, *route.corners]))
            return way_m / self._speed_mps + 2 * (route.height_m - level_m) / self._climb_mps

        routes = [route for h in sorted(heights_m) if (route := self._level(start, end, h))]
        return min(routes, key=seconds) if routes else self._level(start, end, self._top_m)

    def _level(self, start: Point, end: Point, height_m: float) -> Route | None:
        def clear(one: Point, other: Point, berth_m: float = FLOWN_M + 0.1) -> bool:
            return clear_from_m(self._solids, one, other, berth_m) <= height_m

        if clear(start, end):
            return Route(height_m, [end])
        nodes, count, storey_m = self._nodes, len(self._nodes), float(math.floor(height_m))
        if storey_m not in self._open:
            self._open[storey_m] = _open_steps(
                self._solids, nodes[self._edges[0]], self._steps, storey_m
            )
        free = self._open[storey_m]
        edges, lengths = [self._edges[:, free]], [np.hypot(*self._steps[free].T)]
        for index, point in enumerate((start, end), start=count):
            away_m = np.hypot(*(nodes - point).T)
            near = [
                n
                for n in np.flatnonzero(away_m < 3 * self._pitch_m)
                if clear(point, tuple(nodes[n]))
            ]
            edges.append(np.array([[index] * len(near), near], np.int64))
            lengths.append(away_m[edges[-1][1]] + 1e-6)
        graph = self._sparse((np.concatenate(lengths), tuple(np.hstack(edges))), (count + 2,) * 2)
        _, onwards = self._shortest(graph, False, count + 1, return_predecessors=True)
        if onwards[count] < 0:
            return None
        way, node = [start], onwards[count]
        while node != count + 1:
            way.append((float(nodes[node, 0]), float(nodes[node, 1])))
            node = onwards[node]
        corners = [start]
        for corner, after in itertools.pairwise([*way[1:], end]):
            if not clear(corners[-1], after, PLANNED_M):
                corners.append(corner)
        return Route(height_m, [*corners[1:], end])


class Hop:
    """Lifts a stuck vehicle over what is round it.

    A way may pass a gap that is wider than twice FLOWN_M, and yet too narrow for the filter.
    """

    def __init__(self, solids: Solids, passable_m: float) -> None:
        self._solids, self._passable_m = solids, passable_m
        self._stood_at, self._ticks = (math.inf, math.inf, math.inf), 0
        self._from, self._height_m = (math.inf, math.inf), 0.0

    def lifted(self, here: Vector, stop: Vector) -> Vector:
        """The next stop, raised while a hop lasts. Call it at every tick."""
        (x, y, z), there = here, math.dist(here[:2], stop[:2]) < 2 * STUCK_M
        self._ticks += 1
        if there or math.dist(here, self._stood_at) > STUCK_M:
            self._stood_at, self._ticks = here, 0
        if there or math.dist((x, y), self._from) > HOP_M:
            self._height_m = 0.0
        if self._ticks == STUCK_TICKS:
            top_m = highest_m(self._solids, x, y, 0.0, 0.0, PLANNED_M + STUCK_M, self._passable_m)
            if top_m and top_m + PLANNED_M > z:
                self._from, self._height_m = (x, y), top_m + PLANNED_M
        if not self._height_m:
            return stop
        # Straight up first: pressing on, the filter would slow the climb with the rest.
        east, north = (x, y) if z < self._height_m - STUCK_M else stop[:2]
        return east, north, max(stop[2], self._height_m)


@compiled
def lead_to(
    solids: Solids,
    places: Floats,
    goals: Floats,
    highest_flown_m: float,
    speed_mps: float,
    climb_mps: float,
    within_s: float,
) -> Floats:
    """Velocities from (n, 3) places to goals: over what can be cleared, and aside from the rest."""
    velocities = np.zeros(places.shape)
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        away_m = math.hypot(goals[i, 0] - x, goals[i, 1] - y)
        bearing = math.atan2(goals[i, 1] - y, goals[i, 0] - x)
        look_m, speed = min(away_m, LOOK_AHEAD_S * speed_mps), min(speed_mps, away_m / within_s)
        # Far from the goal, height that has been won is kept for the next roof.
        wanted_m = goals[i, 2] if away_m < 2 * LOOK_AHEAD_S * speed_mps else max(z, goals[i, 2])
        # Always to the same side, or it would dither before a wide wall.
        for turn in range(16):
            east, north = (
                math.cos(bearing + turn * math.pi / 8),
                math.sin(bearing + turn * math.pi / 8),
            )
            top_m = highest_m(solids, x, y, east * look_m, north * look_m, FLOWN_M, math.inf)
            if top_m == 0 or top_m + KEPT_M <= highest_flown_m:
                wanted_m = min(max(wanted_m, top_m + PLANNED_M), highest_flown_m)
                velocities[i, 0], velocities[i, 1] = east * speed, north * speed
                break
        velocities[i, 2] = min(max((wanted_m - z) / within_s, -climb_mps), climb_mps)
    return velocities
