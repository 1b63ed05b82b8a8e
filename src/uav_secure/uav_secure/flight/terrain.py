"""The ground as a limit: the corridor between the treetops and the ceiling, and open level spots.

A vehicle moves only as far as the corridor is open at its present height, and climbs or sinks early for
what lies ahead. So it slows before a slope that it cannot climb at speed, and can stop at any time.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Record, inlined, uncounted
from uav_secure.core.schema import Point
from uav_secure.flight.braking import closing_speed, reach_m
from uav_secure.flight.frames import Vector
from uav_secure.sites.ground import LEVEL, Surface, facet
from uav_secure.sites.site import Site
from uav_secure.sites.solids import spiral

# The layers of a `Relief`. The last two are the highest treetops and the lowest ground within a berth.
GROUND, CANOPY, HIGHEST, LOWEST = range(4)
# The way ahead is looked at in steps of this length.
STEP_M = 5.0
# The corridor is at least this high. On a cliff that leaves less, the floor wins over the ceiling.
NARROWEST_M = 2.0
# Growth that is lower than this does not hinder a landing.
GRASS_M = 0.3
# The steepest ground for a pad or a chosen landing, as rise over run.
PAD_SLOPE = math.tan(math.radians(10))
# A base has such ground for this far all round, and is looked for this far inside the area.
BASE_M, BASE_INSET_M = 15.0, 200.0


class Relief(NamedTuple):
    """A site's terrain in the form that compiled code reads."""

    layers_m: Floats
    """(4, rows, columns)."""
    cell_m: float
    hilly: bool


def relief_of(site: Site, berth_m: float) -> Relief:
    """For vehicles that may be `berth_m` to the side of where they take themselves to be."""
    if site.terrain is None:
        return Relief(np.zeros((4, *LEVEL.heights_m.shape)), LEVEL.cell_m, False)
    return _relief(site, math.ceil(max(berth_m, STEP_M / 2)))


@lru_cache(maxsize=8)
def _relief(site: Site, berth_m: int) -> Relief:
    from scipy.ndimage import maximum_filter

    assert site.terrain
    layers, cell_m = site.terrain.layers, site.terrain.cell_m

    def greatest_change_m(heights_m: Floats) -> Floats:
        east, north = (np.abs(np.diff(heights_m, axis=axis)) / cell_m for axis in (1, 0))
        by_cell = np.hypot(np.maximum(east[:-1], east[1:]), np.maximum(north[:, :-1], north[:, 1:]))
        cells = 2 * math.ceil(berth_m / cell_m) + 2
        return berth_m * maximum_filter(np.pad(by_cell, (0, 1)), cells)

    ground_m, tops_m = layers.elevation_m, layers.elevation_m + layers.canopy_m
    highest_m, lowest_m = tops_m + greatest_change_m(tops_m), ground_m - greatest_change_m(ground_m)
    return Relief(np.stack([ground_m, layers.canopy_m, highest_m, lowest_m]), cell_m, True)


@uncounted
def sloped(relief: Relief, layer: int, x: float, y: float) -> tuple[float, float]:
    """A layer's height in metres at a point of `map`, and its rise over run."""
    height_m, east, north = facet(Surface(relief.layers_m[layer], relief.cell_m), x, y)
    return height_m, math.sqrt(east * east + north * north)


@uncounted
def layer_m(relief: Relief, layer: int, x: float, y: float) -> float:
    """A layer's height at a point of `map`."""
    return facet(Surface(relief.layers_m[layer], relief.cell_m), x, y)[0]


@inlined
def ground_m(relief: Relief, x: float, y: float) -> float:
    """The ground's z at a point of `map`."""
    return layer_m(relief, GROUND, x, y) if relief.hilly else 0.0


@uncounted
def corridor_m(relief: Relief, limits: Record, x: float, y: float) -> tuple[float, float]:
    """The least and the greatest z at which a vehicle keeps its margins there."""
    most_m = layer_m(relief, LOWEST, x, y) + limits.ceiling_m
    if limits.low < 0:  # It is taking off or landing.
        return -math.inf, most_m
    least_m = layer_m(relief, HIGHEST, x, y) + limits.above_m
    return least_m, max(most_m, least_m + NARROWEST_M)


@uncounted
def _look_ahead(
    relief: Relief, limits: Record, rest: Vector, velocity: Vector, horizon_s: float
) -> tuple[float, float, float]:
    """The share of the horizontal velocity that can be stopped in time, and the z to stay between.

    The heights are those of the longest stretch ahead that one level can pass.
    """
    x, y, z = rest
    least_m, most_m = was_least_m, was_most_m = corridor_m(relief, limits, x, y)
    speed_mps = math.sqrt(velocity[0] * velocity[0] + velocity[1] * velocity[1])
    if speed_mps < 1e-6:
        return 1.0, least_m, most_m
    braking, coast_s = limits.braking_mps2, limits.coast_s
    far_m = reach_m(speed_mps, braking, horizon_s, coast_s) + speed_mps * horizon_s
    # One that is outside the corridor may go wherever that gets no worse.
    over_m, under_m = max(z, least_m) + 1e-3, min(z, most_m) - 1e-3
    free_m, steps = math.inf, int(far_m / STEP_M) + 1
    east, north, step_m = velocity[0] / speed_mps, velocity[1] / speed_mps, far_m / steps
    for step in range(1, steps + 1):
        way_m = step * step_m
        floor_m, roof_m = corridor_m(relief, limits, x + east * way_m, y + north * way_m)
        if free_m == math.inf and floor_m > over_m:
            free_m = way_m - step_m * (floor_m - over_m) / (floor_m - was_least_m)
        elif free_m == math.inf and roof_m < under_m:
            free_m = way_m - step_m * (under_m - roof_m) / (was_most_m - roof_m)
        least_m, most_m = min(max(least_m, floor_m), most_m), max(min(most_m, roof_m), least_m)
        was_least_m, was_most_m = floor_m, roof_m
        if least_m >= most_m:
            free_m = min(free_m, way_m)
            break
    share = closing_speed(min(free_m, far_m), braking, horizon_s, coast_s) / speed_mps
    return min(max(share, 0.0), 1.0), least_m, most_m


