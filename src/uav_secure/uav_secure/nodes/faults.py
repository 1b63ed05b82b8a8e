"""The faults node: works out what the scenario's faults do, and takes more from an instructor."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.faults.conditions import conditions_of, gps_error_m, wind_mps
from uav_secure.faults.schedule import FADING, DrawnFault, FaultStage, FaultState, Schedule
from uav_secure.flight.phases import Stage
from uav_secure.flight.reasons import Reason
from uav_secure.missions import changed
from uav_secure.nodes import wire
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import DUTIES, FAULTS, PLACED, Flight, NodeSpec
from uav_secure.nodes.traffic import doubles, read_traffic
from uav_secure.radio.station import margin_db
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import read_value
from uav_secure.scenario.faults import MAX_FAULTS, Fault
from uav_secure_msgs import msg
from uav_secure_msgs.srv import Inject, Withdraw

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
    withdrawn_s: dict[str, float]


@lru_cache(maxsize=4)
def _felt(data: bytes) -> Felt:
    m = wire.decoded(data, msg.Conditions)
    by_vehicle = m.missed, m.delay_s.tolist(), m.battery_share.tolist(), m.recalls
    errors_m = np.array(m.gps_error_m).reshape(-1, 3)
    changes = m.injected, dict(zip(m.withdrawn, m.withdrawn_s, strict=True))
    return Felt(tuple(m.wind_mps.tolist()), errors_m, *by_vehicle, m.backhaul, *changes)


def _messages(states: list[FaultState]) -> list[Any]:
    return [msg.FaultState(**state._asdict()) for state in states]


def parsed_fault(scenario: Scenario, text: str) -> Fault:
    return changed(scenario, {"faults": [read_value(text, "fault")]}).faults[0]


def _is_placed(fault: Fault) -> bool:
    return hasattr(fault.effect, "at")


class FaultWatch:
    """A node's view of /faults. A flight with no faults node has none of it."""

    def __init__(self, node: FlightNode) -> None:
        self._node, flight = node, node.flight
        self._inbox = node.inbox(FAULTS, flight.lockstep) if FAULTS in flight.topics else None

    def now(self) -> Felt | None:
        data = self._inbox and self._inbox.raw_at(self._node.now_ns)[1]
        return _felt(data) if data else None

    def update(self, schedule: Schedule) -> None:
        """Applies what has been injected or withdrawn since the last call."""
        if not (felt := self.now()):
            return
        known = len(schedule.faults) - len(schedule.scenario.faults)
        for text in felt.injected[known:]:
            schedule.add(parsed_fault(schedule.scenario, text))
        for name, time_s in felt.withdrawn_s.items():
            if (drawn := schedule.named(name)).withdrawn_s != time_s:
                drawn.withdraw(time_s)


