"""Training on random layouts, so that one policy serves any Bob, starts and Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.policies import learned, site_learned
from uav_secure.missions.secrecy.scenario import RandomLayout, SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.secrecy.training.rewards import reward_of
from uav_secure.missions.secrecy.world.layout import keep_apart, scattered
from uav_secure.missions.spec import Learning, Policy

# Training episodes are short, so this share of starts is drawn near where a long one spends its time:
# Alice's near Bob, and a jammer's near the nearest Eve.
CLOSE_SHARE = (0.75, 0.6)
CLOSE_M = (20.0, 50.0)


def contract(scenario: SecrecyScenario) -> Contract:
    """That of the policy which sees the site, or of the one which is blind to it."""
    return (site_learned if scenario.observes_site else learned).contract(scenario)


def policy(scenario: SecrecyScenario, choose: Chooser) -> Policy:
    """The policy of that contract, whose decisions `choose` makes."""
    return (site_learned.SiteLearned if scenario.observes_site else learned.Learned)(
        scenario, choose
    )


def hyperparameters(scenario: SecrecyScenario) -> dict[str, Hyperparameters]:
    """The default learner. A slot on a site costs more, so it takes fewer and learns more from each."""
    gamma = 0.7 if scenario.observes_site else 0.8
    gammas = {"move": gamma, "power": 0.0 if scenario.reward == "shaped" else gamma}
    double = Hyperparameters("dqn", rounds=280, gamma=gammas, n_envs=256, n_steps=40)
    if not scenario.observes_site:
        return {"ddqn": replace(double, net_arch=(96, 64), one_round_learning_rate=8e-3)}
    double = replace(double, rounds=60, n_envs=64, net_arch=(48, 32), exploration_eps=(0.5, 0.05))
    return {"ddqn": replace(double, gradient_steps=4, batch_size=768, buffer_size=200_000)}


class SecrecyTask:
    """A `learning.task.Task`. The policy chooses by the belief, and earns by the truth."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        spread = scenario.random_layout or RandomLayout()
        self._scenario = scenario.model_copy(update={"random_layout": spread})
        self._networks, self._reward = contract(scenario).networks, reward_of(scenario)

    def reset(self, draws: Draws) -> None:
        scenario, drawn = self._scenario, SecrecyScene(self._scenario, draws)
        starts, extent = drawn.starts.copy(), np.array(scenario.extent_m)
        listed = replace(drawn.sense(starts, 0 * starts, 0), eves=drawn.layout.eves_at(0.0))
        for uav, centre in enumerate((listed.bob, nearest_eve(listed))):
            pick, reach, turn = draws.uniform(f"close start {uav}", 3, 1).transpose(1, 0, 2)
            close = scattered(centre[:, :2], reach * CLOSE_M[uav], turn, extent)[:, 0]
            low_m, high_m = scenario.uavs[uav].heights_m
            height_m = low_m + (high_m - low_m) * draws.uniform(f"close height {uav}", 1) ** 3
            close = np.hstack([close, height_m])
            starts[:, uav] = np.where(pick < CLOSE_SHARE[uav], close, starts[:, uav])
        keep_apart(starts, scenario)
        self._scene = SecrecyScene(scenario, draws, replace(drawn.layout, starts=starts))
        self._simulator = self._scene.simulator()

    def step(self, choose: Chooser) -> Feedback:
        scenario, simulator, fleet = self._scenario, self._simulator, self._simulator.fleet
        before = self._scene.truth(fleet.positions, fleet.velocities, simulator.slot)
        commands = policy(scenario, choose)(simulator.view())
        outcome = simulator.step(commands)
        rewards, earned = self._reward(scenario, before, commands, outcome), {}
        for network in self._networks:
            uav = scenario.vehicle_names.index(network.name.removesuffix("_power"))
            heads = [("move", "power").index(head.name) for head in network.heads]
            earned[network.name] = rewards[uav][:, heads]
        return Feedback(earned, outcome.score)


LEARNING = Learning(contract, policy, SecrecyTask, hyperparameters)
