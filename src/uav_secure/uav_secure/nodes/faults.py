"""The faults node: works out what the scenario's faults do, and takes more from an instructor."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.errors import BadInput
from uav_secure.faults.conditions import RECALLS, conditions_of, gps_error_m, wind_mps
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.phases import Stage
from uav_secure.missions import changed
from uav_secure.nodes import wire
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import FAULTS, Flight, NodeSpec
from uav_secure.nodes.traffic import doubles, read_traffic
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import read_value
from uav_secure.scenario.faults import MAX_FAULTS, Fault
from uav_secure_msgs.msg import Conditions
from uav_secure_msgs.srv import Inject

MAX_TEXT = 2000


class Felt(NamedTuple):
    """A Conditions message in plain values, which are quicker to read."""

    wind_mps: tuple[float, float, float]
    gps_error_m: Floats
    missed: list[bool]
    delay_s: list[float]
    battery_share: list[float]
    recalls: list[str]
    backhaul: bool
    injected: list[str]


@lru_cache(maxsize=4)
def _felt(data: bytes) -> Felt:
    m = wire.decoded(data, Conditions)
    by_vehicle = m.missed, m.delay_s.tolist(), m.battery_share.tolist(), m.recalls
    errors_m = np.array(m.gps_error_m).reshape(-1, 3)
    return Felt(tuple(m.wind_mps.tolist()), errors_m, *by_vehicle, m.backhaul, m.injected)


def parsed_fault(scenario: Scenario, text: str) -> Fault:
    return changed(scenario, {"faults": [read_value(text, "fault")]}).faults[0]


class FaultWatch:
    """A node's view of /faults. A flight with no faults node has none of it."""

    def __init__(self, node: FlightNode) -> None:
        self._node, flight = node, node.flight
        self._inbox = node.inbox(FAULTS, flight.lockstep) if FAULTS in flight.topics else None

    def now(self) -> Felt | None:
        data = self._inbox and self._inbox.raw_at(self._node.now_ns)[1]
        return _felt(data) if data else None

    def update(self, schedule: Schedule) -> None:
        """Adds what has been injected since the last call."""
        known = len(schedule.faults) - len(schedule.scenario.faults)
        for text in felt.injected[known:] if (felt := self.now()) else ():
            schedule.add(parsed_fault(schedule.scenario, text))


class FaultsNode(FlightNode):
    """Nothing acts before slot 0. Wind and GPS error go on until the landing."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scenario, count = self.scenario, len(flight.names)
        self._schedule = Schedule(scenario, Draws.of(scenario.seed, scenario.episode))
        self._out = self.outlet(FAULTS)
        self._began_ns: int | None = None
        self._next_slot, self._over = 0, False
        # Compiled now, so that no tick has to wait for it.
        self._schedule.warm_up()
        message = self._out.message
        message.gps_error_m, message.delay_s = (
            doubles(np.zeros(3 * count)),
            doubles(np.zeros(count)),
        )
        message.missed, message.recalls = [False] * count, [""] * count
        message.battery_share, message.backhaul = doubles(np.ones(count)), True
        self._mission = self.inbox("/mission/state", driving=True)
        self._truth = self.inbox("/truth/traffic", awaited=True)
        self.create_service(Inject, "/mission/inject", self._inject)

    def on_tick(self, now_ns: int) -> None:
        state, message = self._mission.at(now_ns), self._out.message
        self._over = state.phase in (Stage.RECOVERING, Stage.FINISHED)
        if state.boundary and state.phase == Stage.RUNNING:
            self._began_ns = now_ns if self._began_ns is None else self._began_ns
            self._begin_slot(state.slot, read_traffic(self._truth.at(now_ns))[0])
        if self._began_ns is not None:
            time_s = (now_ns - self._began_ns) / wire.SECOND_NS
            message.wind_mps = wind_mps(self._schedule, time_s)[0]
            message.gps_error_m = doubles(gps_error_m(self._schedule, time_s))
        self._out.send(now_ns)

    def _begin_slot(self, slot: int, positions: Floats) -> None:
        message, now = self._out.message, conditions_of(self._schedule, slot, positions[None])
        time_s, self._next_slot = slot * self.scenario.slot_s, slot + 1
        active = [drawn.name for drawn in self._schedule.faults if drawn.acts(time_s)[0]]
        for name in active:
            if name not in message.active:
                self.event(f"{name} begins", "warning")
        for name in message.active:
            if name not in active:
                self.event(f"{name} ends")
        if message.backhaul != now.backhaul[0]:
            lost = message.backhaul
            text = "the backhaul is out of range" if lost else "the backhaul is back"
            self.event(text, "warning" if lost else "info", self.flight.names[0])
        message.active, message.backhaul = active, bool(now.backhaul[0])
        message.missed, message.delay_s = now.missed[0].tolist(), doubles(now.delay_s)
        message.battery_share = doubles(now.battery_share)
        message.recalls = [RECALLS[index] for index in now.recalls[0]]

    def _inject(self, request: Any, response: Any) -> Any:
        try:
            fault = self._admitted(request.fault)
        except BadInput as error:
            response.message = str(error).replace("setting faults: ", "").replace("faults.0.", "")
            return response
        from_s = self._next_slot * self.scenario.slot_s
        fault = fault.model_copy(update={"start_s": tuple(from_s + s for s in fault.start_s)})
        name, message = self._schedule.add(fault).name, self._out.message
        message.injected = [*message.injected, fault.model_dump_json()]
        response.success, response.message = True, f"{name} is injected"
        self.event(response.message)
        return response

    def _admitted(self, text: str) -> Fault:
        if self._over:
            raise BadInput("the mission is over")
        if len(text) > MAX_TEXT or len(self._schedule.faults) >= 2 * MAX_FAULTS:
            raise BadInput(f"a flight takes {2 * MAX_FAULTS} faults of {MAX_TEXT} letters at most")
        fault = parsed_fault(self.scenario, text)
        self.flight.require_playable(fault)
        return fault
