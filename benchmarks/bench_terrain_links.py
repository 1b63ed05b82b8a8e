"""Links of 3 km over terrain, on one core."""

from collections.abc import Iterator

import numpy as np
from measuring import Figure, best_seconds

from uav_secure.radio.terrain import excess_db, radio_terrain
from uav_secure.sites.ground import on_ground
from uav_secure.sites.site import load_site

LINKS, LENGTH_M, FREQUENCY_HZ, HEIGHTS_M = 200_000, 3000.0, 2e9, (90.0, 45.0)


def measure() -> Iterator[Figure]:
    site, random = load_site("hills"), np.random.default_rng(0)
    bearings = random.uniform(0, 2 * np.pi, LINKS)
    halves = LENGTH_M / 2 * np.column_stack([np.cos(bearings), np.sin(bearings)])
    middles = random.uniform(LENGTH_M / 2, min(site.size_m) - LENGTH_M / 2, (LINKS, 2))
    ends = [
        on_ground(site, np.column_stack([middles + side * halves, np.full(LINKS, height_m)]))
        for side, height_m in zip((1, -1), HEIGHTS_M, strict=True)
    ]
    terrain = radio_terrain(site, FREQUENCY_HZ)
    seconds = best_seconds(lambda: excess_db(terrain, *ends))
    yield Figure(
        "Terrain links of 3 km, with their profiles and foliage", f"{LINKS / seconds:,.0f} a second"
    )
