"""Races to 95% of the best fixed placement on `jammer_ring`, for `bench_sb3.py`.

Every learner has the same task: its episodes, features and rewards, a network for Alice and one for
the jammers, each of which scores every option alike, and one thread. The clock runs from making the
learner, and stops while a policy is tested.
"""

import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from uav_secure.core.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.learning.loops import VectorLoop
from uav_secure.learning.network import BestChoice, Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions import load_scenario
from uav_secure.missions.algorithms import training_loop
from uav_secure.missions.controls import contract_of, policy_of
from uav_secure.missions.secrecy.policies import team
from uav_secure.missions.secrecy.training import team_task
from uav_secure.policies import load_policy
from uav_secure.rollout import play_slots

SCENARIO = load_scenario("jammer_ring")
NETWORKS = contract_of(SCENARIO, "mission").networks
SLOTS_A_ROUND, TEST_EPISODES = team_task.HYPERPARAMETERS.n_steps, 50
# About three steps of the task. Before then no learner has had a reward to learn from.
FIRST_TEST_S = 0.03
# Every round is of this scenario, and not of one drawn from the shipped policy's wide ranges.
team_task.OWN_SHARE = 1.0
# The shipped policy sets out for the baselines' stations, where it would pass with no training. Here
# every UAV's first goal is its own start, so that it gets nowhere but by its network's choices.
team.stations_of = lambda _scenario, _pilots, _view, starts: starts


