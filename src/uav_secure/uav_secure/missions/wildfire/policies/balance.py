"""How evenly the UEs' signals can be made to arrive, with the power steps that they have.

Arrays are (UEs, episodes) here. With the episodes last, each inner loop is long and runs in SIMD.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled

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
        count = max(size[b], 1.0)
        mean[b] = total[b] / count
        deviation[b] = math.sqrt(max(squares[b] / count - mean[b] * mean[b], 0.0))
        least[b], most[b] = (least[b], most[b]) if size[b] else (0.0, 0.0)
    return Spread(mean, deviation, least, most, size)


@compiled
def _nearest_levels(gains_db: Floats, targets_db: Floats, levels_dbm: Levels) -> Floats:
    """Each UE's received level at the power that brings it nearest to its episode's target."""
    received_db = np.empty(gains_db.shape)
    for ue in range(len(gains_db)):
        for b in range(len(targets_db)):
            power_dbm, twice_dbm = levels_dbm[0], 2 * (targets_db[b] - gains_db[ue, b])
            for level in range(1, len(levels_dbm)):
                if levels_dbm[level - 1] + levels_dbm[level] < twice_dbm:
                    power_dbm = levels_dbm[level]
            received_db[ue, b] = gains_db[ue, b] + power_dbm
    return received_db


@compiled
def balanced(gains_db: Floats, among: Bools, levels_dbm: Levels) -> Floats:
    """The most even received levels, in dB, of the UEs that are `among` the set."""
    top_db = spread_of(gains_db, among).least + levels_dbm[-1]
    best_db, evenest = top_db.copy(), np.full(len(top_db), np.inf)
    for offset_db in _TARGETS_DB:
        targets_db = top_db + offset_db
        tried = spread_of(_nearest_levels(gains_db, targets_db, levels_dbm), among)
        for b in range(len(top_db)):
            uneven = tried.deviation[b] + tried.mean[b] - tried.least[b]
            better = (uneven < evenest[b] - 1e-6) & (tried.size[b] > 0)
            best_db[b] = targets_db[b] if better else best_db[b]
            evenest[b] = uneven if better else evenest[b]
    return _nearest_levels(gains_db, best_db, levels_dbm)


def by_ue(values: Floats) -> Floats:
    """From (episodes, UEs) to this module's layout, or back."""
    return np.ascontiguousarray(values.T)


def balancing_powers(gains_db: Floats, streaming: Bools, levels_dbm: Floats) -> Floats:
    """For (episodes, UEs) arrays: the powers in dBm that make the streaming UEs' signals most even."""
    levels_db = balanced(by_ue(gains_db), by_ue(streaming), tuple(levels_dbm.tolist()))
    return by_ue(levels_db) - gains_db
