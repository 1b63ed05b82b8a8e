"""What ridges and forest add to the loss of a link.

Diffraction is Bullington's construction, as ITU-R P.526 gives it for a general path and P.1812
repeats it in section 4.3.1. Foliage is Weissberger's model, along the straight ray.
"""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined, uncounted
from uav_secure.radio.channel import ChannelModel, LossModel
from uav_secure.radio.foliage import TRUNK, foliage_db, foliage_factor
from uav_secure.radio.path_loss import HELD_M, LIGHT_MPS
from uav_secure.sites.ground import Surface, canopy_of, facet, ground_of
from uav_secure.sites.site import Site

# Four thirds of the Earth's, which allows for the bending of rays in a standard atmosphere.
EARTH_RADIUS_M = 8.5e6
# A profile has a point in each cell, but none nearer than this and no more than so many.
LEAST_STEP_M, MOST_STEPS = 10.0, 4096
# An edge that is farther below the ray than this diffraction parameter takes nothing from it.
CLEAR_NU = -0.78
FARTHEST_M = 1e9

Vector = tuple[float, float, float]


class RadioTerrain(NamedTuple):
    """A site's ground and forest at one frequency, as compiled code reads them."""

    ground: Surface
    canopy: Surface
    cover: Surface
    tallest_m: float
    """Of the canopy; 0 where trees are ignored."""
    wavelength_m: float
    foliage: float
    planes: Floats
    """From `_planes`."""


def _planes(heights_m: Floats) -> Floats:
    """(rows, columns, 2, 3): each triangle's first height, and its rise over a cell east and north."""
    nodes = np.pad(heights_m, ((0, 1), (0, 1)), "edge")
    first, east, north, last = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, :-1], nodes[1:, 1:]
    triangles = [[first, east - first, last - east], [first, last - north, north - first]]
    return np.ascontiguousarray(np.transpose(triangles, (2, 3, 0, 1)), np.float32)


@lru_cache(maxsize=8)
def radio_terrain(site: Site, frequency_hz: float, foliage: bool = True) -> RadioTerrain:
    """For a site that has terrain."""
    assert site.terrain
    canopy, cover = canopy_of(site), Surface(site.terrain.layers.cover, site.terrain.cell_m)
    tallest_m = float(canopy.heights_m.max()) if foliage else 0.0
    waves = LIGHT_MPS / frequency_hz, foliage_factor(frequency_hz)
    ground = ground_of(site)
    return RadioTerrain(ground, canopy, cover, tallest_m, *waves, _planes(ground.heights_m))


@inlined
def _bullington_db(nu: float, length_m: float) -> float:
    """A knife edge's loss, with the correction for ground that is no knife."""
    if nu <= CLEAR_NU:
        return 0.0
    edge_db = 6.9 + 20 * math.log10(math.sqrt((nu - 0.1) ** 2 + 1) + nu - 0.1)
    return edge_db + (1 - math.exp(-edge_db / 6)) * (10 + 0.02 * length_m / 1000)


@inlined
def _in_crowns(terrain: RadioTerrain, x: float, y: float, low_m: float, high_m: float) -> float:
    """The share that is in leaves, of a piece of ray between these heights above the ground."""
    top_m = facet(terrain.canopy, x, y)[0]
    inside_m = min(high_m + 1e-6, top_m) - max(low_m, TRUNK * top_m)
    if inside_m <= 0:
        return 0.0
    return facet(terrain.cover, x, y)[0] * inside_m / (high_m + 1e-6 - low_m)


@inlined
def ground_at(planes: Floats, u: float, v: float) -> float:
    """As `ground.facet`, at a point within the raster and counted in cells, but with no branch."""
    column, row = np.int32(u), np.int32(v)
    u, v = u - column, v - row
    i, j, k = np.uint32(row), np.uint32(column), np.uint32(u < v)
    return planes[i, j, k, 0] + u * planes[i, j, k, 1] + v * planes[i, j, k, 2]


