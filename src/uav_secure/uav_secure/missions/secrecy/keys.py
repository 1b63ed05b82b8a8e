"""The sections of a secrecy scenario, each with the checks that need no other."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, model_validator

from uav_secure.core.schema import (
    Decibels,
    KeyProblem,
    NonNegative,
    Point,
    Positive,
    PowerLevel,
    Section,
)
from uav_secure.flight.vehicle import Envelope
from uav_secure.missions.channel_keys import ChannelKeys
from uav_secure.plugins import or_plugin
from uav_secure.radio.environments import Environment
from uav_secure.scenario.faults import Fault, Span
from uav_secure.scenario.requirements import Requirement, Requirements

MAX_EVES, MAX_JAMMERS, MAX_BOBS = 64, 8, 8
# Over the heads of people and under no roof.
LOWEST_M = 5.0
# How near her end Alice must finish, unless a requirement says otherwise.
END_WITHIN_M = 5.0
# The `observation` of a stored site policy of release 0.1.0. In a scenario, `site` now trains `team`.
RELEASED_SITE = "released_site"
COLOURS = {"alice": "#1f6fd0", "jammer": "#f08c00", "bob": "#1a9850", "eve": "#d7263d"}
EveCount = Annotated[int, Field(ge=0, le=MAX_EVES)]


def colour_of(name: str) -> str:
    """That of a UAV or a person, whatever their number."""
    return COLOURS[name.rstrip("0123456789")]


class Uav(Section):
    """Alice or a jammer."""

    start: Point
    height_m: Positive
    height_range_m: tuple[Positive, Positive] | None = None
    """Lets it climb and descend. None holds it at `height_m`."""
    speed_mps: Positive = 2.0
    powers_dbm: Annotated[tuple[PowerLevel, ...], Field(min_length=1, max_length=32)]

    @property
    def heights_m(self) -> tuple[float, float]:
        return self.height_range_m or (self.height_m, self.height_m)

    @property
    def peak_dbm(self) -> float:
        """The most that it sends in any slot."""
        return max((dbm for dbm in self.powers_dbm if dbm is not None), default=-math.inf)

    @property
    def envelope(self) -> Envelope:
        """What its policy may ask of it."""
        return Envelope(*self.heights_m, self.speed_mps, self.peak_dbm)

    @model_validator(mode="after")
    def _starts_in_range(self) -> Self:
        low, high = self.heights_m
        if low > high:
            raise KeyProblem("height_range_m", "write the least first, then the most")
        if not low <= self.height_m <= high:
            raise KeyProblem("height_m", f"keep it within height_range_m, {low:g} to {high:g} m")
        return self


class Alice(Uav):
    """She may have to finish at a given place, and to keep to a mean power."""

    end: Point | None = None
    mean_dbm: Decibels | None = None
    """The most that her power may be, averaged in watts over all slots."""
    peak_to_mean: Annotated[float, Field(ge=1)] | None = None
    """A limit on her power in any slot, as a multiple of that mean."""

    @property
    def peak_dbm(self) -> float:
        if self.mean_dbm is None or self.peak_to_mean is None:
            return super().peak_dbm
        return min(super().peak_dbm, self.mean_dbm + 10 * math.log10(self.peak_to_mean))

    @property
    def is_committed(self) -> bool:
        """Whether she has an end or a mean power."""
        return self.end is not None or self.mean_dbm is not None


class Jammer(Uav):
    """The jammers, who are all alike. The first starts at `start`, and the others round it."""

    count: Annotated[int, Field(ge=0, le=MAX_JAMMERS)] = 1


class Eve(Section):
    """Stands `at` a point, or walks a `path` to its end and back again."""

    at: Point | None = None
    path: Annotated[tuple[Point, ...], Field(min_length=2, max_length=1000)] | None = None
    streets: bool = False
    """From each point of the path to the next by the site's streets, not in a straight line."""
    speed_mps: Annotated[float, Field(ge=0, le=100)] = 1.0
    height_m: NonNegative = 0.0
    wall_loss_db: Annotated[float, Field(ge=0, le=200)] = 0.0
    antenna_gain_db: Decibels = 0.0
    within_m: Annotated[float, Field(ge=0, le=1000)] = 0.0
    """The keys above are then her report, and she is anywhere within this distance of it."""

    @property
    def points(self) -> tuple[Point, ...]:
        return self.path or ((self.at,) if self.at else ())

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.at is None) == (self.path is None):
            raise ValueError("give either 'at: [x, y]' or 'path: [[x, y], [x, y]]'")
        return self


