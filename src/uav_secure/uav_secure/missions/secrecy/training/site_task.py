"""What release 0.1.0's site policy learns from, so that an interrupted training of it can finish."""

from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.keys import RandomLayout
from uav_secure.missions.secrecy.policies.site_learned import (
    POWER_FEATURES,
    STEP_FEATURES,
    SiteLearned,
)
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, SecrecyScene, View
from uav_secure.missions.secrecy.training.rewards import APPROACH_PER_M, GAIN_PER_BIT, paper_reward
from uav_secure.missions.secrecy.world.layout import draw_layout, keep_apart, scattered

# Between these ranges from its station, a UAV's reward for secrecy gives way to that for pressing on.
TRAVELLING_M = (3.0, 9.0), (50.0, 70.0)
# This share of the starts is drawn within these ranges of Bob, where a long episode spends its time.
CLOSE_SHARE, CLOSE_M = 0.7, (20.0, 70.0)


def hyperparameters(scenario: SecrecyScenario) -> Hyperparameters:
    """Those of the release, whose checkpoints have their shapes."""
    gammas = {"move": 0.7, "power": 0.0 if scenario.reward == "shaped" else 0.7}
    return Hyperparameters(
        "dqn",
        rounds=60,
        gamma=gammas,
        n_envs=64,
        n_steps=40,
        net_arch=(48, 32),
        gradient_steps=4,
        batch_size=768,
        buffer_size=200_000,
        exploration_eps=(0.5, 0.05),
    )


def _step_reward(uav: int, features: Floats) -> Floats:
    """From the (episodes, 1, features) of the steps that were taken."""
    step = dict(zip(STEP_FEATURES, np.moveaxis(features, -1, 0), strict=True))
    away_m = 12 * np.exp(step["station_log_range"]) - 1
    # Along the way, reflections come and go, and should not hold a UAV back.
    travelling = np.interp(away_m, TRAVELLING_M[uav], (0.0, 1.0))
    onwards = step["onwards"].clip(None, 1) + step["is_onwards"] / 2 - 1.5
    return (1 - travelling) * GAIN_PER_BIT * step["gain"] + travelling * APPROACH_PER_M * onwards


class SiteTask:
    """A `learning.task.Task`. It chooses by the belief, and earns by the truth."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        spread = scenario.random_layout or RandomLayout()
        self._scenario = scenario.model_copy(update={"random_layout": spread})

    def reset(self, draws: Draws) -> None:
        scenario, layout = self._scenario, draw_layout(self._scenario, draws)
        starts, extent = layout.starts.copy(), np.array(scenario.extent_m)
        for index, uav in enumerate(scenario.uavs):
            pick, reach, turn, up = draws.uniform(f"close start {index}", 4, 1).transpose(1, 0, 2)
            spot = scattered(layout.bobs[:, 0, :2], reach * CLOSE_M[index], turn, extent)[:, 0]
            low_m, high_m = uav.heights_m
            height_m = low_m + (high_m - low_m) * up**3 * (0.5 if index == ALICE else 1)
            close = np.hstack([spot, height_m])
            starts[:, index] = np.where(pick < CLOSE_SHARE, close, starts[:, index])
        keep_apart(starts, scenario)
        self._scene = SecrecyScene(scenario, draws, replace(layout, starts=starts))
        self._simulator = self._scene.simulator()

    def step(self, choose: Chooser) -> Feedback:
        scenario, simulator, fleet = self._scenario, self._simulator, self._simulator.fleet
        before = self._scene.truth(fleet.positions, fleet.velocities, simulator.slot)
        choices: dict[str, Ints] = {}
        taken: dict[str, Floats] = {}

        def choose_once(network: str, features: Floats, active: Bools | None = None) -> Ints:
            if network not in choices:
                choices[network] = choose(network, features)
            taken[network] = np.take_along_axis(features, choices[network][..., None], axis=1)
            return choices[network]

        policy = SiteLearned(scenario, choose_once)
        commands = policy(simulator.view())
        if scenario.faults:  # The same choices again, for their features as they truly are.
            policy(View(**vars(before)))
        outcome = simulator.step(commands)
        rewards = {}
        for network, features in taken.items():
            uav = scenario.vehicle_names.index(network.removesuffix("_power"))
            if scenario.reward == "paper":
                rewards[network] = paper_reward(scenario, before, commands, outcome)[uav, :, :1]
            elif network.endswith("_power"):
                rewards[network] = features[..., POWER_FEATURES.index("shortfall")]
            else:
                rewards[network] = _step_reward(uav, features)
        return Feedback(rewards, outcome.score)
