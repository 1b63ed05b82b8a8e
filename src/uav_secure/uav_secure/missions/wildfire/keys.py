"""The sections of a wildfire scenario, each with the checks that need no other."""

import itertools
from typing import Annotated, Any, Literal, Self

import shapely
from pydantic import Field, model_validator

from uav_secure.core.schema import Decibels, KeyProblem, Point, Positive, Section
from uav_secure.missions.channel_keys import ChannelKeys
from uav_secure.missions.wildfire.spread_keys import (
    MAX_BURN_S,
    MAX_CORNERS,
    Perimeter,
    enclosed,
)
from uav_secure.plugins import or_plugin
from uav_secure.scenario.base import MAX_SLOTS
from uav_secure.scenario.faults import Fault
from uav_secure.scenario.requirements import Requirement, Requirements

MAX_FIRES = 12
# The regions round a fire, and so the most cameras that it can have.
CREW = 4
COLOURS = {"bs": "#1f6fd0", "ue": "#7b3fb8", "fire": "#e8590c"}
# Between a fire's top and whoever must be above it, and between a region and its outline.
FIRE_CLEARANCE_M = REGION_INSET_M = 5.0
PAD_SEPARATIONS = 4.0
# 240p.
USABLE_BPS = 300e3
# The words that pydantic reads as true.
_TRUE = ("true", "yes", "on", "1", "t", "y")
Rate = Annotated[float, Field(ge=0, le=10)]
Slot = Annotated[int, Field(ge=0, le=MAX_SLOTS)]
Slots = Annotated[int, Field(ge=1, le=MAX_SLOTS)]


class BaseStation(Section):
    """The UAV that receives every stream."""

    start: Point | None = None
    """The pads are here too. None is the middle of the area."""
    height_m: Positive = 90.0
    speed_mps: Positive = 10.0


class Ues(Section):
    """The UAVs that film the fires, which are all alike."""

    count: Annotated[int, Field(ge=1, le=CREW * MAX_FIRES)] | None = None
    """None is a `crew` for each of `max_fires`."""
    speed_mps: Positive = 15.0
    region_speed_mps: Positive = 6.0
    powers_dbm: Annotated[tuple[Decibels, ...], Field(min_length=1, max_length=16)] = (
        23.0,
        25.0,
        30.0,
    )


class Arrivals(Section):
    """How random fires start and how long they burn."""

    per_slot: Rate = 0.04
    profile: Annotated[tuple[tuple[Slot, Rate], ...], Field(max_length=1000)] = ()
    """Pairs of a slot and the rate from then on."""
    lifetime_slots: tuple[Slots, Slots] = (40, 60)
    median_height_m: Positive = 40.0
    log_height_spread: Annotated[float, Field(ge=0, le=3)] = 0.4
    max_height_m: Positive = 80.0

    def rate_at(self, slot: int) -> float:
        return max(((-1, self.per_slot), *(step for step in self.profile if step[0] <= slot)))[1]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lifetime_slots[0] > self.lifetime_slots[1]:
            raise KeyProblem("lifetime_slots", "write the least first, then the most")
        if any(a[0] >= b[0] for a, b in itertools.pairwise(self.profile)):
            raise KeyProblem("profile", "list each slot once, in rising order")
        return self


class Fire(Section):
    """A fire that the scenario lists."""

    at: Point | None = None
    perimeter: Perimeter | None = None
    """In place of `at`: rings in `map`, which a scenario's file may give as GeoJSON, KML or KMZ."""
    spreads: bool = False
    age_s: Annotated[float, Field(ge=0, le=MAX_BURN_S)] = 0.0
    """How long it has been spreading by `start_slot`."""
    height_m: Positive = 40.0
    start_slot: Slot = 0
    slots: Slots = 50

    @property
    def start(self) -> shapely.Geometry:
        """What it spreads from."""
        return enclosed(self.perimeter) if self.perimeter else shapely.Point(self.at)

    @model_validator(mode="before")
    @classmethod
    def _spreading_defaults(cls, keys: Any) -> Any:
        """One with a perimeter spreads, and one that spreads burns to the end unless told."""
        if isinstance(keys, dict) and keys.get("perimeter"):
            keys = {"spreads": True} | keys
        if isinstance(keys, dict) and str(keys.get("spreads")).lower() in _TRUE:
            keys = {"slots": MAX_SLOTS} | keys
        return keys

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if (self.at is None) == (self.perimeter is None):
            raise KeyProblem("at", "give the fire either `at` or a `perimeter`")
        if self.perimeter and not self.spreads:
            raise KeyProblem("spreads", "a fire with a perimeter always spreads; leave this out")
        if sum(map(len, self.perimeter or ())) > MAX_CORNERS:
            raise KeyProblem("perimeter", f"has over {MAX_CORNERS:,} corners; simplify it")
        if self.perimeter and not self.start.area:
            raise KeyProblem("perimeter", "encloses no ground; list its corners in order")
        return self

    def burns_in(self, slot: int) -> bool:
        return self.start_slot <= slot < self.start_slot + self.slots


class Channel(ChannelKeys):
    """The keys of the UEs' links to the BS."""

    frequency_hz: Annotated[float, Field(ge=1e7, le=3e11)] = 2e9
    bandwidth_hz: Annotated[float, Field(ge=1e3, le=1e10)] = 3e6
    noise_dbm: Decibels = -96.0
    path_loss: Annotated[str, or_plugin("channels", "free_space", "power_law")] = "free_space"
    eta_los_db: Decibels = 0.1
    gain_at_1m_db: Decibels = -31.5
    exponent: Annotated[float, Field(ge=1, le=6)] = 2.0
    rician_k: Annotated[float, Field(ge=0, le=1e4)] | None = 10.0
    """None for no fading."""
    access: Literal["co_channel", "ofdma", "sic"] = "co_channel"


class ExtraFire(Section):
    """It starts as soon as there is room for it, and from then lasts its `duration_s`, or to the end."""

    at: Point
    height_m: Positive = 40.0


class WildfireFault(Fault):
    """A fault, which here may also be a fire."""

    fire: ExtraFire | None = None

    def require_fit(self, scenario: Any) -> None:
        super().require_fit(scenario)
        if self.fire:
            scenario.require_place("fire", self.fire)


class VideoRequirement(Requirement):
    """On the share of a fire's life in which its video is usable."""

    usable_bps: Annotated[float, Field(ge=1e3, le=1e10)] = USABLE_BPS


class PictureRequirement(Requirement):
    """On the bitrate of a fire's best picture."""

    @model_validator(mode="before")
    @classmethod
    def _usable_unless_told(cls, keys: Any) -> Any:
        bare = isinstance(keys, dict) and not {"at_least", "at_most"} & set(keys)
        return keys | {"at_least": USABLE_BPS} if bare else keys


class WildfireRequirements(Requirements):
    """Those of safety, and those on the video."""

    video_share: VideoRequirement | None = None
    seen_bps: PictureRequirement | None = None
    unwatched_s: Requirement | None = None
    qoe: Requirement | None = None


def regions_overlap(east_m: Any, north_m: Any, inner_m: float, outer_m: float) -> Any:
    """For two fires this far apart, as floats or arrays. The regions of each make a cross round it."""
    east_m, north_m, arm_m = abs(east_m), abs(north_m), inner_m + outer_m
    return (east_m < 2 * outer_m) & (north_m < 2 * outer_m) & ((east_m < arm_m) | (north_m < arm_m))
