"""Made-up mountain country from a seed: valleys that drain, ridges between them, forest and fuel."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from uav_secure.core.arrays import Floats, Ints
from uav_secure.sites.site import Origin, Site
from uav_secure.sites.terrain import Layers, Terrain

CELL_M = 30.0
CLEARING_M = 150.0
"""The radius of the level meadow in the middle."""
# Relief over 4 km runs from that of old, worn hills to that of the Rocky Mountains.
RELIEFS_M = (400.0, 1000.0)
# Scott and Burgan's fuel models.
ROCK, MEADOW, GRASS, GRASS_AND_SHRUB, SHRUB = 99, 101, 102, 122, 142
LIGHT_TIMBER, DENSE_TIMBER, LITTER, LONG_NEEDLES = 161, 165, 183, 188

_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
_EROSIONS = 4


def _noise(rng: np.random.Generator, nodes: int, scale: float) -> Floats:
    """(nodes, nodes) with a deviation of 1, in patches about `scale` nodes across."""
    waves = np.hypot(np.fft.fftfreq(nodes)[:, None], np.fft.rfftfreq(nodes))
    spectrum = np.fft.rfft2(rng.standard_normal((nodes, nodes))) / (1 + (waves * scale) ** 2)
    field = np.fft.irfft2(spectrum, (nodes, nodes))
    return (field - field.mean()) / field.std()


def _catchments(downstream: Ints) -> Floats:
    """How many nodes drain through each. An outlet's `downstream` is negative."""
    sea = len(downstream)
    onward, drained = np.append(np.where(downstream < 0, sea, downstream), sea), np.ones(sea + 1)
    # Each pass adds the nodes that are twice as far upstream.
    while (onward < sea).any():
        drained += np.bincount(onward, drained, sea + 1)
        onward = onward[onward]
    return drained[:sea]


def _eroded(rng: np.random.Generator, nodes: int, cell_m: float) -> Floats:
    """(nodes, nodes) heights in no unit, by the stream power law: the more water, the less slope.

    A node's height is the least climb to it from an outlet, so that every valley drains.
    """
    index = np.arange(nodes**2).reshape(nodes, nodes)
    padded = np.pad(index, 1, constant_values=-1)
    ends = np.stack([np.roll(padded, step, (0, 1))[1:-1, 1:-1] for step in _NEIGHBOURS])
    inside = ends >= 0
    start, end = np.broadcast_to(index, ends.shape)[inside], ends[inside]
    lengths = np.hypot(*np.transpose(_NEIGHBOURS))[inside.nonzero()[0]]
    rim = np.concatenate([index[0], index[-1], index[:, 0], index[:, -1]])
    outlets = rng.choice(rim, 1 + rng.poisson(nodes * cell_m / 4000))
    hardness = np.exp(0.18 * _noise(rng, nodes, 3000 / cell_m)).ravel()
    slope = np.exp(1.5 * _noise(rng, nodes, 600 / cell_m)).ravel()
    for _ in range(_EROSIONS):
        climbs = sparse.csr_array(
            (lengths * (slope[start] + slope[end]), (start, end)), (nodes**2, nodes**2)
        )
        heights, downstream, _ = dijkstra(
            climbs, directed=False, indices=outlets, return_predecessors=True, min_only=True
        )
        area_km2 = _catchments(downstream) * (cell_m / 1000) ** 2
        slope = hardness / (1 + area_km2 / 0.4) ** 0.7
    return heights.reshape(nodes, nodes)


def _elevation(rng: np.random.Generator, nodes: int, relief_m: float) -> Floats:
    # Valleys are cut at half the resolution, with a margin, and are then bent off the grid's lines.
    margin = 8
    coarse = _eroded(rng, nodes // 2 + 2 * margin, 2 * CELL_M)
    bends = [_noise(rng, nodes, 50) for _ in "yx"]
    places = (
        np.indices((nodes, nodes)) / 2 + margin + 1.1 * ndimage.gaussian_filter(bends, (0, 3, 3))
    )
    heights = ndimage.map_coordinates(ndimage.gaussian_filter(coarse, 0.9), places, mode="nearest")
    heights += 0.004 * np.ptp(heights) * _noise(rng, nodes, 14)
    return (heights - heights.min()) * relief_m / np.ptp(heights)


def _vegetated(rng: np.random.Generator, elevation_m: Floats, wooded: Floats) -> Layers:
    """Forest favours shaded slopes, and gives way to shrubs, grass and, on cliffs, rock."""
    nodes = len(elevation_m)
    north, east = np.gradient(elevation_m, CELL_M)
    moisture = _noise(rng, nodes, 25) - 1.2 * north + rng.uniform(0.3, 0.9)
    stand = _noise(rng, nodes, 15)
    bare = np.hypot(north, east) > 1.0
    forest = (moisture > 0) & ~bare & wooded
    kinds = [
        (~wooded, MEADOW),
        (bare, ROCK),
        (forest & (stand > 0.9), LITTER),
        (forest & (stand < -1.2), LONG_NEEDLES),
        (forest & (moisture > 0.4), DENSE_TIMBER),
        (forest, LIGHT_TIMBER),
        (moisture < -1.0, GRASS),
        (stand > 0.8, SHRUB),
    ]
    fuel = np.select([where for where, _ in kinds], [model for _, model in kinds], GRASS_AND_SHRUB)
    canopy_m = forest * np.clip(np.rint(16 + 3 * moisture + 3 * stand), 8, 28)
    cover = forest * np.clip(np.round(0.35 + 0.15 * moisture, 1), 0.2, 0.8)
    return Layers(elevation_m, canopy_m, cover, fuel)


def landscape(
    seed: int,
    size_m: float = 4000.0,
    *,
    relief_m: float | None = None,
    name: str = "landscape",
    origin: Origin | None = None,
) -> Site:
    """A square site with nodes 30 m apart, and a level meadow of `CLEARING_M` round its middle.

    `relief_m` is about the height of the highest ground. By default the seed chooses it.
    """
    rng, nodes = np.random.default_rng(seed), math.ceil(size_m / CELL_M) + 1
    usual_m = rng.uniform(*RELIEFS_M) * (size_m / 4000) ** 0.6
    elevation_m = _elevation(rng, nodes, usual_m if relief_m is None else relief_m)
    away_m = np.hypot(*(CELL_M * np.indices((nodes, nodes)) - size_m / 2))
    # Every cell that touches the meadow is level, and the hillside eases into it.
    beyond_m = away_m - CLEARING_M - 1.5 * CELL_M
    level_m = elevation_m[beyond_m <= 0].mean()
    eased = np.sin(np.pi / 2 * np.clip(beyond_m / 350, 0, 1))
    elevation_m = np.round(level_m + eased * (elevation_m - level_m), 1)
    wooded = beyond_m > 30 * np.abs(_noise(rng, nodes, 10))
    layers = _vegetated(rng, elevation_m - elevation_m.min(), wooded)
    return Site(
        format=2,
        name=name,
        size_m=(size_m, size_m),
        origin=origin,
        terrain=Terrain.of(CELL_M, layers),
        foliage="conifer",
    )
