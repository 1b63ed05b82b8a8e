"""Rewards and hyperparameters for the wildfire mission."""

from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.wildfire.dispatch import View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.policies.forecast import (
    contributions,
    model_of,
    received_of,
    streaming_places,
    with_inverting_powers,
)
from uav_secure.missions.wildfire.policies.learned import Decision, Learned
from uav_secure.missions.wildfire.qoe import SWITCH_WEIGHT
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import WildfireSimulator
from uav_secure.radio.units import linear

# One round in this many has at least this many fires, so that the policy serves that many too.
CROWDED_EVERY, CROWDED_FIRES = 4, 5
SOFT_MARGIN = 0.93
HEADROOM_WEIGHT = 0.05
# Each kind of reward is scaled to about one.
SCALES = {"bs": 12.0, "power": 4.0, "step": 25.0, "rung": 1.0}
# The BS's reward gives this weight to the UEs that are still on their way.
FORESIGHT = 0.5
# How much of a switch's cost counts in a forecast, and in a rung's own reward.
SWITCHING, RUNG_SWITCHING = 0.5, 0.1


def hyperparameters(scenario: WildfireScenario) -> dict[str, Hyperparameters]:
    """By the name that `--algo` takes; the first is the default."""
    actor_critic = Hyperparameters(
        algorithm="actor_critic",
        rounds=72,
        n_envs=128,
        n_steps=60,
        gamma={"bs": 0.7, "power": 0.0, "step": 0.5, "rung": 0.0},
        net_arch=(48, 48),
        learning_rate=2e-3,
        ent_coef={"bs": 0.2, "power": 0.15, "step": 0.4, "rung": 0.3},
    )
    return {
        "actor-critic": actor_critic,
        "dqn": replace(
            actor_critic,
            algorithm="dqn",
            double_q=False,
            exploration_eps=(0.6, 0.04),
            learning_rate=2e-3,
        ),
    }


def crowded(scenario: WildfireScenario) -> WildfireScenario:
    """With more fires, in an area grown to match."""
    ratio = CROWDED_FIRES / scenario.max_fires
    if ratio <= 1:
        return scenario
    side_m = max(*scenario.extent_m, 2 * scenario.reach_m * CROWDED_FIRES)
    changes = {
        "max_fires": CROWDED_FIRES,
        "area_m": (side_m, side_m),
        "bs": scenario.bs.model_copy(update={"start": None}),
        "ues": scenario.ues.model_copy(update={"count": None}),
        "arrivals": scenario.arrivals.model_copy(
            update={"per_slot": scenario.arrivals.per_slot * ratio}
        ),
    }
    return scenario.model_copy(update=changes)


class WildfireTask:
    """A rung earns its fire's QoE. A move or a power earns what it added to the expected QoE."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self._usual = scenario.model_copy(update={"fires": None})
        self._model = model_of(
            scenario,
            margin=SOFT_MARGIN,
            soft=True,
            headroom_weight=HEADROOM_WEIGHT,
            switching=SWITCHING,
        )
        self._levels = linear(np.array(scenario.ues.powers_dbm))

    def reset(self, draws: Draws) -> None:
        is_crowded = draws.episodes[0] // len(draws) % CROWDED_EVERY == 0
        self._simulator = WildfireSimulator(
            crowded(self._usual) if is_crowded else self._usual, draws
        )

    def step(self, choose: Chooser) -> Feedback:
        view = self._simulator.view()
        decision = Learned(self._simulator.scenario, choose).decide(view)
        outcome = self._simulator.step(decision.commands)
        rewards = self._expected_gains(view, decision) | {
            "rung": outcome.experience.by_fire + self._refund(view, decision)
        }
        return Feedback(
            {name: SCALES[name] * reward for name, reward in rewards.items()}, outcome.score
        )

    def _refund(self, view: View, decision: Decision) -> Floats:
        """Part of a switch's cost, since it is paid once and its gain lasts."""
        utilities = self._model.utilities
        change = np.abs(utilities[decision.commands.rungs] - utilities[view.last_rungs])
        return (1 - RUNG_SWITCHING) * SWITCH_WEIGHT * change * (view.last_rungs != NONE)

    def _expected_gains(self, view: View, decision: Decision) -> dict[str, Floats]:
        model = self._model
        places = streaming_places(view)
        powers_dbm = decision.commands.powers_dbm
        held = received_of(decision.held_gains_db, powers_dbm, view.streaming)
        unchanged = received_of(decision.held_gains_db, decision.powers_before_dbm, view.streaming)
        moved = received_of(decision.gains_db, powers_dbm, view.streaming)
        bs = np.zeros(len(places))
        sent = np.where(view.posts != NONE, view.posts // CREW, NONE)
        gains = linear(decision.bs_gains_db)
        for members, weight in ((places, 1 - FORESIGHT), (sent, FORESIGHT)):
            values, _ = with_inverting_powers(model, gains, members, view.last_rungs, self._levels)
            bs += weight * (values[:, 0] - values[:, 1])
        rewards = {
            "bs": bs,
            "power": contributions(model, held, unchanged, places, view.last_rungs),
            "step": contributions(model, moved, held, places, view.last_rungs),
        }
        fires = np.maximum(view.fires.burning.sum(axis=1), 1)
        return {name: (reward.T / fires).T for name, reward in rewards.items()}
