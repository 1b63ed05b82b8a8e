"""Mission control: publishes the mission's stage and slot at every tick, and takes orders."""

import time
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from uav_secure.core.errors import suggestion
from uav_secure.faults.conditions import command_lost
from uav_secure.flight.orders import TOO_LATE, Order, OrderBook
from uav_secure.flight.phases import IN_MISSION, OVER, Phase, Sequencer, Stage
from uav_secure.flight.reasons import Reason
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import DUTIES, Flight, NodeSpec
from uav_secure.nodes.parameters import Fixed
from uav_secure.nodes.traffic import read_traffic
from uav_secure.nodes.wire import SECOND_NS, TICK_NS
from uav_secure_msgs.srv import Order as OrderService

# A guard reports once a second.
UNHEARD_NS = 2 * SECOND_NS
CONFIRMATION = "the operator's /mission/start"


class MissionControl(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scenario, count = self.scenario, len(flight.names)
        confirmed = not (flight.real or flight.options.wait)
        self._sequencer = Sequencer(scenario.slots, scenario.ticks_per_slot, confirmed)
        self._state = self.outlet("/mission/state")
        self._state.message.scenario_crc = flight.checksum
        self._statuses = [self.inbox(f"/{name}/status") for name in flight.names]
        watched = flight.names if DUTIES in flight.topics else []
        self._readiness = [self.inbox(f"/{name}/readiness") for name in watched]
        self._phases: list[str] = [Phase.CHECKING] * count
        self._orders = OrderBook(flight.names)
        self._unheard: set[int] = set()
        # An order to a real aircraft is always sent, as its real link decides whether it arrives.
        shadows = scenario.control_station and scenario.place.terrain and not flight.real
        self._truth = self.inbox("/truth/traffic") if shadows else None
        self.inbox("/clock", driving=True)
        self.serve("/mission/start", Trigger, self._start)
        for order in Order:
            self.serve(f"/mission/{order}", OrderService, partial(self._order, order))
        self.parameter("seed", scenario.seed, Fixed("The seed of every random draw"))
        self.parameter("slots", scenario.slots, Fixed("The length of the mission"))
        self.parameter("slot_s", scenario.slot_s, Fixed("The time between two decisions"))
        self.parameter("policy", str(scenario.policy), Fixed("What our agents fly"))
        self.parameter("uavs", flight.names, Fixed("The vehicles' names"))

    def on_tick(self, now_ns: int) -> None:
        sequencer, message, before = self._sequencer, self._state.message, self._sequencer.stage
        phases = [self._phase_of(index, now_ns) for index in range(len(self._phases))]
        if phases != self._phases or not now_ns:
            self._phases = phases
            message.vehicle_phases = [str(phase) for phase in phases]
            message.in_mission = [phase in IN_MISSION for phase in phases]
        statuses = (inbox.at(now_ns - TICK_NS) for inbox in self._statuses)
        self._orders.observe(phases, [bool(status and status.recalled) for status in statuses])
        said = (inbox.at(now_ns - TICK_NS) for inbox in self._readiness)
        sequencer.tick(
            phases,
            any(
                one and one.reusable and phase not in OVER
                for one, phase in zip(said, phases, strict=False)
            ),
        )
        if sequencer.stage != before:
            self.event(sequencer.stage.value)
        if before == Stage.PREFLIGHT:
            self._list_obstacles(now_ns)
        message.phase, message.slot = sequencer.stage.value, sequencer.slot
        message.boundary = sequencer.boundary
        self._state.send(now_ns)

    def _phase_of(self, index: int, now_ns: int) -> str:
        inbox, name = self._statuses[index], self.flight.names[index]
        status = inbox.at(now_ns - TICK_NS)
        if status is None:
            return Phase.CHECKING
        silent_ns = now_ns - inbox.newest_ns
        if silent_ns < UNHEARD_NS or status.phase in OVER:
            if index in self._unheard:
                self._unheard.remove(index)
                self.event("it is heard again", source=name)
            return status.phase
        if index not in self._unheard:
            self._unheard.add(index)
            self.event("no word from its guard", "warning", name)
        if self._sequencer.stage == Stage.PREFLIGHT:
            return Phase.CHECKING
        if silent_ns < self.scenario.failsafes.lost_s * SECOND_NS:
            return Phase.HOLD
        if self._phases[index] != Phase.LOST:
            self.event("lost: the flight no longer waits for it", "error", name)
        return Phase.LOST

    def _unready(self) -> list[str]:
        lines = []
        for index, name in enumerate(self.flight.names):
            if self._phases[index] == Phase.CHECKING:
                status = index not in self._unheard and self._statuses[index].at(
                    self.now_ns - TICK_NS
                )
                lines.append(f"{name}: {status.reason if status else 'its guard is not heard'}")
        return lines

    def _list_obstacles(self, now_ns: int) -> None:
        message = self._state.message
        waiting_for = self._unready() or ([] if self._sequencer.confirmed else [CONFIRMATION])
        if waiting_for == [CONFIRMATION] != message.waiting_for:
            self.event("every vehicle has passed its checks; call /mission/start to take off")
        message.waiting_for = waiting_for

    def _start(self, _request: Any, response: Any) -> Any:
        if self._sequencer.stage != Stage.PREFLIGHT or self.ending:
            response.message = "the mission has already started"
        elif unready := self._unready():
            response.message = f"not ready. {'; '.join(unready)}"
        else:
            self._sequencer.confirm()
            response.success, response.message = True, "taking off"
            self.event("start", source="operator")
        return response

    def _shadowed(self) -> list[int]:
        """The vehicles that terrain hides from the control station."""
        traffic = self._truth and self._truth.at(self.now_ns)
        lost = command_lost(self.scenario, read_traffic(traffic)[0]) if traffic else ()
        return [index for index, reason in enumerate(lost) if reason == Reason.SHADOWED]

    def _order(self, order: Order, request: Any, response: Any) -> Any:
        names, asked = self.flight.names, request.vehicle.strip()
        if asked and asked not in names:
            response.message = f"no vehicle '{asked}' flies here; {suggestion(asked, names)}"
            return response
        now_s = time.monotonic()
        if 0 < request.expires_s < now_s:
            response.message = TOO_LATE
            return response
        book, given_s = self._orders, request.given_s if 0 < request.given_s < now_s else now_s
        vehicles = [names.index(asked)] if asked else range(len(names))
        outcome = book.give(order, vehicles, given_s, self._shadowed())
        response.obeyed, response.success = outcome.obeyed, bool(outcome.obeyed)
        response.refused, response.reasons = list(outcome.refused), list(outcome.refused.values())
        if not outcome.obeyed:
            response.message = f"no vehicle can {order} now: {outcome.excuses}"
            return response
        self._state.message.orders, self._state.message.order_counts = book.orders, book.counts
        unheard = {names[index] for index in self._unheard}
        who = (name + " (once it is heard again)" * (name in unheard) for name in outcome.obeyed)
        response.message = f"{order}: {', '.join(who)}"
        self.event(response.message, source="operator")
        if outcome.refused:
            response.message += f"; not {outcome.excuses}"
            self.event(f"did not {order}: {outcome.excuses}", source="operator")
        return response
