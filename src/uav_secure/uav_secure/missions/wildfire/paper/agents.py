"""The wildfire paper's one agent, the BS: raw positions in, every lever out, and QoE as reward."""

from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Head, Network
from uav_secure.missions.algorithms import paper_algorithms
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.training.agents import Choices

# Table III. Of its two learning rates, 0.01 goes to Adam and the actor, and 0.1 to the critic.
ALGORITHMS = paper_algorithms(
    rounds=200, gamma=0.8, net_arch=(256, 128, 128), learning_rate=0.01, table_rate=0.01
)
CELLS_A_SIDE = 10


class Coordinates(Choices):
    """As in the paper, a UE is known by its fire and region, and one that is absent is at zero."""

    def __init__(self, scenario: WildfireScenario) -> None:
        super().__init__(scenario)
        fires = [f"fire{place}" for place in range(scenario.max_fires)]
        posts = [f"{fire}.ue{region}" for fire in fires for region in range(CREW)]
        heads = (Head(f"{post}.{h.name}", h.options) for post in posts for h in self._ue_heads)
        positions = (f"{name}.{axis}" for name in ("bs", *posts) for axis in "xyz")
        features = (*positions, *(f"{fire}.last_rung" for fire in fires))
        self.networks = (Network("bs", features, (*self._bs_heads, *heads)),)
        self._per_m = 2 / np.array(scenario.fence_m)

    def observe(self, view: View) -> list[Floats]:
        scenario, (episodes, ues) = self._scenario, np.nonzero(view.streaming)
        positions = np.zeros((len(view.bs), 1 + CREW * scenario.max_fires, 3))
        positions[:, 0] = view.bs * self._per_m - 1
        positions[episodes, 1 + view.posts[episodes, ues]] = (
            view.ues[episodes, ues] * self._per_m - 1
        )
        rungs = (view.last_rungs + 1) / len(scenario.ladder_bps)
        return [np.concatenate([positions.reshape(len(rungs), -1), rungs], 1, dtype=np.float32)]

    def commands(self, view: View, choices: Sequence[Ints]) -> Commands:
        of_bs, rest = choices[0][:, : len(self._bs_heads)], choices[0][:, len(self._bs_heads) :]
        by_post = rest.reshape(len(rest), -1, len(self._ue_heads))
        return self._commands(view, of_bs, by_post[np.arange(len(rest))[:, None], view.posts])


class Cells(Coordinates):
    """For a table: the BS's cell, and how many fires burn."""

    def __init__(self, scenario: WildfireScenario) -> None:
        super().__init__(scenario)
        cells = CELLS_A_SIDE**2 * (scenario.max_fires + 1)
        self.networks = (Network("bs", ("cell_and_fires",), self.networks[0].heads, cells=cells),)

    def observe(self, view: View) -> list[Floats]:
        shares = view.bs[:, :2] / self._scenario.extent_m
        x, y = np.clip(np.floor(shares * CELLS_A_SIDE), 0, CELLS_A_SIDE - 1).T
        return [((view.fires.burning.sum(axis=1) * CELLS_A_SIDE + x) * CELLS_A_SIDE + y)[:, None]]
