"""A vehicle's guard: turns `cmd_vel` and `tx_power`, which are requests, into their `_safe` topics."""

import math
from typing import Any

import numpy as np

from uav_secure.flight.bystanders import People, Unheard
from uav_secure.flight.limits import AutopilotLimits
from uav_secure.flight.onboard import Guard
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Control, Duty, Phase, Stage, announcement
from uav_secure.flight.reasons import BY_TEXT, Contact
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import Situation
from uav_secure.missions import mission_of
from uav_secure.missions.commitments import OnBoard
from uav_secure.nodes import traffic, wire
from uav_secure.nodes.agent import read_power, send_power
from uav_secure.nodes.base import FlightNode, Host, Outlet
from uav_secure.nodes.faults import FaultWatch, parsed_fault
from uav_secure.nodes.graph import CONTACTS, DUTIES, Flight, NodeSpec
from uav_secure.nodes.inbox import NEVER
from uav_secure.nodes.parameters import Fixed, Tunable
from uav_secure.nodes.wire import SECOND_NS, TICK_NS
from uav_secure.scenario.faults import Fault
from uav_secure.sites.ground import on_ground

# Margins follow an autopilot's accuracy in steps of this, so that they do not change at every tick.
ERROR_STEP_M = 0.25
# How far under its highest level a radio can be turned down in flight.
POWER_RANGE_DB = 100.0


