"""A site's terrain as a map draws it: shaded hills, forest and contour lines."""

import math
from functools import lru_cache

import contourpy
import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from uav_secure.sites.terrain import Terrain

OPEN, FOREST, WATER = (246, 243, 226), (196, 222, 184), (190, 218, 242)
WATER_FUEL = 98
# From the north-west, as on any map: east, north and up.
LIGHT = np.array([-0.5, 0.5, 0.5**0.5])
CONTOUR_COLOUR, MOST_CONTOURS = "#8a6d43", 20
PIXELS_A_SIDE = 1024


@lru_cache(maxsize=2)
def shaded(terrain: Terrain) -> Image.Image:
    """With north up, reaching from the first node to the last. Pale, so that marks stand out."""
    layers = terrain.layers
    north, east = np.gradient(layers.elevation_m, terrain.cell_m)
    lit = (LIGHT[2] - LIGHT[0] * east - LIGHT[1] * north) / np.sqrt(1 + east**2 + north**2)
    wooded = (2 * layers.cover).clip(0, 1)[..., None]
    colours = OPEN + wooded * np.subtract(FOREST, OPEN)
    colours[layers.fuel == WATER_FUEL] = WATER
    colours *= (0.55 + 0.52 * lit.clip(0, 1))[..., None]
    rows, columns = lit.shape
    scale = PIXELS_A_SIDE / max(rows, columns)
    return Image.fromarray(colours[::-1].clip(0, 255).astype(np.uint8)).resize(
        (math.ceil(columns * scale), math.ceil(rows * scale)),
        Image.Resampling.BICUBIC,
        (0.5, 0.5, columns - 0.5, rows - 0.5),
    )


def contour_step_m(terrain: Terrain) -> int:
    least_m = terrain.layers.elevation_m.max() / MOST_CONTOURS
    return next(step for step in (2, 5, 10, 20, 50, 100, 200, 500, 10**9) if step >= least_m)


def contours(terrain: Terrain, lowest_m: float) -> list[NDArray[np.float64]]:
    """(points, 2) lines in `map` at round altitudes, where z = 0 is `lowest_m` above sea level."""
    altitudes_m, step_m = terrain.layers.elevation_m + lowest_m, contour_step_m(terrain)
    levels_m = np.arange(step_m * (lowest_m // step_m + 1), altitudes_m.max(), step_m)
    tracer = contourpy.contour_generator(z=altitudes_m, line_type="Separate")
    lines = (shapely.linestrings(line) for level in levels_m for line in tracer.lines(level))
    return [terrain.cell_m * shapely.get_coordinates(line.simplify(0.1)) for line in lines]
