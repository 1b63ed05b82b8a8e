"""A heading round the discs that nothing flies over: zones, people, and vehicles that stand still."""

import math

from uav_secure.core.arrays import Record, uncounted
from uav_secure.core.schema import Point
from uav_secure.flight.braking import nearest_on_segment
from uav_secure.flight.state import Scene

# A way passes this far outside the margin of a zone, and of a vehicle.
ZONE_BERTH_M, VEHICLE_BERTH_M = 3.0, 0.5
# A vehicle that is slower than this is in the way. The safety filter deals with the others.
STANDING_MPS = 1.0


@uncounted
def _disc(scene: Scene, limits: Record, index: int) -> tuple[float, float, float]:
    """From the rest point, the centre and radius of each zone and then of each vehicle, or NaN."""
    (x, y, _), zones, at, moving = scene.rest, scene.zones, scene.positions, scene.velocities
    if index < len(zones):
        radius_m = zones[index, 2] + limits.edge_m + ZONE_BERTH_M
        return zones[index, 0] - x, zones[index, 1] - y, radius_m
    other, z = index - len(zones), at[scene.me, 2] + limits.lag_s * moving[scene.me, 2]
    stacked = limits.stacking * abs(at[other, 2] - z) > limits.apart_m
    if (
        other == scene.me
        or stacked
        or moving[other, 0] ** 2 + moving[other, 1] ** 2 > STANDING_MPS**2
    ):
        return math.nan, math.nan, math.nan
    return at[other, 0] - x, at[other, 1] - y, limits.apart_m + VEHICLE_BERTH_M


@uncounted
def _turn_rad(scene: Scene, limits: Record, dx: float, dy: float, side: float) -> float:
    """The least turn to that side from the way (dx, dy) that clears every disc; infinite if none does."""
    turn, east, north, blocked = 0.0, dx, dy, True
    while blocked and turn < math.tau:
        blocked = False
        for index in range(len(scene.zones) + len(scene.positions)):
            cx, cy, radius_m = _disc(scene, limits, index)
            near = nearest_on_segment(-cx, -cy, 0.0, east, north, 0.0)
            if not near[0] ** 2 + near[1] ** 2 < radius_m**2:
                continue
            # A disc is taken to reach neither the vehicle nor its goal.
            range_m = math.hypot(cx, cy)
            radius_m = min(radius_m, range_m, math.hypot(dx - cx, dy - cy))
            if math.hypot(near[0], near[1]) < radius_m - 1e-3:
                off = side * math.atan2(east * cy - north * cx, east * cx + north * cy)
                turn, blocked = turn + off + math.asin(radius_m / range_m), True
                cos, sin = math.cos(turn), side * math.sin(turn)
                east, north = cos * dx - sin * dy, sin * dx + cos * dy
    return math.inf if blocked else turn


@uncounted
def skirt(guard: Record, scene: Scene, limits: Record, dx: float, dy: float) -> Point:
    """The way (dx, dy) in metres, turned past the discs in it.

    A guard keeps to the side that it chose until its way is clear, or it would dither before a gap.
    """
    side = guard.side or 1.0
    turn = _turn_rad(scene, limits, dx, dy, side)
    if turn and not guard.side:
        other_turn = _turn_rad(scene, limits, dx, dy, -side)
        side, turn = (-side, other_turn) if other_turn < turn else (side, turn)
    if not 0 < turn < math.inf:
        guard.side = 0.0
        return dx, dy
    guard.side, cos, sin = side, math.cos(turn), side * math.sin(turn)
    return cos * dx - sin * dy, sin * dx + cos * dy