class PlacedFaults:
    """For a node that puts faults on the map. It tells the faults node what has become of them."""

    def __init__(self, node: FlightNode) -> None:
        self._node, self._out = node, node.outlet(PLACED)
        self._states: list[FaultState] | None = None

    def report(self, states: list[FaultState]) -> None:
        if states != self._states:
            self._states, self._out.message.states = states, _messages(states)
            self._out.send(self._node.now_ns)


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
        self._placed = self.inbox(PLACED) if PLACED in flight.topics else None
        self._duties = self.inbox(DUTIES) if DUTIES in flight.topics else None
        self._states: dict[str, FaultState] = {}
        self._staged: tuple[object, ...] = ()
        self.serve("/mission/inject", Inject, self._inject)
        self.serve("/mission/withdraw", Withdraw, self._withdraw)

    def on_tick(self, now_ns: int) -> None:
        state, message = self._mission.at(now_ns), self._out.message
        self._over = state.phase in (Stage.RECOVERING, Stage.FINISHED)
        if state.boundary and state.phase == Stage.RUNNING:
            self._began_ns = now_ns if self._began_ns is None else self._began_ns
            self._begin_slot(state.slot, read_traffic(self._truth.at(now_ns))[0])
        time_s = -1.0
        if self._began_ns is not None:
            time_s = (now_ns - self._began_ns) / wire.SECOND_NS
        # Until slot 0, the air and the GPS are as they will be when it begins.
        message.wind_mps = wind_mps(self._schedule, max(time_s, 0.0))[0]
        message.gps_error_m = doubles(gps_error_m(self._schedule, max(time_s, 0.0)))
        self._follow_stages(time_s)
        self._out.send(now_ns)

    def _follow_stages(self, time_s: float) -> None:
        # It is sent only when it changes, so it is not awaited; a tick later it has surely come.
        report = self._placed and self._placed.at(self.now_ns - wire.TICK_NS)
        # Stages change with the slot, and once the slots are over, with the second.
        cause = (
            report,
            len(self._schedule.faults),
            len(self._out.message.withdrawn),
            self._next_slot,
            time_s // 1,
        )
        if cause == self._staged:
            return
        self._staged = cause
        placed = {
            s.name: FaultState(s.name, s.stage, s.label, s.reason)
            for s in (report.states if report else ())
        }
        states = [
            placed.get(drawn.name) or FaultState(drawn.name, self._stage_of(drawn, time_s))
            for drawn in self._schedule.faults
        ]
        if self._over:
            states = [self._after_the_slots(state) for state in states]
        if changed_states := [state for state in states if state != self._states.get(state.name)]:
            for state in changed_states:
                self._announce(state)
            self._out.message.active = [s.name for s in states if s.stage == FaultStage.ACTING]
            self._out.message.states = _messages([s for s in states if s.stage != FaultStage.OVER])

    def _stage_of(self, drawn: DrawnFault, time_s: float) -> FaultStage:
        stage = drawn.stage(time_s)
        # What goes on the map acts only once the node that places it says so.
        return FaultStage.DUE if _is_placed(drawn.fault) and stage == FaultStage.ACTING else stage

    def _after_the_slots(self, state: FaultState) -> FaultState:
        """Only what fades can still begin."""
        acted = state.name in self._out.message.active
        if acted or self._schedule.named(state.name).kind in FADING:
            return state
        return FaultState(state.name, FaultStage.OVER)

    def _announce(self, state: FaultState) -> None:
        name, self._states[state.name] = state.name, state
        if state.stage == FaultStage.WAITING:
            self.event(f"{name} waits: {state.reason}", "warning")
        elif state.stage == FaultStage.ACTING:
            self.event(f"{name} begins", "warning")
            if state.label:
                self.event(f"{name} is {state.label} on the map")
        elif name in self._out.message.active:
            self.event(f"{name} ends")

    def _begin_slot(self, slot: int, positions: Floats) -> None:
        message, now = self._out.message, conditions_of(self._schedule, slot, positions[None])
        self._next_slot, carrier = slot + 1, self.flight.names[0]
        if duties := self._duties and self._duties.at(self.now_ns - wire.TICK_NS):
            flown = duties.receiver >= 0
            carrier = self.flight.names[duties.receiver] if flown else "mast"
            at = positions[duties.receiver] if flown else np.array(duties.goals_m)
            now.backhaul[:] = margin_db(self.scenario, "backhaul", at[None]) >= 0
        if message.backhaul != now.backhaul[0]:
            lost = message.backhaul
            text = "the backhaul is out of range" if lost else "the backhaul is back"
            self.event(text, "warning" if lost else "info", carrier)
        message.backhaul = bool(now.backhaul[0])
        message.missed, message.delay_s = now.missed[0].tolist(), doubles(now.delay_s)
        message.battery_share = doubles(now.battery_share)
        message.recalls = [Reason(index).text for index in now.recalls[0]]

    def _inject(self, request: Any, response: Any) -> Any:
        try:
            fault = self._admitted(request.fault)
        except BadInput as error:
            response.message = str(error).replace("setting faults: ", "").replace("faults.0.", "")
            return response
        from_s = self._next_slot * self.scenario.slot_s
        fault = fault.model_copy(update={"start_s": tuple(from_s + s for s in fault.start_s)})
        if not fault.name and (at := getattr(fault.effect, "at", None)):
            # A number would be taken for that of another fire or Eve.
            fault = fault.model_copy(update={"name": f"{fault.kind} at ({at[0]:.0f}, {at[1]:.0f})"})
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
        if fault.kind not in Fault.kinds() and self._placed and self.flight.is_external(PLACED):
            source = self.flight.topics[PLACED].publisher
            raise BadInput(f"{fault.kind} is played by the node '{source}', which is external")
        return fault

    def _withdraw(self, request: Any, response: Any) -> Any:
        name, message = request.name.strip(), self._out.message
        names = [drawn.name for drawn in self._schedule.faults]
        if self._over:
            response.message = "the mission is over"
        elif name not in names:
            remedy = suggestion(name, names) if names else "this flight has none"
            response.message = f"no fault is named '{name}'; {remedy}"
        elif name in message.withdrawn:
            response.message = f"{name} is withdrawn already"
        elif name in self._states and self._states[name].stage == FaultStage.OVER:
            response.message = f"{name} is over"
        else:
            time_s = self._next_slot * self.scenario.slot_s
            self._schedule.named(name).withdraw(time_s)
            message.withdrawn = [*message.withdrawn, name]
            message.withdrawn_s = [*message.withdrawn_s, time_s]
            response.success, response.message = True, f"{name} is withdrawn"
            self.event(response.message)
        return response
