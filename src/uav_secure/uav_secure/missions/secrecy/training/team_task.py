"""Training the team policy, on a new kind of scenario in each round."""

import math
from dataclasses import replace

import numpy as np

from uav_secure.core.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.policies import conditions
from uav_secure.missions.secrecy.policies.forecast import Trial
from uav_secure.missions.secrecy.policies.lookahead import later
from uav_secure.missions.secrecy.policies.team import TeamLearned, alice_arrived
from uav_secure.missions.secrecy.scenario import Eve, HiddenEves, RandomLayout, SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    JAMMER,
    Commands,
    SecrecyScene,
    resting_places,
)
from uav_secure.missions.secrecy.world.layout import draw_layout, keep_apart, scattered
from uav_secure.radio.environments import Environment

HYPERPARAMETERS = Hyperparameters(
    "dqn",
    rounds=280,
    gamma=0.75,
    n_envs=16,
    n_steps=20,
    net_arch=(48, 32),
    exploration_eps=(0.6, 0.1),
    gradient_steps=2,
    batch_size=640,
    buffer_size=300_000,
    target_update_interval=50,
)
# This share of the rounds keeps the scenario's own radio, team and Eves.
OWN_SHARE = 0.15
JAMMER_COUNTS = (0, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 6, 8)
# Episodes are short, so most begin with Alice this near to Bob.
CLOSE_SHARE, CLOSE_M = 0.75, 20.0
APPROACH_PER_SLOT = 0.6
MOST_GAIN = 6.0


def varied(scenario: SecrecyScenario, random: np.random.Generator) -> SecrecyScenario:
    """A scenario from the ranges that the policy is trained across, with a random layout."""

    def log_uniform(least: float, most: float) -> float:
        return math.exp(random.uniform(math.log(least), math.log(most)))

    layout = scenario.random_layout or RandomLayout(start_range_m=(10.0, random.uniform(60, 250)))
    changes: dict[str, object] = {"random_layout": layout, "secret_rate": None}
    if random.random() < OWN_SHARE:
        return scenario.model_copy(update=changes)
    radio = {
        "noise_dbm": random.uniform(*conditions.NOISE_DBM),
        "environment": Environment.model_validate(str(random.choice(conditions.ENVIRONMENTS))),
    }
    if scenario.channel_model != "site":  # Its tables are made anew for each frequency.
        radio["frequency_hz"] = log_uniform(*conditions.FREQUENCY_HZ)
    speed = {
        "speed_mps": log_uniform(1, min(conditions.SPEED_MPS, scenario.airframe.max_speed_mps))
    }
    count, inner_m, kind = int(random.choice(JAMMER_COUNTS)), log_uniform(15, 60), random.random()
    hidden = HiddenEves(
        count=int(random.integers(1, 9)),
        range_m=(inner_m, inner_m + random.uniform(40, 160)),
        antenna_gain_db=random.uniform(0, 15),
    )
    changes |= {
        "channel": scenario.channel.model_copy(update=radio),
        "slot_s": round(log_uniform(*conditions.SLOT_S), 1),
        "alice": scenario.alice.model_copy(update=speed),
        "jammer": scenario.jammer.model_copy(update=speed | {"count": count}),
        "eves": (scenario.eves or (Eve(at=scenario.bobs[0]),)) if kind < 0.7 else (),
        "hidden_eves": hidden if kind > 0.58 else None,
    }
    if not changes["hidden_eves"] and not layout.eves[0]:
        changes["random_layout"] = layout.model_copy(update={"eves": (1, max(layout.eves[1], 1))})
    return scenario.model_copy(update=changes)


class TeamTask:
    """A `learning.task.Task`. A step earns what it added to the expected secrecy, had the others
    hovered, and a little for nearing a distant station. Its value is the sum of that over the slots
    to come.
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
        keep_apart(starts, scenario)
        self._simulator = SecrecyScene(scenario, draws, replace(layout, starts=starts)).simulator()
        self._policy: TeamLearned | None = None

    def step(self, choose: Chooser) -> Feedback:
        scenario, view = self._scenario, self._simulator.view()
        self._policy = policy = self._policy or TeamLearned(scenario, choose)
        rest, episodes = resting_places(scenario, view), np.arange(len(view.bob))
        stations, view = policy.stations(view, rest), later(scenario, view, 1)
        forecast, options, chosen = policy.choices(view, stations)
        outcome = self._simulator.step(Commands(*policy.outcome(view, forecast, options, chosen)))

        flown = np.stack([rest, resting_places(scenario, self._simulator.view())])
        trial = Trial(forecast, list(np.moveaxis(flown, 2, 0)), 0)
        rewards = np.empty((len(episodes), len(options), 1))
        for uav, (each, taken) in enumerate(zip(options, chosen, strict=True)):
            stayed, moved = trial.margins(uav, policy.levels_apart)
            gain = (each.per_bit * (moved - stayed)).clip(-MOST_GAIN, MOST_GAIN)
            approach = each.approach[taken, episodes]
            # On her way Alice may have to pass an Eve, and should not be taught to shy away.
            rewards[:, uav, 0] = gain * alice_arrived(scenario, view) + APPROACH_PER_SLOT * approach
        return Feedback({"alice": rewards[:, ALICE], "jammer": rewards[:, JAMMER:]}, outcome.score)
