"""Renders the manual's pictures in Gazebo: `./run python docs/images/render.py`."""

import math
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from uav_secure.missions import load_scenario, mission_of
from uav_secure.vehicles.gazebo.camera import Camera, Lens


def looking(eye: tuple[float, float, float], target: tuple[float, float, float]) -> list[float]:
    x, y, z = np.subtract(target, eye)
    return [*eye, 0.0, math.atan2(-z, math.hypot(x, y)), math.atan2(y, x)]


def render(scenario_name: str, picture: str, eye: list[float], poses: list, props: list) -> None:
    scenario = load_scenario(scenario_name)
    mission = mission_of(scenario)
    with tempfile.TemporaryDirectory() as folder:
        cast = mission.vehicles(scenario), mission.props(scenario)
        camera = Camera(scenario, *cast, Lens(2800, 1300), Path(folder) / "gazebo.log")
        try:
            pixels = camera.shoot(eye, np.array(poses, float), np.array(props, float))
        finally:
            camera.close()
    small = Image.fromarray(pixels).resize((1400, 650), Image.Resampling.LANCZOS)
    small.save(Path(__file__).with_name(picture), quality=88)


if __name__ == "__main__":
    render(
        "dual_uav",
        "city.jpg",
        looking((279.5, 304.5, 23.0), (276, 240, 3)),
        [(280, 247, 15, 0, 0, 0), (280.6, 299.5, 20, 0.05, -0.1, -1.0)],
        [(280, 250, 0), (283, 210, 0), (280, 290, 0), (219.4, 215, 0), (366.6, 200, 0)],
    )
    render(
        "wildfire",
        "forest.jpg",
        looking((1243.0, 1238.0, 92.6), (1330, 1700, 10)),
        [
            (1245.6, 1243.5, 90.4, 0.08, 0.05, 1.0),
            (1236, 1262, 88, 0, 0.1, 1.1),
            *[(1250, 1250, 0.1, 0, 0, 0)] * 11,
        ],
        [(1497, 1792, 55), (760, 2050, 70), (np.nan,) * 3],
    )
    render(
        "wildfire_hills",
        "terrain.jpg",
        looking((900, 700, 640), (2300, 2500, 250)),
        [(0, 0, -10, 0, 0, 0)] * 9,
        [(np.nan,) * 3] * 2,
    )
