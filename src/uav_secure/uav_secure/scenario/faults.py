"""The keys of a scenario's faults and of its control station."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_serializer, model_validator

from uav_secure.core.errors import suggestion
from uav_secure.core.schema import KeyProblem, NonNegative, Point, Positive, Section

MAX_FAULTS = 64


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("write the least first, then the most")
    return span


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Share = Annotated[float, Field(ge=0, le=1)]
# One number, or the least and the most of a uniform draw for each episode.
Span = Annotated[tuple[NonNegative, NonNegative], BeforeValidator(_pair), AfterValidator(_ordered)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]


class Wind(Section):
    speed_mps: Span
    from_deg: Span = (0.0, 360.0)
    """Where it blows from, clockwise from north."""
    gust_mps: Annotated[float, Field(ge=0, le=30)] = 0.0
    """The standard deviation along the wind; across it, half of that."""

    @model_validator(mode="after")
    def _earthly(self) -> Self:
        if self.speed_mps[1] > 40:
            raise KeyProblem("speed_mps", "lower it to 40")
        return self


class Aimed(Section):
    vehicle: Names | None = None
    """Of several, one is drawn for each episode. None is every vehicle."""


class GpsError(Aimed):
    error_m: Annotated[float, Field(gt=0, le=100)]
    """The standard deviation east and north."""
    vertical_m: Annotated[float, Field(ge=0, le=100)] | None = None
    """The standard deviation in height. None is half of `error_m`, as a barometer steadies it."""

    @property
    def errors_m(self) -> tuple[float, float, float]:
        """The standard deviations east, north and up."""
        up_m = self.error_m / 2 if self.vertical_m is None else self.vertical_m
        return self.error_m, self.error_m, up_m


class Messages(Aimed):
    loss: Share = 0.0
    delay_s: NonNegative = 0.0


class Failure(Aimed):
    vehicle: Names


class WeakBattery(Aimed):
    share: Share
    """Of a sound battery's capacity."""


class Fault(Section):
    """When it acts, and one effect. A mission adds effects of its own."""

    name: Annotated[str, Field(min_length=1, max_length=60)] | None = None
    start_s: Span = (0.0, 0.0)
    duration_s: Span | None = None
    chance: Share = 1.0

    wind: Wind | None = None
    gps: GpsError | None = None
    messages: Messages | None = None
    failure: Failure | None = None
    weak_battery: WeakBattery | None = None
    clear_airspace: Section | None = None

    @classmethod
    def kinds(cls) -> list[str]:
        timing = ("name", "start_s", "duration_s", "chance")
        return [key for key in cls.model_fields if key not in timing]

    @property
    def kind(self) -> str:
        return next(kind for kind in self.kinds() if getattr(self, kind) is not None)

    @property
    def effect(self) -> Any:
        return getattr(self, self.kind)

    @model_validator(mode="before")
    @classmethod
    def _bare_effect(cls, keys: Any) -> Any:
        """`- clear_airspace` and `- clear_airspace:` both mean it with no keys."""
        if isinstance(keys, str):
            keys = {keys: None}
        if not isinstance(keys, dict):
            return keys
        return {k: {} if v is None and k in cls.kinds() else v for k, v in keys.items()}

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        given = [kind for kind in self.kinds() if getattr(self, kind) is not None]
        if len(given) > 1:
            raise KeyProblem(given[1], f"a fault has one effect; begin a new item after {given[0]}")
        if not given:
            raise ValueError(f"give it one of {', '.join(self.kinds())}")
        return self

    @model_serializer(mode="wrap")
    def _without_other_effects(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}

    def require_fit(self, scenario: Any) -> None:
        """Raises a KeyProblem whose key is dotted from this fault."""
        names = scenario.vehicle_names
        for name in getattr(self.effect, "vehicle", None) or ():
            if name not in names:
                remedy = suggestion(name, names)
                raise KeyProblem(f"{self.kind}.vehicle", f"no '{name}' flies here; {remedy}")
        if self.messages and self.messages.delay_s >= scenario.slot_s:
            remedy = f"keep it under {scenario.slot_s:g} s, and count later ones in loss"
            raise KeyProblem("messages.delay_s", f"the next slot's would overtake them; {remedy}")
        if self.weak_battery and scenario.airframe.battery_wh is None:
            raise KeyProblem("weak_battery", "the battery is unlimited; set airframe.battery_wh")


def fault_names(faults: Sequence[Fault]) -> list[str]:
    """A fault with no name takes its kind's, and a repeated name gets a number."""
    names: list[str] = []
    for fault in faults:
        stem = name = fault.name or fault.kind.replace("_", " ")
        number = 1
        while name in names:
            number += 1
            name = f"{stem} {number}"
        names.append(name)
    return names


class ControlStation(Section):
    at: Point
    command_range_m: Positive | None = None
    """A vehicle farther off than this goes home. Terrain shortens it. None is no limit in the open."""
    backhaul_range_m: Positive | None = None
    """While Alice or the BS is farther off than this, nothing is delivered."""
    height_m: Annotated[float, Field(ge=1.5, le=500)] = 3.0
    """Of its antenna above the ground, on a site that has terrain."""
    frequency_hz: Annotated[float, Field(ge=1e7, le=3e11)] = 900e6
    """Of both links, on a site that has terrain. The lower it is, the better they bend."""
