"""Training on random layouts, so that one policy serves any Bob, starts and Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.policies.learned import Learned
from uav_secure.missions.secrecy.scenario import UAVS, RandomLayout, SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecySimulator, opening_view
from uav_secure.missions.secrecy.training.rewards import paper_reward, shaped_reward
from uav_secure.missions.secrecy.world.layout import draw_layout, keep_apart, scattered

# Training episodes are short, so this share of starts is drawn near where a long one spends its time.
CLOSE_SHARE = (0.75, 0.6)
CLOSE_M = (20.0, 50.0)


def hyperparameters(scenario: SecrecyScenario) -> dict[str, Hyperparameters]:
    shaped = scenario.reward == "shaped"
    double = Hyperparameters(
        algorithm="dqn",
        rounds=280,
        n_envs=256,
        n_steps=40,
        gamma={"move": 0.8, "power": 0.0 if shaped else 0.8},
        net_arch=(96, 64),
        one_round_learning_rate=8e-3,
    )
    return {"ddqn": double}


class SecrecyTask:
    def __init__(self, scenario: SecrecyScenario) -> None:
        spread = scenario.random_layout or RandomLayout()
        self._scenario = scenario.model_copy(update={"random_layout": spread})
        self._reward = shaped_reward if scenario.reward == "shaped" else paper_reward

    def reset(self, draws: Draws) -> None:
        scenario = self._scenario
        layout = draw_layout(scenario, draws)
        starts, extent = layout.starts.copy(), np.array(scenario.extent_m)
        centres = layout.bob, nearest_eve(opening_view(layout))
        for uav, centre in enumerate(centres):
            pick, reach, turn = draws.uniform(f"close start {uav}", 3, 1).transpose(1, 0, 2)
            close = scattered(centre[:, :2], reach * CLOSE_M[uav], turn, extent)[:, 0]
            starts[:, uav, :2] = np.where(pick < CLOSE_SHARE[uav], close, starts[:, uav, :2])
        keep_apart(starts, scenario)
        self._simulator = SecrecySimulator(scenario, replace(layout, starts=starts))

    def step(self, choose: Chooser) -> Feedback:
        before = self._simulator.truth()
        commands = Learned(self._scenario, choose)(self._simulator.view())
        outcome = self._simulator.step(commands)
        rewards = self._reward(self._scenario, before, commands, outcome)
        return Feedback(dict(zip(UAVS, rewards, strict=True)), outcome.score)
