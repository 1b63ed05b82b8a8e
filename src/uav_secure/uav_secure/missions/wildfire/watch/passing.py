"""Ways round the aircraft that are on station, for those that are on their way to a post.

The safety filter alone would let one be wedged between a fire's zone and an aircraft beside it.
"""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled
from uav_secure.flight.braking import nearest_on_segment
from uav_secure.flight.routing import BERTH_M, towards


@compiled
def give_way(
    places: Floats,
    goals: Floats,
    travelling: Bools,
    others: Floats,
    zones: Floats,
    step_m: float,
) -> None:
    """Turns (episodes, n, 3) `goals` in place into waypoints, where one of `others` is in the way.

    `others` and `zones` are (episodes, rows, 3) of x, y and radius in metres, in which NaN is absent.
    `step_m` is a slot's flight.
    """
    for b, me in np.ndindex(travelling.shape):
        if not travelling[b, me]:
            continue
        x, y, in_the_way = places[b, me, 0], places[b, me, 1], False
        dx, dy = goals[b, me, 0] - x, goals[b, me, 1] - y
        share = min(1.0, 2 * step_m / max(math.hypot(dx, dy), 1e-9))
        for east, north, radius_m in others[b]:
            near = nearest_on_segment(x - east, y - north, 0.0, share * dx, share * dy, 0.0)
            in_the_way |= math.hypot(near[0], near[1]) < radius_m + BERTH_M
        if in_the_way:
            discs = np.concatenate((zones[b], others[b]))
            dx, dy, _ = towards((x, y, 0.0), (x + dx, y + dy, 0.0), discs, step_m, 0.0, 1.0)
            goals[b, me, 0], goals[b, me, 1] = x + dx, y + dy
