"""The fire-event generator. The first slot's fires burn from take-off, and the last's until landing."""

import array
import math
from typing import Any

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.flight.phases import Stage
from uav_secure.missions.spec import flown_draws
from uav_secure.missions.wildfire.fires import AIMS, AREA_HA, BERTH, COLUMNS, STATIONS, ZONE, Fires
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.missions.wildfire.world.truth import Front
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.faults import FaultWatch, PlacedFaults
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.traffic import doubles
from uav_secure.nodes.wire import set_xyz, xyz
from uav_secure_msgs.msg import Fire


def read_fires(message: Any, places: int) -> Fires:
    """A batch of one. A fire with no such place, or with a value that is not finite, is left out."""
    listed = message.fires if message else ()
    fires = Fires.none(1, places, any(len(fire.zones_m) for fire in listed))
    for fire in listed:
        row = [*xyz(fire.top), fire.berth_m, fire.area_ha, *fire.stations_m, *fire.aims_m]
        row += fire.zones_m
        # One whose front is not whole is kept off as if it stayed put.
        row = row if len(row) == COLUMNS and math.isfinite(sum(row)) else row[:3]
        if fire.place < places and math.isfinite(sum(row)):
            fires.ids[0, fire.place], fires.layout[0, fire.place, : len(row)] = fire.id, row
    return fires


def read_flames(message: Any) -> Floats:
    """(n, 3): x, y and flame length along every front."""
    parts = (fire.flames_m[: len(fire.flames_m) // 3 * 3] for fire in getattr(message, "fires", ()))
    return np.concatenate([np.empty(0), *parts]).reshape(-1, 3)


def _outlines(ground: shapely.Geometry) -> array.array:
    rings = shapely.get_exterior_ring(shapely.get_parts(ground))
    rows = [np.append(shapely.get_coordinates(ring), (np.nan, np.nan)) for ring in rings]
    return array.array("f", np.concatenate([np.empty(0), *rows]))


def _describe(fire: Fire, row: Floats, front: Front) -> None:
    """From its row of `Fires.layout`."""
    fire.berth_m, fire.area_ha = float(row[BERTH]), float(row[AREA_HA])
    fire.stations_m, fire.aims_m = doubles(row[STATIONS:AIMS]), doubles(row[AIMS:ZONE])
    fire.zones_m, fire.flames_m = doubles(row[ZONE:]), array.array("f", front.flames.ravel())
    fire.perimeter_m, fire.forecast_m = _outlines(front.burnt), _outlines(front.forecast)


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
        fronts = self._source.fronts()
        for place in np.flatnonzero(fires.burning[0]).tolist():
            fire = Fire(id=int(fires.ids[0, place]), place=place)
            (x, y, height_m) = fires.tops[0, place].tolist()
            set_xyz(fire.top, x, y, height_m)
            if fire.id in fronts:
                _describe(fire, fires.layout[0, place], fronts[fire.id])
            burning.append(fire)
            if fire.id not in was:
                self.event(f"fire {fire.id} burns at ({x:.0f}, {y:.0f}), {height_m:.0f} m high")
        for number in sorted(was - {fire.id for fire in burning}):
            self.event(f"fire {number} is out")
        self._out.message.fires = burning
