"""A trained perceptron's best options, worked out in one compiled pass.

These layers are so small that a BLAS call for each spends most of its time in moving the data. Here a
few rows go through every layer while they are in the processor's nearest cache.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined, uncounted

# A tile of sums this large fills the registers of AVX2.
ROWS, UNITS = 6, 16
# About so many rows go through the layers together.
BLOCK = 66
# Scores that differ by this share are a tie for single precision, which errs fifty times less.
CLOSE = 1e-4
# Scores within this share differ only by the rounding of double precision, so the first is taken.
TIED = 1e-13


class Perceptron(NamedTuple):
    """ReLU layers in one precision, padded with zeros to whole tiles."""

    weights: Floats
    """(layers, 1 + most inputs, most units). Each layer's first row holds its biases."""
    widths: Ints
    """(1 + layers,): of the features, and then of each layer."""

    @classmethod
    def of(cls, layers: Sequence[Floats], precision: type) -> "Perceptron":
        """From (inputs, units) weights and their biases in turn."""
        widths = np.array([len(layers[0]), *(weights.shape[1] for weights in layers[::2])])
        shape = len(widths) - 1, 1 + widths[:-1].max(), -(-widths[1:].max() // UNITS) * UNITS
        padded: Floats = np.zeros(shape, precision)
        for layer, (weights, biases) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
            padded[layer, : 1 + len(weights), : weights.shape[1]] = np.vstack([biases, weights])
        return cls(padded, widths)


@intrinsic
def _tile(_: Any, values: Any, weights: Any, out: Any, *counts: Any) -> Any:
    """Works out ROWS by UNITS outputs of a layer.

    `counts` are the first row, the first unit, the number of inputs, and 1 if a ReLU follows.
    Numba vectorises only innermost loops, so it cannot keep these sums in registers by itself.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, unit, inputs, relu = cgutils.unpack_tuple(builder, arguments[3])
        kinds, number = signature.args, context.get_value_type(values.dtype)
        lanes, first = ir.VectorType(number, UNITS), row.type(0)
        name = f"llvm.fmuladd.v{UNITS}{number.intrinsic_name}"
        kind = ir.FunctionType(lanes, [lanes] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)

        def at(argument: int, *index: Any) -> Any:
            array = context.make_array(kinds[argument])(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, kinds[argument], array, index)

        def weights_of(line: Any) -> Any:
            return builder.load(builder.bitcast(at(1, line, unit), lanes.as_pointer()), align=4)

        rows = [builder.add(row, row.type(offset)) for offset in range(ROWS)]
        sums = [cgutils.alloca_once_value(builder, weights_of(first)) for _ in rows]
        with cgutils.for_range(builder, inputs) as loop:
            line = weights_of(builder.add(loop.index, row.type(1)))
            for one, total in zip(rows, sums, strict=True):
                value = builder.insert_element(
                    lanes(None), builder.load(at(0, one, loop.index)), first
                )
                spread = builder.shuffle_vector(
                    value, value, ir.VectorType(ir.IntType(32), UNITS)(None)
                )
                builder.store(
                    builder.call(multiply_add, [spread, line, builder.load(total)]), total
                )
        for one, total in zip(rows, sums, strict=True):
            value = builder.load(total)
            cut = builder.select(builder.fcmp_ordered("<", value, lanes(None)), lanes(None), value)
            value = builder.select(cgutils.is_true(builder, relu), cut, value)
            builder.store(value, builder.bitcast(at(2, one, unit), lanes.as_pointer()), align=4)

    return types.void(values, weights, out, types.StarArgTuple.from_types([types.int64] * 4)), emit


@uncounted
def _forward(network: Perceptron, values: Floats, rows: int) -> int:
    """Which of (2, rows, units) `values` holds the outputs, given the features in the first."""
    widths, layers = network.widths, len(network.weights)
    for layer in range(layers):
        inputs, weights, out = values[layer % 2], network.weights[layer], values[1 - layer % 2]
        for row in range(0, rows, ROWS):
            for unit in range(0, widths[layer + 1], UNITS):
                _tile(inputs, weights, out, row, unit, widths[layer], int(layer + 1 < layers))
    return layers % 2


@inlined
def _are_alike(rows: Floats, one: int, other: int) -> bool:
    alike = True
    for index in range(rows.shape[1]):
        alike &= rows[one, index] == rows[other, index]
    return alike


@inlined
def _best(scores: Floats, rows: Floats) -> tuple[int, bool]:
    """The first best option, and whether another is close. Options with equal `rows` are one."""
    best, second, size, choice = -np.inf, -np.inf, 1.0, 0
    for option in range(len(scores)):
        score = scores[option]
        if score == best and len(rows) > 1 and _are_alike(rows, choice, option):
            continue
        second, size = max(second, min(best, score)), max(size, abs(score))
        choice, best = option if score > best + TIED * size else choice, max(best, score)
    return choice, not best - second > CLOSE * size


@uncounted
def _choose(
    network: Perceptron,
    features: Floats,
    ends: Ints,
    asked: Ints,
    values: Floats,
    choices: Ints,
    unsure: Bools,
) -> None:
    """`choose` for one block of decisions."""
    _, rows, width = features.shape
    for one, decision in enumerate(asked):
        for row in range(rows):
            given, taken = features[decision, row], values[0, one * rows + row]
            for index in range(width):
                taken[index] = given[index]
    scores = values[_forward(network, values, len(asked) * rows)]
    for one, decision in enumerate(asked):
        if rows > 1:
            options = scores[one * rows : (one + 1) * rows, 0]
            choices[decision, 0], unsure[one] = _best(options, features[decision])
            continue
        start = 0
        for head, end in enumerate(ends):
            choices[decision, head], close = _best(scores[one, start:end], features[decision])
            unsure[one], start = unsure[one] | close, end


@compiled
def choose(network: Perceptron, features: Floats, ends: Ints, asked: Ints, choices: Ints) -> Ints:
    """Fills in the (decisions, heads) `choices` that are `asked`, and lists those that were close.

    `features` are (decisions, rows, features). With several rows, each scores one option. With one,
    its outputs score the options of each head in turn, and `ends` says where each head's end.
    """
    rows = features.shape[1]
    together, unsure = max(BLOCK // rows, 1), np.zeros(len(asked), np.bool_)
    shape = 2, together * rows + ROWS, max(features.shape[2], *network.weights.shape[1:])
    values = np.zeros(shape, network.weights.dtype)
    for first in range(0, len(asked), together):
        block = slice(first, first + together)
        _choose(network, features, ends, asked[block], values, choices, unsure[block])
    return asked[unsure]
