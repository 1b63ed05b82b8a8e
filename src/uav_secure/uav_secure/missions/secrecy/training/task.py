"""Training on random layouts, so that one policy serves any Bob, starts and Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Feedback, Task
from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.keys import RELEASED_SITE, RandomLayout
from uav_secure.missions.secrecy.policies import learned, site_learned, team
from uav_secure.missions.secrecy.policies.conditions import conditions, observation_of
from uav_secure.missions.secrecy.policies.shadow import out_of_shadow
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.secrecy.training import site_task, team_task
from uav_secure.missions.secrecy.training.rewards import reward_of
from uav_secure.missions.secrecy.world.layout import keep_apart, scattered
from uav_secure.missions.spec import Learning, Policy
from uav_secure.sites.ground import on_ground

# Training episodes are short, so a share of the starts is drawn near where a long one spends its time.
# For Alice and for a jammer: that share, and the range in metres.
CLOSE = (0.75, 20.0), (0.6, 50.0)


def contract(scenario: SecrecyScenario) -> Contract:
    """That of the policy for any team, of the blind one, or of release 0.1.0's for sites."""
    contracts = {
        "team": team.contract,
        RELEASED_SITE: site_learned.contract,
        "blind": learned.contract,
    }
    return contracts[observation_of(scenario)](scenario)


def policy(scenario: SecrecyScenario, choose: Chooser) -> Policy:
    """The policy of that contract, whose decisions `choose` makes."""
    kind = observation_of(scenario)
    if kind == "team":
        return team.TeamLearned(scenario, choose)
    return (site_learned.SiteLearned if kind == RELEASED_SITE else learned.Learned)(
        scenario, choose
    )


def task(scenario: SecrecyScenario) -> Task:
    """What that policy learns from."""
    if scenario.alice.is_committed:
        raise BadInput(
            "alice: our learners do not plan for an end or a mean_dbm; use `--policy planner`, or "
            "train in the environments, whose agents see both"
        )
    if observation_of(scenario) == RELEASED_SITE:
        return site_task.SiteTask(scenario)
    if observation_of(scenario) == "blind":
        scenario.require_pair("a policy without `observation: team`")
        return SecrecyTask(scenario)
    if scenario.reward == "paper":
        raise BadInput("reward: the paper's is for its own pair of UAVs; use shaped, or your own")
    return team_task.TeamTask(scenario)


def hyperparameters(scenario: SecrecyScenario) -> dict[str, Hyperparameters]:
    """The default learner. The blind policy's power earns its whole reward at once."""
    if observation_of(scenario) == "team":
        return {"ddqn": team_task.HYPERPARAMETERS}
    if observation_of(scenario) == RELEASED_SITE:
        return {"ddqn": site_task.hyperparameters(scenario)}
    gammas = {"move": 0.8, "power": 0.0 if scenario.reward == "shaped" else 0.8}
    double = Hyperparameters("dqn", rounds=280, gamma=gammas, n_envs=256, n_steps=40)
    return {"ddqn": replace(double, net_arch=(96, 64), one_round_learning_rate=8e-3)}


class SecrecyTask:
    """A `learning.task.Task` for the blind policy. It chooses by the belief, and earns by the truth."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        spread = scenario.random_layout or RandomLayout()
        self._scenario = scenario.model_copy(update={"random_layout": spread})
        self._reward = reward_of(scenario)

    def reset(self, draws: Draws) -> None:
        scenario, drawn = self._scenario, SecrecyScene(self._scenario, draws)
        starts, extent = drawn.starts.copy(), np.array(scenario.extent_m)
        listed = replace(drawn.sense(starts, 0 * starts, 0), eves=drawn.layout.eves_at(0.0))
        centres = listed.bob, nearest_eve(listed)
        for uav, (share, range_m) in enumerate(CLOSE):
            pick, reach, turn, _ = draws.uniform(f"close start {uav}", 4, 1).transpose(1, 0, 2)
            spot = scattered(centres[uav][:, :2], reach * range_m, turn, extent)[:, 0]
            close = on_ground(
                scenario.place, np.insert(spot, 2, scenario.uavs[uav].height_m, axis=1)
            )
            starts[:, uav] = np.where(pick < share, close, starts[:, uav])
        keep_apart(starts, scenario)
        self._scene = SecrecyScene(scenario, draws, replace(drawn.layout, starts=starts))
        self._simulator = self._scene.simulator()

    def step(self, choose: Chooser) -> Feedback:
        scenario, simulator, fleet = self._scenario, self._simulator, self._simulator.fleet
        before = self._scene.truth(fleet.positions, fleet.velocities, simulator.slot)
        commands = learned.Learned(scenario, choose)(simulator.view())
        outcome = simulator.step(commands)
        rewards = self._reward(scenario, before, commands, outcome)
        return Feedback(dict(zip(scenario.vehicle_names, rewards, strict=True)), outcome.score)


LEARNING = Learning(contract, out_of_shadow(policy), task, hyperparameters, conditions=conditions)
