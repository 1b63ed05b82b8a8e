"""A flight's world on disk, and the process that serves it."""

import math
import os
import socket
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from uav_secure.core.errors import RunFailure
from uav_secure.core.processes import Child
from uav_secure.core.schema import Point
from uav_secure.flight.vehicle import REST_HEIGHT_M, Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import facet, ground_of
from uav_secure.sites.props import Prop
from uav_secure.sites.sdf import export_world
from uav_secure.sites.site import Site
from uav_secure.vehicles.gazebo.view import View
from uav_secure.vehicles.rotors import BEARINGS_DEG, layout_of

HIDDEN_AT = (0.0, 0.0, -2000.0)
STARTUP_S = 120.0


def rest_pose(site: Site, pad: Point) -> tuple[float, ...]:
    """x, y, z, roll, pitch and yaw of a vehicle that lies on the ground, facing east."""
    z, east, north = facet(ground_of(site), *map(float, pad)) if site.terrain else (0.0, 0.0, 0.0)
    stretch = math.hypot(1, east, north)
    return *pad, z + REST_HEIGHT_M * stretch, math.asin(north / stretch), -math.atan(east), 0.0


class Stage:
    """Runs `module` on a world made from the scenario, and talks to it over `line`."""

    def __init__(
        self,
        module: str,
        log: Path,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        props: Sequence[Prop],
        *,
        step_s: float,
        gui: View | None = None,
        camera: object = None,
    ) -> None:
        # Beside the log, so that a flight that is killed leaves nothing outside its folder.
        self._folder = tempfile.TemporaryDirectory(prefix="world-", dir=log.parent)
        # A partition of its own keeps this server apart from any other on the machine.
        partition = Path(self._folder.name).name
        self.environment = {"GZ_IP": "127.0.0.1", **os.environ, "GZ_PARTITION": partition}
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-m", module, theirs.fileno()]
            self.child = Child(command, log, pass_fds=[theirs.fileno()], env=self.environment)
        self.line = Connection(ours.detach())
        self.world_file = export_world(
            scenario.place,
            Path(self._folder.name),
            visible=bool(gui or camera),
            template="vehicles/gazebo/flight.sdf.jinja",
            airframe=scenario.airframe,
            rotors=layout_of(scenario.airframe).tolist(),
            bearings_deg=BEARINGS_DEG[scenario.airframe.rotors],
            vehicles=vehicles,
            props=props,
            step_s=step_s,
            gui=gui,
            camera=camera,
            rest_poses=[rest_pose(scenario.place, vehicle.pad) for vehicle in vehicles],
            rest_height_m=REST_HEIGHT_M,
            hidden_at=HIDDEN_AT,
        )

    def send(self, message: Any) -> None:
        try:
            self.line.send(message)
        except OSError:
            raise self.failure("died") from None

    def receive(self, patience_s: float) -> Any:
        try:
            if not self.line.poll(patience_s):
                raise self.failure(f"gave no answer for {patience_s:g} s")
            answer = self.line.recv()
        except (EOFError, OSError):
            raise self.failure("died") from None
        if isinstance(answer, RunFailure):
            raise answer
        return answer

    def failure(self, what: str) -> RunFailure:
        said = self.child.last_words()
        return RunFailure(
            f"Gazebo {what}" + (f"; its log, {self.child.log}, ends: {said}" if said else "")
        )

    def close(self) -> None:
        self.child.stop(grace_s=0.5)
        self.line.close()
        self._folder.cleanup()
