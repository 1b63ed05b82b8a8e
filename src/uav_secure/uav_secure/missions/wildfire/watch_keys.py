"""The keys of a long watch, in which aircraft relieve one another. docs/watch.md explains each."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from uav_secure.core.schema import KeyProblem, Point, Section
from uav_secure.scenario.base import IdleKey

MAX_BS_AIRCRAFT = 4
Seconds = Annotated[float, Field(ge=0, le=86_400)]


class Mast(Section):
    """A receiver on the ground, in place of a flying BS."""

    at: Point | None = None
    """None is among the pads, at `bs.start`."""
    height_m: Annotated[float, Field(ge=1.5, le=100)] = 10.0


class Watch(Section):
    """Aircraft with no post wait on the ground, and relieve those whose batteries run down."""

    bs_aircraft: Annotated[int, Field(ge=1, le=MAX_BS_AIRCRAFT)] = 2
    """How many aircraft take turns as the BS."""
    mast: Mast | None = None
    battery_change_s: Seconds = 120.0
    """From when an aircraft is down and a charged battery is to hand, until it can fly again."""
    batteries: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """With those in the aircraft. None is as many as it takes."""
    charge_s: Annotated[float, Field(ge=60, le=86_400)] | None = None
    """To charge an empty battery. None if there is no charger."""
    overlap_s: Seconds = 30.0
    """A relief is launched to arrive this long before the aircraft on station must leave."""
    open_ended: bool = False
    """Reliefs are planned as if the watch went on past its last slot."""

    @property
    def bs_names(self) -> tuple[str, ...]:
        if self.mast:
            return ()
        return (
            ("bs",) if self.bs_aircraft == 1 else tuple(f"bs{n}" for n in range(self.bs_aircraft))
        )

    def require_fit(self, scenario: Any) -> None:
        aircraft = len(scenario.vehicle_names)
        if self.batteries is not None and self.batteries < aircraft:
            remedy = f"raise it to {aircraft} or more"
            raise KeyProblem("watch.batteries", f"each aircraft starts with one of them; {remedy}")
        if self.mast and self.mast.at:
            scenario.require_inside("watch.mast.at", self.mast.at)

    def idle_keys(self, scenario: Any) -> Iterator[IdleKey]:
        if self.mast:
            for key in ("watch.bs_aircraft", "bs.height_m", "bs.speed_mps"):
                yield IdleKey(key, "watch.mast", "no BS flies beside a mast; remove one of them")
        if scenario.dispatch == "instant":
            yield IdleKey("dispatch", "watch", "in a watch every aircraft flies to its post")
        if scenario.motion == "instant":
            yield IdleKey("motion", "watch", "in a watch every aircraft lags")
