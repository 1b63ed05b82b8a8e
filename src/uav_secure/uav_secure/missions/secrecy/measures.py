"""What the secrecy mission's requirements are measured on."""

import re

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.base import Table
from uav_secure.missions.measuring import Measure, spells
from uav_secure.missions.secrecy.scenario import SecrecyScenario

COLUMNS = re.compile(r"(alice|bob)_[xy]|alice_dbm|secrecy")
ON_STATION_M = 50.0
MEASURES = {
    "secrecy": Measure("Secrecy", "bit/s/Hz", "the time on station"),
    "exposure_s": Measure(
        "Longest spell of transmitting with no secrecy", "s", "episodes", watched=True
    ),
}


def measure(scenario: SecrecyScenario, table: Table) -> dict[str, Floats]:
    range_m = np.hypot(table["alice_x"] - table["bob_x"], table["alice_y"] - table["bob_y"])
    arrived = np.maximum.accumulate(range_m <= ON_STATION_M, axis=1)
    # Leaving early, or never arriving, must not shorten the time that counts.
    counted = arrived | ~arrived[:, -1:]
    exposed = np.isfinite(table["alice_dbm"]) & (table["secrecy"] <= 0)
    return {
        "secrecy": np.where(counted, table["secrecy"], np.nan),
        "exposure_s": spells(exposed).max(axis=1, keepdims=True) * scenario.slot_s,
    }


def unassessed(scenario: SecrecyScenario) -> list[str]:
    lines = [
        "Eves other than those of the scenario and its faults; the coverage maps show where one could listen."
    ]
    if scenario.channel_model == "site":
        return [*lines, "Signals that pass through walls, and vehicles and crowds in the street."]
    return [*lines, "What the site's buildings do to the radio: this channel does not know them."]
