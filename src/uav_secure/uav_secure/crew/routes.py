"""A sortie as waypoints that an autopilot can fly by itself, from the pad and back to it."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.crew.detours import way_round
from uav_secure.flight.margins import return_height_m
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.features import Feature
from uav_secure.sites.geometry import outlines
from uav_secure.sites.ground import canopy_of, ground_of, heights_at

# The ground under a leg is looked at this often.
SAMPLE_M = 3.0
# An aircraft that moved more slowly waits instead, at waypoints this far apart.
SLOWEST_MPS, CREEP_M = 1.0, 15.0
CLIMB_MPS = 2.0


class NoRoute(Exception):
    """Its text says why."""


class Waypoint(NamedTuple):
    x: float
    y: float
    z: float
    """In `map`, as x and y are."""
    speed_mps: float
    """Over the ground, on the way here."""
    hold_s: float = 0.0


def _kept(count: int, excess: Callable[[int, int], Floats]) -> list[int]:
    """Douglas and Peucker's choice of points. `excess` is positive where a chord is too far off."""
    kept, chords = {0, count - 1}, [(0, count - 1)]
    while chords:
        first, last = chords.pop()
        if last - first > 1 and (over := excess(first, last)[1:-1]).max() > 0:
            kept.add(worst := first + 1 + int(over.argmax()))
            chords += [(first, worst), (worst, last)]
    return sorted(kept)


def _thinned(track: Floats, slack_m: float) -> Floats:
    """The rows between which steady flight stays within `slack_m` of the track at every moment."""

    def excess(first: int, last: int) -> Floats:
        rows = track[first : last + 1]
        shares = (rows[:, 3:] - rows[0, 3]) / (rows[-1, 3] - rows[0, 3])
        return np.linalg.norm(rows[0] + shares * (rows[-1] - rows[0]) - rows, axis=1) - slack_m

    return track[_kept(len(track), excess)]


