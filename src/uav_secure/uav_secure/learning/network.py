"""What a policy's networks read and decide, and the one forward pass that NumPy and PyTorch share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled

# Weights and biases in turn, as NumPy arrays or as tensors.
Layers = Sequence[Any]
# So many rows' activations stay in the processor's cache from one layer to the next.
BLOCK = 2048
# Scores that differ by this share are a tie for single precision, which errs fifty times less.
CLOSE, FEW_ROWS = 1e-4, 32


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

    def scores(self, layers: Layers, features: Any) -> list[Any]:
        """(..., options) scores for each head, from (..., *row_shape) NumPy features."""
        outputs = (
            layers[0][features[..., 0].astype(int)] if self.cells else forward(layers, features)
        )
        if self.per_option:
            return [outputs[..., 0]]
        ends = np.cumsum([head.options for head in self.heads]).tolist()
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
        self._weights: dict[tuple[str, type], Layers] = {
            (name, precision): [np.asarray(layer, precision) for layer in layers]
            for name, layers in weights.items()
            for precision in (np.float32, np.float64)
        }

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        spec = self._networks[network]
        asked = features if active is None else _rows_of(features, active)
        rows = asked.reshape(-1, *spec.row_shape)
        choices = np.empty((len(rows), len(spec.heads)), np.int64)
        # Single precision is twice as fast, but its rounding varies with the size of the batch.
        # So double precision settles whatever that could tip, and any batch chooses alike.
        unsure = np.full(len(rows), len(rows) < FEW_ROWS)
        if not unsure.all():
            self._choose(spec, rows, np.float32, choices, unsure)
        if unsure.any():
            settled = choices[unsure]
            self._choose(spec, rows[unsure], np.float64, settled, unsure[unsure])
            choices[unsure] = settled
        leading = asked.shape[: -len(spec.row_shape)]
        return spread(choices.reshape(*leading, len(spec.heads)), active)

    def _choose(
        self, spec: Network, rows: Floats, precision: type, choices: Ints, unsure: Bools
    ) -> None:
        layers, size = self._weights[spec.name, precision], BLOCK // math.prod(spec.row_shape[:-1])
        for block in (slice(at, at + size) for at in range(0, len(rows), size)):
            for head, scores in enumerate(spec.scores(layers, np.asarray(rows[block], precision))):
                _best(np.ascontiguousarray(scores, float), choices[block], head, unsure[block])


@compiled
def _best(scores: Floats, choices: Ints, head: int, unsure: Bools) -> None:
    """Fills in each row's first best option, and marks the rows in which another is close."""
    for row in range(len(scores)):
        best, second, size, choices[row, head] = -np.inf, -np.inf, 1.0, 0
        for option in range(scores.shape[1]):
            score = scores[row, option]
            second, size = max(second, min(best, score)), max(size, abs(score))
            if score > best:
                best, choices[row, head] = score, option
        unsure[row] |= not best - second > CLOSE * size


def _rows_of(features: Floats, active: Bools) -> Floats:
    """`features[active]`, at a third of its cost."""
    return features.reshape(-1, *features.shape[active.ndim :]).compress(active.ravel(), axis=0)


def spread(choices: Ints, active: Bools | None) -> Ints:
    """Puts the choices of the active rows back among all rows."""
    if active is None:
        return choices
    every = np.zeros((*active.shape, choices.shape[-1]), np.int64)
    every[active] = choices
    return every
