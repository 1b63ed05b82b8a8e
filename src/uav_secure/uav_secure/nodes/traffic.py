"""Vehicle states to and from messages."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.frames import to_body
from uav_secure.nodes.wire import set_xyz
from uav_secure.vehicles.world import POSITION, VELOCITY


def doubles(values: Floats) -> array:
    """What a float64[] field takes without checking each element."""
    return array("d", np.asarray(values, float).tobytes())


def fill_traffic(message: Any, state: Floats) -> None:
    message.positions_m = doubles(state[:, POSITION])
    message.velocities_mps = doubles(state[:, VELOCITY])


def read_traffic(message: Any) -> tuple[Floats, Floats]:
    """Positions and velocities, as new (vehicles, 3) arrays."""
    return np.array(message.positions_m).reshape(-1, 3), np.array(message.velocities_mps).reshape(
        -1, 3
    )


def fill_odometry(message: Any, row: Sequence[float]) -> None:
    """The pose is in `map` and the twist in the body frame, as nav_msgs prescribes."""
    x, y, z, w, i, j, k, vx, vy, vz, wx, wy, wz = row
    pose, twist = message.pose.pose, message.twist.twist
    set_xyz(pose.position, x, y, z)
    set_xyz(pose.orientation, i, j, k)
    pose.orientation.w = w
    set_xyz(twist.linear, *to_body((w, i, j, k), (vx, vy, vz)))
    set_xyz(twist.angular, *to_body((w, i, j, k), (wx, wy, wz)))


def fill_setpoint(message: Any, setpoint: Sequence[float]) -> None:
    linear = message.twist.linear
    linear.x, linear.y, linear.z, message.twist.angular.z = setpoint


def read_setpoint(message: Any) -> tuple[float, float, float, float]:
    linear = message.twist.linear
    return linear.x, linear.y, linear.z, message.twist.angular.z
