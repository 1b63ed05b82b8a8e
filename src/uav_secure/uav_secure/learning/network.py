"""What a policy's networks read and decide, and the forward pass that the learners share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled
from uav_secure.learning.perceptron import Perceptron, choose

# Weights and biases in turn, as NumPy arrays or as tensors.
Layers = Sequence[Any]


@dataclass(frozen=True)
class Head:
    """One decision: a choice among `options`."""

    name: str
    options: int


@dataclass(frozen=True)
class Network:
    """Reads (..., features) and scores the options of every head.

    With `per_option` it has one head, reads (..., options, features) and scores each option alike.
    Leading axes are episodes and members of a set, such as UEs, so one network serves any number.
    """

    name: str
    features: tuple[str, ...]
    heads: tuple[Head, ...]
    per_option: bool = False
    cells: int = 0
    """If any, it is a table with this many rows, and its one feature is the row."""

    @property
    def outputs(self) -> int:
        """The width of the last layer."""
        return 1 if self.per_option else sum(head.options for head in self.heads)

    @property
    def row_shape(self) -> tuple[int, ...]:
        """The shape of the features behind one decision."""
        width = len(self.features)
        return (self.heads[0].options, width) if self.per_option else (width,)

    @cached_property
    def ends(self) -> Ints:
        """Where each head's options end, among those of all heads."""
        return np.cumsum([head.options for head in self.heads])

    def scores(self, layers: Layers, features: Any) -> list[Any]:
        """(..., options) scores for each head, from (..., *row_shape) NumPy features."""
        outputs = (
            layers[0][features[..., 0].astype(int)] if self.cells else forward(layers, features)
        )
        if self.per_option:
            return [outputs[..., 0]]
        ends = self.ends.tolist()
        return [outputs[..., a:b] for a, b in zip([0, *ends], ends, strict=False)]


@compiled
def _activate(values: Floats, biases: Floats) -> None:
    """Adds the biases and applies the ReLU in one pass, where NumPy would make two."""
    zero = values.dtype.type(0)
    for row in range(len(values)):
        for unit in range(len(biases)):
            value = values[row, unit] + biases[unit]
            values[row, unit] = zero if value < zero else value


def forward(layers: Layers, features: Any) -> Any:
    """A ReLU perceptron, from (..., inputs) to (..., outputs), on arrays or on tensors.

    Tensors with a leading axis are a stack of runs, and the features then have that axis too.
    """
    values = features.reshape(*layers[0].shape[:-2], -1, features.shape[-1])
    for index in range(0, len(layers), 2):
        weights, biases, hidden = layers[index], layers[index + 1], index + 2 < len(layers)
        if hidden and isinstance(values, np.ndarray):
            values = values @ weights
            _activate(values, biases.reshape(-1))
            continue
        # One call in place of five, which matters at the size of a stack's layers.
        values = biases.baddbmm(values, weights) if values.ndim == 3 else values @ weights + biases
        if hidden:
            values = values.relu_()
    return values.reshape(*features.shape[:-1], values.shape[-1])


class Chooser(Protocol):
    """How a mission asks for decisions, from a trained policy and from a learner alike."""

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        """Returns (..., heads) choices. Rows that are not `active` get option 0."""


class BestChoice:
    """Takes the best-scored option. It needs no PyTorch, so a node starts in a moment."""

    def __init__(self, networks: Sequence[Network], weights: Mapping[str, Layers]) -> None:
        self._networks = {network.name: network for network in networks}
        self._weights = {name: list(map(np.asarray, layers)) for name, layers in weights.items()}
        self._perceptrons = {
            name: [Perceptron.of(layers, precision) for precision in (np.float32, np.float64)]
            for name, layers in self._weights.items()
            if not self._networks[name].cells
        }

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        spec = self._networks[network]
        if spec.cells:
            scores = spec.scores(self._weights[network], features[() if active is None else active])
            return spread(np.stack([one.argmax(axis=-1) for one in scores], axis=-1), active)
        leading = features.shape[: -len(spec.row_shape)]
        shape = math.prod(leading), math.prod(spec.row_shape[:-1]), len(spec.features)
        rows, ends = np.ascontiguousarray(features).reshape(shape), spec.ends
        choices = np.zeros((len(rows), len(spec.heads)), np.int64)
        asked = np.arange(len(rows)) if active is None else np.flatnonzero(active)
        # Single precision is twice as fast. Double precision settles whatever its rounding could
        # tip, so that every processor chooses alike.
        for perceptron in self._perceptrons[network]:
            asked = choose(perceptron, rows, ends, asked, choices)
        return choices.reshape(*leading, len(spec.heads))


def spread(choices: Ints, active: Bools | None) -> Ints:
    """Puts the choices of the active rows back among all rows."""
    if active is None:
        return choices
    every = np.zeros((*active.shape, choices.shape[-1]), np.int64)
    every[active] = choices
    return every
