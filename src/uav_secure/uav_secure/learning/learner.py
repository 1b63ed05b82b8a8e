"""What the algorithms share: their interface, the heads of a network, and gradient descent.

A learner may be a stack of independent runs, which costs far less than training each in turn. Every
tensor then has one more leading axis, which the shapes in these files leave out.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from uav_secure.core.arrays import Bools
from uav_secure.learning.hyperparameters import Hyperparameters, for_head
from uav_secure.learning.network import Layers, Network, forward
from uav_secure.learning.randomness import Randomness

# Finite, so that a probability of zero times its logarithm is zero.
NO_OPTION = -1e30
# PyTorch's defaults. Its optimizer classes take longer than a small network's step, and a second to load.
PLAIN = {"weight_decay": 0.0, "maximize": False, "fused": True}
ADAM: dict[str, Any] = PLAIN | {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
SGD: dict[str, Any] = PLAIN | {"momentum": 0.0, "dampening": 0.0, "nesterov": False}


class Transitions(NamedTuple):
    """One decision a row, and what came of it."""

    observations: Tensor
    """(rows, *network.row_shape)."""
    actions: Tensor
    """(rows, heads)."""
    rewards: Tensor
    """(rows, heads), or (rows, 1) with `branching`."""
    next_observations: Tensor
    continues: Tensor
    """(rows, 1). Zero where the row has no next decision. A time limit is no such ending."""


class Heads:
    """Reads a network's outputs, in which the options of all its heads lie end to end."""

    def __init__(self, network: Network, settings: Hyperparameters) -> None:
        self.network, self._branching = network, settings.branching
        sizes = torch.tensor([head.options for head in network.heads])
        self.starts = sizes.cumsum(0) - sizes
        """(heads,): where each head's options begin."""
        option = torch.arange(int(sizes.max()))
        self._padding = torch.where(option < sizes[:, None], 0.0, NO_OPTION)
        self._places = (self.starts[:, None] + torch.minimum(option, sizes[:, None] - 1)).flatten()
        gamma = torch.tensor([for_head(settings.gamma, head.name) for head in network.heads])
        self.gamma = gamma[:1] if settings.branching else gamma
        """One discount for each reward of a transition."""
        self.looks_ahead = bool(self.gamma.any())

    def outputs(self, layers: Layers, observations: Tensor) -> Tensor:
        """(rows, options of all heads), from a perceptron."""
        outputs = forward(layers, observations)
        return outputs.squeeze(-1) if self.network.per_option else outputs

    def by_head(self, outputs: Tensor) -> Tensor:
        """(rows, heads, options). Smaller heads are filled up with options that never win."""
        if len(self.starts) == 1:
            return outputs.unsqueeze(-2)
        padded = outputs.gather(-1, self._places.expand(*outputs.shape[:-1], -1))
        return padded.unflatten(-1, self._padding.shape) + self._padding

    def best(self, outputs: Tensor) -> Tensor:
        """(rows, heads): each head's option with the highest output."""
        return torch.from_numpy(self.by_head(outputs).numpy().argmax(-1))  # Faster than PyTorch's.

    def taken(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """(rows, heads): the outputs of the chosen options."""
        return outputs.gather(-1, actions if len(self.starts) == 1 else self.starts + actions)

    def values(self, layers: Layers, observations: Tensor, actions: Tensor) -> Tensor:
        """(rows, heads): a perceptron's outputs for the chosen options."""
        if self.network.per_option:  # The other options need not be scored.
            return self.outputs(layers, observations.take_along_dim(actions.unsqueeze(-1), -2))
        return self.taken(self.outputs(layers, observations), actions)

    def td_target(self, batch: Transitions, next_values: Tensor) -> Tensor:
        """The reward plus the discounted (rows, heads) `next_values`.

        With `branching` all heads look ahead to the mean of their values, as in Tavakoli, Pardo and
        Kormushev, "Action Branching Architectures for Deep Reinforcement Learning" (2018).
        """
        if self._branching and next_values.shape[-1] > 1:
            next_values = next_values.mean(-1, keepdim=True)
        return batch.rewards + self.gamma * batch.continues * next_values


class Learner(ABC):
    """Trains each of a policy's networks on its own transitions.

    Args:
        networks: What the policy reads and decides. Methods take a network by its name.
        settings: The hyperparameters.
        random: The source of all random numbers, which also says how many runs are stacked.
    """

    layers: dict[str, list[Tensor]]
    """The policy's weights, by network."""

    def __init__(
        self, networks: Sequence[Network], settings: Hyperparameters, random: Randomness
    ) -> None:
        self.settings, self.random, self.round_index = settings, random, 0
        self.heads = {network.name: Heads(network, settings) for network in networks}

    @abstractmethod
    def act(self, name: str, observations: Tensor) -> Tensor:
        """(rows, heads) actions that explore, for (rows, *network.row_shape) observations."""

    @abstractmethod
    def store(self, name: str, transitions: Transitions) -> None:
        """Takes a network's newest transitions."""

    @abstractmethod
    def update(self) -> None:
        """Learns from what was stored. It is called after every slot."""

    def begin_round(self, index: int) -> None:
        """Moves the schedules on to a round, counted from 0."""
        self.round_index = index

    def epsilon_greedy(self, name: str, values: Tensor) -> Tensor:
        """(rows, heads): the best of the action values, or with the round's chance any option."""
        heads = self.heads[name]
        options, coins = self.random.exploration(heads.network, values.shape[-2])
        coins = coins[..., :1] if self.settings.branching else coins
        explores = coins < self.settings.epsilon_at(self.round_index)
        return torch.from_numpy(np.where(explores, options, heads.best(values).numpy()))

    def parameters(self) -> list[Tensor]:
        """Every tensor that is learned."""
        return list(itertools.chain(*self.layers.values()))

    def diverged(self) -> Bools:
        """For each run, whether anything that it learned is no longer finite."""
        finite = [part.isfinite().flatten(-2).all(-1) for part in self.parameters()]
        return ~torch.stack(finite).all(0).numpy()

    def state(self) -> dict[str, Tensor]:
        """Every tensor that training changes. Copying into them restores a checkpoint."""
        return {f"parameter.{index}": part.data for index, part in enumerate(self.parameters())}


class GradientLearner(Learner):
    """A learner whose networks are perceptrons."""

    def perceptrons(self, role: str, outputs: Mapping[str, int]) -> dict[str, list[Tensor]]:
        """New layers for each network, with so many `outputs`. A `role` has its own draws."""
        made = {}
        for name, heads in self.heads.items():
            widths = len(heads.network.features), *self.settings.net_arch, outputs[name]
            made[name] = [
                x.requires_grad_() for x in self.random.layers(heads.network, widths, role)
            ]
        return made

    def optimize(self, *groups: tuple[dict[str, list[Tensor]], float]) -> None:
        """Begins the descent, for groups of perceptrons with a factor on the learning rate."""
        self._perceptrons = [layers for group, _ in groups for layers in group.values()]
        self._factors = [factor for group, factor in groups for _ in group]
        self._total_loss = torch.zeros(self.random.runs)
        self._moments = [
            {
                "exp_avg": [torch.zeros_like(layer) for layer in layers],
                "exp_avg_sq": [torch.zeros_like(layer) for layer in layers],
                "step": [torch.zeros(()) for _ in layers],
            }
            for layers in self._perceptrons
        ]

    def gradient_step(self, losses: Sequence[Tensor]) -> None:
        """Descends the sum of the means of (rows, columns) losses."""
        # Runs share no weight, so each gets the gradient of its own loss.
        shares = [torch.full_like(part, 1 / (part.shape[-2] * part.shape[-1])) for part in losses]
        found = iter(torch.autograd.grad(losses, self.parameters(), shares, allow_unused=True))
        rate = self.settings.learning_rate_at(self.round_index)
        with torch.no_grad():
            for part in losses:
                self._total_loss += part.mean((-2, -1))
            for index, layers in enumerate(self._perceptrons):
                gradients = list(itertools.islice(found, len(layers)))
                if gradients[0] is not None:
                    self._descend(index, [x.contiguous() for x in gradients], rate)

    def _descend(self, perceptron: int, gradients: list[Tensor], rate: float) -> None:
        layers, rate = self._perceptrons[perceptron], self._factors[perceptron] * rate
        if limit := self.settings.max_grad_norm:
            gradients = _clipped(gradients, limit)
        if self.settings.optimizer == "adam":
            means, squares, steps = self._moments[perceptron].values()
            adam(layers, gradients, means, squares, [], steps, lr=rate, **ADAM)
        else:
            sgd(layers, gradients, [None] * len(layers), lr=rate, **SGD)

    def parameters(self) -> list[Tensor]:
        return list(itertools.chain(*self._perceptrons))

    def diverged(self) -> Bools:
        return super().diverged() | ~self._total_loss.isfinite().numpy()

    def state(self) -> dict[str, Tensor]:
        tensors = super().state()
        for name in self._moments[0] if self.settings.optimizer == "adam" else ():
            values = itertools.chain(*(moments[name] for moments in self._moments))
            tensors |= {f"{name}.{index}": value for index, value in enumerate(values)}
        return tensors


def _clipped(gradients: list[Tensor], limit: float) -> list[Tensor]:
    """As `clip_grad_norm_`, which would take all the runs of a stack for one."""
    norms = [torch.linalg.vector_norm(part, dim=(-2, -1), keepdim=True) for part in gradients]
    scale = limit / torch.linalg.vector_norm(torch.stack(norms), dim=0).clamp(min=limit)
    return [part * scale for part in gradients]
