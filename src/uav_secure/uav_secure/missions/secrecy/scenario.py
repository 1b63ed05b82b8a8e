"""The keys of a secrecy scenario."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from uav_secure.radio.environments import Environment
from uav_secure.scenario.base import Scenario
from uav_secure.schema import (
    Decibels,
    KeyProblem,
    NonNegative,
    Point,
    Positive,
    PowerLevel,
    Section,
)

MAX_EVES = 64
UAVS = ("alice", "jammer")
EveCount = Annotated[int, Field(ge=1, le=MAX_EVES)]


class Uav(Section):
    start: Point
    height_m: Positive
    speed_mps: Positive = 2.0
    powers_dbm: Annotated[tuple[PowerLevel, ...], Field(min_length=1, max_length=32)]


class Eve(Section):
    """Stands `at` a point, or walks a `path` to its end and back again."""

    at: Point | None = None
    path: Annotated[tuple[Point, ...], Field(min_length=2, max_length=1000)] | None = None
    speed_mps: Annotated[float, Field(ge=0, le=100)] = 1.0
    height_m: NonNegative = 0.0
    wall_loss_db: Annotated[float, Field(ge=0, le=200)] = 0.0
    antenna_gain_db: Decibels = 0.0

    @property
    def points(self) -> tuple[Point, ...]:
        return self.path or ((self.at,) if self.at else ())

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.at is None) == (self.path is None):
            raise ValueError("give either 'at: [x, y]' or 'path: [[x, y], [x, y]]'")
        return self


class Channel(Section):
    frequency_hz: Annotated[float, Field(ge=1e7, le=3e11)] = 5e9
    noise_dbm: Decibels = -97.0
    environment: Environment = Environment()
    jamming_at_bob: Literal["jammer_to_bob", "jammer_to_alice"] = "jammer_to_bob"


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


class SecrecyScenario(Scenario):
    bob: Point
    alice: Uav
    jammer: Uav
    headings: Annotated[int, Field(ge=4, le=64)] = 16
    eves: Annotated[tuple[Eve, ...], Field(min_length=1, max_length=MAX_EVES)]
    eve_rule: Literal["worst", "mean", "colluding"] = "worst"
    channel: Channel = Channel()
    reward: Literal["shaped", "paper"] = "shaped"
    random_layout: RandomLayout | None = None

    @property
    def uavs(self) -> tuple[Uav, Uav]:
        return self.alice, self.jammer

    @model_validator(mode="after")
    def _flyable(self) -> Self:
        self.require_inside("bob", self.bob)
        for name, uav in zip(UAVS, self.uavs, strict=True):
            self.require_inside(f"{name}.start", uav.start)
            self.require_flyable(f"{name}.speed_mps", uav.speed_mps)
            if not self.floor_m <= uav.height_m <= self.ceiling_m - 1:
                raise KeyProblem(
                    f"{name}.height_m",
                    f"keep it from {self.floor_m:g} m, which clears the site's roofs and trees, to "
                    f"{self.ceiling_m - 1:g} m, just under ceiling_m",
                )
        apart_m = math.dist(*((*uav.start, uav.height_m) for uav in self.uavs))
        if apart_m < self.separation_m:
            raise KeyProblem(
                "jammer.start",
                f"is {apart_m:.1f} m from Alice's; move it {self.separation_m:g} m (separation_m) away",
            )
        for index, eve in enumerate(self.eves):
            for point in eve.points:
                self.require_inside(f"eves.{index}.{'path' if eve.path else 'at'}", point)
        return self


SCENARIO = SecrecyScenario
