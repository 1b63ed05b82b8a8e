"""Training on terrain. Each round has new mountains, so the scenario's own site is never seen."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.policies.hills import HORIZON_S, HillGreedy, Options
from uav_secure.missions.wildfire.policies.hills_learned import features
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import WildfireSimulator

SIDE_M = 4000.0
# The most fires at once, round after round.
FIRES = (2, 1, 2, 3)
SCALE = 3.0
EVALUATION_EPISODES = 8


def _gamma(scenario: WildfireScenario) -> float:
    return math.exp(-scenario.slot_s / HORIZON_S)


def hyperparameters(scenario: WildfireScenario) -> dict[str, Hyperparameters]:
    """By the name that `--algo` takes; the first is the default."""
    actor_critic = Hyperparameters(
        algorithm="actor_critic",
        rounds=48,
        n_envs=48,
        n_steps=48,
        gamma=0.75,
        net_arch=(48, 48),
        learning_rate=3e-3,
        ent_coef=0.02,
    )
    dqn = replace(
        actor_critic, algorithm="dqn", rounds=24, double_q=False, exploration_eps=(0.6, 0.05)
    )
    return {"actor-critic": actor_critic, "dqn": dqn}


class HillTask:
    """The BS earns the slot's QoE, shaped by the change in what `planner` expects from there on.

    Ng, Harada and Russell, "Policy invariance under reward transformations" (1999).
    """

    def __init__(self, scenario: WildfireScenario) -> None:
        self._usual, self._gamma = scenario, _gamma(scenario)
        self._folder = tempfile.TemporaryDirectory(prefix="uav_secure-terrain-")
        self._best_qoe = math.log1p(scenario.ladder_bps[-1] / REFERENCE_BPS)

    def reset(self, draws: Draws) -> None:
        scenario = self._on_new_ground(draws)
        self._policy, self._simulator = HillGreedy(scenario), WildfireSimulator(scenario, draws)
        self._look()

    def step(self, choose: Chooser) -> Feedback:
        view, crews, options = self._simulator.view(), self._crews, self._options
        choice = choose("bs", features(self._policy, view, crews, options))[:, 0]
        outcome = self._simulator.step(
            self._policy.commands(view, crews, picked(options.hops, choice))
        )
        usual, lead = self._potential()
        self._look()
        shaping = (self._gamma * self._potential()[1] - lead) / (1 - self._gamma)
        reward = outcome.score / self._best_qoe - usual + shaping
        # Centred, so that the critic need not learn anew what each terrain is worth.
        reward = np.clip(reward - np.median(reward), -1, 1)
        return Feedback({"bs": SCALE * reward}, outcome.score)

    def _look(self) -> None:
        view = self._simulator.view()
        self._crews = self._policy.crews(view)
        self._options = Options(self._policy, view, self._crews)

    def _potential(self) -> tuple[Floats, Floats]:
        """The value of the best perch, which no choice changes, and how far the BS's own is from it."""
        options = self._options
        usual = (options.field * options.open).max(axis=1)
        return usual, options.planned.max(axis=1) - usual

    def _on_new_ground(self, draws: Draws) -> WildfireScenario:
        """With random fires and calm air, and nothing that belongs to the scenario's own site."""
        from uav_secure.sites.landscapes import landscape

        usual, first = self._usual, int(draws.episodes[0])
        fires, side_m = FIRES[first // len(draws) % len(FIRES)], max(SIDE_M, 10 * usual.reach_m)
        folder = Path(self._folder.name) / str(first)
        folder.mkdir(exist_ok=True)
        # Training episodes have high numbers, so no shipped site has such a seed.
        (folder / "site.json").write_text(landscape(first + usual.seed, side_m).model_dump_json())
        changes = {
            "site": str(folder),
            "area_m": None,
            "control_station": None,
            "faults": (),
            "relief": None,
            "airframe": usual.airframe.model_copy(update={"battery_wh": None}),
            "fires": None,
            "max_fires": fires,
            "crew": CREW,
            "bs": usual.bs.model_copy(update={"start": None}),
            "ues": usual.ues.model_copy(update={"count": None}),
        }
        return usual.model_copy(update=changes)
