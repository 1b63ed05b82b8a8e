"""When a guard takes a vehicle out of its mission."""

from typing import Annotated

from pydantic import Field

from uav_secure.core.schema import Section


class Failsafes(Section):
    hold_s: Annotated[float, Field(ge=0, le=3600)] = 5.0
    """How long a vehicle waits for a lost input before it returns."""
    battery_reserve: Annotated[float, Field(ge=0, lt=1)] = 0.15
    """The share of the battery to land with."""
    lost_s: Annotated[float, Field(ge=1, le=3600)] = 120.0
    """How long the flight waits for word from a vehicle before it gives it up."""
    off_pad_m: Annotated[float, Field(ge=1, le=100)] = 5.0
    """How far from its pad an autopilot may place itself before take-off."""
    aircraft_apart_m: Annotated[float, Field(ge=1, le=100)] = 8.0
    """The least horizontal separation under field margins, if `separation_m` is less."""
    off_people_m: Annotated[float, Field(ge=1, le=500)] = 10.0
    """How far vehicles stay from the scenario's people under field margins, horizontally."""
    return_step_m: Annotated[float, Field(ge=1, le=50)] = 4.0
    """Between the return heights of one vehicle and the next."""
