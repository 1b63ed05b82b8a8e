"""How evenly the UEs' signals can be made to arrive, with the power steps that they have.

Arrays are (UEs, episodes) here. With the episodes last, each inner loop is long and runs in SIMD.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled, inlined

# Common levels that are tried, from that of the weakest UE at full power.
_TARGETS_DB = (-2.5, -1.0, 0.3, 1.6, 3.0, 5.0)
# A UE's powers in dBm, rising. As a tuple, the search through them is unrolled.
Levels = tuple[float, ...]


class Spread(NamedTuple):
    """Of a set of UEs' values. Each is (episodes,), and 0 where the set is empty."""

    mean: Floats
    deviation: Floats
    least: Floats
    most: Floats
    size: Floats


@inlined
def _moments(total: float, squares: float, size: float) -> tuple[float, float]:
    """The mean and the deviation."""
    count = max(size, 1.0)
    mean = total / count
    return mean, math.sqrt(max(squares / count - mean * mean, 0.0))


@compiled
def spread_of(values: Floats, among: Bools) -> Spread:
    """Over the UEs that are `among` the set."""
    episodes = values.shape[1]
    total, squares, size = np.zeros(episodes), np.zeros(episodes), np.zeros(episodes)
    least, most = np.full(episodes, np.inf), np.full(episodes, -np.inf)
    for ue in range(len(values)):
        for b in range(episodes):
            value, counts, low, high = values[ue, b], among[ue, b], least[b], most[b]
            added = value if counts else 0.0
            total[b] += added
            squares[b] += added * added
            size[b] += 1.0 if counts else 0.0
            least[b] = value if counts & (value < low) else low
            most[b] = value if counts & (value > high) else high
    mean, deviation = total, squares
    for b in range(episodes):
        mean[b], deviation[b] = _moments(total[b], squares[b], size[b])
        least[b], most[b] = (least[b], most[b]) if size[b] else (0.0, 0.0)
    return Spread(mean, deviation, least, most, size)


@inlined
def _nearest_level(gain_db: float, target_db: float, levels_dbm: Levels) -> float:
    """A UE's received level at the power that brings it nearest to the target."""
    power_dbm, twice_dbm = levels_dbm[0], 2 * (target_db - gain_db)
    for level in range(1, len(levels_dbm)):
        if levels_dbm[level - 1] + levels_dbm[level] < twice_dbm:
            power_dbm = levels_dbm[level]
    return gain_db + power_dbm


@compiled
def balanced(gains_db: Floats, among: Bools, levels_dbm: Levels) -> Floats:
    """The most even received levels, in dB, of the UEs that are `among` the set."""
    (ues, episodes), gains = gains_db.shape, spread_of(gains_db, among)
    top_db, size = gains.least + levels_dbm[-1], gains.size
    best_db, evenest = top_db.copy(), np.full(episodes, np.inf)
    total, squares, least = np.empty(episodes), np.empty(episodes), np.empty(episodes)
    for offset_db in _TARGETS_DB:
        for b in range(episodes):
            total[b], squares[b], least[b] = 0.0, 0.0, np.inf
        for ue in range(ues):
            for b in range(episodes):
                value = _nearest_level(gains_db[ue, b], top_db[b] + offset_db, levels_dbm)
                counts, low = among[ue, b], least[b]
                added = value if counts else 0.0
                total[b] += added
                squares[b] += added * added
                least[b] = value if counts & (value < low) else low
        for b in range(episodes):
            mean, deviation = _moments(total[b], squares[b], size[b])
            uneven, was_db, was = deviation + mean - least[b], best_db[b], evenest[b]
            better = (uneven < was - 1e-6) & (size[b] > 0)
            best_db[b] = top_db[b] + offset_db if better else was_db
            evenest[b] = uneven if better else was
    levels_db = np.empty(gains_db.shape)
    for ue in range(ues):
        for b in range(episodes):
            levels_db[ue, b] = _nearest_level(gains_db[ue, b], best_db[b], levels_dbm)
    return levels_db


def by_ue(values: Floats) -> Floats:
    """From (episodes, UEs) to this module's layout, or back."""
    return np.ascontiguousarray(values.T)


def balancing_powers(gains_db: Floats, streaming: Bools, levels_dbm: Floats) -> Floats:
    """For (episodes, UEs) arrays: the powers in dBm that make the streaming UEs' signals most even."""
    levels_db = balanced(by_ue(gains_db), by_ue(streaming), tuple(levels_dbm.tolist()))
    return by_ue(levels_db) - gains_db
