"""A mission as a game in which all agents choose at once, from flat features.

The environments, the papers' learners and the policies that either trains all go through this.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import BestChoice, Chooser, Head, Network, forward
from uav_secure.learning.policy_file import Contract, PolicyFile
from uav_secure.learning.ranges import Conditions, Range
from uav_secure.learning.task import Feedback
from uav_secure.missions import mission_of
from uav_secure.missions.spec import Learning, Outcome, Policy, Simulator
from uav_secure.scenario.base import Scenario

# From the scenario, the view before a slot, its commands and its outcome, to a number an episode.
Reward = Callable[[Any, Any, Any, Any], Floats]
# The environments' kinds of actions, and how the names of their families end.
ACTIONS = {"discrete": "", "discrete_3d": "_3d", "continuous": "_continuous"}


class Controls(ABC):
    """Lists have an item for each of `networks`, and episodes lead every array."""

    networks: tuple[Network, ...]
    settings: dict[str, Any]
    """The scenario's keys that a policy for these controls depends on."""
    version = 1
    continuous = False
    """If so, each head has one output, and its choice is any number from -1 to 1."""

    @abstractmethod
    def observe(self, view: Any) -> list[Floats]:
        """Each agent's (episodes, features) observation."""

    @abstractmethod
    def commands(self, view: Any, choices: Sequence[Ints]) -> Any:
        """The mission's commands, from (episodes, heads) choices for the view last observed."""

    def rewards(self, before: Any, commands: Any, outcome: Any) -> list[Floats]:
        """Each agent's (episodes,) reward for a slot that began with the view `before`."""
        return [outcome.score] * len(self.networks)

    def policy(self, choose: Chooser) -> Policy:
        """The policy that observes, asks `choose` for each agent and gives the commands."""

        def decide(view: Any) -> Any:
            seen = zip(self.networks, self.observe(view), strict=True)
            return self.commands(view, [choose(network.name, rows) for network, rows in seen])

        return decide


class Joint(Controls):
    """One agent that sees and decides for all, and earns the mean of their rewards."""

    def __init__(self, agents: Controls) -> None:
        self._agents, self.settings, self.version = agents, agents.settings, agents.version
        self.continuous = agents.continuous
        features = (f"{n.name}.{name}" for n in agents.networks for name in n.features)
        heads = (Head(f"{n.name}.{h.name}", h.options) for n in agents.networks for h in n.heads)
        self.networks = (Network("joint", tuple(features), tuple(heads)),)
        self._ends = np.cumsum([len(network.heads) for network in agents.networks])[:-1]

    def observe(self, view: Any) -> list[Floats]:
        return [np.concatenate(self._agents.observe(view), axis=1)]

    def commands(self, view: Any, choices: Sequence[Ints]) -> Any:
        return self._agents.commands(view, np.split(choices[0], self._ends, axis=1))

    def rewards(self, before: Any, commands: Any, outcome: Any) -> list[Floats]:
        return [np.mean(self._agents.rewards(before, commands, outcome), axis=0)]


def controls_of(scenario: Scenario, family: str) -> Controls:
    """The features and options of one of `policy_file.FAMILIES`, other than `mission`."""
    if family.startswith("joint"):
        return Joint(controls_of(scenario, family.replace("joint", "agents")))
    mission = mission_of(scenario)
    return mission.require(mission.agents.get(family), f"controls of the family '{family}'")(
        scenario
    )


def family_of(joint: bool, actions: str) -> str:
    """That of an environment with one agent or many, and that kind of actions."""
    if actions not in ACTIONS:
        raise BadInput(f"actions: '{actions}' is unknown; {suggestion(actions, ACTIONS)}")
    return ("joint" if joint else "agents") + ACTIONS[actions]


def chooser_of(file: PolicyFile) -> Chooser:
    """What makes the decisions of a policy file."""
    description = file.description
    if not description.contract.family.endswith(ACTIONS["continuous"]):
        return BestChoice(description.contract.networks, file.weights)

    def choose(network: str, features: Floats, active: Bools | None = None) -> Floats:
        outputs = forward(file.weights[network], np.asarray(features, float))
        return np.tanh(outputs) if description.tanh else np.clip(outputs, -1, 1)

    return choose


