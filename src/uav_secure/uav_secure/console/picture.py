"""What each link shows of a flight at a given time."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from uav_secure.console import measured
from uav_secure.console.access import Role
from uav_secure.console.feed import SECOND_NS, Feed, Glimpse
from uav_secure.console.line import Message, Schemas
from uav_secure.console.topics import (
    EVENTS,
    FAULTS,
    STATE,
    all_topics,
    display_of,
    known_topics,
)
from uav_secure.faults.schedule import FaultStage, FaultState
from uav_secure.flight.orders import Order, can_obey
from uav_secure.flight.phases import GUIDED, OVER, Phase, Stage
from uav_secure.missions import mission_of
from uav_secure.missions.display import Json, Reading
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import above_ground

ROLES: tuple[Role, ...] = ("crew", "instructor")
TRAIL_S = 90
# A guard reports once a second.
UNHEARD_NS = 3 * SECOND_NS
PARKED_TEXTS = {
    Phase.SWAP: "its battery is being changed",
    Phase.STANDBY: "a spare, ready to launch",
}
MOST_ITEMS_A_FRAME = 2000
T = TypeVar("T")


@dataclass
class History(Generic[T]):
    times_ns: list[int] = field(default_factory=list)
    items: list[T] = field(default_factory=list)

    def add(self, time_ns: int, item: T) -> None:
        self.times_ns.append(max([time_ns, *self.times_ns[-1:]]))
        self.items.append(item)

    def until(self, time_ns: int, skipping: int) -> list[T]:
        end = bisect_right(self.times_ns, time_ns)
        return self.items[skipping : min(end, skipping + MOST_ITEMS_A_FRAME)]

    def last(self, time_ns: int) -> T | None:
        count = bisect_right(self.times_ns, time_ns)
        return self.items[count - 1] if count else None


@dataclass
class Bookmark:
    """How much of the past one page has."""

    time_ns: float = math.inf
    events: int = 0
    readings: int = 0
    trail_s: int = -1


class Picture:
    def __init__(self, scenario: Scenario, schemas: Schemas) -> None:
        self.scenario, self.mission = scenario, mission_of(scenario)
        self.vehicles = self.mission.vehicles(scenario)
        self.names = [vehicle.name for vehicle in self.vehicles]
        self.display, self.feed = display_of(scenario, self.names), Feed(schemas)
        self.display.warm_up()
        self._readable = {
            "crew": known_topics(self.display),
            "instructor": all_topics(self.display),
        }
        self.events: dict[Role, History[Json]] = {role: History() for role in ROLES}
        self._readings: dict[Role, History[Reading]] = {role: History() for role in ROLES}
        self._unread_slots_ns: list[int] = []
        # Known by its event, as a recording stops before the state that would say so.
        self._finished_ns = math.inf

    def take(self, messages: Iterable[Message]) -> None:
        for topic, time_ns, data in messages:
            self.feed.add(topic, time_ns, data)
            if topic == EVENTS:
                self._log(time_ns, self.feed.decoded(topic, data))
            elif topic == self.display.slot_topic:
                self._unread_slots_ns.append(time_ns)

    def read_slots(self, before_ns: float) -> None:
        """A slot is read a tick late, by when every topic has caught up with its end."""
        while self._unread_slots_ns and self._unread_slots_ns[0] < before_ns:
            time_ns = self._unread_slots_ns.pop(0)
            for role in ROLES:
                if reading := self.display.reading(now := self.glimpse(role, time_ns)):
                    values = {**reading.values, **measured.values(now, self.scenario.slot_s)}
                    self._readings[role].add(time_ns, replace(reading, values=values))

    def _log(self, time_ns: int, event: Any) -> None:
        if (event.source, event.text) == ("mission", Stage.FINISHED):
            self._finished_ns = time_ns
        item = {"level": event.level, "source": event.source, "text": event.text}
        for role in ("instructor",) if event.source == "faults" else ROLES:
            self.events[role].add(time_ns, item | {"time_s": time_ns / SECOND_NS})

    def glimpse(self, role: Role, time_ns: int) -> Glimpse:
        truth = role == "instructor"
        return Glimpse(self.feed, time_ns, len(self.names), self._readable[role], truth)

    def backhaul_is_up(self, time_ns: int) -> bool:
        """Any crew can tell."""
        conditions = self.feed.last(FAULTS, time_ns)
        return conditions is None or conditions.backhaul

    def frame(self, role: Role, time_ns: int, bookmark: Bookmark) -> Json:
        """The present, and as much of the past as the page lacks."""
        now = self.glimpse(role, time_ns)
        state = now.last(STATE)
        running = state and state.phase == Stage.RUNNING
        reading = self._readings[role].last(time_ns) if running else None
        frame = {
            "time_s": time_ns / SECOND_NS,
            "stage": Stage.FINISHED if time_ns >= self._finished_ns else state and state.phase,
            "slot": state.slot if state else 0,
            "vehicles": self._fleet(now, state),
            "marks": self.display.marks(now, reading),
            "backhaul": self.backhaul_is_up(time_ns),
        }
        if now.truth and (conditions := now.last(FAULTS)):
            frame |= {"faults": _faults_of(conditions), "wind_mps": conditions.wind_mps[:2]}
        return frame | self._past(role, time_ns, bookmark)

    def _past(self, role: Role, time_ns: int, mark: Bookmark) -> Json:
        if afresh := time_ns < mark.time_ns:
            mark.events, mark.readings, mark.trail_s = 0, 0, -1
        events = self.events[role].until(time_ns, mark.events)
        readings = self._readings[role].until(time_ns, mark.readings)
        now_s = time_ns // SECOND_NS
        trail = [
            (second, self.glimpse(role, second * SECOND_NS).positions()[:, :2])
            for second in range(max(mark.trail_s + 1, now_s - TRAIL_S), now_s + 1)
        ]
        mark.time_ns, mark.trail_s = time_ns, now_s
        mark.events += len(events)
        mark.readings += len(readings)
        slots = [(reading.slot, reading.values) for reading in readings]
        return {"afresh": afresh, "events": events, "readings": slots, "trail": trail}

    def _fleet(self, now: Glimpse, state: Any) -> list[Json]:
        (positions, velocities), estimates = now.traffic(now.truth), now.traffic(False)[0]
        radios, fleet = self.display.radios(now), []
        radios = measured.beside(radios, now, self.scenario.slot_s)
        heights_m = above_ground(self.scenario.place, positions)[:, 2]
        for index, name in enumerate(self.names):
            status = now.last(f"/{name}/status")
            phase = status.phase if status else Phase.CHECKING
            heard = phase in OVER or now.last(f"/{name}/status", within_ns=UNHEARD_NS)
            order = state.orders[index] if state and state.orders else ""
            # A recording of release 0.1.0 does not say.
            recalled = getattr(status, "recalled", False)
            fleet.append(
                {
                    "at": positions[index],
                    "height_m": heights_m[index],
                    "estimate": estimates[index, :2],
                    "velocity": velocities[index],
                    "phase": phase,
                    "reason": (status.reason or PARKED_TEXTS.get(phase, ""))
                    if heard
                    else "no word from its guard",
                    "heard": bool(heard),
                    "battery": status and status.battery_fraction * 100,
                    "radio": radios.get(name, "") if phase == Phase.MISSION else "",
                    "recalled": recalled and phase in GUIDED,
                    "obeys": [o for o in Order if _is_worth_ordering(o, phase, order, recalled)],
                }
            )
        return fleet


def _is_worth_ordering(order: Order, phase: str, last_order: str, recalled: bool) -> bool:
    # A failsafe's hold ends by itself, and a landing that was not ordered can be held.
    done = phase == order.value and (order == Order.RETURN or last_order == order)
    return can_obey(order, phase, last_order, recalled) and not done


def _faults_of(conditions: Any) -> list[Json]:
    """Those that are not over. A recording of release 0.1.0 names only those that act."""
    if not hasattr(conditions, "states"):
        return [FaultState(name, FaultStage.ACTING)._asdict() for name in conditions.active]
    return [
        {key: getattr(state, key) for key in FaultState._fields}
        | {"withdrawn": state.name in conditions.withdrawn}
        for state in conditions.states
    ]


def _plain(value: Any) -> Any:
    """With numbers to two places, and null for those that JSON lacks."""
    if isinstance(value, float):
        return round(float(value), 2) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(vars(value)) if is_dataclass(value) else value


def to_json(message: Json) -> str:
    return json.dumps(_plain(message), separators=(",", ":"))
