"""The simulator bridge: steps the world in lockstep, and publishes its clock and odometry."""

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.errors import RunFailure
from uav_secure.missions import mission_of
from uav_secure.nodes import traffic
from uav_secure.nodes.base import BEAT_S, FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import Inbox
from uav_secure.nodes.wire import TICK_NS
from uav_secure.scenario.base import TICK_S
from uav_secure.vehicles.gazebo.world import GazeboWorld
from uav_secure.vehicles.kinematic import KinematicWorld
from uav_secure.vehicles.world import World

ROLL_CALL_S = 180.0
# A paced flight that fell behind catches up by at most this many ticks.
BACKLOG_TICKS = 5


def open_world(flight: Flight) -> World:
    scenario = flight.scenario
    if flight.options.vehicles == "kinematic":
        return KinematicWorld(scenario, flight.vehicles)
    props = mission_of(scenario).props(scenario)
    return GazeboWorld(scenario, flight.vehicles, props, flight.folder / "logs", flight.options.gui)


class WorldBridge(FlightNode):
    # Longer than the guards wait for agents, so that a dead agent is not taken for a dead guard.
    patience_s = 7.0

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._world = open_world(flight)
        self._clock_out = self.outlet("/clock")
        self._traffic = [self.outlet("/truth/traffic"), self.outlet("/traffic")]
        for outlet in self._traffic:
            outlet.message.names = flight.names
        self._odometry = [
            (self.outlet(f"/truth/{n}/odom"), self.outlet(f"/{n}/odom")) for n in flight.names
        ]
        for name, (truth, estimate) in zip(flight.names, self._odometry, strict=True):
            truth.message.child_frame_id = f"{name}/base_link"
            estimate.share(truth)
        self._setpoints = [
            self.inbox(f"/{name}/cmd_vel_safe", awaited=True) for name in flight.names
        ]
        # Awaited too, so that scoring never falls behind and a hung channel is noticed.
        self._scenery = self.inbox("/scenery", awaited=True)
        self._missing = {node.name for node in flight.nodes}
        self._startup_beats = 0
        self.subscribe("/mission/roll_call", lambda message: self._answered(message.data))
        self.every(BEAT_S, self._watch)
        self._paced = flight.options.speed != "max"
        self._allowed_ticks, self._step_is_due = 0, False
        if flight.options.speed != "max":
            self.every(TICK_S / flight.options.speed, self._allow_tick)

    def _answered(self, name: str) -> None:
        if name in self._missing:
            self._missing.remove(name)
            if not self._missing:
                self._publish(0, self._world.start())

    def _watch(self) -> None:
        self._world.check()
        self._startup_beats += bool(self._missing)
        if self._startup_beats * BEAT_S > ROLL_CALL_S:
            raise RunFailure(f"these nodes never came up: {', '.join(sorted(self._missing))}")

    def on_absent(self, inbox: Inbox) -> None:
        raise RunFailure(f"node {self.flight.topics[inbox.topic].publisher} stopped answering")

    def on_tick(self, now_ns: int) -> None:
        self._step_is_due = True
        self._step_if_allowed()

    def _allow_tick(self) -> None:
        self._allowed_ticks = min(self._allowed_ticks + 1, BACKLOG_TICKS)
        self._step_if_allowed()

    def _step_if_allowed(self) -> None:
        if not self._step_is_due or (self._paced and not self._allowed_ticks):
            return
        self._step_is_due, self._allowed_ticks = False, self._allowed_ticks - self._paced
        if self.flight.options.gui:
            self._world.show(np.array(self._scenery.at(self.now_ns).positions_m))
        setpoints = [traffic.read_setpoint(inbox.at(self.now_ns)) for inbox in self._setpoints]
        self._publish(self.now_ns + TICK_NS, self._world.step(np.array(setpoints)))

    def _publish(self, time_ns: int, state: Floats) -> None:
        self.expect_tick(time_ns)
        self._clock_out.send(time_ns)
        for outlet in self._traffic:
            traffic.fill_traffic(outlet.message, state)
            outlet.send(time_ns)
        for (truth, estimate), row in zip(self._odometry, state.tolist(), strict=True):
            traffic.fill_odometry(truth.message, row)
            truth.send(time_ns)
            estimate.send(time_ns)

    def close(self, interrupted: bool) -> None:
        self._world.close()