def settled(policy: object) -> float:
    """The mean secrecy over the second half of the test's episodes."""
    scores = play_slots(SCENARIO, policy, Draws.of(0, 0, TEST_EPISODES))[0]
    return float(scores[:, SCENARIO.slots // 2 :].mean())


@cache
def best_placement() -> float:
    return settled(load_policy(SCENARIO.model_copy(update={"policy": "placement"})))


def share_of(weights: dict) -> float:
    policy = policy_of(SCENARIO, "mission", BestChoice(NETWORKS, weights))
    return settled(policy) / best_placement()


def untrained_share(seed: int) -> float:
    scenario = SCENARIO.model_copy(update={"seed": seed})
    return share_of(training_loop(scenario, team_task.HYPERPARAMETERS).weights())


class RaceOverError(Exception):
    """Ends a training."""


class Race(team_task.TeamTask):
    """The task, which times the training that it serves until the policy reaches the goal.

    A test costs more than many steps, so it comes each time that the training time has grown by half.
    """

    def __init__(self, limit_s: float) -> None:
        super().__init__(SCENARIO)
        self._limit_s, self._due_s, self._began = limit_s, FIRST_TEST_S, time.process_time()
        self.weights: Callable[[], dict] = dict
        self.seconds, self.share, self.in_task_s = math.inf, 0.0, 0.0

    def step(self, choose: Chooser) -> Feedback:
        def unclocked(*asked: object) -> np.ndarray:
            self.in_task_s += time.process_time()
            choices = choose(*asked)
            self.in_task_s -= time.process_time()
            return choices

        self.in_task_s -= time.process_time()
        feedback = super().step(unclocked)
        self.in_task_s += time.process_time()
        if (spent_s := time.process_time() - self._began) >= self._due_s:
            self._test(spent_s)
        return feedback

    def _test(self, spent_s: float) -> None:
        self.share = max(self.share, share_of(self.weights()))
        self._began, self._due_s = time.process_time() - spent_s, 1.5 * spent_s
        if self.share >= 0.95:
            self.seconds = spent_s
        if self.share >= 0.95 or spent_s >= self._limit_s:
            raise RaceOverError


def ours(limit_s: float, seed: int, settings: dict) -> Race:
    race, chosen = Race(limit_s), replace(team_task.HYPERPARAMETERS, **settings)
    loop = VectorLoop(race, NETWORKS, chosen, seed)
    race.weights = loop.weights
    with suppress(RaceOverError):
        for index in range(loop.rounds):
            loop.run_round(index)
    return race


class OptionScores(BaseFeaturesExtractor):
    """Our architecture: one perceptron scores each option from that option's features."""

    def __init__(self, space: spaces.Box, hidden: tuple[int, ...]) -> None:
        super().__init__(space, space.shape[0])
        widths = pairwise((space.shape[1], *hidden, 1))
        modules = [part for pair in widths for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
        self.perceptron = torch.nn.Sequential(*modules[:-1])

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        return self.perceptron(seen)[..., 0]

    def layers(self) -> list[np.ndarray]:
        return [part.detach().numpy().T.copy() for part in self.parameters()]


class Seat(DummyVecEnv):
    """One network's decisions in the task, as the environment of a model that learns in a thread.

    The task asks for decisions and `learn` asks for steps, so each waits for the other in turn.
    """

    def __init__(self, shape: tuple[int, int, int]) -> None:
        rows, options, features = shape
        self.envs, self._asked, self._answers = [], queue.SimpleQueue(), queue.SimpleQueue()
        box = spaces.Box(-100, 100, (options, features))
        VecEnv.__init__(self, rows, box, spaces.Discrete(options))
        self.rewards, self.ended = np.zeros(rows, np.float32), False

    def get_attr(self, *_: object) -> list[None]:
        return [None] * self.num_envs

    def learn(self, model: PPO | DQN, slots: int) -> None:
        torch.set_flush_denormal(True)  # As our loop does.
        try:
            model.learn(slots * self.num_envs)
        except Exception as error:
            self._answers.put(error)

    def choose(self, features: np.ndarray, active: np.ndarray | None) -> np.ndarray:
        """A row with nothing to decide is blank, and earns nothing."""
        seen = features.reshape(self.num_envs, *self.observation_space.shape)
        self._asked.put(seen if active is None else seen * active[:, None, None])
        if isinstance(answer := self._answers.get(), Exception):
            raise answer
        self._active = True if active is None else active
        return (answer * self._active).reshape(*features.shape[:-2], 1)

    def earn(self, rewards: np.ndarray, ended: bool) -> None:
        self.rewards, self.ended = (rewards.ravel() * self._active).astype(np.float32), ended

    def close(self) -> None:
        self._asked.put(None)

    def reset(self) -> np.ndarray:
        self._seen = self._asked.get()
        if self._seen is None:
            raise RaceOverError
        return self._seen

    def step_wait(self) -> tuple:
        last = self._seen
        self._answers.put(self.actions)
        seen, infos = self.reset(), [{} for _ in last]
        if self.ended:
            infos = [{"terminal_observation": row, "TimeLimit.truncated": True} for row in last]
        return seen, self.rewards, np.full(self.num_envs, self.ended), infos


def _model(name: str, seat: Seat, seed: int, options: dict) -> tuple[PPO | DQN, OptionScores]:
    """With the options' scores as its action values or its logits."""
    shape = {
        "features_extractor_class": OptionScores,
        "features_extractor_kwargs": {"hidden": options.pop("net_arch")},
        "net_arch": [],
    }
    if name == "DQN":
        model = DQN("MlpPolicy", seat, policy_kwargs=shape, seed=seed, **options)
        model.q_net.q_net = model.q_net_target.q_net = torch.nn.Identity()
        return model, model.q_net.features_extractor
    shape |= {"share_features_extractor": False, "ortho_init": False}
    model = PPO("MlpPolicy", seat, policy_kwargs=shape, seed=seed, **options)
    model.policy.action_net = torch.nn.Identity()
    return model, model.policy.pi_features_extractor


def theirs(name: str, limit_s: float, seed: int, settings: dict) -> Race:
    race, options = Race(limit_s), dict(settings)
    rounds, episodes, seats, scorers = options.pop("rounds"), options.pop("n_envs"), {}, {}

    def choose(network: str, features: np.ndarray, active: np.ndarray | None = None) -> np.ndarray:
        if network not in seats:
            seat = seats[network] = Seat(features.reshape(-1, *features.shape[-2:]).shape)
            model, scorers[network] = _model(name, seat, seed, dict(options))
            threading.Thread(target=seat.learn, args=(model, rounds * SLOTS_A_ROUND)).start()
        return seats[network].choose(features, active)

    race.weights = lambda: {network: scorer.layers() for network, scorer in scorers.items()}
    with suppress(RaceOverError), ExitStack() as stack:
        stack.callback(lambda: [seat.close() for seat in seats.values()])
        for index in range(rounds):
            race.reset(Draws.of(seed, FIRST_TRAINING_EPISODE + index * episodes, episodes))
            for slot in range(SLOTS_A_ROUND):
                for network, rewards in race.step(choose).rewards.items():
                    seats[network].earn(rewards, slot + 1 == SLOTS_A_ROUND)
    return race
