"""A vehicle's link to its PX4: `cmd_vel_safe` goes in, and the autopilot's estimate comes out."""

import math
import time
from array import array
from typing import Any

from uav_secure.core.errors import RunFailure
from uav_secure.flight.phases import OVER, Control, Duty, Stage
from uav_secure.flight.situation import STILL
from uav_secure.nodes import traffic, wire
from uav_secure.nodes.base import BEAT_S, FAREWELL, FlightNode, Host
from uav_secure.nodes.graph import DUTIES, Flight, NodeSpec
from uav_secure.nodes.wall import LOOKS_A_TICK
from uav_secure.scenario.base import TICK_S
from uav_secure.vehicles.px4.connection import Connection
from uav_secure.vehicles.px4.pilot import Pilot

# Enough for PX4's failsafe to begin, and to be heard of.
HAND_OVER_S = 4.0


class Px4Link(FlightNode):
    """Off lockstep it keeps the flight's time by itself, and so outlives its link to the ground."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._name = name = str(spec.vehicle)
        index, self._source = flight.names.index(name), flight.sources[name]
        self._state = self.outlet(f"/{name}/autopilot")
        self._sent = traffic.SetpointOutlet(self, f"/{name}/cmd_vel_sent")
        self._odometry = traffic.OdometryOutlet(self, f"/{name}/odom", name)
        self._mission = self.inbox("/mission/state")
        self._index, self._watch_inboxes = index, None
        if DUTIES in flight.topics:
            self._watch_inboxes = self.inbox(DUTIES), self.inbox(f"/{name}/readiness")
        self._launching = not self._watch_inboxes
        self.subscribe(f"/{name}/cmd_vel_safe", self._on_setpoint)
        self._zero_s = math.inf
        """When, on this computer's clock, the flight's read zero."""
        self._stood_ready = self._said_farewell = False
        if speed := flight.wall_speed:
            self.subscribe("/clock", lambda clock: self._set_clock(clock, speed))
            self.every(TICK_S / speed / LOOKS_A_TICK, lambda: self._keep_time(speed))
        else:
            self.inbox("/clock", driving=True)
        self.every(BEAT_S, self._watch)
        vehicle = flight.vehicles[index]
        self._connection = Connection(
            self._source,
            self.scenario,
            vehicle,
            flight.folder,
            step_s=flight.bridge_step_s,
            speed=speed,
            watcher=flight.options.qgc,
        )
        self._pilot = Pilot(
            self._connection,
            self.scenario,
            flight.vehicles,
            index,
            flight.folder,
            speed,
            DUTIES in flight.topics,
        )
        if self._connection.sitl and not self._connection.sitl.private:
            text = "this system allows no private network, so its PX4 listens on every interface"
            self.event(text, "warning", name)

    def _set_clock(self, clock: Any, speed: float) -> None:
        """The message that was least delayed tells the time best."""
        zero_s = time.monotonic() - wire.time_of(clock) / wire.SECOND_NS / speed
        if self._pilot.control in (Control.CHECKING, Control.READY):
            self._zero_s = min(self._zero_s, zero_s)

    def _keep_time(self, speed: float) -> None:
        # Half a tick behind the ground's, by when its messages have come.
        ticks = (time.monotonic() - self._zero_s) * speed / TICK_S - 0.5
        if ticks > 0 and int(ticks) * wire.TICK_NS > self.now_ns:
            self.now_ns = int(ticks) * wire.TICK_NS
            self.on_tick(self.now_ns)

    def on_tick(self, now_ns: int) -> None:
        pilot, state = self._pilot, self._state.message
        pilot.observe(now_ns / wire.SECOND_NS)
        if self._watch_inboxes:
            self._follow_watch(*(inbox.at(now_ns) for inbox in self._watch_inboxes))
        if mission := self._mission.fresh_at(now_ns):
            self._await_clearance(mission)
        self._send_notes()
        state.control, state.reason, state.mode = pilot.control.value, pilot.reason, pilot.mode
        state.age_s, state.battery_fraction = pilot.estimate.age_s, pilot.battery_fraction
        state.horizontal_error_m, state.vertical_error_m = pilot.estimate.errors_m
        for name, value in vars(pilot.settings.limits).items():
            setattr(state, name, value)
        link, foreign = self._connection.link, not self._source.ours
        state.system_id = link.system_id if foreign else 0
        standing = foreign and pilot.control == Control.READY
        state.pad_altitude_m = link.altitude_m if standing else math.nan
        if pilot.estimate.state:
            state.estimate = array("d", pilot.estimate.state)
            if pilot.estimate.age_s < TICK_S / 2:
                self._odometry.publish(self._odometry.packed(now_ns, pilot.estimate.state))
        self._state.send(now_ns)

    def _follow_watch(self, duties: Any, readiness: Any) -> None:
        """Its guard says when it may arm, and when it has flown for the last time."""
        self._launching = bool(readiness and readiness.launching)
        if readiness and readiness.phase in OVER and self._pilot.control != Control.FLYING:
            self._pilot.retire()
        elif duties and duties.duties[self._index] == Duty.FRESH:
            self._pilot.check_again()

    def _await_clearance(self, mission: Any) -> None:
        """Only a start that follows our own checks counts: the operator saw no others."""
        control = self._pilot.control
        if control not in (Control.CHECKING, Control.READY):
            return
        if mission.scenario_crc != self.flight.checksum:
            raise RunFailure(
                "mission control flies another scenario; give every computer the same scenario, "
                "seed and settings, and keep other flights off this ROS domain"
            )
        if mission.phase == Stage.PREFLIGHT:
            self._stood_ready = control == Control.READY
        elif not self._stood_ready:
            raise RunFailure("the mission began without this vehicle, so it stays on the ground")
        elif self.count_publishers(wire.relative("/mission/state")) > 1:
            raise RunFailure("two flights share this ROS domain; give each its own, or a namespace")
        elif self._launching:
            self._pilot.clear_for_takeoff()

    def _on_setpoint(self, message: Any) -> None:
        time_ns = wire.time_of(message)
        sent = self._pilot.fly(traffic.read_setpoint(message), time_ns / wire.SECOND_NS)
        self._sent.send(time_ns, sent or STILL)

    def _watch(self) -> None:
        self._pilot.check()
        self._say_farewell_if_done()

    def _send_notes(self) -> None:
        while self._pilot.notes:
            self.event(*self._pilot.notes.popleft(), self._name)

    def _say_farewell_if_done(self) -> bool:
        done = not self._pilot.busy
        self._send_notes()
        if done and not self._said_farewell:
            self._said_farewell = True
            self.event(FAREWELL)
        return done

    def wind_down(self) -> bool:
        self._pilot.leave()
        return self._say_farewell_if_done()

    def close(self, interrupted: bool) -> None:
        self._pilot.leave()
        self._pilot.join(HAND_OVER_S)
        self._connection.close()
