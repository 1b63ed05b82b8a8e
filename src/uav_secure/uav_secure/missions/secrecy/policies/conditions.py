"""How far a scenario may be from the one that a policy trained on. docs/training.md has the evidence."""

import math

from uav_secure.learning.ranges import Condition, Conditions, Range
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.environments import NAMED

# Every link loses 20 dB for a tenfold frequency, so a policy cannot tell that from more noise.
NOISE = "channel.noise_dbm + 20 log10(channel.frequency_hz / 5e9)"
LONGEST_STEP_M = 15.0
# What the team policy is trained across.
NOISE_DBM, FREQUENCY_HZ, SLOT_S, SPEED_MPS = (-120.0, -85.0), (9e8, 6e9), (0.5, 10.0), 15.0
ENVIRONMENTS = ("suburban", "urban", "dense_urban", "high_rise")
ALIKE = {"urban": ("urban", "dense_urban")}


def environment_name(scenario: SecrecyScenario) -> str:
    """Its name, or its constants if it has none."""
    constants = tuple(scenario.channel.environment.model_dump().values())
    return next((name for name, known in NAMED.items() if known == constants), str(constants))


def observation_of(scenario: SecrecyScenario) -> str:
    """The kind of policy that `train` makes: the one named, or else one that can serve."""
    if scenario.observation:
        return scenario.observation
    step_m = scenario.slot_s * max(uav.speed_mps for uav in scenario.uavs)
    doubted = scenario.hidden_eves or any(eve.within_m for eve in scenario.eves)
    if doubted or scenario.jammer.count != 1 or len(scenario.bobs) > 1 or step_m > LONGEST_STEP_M:
        return "team"
    return "site" if scenario.observes_site else "blind"


def _team_conditions(scenario: SecrecyScenario) -> Conditions:
    def spanning(value: float, least: float, most: float) -> Condition:
        """Some rounds of a training keep the scenario's own value."""
        return Condition(value, Range(min(value, least), max(value, most)))

    keys, name = scenario.channel, environment_name(scenario)
    traced = scenario.channel_model == "site"
    frequencies = (keys.frequency_hz,) * 2 if traced else FREQUENCY_HZ
    names = tuple(dict.fromkeys([*ENVIRONMENTS, name]))
    return {
        "channel.noise_dbm": spanning(keys.noise_dbm, *NOISE_DBM),
        "channel.frequency_hz": spanning(keys.frequency_hz, *frequencies),
        "channel.environment": Condition(name, Range(names=names)),
        "slot_s": spanning(scenario.slot_s, *SLOT_S),
        "alice.speed_mps": spanning(scenario.alice.speed_mps, 0, SPEED_MPS),
        "jammer.speed_mps": spanning(scenario.jammer.speed_mps, 0, SPEED_MPS),
    }


def conditions(scenario: SecrecyScenario, family: str) -> Conditions:
    """A policy that is given each option's secrecy bears more change than one that sees gains."""
    kind = observation_of(scenario) if family == "mission" else "blind"
    if kind == "team":
        return _team_conditions(scenario)
    keys, forecasts, count = scenario.channel, kind == "site", scenario.jammer.count
    noise_dbm = round(keys.noise_dbm + 20 * math.log10(keys.frequency_hz / 5e9), 1)
    quieter_db, louder_db = (23, 10) if forecasts else (8, 6)
    found = {NOISE: Condition(noise_dbm, Range(noise_dbm - quieter_db, noise_dbm + louder_db))}
    for name, uav in (("alice", scenario.alice), ("jammer", scenario.jammer)):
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
