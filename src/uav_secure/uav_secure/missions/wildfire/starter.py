"""The scenario that `site import` writes: the shipped one, with fires scaled to fit a site."""

import math

from uav_secure.sites.geometry import free_spot
from uav_secure.sites.site import Site

FILE = "wildfire.yaml"
# The shipped fires are made for a square of this side.
SHIPPED_SIDE_M = 2500
TEXT = """\
# The wildfire mission on this site, above its roofs and trees. docs/sites.md explains the keys.
extends: wildfire
site: .
ceiling_m: {ceiling_m}
max_fires: {fires}
fire_radius_m: {radius_m}
safe_distance_m: {safe_m}
region_depth_m: {depth_m}
bs: {{start: [{base[0]:.1f}, {base[1]:.1f}], height_m: {height_m}}}
"""


def scenario_text(site: Site) -> str:
    side_m = min(site.size_m)
    scale = min(1.0, side_m / SHIPPED_SIDE_M)
    ceiling_m = max(100, math.ceil(site.tallest_m) + 25)
    return TEXT.format(
        ceiling_m=ceiling_m,
        fires=3 if side_m >= 450 else 1,
        radius_m=max(10, int(200 * scale if scale < 1 else 250)),
        safe_m=max(10, int(50 * scale)),
        depth_m=max(25, int(100 * scale)),
        base=free_spot(site, (site.size_m[0] / 2, site.size_m[1] / 2), site.size_m),
        height_m=ceiling_m - 10,
    )
