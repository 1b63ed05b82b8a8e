"""Opens the way to a vehicle's autopilot, and starts the autopilot if it is ours."""

import contextlib
import select
import socket
from pathlib import Path

import serial

from uav_secure.core.errors import RunFailure
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.vehicles.px4 import handoff, parameters
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.sitl import Sitl
from uav_secure.vehicles.px4.sources import Source, origin_of


class Connection:
    def __init__(
        self,
        source: Source,
        scenario: Scenario,
        vehicle: Vehicle,
        run: Path,
        *,
        step_s: float,
        speed: float | None,
        watcher: str | None,
    ) -> None:
        self._name, self._meeting_place = vehicle.name, handoff.meeting_place(run)
        self.sitl: Sitl | None = None
        self._for_gazebo: list[int] = []
        self.source, origin = source, origin_of(scenario)
        with contextlib.ExitStack() as held:
            line: str | socket.socket = str(source)
            if source.ours:
                settings = (
                    parameters.for_bridge(scenario.airframe, step_s)
                    if source.bridged
                    else parameters.for_own_simulator(scenario.airframe, origin.altitude_m)
                )
                home = (*to_geodetic(origin, *vehicle.pad), origin.altitude_m)
                self.sitl = Sitl(
                    vehicle.name, run, settings, home, None if source.bridged else speed
                )
                held.callback(self.sitl.close)
                line = self.sitl.commands
            elif source.kind == "hil":
                try:
                    port = held.enter_context(
                        serial.Serial(source.place, source.number, exclusive=True)
                    )
                except (serial.SerialException, ValueError) as error:
                    raise RunFailure(f"{source} cannot be opened: {error}") from None
                line, theirs = map(held.enter_context, socket.socketpair(type=socket.SOCK_DGRAM))
                self._for_gazebo = [port.fileno(), theirs.fileno()]
            self.link = Link(line, origin, watcher)
            held.callback(self.link.close)
            self._held = held.pop_all()

    def join_world(self) -> bool:
        """Gives Gazebo the autopilot's sensor line. False until both are up."""
        if not self.source.bridged:
            return True
        if self.sitl and not self._for_gazebo:
            if not select.select([self.sitl.sensors], [], [], 0)[0]:
                return False
            self._for_gazebo = [self._held.enter_context(self.sitl.sensors.accept()[0]).fileno()]
        return handoff.offer(self._meeting_place, self._name, self._for_gazebo)

    def close(self) -> None:
        self._held.close()
