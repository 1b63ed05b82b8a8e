"""Tabular Q-learning.

Watkins and Dayan, "Q-learning" (1992).
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import Learner, Transitions
from uav_secure.learning.network import Network
from uav_secure.learning.randomness import Randomness


class QLearning(Learner):
    """Each network is a (cells, options) table of values, and its first feature is the cell."""

    def __init__(
        self, networks: Sequence[Network], settings: Hyperparameters, random: Randomness
    ) -> None:
        super().__init__(networks, settings, random)
        self.layers = {n.name: [torch.zeros(*random.runs, n.cells, n.outputs)] for n in networks}
        self._newest: dict[str, Transitions] = {}

    def _values(self, name: str, observations: Tensor) -> Tensor:
        return self.layers[name][0].take_along_dim(observations[..., :1].long(), -2)

    def act(self, name: str, observations: Tensor) -> Tensor:
        return self.epsilon_greedy(name, self._values(name, observations))

    def store(self, name: str, transitions: Transitions) -> None:
        self._newest[name] = transitions

    def update(self) -> None:
        rate = self.settings.learning_rate_at(self.round_index)
        for name, batch in self._newest.items():
            heads, (table,) = self.heads[name], self.layers[name]
            ahead = self._values(name, batch.next_observations)
            target = heads.td_target(batch, heads.taken(ahead, heads.best(ahead)))
            values = heads.taken(self._values(name, batch.observations), batch.actions)
            cells = batch.observations[..., :1].long()
            places = cells * table.shape[-1] + heads.starts + batch.actions
            table.flatten(-2).scatter_(
                -1, places.flatten(-2), values.lerp(target, rate).flatten(-2)
            )
        self._newest.clear()
