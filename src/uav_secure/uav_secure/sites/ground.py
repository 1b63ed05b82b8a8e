"""The one ground surface, which the guard, the radio, the worlds and the maps all stand on.

Each cell of the terrain is two triangles, which meet along its south-west to north-east diagonal.
Beyond the site's edge the ground goes on level.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from uav_secure.core.arrays import Floats, compiled, inlined, merged
from uav_secure.sites.site import CROWN, Site


class Surface(NamedTuple):
    """Heights at nodes, in the form that compiled code reads."""

    heights_m: Floats
    """(rows, columns), laid out as `terrain.Layers` are."""
    cell_m: float


LEVEL = Surface(np.zeros((2, 2)), 1.0)
# An obstacle stands as high as it looks from the lowest ground within this distance.
APPROACH_M = 15.0


def ground_of(site: Site) -> Surface:
    """The ground's z in `map`."""
    terrain = site.terrain
    return Surface(terrain.layers.elevation_m, terrain.cell_m) if terrain else LEVEL


def canopy_of(site: Site) -> Surface:
    """The height of the forest above the ground. A site's single `trees` are not in it."""
    terrain = site.terrain
    return Surface(terrain.layers.canopy_m, terrain.cell_m) if terrain else LEVEL


@inlined
def facet(surface: Surface, x: float, y: float) -> tuple[float, float, float]:
    """The height in metres at a point of `map`, and its rise for each metre east and north."""
    heights_m, per_m = surface.heights_m, 1 / surface.cell_m
    rows, columns = heights_m.shape
    # `max` comes first, as it turns NaN into 0.
    u, v = min(max(0.0, x * per_m), columns - 1.0), min(max(0.0, y * per_m), rows - 1.0)
    column, row = min(int(u), columns - 2), min(int(v), rows - 2)
    u, v = u - column, v - row
    first_m, last_m = heights_m[row, column], heights_m[row + 1, column + 1]
    if u >= v:
        east_m = heights_m[row, column + 1] - first_m
        north_m = last_m - heights_m[row, column + 1]
    else:
        north_m = heights_m[row + 1, column] - first_m
        east_m = last_m - heights_m[row + 1, column]
    return first_m + u * east_m + v * north_m, east_m * per_m, north_m * per_m


@merged
def height_at(surface: Surface, x: float, y: float) -> float:
    """In metres, at a point of `map`."""
    return facet(surface, x, y)[0]


@compiled
def _heights(surface: Surface, points: Floats) -> Floats:
    heights_m = np.empty(len(points))
    for index in range(len(points)):
        heights_m[index] = facet(surface, points[index, 0], points[index, 1])[0]
    return heights_m


def heights_at(surface: Surface, points: Floats) -> Floats:
    """(...) heights in metres, at (..., 2) or (..., 3) points of `map`."""
    points = np.asarray(points, float)
    if surface is LEVEL:
        return np.zeros(points.shape[:-1])
    rows = np.ascontiguousarray(points).reshape(-1, points.shape[-1])
    return _heights(surface, rows).reshape(points.shape[:-1])


def on_ground(site: Site, points: Floats) -> Floats:
    """(..., 3) points whose third value is a height above the ground, as points of `map`."""
    lifted = np.array(points, float, order="C")
    lifted[..., 2] += heights_at(ground_of(site), lifted)
    return lifted


def above_ground(site: Site, points: Floats) -> Floats:
    """(..., 3) points of `map`, with the height above the ground in place of z."""
    lowered = np.array(points, float, order="C")
    lowered[..., 2] -= heights_at(ground_of(site), lowered)
    return lowered


def moved_to(site: Site, points: Floats, spots: Floats) -> Floats:
    """(..., 3) points of `map` taken to (..., 2) spots, each at the same height above the ground."""
    rise_m = heights_at(ground_of(site), spots) - heights_at(ground_of(site), points)
    return np.concatenate([spots, (points[..., 2] + rise_m)[..., None]], axis=-1)


@lru_cache(maxsize=4)
def footings_m(site: Site) -> Floats:
    """(buildings, 2): the z of the lowest and the highest ground along each footprint.

    A building's walls go down to the first, and its roof is `height_m` above the second.
    """
    if not (site.terrain and site.buildings):
        return np.zeros((len(site.buildings), 2))
    return _span_along_m(site, [shapely.Polygon(one.footprint) for one in site.buildings])


@lru_cache(maxsize=4)
def standing_m(site: Site) -> Floats:
    """How far above the ground round it each building reaches, and then each tree.

    On a slope that is more than its own height, for one who comes from below.
    """
    trees = np.array(site.trees, float).reshape(-1, 3)
    heights_m = np.array([*(one.height_m for one in site.buildings), *trees[:, 2]], float)
    if not (site.terrain and len(heights_m)):
        return heights_m
    plans = [*(shapely.Polygon(one.footprint) for one in site.buildings), *shapely.points(trees)]
    reach_m = APPROACH_M + np.append(np.zeros(len(site.buildings)), CROWN * trees[:, 2])
    feet_m = np.append(footings_m(site)[:, 1], heights_at(ground_of(site), trees))
    around_m = _span_along_m(site, shapely.buffer(plans, reach_m, quad_segs=2))[:, 0]
    return heights_m + np.maximum(feet_m - around_m, 0.0)


def _span_along_m(site: Site, plans: Floats | list[shapely.Polygon]) -> Floats:
    """(plans, 2): the z of the lowest and the highest ground along each outline."""
    ground = ground_of(site)
    dense = shapely.segmentize(shapely.get_exterior_ring(plans), ground.cell_m / 2)
    points, ring = shapely.get_coordinates(dense, return_index=True)
    heights_m, firsts = heights_at(ground, points), np.unique(ring, return_index=True)[1]
    return np.column_stack([f.reduceat(heights_m, firsts) for f in (np.minimum, np.maximum)])
