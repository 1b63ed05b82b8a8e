"""Deep Q-learning, with or without a target network, and double DQN.

Mnih et al., "Human-level control through deep reinforcement learning" (2015).
van Hasselt, Guez and Silver, "Deep Reinforcement Learning with Double Q-learning" (2016).
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import GradientLearner, Heads, Transitions
from uav_secure.learning.network import Network
from uav_secure.learning.randomness import Randomness


class ReplayBuffer:
    """The last `capacity` transitions of each run, packed into rows so that a sample is one gather."""

    def __init__(self, heads: Heads, capacity: int, random: Randomness) -> None:
        self._network, self._capacity, self._random = heads.network, capacity, random
        features = math.prod(heads.network.row_shape)
        self._widths = [features, len(heads.starts), len(heads.gamma), features, 1]
        self.rows = torch.zeros(*random.runs, capacity, sum(self._widths))
        self.added = torch.zeros((), dtype=torch.int64)
        self._first_rows = capacity * torch.arange(math.prod(random.runs)).view(*random.runs, 1)

    def __len__(self) -> int:
        return min(int(self.added), self._capacity)

    def add(self, transitions: Transitions) -> None:
        """Overwrites the oldest rows once it is full."""
        parts = [part.flatten(self.rows.ndim - 1).float() for part in transitions]
        packed = torch.cat(parts, -1)[..., -self._capacity :, :]
        places = (self.added + torch.arange(packed.shape[-2])) % self._capacity
        self.rows.index_copy_(-2, places, packed)
        self.added += len(places)

    def sample(self, count: int) -> Transitions:
        """`count` rows, drawn uniformly and with replacement."""
        places = self._first_rows + self._random.indices(self._network, len(self), count)
        packed = functional.embedding(places, self.rows.flatten(0, -2))
        before, actions, rewards, after, continues = packed.split(self._widths, -1)
        before, after = (part.unflatten(-1, self._network.row_shape) for part in (before, after))
        return Transitions(before, actions.long(), rewards, after, continues)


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
                valued = picking = heads.outputs(self._targets[name], batch.next_observations)
                if self.settings.double_q:
                    picking = heads.outputs(online, batch.next_observations)
                target = heads.td_target(batch, heads.taken(valued, heads.best(picking)))
        values = heads.taken(heads.outputs(online, batch.observations), batch.actions)
        loss = functional.mse_loss if self.settings.loss == "mse" else functional.smooth_l1_loss
        return loss(values, target.expand_as(values), reduction="none")

    def state(self) -> dict[str, Tensor]:
        tensors = super().state() | {"updates": self._updates}
        for name, buffer in self._buffers.items():
            tensors |= {f"replay.{name}": buffer.rows, f"added.{name}": buffer.added}
            if self.settings.target_update_interval:
                tensors |= {f"target.{name}.{i}": x for i, x in enumerate(self._targets[name])}
        return tensors
