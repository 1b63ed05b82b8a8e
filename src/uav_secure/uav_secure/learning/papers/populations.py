"""One agent's learner, once for each seed. Rows of every argument are members."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.draws import Draws
from uav_secure.learning.network import Layers, Network
from uav_secure.learning.papers import updates
from uav_secure.learning.papers.method import Method
from uav_secure.learning.papers.perceptron import as_layers, initial
from uav_secure.learning.papers.product import TILE_COLUMNS, TILE_ROWS


class Population(ABC):
    weights: Floats

    def __init__(self, network: Network, method: Method, members: Draws) -> None:
        self.method, self.keys = method, members.keys(f"learner {network.name}")
        self.ends = np.cumsum([0, *(head.options for head in network.heads)])
        self.widths = np.array([len(network.features), *method.hidden, network.outputs])

    def drawn(self, widths: Sequence[int] | Ints, role: str) -> Floats:
        salt = zlib.crc32(role.encode())
        generators = (np.random.default_rng([int(key), salt]) for key in self.keys)
        return np.stack([initial(np.array(widths), generator) for generator in generators])

    def scores(self, features: Floats) -> Floats:
        return updates.outputs(self.weights, self.widths, features)

    def choose(self, features: Floats, episode: int, step: int) -> Ints:
        rate = self.method.exploration_rate(episode)
        return updates.epsilon_greedy(self.scores(features), self.ends, rate, self.keys, step)

    @abstractmethod
    def learn(
        self, features: Floats, choices: Ints, rewards: Floats, after: Floats, step: int
    ) -> None:
        """`step` counts slots from 1. Every slot bootstraps, an episode's last one too."""

    def layers(self, member: int) -> Layers:
        return as_layers(self.weights[member], self.widths)

    def state(self) -> dict[str, Floats]:
        return {"weights": self.weights}

    def diverged(self) -> Bools:
        parts = (part.reshape(len(self.keys), -1) for part in self.state().values())
        return ~np.all([np.isfinite(part).all(axis=1) for part in parts], axis=0)


class Table(Population):
    def __init__(self, network: Network, method: Method, members: Draws) -> None:
        super().__init__(network, method, members)
        self.weights = np.zeros((len(members), network.cells, network.outputs), np.float32)
        self._rows = np.arange(len(members))

    def scores(self, features: Floats) -> Floats:
        return self.weights[self._rows, features[:, 0].astype(np.int64)].astype(float)

    def learn(
        self, features: Floats, choices: Ints, rewards: Floats, after: Floats, step: int
    ) -> None:
        cells, next_cells = (part[:, 0].astype(np.int64) for part in (features, after))
        rule = self.method.discount, self.method.learning_rate
        updates.table_update(self.weights, self.ends, cells, choices, rewards, next_cells, *rule)

    def layers(self, member: int) -> Layers:
        return [self.weights[member].copy()]


class DeepQ(Population):
    def __init__(self, network: Network, method: Method, members: Draws) -> None:
        super().__init__(network, method, members)
        # Inputs that stay zero and outputs that nobody reads fill up the last tiles.
        self._inputs, self._outputs = self.widths[[0, -1]]
        self.widths[[0, -1]] += -self._inputs % TILE_ROWS, -self._outputs % TILE_COLUMNS
        self.weights = self.drawn(self.widths, "q")
        self._targets = self.weights.copy() if method.target_every else self.weights
        self._moments = np.zeros((len(members), 2, self.weights.shape[1]), np.float32)
        row = 2 * len(network.features) + len(network.heads) + 1
        self._replay = np.zeros((len(members), method.replay, row), np.float32)

    def learn(
        self, features: Floats, choices: Ints, rewards: Floats, after: Floats, step: int
    ) -> None:
        method, parts = self.method, (features, after, choices, rewards[:, None])
        np.concatenate(parts, axis=1, out=self._replay[:, (step - 1) % method.replay])
        updates.q_update(
            self.weights,
            self._targets,
            self._moments,
            self.widths,
            self.ends,
            self._replay,
            self.keys,
            step,
            method.batch,
            method.discount,
            method.learning_rate,
            method.double,
        )
        if method.target_every and step % method.target_every == 0:
            self._targets[:] = self.weights

    def layers(self, member: int) -> Layers:
        layers = list(super().layers(member))
        layers[0] = layers[0][: self._inputs]
        return [*layers[:-2], *(layer[:, : self._outputs] for layer in layers[-2:])]

    def state(self) -> dict[str, Floats]:
        kept = super().state() | {"moments": self._moments, "replay": self._replay}
        return kept | ({"targets": self._targets} if self.method.target_every else {})


class ActorCritic(Population):
    def __init__(self, network: Network, method: Method, members: Draws) -> None:
        super().__init__(network, method, members)
        self.weights = self.drawn(self.widths, "actor")
        self._critics = self.drawn([*self.widths[:-1], 1], "critic")

    def choose(self, features: Floats, episode: int, step: int) -> Ints:
        return updates.sampled(self.scores(features), self.ends, self.keys, step)

    def learn(
        self, features: Floats, choices: Ints, rewards: Floats, after: Floats, step: int
    ) -> None:
        method, shapes = self.method, (self.widths, self.ends)
        rule = method.discount, (method.learning_rate, method.critic_learning_rate)
        slot = features, choices, rewards, after
        updates.actor_critic_update(self.weights, self._critics, *shapes, *slot, *rule)

    def state(self) -> dict[str, Floats]:
        return super().state() | {"critics": self._critics}


POPULATIONS: dict[str, type[Population]] = {"table": Table, "q": DeepQ, "actor_critic": ActorCritic}
