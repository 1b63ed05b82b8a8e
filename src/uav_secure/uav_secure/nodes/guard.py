"""A vehicle's guard: turns `cmd_vel`, a request, into `cmd_vel_safe`."""

import numpy as np

from uav_secure.flight.guard import Guard, Situation
from uav_secure.flight.phases import Phase
from uav_secure.flight.safety import NO_ZONES
from uav_secure.nodes import traffic
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import SECOND_NS


class GuardNode(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._name = name = str(spec.vehicle)
        index, patient = flight.names.index(name), name in flight.options.external
        self._guard = Guard(self.scenario, flight.vehicles[index], index, self._announce, patient)
        self._safe, self._status = (
            self.outlet(f"/{name}/cmd_vel_safe"),
            self.outlet(f"/{name}/status"),
        )
        self._traffic = self.inbox("/traffic", driving=True)
        self._mission = self.inbox("/mission/state", awaited=True)
        self._requests = self.inbox(f"/{name}/cmd_vel", awaited=True)
        self._airspace = self.inbox("/airspace") if "/airspace" in flight.topics else None

    def on_tick(self, now_ns: int) -> None:
        request, mission = self._requests.at(now_ns), self._mission.at(now_ns)
        airspace = self._airspace and self._airspace.at(now_ns)
        situation = Situation(
            now_ns / SECOND_NS,
            *traffic.read_traffic(self._traffic.at(now_ns)),
            zones=np.array(airspace.zones_m).reshape(-1, 3) if airspace else NO_ZONES,
            stage=mission.phase if mission else "",
            request=request and traffic.read_setpoint(request),
            request_s=max(self._requests.raw_at(now_ns)[0], 0) / SECOND_NS,
        )
        traffic.fill_setpoint(self._safe.message, self._guard.step(situation))
        if now_ns % SECOND_NS == 0:
            self._send_status()
        self._safe.send(now_ns)

    def _announce(self, phase: Phase, reason: str) -> None:
        text = f"{phase}: {reason}" if reason else phase.value
        self.event(text, "warning" if reason else "info", self._name)
        self._send_status()

    def _send_status(self) -> None:
        message, guard = self._status.message, self._guard
        message.phase, message.reason = guard.phase.value, guard.reason
        message.battery_fraction = guard.battery_fraction
        self._status.send(self.now_ns)
