"""What all neural learners share: weights, optimiser, and pairing each slot with the next."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.errors import RunFailure
from uav_secure.learning.hyperparameters import Hyperparameters, for_head
from uav_secure.learning.network import Layers, Network, spread


class Transitions(NamedTuple):
    features: Tensor
    choices: Tensor
    rewards: Tensor
    next_features: Tensor
    continues: Tensor
    """Zero where the row has no next decision, such as a UE that left its region."""


def new_layers(widths: Sequence[int], generator: torch.Generator) -> list[Tensor]:
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        weight = torch.randn(inputs, outputs, generator=generator) * math.sqrt(2 / inputs)
        layers += [weight, torch.zeros(1, outputs)]
    layers[-2] *= 0.05  # All options start out nearly equal.
    return [layer.requires_grad_() for layer in layers]


class Learner(ABC):
    """A `Chooser` that explores and learns.

    A transition is complete when its network is next asked. The last slot of an episode has no next
    one and is dropped, so the time limit is never mistaken for an ending.
    """

    def __init__(self, networks: Sequence[Network], recipe: Hyperparameters, seed: int) -> None:
        self.networks = {network.name: network for network in networks}
        self.recipe, self.seed = recipe, seed
        self.generator = torch.Generator().manual_seed(seed)
        self.progress = 0.0
        self.layers = {n.name: self.make_layers(n, n.outputs) for n in networks}
        self.discounts = {
            n.name: torch.tensor([for_head(recipe.gamma, head.name) for head in n.heads])
            for n in networks
        }
        self.optimiser = torch.optim.Adam(self.parameters(), recipe.learning_rate, fused=True)
        self._asked: dict[str, tuple[Tensor, Tensor, Tensor | None]] = {}
        self._rewards: Mapping[str, Floats] = {}

    def make_layers(self, network: Network, outputs: int) -> list[Tensor]:
        return new_layers((len(network.features), *self.recipe.net_arch, outputs), self.generator)

    def parameters(self) -> list[Tensor]:
        return list(itertools.chain(*self.layers.values()))

    @abstractmethod
    def explore(self, network: Network, features: Tensor) -> Tensor:
        """(rows, heads) choices for (rows, ...) features."""

    @abstractmethod
    def remember(self, network: Network, transitions: Transitions) -> None: ...

    @abstractmethod
    def learn(self) -> None:
        """Called after every slot."""

    def begin_round(self, index: int) -> None:
        # Seeded by round, so a resumed training needs no generator state.
        entropy = np.random.SeedSequence([self.seed, index]).generate_state(1)
        self.generator.manual_seed(int(entropy[0]))
        recipe = self.recipe
        self.progress = index / recipe.rounds
        for group in self.optimiser.param_groups:
            group["lr"] = recipe.learning_rate_at(index)
        self._asked.clear()

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        spec = self.networks[network]
        rows = torch.from_numpy(features).reshape(-1, *spec.row_shape)
        mask = None if active is None else torch.from_numpy(active).reshape(-1)
        if network in self._asked:
            before, choices, was_active = self._asked[network]
            rewards = torch.from_numpy(self._rewards[network]).float().reshape(len(rows), -1)
            after, goes_on = rows, torch.ones(len(rows)) if mask is None else mask.float()
            if was_active is not None:
                rewards, after, goes_on = rewards[was_active], rows[was_active], goes_on[was_active]
            if len(before):
                self.remember(spec, Transitions(before, choices, rewards, after, goes_on[:, None]))
        asked = rows if mask is None else rows[mask]
        with torch.no_grad():
            choices = self.explore(spec, asked)
        self._asked[network] = asked, choices, mask
        leading = features.shape[: -len(spec.row_shape)]
        return spread(choices.numpy(), active).reshape(*leading, len(spec.heads))

    def reward(self, rewards: Mapping[str, Floats]) -> None:
        self._rewards = rewards
        self.learn()

    def descend(self, loss: Tensor) -> None:
        if not math.isfinite(loss.item()):
            raise RunFailure("training diverged: the loss is no longer finite")
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()

    def weights(self) -> dict[str, Layers]:
        return {
            name: [layer.detach().numpy().copy() for layer in layers]
            for name, layers in self.layers.items()
        }

    def state(self) -> dict[str, Tensor]:
        """Every tensor that training changes. Copying into them restores a checkpoint."""
        tensors = {}
        for index, parameter in enumerate(self.parameters()):
            tensors[f"parameter.{index}"] = parameter.data
            moments = self.optimiser.state[parameter]
            moments.setdefault("step", torch.zeros(()))
            for name in ("exp_avg", "exp_avg_sq"):
                moments.setdefault(name, torch.zeros_like(parameter))
            tensors |= {f"{name}.{index}": value for name, value in moments.items()}
        return tensors
