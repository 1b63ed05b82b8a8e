"""A Gazebo server inside this process."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.vehicles.gazebo.bindings import gz
from uav_secure.vehicles.gazebo.stage import HIDDEN_AT

# The maths types must be registered before the simulator's bindings can return them.
gz_math, gz_common, gz_sim = gz("math"), gz("common"), gz("sim")


def load(world_file: Path, before_step: Callable[[Any, Any], None]) -> Any:
    """The fixture, whose `server()` runs the world. Keep it for as long as the server."""
    gz_common.set_verbosity(1)
    fixture = gz_sim.TestFixture(str(world_file))
    fixture.on_pre_update(before_step)
    fixture.finalize()
    return fixture


def models(ecm: Any, names: Sequence[str]) -> list[Any]:
    world = gz_sim.World(gz_sim.world_entity(ecm))
    return [gz_sim.Model(world.model_by_name(ecm, name)) for name in names]


def move_props(ecm: Any, props: Sequence[Any], positions: Floats) -> None:
    shown = np.where(np.isnan(positions), HIDDEN_AT, positions).tolist()
    for prop, position in zip(props, shown, strict=False):
        prop.set_world_pose_cmd(ecm, gz_math.Pose3d(*position, 0, 0, 0))
