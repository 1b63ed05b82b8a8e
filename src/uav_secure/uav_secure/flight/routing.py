"""Velocities that lead to a goal, round the zones in the way."""

import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined
from uav_secure.core.schema import Point
from uav_secure.flight.braking import nearest_on_segment

# Routes pass this far outside a zone, where the safety filter does not slow them.
BERTH_M = 20.0
# The turn outwards in radians, for each share of its range by which a vehicle is within that.
EDGING = 5.0


@inlined
def _kept_m(zones: Floats, zone: int, here: Point, dx: float, dy: float) -> float:
    """A goal close to a zone narrows the berth, or the vehicle would circle past it."""
    radius = zones[zone, 2]
    goal_m = math.hypot(here[0] + dx - zones[zone, 0], here[1] + dy - zones[zone, 1])
    return max(radius, min(radius + BERTH_M, goal_m))


@inlined
def _overlap(zones: Floats, one: int, other: int) -> bool:
    dx, dy = zones[one, 0] - zones[other, 0], zones[one, 1] - zones[other, 1]
    return one != other and dx * dx + dy * dy < (zones[one, 2] + zones[other, 2]) ** 2


@compiled
def _round_group(zones: Floats, first: int, here: Point, dx: float, dy: float) -> float:
    """The bearing past `first` and the zones that are joined to it, on the side of the shorter way.

    Going that way only makes it shorter, so the choice holds. By the smaller turn, or disc by disc, a
    vehicle would turn back in each notch.
    """
    group = [first]
    for member in group:
        for zone in range(len(zones)):
            if _overlap(zones, member, zone) and zone not in group:
                group.append(zone)
    distance, left_m, right_m = math.hypot(dx, dy), 0.0, 0.0
    for zone in group:
        cx, cy = zones[zone, 0] - here[0], zones[zone, 1] - here[1]
        along_m, across_m = (cx * dx + cy * dy) / distance, (dx * cy - dy * cx) / distance
        for side in (1.0, -1.0):
            out_m = side * across_m + zones[zone, 2]
            way_m = math.hypot(along_m, out_m) + math.hypot(distance - along_m, out_m)
            if out_m > 0:
                left_m, right_m = max(left_m, side * way_m), max(right_m, -side * way_m)
    side, bearing = 1.0 if left_m < right_m else -1.0, math.atan2(dy, dx)
    for _ in range(len(group)):
        for zone in group:
            cx, cy = zones[zone, 0] - here[0], zones[zone, 1] - here[1]
            range_m = math.hypot(cx, cy)
            # Within the berth it edges outwards, since these zones may be growing.
            ratio = _kept_m(zones, zone, here, dx, dy) / range_m
            half = math.asin(ratio) if ratio < 1 else math.pi / 2 + min(EDGING * (ratio - 1), 1.0)
            off = (math.atan2(cy, cx) - bearing + math.pi) % math.tau - math.pi
            if abs(off) < half - 1e-9 and range_m * (1 - ratio) < distance:
                bearing += off + side * half
    return bearing


@inlined
def towards(
    here: tuple[float, float, float],
    goal: tuple[float, float, float],
    zones: Floats,
    speed_mps: float,
    climb_mps: float,
    within_s: float,
) -> tuple[float, float, float]:
    """The velocity that would reach `goal` in `within_s`, capped, and turned past the first zone."""
    dx, dy = goal[0] - here[0], goal[1] - here[1]
    climb = min(max((goal[2] - here[2]) / within_s, -climb_mps), climb_mps)
    distance = math.sqrt(dx * dx + dy * dy)
    if distance < 1e-9:
        return 0.0, 0.0, climb
    east, north, first_m, first = dx / distance, dy / distance, math.inf, -1
    for zone in range(len(zones)):
        cx, cy, radius = zones[zone, 0] - here[0], zones[zone, 1] - here[1], zones[zone, 2]
        near = nearest_on_segment(-cx, -cy, 0.0, dx, dy, 0.0)
        if not near[0] ** 2 + near[1] ** 2 < (radius + BERTH_M) ** 2:
            continue
        range_m = math.sqrt(cx * cx + cy * cy)
        kept_m = _kept_m(zones, zone, here[:2], dx, dy)
        in_the_way = near[0] ** 2 + near[1] ** 2 < (min(kept_m, range_m) - 1e-3) ** 2
        if in_the_way and range_m < first_m:
            first_m, first = range_m, zone
            turn = math.asin(min(kept_m / range_m, 1.0))
            bearing = math.atan2(cy, cx) + (turn if cx * dy - cy * dx >= 0 else -turn)
            east, north = math.cos(bearing), math.sin(bearing)
    for zone in range(len(zones) if first >= 0 else 0):
        if _overlap(zones, first, zone):
            bearing = _round_group(zones, first, here[:2], dx, dy)
            east, north = math.cos(bearing), math.sin(bearing)
            break
    speed = min(speed_mps, distance / within_s)
    return east * speed, north * speed, climb


@compiled
def head_for(
    here: Floats, goals: Floats, zones: Floats, speed_mps: float, climb_mps: float, within_s: float
) -> Floats:
    """`towards` for (episodes, vehicles, 3) positions and goals, and (episodes, zones, 3)."""
    velocities = np.empty(here.shape)
    for e in range(here.shape[0]):
        keep_out = zones[e]
        for v in range(here.shape[1]):
            start = (here[e, v, 0], here[e, v, 1], here[e, v, 2])
            goal = (goals[e, v, 0], goals[e, v, 1], goals[e, v, 2])
            velocities[e, v, 0], velocities[e, v, 1], velocities[e, v, 2] = towards(
                start, goal, keep_out, speed_mps, climb_mps, within_s
            )
    return velocities
