"""What a policy's networks read and decide, and the one forward pass that NumPy and PyTorch share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints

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
        return 1 if self.per_option else sum(head.options for head in self.heads)

    @property
    def row_shape(self) -> tuple[int, ...]:
        width = len(self.features)
        return (self.heads[0].options, width) if self.per_option else (width,)

    def scores(self, layers: Layers, features: Any) -> list[Any]:
        """(..., options) for each head."""
        outputs = (
            layers[0][features[..., 0].astype(int)] if self.cells else forward(layers, features)
        )
        if self.per_option:
            return [outputs[..., 0]]
        ends = np.cumsum([head.options for head in self.heads]).tolist()
        return [outputs[..., a:b] for a, b in zip([0, *ends], ends, strict=False)]


def forward(layers: Layers, features: Any) -> Any:
    """A ReLU perceptron. Layers with a leading axis are a population, one for each row of input."""
    values = features.reshape(*layers[0].shape[:-2], -1, features.shape[-1])
    for index in range(0, len(layers), 2):
        if index:
            values = values.relu_() if hasattr(values, "relu_") else values.clip(0, None, values)
        values = values @ layers[index]
        values += layers[index + 1]
    return values.reshape(*features.shape[:-1], values.shape[-1])


class Chooser(Protocol):
    """How a mission asks for decisions, from a trained policy and from a learner alike."""

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        """Returns (..., heads) choices. Rows that are not `active` get option 0."""


class BestChoice:
    """Takes the best-scored option. It needs no PyTorch, so a node starts in a moment."""

    def __init__(self, networks: Sequence[Network], weights: Mapping[str, Layers]) -> None:
        self._networks = {network.name: network for network in networks}
        # In single precision, rounding that varies with the batch size would now and then tip a tie.
        self._weights = {
            name: [np.asarray(layer, np.float64) for layer in layers]
            for name, layers in weights.items()
        }

    def __call__(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        spec = self._networks[network]
        rows = features if active is None else features[active]
        scores = spec.scores(self._weights[network], rows.astype(np.float64))
        return spread(np.stack([head.argmax(-1) for head in scores], -1), active)


def spread(choices: Ints, active: Bools | None) -> Ints:
    """Puts the choices of the active rows back among all rows."""
    if active is None:
        return choices
    every = np.zeros((*active.shape, choices.shape[-1]), np.int64)
    every[active] = choices
    return every
