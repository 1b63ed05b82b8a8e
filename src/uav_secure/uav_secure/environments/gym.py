"""Gymnasium environments, in which one agent decides for every vehicle.

An episode is truncated after the scenario's slots, and never terminates.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.errors import BadInput
from uav_secure.environments.episodes import (
    Episodes,
    ScenarioLike,
    observation_space,
    resolved,
)
from uav_secure.missions import Settings
from uav_secure.missions.controls import Reward, family_of

Info = dict[str, Any]


class MissionEnv(gymnasium.Env[Floats, Ints]):
    """One episode at a time. `network` names each feature and each part of an action.

    Args:
        scenario: A shipped name, a file or a loaded scenario.
        settings: Dotted keys to lay over it.
        reward: "score", the mission's own measure; "scenario", what its key `reward` names; or
            your own, as a function or as `module:object`.
        render_mode: Has no effect, as nothing is rendered.
        actions: "discrete"; "discrete_3d", with a choice to climb or descend; or "continuous".
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        settings: Settings = (),
        reward: str | Reward = "score",
        render_mode: str | None = None,
        actions: str = "discrete",
    ) -> None:
        self.scenario = resolved(scenario, settings)
        self._episodes = Episodes(self.scenario, family_of(True, actions), reward, 1)
        (self.network,) = self._episodes.game.networks
        self.observation_space = observation_space(self.network)
        self.action_space = self._episodes.action_space(self.network)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        return self._episodes.reset(seed, options)[0][0], {}

    def step(self, action: Ints) -> tuple[Floats, float, bool, bool, Info]:
        (seen,), (reward,), score = self._episodes.step([np.asarray(action)[None]])
        return seen[0], float(reward[0]), False, self._episodes.over, {"score": float(score[0])}

    def render(self) -> None:
        """Draws nothing; `simulate` draws a policy's report."""


class MissionVectorEnv(VectorEnv[Floats, Ints, Floats]):
    """`num_envs` episodes of `MissionEnv`, which take one call of the simulator a step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioLike,
        num_envs: int = 1,
        settings: Settings = (),
        reward: str | Reward = "score",
        render_mode: str | None = None,
        actions: str = "discrete",
    ) -> None:
        self.scenario, self.num_envs = resolved(scenario, settings), num_envs
        self._episodes = Episodes(self.scenario, family_of(True, actions), reward, num_envs)
        (self.network,) = self._episodes.game.networks
        self.single_observation_space = observation_space(self.network)
        self.single_action_space = self._episodes.action_space(self.network)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._just_ended = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise BadInput("reset_mask: these episodes begin and end together")
        super().reset(seed=seed)
        self._just_ended = False
        return self._episodes.reset(seed, options)[0], {}

    def step(self, actions: Ints) -> tuple[Floats, Floats, Bools, Bools, Info]:
        never = np.zeros(self.num_envs, bool)
        if self._just_ended:
            return self.reset()[0], np.zeros(self.num_envs), never, never.copy(), {}
        (seen,), (rewards,), score = self._episodes.step([actions])
        self._just_ended = self._episodes.over
        return seen, rewards, never, never | self._just_ended, {"score": score, "_score": ~never}

    def render(self) -> None:
        """Draws nothing; `simulate` draws a policy's report."""
