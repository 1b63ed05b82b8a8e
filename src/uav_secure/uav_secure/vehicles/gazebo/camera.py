"""Pictures of a flight's world, rendered by a Gazebo server that only poses things."""

import os
import queue
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.props import Prop
from uav_secure.vehicles.gazebo.bindings import gz, installed_release
from uav_secure.vehicles.gazebo.lean import make_lean
from uav_secure.vehicles.gazebo.stage import STARTUP_S, Stage

STEP_S = 0.01
NICENESS = 3
# A step brings no picture while the renderer starts, and one picture ever after.
STARTING_PATIENCE_S, PATIENCE_S = 0.5, 5.0


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    field_rad: float = 1.3
    live: bool = False
    """For video beside a flight: a coarser world with no shadows, rendered at a low priority."""


class Camera:
    def __init__(
        self,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        props: Sequence[Prop],
        lens: Lens,
        log: Path,
    ) -> None:
        try:
            installed_release()
        except BadInput:  # Its remedy is a flight's.
            raise BadInput("Gazebo's Python bindings are not installed; use ./run") from None
        self._lens = lens
        self._stage = Stage(__name__, log, scenario, vehicles, props, step_s=STEP_S, camera=lens)
        if lens.live:
            make_lean(self._stage.world_file)
        names = [vehicle.name for vehicle in vehicles], [prop.name for prop in props]
        self._stage.send((self._stage.world_file, *names, NICENESS * lens.live))

    def shoot(self, eye: Sequence[float], vehicle_poses: Floats, prop_positions: Floats) -> Floats:
        """An RGB picture. Poses are x, y, z, roll, pitch and yaw, and the camera looks along +x."""
        self._stage.send(([list(eye), *vehicle_poses.tolist()], prop_positions))
        pixels = self._stage.receive(STARTUP_S)
        return np.frombuffer(pixels, np.uint8).reshape(self._lens.height, self._lens.width, 3)

    def close(self) -> None:
        self._stage.close()


def serve(line: Connection) -> None:
    from uav_secure.vehicles.gazebo import scene

    world_file, vehicles, props, niceness = line.recv()
    os.nice(niceness)
    frames: queue.Queue[tuple[float, bytes]] = queue.Queue()
    now_s = 0.0

    def pose_everything(info: Any, ecm: Any) -> None:
        nonlocal now_s
        now_s = info.sim_time.total_seconds()
        for model, pose in zip(scene.models(ecm, ["camera", *vehicles]), poses, strict=True):
            model.set_world_pose_cmd(ecm, scene.gz_math.Pose3d(*pose))
        scene.move_props(ecm, scene.models(ecm, props), prop_positions)

    def keep(image: Any) -> None:
        frames.put((image.header.stamp.sec + image.header.stamp.nsec / 1e9, image.data))

    fixture = scene.load(world_file, pose_everything)
    listener = gz("transport").Node()
    listener.subscribe(gz("msgs", "image_pb2").Image, "/camera", keep)
    patience_s = STARTING_PATIENCE_S
    while True:
        poses, prop_positions = line.recv()
        asked_s, taken_s, pixels = now_s, -1.0, b""
        while taken_s <= asked_s + STEP_S / 2:
            fixture.server().run(True, 1, False)
            try:
                taken_s, pixels = frames.get(timeout=patience_s)
                while not frames.empty():  # Pictures of earlier steps may have come first.
                    taken_s, pixels = frames.get()
            except queue.Empty:
                continue
            patience_s = PATIENCE_S
        line.send(pixels)


if __name__ == "__main__":
    try:
        serve(Connection(int(sys.argv[1])))
    except EOFError:
        os._exit(0)
