"""Deep Q-learning, with or without a target network, and double DQN.

Mnih et al., "Human-level control through deep reinforcement learning" (2015).
van Hasselt, Guez and Silver, "Deep Reinforcement Learning with Double Q-learning" (2016).
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import GradientLearner, Heads, Transitions
from uav_secure.learning.network import Network
from uav_secure.learning.randomness import Randomness


class ReplayBuffer:
    """The last `capacity` transitions of each run, packed into rows so that a sample is one gather.

    It works through NumPy's views of its tensors, whose small operations cost a fraction of PyTorch's.
    """

    def __init__(self, heads: Heads, capacity: int, random: Randomness) -> None:
        self._network, self._capacity, self._random = heads.network, capacity, random
        features = math.prod(heads.network.row_shape)
        ends = np.cumsum([0, features, len(heads.starts), len(heads.gamma), features, 1]).tolist()
        self._columns = [slice(*span) for span in itertools.pairwise(ends)]
        self._rows = np.zeros((*random.runs, capacity, ends[-1]), np.float32)
        self._added = np.zeros((), np.int64)
        self.rows, self.added = torch.from_numpy(self._rows), torch.from_numpy(self._added)
        self._first_rows = capacity * np.arange(math.prod(random.runs)).reshape(*random.runs, 1)

    def __len__(self) -> int:
        return min(int(self._added), self._capacity)

    def add(self, transitions: Transitions) -> None:
        """Overwrites the oldest rows once it is full."""
        parts = [part.numpy().reshape(*transitions.actions.shape[:-1], -1) for part in transitions]
        packed = np.concatenate(parts, -1, dtype=np.float32)[..., -self._capacity :, :]
        places = (self._added + np.arange(packed.shape[-2])) % self._capacity
        self._rows[..., places, :] = packed
        self._added += len(places)

    def sample(self, count: int) -> Transitions:
        """`count` rows, drawn uniformly and with replacement."""
        places = self._first_rows + self._random.indices(self._network, len(self), count)
        packed = self._rows.reshape(-1, self._rows.shape[-1]).take(places, axis=0)
        before, actions, rewards, after, continues = (packed[..., at] for at in self._columns)
        before, after = (
            x.reshape(*places.shape, *self._network.row_shape) for x in (before, after)
        )
        parts = before, actions.astype(np.int64), rewards, after, continues
        return Transitions(*map(torch.from_numpy, parts))


class DQN(GradientLearner):
    """Each network has its own replay buffer and target, and a value for each option of each head."""

    def __init__(
        self, networks: Sequence[Network], settings: Hyperparameters, random: Randomness
    ) -> None:
        super().__init__(networks, settings, random)
        self.layers = self.perceptrons("q", {n.name: n.outputs for n in networks})
        self.optimize((self.layers, 1.0))
        self._targets = self.layers
        if settings.target_update_interval:
            self._targets = {n: [x.detach().clone() for x in xs] for n, xs in self.layers.items()}
        # A row of a per-option network is many times larger, so it keeps and samples fewer.
        self._shrink = {n.name: n.heads[0].options // 2 if n.per_option else 1 for n in networks}
        self._buffers = {
            name: ReplayBuffer(heads, settings.buffer_size // self._shrink[name], random)
            for name, heads in self.heads.items()
        }
        self._updates = torch.zeros((), dtype=torch.int64)

    @torch.no_grad()
    def act(self, name: str, observations: Tensor) -> Tensor:
        return self.epsilon_greedy(name, self.heads[name].outputs(self.layers[name], observations))

    def store(self, name: str, transitions: Transitions) -> None:
        self._buffers[name].add(transitions)

    def update(self) -> None:
        interval = self.settings.target_update_interval
        ready = [name for name, buffer in self._buffers.items() if len(buffer)]
        for _ in range(self.settings.gradient_steps if ready else 0):
            self.gradient_step([self._loss(name) for name in ready])
            self._updates += 1
            if interval and int(self._updates) % interval == 0:
                for name, layers in self.layers.items():
                    for target, layer in zip(self._targets[name], layers, strict=True):
                        target.copy_(layer.detach())

    def _loss(self, name: str) -> Tensor:
        """(rows, heads), on a sample of the replay buffer."""
        heads, online = self.heads[name], self.layers[name]
        batch = self._buffers[name].sample(self.settings.batch_size // self._shrink[name])
        target = batch.rewards
        if heads.looks_ahead:
            with torch.no_grad():
                # Double DQN lets the online network pick the action that the target network values.
                after, valuing = batch.next_observations, self._targets[name]
                picking = heads.outputs(online if self.settings.double_q else valuing, after)
                best = heads.best(picking)
                if self.settings.double_q:
                    target = heads.td_target(batch, heads.values(valuing, after, best))
                else:
                    target = heads.td_target(batch, heads.taken(picking, best))
        values = heads.values(online, batch.observations, batch.actions)
        loss = functional.mse_loss if self.settings.loss == "mse" else functional.smooth_l1_loss
        return loss(values, target.expand_as(values), reduction="none")

    def state(self) -> dict[str, Tensor]:
        tensors = super().state() | {"updates": self._updates}
        for name, buffer in self._buffers.items():
            tensors |= {f"replay.{name}": buffer.rows, f"added.{name}": buffer.added}
            if self.settings.target_update_interval:
                tensors |= {f"target.{name}.{i}": x for i, x in enumerate(self._targets[name])}
        return tensors
