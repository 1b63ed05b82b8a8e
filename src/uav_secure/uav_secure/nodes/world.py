"""The simulator bridge: steps the world in lockstep, and publishes its clock and odometry."""

import numpy as np
from rclpy.timer import Timer

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import RunFailure
from uav_secure.flight.phases import Phase
from uav_secure.missions import mission_of
from uav_secure.nodes import traffic
from uav_secure.nodes.base import BEAT_S, FlightNode, Host
from uav_secure.nodes.faults import FaultWatch
from uav_secure.nodes.graph import CONTACTS, Flight, NodeSpec
from uav_secure.nodes.inbox import Inbox
from uav_secure.nodes.options import FASTEST, SLOWEST
from uav_secure.nodes.parameters import FROM_OPTIONS, Fixed, Tunable
from uav_secure.nodes.wire import TICK_NS
from uav_secure.scenario.base import TICK_S
from uav_secure.vehicles.contacts import ContactSensor
from uav_secure.vehicles.gazebo.world import BridgedWorld, GazeboWorld
from uav_secure.vehicles.kinematic import KinematicWorld
from uav_secure.vehicles.px4.handoff import BridgePlan, meeting_place
from uav_secure.vehicles.px4.sources import origin_of
from uav_secure.vehicles.world import POSITION, World

ROLL_CALL_S = 180.0
# A paced flight that fell behind catches up by at most this many ticks.
BACKLOG_TICKS = 5


def open_bridged_world(flight: Flight) -> World:
    scenario = flight.scenario
    plan = BridgePlan(
        meeting_place(flight.folder), origin_of(scenario), scenario.seed, flight.wall_speed
    )
    return BridgedWorld(
        scenario,
        [vehicle for vehicle in flight.vehicles if vehicle.name in flight.bridged],
        mission_of(scenario).props(scenario),
        flight.folder / "logs",
        flight.options.gui,
        flight.bridge_step_s,
        plan,
    )


def open_world(flight: Flight) -> World:
    scenario = flight.scenario
    if flight.px4:
        return open_bridged_world(flight)
    if flight.options.vehicles == "kinematic":
        return KinematicWorld(scenario, flight.vehicles)
    props = mission_of(scenario).props(scenario)
    return GazeboWorld(scenario, flight.vehicles, props, flight.folder / "logs", flight.options.gui)


