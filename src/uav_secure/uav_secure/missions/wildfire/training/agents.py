"""The BS and each UE as agents of an environment. All earn the slot's QoE."""

from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Head, Network
from uav_secure.missions.controls import Controls
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.levers import BS_DIRECTIONS, UE_STEPS, Levers
from uav_secure.missions.wildfire.scenario import WildfireScenario

PER_DB, PER_M = 1 / 5, 1 / 500
FIRE_FEATURES = ("burning", "x_from_bs", "y_from_bs", "crew", "least_gain", "last_rung")
UE_FEATURES = ("streaming", "x_from_bs", "y_from_bs", "gain_from_mean", "last_power", "count")


class Choices(Controls):
    """The four levers, as choices among the moves that the baselines have too."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self._scenario, self._levers = scenario, Levers(scenario)
        self.settings = {
            "max_fires": scenario.max_fires,
            "ues.count": scenario.ue_count,
            "ues.powers_dbm": list(scenario.ues.powers_dbm),
            "ladder_bps": list(scenario.ladder_bps),
        }
        rungs = (Head(f"fire{i}.rung", len(scenario.ladder_bps)) for i in range(scenario.max_fires))
        self._bs_heads = Head("move", len(BS_DIRECTIONS)), *rungs
        self._ue_heads = Head("step", len(UE_STEPS)), Head("power", len(scenario.ues.powers_dbm))

    def _commands(self, view: View, of_bs: Ints, of_ues: Ints) -> Commands:
        bs = picked(self._levers.bs_options(view), of_bs[:, 0])
        ues = picked(self._levers.ue_options(view, bs), of_ues[..., 0])
        return Commands(bs, ues, self._levers.levels_dbm[of_ues[..., 1]], of_bs[:, 1:].copy())


class Agents(Choices):
    """The BS chooses its move and each fire's rung, and each UE its step and power."""

    def __init__(self, scenario: WildfireScenario) -> None:
        super().__init__(scenario)
        places = [f"fire{place}" for place in range(scenario.max_fires)]
        of_fires = (f"{fire}.{name}" for fire in places for name in FIRE_FEATURES)
        of_ue = (*UE_FEATURES, *(f"serves_{fire}" for fire in places))
        self.networks = (
            Network("bs", ("x", "y", "height", "mean_gain", *of_fires), self._bs_heads),
            *(Network(f"ue{ue}", of_ue, self._ue_heads) for ue in range(scenario.ue_count)),
        )

    def observe(self, view: View) -> list[Floats]:
        scenario, streaming, burning = self._scenario, view.streaming, view.fires.burning
        gains = view.channel.gain_db(view.ues, view.bs[:, None]) * PER_DB
        count = streaming.sum(axis=1, keepdims=True)
        mean = (gains * streaming).sum(axis=1, keepdims=True) / np.maximum(count, 1)
        serves = view.posts[..., None] // CREW == np.arange(scenario.max_fires)
        crews = serves & streaming[..., None]
        least = np.where(crews, (gains - mean)[..., None], np.inf).min(axis=1)
        to_fires = np.nan_to_num(view.fires.tops - view.bs[:, None]) * PER_M
        rungs = (view.last_rungs + 1) / len(scenario.ladder_bps)
        least = np.where(crews.any(axis=1), least, 0.0)
        fires = np.dstack([burning, to_fires[..., :2], crews.sum(axis=1) / CREW, least, rungs])
        own = view.bs / scenario.fence_m * 2 - 1
        bs = np.column_stack([own, mean, fires.reshape(len(own), -1)])

        to_ues = (view.ues - view.bs[:, None])[..., :2] * PER_M
        powers = np.nan_to_num(view.last_powers_dbm - self._levers.levels_dbm.mean()) * PER_DB
        share = np.broadcast_to(count / scenario.ue_count, streaming.shape)
        ues = np.dstack([streaming, to_ues, (gains - mean) * streaming, powers, share, serves])
        return [bs.astype(np.float32), *ues.astype(np.float32).transpose(1, 0, 2)]

    def commands(self, view: View, choices: Sequence[Ints]) -> Commands:
        return self._commands(view, choices[0], np.stack(choices[1:], axis=1))
