"""The rate that Alice commits to sending as secret, which she chooses from her belief."""

import math
from functools import lru_cache

import numpy as np
import scipy

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.belief import Possibilities, View
from uav_secure.missions.secrecy.keys import LeakRisk
from uav_secure.missions.secrecy.scenario import SecrecyScenario

# Rates are whole numbers of this, in bit/s/Hz.
STEP = 0.01
# Enough scenes that about this many places of each hidden Eve would leak, within the limits below.
PLACES_IN_THE_TAIL = 8
MOST_SCENES, MOST_TRACED_SCENES = 8192, 1024
# The effect of GPS error is worked out on the worst of this many scenes.
COARSE_SCENES = 48
# Bounds the memory, in links.
LINKS_AT_ONCE = 500_000


def secret_rate(scenario: SecrecyScenario, view: View, powers_dbm: Floats) -> Floats | None:
    """(episodes,) in bit/s/Hz, at the (episodes, UAVs) powers; None if the scenario has no such key.

    It is zero while Alice is silent, and while her belief allows no rate at the risk.
    """
    if (keys := scenario.secret_rate) is None:
        return None
    rates = _at_risk(scenario, keys.leak, view, powers_dbm) if isinstance(keys, LeakRisk) else keys
    return np.where(np.isfinite(powers_dbm[:, 0]), rates, 0.0)


def _at_risk(scenario: SecrecyScenario, leak: float, view: View, powers_dbm: Floats) -> Floats:
    """The truth falls under the k-th lowest of n scenes with a chance of k / (n + 1)."""
    hidden, samples = scenario.hidden_eves.count if scenario.hidden_eves else 0, 1
    if hidden or scenario.channel.is_random or view.eves.within_m.any():
        most = MOST_TRACED_SCENES if view.channel.map_db else MOST_SCENES
        samples = min(most, math.ceil(PLACES_IN_THE_TAIL * max(hidden, 2) / leak))
    declared = [np.square(fault.gps.errors_m) for fault in scenario.faults if fault.gps]
    errors_m = np.sqrt(np.sum(declared, axis=0))
    count = math.ceil(2 * PLACES_IN_THE_TAIL / leak) if declared and samples == 1 else samples
    rank = max(int(leak * (count + 1)) - 1, 0)

    # Episodes that differ only in what is hidden have one belief, which is worked out once.
    known = view.positions, view.bobs, powers_dbm, *vars(view.eves).values()
    table = np.hstack([part.reshape(len(part), -1) for part in known])
    _, distinct, rows = np.unique(table, axis=0, return_index=True, return_inverse=True)
    links = count * powers_dbm.shape[1] * (1 + hidden + view.eves.present.shape[1])
    size, rates = max(1, LINKS_AT_ONCE // links), []
    for first in range(0, len(distinct), size):
        some = distinct[first : first + size]
        part, sent_dbm = view.of_episodes(some), powers_dbm[some]
        margins = Possibilities(scenario, part, samples).margins(part.positions, sent_dbm)
        if declared:
            coarse = Possibilities(scenario, part, min(samples, COARSE_SCENES))
            mean, deviation = _gps_effect(coarse, part.positions, sent_dbm, errors_m)
            margins = margins + mean + deviation * _normals(count)[:, None]
        rates.append(np.partition(margins, rank, axis=0)[rank])
    steps = np.floor(np.concatenate(rates) / STEP - 1e-6)
    return np.round(np.maximum(steps, 0.0) * STEP, 2)[rows.ravel()]


@lru_cache(maxsize=4)
def _normals(count: int) -> Floats:
    """The standard normal's evenly spaced quantiles, in a shuffled order that never changes."""
    quantiles = scipy.special.ndtri((np.arange(count) + 0.5) / count)
    return np.random.default_rng(0).permutation(quantiles)


def _gps_effect(
    scenes: Possibilities, positions: Floats, powers_dbm: Floats, errors_m: Floats
) -> tuple[Floats, Floats]:
    """The (episodes,) mean and deviation of what position errors add to the worst scene's secrecy.

    They come from central differences, √3 deviations to each side along each UAV's three axes.
    """
    uavs = positions.shape[1]
    steps_m = np.eye(3 * uavs).reshape(-1, 1, uavs, 3) * errors_m * math.sqrt(3)
    tried = positions + np.concatenate([0 * steps_m[:1], steps_m, -steps_m])
    margins = scenes.margins(tried, powers_dbm[None])
    worst = margins[margins[:, 0].argmin(axis=0), :, np.arange(len(positions))].T
    ahead, behind = np.split(worst[1:] - worst[0], 2)
    variance = (ahead - behind) ** 2 / 12 + (ahead + behind) ** 2 / 18
    return (ahead + behind).sum(axis=0) / 6, np.sqrt(variance.sum(axis=0))