@uncounted
def follow_ground(
    relief: Relief, limits: Record, rest: Vector, wanted: Vector, horizon_s: float
) -> tuple[Vector, tuple[float, float]]:
    """The velocity nearest to `wanted` that keeps its heights above the ground, in m/s.

    It also gives the least and the greatest climb that other limits may turn that into.
    """
    (x, y, z), (east, north, up) = rest, wanted
    levelling, coast_s = limits.levelling_mps2, limits.coast_s
    share, least_m, most_m = _look_ahead(relief, limits, rest, wanted, horizon_s)
    least = -closing_speed(z - least_m, levelling, horizon_s, coast_s)
    most = closing_speed(most_m - z, levelling, horizon_s, coast_s)
    least, most = min(least, max(most, 0.0)), max(most, min(least, 0.0))

    # Within the corridor, it keeps to the heights that its agent may ask for.
    here_m, ahead_s = ground_m(relief, x, y), share * horizon_s
    rise = (ground_m(relief, x + east * ahead_s, y + north * ahead_s) - here_m) / horizon_s
    sinking = closing_speed(z - here_m - limits.low, levelling, horizon_s, coast_s)
    climbing = closing_speed(here_m + limits.high - z, levelling, horizon_s, coast_s)
    able = limits.climb_mps + max(sinking, 0.0)
    if rise < 0:
        able = limits.descent_mps + max(climbing, 0.0)
    if abs(rise) > able:
        share, rise = share * able / abs(rise), math.copysign(able, rise)
    least, most = min(max(rise - sinking, least), most), min(max(rise + climbing, least), most)
    up = min(max(min(max(up, least), most), -limits.descent_mps), limits.climb_mps)
    return (east * share, north * share, up), (min(least, 0.0), max(most, 0.0))


@uncounted
def slowed_for_ground(
    relief: Relief, limits: Record, rest: Vector, velocity: Vector, horizon_s: float
) -> Vector:
    """For a velocity that other limits have turned towards ground that was not looked at."""
    share = _look_ahead(relief, limits, rest, velocity, horizon_s)[0]
    return velocity[0] * share, velocity[1] * share, velocity[2]


@uncounted
def is_landable(relief: Relief, x: float, y: float, berth_m: float) -> bool:
    """Whether the ground is open and level enough, there and all round at `berth_m`."""
    for point in range(9):
        range_m, bearing = berth_m * (point > 0), point * math.pi / 4
        at = x + range_m * math.cos(bearing), y + range_m * math.sin(bearing)
        if sloped(relief, GROUND, *at)[1] > PAD_SLOPE or layer_m(relief, CANOPY, *at) > GRASS_M:
            return False
    return True


@uncounted
def _nearest_landable(relief: Relief, wish: Point, extent_m: Point, inset_m: float) -> Point:
    turn, radius_m = 0, 0.0
    while radius_m < math.hypot(*extent_m):
        east, north, radius_m = spiral(turn)
        x, y, turn = wish[0] + east, wish[1] + north, turn + 1
        inside = min(x, y, extent_m[0] - x, extent_m[1] - y) >= inset_m or turn == 1
        if inside and is_landable(relief, x, y, BASE_M):
            return x, y
    return wish


@lru_cache(maxsize=64)
def landing_ground(site: Site, wish: Point, extent_m: Point) -> Point:
    """The open, level ground for a base that is nearest to a point of `map`, or else that point."""
    x, y = map(float, wish)
    width_m, depth_m = map(float, extent_m)
    inset_m = min(BASE_INSET_M, min(extent_m) / 4)
    return _nearest_landable(relief_of(site, BASE_M), (x, y), (width_m, depth_m), inset_m)


@uncounted
def slopes_on_way(
    relief: Relief, limits: Record, one: Vector, other: Vector, speed_mps: float
) -> tuple[float, float]:
    """The seconds that slopes add to the straight way at that speed, and the metres that it climbs."""
    dx, dy = other[0] - one[0], other[1] - one[1]
    range_m = math.sqrt(dx * dx + dy * dy)
    steps = min(int(range_m / (8 * STEP_M)) + 1, 64)
    level_s, was_m = range_m / steps / speed_mps, ground_m(relief, one[0], one[1])
    more_s = climbed_m = 0.0
    for step in range(1, steps + 1):
        now_m = ground_m(relief, one[0] + dx * step / steps, one[1] + dy * step / steps)
        upright_s = max((now_m - was_m) / limits.climb_mps, (was_m - now_m) / limits.descent_mps)
        more_s, climbed_m = (
            more_s + max(upright_s - level_s, 0.0),
            climbed_m + max(now_m - was_m, 0),
        )
        was_m = now_m
    return more_s, climbed_m
