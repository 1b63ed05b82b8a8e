"""A wildfire scenario: its keys, and the distances and places that follow from them."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from uav_secure.core.schema import Point, Positive
from uav_secure.missions.wildfire import checks
from uav_secure.missions.wildfire.keys import (
    CREW,
    MAX_FIRES,
    PAD_SEPARATIONS,
    Arrivals,
    BaseStation,
    Channel,
    ExtraFire,
    Fire,
    Ues,
    WildfireFault,
    WildfireRequirements,
)
from uav_secure.missions.wildfire.spread_keys import (
    Spread,
    with_perimeters_read,
)
from uav_secure.missions.wildfire.watch_keys import Watch
from uav_secure.plugins import or_plugin
from uav_secure.scenario.base import IdleKey, Scenario
from uav_secure.scenario.faults import MAX_FAULTS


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
        from uav_secure.flight.stations import level_pads

        return max(math.dist(pad, self.base) for pad in level_pads(self, self.wished_pads))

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
        yield from checks.idle_keys(self)

    @model_validator(mode="before")
    @classmethod
    def _perimeters_read(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return with_perimeters_read(keys)

    @model_validator(mode="after")
    def _flyable(self) -> Self:
        checks.require_fit(self)
        return self

    def require_place(self, key: str, fire: Fire | ExtraFire) -> None:
        """Refuses, in the name of `key`, a fire that could not be filmed where it is."""
        checks.require_place(self, key, fire)
