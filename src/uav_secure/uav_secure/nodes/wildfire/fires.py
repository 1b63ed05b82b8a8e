"""The fire-event generator. The first slot's fires burn from take-off, and the last's until landing."""

import math
from typing import Any

import numpy as np

from uav_secure.flight.phases import Stage
from uav_secure.missions.spec import flown_draws
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.faults import FaultWatch, PlacedFaults
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import set_xyz, xyz
from uav_secure_msgs.msg import Fire


def read_fires(message: Any, places: int) -> Fires:
    """A batch of one. A fire with no such place, or with a value that is not finite, is left out."""
    fires = Fires.none(1, places)
    for fire in message.fires if message else ():
        if fire.place < places and all(map(math.isfinite, xyz(fire.top))):
            fires.ids[0, fire.place], fires.tops[0, fire.place] = fire.id, xyz(fire.top)
    return fires


class FireGenerator(FlightNode):
    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._source = FireSource(self.scenario, flown_draws(self.scenario))
        self._out = self.outlet("/fires")
        self._next: Fires | None = next(self._source)
        self._faults, self._placed = FaultWatch(self), PlacedFaults(self)
        self._mission = self.inbox("/mission/state", driving=True)

    def on_tick(self, now_ns: int) -> None:
        state = self._mission.at(now_ns)
        if state.boundary and state.slot > 0 and state.phase == Stage.RUNNING:
            self._faults.update(self._source.schedule)
            self._next = next(self._source)
        if self._next:
            self._announce(self._next)
            self._placed.report(self._source.fault_states())
            self._next = None
        self._out.send(now_ns)

    def _announce(self, fires: Fires) -> None:
        was, burning = {fire.id for fire in self._out.message.fires}, []
        for place in np.flatnonzero(fires.burning[0]).tolist():
            fire = Fire(id=int(fires.ids[0, place]), place=place)
            (x, y, height_m) = fires.tops[0, place].tolist()
            set_xyz(fire.top, x, y, height_m)
            burning.append(fire)
            if fire.id not in was:
                self.event(f"fire {fire.id} burns at ({x:.0f}, {y:.0f}), {height_m:.0f} m high")
        for number in sorted(was - {fire.id for fire in burning}):
            self.event(f"fire {number} is out")
        self._out.message.fires = burning
