"""A vehicle's guard: turns `cmd_vel`, a request, into `cmd_vel_safe`."""

import math
from typing import Any

import numpy as np

from uav_secure.flight.fieldwork import People
from uav_secure.flight.guard import Guard
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Control, Phase
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import Situation
from uav_secure.missions import mission_of
from uav_secure.nodes import traffic
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.faults import FaultWatch
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import NEVER
from uav_secure.nodes.wire import SECOND_NS, TICK_NS


class GuardNode(FlightNode):
    """With PX4 its vehicle's own link drives it, so it flies on when the ground is not heard."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._name = name = str(spec.vehicle)
        self._me = me = flight.names.index(name)
        patient, scenario = name in flight.options.external, self.scenario
        self._guard = Guard(scenario, flight.vehicles[me], me, self._announce, patient, flight.real)
        self._safe = self.outlet(f"/{name}/cmd_vel_safe")
        self._status, self._status_ns = self.outlet(f"/{name}/status"), NEVER
        px4, awaited = flight.px4, flight.lockstep
        self._autopilot = self.inbox(f"/{name}/autopilot", driving=True) if px4 else None
        self._traffic = self.inbox("/traffic", awaited=px4 and awaited, driving=not px4)
        self._mission = self.inbox("/mission/state", awaited=awaited)
        self._requests = self.inbox(f"/{name}/cmd_vel", awaited=awaited)
        self._airspace = self.inbox("/airspace") if "/airspace" in flight.topics else None
        self._scenery = self.inbox("/scenery") if flight.real else None
        self._people = People(scenario, mission_of(scenario).props(scenario) if flight.real else [])
        self._orders_obeyed, self._faults = 0, FaultWatch(self)

    def on_tick(self, now_ns: int) -> None:
        mission, guard = self._mission.at(now_ns), self._guard
        if mission and mission.orders and mission.order_counts[self._me] != self._orders_obeyed:
            self._orders_obeyed = mission.order_counts[self._me]
            guard.obey(Order(mission.orders[self._me]))
        traffic.fill_setpoint(self._safe.message, guard.step(self._situation(now_ns, mission)))
        if now_ns - self._status_ns >= SECOND_NS:
            self._send_status()
        self._safe.send(now_ns)

    def _situation(self, now_ns: int, mission: Any) -> Situation:
        request_ns, request = self._requests.raw_at(now_ns)
        # It is sent only when it changes, so it is not awaited; a tick later it has surely come.
        airspace = self._airspace and self._airspace.raw_at(max(now_ns - TICK_NS, 0))[1]
        traffic_ns, everyone = self._traffic.raw_at(now_ns)
        positions, velocities = traffic.shared_traffic(everyone) if everyone else self._nobody()
        situation = Situation(
            now_ns / SECOND_NS,
            positions,
            velocities,
            zones=traffic.shared_zones(airspace) if airspace else NO_ZONES,
            stage=mission.phase if mission else "",
            request=traffic.setpoint_in(request) if request else None,
            request_s=max(request_ns, 0) / SECOND_NS,
            link_age_s=(now_ns - min(traffic_ns, self._mission.raw_at(now_ns)[0])) / SECOND_NS,
        )
        if felt := self._faults.now():
            situation.wind_mps, situation.recall = felt.wind_mps, felt.recalls[self._me]
            situation.battery_share = felt.battery_share[self._me]
        if self._autopilot:
            self._add_autopilot(situation, self._autopilot.at(now_ns))
        if self._scenery:
            if scenery := self._scenery.at(now_ns):
                self._people.move(np.array(scenery.positions_m).reshape(-1, 3))
            situation.people = self._people.zones
        return situation

    def _nobody(self) -> Any:
        shape = len(self.flight.names), 3
        return np.full(shape, math.nan), np.zeros(shape)

    def _add_autopilot(self, now: Situation, state: Any) -> None:
        now.control, now.control_reason = Control(state.control), state.reason
        now.odometry_age_s, now.battery_gauge = state.age_s, state.battery_fraction
        ages_s = now.link_age_s + np.array(getattr(self._traffic.at(self.now_ns), "ages_s", 0.0))
        now.forget_the_unheard(ages_s, self.scenario.failsafes.hold_s)
        if state.estimate:
            now.positions[self._me], now.velocities[self._me] = (
                state.estimate[:3],
                state.estimate[7:10],
            )
        else:
            now.positions[self._me] = (*self.flight.vehicles[self._me].pad, 0.0)

    def _announce(self, phase: Phase, reason: str) -> None:
        text = f"{phase}: {reason}" if reason else phase.value
        self.event(text, "warning" if reason and phase != Phase.CHECKING else "info", self._name)
        self._send_status()

    def _send_status(self) -> None:
        message, guard = self._status.message, self._guard
        message.phase, message.reason = guard.phase.value, guard.reason
        message.battery_fraction, message.recalled = guard.battery_fraction, guard.recalled
        self._status.send(self.now_ns)
        self._status_ns = self.now_ns
