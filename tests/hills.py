"""Terrain for the tests."""

import numpy as np

from uav_secure.sites.site import Site
from uav_secure.sites.terrain import Layers, Terrain


def hilly(elevation, size_m=2400.0, cell_m=30.0, canopy=None, fuel=0, **keys):
    """A square site. `elevation` and `canopy` give metres from arrays of x and y."""
    x, y = np.meshgrid(*[np.arange(0, size_m + cell_m - 1e-9, cell_m)] * 2)
    elevation_m = elevation(x, y) + 0 * x
    canopy_m = (canopy(x, y) if canopy else 0) + 0 * x
    layers = Layers(
        elevation_m - elevation_m.min(), canopy_m, 0.6 * (canopy_m > 0), np.full(x.shape, fuel)
    )
    terrain = Terrain.of(cell_m, layers)
    return Site(format=2, name="hills", size_m=(size_m, size_m), terrain=terrain, **keys)


def ridge(at_m, height_m, width_m):
    """One that runs north at x = `at_m`."""
    return lambda x, y: height_m * np.exp(-(((x - at_m) / width_m) ** 2))


def saved(site, folder):
    """The value of a scenario's `site` key."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "site.json").write_text(site.model_dump_json())
    return str(folder)
