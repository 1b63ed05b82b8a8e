"""A ReLU perceptron whose weights and biases lie in one flat array, with its gradient by hand.

`values` holds every layer's (rows, width) activations in turn, the input first. `rows` is 1, or
else it and every width are whole tiles of `product`.
"""

import itertools
import math
from collections.abc import Callable
from typing import cast

import numba
import numpy as np

from uav_secure.arrays import Floats, Function, Ints
from uav_secure.learning.papers.product import multiply

_F = np.float32


def vectorised(function: Function) -> Function:
    """As `compiled`, and free to reorder sums. Infinities and NaN still spread."""
    flags = {"reassoc", "contract", "arcp", "nsz", "afn"}
    jit: Callable[[Function], object] = numba.njit(cache=True, error_model="numpy", fastmath=flags)
    return cast(Function, jit(function))


def initial(widths: Ints, generator: np.random.Generator) -> Floats:
    """As PyTorch starts a linear layer."""
    parts = [
        generator.uniform(-1, 1, (inputs + 1) * outputs) / math.sqrt(inputs)
        for inputs, outputs in itertools.pairwise(widths)
    ]
    return np.concatenate(parts).astype(_F)


def as_layers(weights: Floats, widths: Ints) -> list[Floats]:
    layers, at = [], 0
    for inputs, outputs in itertools.pairwise(widths):
        block = weights[at : at + (inputs + 1) * outputs].reshape(-1, outputs)
        layers += [block[:-1].copy(), block[-1:].copy()]
        at += block.size
    return layers


@vectorised
def forward(weights: Floats, widths: Ints, values: Floats, rows: int) -> Floats:
    """Fills in `values` after its input, and returns the last layer's."""
    at = start = 0
    for layer in range(len(widths) - 1):
        inputs, outputs = widths[layer], widths[layer + 1]
        end, biases_at = start + rows * inputs, at + inputs * outputs
        fed, matrix, sums = (
            values[start:end],
            weights[at:biases_at],
            values[end : end + rows * outputs],
        )
        biases = weights[biases_at : biases_at + outputs]
        if rows == 1:
            np.dot(fed, matrix.reshape(inputs, outputs), sums)
        else:
            multiply(fed, (inputs, 1), matrix, sums, rows, outputs)
        result = sums.reshape(rows, outputs)
        floor = _F(0 if layer < len(widths) - 2 else -np.inf)
        for row in range(rows):
            for unit in range(outputs):
                value = result[row, unit] + biases[unit]
                result[row, unit] = floor if value < floor else value
        at, start = biases_at + outputs, end
    return result


@vectorised
def last_layer(widths: Ints, values: Floats, rows: int) -> Floats:
    end = rows * widths.sum()
    return values[end - rows * widths[-1] : end].reshape(rows, widths[-1])


@vectorised
def _transpose(matrix: Floats, out: Floats) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            out[column, row] = matrix[row, column]


@vectorised
def backward(
    weights: Floats, widths: Ints, values: Floats, slopes: Floats, rows: int, gradient: Floats
) -> None:
    """`slopes` is laid out as `values`, and its last layer holds the loss's derivative.

    Both are used up.
    """
    at, end = len(weights), rows * widths.sum()
    for layer in range(len(widths) - 2, -1, -1):
        inputs, outputs = widths[layer], widths[layer + 1]
        start, biases_at = end - rows * outputs, at - outputs
        at, below = biases_at - inputs * outputs, start - rows * inputs
        slope, fed = slopes[start:end].reshape(rows, outputs), values[below:start]
        matrix, passed = weights[at:biases_at], slopes[below:start]
        if rows == 1:
            np.dot(fed.reshape(inputs, 1), slope, gradient[at:biases_at].reshape(inputs, outputs))
        else:
            multiply(fed, (1, inputs), slopes[start:end], gradient[at:biases_at], inputs, outputs)
        biases = gradient[biases_at : biases_at + outputs]
        biases[:] = 0
        for row in range(rows):
            for unit in range(outputs):
                biases[unit] += slope[row, unit]
        if layer and rows == 1:
            np.dot(matrix.reshape(inputs, outputs), slope[0], passed)
        elif layer:  # Turning the batch over is less work than turning the weights.
            turned, result = values[start:end], np.empty(rows * inputs, _F)
            _transpose(slope, turned.reshape(outputs, rows))
            multiply(matrix, (outputs, 1), turned, result, inputs, rows)
            _transpose(result.reshape(inputs, rows), passed.reshape(rows, inputs))
        for index in range(len(passed) if layer else 0):
            passed[index] = passed[index] if fed[index] > 0 else _F(0)
        end = start


@vectorised
def adam(
    weights: Floats, gradient: Floats, means: Floats, squares: Floats, rate: float, step: int
) -> None:
    size, unbias = _F(rate / (1 - 0.9**step)), _F(1 / math.sqrt(1 - 0.999**step))
    for index in range(len(weights)):
        slope = gradient[index]
        mean = _F(0.9) * means[index] + _F(0.1) * slope
        # A dead unit's moments would decay into denormal numbers, which are very slow.
        mean = _F(0) if abs(mean) < _F(1e-20) else mean
        square = _F(0.999) * squares[index] + _F(0.001) * slope * slope + _F(1e-30)
        means[index], squares[index] = mean, square
        weights[index] -= size * mean / (np.sqrt(square) * unbias + _F(1e-8))


@vectorised
def clipped_descent(weights: Floats, gradient: Floats, rate: float) -> None:
    """Plain descent, on a gradient no longer than 1."""
    size = _F(rate / max(math.sqrt(np.dot(gradient, gradient)), 1.0))
    for index in range(len(weights)):
        weights[index] -= size * gradient[index]
