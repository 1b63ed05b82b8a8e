"""Constants of the air-to-ground model (Al-Hourani, Kandeepan and Lardner, 2014)."""

from typing import Any

from pydantic import model_validator

from uav_secure.core.errors import suggestion
from uav_secure.core.schema import Decibels, Positive, Section

NAMED = {
    "suburban": (4.88, 0.43, 0.1, 21.0),
    "urban": (9.61, 0.16, 1.0, 20.0),
    "dense_urban": (12.08, 0.11, 1.6, 23.0),
    "high_rise": (27.23, 0.08, 2.3, 34.0),
    # No excess loss with a line of sight or without, so the chance of one does not matter.
    "free_space": (1.0, 1.0, 0.0, 0.0),
}


class Environment(Section):
    """Given as one of the names, or constant by constant; one left out is the urban one."""

    a: Positive = NAMED["urban"][0]
    b: Positive = NAMED["urban"][1]
    eta_los_db: Decibels = NAMED["urban"][2]
    eta_nlos_db: Decibels = NAMED["urban"][3]

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value not in NAMED:
            raise ValueError(f"no environment is named '{value}'; {suggestion(value, NAMED)}")
        return dict(zip(cls.model_fields, NAMED[value], strict=True))