def learning_part(scenario: Scenario) -> Learning[Any]:
    """How the scenario's mission learns. Refuses a mission that does not."""
    mission = mission_of(scenario)
    return mission.require(mission.learning, "learned policies")


def contract_of(scenario: Scenario, family: str) -> Contract:
    """What a policy file of that family must agree with to run on the scenario."""
    if family == "mission":
        return learning_part(scenario).contract(scenario)
    controls = controls_of(scenario, family)
    parts = controls.version, controls.networks, controls.settings
    return Contract(mission_of(scenario).name, *parts, family)


def conditions_of(scenario: Scenario, family: str) -> Conditions:
    """The quantities of the scenario that a policy of that family is sensitive to."""
    learning = mission_of(scenario).learning
    return learning.conditions(scenario, family) if learning else {}


def ranges_served(scenario: Scenario, family: str) -> dict[str, Range]:
    """What a policy of that family is fit for, once it has been trained on the scenario."""
    return {key: one.served for key, one in conditions_of(scenario, family).items()}


def policy_of(scenario: Scenario, family: str, choose: Chooser) -> Policy:
    """A policy of that family, whose decisions `choose` makes."""
    if family == "mission":
        return learning_part(scenario).policy(scenario, choose)
    return controls_of(scenario, family).policy(choose)


def call_reward(
    reward: Reward, scenario: Scenario, before: Any, commands: Any, outcome: Any
) -> Floats:
    """(episodes,) values of a user's reward for one slot. Any other shape is refused."""
    values = np.array(reward(scenario, before, commands, outcome), float)
    if values.shape != outcome.score.shape:
        wanted = f"one number an episode, shaped {outcome.score.shape}"
        raise BadInput(f"reward: gave an array shaped {values.shape}; give {wanted}")
    return values


class MissionGame:
    """A `learning.task.Game` on the mission's simulator. A `reward` replaces the controls' own."""

    def __init__(
        self, scenario: Scenario, controls: Controls, reward: Reward | None = None
    ) -> None:
        self.scenario, self.controls, self._reward = scenario, controls, reward
        self.networks, self.slots = controls.networks, scenario.slots

    def new_simulator(self, draws: Draws) -> Simulator:
        """The simulator that `reset` begins with."""
        return mission_of(self.scenario).simulator(self.scenario, draws)

    def reset(self, draws: Draws) -> list[Floats]:
        self.simulator = self.new_simulator(draws)
        self.view = self.simulator.view()
        return self.controls.observe(self.view)

    def step(self, choices: Sequence[Ints]) -> tuple[list[Floats], list[Floats], Outcome]:
        commands = self.controls.commands(self.view, choices)
        outcome = self.simulator.step(commands)
        slot, self.view = (self.view, commands, outcome), self.simulator.view()
        if self._reward:
            rewards = [call_reward(self._reward, self.scenario, *slot)] * len(self.networks)
        else:
            rewards = self.controls.rewards(*slot)
        return self.controls.observe(self.view), rewards, outcome


class _GameTask:
    """A game as a `learning.task.Task`. Each head of a network earns its agent's reward."""

    def __init__(self, game: MissionGame) -> None:
        self._game = game

    def reset(self, draws: Draws) -> None:
        self._seen = self._game.reset(draws)

    def step(self, choose: Chooser) -> Feedback:
        networks = self._game.networks
        choices = [choose(n.name, rows) for n, rows in zip(networks, self._seen, strict=True)]
        self._seen, rewards, outcome = self._game.step(choices)
        earned = zip(networks, rewards, strict=True)
        return Feedback(
            {n.name: np.outer(r, np.ones(len(n.heads))) for n, r in earned}, outcome.score
        )


def learning_of(agents: Callable[[Any], Controls], settings: Hyperparameters) -> Learning[Any]:
    """A mission's `learning`, from its `agents` and the settings of their default learner."""
    return Learning(
        lambda scenario: replace(contract_of(scenario, "agents"), family="mission"),
        lambda scenario, choose: agents(scenario).policy(choose),
        lambda scenario: _GameTask(MissionGame(scenario, agents(scenario))),
        lambda _: {"default": settings},
    )
