"""A scenario's faults as they were drawn for each episode of a batch.

Draws are keyed by the fault's name, so adding or removing one fault leaves the others as they were.
Times are seconds from the start of slot 0, and a fault begins and ends between two slots.
"""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled
from uav_secure.core.draws import Draws, gaussian, mix
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import Fault, fault_names

FADE_S = 5.0
# These build up and die down. They also go on after the last slot, until the landing.
FADING = ("wind", "gps")


class FaultStage(StrEnum):
    DUE = "due"
    WAITING = "waiting"
    """Its time has come, but there is no room for it."""
    ACTING = "acting"
    OVER = "over"


class FaultState(NamedTuple):
    """How far one fault is in a flight."""

    name: str
    stage: str
    label: str = ""
    """While it acts: the name of what it has put on the map."""
    reason: str = ""
    """While it waits: why."""


@compiled
def _knot(keys: Floats, count: int, knot: int) -> Floats:
    """(episodes, count) standard normal draws."""
    values = np.empty((len(keys), count))
    for row, key in enumerate(keys):
        for index in range(count):
            values[row, index] = gaussian(mix(key, knot), 2 * index)
    return values


class DrawnFault:
    """Arrays lead with the episodes. In an episode that it spares, `start_s` is infinite."""

    def __init__(self, fault: Fault, name: str, scenario: Scenario, draws: Draws) -> None:
        self.fault, self.name, self.kind, self.effect = fault, name, fault.kind, fault.effect
        self._draws, self._keys = draws, draws.keys(f"fault {name} wander")

        def whole_slots(seconds: Floats) -> Floats:
            return np.ceil(seconds / scenario.slot_s - 1e-9) * scenario.slot_s

        strikes = self.uniform("chance") < fault.chance
        self.start_s = np.where(strikes, whole_slots(self.between("start", fault.start_s)), np.inf)
        lasts_s = whole_slots(self.between("end", fault.duration_s)) if fault.duration_s else np.inf
        self.end_s = self.start_s + lasts_s
        self.withdrawn_s = math.inf
        self._knots: tuple[tuple[int, int], Floats, Floats] | None = None
        names, aimed = scenario.vehicle_names, getattr(self.effect, "vehicle", None)
        self.vehicles = np.ones((len(draws), len(names)), bool)
        if aimed:
            picks = (self.uniform("vehicle") * len(aimed)).astype(int)
            chosen = np.array([names.index(name) for name in aimed])[picks]
            self.vehicles = chosen[:, None] == np.arange(len(names))

    def uniform(self, stream: str, *shape: int, slot: int = 0) -> Floats:
        return self._draws.uniform(f"fault {self.name} {stream}", *shape, slot=slot)

    def between(self, stream: str, span: tuple[float, float]) -> Floats:
        return span[0] + (span[1] - span[0]) * self.uniform(stream)

    def acts(self, time_s: float) -> Bools:
        return (self.start_s <= time_s + 1e-6) & (time_s + 1e-6 < self.end_s)

    def stage(self, time_s: float) -> FaultStage:
        """In the batch's first episode, which is a flight's only one."""
        if self.acts(time_s)[0]:
            return FaultStage.ACTING
        return FaultStage.DUE if time_s < self.start_s[0] < math.inf else FaultStage.OVER

    def withdraw(self, time_s: float) -> None:
        """Ends it at that time, from which one that fades dies down. If it is still due, it never begins."""
        fade_s = FADE_S * self.strength(time_s) if self.kind in FADING else 0.0
        self.start_s = np.where(self.start_s < time_s - 1e-6, self.start_s, np.inf)
        self.end_s, self.withdrawn_s = np.minimum(self.end_s, time_s + fade_s), time_s

    def strength(self, time_s: float) -> Floats:
        """From 0 to 1, for what builds up and dies down. What acts from slot 0 was there before it."""
        with np.errstate(invalid="ignore"):
            since_s = np.where(self.start_s == 0, np.inf, time_s - self.start_s)
            return np.clip(np.minimum(since_s, self.end_s - time_s) / FADE_S, 0, 1)

    def wander(self, time_s: float, memory_s: float, *shape: int) -> Floats:
        """Smooth standard normal noise, which has forgotten itself after twice `memory_s`."""
        knot, share = divmod(time_s / memory_s, 1)
        wanted = count, first = math.prod(shape), int(knot)
        if not self._knots or self._knots[0] != wanted:
            self._knots = (
                wanted,
                _knot(self._keys, count, first),
                _knot(self._keys, count, first + 1),
            )
        # Weights whose squares sum to one keep the variance steady between knots.
        (_, before, after), angle = self._knots, share * math.pi / 2
        return (math.cos(angle) * before + math.sin(angle) * after).reshape(-1, *shape)


class Schedule:
    def __init__(self, scenario: Scenario, draws: Draws) -> None:
        self.scenario, self.draws = scenario, draws
        self.faults: list[DrawnFault] = []
        for fault in scenario.faults:
            self.add(fault)

    def add(self, fault: Fault) -> DrawnFault:
        name = fault_names([*(drawn.fault for drawn in self.faults), fault])[-1]
        self.faults.append(DrawnFault(fault, name, self.scenario, self.draws))
        return self.faults[-1]

    def named(self, name: str) -> DrawnFault:
        return next(drawn for drawn in self.faults if drawn.name == name)

    def warm_up(self) -> None:
        _knot(self.draws.keys(""), 1, 0)
        self.draws.uniform("")

    def of_kind(self, kind: str) -> Iterator[DrawnFault]:
        return (drawn for drawn in self.faults if drawn.kind == kind)
