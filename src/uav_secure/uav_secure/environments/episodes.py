"""What every environment is underneath: a batch of episodes that begin and end together."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from uav_secure import plugins
from uav_secure.core.arrays import Floats
from uav_secure.core.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.learning.network import Network
from uav_secure.missions import Settings, load_scenario
from uav_secure.missions.algorithms import users_reward
from uav_secure.missions.controls import MissionGame, Reward, controls_of
from uav_secure.scenario.base import Scenario

ScenarioLike = Scenario | Path | str
# Features are scaled to about one; this only gives their space an edge.
BOUND = 100.0
MAX_EPISODES = 1_000_000
# Without a seed, episodes begin at any of this many numbers, so that no two copies meet.
UNSEEDED_STARTS = 2**62


def resolved(scenario: ScenarioLike, settings: Settings = ()) -> Scenario:
    """The scenario of that name or file with `settings` laid over it, or a loaded one as it is."""
    if not isinstance(scenario, Scenario):
        return load_scenario(scenario, settings)
    if settings:
        raise BadInput("settings: give them with a scenario's name or file, not with a loaded one")
    return scenario


def observation_space(network: Network) -> spaces.Box:
    """A flat box of the network's features."""
    return spaces.Box(-BOUND, BOUND, (len(network.features),), np.float32)


def checked(network: Network, action: Any, count: int, continuous: bool) -> Floats:
    """An agent's (count, heads) choices. A continuous one is clipped, and a wrong one is refused."""
    choice, options = np.asarray(action), np.array([head.options for head in network.heads])
    fits = choice.shape == (count, len(options))
    if continuous:
        if not (fits and np.isfinite(choice).all()):
            raise ValueError(f"an action is {len(options)} finite numbers, each from -1 to 1")
        return np.clip(choice.astype(float), -1, 1)
    if not (fits and ((choice >= 0) & (choice < options) & (choice % 1 == 0)).all()):
        raise ValueError(f"an action is whole numbers from 0 up to, but not, {options}")
    return choice.astype(np.int64)


def _score(_scenario: Scenario, _before: Any, _commands: Any, outcome: Any) -> Floats:
    return outcome.score


def _reward(scenario: Scenario, reward: str | Reward) -> Reward | None:
    if callable(reward):
        return reward
    if reward in ("score", "scenario"):
        return _score if reward == "score" else users_reward(scenario)
    if not plugins.is_plugin("rewards", reward):
        remedy = suggestion(reward, ["score", "scenario", *plugins.registered("rewards")])
        raise BadInput(f"reward: '{reward}' is unknown and is no module:object; {remedy}")
    plugins.allow([reward])
    return plugins.load("rewards", reward)


class Episodes:
    """`count` episodes of a scenario, with the features and options of a `family` of policies."""

    def __init__(self, scenario: Scenario, family: str, reward: str | Reward, count: int) -> None:
        if not 1 <= count <= MAX_EPISODES:
            raise BadInput(f"num_envs: use 1 to {MAX_EPISODES:,}")
        self.game = MissionGame(scenario, controls_of(scenario, family), _reward(scenario, reward))
        self._continuous = self.game.controls.continuous
        self._count, self._seed = count, scenario.seed
        self._next: int | None = None
        self._slots_left = 0

    def action_space(self, network: Network) -> spaces.Space[Any]:
        """A choice, or a number from -1 to 1, for each of the network's heads."""
        if self._continuous:
            return spaces.Box(-1.0, 1.0, (len(network.heads),), np.float32)
        return spaces.MultiDiscrete([head.options for head in network.heads])

    @property
    def over(self) -> bool:
        """Whether a reset is needed."""
        return not self._slots_left

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> list[Floats]:
        """Begins the next episodes, and returns each agent's (episodes, features) observation.

        They are new to `simulate`, unless the option `episode` names one of its own.
        """
        if seed is not None:
            self._seed, self._next = int(seed) % 2**63, FIRST_TRAINING_EPISODE
        elif self._next is None:  # Not drawn sooner, as the environment may yet be copied.
            self._next = FIRST_TRAINING_EPISODE + secrets.randbelow(UNSEEDED_STARTS)
        first = int((options or {}).get("episode", self._next))
        self._next, self._slots_left = first + self._count, self.game.slots
        return self._bounded(self.game.reset(Draws.of(self._seed, first, self._count)))

    def step(self, actions: Sequence[Any]) -> tuple[list[Floats], list[Floats], Floats]:
        """From each agent's (episodes, heads) choices: its features and rewards, and the score."""
        if self.over:
            raise ResetNeeded("no episode is under way; call reset()")
        pairs = zip(self.game.networks, actions, strict=True)
        choices = [checked(*pair, self._count, self._continuous) for pair in pairs]
        seen, rewards, outcome = self.game.step(choices)
        self._slots_left -= 1
        return self._bounded(seen), rewards, outcome.score

    @staticmethod
    def _bounded(seen: list[Floats]) -> list[Floats]:
        return [np.clip(rows, -BOUND, BOUND, order="C", dtype=np.float32) for rows in seen]
