"""Who relieves whom, and when. Aircraft relieve those of their own kind: BS or UE.

Arrays are (episodes, vehicles). `posts` has NONE for an aircraft with no post, and `relieves` has the
vehicle whose post each is on its way to take, or NONE.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled
from uav_secure.flight.navigation import journey_cost
from uav_secure.flight.rules import CRUISING, Rules
from uav_secure.missions.wildfire.fires import NONE

STILL_AIR = (0.0, 0.0, 0.0)


class Readiness(NamedTuple):
    """What the guards say of their vehicles."""

    phases: Ints
    """Indices into `flight.state.PHASES`."""
    charge: Floats
    home_charge: Floats
    reusable: Bools
    launchable: Bools


class Timing(NamedTuple):
    """In seconds."""

    endurance_s: float
    """Of a full battery on station."""
    change_s: float
    overlap_s: float
    remaining_s: float
    """Of the mission."""


@compiled
def hand_over(posts: Ints, relieves: Ints, flying: Bools, able: Bools, arrived: Bools) -> Bools:
    """Gives each post to its relief once that has arrived or its holder has left, in place.

    It returns who has been relieved.
    """
    relieved = np.zeros(posts.shape, np.bool_)
    for b, me in np.ndindex(posts.shape):
        holder = relieves[b, me]
        if holder == NONE:
            continue
        if not able[b, me] or posts[b, holder] == NONE:
            relieves[b, me] = NONE
        elif arrived[b, me] or not flying[b, holder]:
            posts[b, me], posts[b, holder], relieves[b, me] = posts[b, holder], NONE, NONE
            relieved[b, holder] = flying[b, holder]
    return relieved


@compiled
def send_reliefs(
    rules: Rules,
    timing: Timing,
    kind: tuple[int, int],
    pads: Floats,
    places: Floats,
    guards: Readiness,
    posts: Ints,
    relieves: Ints,
) -> None:
    """Fills in `relieves` for the spares that must launch now, among the vehicles from `kind`'s range.

    `places` are (episodes, vehicles, 3), with heights above the ground. With fewer spares than posts,
    an aircraft that has been relieved must be back in time for a later relief. So the earlier ones
    are brought forward, which staggers a crew that took off together.
    """
    count = posts.shape[1]
    latest_s, turnaround_s = np.empty(count), np.empty(count)
    for b in range(len(posts)):
        spares, due = 0, 0
        latest_s[:] = math.inf
        for me in range(*kind):
            if posts[b, me] == NONE:
                spares += guards.reusable[b, me]
                continue
            usable = guards.charge[b, me] - guards.home_charge[b, me] - rules.reserve
            left_s = usable * timing.endurance_s
            if left_s < timing.remaining_s + timing.overlap_s and me not in relieves[b]:
                pad = pads[b, me, 0], pads[b, me, 1], 0.0
                post = places[b, me, 0], places[b, me, 1], places[b, me, 2]
                # The time that this allows for a landing is the relief's for its take-off.
                way_s = journey_cost(rules, rules.limits[me, CRUISING], pad, post, STILL_AIR)[0]
                latest_s[me] = left_s - way_s - timing.overlap_s
                turnaround_s[me], due = 2 * way_s + timing.change_s, due + 1
        if not (due and spares):
            continue
        order = np.argsort(latest_s, kind="mergesort")[:due]
        for rank in range(due - 1 - spares, -1, -1):
            back_s = latest_s[order[rank + spares]] - turnaround_s[order[rank]]
            latest_s[order[rank]] = min(latest_s[order[rank]], back_s)
        for holder in order:
            for me in range(*kind):
                free = guards.launchable[b, me] and posts[b, me] == NONE == relieves[b, me]
                if latest_s[holder] <= 0 and free:
                    relieves[b, me] = holder
                    break
