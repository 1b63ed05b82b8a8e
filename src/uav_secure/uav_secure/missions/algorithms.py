"""Every algorithm that can train on a scenario, and the course that each makes of it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uav_secure import plugins
from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.draws import Draws
from uav_secure.errors import BadInput, suggestion
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.papers.method import Method
from uav_secure.learning.task import MAX_ROUNDS, Course, Feedback, Task
from uav_secure.missions import mission_of, part_of
from uav_secure.missions.controls import MissionGame, Reward, controls_of, earned
from uav_secure.scenario.base import Scenario

Algorithm = Hyperparameters | Method
ENTROPY = 0.05
# A reward that is not split among the decisions needs every one of them to look ahead.
PLAIN_DISCOUNT = 0.8


def algorithms(scenario: Scenario) -> Mapping[str, Algorithm]:
    """By the name that `--algo` takes: the mission's own, their kin, then the papers'."""
    own = dict(mission_of(scenario).hyperparameters(scenario))
    default = next(iter(own.values()))
    q = next((recipe for recipe in own.values() if recipe.algorithm == "dqn"), default)
    kin = {
        "ddqn": replace(q, algorithm="dqn", double_q=True),
        "dqn": replace(q, algorithm="dqn", double_q=False),
        "dqn-no-target": replace(q, algorithm="dqn", double_q=False, target_update_interval=None),
        "actor-critic": replace(default, algorithm="actor_critic", ent_coef=ENTROPY),
    }
    return own | (kin | own) | part_of(scenario.mission, "paper").METHODS


def algorithm_named(
    scenario: Scenario, name: str | None, rounds: int | None = None
) -> tuple[str, Algorithm]:
    known = algorithms(scenario)
    name = next(iter(known)) if name is None else name
    if name not in known:
        raise BadInput(f"--algo: there is no '{name}'; {suggestion(name, known)}")
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(f"--rounds: use 1 to {MAX_ROUNDS:,}")
    return name, replace(known[name], rounds=rounds or known[name].rounds)


def users_reward(scenario: Scenario) -> Reward | None:
    name = getattr(scenario, "reward", "")
    return plugins.load("rewards", name) if plugins.is_plugin("rewards", name) else None


def course_of(scenario: Scenario, algorithm: Algorithm) -> Course:
    reward, mission = users_reward(scenario), mission_of(scenario)
    if isinstance(algorithm, Method):
        from uav_secure.learning.papers.course import PaperCourse

        game = MissionGame(scenario, controls_of(scenario, algorithm.family), reward)
        return PaperCourse(game, [algorithm], scenario.seed)
    from uav_secure.learning.batched import BatchedCourse

    task: Task = mission.task(scenario)
    if reward:
        task = _Rewarded(scenario, reward)
        # Whole episodes, since they start where the scenario says, and as many slots in all.
        episodes = max(1, algorithm.n_envs * algorithm.n_steps // scenario.slots)
        algorithm = replace(
            algorithm,
            gamma=PLAIN_DISCOUNT,
            n_envs=min(episodes, algorithm.n_envs),
            n_steps=max(scenario.slots, 2),
        )
    return BatchedCourse(task, mission.contract(scenario).networks, algorithm, scenario.seed)


class _Rewarded:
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
        commands = self._mission.learned(self._scenario, noting)(before)
        outcome = self._simulator.step(commands)
        reward = earned(self._reward, self._scenario, before, commands, outcome)
        spread = {name: (np.ones(shape).T * reward).T for name, shape in shapes.items()}
        return Feedback(spread, outcome.score)
