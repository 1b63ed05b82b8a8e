"""`doctor`: what each command needs, whether it is here, and how to get it."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from uav_secure.commands.support.installs import remedies
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.nodes.network import dds_environment

PATIENCE_S = 120


@dataclass(frozen=True)
class Check:
    """One thing that a command needs. It passed if it has no `problem`."""

    needed_for: str
    what: str
    problem: str | None
    remedy: str
    essential: bool = False


def _imports(*modules: str) -> None:
    """In a child, since a broken native library may crash on import."""
    done = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(modules)}"],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    if done.returncode:
        raise RunFailure((done.stderr.strip() or "it crashes on import").splitlines()[-1])


def _gazebo_lifts_a_vehicle() -> None:
    import numpy as np

    from uav_secure.missions import load_scenario, mission_of
    from uav_secure.vehicles.gazebo.bindings import installed_release
    from uav_secure.vehicles.gazebo.world import GazeboWorld

    installed_release()
    scenario = load_scenario("dual_uav", ["site=flat"])
    with tempfile.TemporaryDirectory() as logs:
        world = GazeboWorld(scenario, mission_of(scenario).vehicles(scenario), [], Path(logs))
        try:
            climb = np.tile((0.0, 0.0, 1.0, 0.0), (len(world.start()), 1))
            for _ in range(20):  # It fails by itself if thrust moves nothing.
                world.step(climb)
        finally:
            world.close()


def _gazebo_renders() -> None:
    import numpy as np

    from uav_secure.missions import load_scenario
    from uav_secure.vehicles.gazebo.bindings import installed_release
    from uav_secure.vehicles.gazebo.camera import Camera, Lens

    installed_release()
    with tempfile.TemporaryDirectory() as logs:
        camera = Camera(
            load_scenario("dual_uav", ["site=flat"]),
            [],
            [],
            Lens(64, 36),
            Path(logs) / "camera.log",
        )
        try:
            camera.shoot([0, 0, 10, 0, 0, 0], np.empty((0, 6)), np.empty((0, 3)))
        finally:
            camera.close()


def _px4() -> None:
    from uav_secure.vehicles.px4.sources import px4_installation

    px4_installation(True)


def _loopback() -> None:
    dds_environment(False, os.environ.get("RMW_IMPLEMENTATION"))


def _display() -> None:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise RunFailure("neither DISPLAY nor WAYLAND_DISPLAY is set")


def checks() -> Iterator[Check]:
    def modules(*names: str) -> tuple[str, Callable[[], None]]:
        return ", ".join(names), functools.partial(_imports, *names)

    def extra(name: str) -> str:
        return fitting.python.format(f"[{name}]")

    fitting = remedies()
    core = fitting.python.format("")
    essential = (
        (
            "simulate, rehearse, compare",
            modules("numba", "scipy", "shapely", "matplotlib", "loky"),
            core,
        ),
        ("train, reproduce", modules("torch", "tensorboardX"), core),
        ("the RL environments", modules("gymnasium", "pettingzoo"), core),
    )
    optional = (
        ("site import", modules("osmium"), extra("sites")),
        ("--ray", modules("ray"), extra("ray")),
        ("fly", modules("rclpy", "rclpy.experimental"), fitting.ros),
        ("fly", modules("uav_secure_msgs.msg"), fitting.messages),
        ("fly without --lan", ("ROS on loopback", _loopback), "unset RMW_IMPLEMENTATION"),
        ("fly in Gazebo", ("Gazebo's physics", _gazebo_lifts_a_vehicle), fitting.gazebo),
        ("ros2 launch", modules("launch_ros"), fitting.launch),
        ("--vehicles px4", modules("mavsdk", "pymavlink", "serial"), extra("px4")),
        ("PX4 SITL", ("PX4_BIN", _px4), "docs/px4.md shows where to get it"),
        ("--console, replay", modules("aiohttp", "av", "rosbags"), extra("console")),
        (
            "the console's video",
            ("a renderer", _gazebo_renders),
            "install Gazebo and Mesa's EGL: apt install libegl-mesa0 libgl1-mesa-dri",
        ),
        ("--gui, RViz", ("a display", _display), "run on a desktop, or use --console"),
    )
    for row in (*essential, *optional):
        needed_for, (what, probe), remedy = row
        try:
            probe()
            problem = None
        except (BadInput, RunFailure, ImportError, OSError, subprocess.TimeoutExpired) as error:
            problem = str(error)
        yield Check(needed_for, what, problem, remedy, essential=row in essential)
