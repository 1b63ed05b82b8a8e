"""A PettingZoo environment, in which each vehicle is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from uav_secure.core.arrays import Floats, Ints
from uav_secure.environments import episodes
from uav_secure.missions import Settings
from uav_secure.missions.controls import Reward, family_of

ByAgent = dict[str, Any]


class MissionParallelEnv(ParallelEnv[str, Floats, Ints]):
    """It takes what `MissionEnv` takes, and `state()` is what that observes."""

    metadata = {"name": "uav_secure_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        scenario: episodes.ScenarioLike,
        settings: Settings = (),
        reward: str | Reward = "score",
        render_mode: str | None = None,
        actions: str = "discrete",
    ) -> None:
        self.scenario = episodes.resolved(scenario, settings)
        self._episodes = episodes.Episodes(self.scenario, family_of(False, actions), reward, 1)
        self.networks = {network.name: network for network in self._episodes.game.networks}
        """Name each agent's features and the parts of its action."""
        self.possible_agents, self.agents = list(self.networks), list[str]()
        named = self.networks.items()
        self.observation_spaces = {name: episodes.observation_space(n) for name, n in named}
        self.action_spaces = {name: self._episodes.action_space(n) for name, n in named}
        width = sum(len(network.features) for network in self.networks.values())
        self.state_space = spaces.Box(-episodes.BOUND, episodes.BOUND, (width,), np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Floats]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Ints]:
        return self.action_spaces[agent]

    def state(self) -> Floats:
        return np.concatenate(self._seen, axis=1)[0]

    def _by_agent(self, values: list[Any]) -> ByAgent:
        return {name: rows[0] for name, rows in zip(self.networks, values, strict=True)}

    def reset(
        self, seed: int | None = None, options: ByAgent | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self.agents, self._seen = list(self.networks), self._episodes.reset(seed, options)
        return self._by_agent(self._seen), {name: {} for name in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        choices = [np.asarray(actions[name])[None] for name in self.agents]
        self._seen, rewards, score = self._episodes.step(choices)
        names, over = self.possible_agents, self._episodes.over
        self.agents = [] if over else self.agents
        return (
            self._by_agent(self._seen),
            self._by_agent([reward.tolist() for reward in rewards]),
            dict.fromkeys(names, False),
            dict.fromkeys(names, over),
            {name: {"score": float(score[0])} for name in names},
        )

    def render(self) -> None:
        """Draws nothing; `simulate` draws a policy's report."""
