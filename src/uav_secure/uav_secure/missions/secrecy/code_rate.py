"""The rate that Alice commits to sending as secret, which she chooses from her belief."""

import math

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.secrecy.belief import Possibilities, View
from uav_secure.missions.secrecy.scenario import LeakRisk, SecrecyScenario

# Rates are whole numbers of this, in bit/s/Hz.
STEP = 0.01
# Enough scenes that about this many places of each hidden Eve would leak, within the limits below.
PLACES_IN_THE_TAIL = 8
MOST_SCENES, MOST_TRACED_SCENES = 8192, 1024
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
    rank = max(int(leak * (samples + 1)) - 1, 0)

    # Episodes that differ only in what is hidden have one belief, which is worked out once.
    known = view.positions, view.bobs, powers_dbm, *vars(view.eves).values()
    table = np.hstack([part.reshape(len(part), -1) for part in known])
    _, distinct, rows = np.unique(table, axis=0, return_index=True, return_inverse=True)
    links = samples * powers_dbm.shape[1] * (1 + hidden + view.eves.present.shape[1])
    size, rates = max(1, LINKS_AT_ONCE // links), []
    for first in range(0, len(distinct), size):
        some = distinct[first : first + size]
        scenes = Possibilities(scenario, view.of_episodes(some), samples)
        margins = scenes.margins(view.positions[some], powers_dbm[some])
        rates.append(np.partition(margins, rank, axis=0)[rank])
    steps = np.floor(np.concatenate(rates) / STEP - 1e-6)
    return np.round(np.maximum(steps, 0.0) * STEP, 2)[rows.ravel()]