class Router:
    """For one vehicle. A `point` is x, y, the height above the ground and the time."""

    def __init__(
        self, scenario: Scenario, vehicle: Vehicle, features: Sequence[Feature], slack_m: float
    ) -> None:
        self._scenario, self._vehicle, self._slack_m = scenario, vehicle, slack_m
        self._zones = [feature for feature in features if feature.keep_out]
        self._ground, self._kept = ground_of(scenario.place), scenario.kept
        self._cruise_m = return_height_m(scenario, scenario.vehicle_names.index(vehicle.name))

    def route(self, track: Floats, launch_s: float, landing_s: float) -> list[Waypoint]:
        """From above the pad, along a track of points, and back to above the pad."""
        points, pad = _thinned(track, self._slack_m), (*self._vehicle.pad, self._cruise_m)
        waypoints = [self._over(np.array(pad), self._vehicle.envelope.speed_mps)]
        waypoints += self._transit(np.array([*pad, launch_s]), points[0])
        for start, end in itertools.pairwise(points):
            direct = self._is_clear(start, end)
            waypoints += self._as_flown(start, end) if direct else self._transit(start, end)
        return _merged(waypoints + self._transit(points[-1], np.array([*pad, landing_s])))

    def _over(self, point: Floats, speed_mps: float) -> Waypoint:
        x, y, height_m = point[:3].tolist()
        return Waypoint(x, y, height_m + float(heights_at(self._ground, point)), speed_mps)

    def _zones_between(self, start: Floats, end: Floats) -> list[shapely.Geometry]:
        return [z.shape for z in self._zones if z.from_s <= end[3] and start[3] < z.until_s]

    def _obstacles(self, height_m: float, line: shapely.Geometry | None = None) -> Floats:
        """Those, with the site's fences, that a vehicle at that height must go round."""
        shapes, tops_m = outlines(self._scenario.place)
        near = np.arange(len(tops_m)) if line is None else shapes.query(line, "dwithin", 1.0)
        return shapes.geometries[near[tops_m[near] + 1 > height_m]]

    def _is_clear(self, start: Floats, end: Floats) -> bool:
        line = shapely.MultiPoint([start[:2], end[:2]]).convex_hull
        if len(self._obstacles(min(start[2], end[2]), line)):
            return False
        # A zone that came after the aircraft is left the way that the run left it.
        zones = [z.shape for z in self._zones if z.from_s <= start[3] and end[3] < z.until_s]
        ends = shapely.MultiPoint([start[:2], end[:2]])
        return not any(line.intersects(zone) and not ends.intersects(zone) for zone in zones)

    def _transit(self, start: Floats, end: Floats) -> list[Waypoint]:
        """Up to the vehicle's own return height, round all that it cannot fly over, and down."""
        ends, height_m = shapely.MultiPoint([start[:2], end[:2]]), self._cruise_m
        berths = [(zone, self._kept.edge_m) for zone in self._zones_between(start, end)]
        berths += [(shape, self._kept.beside_m) for shape in self._obstacles(height_m)]
        # An end may be nearer to one than its margin, or be in a zone that has just appeared.
        shapes = [
            shape.buffer(min(berth_m, 0.9 * shape.distance(ends)), 3)
            for shape, berth_m in berths
            if not shape.intersects(ends)
        ]
        area = shapely.box(0, 0, *self._scenario.extent_m)
        way = way_round(shapely.union_all([*shapes, area.boundary]), start[:2], end[:2])
        if way is None:
            raise NoRoute(f"no way leads round the zones to ({end[0]:.0f}, {end[1]:.0f})")
        speed_mps = self._vehicle.envelope.speed_mps
        corners = np.column_stack([way, np.full(len(way), height_m)])
        legs = (self._draped(*leg, speed_mps) for leg in itertools.pairwise(corners))
        first, last = self._over(corners[0], speed_mps), self._over(end, speed_mps)
        return [first, *itertools.chain.from_iterable(legs), last]

    def _as_flown(self, start: Floats, end: Floats) -> list[Waypoint]:
        """At the run's pace."""
        length_m, time_s = float(np.hypot(*(end - start)[:2])), float(end[3] - start[3])
        if length_m >= SLOWEST_MPS * time_s:
            return self._draped(start, end, round(length_m / time_s, 1))
        steps = np.linspace(start, end, int(length_m // CREEP_M) + 2)
        moving_s = max(length_m / SLOWEST_MPS, abs(end[2] - start[2]) / CLIMB_MPS)
        waypoints, hold_s = [], max(time_s - moving_s, 0.0) / (len(steps) - 1)
        for leg in itertools.pairwise(steps):
            *before, last = self._draped(*leg, SLOWEST_MPS)
            waypoints += [*before, last._replace(hold_s=hold_s)]
        return waypoints

    def _draped(self, start: Floats, end: Floats, speed_mps: float) -> list[Waypoint]:
        """After `start`, as many as keep a straight flight between them near the wanted height."""
        count = int(np.hypot(*(end - start)[:2]) // SAMPLE_M) + 2
        points, site = np.linspace(start[:3], end[:3], count), self._scenario.place
        ground_m = heights_at(self._ground, points)
        # No slack is taken from the clearance over the trees, or under the ceiling.
        floor_m = heights_at(canopy_of(site), points) + self._kept.above_m
        ceiling_m = self._scenario.ceiling_m - self._kept.ceiling_m
        wanted_m = np.minimum(np.maximum(points[:, 2], floor_m), ceiling_m)
        safe_m = np.maximum(floor_m, np.minimum(wanted_m, self._scenario.safe_floor_m))
        low_m = np.minimum(np.maximum(wanted_m - self._slack_m, safe_m), wanted_m) - 0.2
        high_m = np.minimum(wanted_m + self._slack_m, ceiling_m + 0.2)
        # Waypoints within the leg lie midway in that band, which lets the chords be longest.
        z = ground_m + np.r_[wanted_m[0], (low_m + high_m)[1:-1] / 2, wanted_m[-1]]

        def excess(first: int, last: int) -> Floats:
            span = slice(first, last + 1)
            heights_m = np.linspace(z[first], z[last], last - first + 1) - ground_m[span]
            return np.maximum(low_m[span] - heights_m, heights_m - high_m[span])

        kept = _kept(count, excess)[1:]
        return [Waypoint(points[i, 0], points[i, 1], z[i], speed_mps) for i in kept]


def _merged(waypoints: list[Waypoint]) -> list[Waypoint]:
    """Those that follow each other in one place become one."""
    merged = waypoints[:1]
    for waypoint in waypoints[1:]:
        if np.abs(np.subtract(waypoint[:3], merged[-1][:3])).max() < 0.2:
            merged[-1] = merged[-1]._replace(hold_s=merged[-1].hold_s + waypoint.hold_s)
        else:
            merged.append(waypoint)
    return merged
