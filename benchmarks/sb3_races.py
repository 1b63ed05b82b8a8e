"""Races to 90% of the secrecy ceiling on `dual_uav`, for `bench_sb3.py`.

All have our features, our shaped reward, our vectorised simulator and one thread. The clock runs from
making the learner, and stops while a policy is tested.
"""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnvWrapper

from uav_secure.core.draws import Draws
from uav_secure.environments import MissionVectorEnv, as_policy
from uav_secure.environments.sb3 import Sb3VecEnv
from uav_secure.learning.network import BestChoice
from uav_secure.missions import load_scenario
from uav_secure.missions.algorithms import algorithm_named, training_loop
from uav_secure.missions.controls import contract_of, policy_of
from uav_secure.missions.secrecy.ceiling import ceiling
from uav_secure.rollout import episode_scores

SCENARIO = load_scenario("dual_uav")
# A policy is tested whenever its training time has grown by this factor.
TEST_EVERY, FIRST_TEST_S = 1.2, 0.15
LAYOUTS = {
    "tested": {},
    "tested, near": {"slots": 60, "jammer.start": [260, 280]},
    "random": {"slots": 40, "random_layout.start_range_m": [5, 60]},
}


class Race:
    """The CPU seconds of training before a policy first reaches the goal."""

    def __init__(self, goal: float, limit_s: float, test_every: float = TEST_EVERY) -> None:
        self._test_every = test_every
        self.goal, self.limit_s, self.due_s, self.best = goal, limit_s, FIRST_TEST_S, 0.0
        self.seconds, self._began = math.inf, time.process_time()

    def goes_on(self, policy: Callable[[], object]) -> bool:
        spent_s = time.process_time() - self._began
        if spent_s >= self.due_s:
            self.best = max(self.best, episode_scores(SCENARIO, policy(), 1)[0])
            self._began, self.due_s = time.process_time() - spent_s, spent_s * self._test_every
            if self.best >= self.goal:
                self.seconds = spent_s
        return self.seconds == math.inf and spent_s < self.limit_s


def ours(race: Race, seed: int, rounds: int | None = None) -> Race:
    scenario = SCENARIO.model_copy(update={"seed": seed})
    loop = training_loop(scenario, algorithm_named(scenario, None, rounds)[1])
    networks = contract_of(scenario, "mission").networks
    for index in range(loop.rounds):
        loop.run_round(index)
        if not race.goes_on(
            lambda: policy_of(scenario, "mission", BestChoice(networks, loop.weights()))
        ):
            break
    return race


class OneUavARow(VecEnvWrapper):
    """DQN needs one flat action, and the joint one has 9,248 values. So each UAV is a row that picks
    among 136, sharing one network, and Alice is given her best power."""

    MOVES, LEVELS, ALICE_LEVEL = 17, 8, 3

    def __init__(self, venv: Sb3VecEnv) -> None:
        width = venv.observation_space.shape[0] // 2 + 1
        box, flat = spaces.Box(-100, 100, (width,)), spaces.Discrete(self.MOVES * self.LEVELS)
        super().__init__(venv, box, flat)
        self.num_envs = 2 * venv.num_envs
        controls = venv.env._episodes.game.controls._agents
        shaped = controls.rewards

        def noted(*slot: object) -> object:  # Each UAV gets its own reward, not the mean.
            self._rewards = shaped(*slot)
            return self._rewards

        controls.rewards = noted

    @staticmethod
    def rows(joint: np.ndarray) -> np.ndarray:
        halves = joint.reshape(2 * len(joint), -1)
        return np.column_stack([halves, np.arange(len(halves)) % 2]).astype(np.float32)

    @classmethod
    def joint(cls, flat: np.ndarray) -> np.ndarray:
        actions = np.stack(np.divmod(flat, cls.LEVELS), axis=-1).reshape(-1, 4)
        actions[:, 1] = cls.ALICE_LEVEL
        return actions

    def reset(self) -> np.ndarray:
        return self.rows(self.venv.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(self.joint(actions))

    def step_wait(self) -> tuple:
        seen, _, over, infos = self.venv.step_wait()
        each = [{} for _ in range(self.num_envs)]
        if over[0]:
            last = self.rows(np.stack([info["terminal_observation"] for info in infos]))
            each = [{"terminal_observation": row, "TimeLimit.truncated": True} for row in last]
        return self.rows(seen), np.stack(self._rewards, 1).ravel(), over.repeat(2), each


def theirs(race: Race, seed: int, name: str, settings: dict) -> Race:
    options = dict(settings)
    envs, layouts, per_uav = (
        options.pop("envs"),
        options.pop("layouts"),
        options.pop("per_uav", True),
    )
    env = Sb3VecEnv(MissionVectorEnv("dual_uav", envs, LAYOUTS[layouts], reward="scenario"))
    shape = {"net_arch": options.pop("hidden"), "activation_fn": torch.nn.ReLU}
    model = {"PPO": PPO, "DQN": DQN}[name](
        "MlpPolicy", OneUavARow(env) if per_uav else env, policy_kwargs=shape, seed=seed, **options
    )

    def predict(seen: np.ndarray) -> np.ndarray:
        actions = model.predict(OneUavARow.rows(seen) if per_uav else seen, deterministic=True)[0]
        return OneUavARow.joint(actions) if per_uav else actions

    class Referee(BaseCallback):
        def _on_step(self) -> bool:
            return race.goes_on(lambda: as_policy(SCENARIO, predict))

    model.learn(10**7, Referee())
    return race


def goal() -> float:
    """Also loads and compiles everything, so that no learner pays for that."""
    torch.set_num_threads(1)
    ours(Race(0, 1), 0)
    return 0.9 * ceiling(SCENARIO, Draws.of(0, 0)).mean()
