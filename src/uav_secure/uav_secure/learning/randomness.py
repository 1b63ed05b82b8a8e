"""Where a learner's random numbers come from: one generator, or a stream for each of many runs."""

import itertools
import math
import zlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.core.draws import Draws, mix, unit
from uav_secure.learning.network import Network

CHOOSING, SAMPLING = 0, 1


class Randomness(Protocol):
    """Every result has the leading axes `runs`: none for one learner, one for a stack of them."""

    runs: tuple[int, ...]

    def layers(self, network: Network, widths: Sequence[int], role: str) -> list[Tensor]:
        """A new perceptron: (inputs, outputs) weights and (1, outputs) biases in turn."""

    def exploration(self, network: Network, rows: int) -> tuple[Ints, Floats]:
        """A random option and a uniform number from 0 to 1, each of (rows, heads)."""

    def gumbel(self, network: Network, rows: int) -> Tensor:
        """(rows, options of all heads) standard Gumbel noise."""

    def indices(self, network: Network, end: int, count: int) -> Ints:
        """(count,) whole numbers from 0 up to, but not, `end`."""


class OneRun:
    """PyTorch's generator. Layers start as He et al. (2015) advise."""

    runs: tuple[int, ...] = ()

    def __init__(self, seed: int) -> None:
        self._seed, self._generator = seed, torch.Generator().manual_seed(seed)

    def begin_round(self, index: int) -> None:
        """Seeds by round, so that a checkpoint needs no state of the generator."""
        entropy = np.random.SeedSequence([self._seed, index]).generate_state(1)
        self._generator.manual_seed(int(entropy[0]))

    def layers(self, network: Network, widths: Sequence[int], role: str) -> list[Tensor]:
        layers = []
        for inputs, outputs in itertools.pairwise(widths):
            weight = torch.randn(inputs, outputs, generator=self._generator) * math.sqrt(2 / inputs)
            layers += [weight, torch.zeros(1, outputs)]
        layers[-2] *= 0.05  # All options start out nearly equal.
        return layers

    def exploration(self, network: Network, rows: int) -> tuple[Ints, Floats]:
        options, coins = [], []
        for head in network.heads:
            options.append(torch.randint(head.options, (rows,), generator=self._generator))
            coins.append(torch.rand(rows, generator=self._generator))
        return torch.stack(options, -1).numpy(), torch.stack(coins, -1).numpy()

    def gumbel(self, network: Network, rows: int) -> Tensor:
        heads = (torch.empty(rows, head.options) for head in network.heads)
        return -torch.cat([x.exponential_(generator=self._generator) for x in heads], -1).log_()

    def indices(self, network: Network, end: int, count: int) -> Ints:
        return torch.randint(end, (count,), generator=self._generator).numpy()


class IndependentRuns:
    """Numbers keyed by run, network and `step`, so that a run draws the same in any company.

    Each run has one row. Layers start as `torch.nn.Linear` does.
    """

    def __init__(self, networks: Sequence[Network], runs: Draws) -> None:
        self.runs: tuple[int, ...] = (len(runs),)
        self.step = 0
        """The slots since training began, which the training loop counts."""
        self._keys = {network.name: runs.keys(f"learner {network.name}") for network in networks}

    def _uniform(self, network: Network, purpose: int, count: int) -> Floats:
        return _keyed_uniform(self._keys[network.name], self.step, purpose, count)

    def layers(self, network: Network, widths: Sequence[int], role: str) -> list[Tensor]:
        salt, layers = zlib.crc32(role.encode()), []
        generators = [np.random.default_rng([int(key), salt]) for key in self._keys[network.name]]
        for inputs, outputs in itertools.pairwise(widths):
            for rows in (inputs, 1):
                drawn = np.stack([one.uniform(-1, 1, (rows, outputs)) for one in generators])
                layers.append(torch.from_numpy(drawn / math.sqrt(inputs)).float())
        return layers

    def exploration(self, network: Network, rows: int) -> tuple[Ints, Floats]:
        sizes = [head.options for head in network.heads]
        drawn, end = self._uniform(network, CHOOSING, 2 * len(sizes))[:, None], 1 + len(sizes)
        options = (drawn[..., 1:end] * sizes).astype(np.int64)
        coins = np.concatenate([drawn[..., :1], drawn[..., end:]], -1)
        return options, coins

    def gumbel(self, network: Network, rows: int) -> Tensor:
        drawn = self._uniform(network, SAMPLING, network.outputs)[:, None]
        return torch.from_numpy(-np.log(-np.log(drawn)))

    def indices(self, network: Network, end: int, count: int) -> Ints:
        return (self._uniform(network, SAMPLING, count) * end).astype(np.int64)


@compiled
def _keyed_uniform(keys: Floats, step: int, purpose: int, count: int) -> Floats:
    values = np.empty((len(keys), count))
    for run in range(len(keys)):
        key = mix(mix(keys[run], step), purpose)
        for index in range(count):
            values[run, index] = unit(key, index)
    return values
