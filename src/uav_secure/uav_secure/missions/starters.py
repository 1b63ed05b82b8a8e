"""What the missions' starter scenarios share: room for the margins that real aircraft keep."""

import math
from collections.abc import Sequence

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.flight.terrain import BASE_M, is_landable, landing_ground, relief_of
from uav_secure.scenario.failsafes import Failsafes
from uav_secure.scenario.margins import tallest_on_m
from uav_secure.sites.geometry import free_spot
from uav_secure.sites.site import Site

# The most that many countries allow without a permit.
USUAL_CEILING_M = 120
# For clearance over the tallest obstacle and under the ceiling.
HEADROOM_M = 20
# From obstacles, and between aircraft and people. A cramped site gets a later pair.
ROOM_M = ((10.5, 25.0), (8.0, 20.0), (5.0, 16.0), (3.2, 14.0))


def needed_ceiling_m(site: Site, aircraft: int) -> int:
    """Leaves each aircraft a return height of its own above all that is on the site."""
    return math.ceil(tallest_on_m(site, True) + HEADROOM_M + aircraft * Failsafes().return_step_m)


def base_of(site: Site) -> Point:
    """The middle of a site or, on terrain, the open and level ground that is nearest to it."""
    middle = site.size_m[0] / 2, site.size_m[1] / 2
    if site.terrain is None:
        return middle
    base = landing_ground(site, middle, site.size_m)
    if is_landable(relief_of(site, BASE_M), *base, BASE_M):
        return base
    raise BadInput(
        "site: it has no open ground within 10 degrees of level for the pads; import an area "
        "with a meadow, a road or a summit"
    )


def roomy_spot(site: Site, wish: Point, taken: Sequence[Point] = ()) -> Point:
    """The nearest open ground with as much room from obstacles and those `taken` as the site has."""
    for clearance_m, apart_m in ROOM_M:
        try:
            return free_spot(site, wish, site.size_m, 0.0, clearance_m, taken, apart_m)
        except BadInput:
            continue
    raise BadInput("site: it has too little open ground for the pads; import a larger area")
