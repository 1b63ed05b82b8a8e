"""How far a scenario may be from the one that a policy trained on. docs/training.md has the evidence."""

import math

import numpy as np

from uav_secure.learning.ranges import Condition, Conditions, Range
from uav_secure.missions.secrecy.keys import LOWEST_M, RELEASED_SITE
from uav_secure.missions.secrecy.link import channel_of
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.environments import NAMED

# Every link loses 20 dB for a tenfold frequency, so a policy cannot tell that from more noise.
NOISE = "channel.noise_dbm + 20 log10(channel.frequency_hz / 5e9)"
MORE_LOSS = "channel: its loss from Alice to the ground, in dB over the statistical model's"
LONGEST_STEP_M = 15.0
# The heights that a policy for one pair serves, as shares of those that it trained at.
HEIGHT_SHARES = {"alice": (2 / 3, 7), "jammer": (1 / 4, 6)}
# What the team policy is trained across.
NOISE_DBM, FREQUENCY_HZ, SLOT_S, SPEED_MPS = (-120.0, -85.0), (9e8, 6e9), (0.5, 10.0), 15.0
ENVIRONMENTS = ("suburban", "urban", "dense_urban", "high_rise")
ALIKE = {"urban": ("urban", "dense_urban")}


def environment_name(scenario: SecrecyScenario) -> str:
    """Its name, or its constants if it has none."""
    constants = tuple(scenario.channel.environment.model_dump().values())
    return next((name for name, known in NAMED.items() if known == constants), str(constants))


def heights_m(scenario: SecrecyScenario) -> tuple[float, float]:
    """The least and the most height above the ground that the team policy is trained across."""
    return LOWEST_M, scenario.ceiling_m - 1


def observation_of(scenario: SecrecyScenario) -> str:
    """The kind of policy that `train` makes: the one named, or else one that can serve."""
    if scenario.observation:
        return "team" if scenario.observation == "site" else scenario.observation
    step_m = scenario.slot_s * max(uav.speed_mps for uav in scenario.uavs)
    doubted = scenario.hidden_eves or any(eve.within_m for eve in scenario.eves)
    is_pair = scenario.jammer.count == 1 and len(scenario.bobs) == 1
    in_the_open = not (
        scenario.is_site_bound or scenario.channel.measured or scenario.place.terrain
    )
    return (
        "blind" if is_pair and in_the_open and not doubted and step_m <= LONGEST_STEP_M else "team"
    )


def _spanning(value: float, least: float, most: float) -> Condition:
    """Some rounds of a training keep the scenario's own value."""
    return Condition(value, Range(min(value, least), max(value, most)))


def _team_conditions(scenario: SecrecyScenario) -> Conditions:
    """It asks the believed channel about each place, so it serves any model of that."""
    keys, name = scenario.channel, environment_name(scenario)
    varies = scenario.channel_model == "statistical" and not scenario.needs_pilots
    frequencies = FREQUENCY_HZ if varies else (keys.frequency_hz,) * 2
    names = tuple(dict.fromkeys([*ENVIRONMENTS, name]))
    found = {
        "channel.noise_dbm": _spanning(keys.noise_dbm, *NOISE_DBM),
        "channel.frequency_hz": _spanning(keys.frequency_hz, *frequencies),
        "channel.environment": Condition(name, Range(names=names)),
        "slot_s": _spanning(scenario.slot_s, *SLOT_S),
    }
    for role, uav in (("alice", scenario.alice), ("jammer", scenario.jammer)):
        found[f"{role}.speed_mps"] = _spanning(uav.speed_mps, 0, SPEED_MPS)
        found[f"{role}.height_m"] = _spanning(uav.height_m, *heights_m(scenario))
    return found


def _more_loss_db(scenario: SecrecyScenario) -> float:
    """What a fitted channel or a user's loses beyond the statistical one, straight down from Alice."""
    if scenario.channel_model in ("statistical", "site"):
        return 0.0
    ends = np.array([[0, 0, scenario.alice.height_m]], float), np.zeros((1, 3))
    own, usual = (channel_of(scenario, model).loss_db(*ends) for model in (None, "statistical"))
    return float((own - usual)[0])


def conditions(scenario: SecrecyScenario, family: str) -> Conditions:
    """A policy that is given each option's secrecy bears more change than one that sees gains."""
    kind = observation_of(scenario) if family == "mission" else "blind"
    if kind == "team":
        return _team_conditions(scenario)
    keys, forecasts, count = scenario.channel, kind == RELEASED_SITE, scenario.jammer.count
    found = {
        "channel.measured": Condition.exactly("a fit" if keys.measured else "none"),
        "terrain": Condition.exactly("hills" if scenario.place.terrain else "none"),
    }
    noise_dbm = round(keys.noise_dbm + 20 * math.log10(keys.frequency_hz / 5e9), 1)
    quieter_db, louder_db = (23, 10) if forecasts else (8, 6)
    found[NOISE] = Condition(noise_dbm, Range(noise_dbm - quieter_db, noise_dbm + louder_db))
    more_db = round(_more_loss_db(scenario), 1)
    found[MORE_LOSS] = Condition(more_db, Range(more_db - quieter_db, more_db + louder_db))
    for name, uav in (("alice", scenario.alice), ("jammer", scenario.jammer)):
        lowest_m, highest_m = (share * uav.height_m for share in HEIGHT_SHARES[name])
        if forecasts:  # It was trained at every height of its range.
            lowest_m, highest_m = min(lowest_m, uav.heights_m[0]), max(highest_m, uav.heights_m[1])
        found[f"{name}.height_m"] = Condition(uav.height_m, Range(lowest_m, highest_m))
        step_m = uav.speed_mps * scenario.slot_s
        served = Range(most=max(step_m, LONGEST_STEP_M))
        found[f"{name}.speed_mps * slot_s"] = Condition(step_m, served)
    found["jammer.count"] = Condition(count, Range(count, count))
    if not forecasts:
        hidden = scenario.hidden_eves.count if scenario.hidden_eves else 0
        found["hidden_eves.count"] = Condition(hidden, Range(0, hidden))
        name = environment_name(scenario)
        found["channel.environment"] = Condition(name, Range(names=ALIKE.get(name, (name,))))
    return found