class WorldNode(FlightNode):
    """Begins once every node has answered the roll call, and publishes the clock and the truth."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec, world: World | None) -> None:
        super().__init__(host, flight, spec)
        self.world, self.no_setpoints = world, np.zeros((len(flight.names), 4))
        self._clock_out = self.outlet("/clock")
        # With PX4, the estimates are the autopilots' own.
        prefixes = ["/truth"] if flight.px4 else ["/truth", ""]
        self._traffic = [self.outlet(f"{prefix}/traffic") for prefix in prefixes]
        for outlet in self._traffic:
            outlet.message.names = flight.names
        self._odometry = [
            [traffic.OdometryOutlet(self, f"{prefix}/{name}/odom", name) for prefix in prefixes]
            for name in flight.names
        ]
        # Awaited, so that scoring never falls behind and a hung channel is noticed.
        self._scenery = self.inbox("/scenery", awaited=True)
        self._faults = FaultWatch(self)
        simulated = [
            flight.names.index(n) for n in (flight.bridged if flight.px4 else flight.names)
        ]
        self._sensor = ContactSensor(self.scenario, simulated) if world else None
        self._contacts = self.outlet(CONTACTS)
        self._missing = {node.name for node in flight.nodes}
        self._startup_beats = 0
        self.subscribe("/mission/roll_call", lambda message: self._answered(message.data))
        self.every(BEAT_S, self._watch)
        self.parameter("vehicles", flight.options.vehicles, Fixed("What moves them", FROM_OPTIONS))
        if flight.wall_speed:
            why = "an autopilot keeps its own time in this flight"
            self.parameter("speed", flight.wall_speed, Fixed("Times real time", why))

    def begin(self, world: World | None) -> None:
        raise NotImplementedError

    def _answered(self, name: str) -> None:
        if name in self._missing:
            self._missing.remove(name)
            if not self._missing:
                self.begin(self.world)

    def _watch(self) -> None:
        if self.world:
            self.world.check()
        self._startup_beats += bool(self._missing)
        if self._startup_beats * BEAT_S > ROLL_CALL_S:
            raise RunFailure(f"these nodes never came up: {', '.join(sorted(self._missing))}")

    def show_props(self) -> None:
        if self.flight.options.gui and self.world and (scenery := self._scenery.at(self.now_ns)):
            self.world.show(np.array(scenery.positions_m))

    def publish(self, time_ns: int, state: Floats) -> None:
        if self._sensor:
            contacts, message = self._sensor.read(state).tolist(), self._contacts.message
            if contacts != list(message.contacts):
                message.contacts = contacts
                self._contacts.send(time_ns)
        self._clock_out.send(time_ns)
        estimates, felt = state, self._faults.now()
        if felt and self.world:
            self.world.blow(felt.wind_mps)
        if felt and isinstance(self.world, BridgedWorld):
            rows = [self.flight.names.index(name) for name in self.flight.bridged]
            self.world.offset_gps(felt.gps_error_m[rows])
        elif felt and felt.gps_error_m.any():
            estimates = state.copy()
            estimates[:, POSITION] += felt.gps_error_m
        for outlet, values in zip(self._traffic, (state, estimates), strict=False):
            traffic.fill_traffic(outlet.message, values)
            outlet.send(time_ns)
        for index, (outlets, row) in enumerate(zip(self._odometry, state.tolist(), strict=True)):
            data = outlets[0].packed(time_ns, row)
            outlets[0].publish(data)
            for estimate in outlets[1:]:
                exact = estimates is state
                estimate.publish(
                    data if exact else estimate.packed(time_ns, estimates[index].tolist())
                )

    def close(self, interrupted: bool) -> None:
        if self.world:
            self.world.close()


class WorldBridge(WorldNode):
    # Longer than the guards wait for agents, so that a dead agent is not taken for a dead guard.
    patience_s = 7.0
    world: World

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec, open_world(flight))
        last = "cmd_vel_sent" if flight.px4 else "cmd_vel_safe"
        self._setpoints = [self.inbox(f"/{name}/{last}", awaited=True) for name in flight.names]
        self._mission = self.inbox("/mission/state", awaited=True)
        self._pacer: Timer | None = None
        self._allowed_ticks, self._step_is_due = 0, False
        speed = FASTEST if flight.options.speed == "max" else flight.options.speed
        self._pace(speed)
        meaning = f"Times real time. At {FASTEST:g} it runs flat out"
        self.parameter("speed", speed, Tunable(meaning, SLOWEST, FASTEST, self._pace))

    def _pace(self, speed: float) -> None:
        if self._pacer:
            self.destroy_timer(self._pacer)
        self._pacer = self.every(TICK_S / speed, self._allow_tick) if speed < FASTEST else None
        self.shielded(self._step_if_allowed)()

    def begin(self, world: World | None) -> None:
        self._publish(0, self.world.start())

    def on_absent(self, inbox: Inbox) -> None:
        raise RunFailure(f"node {self.flight.topics[inbox.topic].publisher} stopped answering")

    def on_tick(self, now_ns: int) -> None:
        self._step_is_due = True
        self._step_if_allowed()

    def _allow_tick(self) -> None:
        self._allowed_ticks = min(self._allowed_ticks + 1, BACKLOG_TICKS)
        self._step_if_allowed()

    def _step_if_allowed(self) -> None:
        if not self._step_is_due or (self._pacer and not self._allowed_ticks):
            return
        self._step_is_due, self._allowed_ticks = False, max(self._allowed_ticks - 1, 0)
        self.show_props()
        messages = (inbox.raw_at(self.now_ns)[1] or b"" for inbox in self._setpoints)
        setpoints = np.array([traffic.setpoint_in(data) for data in messages])
        phases = self._mission.at(self.now_ns).vehicle_phases
        if Phase.CRASHED in phases:
            setpoints[np.equal(phases, Phase.CRASHED)] = np.nan
        self._publish(self.now_ns + TICK_NS, self.world.step(setpoints))

    def _publish(self, time_ns: int, state: Floats) -> None:
        self.expect_tick(time_ns)
        self.publish(time_ns, state)
