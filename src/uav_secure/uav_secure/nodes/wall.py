"""The world on the wall clock, for flights with an autopilot that cannot be made to wait."""

import time

from uav_secure.nodes.base import Host
from uav_secure.nodes.estimates import Estimates
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import TICK_NS
from uav_secure.nodes.world import BACKLOG_TICKS, WorldNode, open_bridged_world
from uav_secure.scenario.base import TICK_S
from uav_secure.vehicles.world import World

# The timer is finer than the tick, so that no tick is much late.
LOOKS_A_TICK = 4


class WallWorld(WorldNode):
    """The truth of a vehicle that is not in our Gazebo world is its autopilot's estimate."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec, open_bridged_world(flight) if flight.bridged else None)
        self._estimates = Estimates(self)
        self._rows = [flight.names.index(name) for name in flight.bridged]
        self._tick_s, self._began_s = TICK_S / float(flight.options.speed), 0.0
        self.now_ns = -TICK_NS

    def begin(self, world: World | None) -> None:
        if world:
            world.start()
        self._began_s = time.monotonic()
        self.every(self._tick_s / LOOKS_A_TICK, self._keep_time)

    def _keep_time(self) -> None:
        """No tick is skipped, or a slot would go unscored."""
        due_ns = int((time.monotonic() - self._began_s) / self._tick_s) * TICK_NS
        for _ in range(min((due_ns - self.now_ns) // TICK_NS, BACKLOG_TICKS)):
            self.now_ns += TICK_NS
            state, _ = self._estimates.at(self.now_ns)
            if self.world:
                self.show_props()
                state[self._rows] = self.world.step(self.no_setpoints)
            self.publish(self.now_ns, state)
