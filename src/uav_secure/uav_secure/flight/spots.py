"""Places with room for a vehicle: its pad, its start, or somewhere to land."""

import math

from uav_secure.core.arrays import Floats, Record, uncounted
from uav_secure.core.schema import Point
from uav_secure.flight.routes import height_for_m
from uav_secure.flight.terrain import Relief, is_landable
from uav_secure.sites.solids import Solids, spiral

# A spot is this much clearer than the margins ask, so that the safety filter lets a vehicle reach it.
SLACK_M = 0.35


@uncounted
def _within(spot: Point, centres: Floats, row: int, radius_m: float) -> bool:
    return (spot[0] - centres[row, 0]) ** 2 + (spot[1] - centres[row, 1]) ** 2 < radius_m**2


@uncounted
def free_spot(
    solids: Solids,
    relief: Relief,
    limits: Record,
    wish: Point,
    height_m: float,
    zones: Floats,
    berth_m: float,
    others: Floats,
    me: int,
    apart_m: float,
) -> Point:
    """The nearest spot in the box that is clear from `height_m` above the ground; NaN if none is.

    At a height of 0 it is on open, level ground. It is `berth_m` clear of the `zones`, which are rows
    of x, y and radius, and `apart_m` from each row of `others` but row `me`. All is in metres in
    `map`, and a row of NaN is absent.
    """
    x, y = (
        min(max(wish[0], limits.west), limits.east),
        min(max(wish[1], limits.south), limits.north),
    )
    turn, radius_m, berth_m = 0, 0.0, berth_m + limits.edge_m + SLACK_M
    while radius_m < math.hypot(limits.east - limits.west, limits.north - limits.south):
        east, north, radius_m = spiral(turn)
        spot, turn = (x + east, y + north), turn + 1
        free = limits.west <= spot[0] <= limits.east and limits.south <= spot[1] <= limits.north
        for zone in range(len(zones)):
            free = free and not _within(spot, zones, zone, zones[zone, 2] + berth_m)
        for other in range(len(others)):
            free = free and (other == me or not _within(spot, others, other, apart_m))
        if free and relief.hilly and height_m == 0:
            free = is_landable(relief, spot[0], spot[1], limits.beside_m)
        if free and height_for_m(solids, limits, spot, spot, limits.beside_m + SLACK_M) <= height_m:
            return spot
    return math.nan, math.nan
