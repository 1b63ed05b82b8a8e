"""Velocities that lead to a goal, round the zones in the way."""

import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined
from uav_secure.flight.braking import nearest_on_segment

# Routes pass this far outside a zone, where the safety filter does not slow them.
BERTH_M = 20.0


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
    east, north, first_m = dx / distance, dy / distance, math.inf
    for zone in range(len(zones)):
        cx, cy, radius = zones[zone, 0] - here[0], zones[zone, 1] - here[1], zones[zone, 2]
        near = nearest_on_segment(-cx, -cy, 0.0, dx, dy, 0.0)
        if not near[0] ** 2 + near[1] ** 2 < (radius + BERTH_M) ** 2:
            continue
        range_m = math.sqrt(cx * cx + cy * cy)
        # A goal close to the zone narrows the berth, or the vehicle would circle past it.
        kept_m = max(radius, min(radius + BERTH_M, math.hypot(dx - cx, dy - cy)))
        in_the_way = near[0] ** 2 + near[1] ** 2 < (min(kept_m, range_m) - 1e-3) ** 2
        if in_the_way and range_m < first_m:
            first_m = range_m
            turn = math.asin(min(kept_m / range_m, 1.0))
            bearing = math.atan2(cy, cx) + (turn if cx * dy - cy * dx >= 0 else -turn)
            east, north = math.cos(bearing), math.sin(bearing)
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
