"""Each algorithm, with the settings that `--algo` gives it, on tasks whose answer is known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from uav_secure.learning.dqn import DQN
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import Transitions
from uav_secure.learning.loops import EpisodeLoop, VectorLoop
from uav_secure.learning.network import BestChoice, Head, Network
from uav_secure.learning.randomness import OneRun
from uav_secure.learning.task import Feedback
from uav_secure.missions import load_scenario
from uav_secure.missions.algorithms import algorithms

ALGORITHMS = algorithms(load_scenario("dual_uav"))
HEADS = Head("move", 2), Head("guess", 3)
STAY, GO_ON = 0, 1
BEST = [[GO_ON, cell] for cell in range(3)]


class Corridor:
    """A ring of three cells. To stay pays 0.1, and to go on pays 1.5 but only from the last, so only a
    learner that looks ahead goes on. A second head earns 1 for naming the cell."""

    slots = 10

    def __init__(self, table=False):
        features = ("cell",) if table else ("first", "second", "third")
        self.networks = (Network("walker", features, HEADS, cells=3 * table),)
        self.by_cell = np.arange(3.0)[:, None] if table else np.eye(3)

    def reset(self, draws):
        self.cells = (3 * draws.uniform("start")).astype(int)
        return [self.by_cell[self.cells]]

    def step(self, choices):
        move, guess = choices[0].T
        pay = np.where(move == STAY, 0.1, 1.5 * (self.cells == 2)), 1.0 * (guess == self.cells)
        self.cells = (self.cells + move) % 3
        return [self.by_cell[self.cells]], [sum(pay)], SimpleNamespace(score=sum(pay), pay=pay)


class CorridorTask(Corridor):
    def step(self, choose):
        outcome = super().step([choose("walker", self.by_cell[self.cells])])[2]
        return Feedback({"walker": np.stack(outcome.pay, -1)}, outcome.score)


def best_choices(name, gamma, seed=0):
    settings = replace(ALGORITHMS[name], gamma=gamma, rounds=20, net_arch=(16,))
    if settings.algorithm == "dqn":  # Quicker than the missions need.
        interval = settings.target_update_interval and 20
        settings = replace(settings, learning_rate=0.01, target_update_interval=interval)
    if settings.family == "mission":
        corridor = CorridorTask()
        settings = replace(settings, n_envs=32, n_steps=10, batch_size=64, learning_rate=0.01)
        loop = VectorLoop(corridor, corridor.networks, settings, seed)
    else:
        corridor = Corridor(table=settings.family == "table")
        rounds = 40 if settings.algorithm == "dqn" else 200
        loop = EpisodeLoop(
            corridor, [replace(settings, rounds=rounds, exploration_rounds=rounds)], seed
        )
    for index in range(loop.rounds):
        loop.run_round(index)
    return BestChoice(corridor.networks, loop.weights())("walker", corridor.by_cell).tolist()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_learner_solves_the_corridor(name):
    assert best_choices(name, gamma=0.8) == BEST


@pytest.mark.parametrize("name", ["ddqn", "actor-critic", "q-learning"])
def test_without_a_discount_a_learner_takes_the_small_reward(name):
    assert best_choices(name, gamma=0.0)[0] == [STAY, 0]


@pytest.mark.parametrize(
    ("double_q", "interval", "target"), [(False, 100, 7.0), (True, 100, 3.0), (False, None, 2.0)]
)
def test_the_kinds_of_dqn_aim_at_their_own_targets(double_q, interval, target):
    """The online network values the next options at 2 and 0, and the target network at 4 and 12."""
    settings = Hyperparameters("dqn", 1, gamma=0.5, net_arch=(), loss="mse", optimizer="sgd")
    settings = replace(
        settings, learning_rate=0.5, double_q=double_q, target_update_interval=interval
    )
    learner = DQN([Network("q", ("zero",), HEADS[:1])], settings, OneRun(0))
    state, zero, one = learner.state(), torch.zeros(1, 1), torch.ones(1, 1)
    state["parameter.1"][:] = torch.tensor([2.0, 0.0])
    if interval:
        state["target.q.1"][:] = torch.tensor([4.0, 12.0])
    learner.store("q", Transitions(zero, one.long(), one, zero, continues=one))
    learner.update()  # At this rate one step lands on the target.
    assert state["parameter.1"][0].tolist() == pytest.approx([2.0, target])


def weights_after_an_episode(game, settings, seeds, run):
    loop = EpisodeLoop(game, settings, 0, seeds)
    loop.run_episode(0)
    return np.concatenate(loop.weights(run)["walker"], axis=None), loop.diverged().tolist()


class SourCorridor(Corridor):
    def step(self, choices):
        seen, rewards, outcome = super().step(choices)
        rewards[0][-1] = np.nan
        return seen, rewards, outcome


@pytest.mark.parametrize("name", ["paper-ddqn", "paper-actor-critic"])
def test_a_run_learns_the_same_alone_and_beside_others_even_if_one_diverges(name):
    settings, other = ALGORITHMS[name], ALGORITHMS["paper-dqn"]
    alone, _ = weights_after_an_episode(Corridor(), [settings], seeds=1, run=0)
    stacked, diverged = weights_after_an_episode(SourCorridor(), [other, settings], seeds=3, run=3)
    np.testing.assert_allclose(stacked, alone, atol=1e-5)
    assert diverged == [False] * 5 + [True]
