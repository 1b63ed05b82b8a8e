"""The keys of a wildfire scenario."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import shapely
from pydantic import Field, model_validator

from uav_secure.core.schema import Decibels, KeyProblem, Point, Positive, Section
from uav_secure.missions.channel_keys import ChannelKeys
from uav_secure.missions.wildfire.spread_keys import (
    MAX_BURN_S,
    MAX_CORNERS,
    Perimeter,
    Spread,
    enclosed,
    with_perimeters_read,
)
from uav_secure.missions.wildfire.watch_keys import Watch
from uav_secure.plugins import or_plugin
from uav_secure.scenario.base import MAX_SLOTS, IdleKey, Scenario
from uav_secure.scenario.faults import MAX_FAULTS, Fault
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


class WildfireScenario(Scenario):
    """UEs film fires and stream to a flying BS. docs/scenarios.md explains each key."""

    max_fires: Annotated[int, Field(ge=1, le=MAX_FIRES)]
    fire_radius_m: Positive = 250.0
    safe_distance_m: Positive = 50.0
    region_depth_m: Annotated[float, Field(ge=20, le=1e4)] = 100.0
    arrivals: Arrivals = Arrivals()
    fires: Annotated[tuple[Fire, ...], Field(max_length=1000)] | None = None
    """Replaces the random arrivals."""
    spread: Spread = Spread()
    crew: Annotated[int, Field(ge=1, le=CREW)] = CREW
    """The cameras at each fire."""
    bs: BaseStation = BaseStation()
    ues: Ues = Ues()
    scheme: Literal["resolution", "bs", "bs_and_ues"] = "bs_and_ues"
    dispatch: Literal["fly", "instant"] = "fly"
    avoid_shadow: bool = True
    """On terrain, whether vehicles are kept to where the control station reaches them."""
    ladder_bps: Annotated[
        tuple[Annotated[float, Field(ge=1e3, le=1e10)], ...], Field(min_length=1, max_length=16)
    ] = (80e3, 300e3, 700e3, 1000e3, 2000e3, 3000e3)
    qoe: Literal["delivered", "paper"] = "delivered"
    channel: Channel = Channel()
    reward: Annotated[str, or_plugin("rewards", "shaped")] = "shaped"
    faults: Annotated[tuple[WildfireFault, ...], Field(max_length=MAX_FAULTS)] = ()
    requirements: WildfireRequirements = WildfireRequirements()
    watch: Watch | None = None

    @property
    def vehicle_names(self) -> tuple[str, ...]:
        return (*(self.watch.bs_names if self.watch else ("bs",)), *self.senders)

    @property
    def senders(self) -> tuple[str, ...]:
        return tuple(f"ue{index}" for index in range(self.ue_count))

    @property
    def bs_count(self) -> int:
        """Of the aircraft that can be the BS, which are listed before the UEs."""
        return len(self.watch.bs_names) if self.watch else 1

    @property
    def ue_count(self) -> int:
        return self.ues.count or self.crew * self.max_fires

    @property
    def listed(self) -> tuple[Fire, ...]:
        return self.fires or ()

    @property
    def spreading(self) -> list[int]:
        """The indices of the listed fires that spread while the mission lasts."""
        listed = enumerate(self.listed)
        return [i for i, fire in listed if fire.spreads and fire.start_slot < self.slots]

    @property
    def corner_m(self) -> float:
        """From the centre of a fire that stays put to the farthest corner of its regions."""
        return math.hypot(self.reach_m, self.zone_m)

    @property
    def zone_m(self) -> float:
        """The radius of a safety zone, and the distance at which a region begins."""
        return self.fire_radius_m + self.safe_distance_m

    @property
    def reach_m(self) -> float:
        """The distance at which a region ends."""
        return self.zone_m + self.region_depth_m

    @property
    def base(self) -> Point:
        """Where the BS starts, amid the pads. On terrain it moves to open, level ground."""
        wish = self.bs.start or (self.extent_m[0] / 2, self.extent_m[1] / 2)
        if not self.place.terrain:
            return wish
        from uav_secure.flight.terrain import landing_ground

        return landing_ground(self.place, wish, self.extent_m)

    @property
    def pad_ring_m(self) -> float:
        # In the field no vehicle flies over another, so one must be able to pass between two pads.
        by_margins_m = (2.5 if self.in_field else 1.3) * self.kept.apart_m
        pitch_m = max(PAD_SEPARATIONS * self.separation_m, by_margins_m)
        return pitch_m * max(1.0, self.ue_count / (2 * math.pi))

    @property
    def wished_pads(self) -> list[Point]:
        """The BS's at the base, any other BS's in a row beyond the ring, and the UEs' on that ring."""
        (x, y), ring_m = self.base, self.pad_ring_m
        row = [(x, y + (n + (n > 0)) * ring_m) for n in range(self.bs_count)]
        angles = [2 * math.pi * n / self.ue_count for n in range(self.ue_count)]
        return row + [(x + ring_m * math.cos(a), y + ring_m * math.sin(a)) for a in angles]

    @property
    def pads_reach_m(self) -> float:
        """From the base to the farthest pad."""
        if not self.place.terrain:
            return self.pad_ring_m * max(self.bs_count, 1)
        import numpy as np

        from uav_secure.flight.stations import level_pads

        pads = level_pads(self, np.array([self.wished_pads]))[0]
        return max(math.dist(pad, self.base) for pad in pads)

    @property
    def fire_free_m(self) -> float:
        """No fire's centre is nearer to the base, so that no zone covers a pad."""
        return self.zone_m + self.pads_reach_m + PAD_SEPARATIONS * self.separation_m

    def as_briefed(self) -> Self:
        """Also without the fires to come, and the loss that is unknown."""
        hidden = {"fires": None, "channel": self.channel.as_briefed()}
        return super().as_briefed().model_copy(update=hidden)

    def idle_keys(self) -> Iterator[IdleKey]:
        yield from super().idle_keys()
        yield from self.watch.idle_keys(self) if self.watch else ()
        for index, fire in enumerate(self.fires or ()):
            if fire.start_slot >= self.slots:
                remedy = f"the mission has only {self.slots} slots; start it sooner"
                yield IdleKey(f"fires.{index}.start_slot", "slots", remedy)
            if fire.age_s and not fire.spreads:
                yield IdleKey(f"fires.{index}.age_s", f"fires.{index}.spreads", "add spreads: true")
        if not any(fire.spreads for fire in self.listed):
            yield IdleKey("spread", "fires", "list a fire with spreads: true or a perimeter")
        elif all(fire.spreads for fire in self.listed) and not any(f.fire for f in self.faults):
            yield IdleKey(
                "fire_radius_m", "fires", "a fire that spreads has no radius; give it age_s"
            )
        yield from self.channel.replaced_keys(
            "path_loss", "frequency_hz", "eta_los_db", "exponent", "gain_at_1m_db"
        )
        yield from self.channel.terrain_keys(self.place)
        if not (self.place.terrain and self.control_station):
            cause = "control_station" if self.place.terrain else "site"
            yield IdleKey(
                "avoid_shadow", cause, "it needs a control_station on a site with terrain"
            )
        if not (hilly := self.channel.feels_terrain(self.place)):
            cause = "channel.terrain" if self.place.terrain else "site"
            yield IdleKey("channel.foliage", cause, "only the forest of a terrain weakens a link")
        unread = {
            "free_space": ("exponent", "gain_at_1m_db"),
            "power_law": ("eta_los_db",) if hilly else ("frequency_hz", "eta_los_db"),
        }
        for key in unread.get(model := self.channel.path_loss, ()):
            remedy = f"{model} does not read it; change channel.path_loss"
            yield IdleKey(f"channel.{key}", "channel.path_loss", remedy)

    @model_validator(mode="before")
    @classmethod
    def _perimeters_read(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return with_perimeters_read(keys)

    @model_validator(mode="after")
    def _flyable(self) -> Self:
        if self.watch:
            self.watch.require_fit(self)
        self.require_flyable("bs.speed_mps", self.bs.speed_mps)
        self.require_flyable("ues.speed_mps", self.ues.speed_mps)
        if self.ues.region_speed_mps > self.ues.speed_mps:
            raise KeyProblem("ues.region_speed_mps", "lower it to ues.speed_mps")
        if self.zone_m < 4 * REGION_INSET_M:
            raise KeyProblem("fire_radius_m", "with safe_distance_m it must make at least 20 m")
        for key, values in (
            ("ladder_bps", self.ladder_bps),
            ("ues.powers_dbm", self.ues.powers_dbm),
        ):
            if any(a >= b for a, b in itertools.pairwise(values)):
                raise KeyProblem(key, "list each value once, in rising order")
        if not self.floor_m <= self.bs.height_m <= self.ceiling_m - 1:
            limits = f"{self.floor_m:g} m, which clears the site, to {self.ceiling_m - 1:g} m"
            raise KeyProblem("bs.height_m", f"keep it from {limits}, just under ceiling_m")
        if self.fires is None:
            self._require_below_ceiling("arrivals.max_height_m", self.arrivals.max_height_m)
            self._require_room()
        else:
            self._check_listed(self.fires)
        self.require_inside("bs.start", self.bs.start or self.base)
        self.require_clear("bs.start", self.base, self.bs.height_m)
        room_m = self.pad_ring_m + self.separation_m
        if not all(
            room_m <= at <= side - room_m for at, side in zip(self.base, self.extent_m, strict=True)
        ):
            raise KeyProblem(
                "bs.start", f"keep it {room_m:.0f} m inside the area, for the pads round it"
            )
        return self

    def _require_below_ceiling(self, key: str, height_m: float) -> None:
        most_m = self.ceiling_m - FIRE_CLEARANCE_M - 1
        if height_m > most_m:
            remedy = f"lower it to {most_m:g} m or raise ceiling_m"
            raise KeyProblem(
                key, f"no UAV could fly above this fire and under the ceiling; {remedy}"
            )

    def _require_room(self) -> None:
        def centres(side_m: float) -> list[float]:
            count = int(side_m // (2 * self.reach_m))
            pitch_m = (side_m - 2 * self.reach_m) / max(count - 1, 1)
            return [self.reach_m + index * pitch_m for index in range(count)]

        spots = itertools.product(*map(centres, self.extent_m))
        room = sum(math.dist(spot, self.base) >= self.fire_free_m for spot in spots)
        if room < self.max_fires:
            raise KeyProblem(
                "max_fires",
                f"an area of {self.extent_m[0]:g} by {self.extent_m[1]:g} m has room beside the pads for "
                f"{room} fires, each {2 * self.reach_m:g} m across with its regions; "
                "lower max_fires or fire_radius_m, or use a larger area",
            )

    def require_place(self, key: str, fire: Fire | ExtraFire) -> None:
        self._require_below_ceiling(f"{key}.height_m", fire.height_m)
        if isinstance(fire, Fire) and fire.spreads:
            return self._require_spreadable(key, fire)
        assert fire.at
        reach_m, sides = self.reach_m, zip(fire.at, self.extent_m, strict=True)
        if not all(reach_m <= at <= side - reach_m for at, side in sides):
            raise KeyProblem(
                f"{key}.at", f"its regions leave the area; keep it {reach_m:g} m inside"
            )
        if math.dist(fire.at, self.base) < self.fire_free_m:
            remedy = f"keep it {self.fire_free_m:.0f} m from bs.start, or move that"
            raise KeyProblem(f"{key}.at", f"its safety zone covers the pads; {remedy}")

    def _require_spreadable(self, key: str, fire: Fire) -> None:
        """Whether it leaves room is known only once it has been spread, which `world.room` checks."""
        for point in [fire.at] if fire.at else itertools.chain(*fire.perimeter or ()):
            self.require_inside(f"{key}.{'at' if fire.at else 'perimeter'}", point)
        terrain = self.place.terrain
        if self.spread.fuel is None and not (terrain and terrain.layers.fuel.any()):
            remedy = "name a model, such as GR2, or import the site with --fuel"
            raise KeyProblem("spread.fuel", f"this site has no fuel raster; {remedy}")
        if fire.age_s + min(fire.slots, self.slots) * self.slot_s > MAX_BURN_S:
            limit = f"the limit of {MAX_BURN_S // 3600} hours"
            raise KeyProblem(key, f"would spread for over {limit}; lower age_s or slots")

    def _check_listed(self, fires: tuple[Fire, ...]) -> None:
        for index, fire in enumerate(fires):
            key, reach_m = f"fires.{index}", self.reach_m
            self.require_place(key, fire)
            others = [
                i for i, other in enumerate(fires) if i != index and other.burns_in(fire.start_slot)
            ]
            if len(others) >= self.max_fires:
                raise KeyProblem(
                    key, f"makes {len(others) + 1} fires burn at once; raise max_fires"
                )
            for other in others:
                at = fires[other].at
                if fire.spreads or fires[other].spreads or not (fire.at and at):
                    continue
                x, y = at
                if regions_overlap(fire.at[0] - x, fire.at[1] - y, self.zone_m, reach_m):
                    remedy = f"move it {2 * reach_m:g} m away in x or y, or let it start later"
                    raise KeyProblem(
                        f"{key}.at", f"its regions overlap those of fires.{other}; {remedy}"
                    )