@partial(compiled, fastmath=True, _nrt=False)
def _along(
    terrain: RadioTerrain, start: Vector, way: Vector, length_m: float
) -> tuple[float, float]:
    """The diffraction parameter of one edge that stands for all, and the ray's share in leaves."""
    planes, cell_m, tallest_m = terrain.planes, terrain.ground.cell_m, terrain.tallest_m
    steps = math.ceil(min(max(length_m / max(cell_m, LEAST_STEP_M) - 1e-6, 1.0), MOST_STEPS))
    step, bulge_m = 1 / steps, length_m * length_m / (2 * EARTH_RADIUS_M)
    (x, y, z), (dx, dy, dz) = start, way
    u, v, du, dv = x / cell_m, y / cell_m, dx / cell_m, dy / cell_m
    north, east = planes.shape[0] - 1.0, planes.shape[1] - 1.0
    inside = min(u, v, u + du, v + dv) >= 0 and max(u, u + du) <= east and max(v, v + dv) <= north
    # The steepest rise of the ground over the ray, seen from each end, for the whole length; and,
    # should it nowhere rise, the least square of its clearance for the Fresnel zone's width there.
    from_one, from_other, clearance = 0.0, 0.0, 1e20
    wooded, before_m = 0.0, z - facet(terrain.ground, x, y)[0]
    for index in range(1, steps + 1):
        at = index * step
        column, row = u + at * du, v + at * dv
        if not inside:
            column, row = min(max(column, 0.0), east), min(max(row, 0.0), north)
        above_m = z + at * dz - ground_at(planes, column, row)
        if index < steps:
            width = at * (1 - at)
            rise_m = bulge_m * width - above_m
            rise = rise_m / width
            from_one, from_other = max(from_one, rise - rise * at), max(from_other, rise * at)
            clearance = min(clearance, rise * rise_m)
        low_m, high_m, before_m = min(above_m, before_m), max(above_m, before_m), above_m
        if (low_m < tallest_m) & (high_m > 0):
            middle = at - step / 2
            wooded += _in_crowns(terrain, x + middle * dx, y + middle * dy, low_m, high_m)
    scale = 2 / (terrain.wavelength_m * max(length_m, 1e-3))
    if from_one > 0:  # The edge is where the two steepest rays meet.
        return math.sqrt(from_one * from_other * scale), wooded * step
    return -math.sqrt(clearance * scale), wooded * step


@uncounted
def link_excess_db(terrain: RadioTerrain, one: Vector, other: Vector) -> float:
    """Between two points of `map`. An antenna is never lower than one that is held in the hand."""
    x, y, dx, dy = one[0], one[1], other[0] - one[0], other[1] - one[1]
    if not abs(x) + abs(y) + abs(dx) + abs(dy) + abs(one[2]) + abs(other[2]) < FARTHEST_M:
        return math.nan
    z = max(one[2], facet(terrain.ground, x, y)[0] + HELD_M)
    dz = max(other[2], facet(terrain.ground, other[0], other[1])[0] + HELD_M) - z
    length_m = math.sqrt(dx * dx + dy * dy)
    nu, wooded = _along(terrain, (x, y, z), (dx, dy, dz), length_m)
    depth_m = wooded * math.sqrt(length_m * length_m + dz * dz)
    return _bullington_db(nu, length_m) + foliage_db(depth_m, terrain.foliage)


@compiled
def _excess_db(terrain: RadioTerrain, ones: Floats, others: Floats) -> Floats:
    losses_db = np.empty(len(ones))
    for i in range(len(ones)):
        one, other = (
            (ones[i, 0], ones[i, 1], ones[i, 2]),
            (others[i, 0], others[i, 1], others[i, 2]),
        )
        losses_db[i] = link_excess_db(terrain, one, other)
    return losses_db


def excess_db(terrain: RadioTerrain, one: Floats, other: Floats) -> Floats:
    """The loss to terrain between (..., 3) points of `map` that broadcast; NaN gives NaN."""
    shape = np.broadcast_shapes(np.shape(one), np.shape(other))
    ends = (np.array(np.broadcast_to(end, shape), float, order="C") for end in (one, other))
    return _excess_db(terrain, *(end.reshape(-1, 3) for end in ends)).reshape(shape[:-1])


def over_terrain(channel: ChannelModel, added_db: LossModel) -> ChannelModel:
    """The channel with that loss on top of its own."""

    def with_it(loss_db: LossModel) -> LossModel:
        return lambda one, other: loss_db(one, other) + added_db(one, other)

    map_db = with_it(channel.map_db) if channel.map_db else None
    return replace(channel, loss_db=with_it(channel.loss_db), map_db=map_db)
