"""Where people can stand. The truth draws from these rules, and the belief knows them."""

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.keys import HiddenEves
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.sites.ground import on_ground
from uav_secure.sites.solids import nearest_open, solids_of

# On an imported site, people who are drawn stand this far from walls.
ELBOW_ROOM_M = 1.5
# A hidden Eve whose place breaks her description is drawn again, up to this many times in all.
TRIES = 16
# From one try to the next: steps of her range, bearing and Bob that never come round again.
_NEXT_TRY = np.sqrt([2.0, 3.0, 5.0]) % 1


def outdoors(scenario: SecrecyScenario, spots: Floats) -> Floats:
    """For (n, 2) spots, the nearest ones that are clear of the site's buildings."""
    points = np.column_stack([spots, np.zeros(len(spots))])
    return nearest_open(solids_of(scenario.place), points, ELBOW_ROOM_M, scenario.extent_m)[:, :2]


def on_streets(scenario: SecrecyScenario, spots: Floats) -> Floats:
    """For (..., 2) spots, the nearest points of the site's streets."""
    from uav_secure.sites.streets import streets_of

    return streets_of(scenario.place, scenario.place.size_m).snapped(spots)


def offsets_m(range_m: Floats | float, turns: Floats) -> Floats:
    """(..., 2) east and north, for bearings in turns anticlockwise from east."""
    angles = 2 * np.pi * turns
    return np.stack([range_m * np.cos(angles), range_m * np.sin(angles)], axis=-1)


def in_disc(radius_m: Floats, shares: Floats) -> Floats:
    """(..., 2) offsets that are uniform over a disc, for (..., 2) shares uniform in 0 to 1."""
    return offsets_m(radius_m * np.sqrt(shares[..., 0]), shares[..., 1])


def from_nearest_m(spots: Floats, bobs: Floats) -> Floats:
    """The range over the ground from (..., 2) spots to the nearest of their (..., Bobs, 3) Bobs."""
    return np.linalg.norm(spots[..., None, :2] - bobs[..., :2], axis=-1).min(axis=-1)


def hidden_at(scenario: SecrecyScenario, keys: HiddenEves, bobs: Floats, shares: Floats) -> Floats:
    """The places of hidden Eves, on the ground and outside the inner ring of every Bob.

    On a site's channel they stand outdoors, and hunters stand in the street where there is one.

    Args:
        scenario: Gives the site.
        keys: Their description.
        bobs: (episodes, Bobs, 3).
        shares: (episodes, eves, 3), uniform in 0 to 1: her range, her bearing and her Bob.

    Returns:
        (episodes, eves, 3) in `map`.
    """
    (inner_m, outer_m), places = keys.range_m, np.zeros(shares.shape)
    misses_m = np.full(shares.shape[:2], np.inf)
    for attempt in range(TRIES):
        episodes, eves = np.nonzero(misses_m > 1e-9)
        if not len(episodes):
            break
        reach, turn, whose = ((shares[episodes, eves] + attempt * _NEXT_TRY) % 1).T
        drawn = bobs[episodes, (whose * bobs.shape[1]).astype(int), :2]
        spots = drawn = drawn + offsets_m(inner_m + (outer_m - inner_m) * reach, turn)
        if keys.hunt_mps and scenario.place.streets:
            spots = on_streets(scenario, drawn)
        elif scenario.channel_model == "site":
            spots = outdoors(scenario, np.clip(drawn, 0, scenario.extent_m))
        range_m = from_nearest_m(spots, bobs[episodes])
        # Where no try fits, the least miss stands, and too far is better than inside the ring.
        miss_m = np.maximum(1e6 * (inner_m - range_m - 1e-9), range_m - outer_m)
        better = miss_m < misses_m[episodes, eves]
        misses_m[episodes[better], eves[better]] = miss_m[better]
        places[episodes[better], eves[better], :2] = spots[better]
    return on_ground(scenario.place, places)
