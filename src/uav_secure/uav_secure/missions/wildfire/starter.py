"""The scenario that `site import` writes: the shipped one, with fires scaled to fit a site."""

import numpy as np

from uav_secure.missions.starters import USUAL_CEILING_M, base_of, needed_ceiling_m, roomy_spot
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.sites.site import Site

# The shipped fires are made for a square of this side.
SHIPPED_SIDE_M = 2500
TEXT = """\
# The wildfire mission on this site, above its roofs and trees. docs/sites.md explains the keys.
extends: {shipped}
site: .
margins: field
# Each aircraft needs a return height of its own above the tallest obstacle, of {tallest_m:g} m.
ceiling_m: {ceiling_m}
max_fires: {fires}
fire_radius_m: {radius_m}
safe_distance_m: {safe_m}
region_depth_m: {depth_m}
bs: {{start: [{base[0]:.1f}, {base[1]:.1f}], height_m: {height_m}}}
"""
ON_TERRAIN = """\
# To rehearse the command link among the ridges, put in {at: [x, y], height_m: 10, ...}: docs/ridges.md.
control_station: null
"""
# Beyond this side, most random fires would be too far from the pads for a battery.
RANDOM_FIRES_UP_TO_M, NEAR_FIRE_M = 5000, 1200
NEAR_FIRE = """\
# The site is too large for random fires. Move this one to where yours is.
fires: [{{at: [{0:.0f}, {1:.0f}], slots: 1000}}]
"""


def scenario_text(site: Site) -> str:
    """The scenario as YAML. Raises BadInput if the site has no room for it."""
    side_m = min(site.size_m)
    scale = min(1.0, side_m / SHIPPED_SIDE_M)
    # Fewer fires need fewer aircraft, and so fewer return heights.
    large, base = max(site.size_m) > RANDOM_FIRES_UP_TO_M, roomy_spot(site, base_of(site))
    fires = 1 if large or side_m < 450 else 2 if site.terrain else 3
    while fires > 1 and needed_ceiling_m(site, 1 + CREW * fires) > USUAL_CEILING_M:
        fires -= 1
    ceiling_m = max(
        USUAL_CEILING_M if site.terrain else 100, needed_ceiling_m(site, 1 + CREW * fires)
    )
    text = TEXT.format(
        shipped="wildfire_hills" if site.terrain else "wildfire",
        tallest_m=site.tallest_m,
        ceiling_m=ceiling_m,
        fires=fires,
        radius_m=max(10, int(200 * scale if scale < 1 else 250)),
        safe_m=max(10, int(50 * scale)),
        depth_m=max(25, int(100 * scale)),
        base=base,
        height_m=ceiling_m - 10,
    )
    if site.terrain:
        text += ON_TERRAIN
    if large:
        at = np.divide(site.size_m, 2)
        edge_m = SHIPPED_SIDE_M * scale / 4
        along = int(np.argmax(site.size_m))
        at[1 - along] = np.clip(base[1 - along], edge_m, side_m - edge_m)
        at[along] = base[along] + np.copysign(NEAR_FIRE_M, at[along] - base[along])
        text += NEAR_FIRE.format(*at)
    return text