class GuardNode(FlightNode):
    """With PX4 its vehicle's own link drives it, so it flies on when the ground is not heard."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._name = name = str(spec.vehicle)
        self._me = me = flight.names.index(name)
        scenario, external = self.scenario, flight.options.external
        needed = [name] if name in external else external
        self._guard = Guard(scenario, flight.vehicles, me, self._announce, needed)
        self._safe = traffic.SetpointOutlet(self, f"/{name}/cmd_vel_safe")
        self._status, self._status_ns = self.outlet(f"/{name}/status"), NEVER
        px4, awaited = flight.px4, flight.lockstep
        self._autopilot = self.inbox(f"/{name}/autopilot", driving=True) if px4 else None
        self._traffic = self.inbox("/traffic", awaited=px4 and awaited, driving=not px4)
        self._mission = self.inbox("/mission/state", awaited=awaited)
        self._requests = self.inbox(f"/{name}/cmd_vel", awaited=awaited)
        self._foreign = name in external or flight.real
        self._radio = None
        if f"/{name}/tx_power" in flight.topics:
            asked = self.inbox(f"/{name}/tx_power", awaited=awaited)
            self._radio = asked, self.outlet(f"/{name}/tx_power_safe")
        self._airspace = self.inbox("/airspace") if "/airspace" in flight.topics else None
        self._watch = None
        if DUTIES in flight.topics:
            self._watch = self.inbox(DUTIES, awaited=awaited), self.outlet(f"/{name}/readiness")
        self._contacts = self.inbox(CONTACTS)
        self._people = People(scenario, mission_of(scenario).props(scenario))
        self._scenery = self.inbox("/scenery") if len(self._people.zones) else None
        self._unheard = Unheard(scenario, len(flight.names))
        self._orders_obeyed, self._faults = 0, FaultWatch(self)
        self._injected: list[Fault] = []
        self._errors_m, self._limits = (0.0, 0.0), AutopilotLimits()
        self._most_mps = self._most_dbm = math.inf
        commitment = mission_of(scenario).commitments(scenario).get(name)
        self._committed = OnBoard(scenario, commitment) if commitment else None
        self._declare_parameters()

    def _declare_parameters(self) -> None:
        """The limits act on the agent's requests, so no value can loosen the guard or slow a failsafe."""
        envelope = self.flight.vehicles[self._me].envelope

        def limit_speed(speed_mps: float) -> None:
            self._most_mps = speed_mps if speed_mps < envelope.speed_mps else math.inf

        def limit_power(power_dbm: float) -> None:
            self._most_dbm = power_dbm

        meaning = "The most horizontal speed that its agent may ask for"
        speed = Tunable(meaning, 0, envelope.speed_mps, limit_speed)
        self.parameter("max_speed_mps", envelope.speed_mps, speed)
        if envelope.power_dbm is not None:
            least_dbm = envelope.power_dbm - POWER_RANGE_DB
            power = Tunable("The most that it sends", least_dbm, envelope.power_dbm, limit_power)
            self.parameter("max_power_dbm", envelope.power_dbm, power)
        for name, value, meaning in (
            ("lowest_m", envelope.lowest_m, "The least height that its agent may ask for"),
            ("highest_m", envelope.highest_m, "The greatest height that its agent may ask for"),
            ("separation_m", self.scenario.separation_m, "The least distance between vehicles"),
        ):
            self.parameter(name, float(value), Fixed(meaning))

    def on_tick(self, now_ns: int) -> None:
        mission, guard = self._mission.at(now_ns), self._guard
        if mission and mission.orders and mission.order_counts[self._me] != self._orders_obeyed:
            self._orders_obeyed = mission.order_counts[self._me]
            guard.obey(Order(mission.orders[self._me]))
        now = self._situation(now_ns, mission)
        setpoint = guard.step(now)
        if now_ns - self._status_ns >= SECOND_NS or guard.recalled != self._status.message.recalled:
            self._send_status()
        if self._watch:
            self._send_readiness(self._watch[1], now)
        if self._radio:
            asked, safe = self._radio
            dbm = min(guard.power_dbm(read_power(asked, now_ns)), self._most_dbm)
            send_power(safe, now_ns, self._committed.power_dbm(dbm) if self._committed else dbm)
        self._safe.send(now_ns, setpoint)

    def _situation(self, now_ns: int, mission: Any) -> Situation:
        # These are sent only when they change, so they are not awaited; a tick later they have come.
        before_ns = max(now_ns - TICK_NS, 0)
        airspace = self._airspace and self._airspace.raw_at(before_ns)[1]
        touching = self._contacts.at(before_ns)
        traffic_ns, everyone = self._traffic.raw_at(now_ns)
        positions, velocities = traffic.shared_traffic(everyone) if everyone else self._nobody()
        now = Situation(
            now_ns / SECOND_NS,
            positions,
            velocities,
            zones=traffic.shared_zones(airspace) if airspace else NO_ZONES,
            stage=mission.phase if mission else "",
            link_age_s=(now_ns - min(traffic_ns, self._mission.raw_at(now_ns)[0])) / SECOND_NS,
            contact=Contact(touching.contacts[self._me]) if touching else Contact.NONE,
        )
        if self._watch:
            now.duty = self._duty(self._watch[0].at(now_ns), now.stage)
        self._add_request(now)
        self._add_faults(now)
        if self._autopilot:
            self._add_autopilot(now, self._autopilot.at(now_ns))
        self._limit_request(now, mission)
        if self._scenery:
            if scenery := self._scenery.at(before_ns):
                self._people.move(np.array(scenery.positions_m).reshape(-1, 3))
            now.people = self._people.zones
        return now

    def _duty(self, duties: Any, stage: str) -> Duty:
        """Until the start, a spare goes on being checked like the others."""
        if stage in ("", Stage.PREFLIGHT):
            return Duty.FLY
        return Duty(duties.duties[self._me]) if duties else Duty.REST

    def _send_readiness(self, outlet: Outlet, now: Situation) -> None:
        guard, record, message = self._guard, self._guard.record, outlet.message
        first = guard.phase == Phase.GROUNDED and now.stage == Stage.DEPLOYING
        again = bool(record["launchable"]) and now.stage == Stage.RUNNING
        flags = (
            bool(record["reusable"]),
            bool(record["launchable"]),
            now.duty == Duty.FLY and (first or again),
        )
        if self._status_ns == self.now_ns or flags != (
            message.reusable,
            message.launchable,
            message.launching,
        ):
            message.reusable, message.launchable, message.launching = flags
            message.phase, message.battery_fraction = guard.phase.value, guard.battery_fraction
            message.home_fraction = float(record["home_charge"])
            outlet.send(self.now_ns)

    def _nobody(self) -> Any:
        shape = len(self.flight.names), 3
        return np.full(shape, math.nan), np.zeros(shape)

    def _add_request(self, now: Situation) -> None:
        request_ns, data = self._requests.raw_at(self.now_ns)
        now.request_s = request_ns / SECOND_NS
        if data and self._foreign:
            message = self._requests.at(self.now_ns)
            now.request = traffic.read_setpoint(message)
            now.wrong_frame = message.header.frame_id.lstrip("/") not in ("", wire.FRAME)
        elif data:
            now.request = traffic.setpoint_in(data)

    def _limit_request(self, now: Situation, mission: Any) -> None:
        if self._committed and now.stage == Stage.RUNNING:
            self._committed.at(mission.slot, now.time_s)
            own = now.positions[self._me], now.velocities[self._me]
            now.request = now.request and self._committed.request(now.request, *own)
        if now.request and (asked_mps := math.hypot(*now.request[:2])) > self._most_mps:
            (east, north, up, yaw_rate), share = now.request, self._most_mps / asked_mps
            now.request = east * share, north * share, up, yaw_rate

    def _add_faults(self, now: Situation) -> None:
        if felt := self._faults.now():
            now.wind_mps, now.recall = felt.wind_mps, BY_TEXT[felt.recalls[self._me]]
            now.battery_share = felt.battery_share[self._me]
            if len(felt.injected) != len(self._injected):
                self._injected = [parsed_fault(self.scenario, text) for text in felt.injected]
                self._widen_margins()

    def _add_autopilot(self, now: Situation, state: Any) -> None:
        now.control, now.control_reason = Control(state.control), state.reason
        now.odometry_age_s, now.battery_gauge = state.age_s, state.battery_fraction
        now.position_lost = math.isinf(state.horizontal_error_m + state.vertical_error_m)
        if now.control == Control.FLYING and not now.position_lost:
            self._follow_accuracy(state)
        ages_s = now.link_age_s + np.array(getattr(self._traffic.at(self.now_ns), "ages_s", 0.0))
        now.positions, now.velocities = now.positions.copy(), now.velocities.copy()
        stops = self._unheard.stops(self._me, now.positions, now.velocities, ages_s, self._limits)
        now.zones = np.concatenate([now.zones, stops])
        if state.estimate:
            now.positions[self._me] = state.estimate[:3]
            now.velocities[self._me] = state.estimate[7:10]
        else:
            pad = self.flight.vehicles[self._me].pad
            now.positions[self._me] = on_ground(self.scenario.place, np.append(pad, 0.0))

    def _follow_accuracy(self, state: Any) -> None:
        """Margins grow with the error at once, and shrink only once it has clearly fallen."""

        def stepped(error_m: float, was_m: float) -> float:
            near = was_m - 2 * ERROR_STEP_M < error_m <= was_m
            return was_m if near else math.ceil(error_m / ERROR_STEP_M) * ERROR_STEP_M

        errors_m = (
            stepped(state.horizontal_error_m, self._errors_m[0]),
            stepped(state.vertical_error_m, self._errors_m[1]),
        )
        limits = self._limits
        if state.max_speed_mps:
            speeds_mps = state.max_speed_mps, state.climb_mps, state.descent_mps
            limits = AutopilotLimits(*speeds_mps, state.coast_s, state.braking_mps2)
        if (errors_m, limits) != (self._errors_m, self._limits):
            self._errors_m, self._limits = errors_m, limits
            self._widen_margins()

    def _widen_margins(self) -> None:
        self._guard.keep(self.scenario.kept_with(self._injected, self._errors_m), self._limits)

    def _announce(self, phase: Phase, reason: str) -> None:
        self.event(*announcement(phase, reason), self._name)
        self._send_status()

    def _send_status(self) -> None:
        message, guard = self._status.message, self._guard
        message.phase, message.reason = guard.phase.value, guard.reason
        message.battery_fraction, message.recalled = guard.battery_fraction, guard.recalled
        self._status.send(self.now_ns)
        self._status_ns = self.now_ns
