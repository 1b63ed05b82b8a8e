"""The part of a long watch that is flown to check its rehearsal: up to the first relief."""

import math

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions import changed, mission_of
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import fault_names

FILE = "excerpt.yaml"
# A mission that is no longer than this is flown whole.
WHOLE_S = 1200.0
# The new holder is watched at its post for this long.
AFTER_S = 30.0


def excerpt_of(scenario: Scenario, first_relief_s: Floats) -> Scenario | None:
    """Its start, with the same faults and launches. None if that would be most of the mission.

    `first_relief_s` is of the episodes that are to be flown, and NaN for one that has none.
    """
    staffing, whole_s = mission_of(scenario).staffing, scenario.slots * scenario.slot_s
    end_s = np.nan_to_num(first_relief_s, nan=WHOLE_S).max() + AFTER_S
    if not staffing or whole_s <= WHOLE_S or end_s > whole_s / 2:
        return None
    # Draws are keyed by name, and a repeated name's number would shift.
    named = zip(scenario.faults, fault_names(scenario.faults), strict=True)
    faults = [fault.model_dump(mode="json") | {"name": name} for fault, name in named]
    slots = math.ceil(end_s / scenario.slot_s)
    short = changed(scenario, {"slots": slots, "faults": faults, **staffing(scenario).open_ended})
    # What would begin after its end is left out, as a scenario that lists such things is refused.
    late = {one.key.rpartition(".")[0] for one in short.idle_keys() if one.cause == "slots"}
    keys = short.model_dump(mode="json")
    lists = {item.partition(".")[0] for item in late}
    return changed(
        short,
        {
            key: [one for n, one in enumerate(keys[key]) if f"{key}.{n}" not in late]
            for key in lists
        },
    )
