"""Questions about a site's ground plan."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.site import CROWN, Site

# Not taken from `arrays`, as scenarios are checked here and that module loads numba.
Floats = NDArray[np.float64]

PAD_CLEARANCE_M = 3.0
# The height of a fence, which nothing flies over.
ENDLESS_M = 1e6


def fenced_off(site: Site) -> list[shapely.Polygon]:
    """The ground that the site's fences forbid."""
    shapes = [shapely.Polygon(ring) for ring in site.fences.keep_out]
    around = shapely.box(-50, -50, site.size_m[0] + 50, site.size_m[1] + 50)
    shapes += [around - shapely.make_valid(shapely.Polygon(ring)) for ring in site.fences.keep_in]
    return polygons_in(shapely.make_valid(shapes))


def polygons_in(shapes: object) -> list[shapely.Polygon]:
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


@lru_cache(maxsize=4)
def outlines(site: Site) -> tuple[shapely.STRtree, Floats]:
    """Buildings, then tree crowns, then fenced-off ground, and the height of each above the ground."""
    trees = np.array(site.trees).reshape(-1, 3)
    footprints = [shapely.Polygon(b.footprint, b.courtyards) for b in site.buildings]
    # Octagons that enclose the round crowns.
    radii_m = CROWN * trees[:, 2] / math.cos(math.pi / 8)
    crowns = shapely.buffer(shapely.points(trees[:, :2]), radii_m, quad_segs=2)
    fenced = fenced_off(site)
    heights = [*(b.height_m for b in site.buildings), *trees[:, 2], *[ENDLESS_M] * len(fenced)]
    if site.terrain:
        from uav_secure.sites.ground import standing_m

        heights[: len(footprints) + len(trees)] = standing_m(site).round(1)
    return shapely.STRtree([*footprints, *crowns, *fenced]), np.array(heights)


def obstacle_at(site: Site, point: Point, height_m: float, clearance_m: float) -> str | None:
    """In words, what an aircraft there would be too near to."""
    shapes, heights = outlines(site)
    near = shapes.query(shapely.Point(point), "dwithin", clearance_m)
    near = near[heights[near] + clearance_m > height_m]
    if not len(near):
        return None
    index = near[heights[near].argmax()]
    if heights[index] == ENDLESS_M:
        return "fenced-off ground"
    if index >= len(site.buildings):
        return f"a tree {heights[index]:g} m high"
    kind, name = site.buildings[index].kind, site.buildings[index].name
    return f"a {kind} {heights[index]:g} m high" + (f" ({name!r})" if name else "")


def is_indoors(site: Site, point: Point) -> bool:
    """Under a wire or a rotor is out of doors."""
    inside = outlines(site)[0].query(shapely.Point(point), "within")
    return any(not site.buildings[index].thin for index in inside[inside < len(site.buildings)])


def free_spot(
    site: Site,
    wish: Point,
    area_m: Point,
    height_m: float = 0.0,
    clearance_m: float = PAD_CLEARANCE_M,
    taken: Sequence[Point] = (),
    apart_m: float = 0.0,
) -> Point:
    """The nearest spot that is clear from `height_m` up, and `apart_m` from those `taken`."""
    shapes, heights = outlines(site)
    radius_m = 0.0
    while radius_m < math.hypot(*area_m):
        angles = np.linspace(0, 2 * math.pi, 4 * min(int(4 * radius_m), 150) or 1, endpoint=False)
        spots = wish + radius_m * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        inside = (spots >= clearance_m) & (spots <= np.subtract(area_m, clearance_m))
        free = inside[:, 0] & inside[:, 1]
        spot, shape = shapes.query(shapely.points(spots), "dwithin", clearance_m)
        free[spot[heights[shape] + clearance_m > height_m]] = False
        for other in taken:
            free &= np.linalg.norm(spots - other, axis=1) >= apart_m
        if free.any():
            x, y = spots[free.argmax()].tolist()
            return x, y
        radius_m += max(0.25, radius_m / 100)
    raise BadInput(f"site '{site.name}' has no open ground to take off from")


def nearest_street_segments(site: Site, points: Floats) -> Floats:
    """For (n, 2) points, the (n, 2, 2) ends of the nearest straight piece of street."""
    segments = np.array(
        [ends for street in site.streets for ends in itertools.pairwise(street.points)]
    )
    return segments[shapely.STRtree(shapely.linestrings(segments)).nearest(shapely.points(points))]
