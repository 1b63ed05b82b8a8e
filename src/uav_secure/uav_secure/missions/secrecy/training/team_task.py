"""Training the team policy, on a new kind of scenario in each round."""

import contextlib
import math
from dataclasses import replace
from functools import partial

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.flight.margins import require_room
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.keys import Eve, HiddenEves, RandomLayout, SecrecyFault
from uav_secure.missions.secrecy.policies import conditions
from uav_secure.missions.secrecy.policies.forecast import Forecast
from uav_secure.missions.secrecy.policies.goals import KEEP
from uav_secure.missions.secrecy.policies.radio_map import RadioMap
from uav_secure.missions.secrecy.policies.team import Choice, TeamLearned, scaled
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    JAMMER,
    Commands,
    SecrecyScene,
)
from uav_secure.missions.secrecy.world.layout import draw_layout, keep_apart, scattered
from uav_secure.radio.environments import Environment
from uav_secure.sites.ground import on_ground

HYPERPARAMETERS = Hyperparameters(
    "dqn",
    rounds=200,
    # A reward already spans the flight to come. The discount is for what later choices add to it.
    gamma=0.1,
    n_envs=24,
    n_steps=14,
    net_arch=(48, 32),
    learning_rate=4e-3,
    exploration_eps=(0.8, 0.25),
    gradient_steps=3,
    batch_size=1152,
    buffer_size=420_000,
    target_update_interval=50,
)
# This share of the rounds keeps the scenario's own radio, team and Eves.
OWN_SHARE = 0.15
# Of the others, these shares have wrong reports and GPS error, are among the site's buildings, and
# fly at other heights.
FAULTY_SHARE, SITE_SHARE, HEIGHTS_SHARE = 0.25, 0.3, 0.5
JAMMER_COUNTS = (0, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 6, 8)
# Episodes are short, so most begin with Alice this near to Bob.
CLOSE_SHARE, CLOSE_M = 0.75, 20.0
# The moments at which a reward judges a flight: how far it has come, the length of flight in whose
# time the Eves have walked, and the weight.
FLOWN_M, WALKED_M = (4.0, 12.0, 30.0, math.inf), (4.0, 12.0, 20.0, 28.0)
WEIGHTS = (0.12, 0.13, 0.15, 0.6)
TRUE_SPOTS = 80
# In slots. A longer wait for the next choice is cut short.
LONGEST_STEP = 4


def varied(scenario: SecrecyScenario, random: np.random.Generator) -> SecrecyScenario:
    """A scenario from the ranges that the policy is trained across, with a random layout."""

    def log_uniform(least: float, most: float) -> float:
        return math.exp(random.uniform(math.log(least), math.log(most)))

    layout = scenario.random_layout or RandomLayout(start_range_m=(10.0, random.uniform(60, 250)))
    own: dict[str, object] = {"random_layout": layout, "secret_rate": None}
    if random.random() < OWN_SHARE:
        return scenario.model_copy(update=own)
    changes = dict(own)
    radio = {
        "noise_dbm": random.uniform(*conditions.NOISE_DBM),
        "environment": Environment.model_validate(str(random.choice(conditions.ENVIRONMENTS))),
    }
    pace = {"speed_mps": log_uniform(1, min(conditions.SPEED_MPS, scenario.airframe.max_speed_mps))}
    heights: list[dict[str, object]] = [{}, {}]
    if scenario.channel_model == "statistical" and not scenario.needs_pilots:
        (low_m, high_m), lifted = conditions.heights_m(scenario), random.random() < HEIGHTS_SHARE
        if scenario.place.buildings and random.random() < SITE_SHARE:
            radio["model"], changes["margins"] = "site", "field"
            if lifted:
                uavs = scenario.alice, scenario.jammer
                heights = [{"height_range_m": (uav.height_m, high_m)} for uav in uavs]
        else:  # A traced channel would make its tables anew for each frequency.
            radio["frequency_hz"] = log_uniform(*conditions.FREQUENCY_HZ)
            if lifted:
                heights = [{"height_m": log_uniform(low_m, high_m)} for _ in heights]
    if random.random() < FAULTY_SHARE and not scenario.faults:
        errors = {"eve_error": random.uniform(1, 8), "gps": random.uniform(0.3, 2)}
        faults = ({kind: {"error_m": error_m}} for kind, error_m in errors.items())
        changes["faults"] = tuple(map(SecrecyFault.model_validate, faults))
    count, inner_m, kind = int(random.choice(JAMMER_COUNTS)), log_uniform(15, 60), random.random()
    hidden = HiddenEves(
        count=int(random.integers(1, 9)),
        range_m=(inner_m, inner_m + random.uniform(40, 160)),
        antenna_gain_db=random.uniform(0, 15),
    )
    changes |= {
        "channel": scenario.channel.model_copy(update=radio),
        "slot_s": round(log_uniform(*conditions.SLOT_S), 1),
        "alice": scenario.alice.model_copy(update=pace | heights[ALICE]),
        "jammer": scenario.jammer.model_copy(update=pace | heights[JAMMER] | {"count": count}),
        "eves": (scenario.eves or (Eve(at=scenario.bobs[0]),)) if kind < 0.7 else (),
        "hidden_eves": hidden if kind > 0.58 else None,
    }
    if not changes["hidden_eves"] and not layout.eves[0]:
        changes["random_layout"] = layout.model_copy(update={"eves": (1, max(layout.eves[1], 1))})
    return _with_room(scenario.model_copy(update=changes)) or scenario.model_copy(update=own)


