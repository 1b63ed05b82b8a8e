"""The keys that every mission's scenario has."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from uav_secure import plugins
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.schema import KeyProblem, Point, Positive, Section
from uav_secure.scenario.airframe import STOCK_DESCENT_MPS, Airframe
from uav_secure.scenario.failsafes import Failsafes
from uav_secure.scenario.faults import MAX_FAULTS, ControlStation, Fault
from uav_secure.scenario.link_topics import MAX_LINK_TOPICS, LinkTopic
from uav_secure.scenario.margins import Margins, margins_for, tallest_on_m
from uav_secure.scenario.positions import in_metres, refuse_bare_degrees
from uav_secure.scenario.requirements import Requirements
from uav_secure.sites.site import Origin, Site, load_site

TICK_S = 0.1
# An input that has been silent this long is no longer acted on.
STALE_S = 0.5
# Between the highest roof or tree and the lowest cruise.
OBSTACLE_CLEARANCE_M = 3.0
MAX_SLOTS = 100_000


def _blank_scenario(mission: str) -> Any:
    plugins.allow([mission])  # The process that sent it had been allowed to load it.
    return object.__new__(plugins.load("missions", mission, object).scenario)


class IdleKey(NamedTuple):
    """A dotted key that cannot act, the key that makes it so, and what to do about that."""

    key: str
    cause: str
    remedy: str


class Scenario(Section):
    format: Annotated[int, Field(ge=1)] = 1
    mission: str
    site: str
    policy: str
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    episode: Annotated[int, Field(ge=0, le=10**9)] = 0
    """The episode that is flown, and the first that is simulated."""
    slots: Annotated[int, Field(ge=1, le=MAX_SLOTS)]
    slot_s: Annotated[float, Field(ge=TICK_S, le=60)]
    area_m: tuple[Positive, Positive] | None = None
    """The fence, from the site's south-west corner. None is the whole site."""
    origin: Origin | None = None
    """Puts a site that has no place on Earth at one."""
    ceiling_m: Positive = 120.0
    separation_m: Annotated[float, Field(ge=1, le=100)]
    margins: Literal["field", "tight"] = "tight"
    """`field` is what real aircraft keep, and `tight` is the papers' geometry."""
    motion: Literal["lagged", "instant"] = "lagged"
    """How vehicles move in the batched simulator. Flown ones always lag."""
    airframe: Airframe = Airframe()
    failsafes: Failsafes = Failsafes()
    control_station: ControlStation | None = None
    faults: Annotated[tuple[Fault, ...], Field(max_length=MAX_FAULTS)] = ()
    requirements: Requirements = Requirements()
    link_topics: Annotated[tuple[LinkTopic, ...], Field(max_length=MAX_LINK_TOPICS)] = ()

    @property
    def vehicle_names(self) -> tuple[str, ...]:
        """In the simulator's order. The first carries the backhaul."""
        raise NotImplementedError

    @property
    def senders(self) -> tuple[str, ...]:
        """The vehicles whose links carry data, and so may carry `link_topics`."""
        return ()

    @property
    def channel_file(self) -> str | None:
        """The fitted channel that it names as `channel.measured`."""
        return getattr(getattr(self, "channel", None), "measured", None)

    def comparable(self, *ignored: str) -> dict[str, Any]:
        """Its other keys, with a fitted channel's hash in place of its path, which a copy changes."""
        keys = self.model_dump(mode="json", exclude=set(ignored))
        if file := self.channel_file:
            keys["channel"]["measured"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()
        return keys

    @property
    def place(self) -> Site:
        return load_site(self.site)

    @property
    def geodetic_origin(self) -> Origin | None:
        return self.origin or self.place.origin

    @property
    def extent_m(self) -> Point:
        return self.area_m or self.place.size_m

    @property
    def fence_m(self) -> tuple[float, float, float]:
        return (*self.extent_m, self.ceiling_m)

    @property
    def in_field(self) -> bool:
        return self.margins == "field"

    @property
    def descent_mps(self) -> float:
        """The fastest descent. Unless the airframe states one, in the field it is a stock PX4's."""
        climb_mps = self.airframe.climb_mps
        usual_mps = min(climb_mps, STOCK_DESCENT_MPS) if self.in_field else climb_mps
        return self.airframe.descent_mps or usual_mps

    @property
    def kept(self) -> Margins:
        """The distances that its vehicles keep, given its faults."""
        return self.kept_with((), (0.0, 0.0))

    def kept_with(self, faults: Sequence[Fault], errors_m: tuple[float, float]) -> Margins:
        """With more faults, and for at least these horizontal and vertical standard deviations."""
        shared = self.airframe, self.failsafes, self.separation_m, (*self.faults, *faults)
        return margins_for(*shared, self.in_field, errors_m)

    @property
    def tallest_m(self) -> float:
        """Of the site's obstacles, allowing in the field for heights that were guessed."""
        return tallest_on_m(self.place, self.in_field)

    @property
    def floor_m(self) -> float:
        """From here up, nothing on the site is in the way."""
        return self.tallest_m + OBSTACLE_CLEARANCE_M

    @property
    def safe_floor_m(self) -> float:
        """`floor_m` for a vehicle that is unsure of its height."""
        return max(self.floor_m, self.tallest_m + self.kept.above_m)

    @property
    def lowest_m(self) -> float:
        """The least height at which the mission flies."""
        return self.floor_m

    @property
    def among_obstacles(self) -> bool:
        return self.lowest_m < self.floor_m or self.place.fenced

    @property
    def simulated_lag_s(self) -> float:
        return self.airframe.lag_s if self.motion == "lagged" else 0.0

    @property
    def ticks_per_slot(self) -> int:
        return round(self.slot_s / TICK_S)

    def as_seen_by(self, policy_settings: Mapping[str, Any]) -> Self:
        """With the keys that a policy file decides, such as what its networks observe."""
        return self

    def as_briefed(self) -> Self:
        """What a policy is told, from which it cannot draw the episode's truth again.

        The seed is another, and the only faults are wind and GPS error, which set the margins.
        """
        seed = int.from_bytes(hashlib.sha256(str(self.seed).encode()).digest()[:4])
        faults = tuple(fault for fault in self.faults if fault.wind or fault.gps)
        return self.model_copy(update={"seed": seed, "faults": faults})

    def idle_keys(self) -> Iterator[IdleKey]:
        """Those that would change nothing here. They are refused if the user set them."""
        for index, fault in enumerate(self.faults):
            if fault.start_s[0] >= (end_s := self.slots * self.slot_s):
                remedy = f"the mission ends after {end_s:g} s; start it sooner"
                yield IdleKey(f"faults.{index}.start_s", "slots", remedy)
        for key in () if self.place.terrain else ("height_m", "frequency_hz"):
            yield IdleKey(f"control_station.{key}", "site", "only a site with terrain reads it")

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A worker must load a user's mission before it can find the classes in that file."""
        if plugins.is_reference(self.mission):
            return _blank_scenario, (self.mission,), self.__getstate__()
        return super().__reduce_ex__(protocol)

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, keys: dict[str, object]) -> dict[str, object]:
        if str(keys.get("format", 1)) != "1":
            raise KeyProblem("format", "this release reads format 1; upgrade uav_secure")
        return in_metres(keys)

    @model_validator(mode="after")
    def _fits_site(self) -> Self:
        try:
            size = self.place.size_m
        except BadInput as error:
            raise KeyProblem("site", str(error)) from None
        if abs(self.ticks_per_slot * TICK_S - self.slot_s) > 1e-9:
            raise KeyProblem("slot_s", f"use a whole number of {TICK_S} s control ticks")
        if self.extent_m[0] > size[0] or self.extent_m[1] > size[1]:
            raise KeyProblem("area_m", f"the site is only {size[0]:g} by {size[1]:g} m")
        if min(self.extent_m) < 10 * self.separation_m:
            raise KeyProblem("area_m", "each side must be at least ten times separation_m")
        if self.ceiling_m < self.lowest_m + 1:
            raise KeyProblem("ceiling_m", f"this site needs at least {self.lowest_m + 1:g} m")
        return self

    @model_validator(mode="after")
    def _faults_fit(self) -> Self:
        if self.control_station:
            self.require_inside("control_station.at", self.control_station.at)
        for index, fault in enumerate(self.faults):
            try:
                fault.require_fit(self)
            except KeyProblem as problem:
                raise KeyProblem(f"faults.{index}.{problem.key}", str(problem)) from None
        return self

    @model_validator(mode="after")
    def _topics_have_links(self) -> Self:
        for index, carried in enumerate(self.link_topics):
            if carried.vehicle not in self.senders:
                senders = self.senders
                remedy = suggestion(carried.vehicle, senders) if senders else "none here does"
                problem = f"'{carried.vehicle}' sends no data; {remedy}"
                raise KeyProblem(f"link_topics.{index}.vehicle", problem)
            if any(carried.topic == other.topic for other in self.link_topics[:index]):
                raise KeyProblem(f"link_topics.{index}.topic", "is listed twice; keep one")
        return self

    def require_inside(self, key: str, point: Point) -> None:
        width, depth = self.extent_m
        refuse_bare_degrees(key, point, self.geodetic_origin, self.extent_m)
        if not (0 <= point[0] <= width and 0 <= point[1] <= depth):
            raise KeyProblem(
                key,
                f"({point[0]:g}, {point[1]:g}) is outside the area; "
                f"keep x within 0 to {width:g} m and y within 0 to {depth:g} m",
            )

    def require_clear(self, key: str, point: Point, height_m: float) -> None:
        """Refuses an aircraft in or against a building, a tree or fenced-off ground."""
        if height_m >= self.floor_m and not self.place.fenced:
            return
        from uav_secure.sites.geometry import free_spot, obstacle_at

        # A hair less, so that the spot that is suggested passes once it has been rounded.
        if obstacle := obstacle_at(self.place, point, height_m, OBSTACLE_CLEARANCE_M - 0.1):
            try:
                x, y = free_spot(self.place, point, self.extent_m, height_m, OBSTACLE_CLEARANCE_M)
                remedy = f"the nearest free spot at that height is [{x:.1f}, {y:.1f}]"
            except BadInput:
                remedy = "no spot is free at that height"
            raise KeyProblem(
                key,
                f"({point[0]:g}, {point[1]:g}) at {height_m:g} m is inside or within "
                f"{OBSTACLE_CLEARANCE_M:g} m of {obstacle}; {remedy}",
            )

    def require_flyable(self, key: str, speed_mps: float) -> None:
        if speed_mps > self.airframe.max_speed_mps:
            limit = self.airframe.max_speed_mps
            raise KeyProblem(key, f"lower it to airframe.max_speed_mps, which is {limit:g}")
