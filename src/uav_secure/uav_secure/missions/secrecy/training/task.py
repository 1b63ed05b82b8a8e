"""Training on random layouts, so that one policy serves any Bob, starts and Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Feedback, Task
from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.policies import learned, site_learned, team
from uav_secure.missions.secrecy.policies.conditions import conditions, observation_of
from uav_secure.missions.secrecy.scenario import RandomLayout, SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecyScene, View
from uav_secure.missions.secrecy.training import team_task
from uav_secure.missions.secrecy.training.rewards import reward_of
from uav_secure.missions.secrecy.world.layout import keep_apart, scattered
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.missions.spec import Learning, Policy

# Training episodes are short, so a share of the starts is drawn near where a long one spends its time.
# For Alice and for a jammer: that share, the range in metres, and the share of its heights.
CLOSE_IN_THE_OPEN = (0.75, 20.0, 0.0), (0.6, 50.0, 0.0)
CLOSE_ON_A_SITE = (0.7, 20.0, 0.5), (0.7, 70.0, 1.0)


def contract(scenario: SecrecyScenario) -> Contract:
    """That of the policy for any team, of the one which sees the site, or of the blind one."""
    contracts = {"team": team.contract, "site": site_learned.contract, "blind": learned.contract}
    return contracts[observation_of(scenario)](scenario)


def policy(scenario: SecrecyScenario, choose: Chooser) -> Policy:
    """The policy of that contract, whose decisions `choose` makes."""
    kind = observation_of(scenario)
    if kind == "team":
        return team.TeamLearned(scenario, choose)
    return (site_learned.SiteLearned if kind == "site" else learned.Learned)(scenario, choose)


def task(scenario: SecrecyScenario) -> Task:
    """What that policy learns from."""
    if scenario.alice.is_committed:
        raise BadInput(
            "alice: our learners do not plan for an end or a mean_dbm; use `--policy planner`, or "
            "train in the environments, whose agents see both"
        )
    if observation_of(scenario) != "team":
        scenario.require_pair("a policy without `observation: team`")
        return SecrecyTask(scenario)
    if scenario.reward == "paper":
        raise BadInput("reward: the paper's is for its own pair of UAVs; use shaped, or your own")
    return team_task.TeamTask(scenario)


def hyperparameters(scenario: SecrecyScenario) -> dict[str, Hyperparameters]:
    """The default learner. A slot on a site costs more, so it takes fewer and learns more from each."""
    if observation_of(scenario) == "team":
        return {"ddqn": team_task.HYPERPARAMETERS}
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
        on_site = scenario.observes_site
        centres = listed.bob, listed.bob if on_site else nearest_eve(listed)
        for uav, (share, range_m, rise) in enumerate(
            CLOSE_ON_A_SITE if on_site else CLOSE_IN_THE_OPEN
        ):
            pick, reach, turn, up = draws.uniform(f"close start {uav}", 4, 1).transpose(1, 0, 2)
            spot = scattered(centres[uav][:, :2], reach * range_m, turn, extent)[:, 0]
            low_m, high_m = scenario.uavs[uav].heights_m
            height_m = low_m + (high_m - low_m) * up**3 * rise if on_site else starts[:, uav, 2:]
            starts[:, uav] = np.where(pick < share, np.hstack([spot, height_m]), starts[:, uav])
        keep_apart(starts, scenario)
        self._scene = SecrecyScene(scenario, draws, replace(drawn.layout, starts=starts))
        self._simulator = self._scene.simulator()

    def step(self, choose: Chooser) -> Feedback:
        scenario, simulator, fleet = self._scenario, self._simulator, self._simulator.fleet
        before = self._scene.truth(fleet.positions, fleet.velocities, simulator.slot)
        chooser = policy(scenario, choose)
        commands = chooser(simulator.view())
        if isinstance(chooser, site_learned.SiteLearned) and scenario.reward != "paper":
            earned = self._looked_ahead(chooser, before)
            return Feedback(earned, simulator.step(commands).score)
        outcome = simulator.step(commands)
        rewards, earned = self._reward(scenario, before, commands, outcome), {}
        for network in self._networks:
            uav = scenario.vehicle_names.index(network.name.removesuffix("_power"))
            heads = [("move", "power").index(head.name) for head in network.heads]
            earned[network.name] = rewards[uav][:, heads]
        return Feedback(earned, outcome.score)

    def _looked_ahead(self, chooser: site_learned.SiteLearned, truth: Truth) -> dict[str, Floats]:
        """Among buildings, each decision earns what a look one step ahead on the truth gives it."""
        if self._scenario.faults:
            taken = chooser.taken
            chooser = site_learned.SiteLearned(
                self._scenario, lambda network, *_, **__: taken[network]
            )
            chooser(View(**vars(truth)))
        return chooser.earned


LEARNING = Learning(contract, policy, task, hyperparameters, conditions=conditions)
