"""Buildings, trees and fences as limits for the safety filter.

A vehicle is clear of an obstacle when it is far enough to the side of it or far enough above it. Its
position follows its rest point along the line between them, so that whole line is kept clear.
"""

import math

from uav_secure.core.arrays import Floats, Record, inlined, uncounted
from uav_secure.flight.braking import closing_speed, nearest_on_segment, reach_m
from uav_secure.flight.frames import Vector
from uav_secure.sites.solids import (
    DX,
    DY,
    RADIUS,
    TOP,
    Solids,
    X,
    Y,
    cell_along,
    crossing,
    open_spot,
    roof_m,
)

ESCAPE_MPS = 2.0


@inlined
def _away_from(
    walls: Floats, wall: int, x: float, y: float, dx: float, dy: float
) -> tuple[float, float, float]:
    """The direction in which the step from (x, y) lies from the wall, and its gap along that."""
    ox, oy, wx, wy = walls[wall, X] - x, walls[wall, Y] - y, walls[wall, DX], walls[wall, DY]
    ax, ay, _ = nearest_on_segment(-ox, -oy, 0.0, -wx, -wy, 0.0)
    if not 0 <= crossing(walls, wall, x, y, dx, dy) <= 1:
        for bx, by, _ in (
            nearest_on_segment(dx - ox, dy - oy, 0.0, -wx, -wy, 0.0),
            nearest_on_segment(-ox, -oy, 0.0, dx, dy, 0.0),
            nearest_on_segment(-ox - wx, -oy - wy, 0.0, dx, dy, 0.0),
        ):
            if bx * bx + by * by < ax * ax + ay * ay:
                ax, ay = bx, by
    length_m = math.sqrt(ax * ax + ay * ay)
    nx, ny = (ax / length_m, ay / length_m) if length_m > 1e-9 else (1.0, 0.0)
    gap_m = min(nx * dx + ny * dy, 0.0) - (nx * ox + ny * oy) - max(nx * wx + ny * wy, 0.0)
    return nx, ny, gap_m - walls[wall, RADIUS]


@uncounted
def obstacle_planes(
    solids: Solids,
    request: Vector,
    here: Vector,
    rest: Vector,
    limits: Record,
    horizon_s: float,
    planes: Floats,
) -> tuple[Vector, int]:
    """Writes the first rows of the filter's `planes`, one more at most than there are walls.

    Returns the request, which for a vehicle caught inside a fence is the way out, and the count.
    """
    walls, cells, columns, (x, y, z) = solids.walls, solids.cells, solids.columns, here
    speed, braking, levelling = limits.speed_mps, limits.braking_mps2, limits.levelling_mps2
    dx, dy, lowest_m = rest[0] - x, rest[1] - y, min(z, rest[2]) - limits.above_m
    # Nothing lower than this can bound its descent.
    felt_m = lowest_m - reach_m(limits.descent_mps, levelling, horizon_s, limits.coast_s)
    if felt_m >= solids.tallest_m or not math.isfinite(rest[0] + rest[1] + rest[2]):
        return request, 0
    under_m, caught_in_m = roof_m(solids, x, y), -1.0
    if under_m > max(z, 0.0):
        east, north = open_spot(solids, x, y, z, 0.0, solids.size_m)
        scale = ESCAPE_MPS / max(math.hypot(east - x, north - y), 1e-9)
        request = ((east - x) * scale, (north - y) * scale, 0.0)
        under_m, caught_in_m = 0.0, under_m

    # Only walls that it could reach at about its present or its requested speed are looked at.
    asked_mps = math.sqrt(request[0] * request[0] + request[1] * request[1])
    now_mps = math.sqrt(dx * dx + dy * dy) / limits.lag_s if limits.lag_s else speed
    speed = min(max(asked_mps, now_mps) + ESCAPE_MPS, speed)
    count, near_m = 0, limits.beside_m + reach_m(speed, braking, horizon_s, limits.coast_s)
    west = cell_along(x + min(dx, 0.0) - near_m, columns)
    east_most = cell_along(x + max(dx, 0.0) + near_m, columns)
    south = cell_along(y + min(dy, 0.0) - near_m, solids.rows)
    for row in range(south, cell_along(y + max(dy, 0.0) + near_m, solids.rows) + 1):
        for wall in range(cells[row * columns + west, 0], cells[row * columns + east_most, 2]):
            top_m = walls[wall, TOP]
            if top_m <= under_m or top_m == caught_in_m or top_m <= felt_m:
                continue
            nx, ny, gap_m = _away_from(walls, wall, x, y, dx, dy)
            above_m, beside_m = lowest_m - top_m, gap_m - limits.beside_m
            closing = closing_speed(beside_m, braking, horizon_s, limits.coast_s)
            if closing >= speed:
                continue
            # Either way of keeping clear will do, so the one that hinders the request less is taken.
            over = above_m > beside_m
            if above_m >= 0 and beside_m >= 0:
                sinking = closing_speed(above_m, levelling, horizon_s, limits.coast_s)
                over = request[2] + sinking >= min(nx * request[0] + ny * request[1] + closing, 0.0)
            if over:
                under_m = top_m
            else:
                planes[count, 0], planes[count, 1], planes[count, 2] = nx, ny, 0.0
                planes[count, 3] = -closing
                count += 1
    if under_m > 0:
        planes[count, 0], planes[count, 1], planes[count, 2] = 0.0, 0.0, 1.0
        planes[count, 3] = -closing_speed(lowest_m - under_m, levelling, horizon_s, limits.coast_s)
        count += 1
    return request, count
