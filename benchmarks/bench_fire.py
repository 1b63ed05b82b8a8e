"""Eight hours of fire on 256 × 256 cells of 30 m, from the rasters to the arrival times."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from measuring import Figure

from uav_secure.fire.burning import Weather, grid_paces
from uav_secure.fire.travel import arrival_times
from uav_secure.sites.landscapes import landscape
from uav_secure.sites.terrain import Layers

NODES, CELL_M, BURN_S, REPEATS = 256, 30.0, 8 * 3600, 9
# In cells, upwind of the middle.
IGNITION = np.array([[64.0, 128.0]])


def _spread(layers: Layers, weather: Weather) -> tuple[float, float]:
    """The seconds that it takes, and the share of the cells that burn."""
    began = time.perf_counter()
    cells, _ = grid_paces(layers, CELL_M, weather)
    times_s = arrival_times(cells, IGNITION, layers.fuel < 0, BURN_S)
    return time.perf_counter() - began, (times_s <= BURN_S).mean()


def measure() -> Iterator[Figure]:
    hills = landscape(1, size_m=(NODES - 1) * CELL_M).terrain.layers
    level, grass = np.zeros(hills.fuel.shape), np.full(hills.fuel.shape, 104)
    cases = {
        "hills with mixed fuel and forest": hills,
        "the same hills under tall grass": replace(hills, fuel=grass, canopy_m=level),
        "level tall grass": Layers(level, level, level, grass),
    }
    for name, layers in cases.items():
        seconds, share = min(_spread(layers, Weather(6.0, 250.0)) for _ in range(REPEATS))
        measured = f"{1e3 * seconds:.0f} ms, with {share:.1%} of the cells burnt"
        yield Figure(f"eight hours of fire on {name}", measured)
