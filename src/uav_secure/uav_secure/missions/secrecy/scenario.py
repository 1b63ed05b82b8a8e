"""The keys of a secrecy scenario."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, WrapValidator, model_validator

from uav_secure.core import shipped
from uav_secure.core.errors import BadInput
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
from uav_secure.scenario.base import IdleKey, Scenario
from uav_secure.scenario.faults import MAX_FAULTS, Fault, Span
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
def _rate_or_risk(value: Any, _either: Any) -> Any:
    if isinstance(value, dict | LeakRisk):
        return LeakRisk.model_validate(value)
    return TypeAdapter(Annotated[float, Field(gt=0, le=100)] | None).validate_python(value)


def _one_or_several(value: Any, _either: Any) -> Any:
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


class SecrecyScenario(Scenario):
    """Alice sends to Bob while jammers drown out the Eves. docs/scenarios.md explains each key."""

    bob: Annotated[Point | tuple[Point, ...], WrapValidator(_one_or_several)]
    turn_slots: Annotated[int, Field(ge=1)] = 1
    """For how many slots in a row each of several Bobs is served."""
    alice: Alice
    jammer: Jammer
    headings: Annotated[int, Field(ge=4, le=64)] = 16
    eves: Annotated[tuple[Eve, ...], Field(max_length=MAX_EVES)] = ()
    hidden_eves: HiddenEves | None = None
    secret_rate: Annotated[float | LeakRisk | None, WrapValidator(_rate_or_risk)] = None
    """What Alice sends as secret, in bit/s/Hz."""
    eve_rule: Literal["worst", "mean", "colluding"] = "worst"
    channel: Channel = Channel()
    reward: Annotated[str, or_plugin("rewards", "shaped", "paper")] = "shaped"
    random_layout: RandomLayout | None = None
    observation: Literal["blind", "site", "team"] | None = None
    """What a policy is trained to see. None leaves it to `policies.conditions.observation_of`."""
    faults: Annotated[tuple[SecrecyFault, ...], Field(max_length=MAX_FAULTS)] = ()
    requirements: SecrecyRequirements = SecrecyRequirements()

    @property
    def vehicle_names(self) -> tuple[str, ...]:
        return "alice", *(f"jammer{index or ''}" for index in range(len(self.jammers)))

    @property
    def senders(self) -> tuple[str, ...]:
        return self.vehicle_names[:1]

    @property
    def channel_model(self) -> str:
        if self.channel.measured:
            return "measured"
        if self.channel.model:
            return self.channel.model
        return "site" if self.site not in shipped.sites() and self.place.imported else "statistical"

    @property
    def needs_pilots(self) -> bool:
        """Whether a straight and level line is not always the way."""
        return self.among_obstacles or any(uav.height_range_m for uav in self.uavs)

    @property
    def is_site_bound(self) -> bool:
        return self.channel_model == "site" or self.needs_pilots

    @property
    def lowest_m(self) -> float:
        return min(self.floor_m, *(uav.heights_m[0] for uav in self.uavs))

    def as_seen_by(self, policy_settings: Mapping[str, Any]) -> Self:
        kind = policy_settings.get("observation", "blind")
        return self.model_copy(update={"observation": RELEASED_SITE if kind == "site" else kind})

    @property
    def jammers(self) -> tuple[Uav, ...]:
        return (self.jammer,) * self.jammer.count

    @property
    def bobs(self) -> tuple[Point, ...]:
        """In the order of their turns."""
        places: Any = self.bob
        return places if isinstance(places[0], tuple) else (places,)

    @property
    def bob_names(self) -> tuple[str, ...]:
        return tuple(f"bob{index or ''}" for index in range(len(self.bobs)))

    def served(self, slot: int) -> int:
        """The index of the Bob whose turn that slot is."""
        return slot // self.turn_slots % len(self.bobs)

    def require_pair(self, who: str) -> None:
        """Refuses any team but Alice and one jammer, in the name of something that knows no other."""
        if self.jammer.count != 1:
            raise BadInput(
                f"jammer.count: {who} is for one jammer, and the scenario has {self.jammer.count}; "
                "train a policy for it with `uav-secure train`, or name a baseline"
            )

    @property
    def uavs(self) -> tuple[Uav, ...]:
        """Alice and then the jammers, in the order of `vehicle_names`."""
        return self.alice, *self.jammers

    def as_briefed(self) -> Self:
        """Also without the unknown loss, and without the listed Eves if their reports are not exact."""
        exact = not any(fault.eve_error for fault in self.faults)
        told = {"channel": self.channel.as_briefed(), "eves": self.eves if exact else ()}
        return super().as_briefed().model_copy(update=told)

    def idle_keys(self) -> Iterator[IdleKey]:
        yield from super().idle_keys()
        for index, eve in enumerate(self.eves):
            if eve.at and eve.speed_mps and self.random_layout is None:
                remedy = "she stands still; give her a path in place of 'at'"
                yield IdleKey(f"eves.{index}.speed_mps", f"eves.{index}.at", remedy)
        for index, fault in enumerate(self.faults):
            if fault.eve and fault.eve.at:
                key = f"faults.{index}.eve"
                yield IdleKey(f"{key}.range_m", f"{key}.at", "'at' says where she is; drop that")
        if len(self.bobs) == 1:
            yield IdleKey("turn_slots", "bob", "list several Bobs")
        if not self.jammers:
            yield IdleKey("channel.jamming_cancelled_db", "jammer.count", "add a jammer")
        if self.secret_rate is None and not self.link_topics:
            yield IdleKey("channel.bandwidth_hz", "secret_rate", "set secret_rate or link_topics")
        on_flat = () if self.channel.feels_terrain(self.place) else ("foliage",)
        yield from self.channel.replaced_keys("model", "frequency_hz", "environment", *on_flat)
        if not self.eves:
            yield IdleKey("random_layout.eves", "eves", "list an Eve for the drawn ones to be like")
        if self.alice.mean_dbm is None:
            yield IdleKey("alice.peak_to_mean", "alice.mean_dbm", "set alice.mean_dbm")
        if self.alice.end is None:
            yield IdleKey("requirements.end_m", "alice.end", "set alice.end")
        if not self.channel.shadowing_db:
            yield IdleKey("channel.shadowing_m", "channel.shadowing_db", "set channel.shadowing_db")
        if self.channel_model == "statistical" and not self.channel.feels_terrain(self.place):
            yield IdleKey("channel.foliage", "channel.model", "set channel.model: site")
        yield from self.channel.terrain_keys(self.place)

    @model_validator(mode="after")
    def _measurable(self) -> Self:
        if not (self.eves or self.hidden_eves):
            raise KeyProblem("eves", "list at least 1, or set hidden_eves")
        if self.random_layout and not (self.random_layout.eves[0] or self.hidden_eves):
            raise KeyProblem("random_layout.eves", "draw at least 1, or set hidden_eves")
        round_slots = self.turn_slots * len(self.bobs)
        if len(self.bobs) > 1 and self.turn_slots > 1 and self.slots % round_slots:
            raise KeyProblem(
                "turn_slots",
                f"{self.slots} slots would not give {len(self.bobs)} Bobs equal turns; "
                f"change it, or make slots a multiple of {round_slots}",
            )
        for key in CODED:
            if getattr(self.requirements, key) and self.secret_rate is None:
                raise KeyProblem(f"requirements.{key}", "set secret_rate, on which it is measured")
        return self

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        alice, required = self.alice, self.requirements
        if alice.end is None:
            return self
        self.require_inside("alice.end", alice.end)
        self.require_clear("alice.end", alice.end, alice.heights_m[1])
        way_m = math.dist(alice.start, alice.end)
        needed = math.ceil(way_m / (alice.speed_mps * self.slot_s) - 1e-9)
        if needed > self.slots and self.random_layout is None:
            raise KeyProblem(
                "alice.end",
                f"is {way_m:.0f} m from her start, which takes {needed} slots; "
                "move it, or raise slots or alice.speed_mps",
            )
        if required.end_m is None:  # So that a miss is always reported.
            within = {"end_m": Requirement(at_most=END_WITHIN_M)}
            object.__setattr__(self, "requirements", required.model_copy(update=within))
        return self

    @model_validator(mode="after")
    def _flyable(self) -> Self:
        for index, bob in enumerate(self.bobs):
            self.require_inside(f"bob.{index}" if len(self.bobs) > 1 else "bob", bob)
        for name, uav in zip(("alice", "jammer"), self.uavs, strict=False):
            self.require_inside(f"{name}.start", uav.start)
            self.require_flyable(f"{name}.speed_mps", uav.speed_mps)
            least_m, (low_m, high_m) = min(self.floor_m, LOWEST_M), uav.heights_m
            if not least_m <= low_m <= high_m <= self.ceiling_m - 1:
                raise KeyProblem(
                    f"{name}.{'height_range_m' if uav.height_range_m else 'height_m'}",
                    f"keep it from {least_m:g} m to {self.ceiling_m - 1:g} m, just under ceiling_m",
                )
            if self.random_layout is None:
                self.require_clear(f"{name}.start", uav.start, uav.height_m)
        apart_m = math.dist(*((*uav.start, uav.height_m) for uav in (self.alice, self.jammer)))
        if self.jammers and apart_m < self.separation_m:
            raise KeyProblem(
                "jammer.start",
                f"is {apart_m:.1f} m from Alice's; move it {self.separation_m:g} m (separation_m) away",
            )
        for index, eve in enumerate(self.eves):
            for point in eve.points:
                self.require_inside(f"eves.{index}.{'path' if eve.path else 'at'}", point)
            if eve.streets and not (eve.path and self.place.streets):
                lacks = "the site has no streets" if eve.path else "she has no path"
                raise KeyProblem(f"eves.{index}.streets", f"{lacks}; leave it out")
        return self
