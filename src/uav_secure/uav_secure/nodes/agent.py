"""What all agents share: they decide each slot and republish their setpoints each tick."""

import math
from typing import Any

from uav_secure.flight.phases import Stage
from uav_secure.flight.situation import STILL
from uav_secure.nodes import traffic
from uav_secure.nodes.base import FlightNode, Host, Outlet
from uav_secure.nodes.faults import FaultWatch
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import Inbox
from uav_secure.nodes.wire import SECOND_NS
from uav_secure.radio.units import SILENT_DBM


def read_power(inbox: Inbox, time_ns: int) -> float:
    """A stale setpoint is silence."""
    message = inbox.fresh_at(time_ns)
    return message.power_dbm if message and message.transmitting else SILENT_DBM


def send_power(outlet: Outlet, time_ns: int, power_dbm: float) -> None:
    """A power that is not finite is silence."""
    on_air = outlet.message.transmitting = math.isfinite(power_dbm)
    sent_dbm = outlet.message.power_dbm = power_dbm if on_air else SILENT_DBM
    outlet.repeat(time_ns, sent_dbm)


class Agent(FlightNode):
    needs_backhaul = True
    """Whether its radio is silent while the control station's backhaul is down."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self.index = flight.names.index(spec.name)
        self.setpoint, self.power_dbm = STILL, SILENT_DBM
        self._velocity = traffic.SetpointOutlet(self, f"/{spec.name}/cmd_vel")
        power_topic = f"/{spec.name}/tx_power"
        self._power: Outlet | None = (
            self.outlet(power_topic) if power_topic in flight.topics else None
        )
        self._mission = self.inbox("/mission/state", driving=True)
        self.traffic = self.inbox("/traffic", awaited=True)
        self._decided, self._faults = False, FaultWatch(self)
        self._earlier, self._heard_ns = STILL, 0

    def informed(self, now_ns: int) -> bool:
        """Whether its inputs are fresh. If not it falls silent, and the guard holds the vehicle."""
        return self.traffic.is_fresh(now_ns)

    def decide(self, now_ns: int, state: Any) -> None:
        """Sets `setpoint` and `power_dbm` for the slot that begins."""
        raise NotImplementedError

    def do_without(self, now_ns: int, state: Any) -> None:
        """In place of `decide`, for a slot whose messages are lost. It hovers and keeps its power."""
        self.setpoint = STILL

    def send_extras(self, now_ns: int, on_air: bool) -> None:
        """For an agent with more to say at each tick than velocity and power."""

    def on_tick(self, now_ns: int) -> None:
        if not self.informed(now_ns):
            self._decided = False
            return
        state = self._mission.at(now_ns)
        running, felt = state.phase == Stage.RUNNING, self._faults.now()
        if running and (state.boundary or not self._decided):
            self._earlier = self.setpoint
            self._heard_ns = now_ns + round(felt.delay_s[self.index] * SECOND_NS) if felt else 0
            (self.do_without if felt and felt.missed[self.index] else self.decide)(now_ns, state)
            self._decided = True
        on_air = running and state.in_mission[self.index] and math.isfinite(self.power_dbm)
        if felt and self.needs_backhaul and not felt.backhaul:
            on_air = False
        if self._power:
            send_power(self._power, now_ns, self.power_dbm if on_air else SILENT_DBM)
        self.send_extras(now_ns, on_air)
        setpoint = self._earlier if now_ns < self._heard_ns else self.setpoint
        self._velocity.send(now_ns, setpoint if running else STILL)
