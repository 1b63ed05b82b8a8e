"""What the wildfire mission's requirements are measured on."""

import re

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.base import Table
from uav_secure.missions.measuring import Measure, spells
from uav_secure.missions.wildfire.scenario import WildfireScenario

COLUMNS = re.compile(r"fire\d+_(id|seen_bps)|qoe")
# A fire that burns for less of an episode than this may be out before any UE can reach it.
REACHABLE_S = 120.0
MEASURES = {
    "qoe": Measure("QoE", "", "the time with a fire"),
    "seen_bps": Measure("A fire's best picture", "bit/s", "the fires"),
    "unwatched_s": Measure("Longest spell of a fire unwatched", "s", "the fires", watched=True),
}


def measure(scenario: WildfireScenario, table: Table) -> dict[str, Floats]:
    ids, seen_bps = (
        np.stack([table[f"fire{place}_{name}"] for place in range(scenario.max_fires)], axis=1)
        for name in ("id", "seen_bps")
    )
    burning = np.isfinite(ids)
    fires = np.nonzero(burning)[0], ids[burning].astype(int)
    shape = len(ids), fires[1].max(initial=0) + 1
    best_bps, unwatched_s, burnt_s = np.full(shape, np.nan), np.full(shape, np.nan), np.zeros(shape)
    newly_lit = np.diff(ids, axis=-1, prepend=np.nan) != 0
    np.fmax.at(best_bps, fires, seen_bps[burning])
    np.fmax.at(unwatched_s, fires, spells(seen_bps == 0, newly_lit)[burning] * scenario.slot_s)
    np.add.at(burnt_s, fires, scenario.slot_s)
    long_enough = burnt_s >= min(REACHABLE_S, scenario.slots * scenario.slot_s)
    return {
        "qoe": np.where(burning.any(axis=1), table["qoe"], np.nan),
        "seen_bps": np.where(long_enough, best_bps, np.nan),
        "unwatched_s": unwatched_s,
    }


def unassessed(scenario: WildfireScenario) -> list[str]:
    return [
        "Fire spread, and a fire's heat and updraught.",
        "What smoke, trees and buildings do to the radio and to the picture.",
    ]