def _with_room(scenario: SecrecyScenario) -> SecrecyScenario | None:
    """With only as many of its jammers as have a return height under the ceiling, if any has."""
    for count in range(scenario.jammer.count, -1, -1):
        jammer = scenario.jammer.model_copy(update={"count": count})
        fewer = scenario.model_copy(update={"jammer": jammer})
        with contextlib.suppress(BadInput):
            require_room(fewer, [uav.envelope for uav in fewer.uavs])
            return fewer
    return None


class TeamTask:
    """A `learning.task.Task`, of which a step is one choice of goals and the flight until the next.

    A choice earns what it adds to the secrecy of the flight to come, beside keeping the goal. That is
    worked out from the truth: where the Eves really are and will walk, reported or not, and where
    the GPS error really puts each UAV. For hidden Eves it is a mean over other spots than the policy's.
    """

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._given = scenario

    def reset(self, draws: Draws) -> None:
        random = np.random.default_rng([draws.seed, int(draws.episodes[0])])
        self._scenario = scenario = varied(self._given, random)
        layout = draw_layout(scenario, draws)
        starts, extent_m = layout.starts.copy(), np.array(scenario.extent_m)
        pick, reach, turn = draws.uniform("close start", 3, 1).transpose(1, 0, 2)
        close = scattered(layout.bob[:, :2], reach * CLOSE_M, turn, extent_m)[:, 0]
        starts[:, ALICE, :2] = np.where(pick < CLOSE_SHARE, close, starts[:, ALICE, :2])
        starts[:, ALICE, 2] = scenario.alice.height_m
        starts[:, ALICE] = on_ground(scenario.place, starts[:, ALICE])
        keep_apart(starts, scenario)
        self._scene = SecrecyScene(scenario, draws, replace(layout, starts=starts))
        self._simulator = self._scene.simulator()
        self._policy: TeamLearned | None = None
        self._radio_map = RadioMap(scenario, TRUE_SPOTS)

    def step(self, choose: Chooser) -> Feedback:
        simulator, view = self._simulator, self._simulator.view()
        if self._policy is None:
            self._policy = TeamLearned(self._scenario, choose)
            self._policy.begin(view)
        policy, view = self._policy, self._policy.tracked(view)
        choice = policy.choice(view, policy.goals)
        rewards = self._rewards(policy, choice, view)
        policy.adopt(choice.goals, view.slot)
        # Until the last slot the powers do not matter, since nothing is learned from them.
        loudest = np.tile([uav.peak_dbm for uav in self._scenario.uavs], (len(view.bob), 1))
        for _ in range(min(policy.period, LONGEST_STEP) - 1):
            simulator.step(Commands(policy.velocities(policy.tracked(simulator.view())), loudest))
        commands = policy.commands(policy.tracked(simulator.view()))
        return Feedback(rewards, simulator.step(commands).score)

    def _truth_after(self, view: View, slots: float) -> View:
        """The belief, with the Eves who are not hidden where they will truly be."""
        time_s, truth = (view.slot + slots) * self._scenario.slot_s, self._scene.true_eves
        eves, listed = truth.at(time_s), self._scene.layout.present.shape[1]
        hidden = self._scenario.hidden_eves.count if self._scenario.hidden_eves else 0
        others = np.r_[:listed, listed + hidden : eves.present.shape[1]]
        return replace(view, eves=eves.taken(others, 1), channel=self._scene.true_channel)

    def _rewards(self, policy: TeamLearned, choice: Choice, view: View) -> dict[str, Floats]:
        scenario, jammer, taken = self._scenario, choice.jammer, choice.taken
        errors_m, flights = view.positions - self._simulator.fleet.positions, []
        for uav, each in enumerate(choice.flights):
            # The goal that it had and the one that it took; for the jammer, also its best had Alice
            # kept hers, and its best with her new one, so that neither earns the other's gain.
            options = [0 * taken[uav]] + [taken[uav]] * (uav in (ALICE, jammer))
            if uav and uav == jammer:
                options += [
                    choice.partners[KEEP],
                    choice.partners[taken[ALICE], np.arange(len(view.bob))],
                ]
            some, error_m = each.taken(np.array(options)), errors_m[:, uav]
            flights.append(replace(some, place=some.place - error_m, goals=some.goals - error_m))
        moments = []
        for flown_m, walked_m in zip(FLOWN_M, WALKED_M, strict=True):
            flown = policy.slots_for(flown_m) if flown_m < math.inf else math.inf
            walked = max(policy.slots_for(walked_m), policy.period * (flown >= policy.period))
            moments.append((flown, self._truth_after(view, walked)))
        forecast = partial(Forecast, scenario, spots=TRUE_SPOTS, radio_map=self._radio_map)
        outlook = policy.outlook(moments, flights, jammer, forecast)
        kept, moved = policy.worth(view, outlook, WEIGHTS, flights, jammer)
        gains = {"alice": moved[0] - kept[0]}
        if jammer:
            gains = {"alice": moved[3] - kept[2], "jammer": moved[1] - moved[0]}
        return {role: scaled(gain)[:, None] for role, gain in gains.items()}
