"""How far a scenario may be from the one that a policy trained on. docs/training.md has the evidence."""

import math

from uav_secure.learning.ranges import Condition, Conditions, Range
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.environments import NAMED

# Every link loses 20 dB for a tenfold frequency, so a policy cannot tell that from more noise.
NOISE = "channel.noise_dbm + 20 log10(channel.frequency_hz / 5e9)"
LONGEST_STEP_M = 15.0
ALIKE = {"urban": ("urban", "dense_urban")}


def environment_name(scenario: SecrecyScenario) -> str:
    """Its name, or its constants if it has none."""
    constants = tuple(scenario.channel.environment.model_dump().values())
    return next((name for name, known in NAMED.items() if known == constants), str(constants))


def conditions(scenario: SecrecyScenario, family: str) -> Conditions:
    """A policy that is given each option's secrecy bears more change than one that sees gains."""
    keys, forecasts = scenario.channel, family == "mission" and scenario.observes_site
    noise_dbm = round(keys.noise_dbm + 20 * math.log10(keys.frequency_hz / 5e9), 1)
    quieter_db, louder_db = (23, 10) if forecasts else (8, 6)
    found = {NOISE: Condition(noise_dbm, Range(noise_dbm - quieter_db, noise_dbm + louder_db))}
    for name, uav in (("alice", scenario.alice), ("jammer", scenario.jammer)):
        step_m = uav.speed_mps * scenario.slot_s
        served = Range(most=max(step_m, LONGEST_STEP_M))
        found[f"{name}.speed_mps * slot_s"] = Condition(step_m, served)
    if not forecasts:
        name = environment_name(scenario)
        found["channel.environment"] = Condition(name, Range(names=ALIKE.get(name, (name,))))
    return found
