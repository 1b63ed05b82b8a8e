"""When a guard takes a vehicle out of its mission."""

from typing import Annotated

from pydantic import Field

from uav_secure.schema import Section


class Failsafes(Section):
    hold_s: Annotated[float, Field(ge=0, le=3600)] = 5.0
    """How long a vehicle waits for a lost input before it returns."""
    battery_reserve: Annotated[float, Field(ge=0, lt=1)] = 0.15
    """The share of the battery to land with."""
