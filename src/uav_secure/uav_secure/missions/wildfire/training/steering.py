"""The environments' agents with continuous actions. They see what the discrete ones see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.learning.network import Head
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.training.agents import Agents

AXES = ("east", "north", "up")


class ContinuousAgents(Agents):
    """The BS and each UE give a step in three axes. Rungs are rounded, and powers are not."""

    continuous = True

    def __init__(self, scenario: WildfireScenario) -> None:
        super().__init__(scenario)
        rungs = [f"fire{place}.rung" for place in range(scenario.max_fires)]
        parts = [(*AXES, *rungs), *[(*AXES, "power")] * scenario.ue_count]
        self.networks = tuple(
            replace(network, heads=tuple(Head(name, 1) for name in names))
            for network, names in zip(self.networks, parts, strict=True)
        )

    def _step_m(self, actions: Floats, speed_mps: float) -> Floats:
        across_mps = speed_mps / np.maximum(np.hypot(actions[..., 0], actions[..., 1]), 1)
        climb_mps = np.full(across_mps.shape, self._scenario.airframe.climb_mps)
        speeds_mps = np.stack([across_mps, across_mps, climb_mps], axis=-1)
        return actions[..., :3] * speeds_mps * self._scenario.slot_s

    def commands(self, view: View, choices: Sequence[Floats]) -> Commands:
        scenario, of_bs, of_ues = self._scenario, choices[0], np.stack(choices[1:], axis=1)
        levels_dbm, rungs = self._levers.levels_dbm, len(scenario.ladder_bps)
        return Commands(
            view.bs + self._step_m(of_bs, scenario.bs.speed_mps),
            view.ues + self._step_m(of_ues, scenario.ues.region_speed_mps),
            np.interp(of_ues[..., 3], (-1, 1), (levels_dbm.min(), levels_dbm.max())),
            np.minimum((of_bs[:, 3:] + 1) / 2 * rungs, rungs - 1).astype(np.int64),
        )