class HiddenEves(Section):
    """Eves who are never reported. A policy is told this description, and never the draw."""

    count: Annotated[int, Field(ge=1, le=MAX_EVES)] = 4
    range_m: tuple[Positive, Positive] = (30.0, 150.0)
    """From Bob. None of them ever comes nearer than the first to any Bob."""
    antenna_gain_db: Decibels = 0.0
    hunt_mps: Annotated[float, Field(ge=0, le=30)] = 0.0
    """How fast each walks towards a better signal."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.range_m[0] > self.range_m[1]:
            raise KeyProblem("range_m", "write the least first, then the most")
        return self


class LeakRisk(Section):
    """Alice sends as secret the most that her belief allows at this risk."""

    leak: Annotated[float, Field(ge=0.001, le=0.5)]


# The two keys below have two forms each. Picking the form first keeps an error to the one meant.
def rate_or_risk(value: Any, _either: Any) -> Any:
    """Validates `secret_rate`."""
    if isinstance(value, dict | LeakRisk):
        return LeakRisk.model_validate(value)
    return TypeAdapter(Annotated[float, Field(gt=0, le=100)] | None).validate_python(value)


def one_or_several(value: Any, _either: Any) -> Any:
    """Validates `bob`."""
    finite = ConfigDict(allow_inf_nan=False)
    if not (isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple)):
        return TypeAdapter(Point, config=finite).validate_python(value)
    several: Any = Annotated[tuple[Point, ...], Field(max_length=MAX_BOBS)]
    points = TypeAdapter(several, config=finite).validate_python(value)
    return points if len(points) > 1 else points[0]


class Channel(ChannelKeys):
    """The keys of the links from the UAVs to the ground."""

    model: Annotated[str, or_plugin("channels", "statistical", "site")] | None = None
    """None is `site` on an imported site, and `statistical` on a shipped one."""
    frequency_hz: Annotated[float, Field(ge=1e7, le=3e11)] = 5e9
    noise_dbm: Decibels = -97.0
    environment: Environment = Environment()
    jamming_at_bob: Literal["jammer_to_bob", "jammer_to_alice"] = "jammer_to_bob"
    jamming_cancelled_db: Annotated[float, Field(ge=0, le=200)] = 0.0
    """How much of the jammers' noise Bob can subtract."""
    bandwidth_hz: Annotated[float, Field(ge=1e3, le=1e10)] = 1e7
    """Turns bit/s/Hz into bits, for bits a joule and `link_topics`. It does not change `noise_dbm`."""
    shadowing_db: Annotated[float, Field(ge=0, le=20)] = 0.0
    shadowing_m: Positive = 20.0
    """The distance over which the shadowing's correlation falls to 1/e."""
    rician_k: NonNegative | None = None
    """None for no fading, 0 for Rayleigh."""

    @property
    def is_random(self) -> bool:
        return self.shadowing_db > 0 or self.rician_k is not None or self.measured is not None

    @property
    def differs_from_belief(self) -> bool:
        return self.is_random or super().differs_from_belief


class RandomLayout(Section):
    """Draws Bob, both starts and the Eves anew for each episode."""

    eves: tuple[EveCount, EveCount] = (1, 8)
    eve_range_m: tuple[Positive, Positive] = (10.0, 150.0)
    """From Bob."""
    walking_share: Annotated[float, Field(ge=0, le=1)] = 0.3
    start_range_m: tuple[Positive, Positive] = (10.0, 250.0)
    """From Bob."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for key in ("eves", "eve_range_m", "start_range_m"):
            least, most = getattr(self, key)
            if least > most:
                raise KeyProblem(key, "write the least first, then the most")
        return self


class EveError(Section):
    """A fault that makes the reports of the Eves wrong."""

    error_m: Annotated[float, Field(gt=0, le=1000)]
    """The standard deviation, east and north, of each Eve's reported position."""


class ExtraEve(Section):
    """A fault that adds an Eve, who is reported only if she is `detected`."""

    at: Point | None = None
    range_m: Span = (20.0, 100.0)
    """From Bob, if `at` is not given."""
    detected: bool = False
    height_m: NonNegative = 0.0
    antenna_gain_db: Decibels = 0.0


class SecrecyFault(Fault):
    """A fault, which here may also concern the Eves."""

    eve_error: EveError | None = None
    eve: ExtraEve | None = None

    def require_fit(self, scenario: Any) -> None:
        super().require_fit(scenario)
        if self.eve and self.eve.at:
            scenario.require_inside("eve.at", self.eve.at)


class SecrecyRequirements(Requirements):
    """Those of safety, and those on secrecy."""

    secrecy: Requirement | None = None
    exposure_s: Requirement | None = None
    end_m: Requirement | None = None
    worst_bob_secrecy: Requirement | None = None
    secret_throughput: Requirement | None = None
    leak_share: Requirement | None = None
    secrecy_outage: Requirement | None = None
    secret_bits_per_joule: Requirement | None = None


# The requirements that need a `secret_rate`.
CODED = ("secret_throughput", "leak_share", "secrecy_outage", "secret_bits_per_joule")
