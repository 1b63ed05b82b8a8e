"""Every algorithm that `--algo` names, and the training loop that each makes of a scenario."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uav_secure import plugins
from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.learning.hyperparameters import MAX_ROUNDS, Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback, Task, TrainingLoop
from uav_secure.missions import mission_of
from uav_secure.missions.controls import (
    MissionGame,
    Reward,
    call_reward,
    controls_of,
    learning_part,
)
from uav_secure.scenario.base import Scenario

ENT_COEF = 0.05
# A reward that is not split among the decisions needs every one of them to look ahead.
PLAIN_GAMMA = 0.8


def paper_algorithms(
    rounds: int, gamma: float, net_arch: tuple[int, ...], learning_rate: float, table_rate: float
) -> dict[str, Hyperparameters]:
    """The learners of both papers, by the name that `--algo` takes. docs/training.md explains them.

    Args:
        rounds: Episodes of training.
        gamma: The discount.
        net_arch: The DQN's hidden layers.
        learning_rate: The DQN's.
        table_rate: Q-learning's.
    """
    dqn = Hyperparameters(
        "dqn",
        rounds,
        gamma,
        family="paper",
        net_arch=net_arch,
        branching=True,
        loss="mse",
        learning_rate=learning_rate,
        final_learning_rate=None,
        double_q=False,
        batch_size=32,
        buffer_size=10_000,
        exploration_rounds=30,
    )
    table = replace(dqn, algorithm="q_learning", family="table", net_arch=())
    return {
        "q-learning": replace(table, learning_rate=table_rate),
        "paper-dqn": dqn,
        "paper-dqn-no-target": replace(dqn, target_update_interval=None),
        "paper-ddqn": replace(dqn, double_q=True),
        "paper-actor-critic": replace(
            dqn,
            algorithm="actor_critic",
            net_arch=(128, 128),
            optimizer="sgd",
            learning_rate=0.01,
            critic_learning_rate=0.1,
            max_grad_norm=1.0,
        ),
    }


def algorithms(scenario: Scenario) -> Mapping[str, Hyperparameters]:
    """By the name that `--algo` takes: the mission's own, their variants, then the papers'."""
    own = dict(learning_part(scenario).hyperparameters(scenario))
    default = next(iter(own.values()))
    q = next((one for one in own.values() if one.algorithm == "dqn"), default)
    variants = {
        "ddqn": replace(q, algorithm="dqn", double_q=True),
        "dqn": replace(q, algorithm="dqn", double_q=False),
        "dqn-no-target": replace(q, algorithm="dqn", double_q=False, target_update_interval=None),
        "actor-critic": replace(default, algorithm="actor_critic", ent_coef=ENT_COEF),
    }
    return own | (variants | own) | dict(mission_of(scenario).paper_algorithms)


def algorithm_named(
    scenario: Scenario, name: str | None, rounds: int | None = None
) -> tuple[str, Hyperparameters]:
    """The name and settings of an algorithm. None stands for the default name, or its rounds."""
    known = algorithms(scenario)
    name = next(iter(known)) if name is None else name
    if name not in known:
        raise BadInput(f"--algo: there is no '{name}'; {suggestion(name, known)}")
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(f"--rounds: use 1 to {MAX_ROUNDS:,}")
    return name, replace(known[name], rounds=rounds or known[name].rounds)


def users_reward(scenario: Scenario) -> Reward | None:
    """The plug-in that the scenario names as its `reward`, if it names one."""
    name = getattr(scenario, "reward", "")
    return plugins.load("rewards", name) if plugins.is_plugin("rewards", name) else None


def training_loop(scenario: Scenario, settings: Hyperparameters) -> TrainingLoop:
    """An untrained learner on the scenario, seeded by its `seed`."""
    from uav_secure.learning.loops import EpisodeLoop, VectorLoop  # PyTorch is slow to import.

    reward, learning = users_reward(scenario), learning_part(scenario)
    if settings.family != "mission":
        game = MissionGame(scenario, controls_of(scenario, settings.family), reward)
        return EpisodeLoop(game, [settings], scenario.seed)
    task: Task = learning.task(scenario)
    if reward:
        task = _TaskWithUsersReward(scenario, reward)
        # Whole episodes, since they start where the scenario says, and as many slots in all.
        episodes = max(1, settings.n_envs * settings.n_steps // scenario.slots)
        n_envs, n_steps = min(episodes, settings.n_envs), max(scenario.slots, 2)
        settings = replace(settings, gamma=PLAIN_GAMMA, n_envs=n_envs, n_steps=n_steps)
    return VectorLoop(task, learning.contract(scenario).networks, settings, scenario.seed)


class _TaskWithUsersReward:
    """The scenario's own episodes, with a user's reward for every decision."""

    def __init__(self, scenario: Scenario, reward: Reward) -> None:
        self._scenario, self._reward, self._mission = scenario, reward, mission_of(scenario)

    def reset(self, draws: Draws) -> None:
        self._simulator = self._mission.simulator(self._scenario, draws)

    def step(self, choose: Chooser) -> Feedback:
        shapes = {}

        def noting(network: str, features: Floats, active: Bools | None = None) -> Ints:
            choices = choose(network, features, active)
            shapes[network] = choices.shape
            return choices

        before = self._simulator.view()
        commands = learning_part(self._scenario).policy(self._scenario, noting)(before)
        outcome = self._simulator.step(commands)
        reward = call_reward(self._reward, self._scenario, before, commands, outcome)
        spread = {name: (np.ones(shape).T * reward).T for name, shape in shapes.items()}
        return Feedback(spread, outcome.score)
