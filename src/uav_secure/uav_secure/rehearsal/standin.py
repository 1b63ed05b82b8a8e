"""What the batched fleet does not yet tell of an episode's end."""

from enum import IntEnum
from types import SimpleNamespace
from typing import Any

import numpy as np


class Reason(IntEnum):
    NONE = 0
    OUT_OF_RANGE = 1
    WINDY = 2
    CLEARED = 3
    FAILED = 4
    BATTERY_LOW = 5
    BATTERY_EMPTY = 6

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


def finished(rollout: Any, simulator: Any) -> Any:
    fleet, recalls = simulator.fleet, simulator.fleet.conditions.recalls
    return SimpleNamespace(
        **vars(rollout),
        battery_left=fleet.battery_left.min(axis=1),
        crashes=(fleet.battery_left <= 0).sum(axis=1),
        left_why=np.where(fleet.in_mission, 0, np.where(recalls, recalls, Reason.BATTERY_LOW)),
    )
