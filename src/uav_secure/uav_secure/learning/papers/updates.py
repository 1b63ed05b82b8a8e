"""One slot's choice and update for each member of a population.

Head `h` owns the outputs from `ends[h]` to `ends[h + 1]`. All heads share one reward, and look ahead
to the mean of their values (Tavakoli, Pardo and Kormushev, 2018); with one head that is plain DQN.
"""

import math

import numpy as np

from uav_secure.arrays import Floats, Ints, compiled, inlined
from uav_secure.draws import mix, unit
from uav_secure.learning.papers.perceptron import (
    adam,
    backward,
    clipped_descent,
    forward,
    last_layer,
)

CHOOSING, SAMPLING = 0, 1


@inlined
def _best(scores: Floats, row: int, first: int, end: int) -> int:
    best, most = first, scores[row, first]
    for option in range(first + 1, end):
        if scores[row, option] > most:
            best, most = option, scores[row, option]
    return best


@compiled
def outputs(weights: Floats, widths: Ints, features: Floats) -> Floats:
    values, scores = np.zeros(widths.sum(), np.float32), np.empty((len(weights), widths[-1]))
    for member in range(len(weights)):
        for index in range(features.shape[1]):
            values[index] = features[member, index]
        result = forward(weights[member], widths, values, 1)
        for index in range(widths[-1]):
            scores[member, index] = result[0, index]
    return scores


@compiled
def epsilon_greedy(scores: Floats, ends: Ints, rate: float, keys: Floats, step: int) -> Ints:
    """As in the papers, a slot that explores draws the whole action."""
    choices = np.empty((len(scores), len(ends) - 1), np.int64)
    for member in range(len(scores)):
        key = mix(mix(keys[member], step), CHOOSING)
        for head in range(len(ends) - 1):
            first, end = ends[head], ends[head + 1]
            if unit(key, 0) < rate:
                choices[member, head] = int(unit(key, 1 + head) * (end - first))
            else:
                choices[member, head] = _best(scores, member, first, end) - first
    return choices


@compiled
def sampled(scores: Floats, ends: Ints, keys: Floats, step: int) -> Ints:
    """A draw from each head's softmax, by the Gumbel trick."""
    noisy = scores.copy()
    for member in range(len(scores)):
        key = mix(mix(keys[member], step), SAMPLING)
        for option in range(ends[-1]):
            noisy[member, option] -= math.log(-math.log(unit(key, option)))
    return epsilon_greedy(noisy, ends, 0.0, keys, step)


@compiled
def table_update(
    tables: Floats,
    ends: Ints,
    cells: Ints,
    choices: Ints,
    rewards: Floats,
    next_cells: Ints,
    discount: float,
    rate: float,
) -> None:
    heads = len(ends) - 1
    for member in range(len(tables)):
        table, goal, after = tables[member], rewards[member], next_cells[member]
        for head in range(heads):
            goal += discount / heads * table[after, _best(table, after, ends[head], ends[head + 1])]
        for head in range(heads):
            option = ends[head] + choices[member, head]
            table[cells[member], option] += rate * (goal - table[cells[member], option])


@compiled
def q_update(
    weights: Floats,
    targets: Floats,
    moments: Floats,
    widths: Ints,
    ends: Ints,
    replay: Floats,
    keys: Floats,
    step: int,
    batch: int,
    discount: float,
    rate: float,
    double: bool,
) -> None:
    """Adam on the squared error. A row of `replay` is features, next features, choices, reward."""
    heads, size = len(ends) - 1, batch * widths.sum()
    inputs, room = (replay.shape[2] - heads - 1) // 2, np.zeros((4, size), np.float32)
    now, after, picking, slopes = room[0], room[1], room[2], room[3]
    gradient, taken = np.empty(weights.shape[1], np.float32), np.empty((batch, heads + 1))
    slope, stored = last_layer(widths, slopes, batch), min(step, replay.shape[1])
    drawn = np.empty(batch, np.int64)
    for member in range(len(weights)):
        key, mine = mix(mix(keys[member], step), SAMPLING), weights[member]
        for row in range(
            batch
        ):  # Touches both ends of every row, so that their cache misses overlap.
            drawn[row] = int(unit(key, row) * stored)
            taken[row, 0] = replay[member, drawn[row], 0] + replay[member, drawn[row], -1]
        for row in range(batch):
            kept, at = replay[member, drawn[row]], np.uint64(row * widths[0])
            for index in range(
                np.uint64(inputs)
            ):  # Unsigned, or each is checked for wrapping round.
                now[at + index] = kept[index]
                after[at + index] = picking[at + index] = kept[np.uint64(inputs) + index]
            for index in range(heads + 1):
                taken[row, index] = kept[2 * inputs + index]
        judged = forward(targets[member], widths, after, batch)
        picks = forward(mine, widths, picking, batch) if double else judged
        values = forward(mine, widths, now, batch)
        slope[:] = 0
        for row in range(batch):
            goal = taken[row, heads]
            for head in range(heads):
                best = _best(picks, row, ends[head], ends[head + 1])
                goal += discount / heads * judged[row, best]
            for head in range(heads):
                option = ends[head] + int(taken[row, head])
                slope[row, option] = 2 * (values[row, option] - goal) / (batch * heads)
        backward(mine, widths, now, slopes, batch, gradient)
        adam(mine, gradient, moments[member, 0], moments[member, 1], rate, step)


@compiled
def actor_critic_update(
    actors: Floats,
    critics: Floats,
    widths: Ints,
    ends: Ints,
    features: Floats,
    choices: Ints,
    rewards: Floats,
    next_features: Floats,
    discount: float,
    rates: tuple[float, float],
) -> None:
    """The wildfire paper's equations 30 to 33."""
    critic_widths, inputs = widths.copy(), widths[0]
    critic_widths[-1] = 1
    values, slopes = np.empty(widths.sum(), np.float32), np.empty(widths.sum(), np.float32)
    gradient = np.empty(actors.shape[1], np.float32)
    critic_gradient = gradient[: critics.shape[1]]
    for member in range(len(actors)):
        actor, critic = actors[member], critics[member]
        for index in range(inputs):
            values[index] = next_features[member, index]
        error = rewards[member] + discount * forward(critic, critic_widths, values, 1)[0, 0]
        for index in range(inputs):
            values[index] = features[member, index]
        error -= forward(critic, critic_widths, values, 1)[0, 0]
        last_layer(critic_widths, slopes, 1)[0, 0] = -error
        backward(critic, critic_widths, values, slopes, 1, critic_gradient)
        clipped_descent(critic, critic_gradient, rates[1])

        scores, slope = forward(actor, widths, values, 1), last_layer(widths, slopes, 1)
        slope[:] = 0
        for head in range(len(ends) - 1):
            first, end = ends[head], ends[head + 1]
            most, total = scores[0, _best(scores, 0, first, end)], 0.0
            for option in range(first, end):
                slope[0, option] = math.exp(max(scores[0, option] - most, -30.0))
                total += slope[0, option]
            for option in range(first, end):
                was_taken = option - first == choices[member, head]
                slope[0, option] = error * (slope[0, option] / total - was_taken)
        backward(actor, widths, values, slopes, 1, gradient)
        clipped_descent(actor, gradient, rates[0])
