"""Vehicle states and setpoints to and from messages.

Odometry and twists go by the hundred at every tick, so their numbers are read and written in place
in the serialised message, at a tenth of the cost of converting it.
"""

import struct
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.serialization import serialize_message

from uav_secure.core.arrays import Floats
from uav_secure.flight.frames import to_body
from uav_secure.flight.situation import Setpoint
from uav_secure.nodes import wire
from uav_secure.vehicles.world import POSITION, VELOCITY
from uav_secure_msgs.msg import Airspace, Traffic

_STAMP, _POSE, _TWIST = struct.Struct("=iI"), struct.Struct("=7d"), struct.Struct("=6d")
_COVARIANCE_BYTES = 36 * 8
_SETPOINTS = struct.Struct(">3d16xd"), struct.Struct("<3d16xd")


def doubles(values: Floats) -> array:
    """What a float64[] field takes without checking each element."""
    return array("d", np.asarray(values, float).tobytes())


def fill_traffic(message: Any, state: Floats) -> None:
    message.positions_m = doubles(state[:, POSITION])
    message.velocities_mps = doubles(state[:, VELOCITY])


def read_traffic(message: Any) -> tuple[Floats, Floats]:
    """Positions and velocities, as new (vehicles, 3) arrays."""
    positions, velocities = np.array(message.positions_m), np.array(message.velocities_mps)
    return positions.reshape(-1, 3), velocities.reshape(-1, 3)


@lru_cache(maxsize=4)
def shared_traffic(data: bytes) -> tuple[Floats, Floats]:
    """Composed guards share the result, so none may change it."""
    return read_traffic(wire.decoded(data, Traffic))


@lru_cache(maxsize=4)
def shared_zones(data: bytes) -> Floats:
    return np.array(wire.decoded(data, Airspace).zones_m).reshape(-1, 3)


class OdometryOutlet:
    def __init__(self, node: Node, topic: str, vehicle: str) -> None:
        self.publish = node.create_publisher(
            Odometry, wire.relative(topic), wire.PUBLISHING
        ).publish
        message = Odometry(child_frame_id=f"{vehicle}/base_link")
        message.header.frame_id, message.pose.pose.position.x = wire.FRAME, np.pi
        self._data = bytearray(serialize_message(message))
        self._pose_at = self._data.index(struct.pack("=d", np.pi))

    def packed(self, time_ns: int, row: Sequence[float]) -> bytes:
        """The pose is in `map` and the twist in the body frame, as nav_msgs prescribes."""
        x, y, z, w, i, j, k, vx, vy, vz, wx, wy, wz = row
        twist = *to_body((w, i, j, k), (vx, vy, vz)), *to_body((w, i, j, k), (wx, wy, wz))
        _STAMP.pack_into(self._data, 4, *divmod(time_ns, wire.SECOND_NS))
        _POSE.pack_into(self._data, self._pose_at, x, y, z, i, j, k, w)
        _TWIST.pack_into(self._data, self._pose_at + _POSE.size + _COVARIANCE_BYTES, *twist)
        return bytes(self._data)


class SetpointOutlet:
    def __init__(self, node: Node, topic: str) -> None:
        self._publisher = node.create_publisher(TwistStamped, wire.relative(topic), wire.PUBLISHING)
        message = TwistStamped()
        message.header.frame_id, message.twist.linear.x = wire.FRAME, np.pi
        self._data = bytearray(serialize_message(message))
        self._twist_at = self._data.index(struct.pack("=d", np.pi))

    def send(self, time_ns: int, setpoint: Sequence[float]) -> None:
        """A velocity in `map`, and a yaw rate."""
        east, north, up, yaw_rate = setpoint
        _STAMP.pack_into(self._data, 4, *divmod(time_ns, wire.SECOND_NS))
        _TWIST.pack_into(self._data, self._twist_at, east, north, up, 0.0, 0.0, yaw_rate)
        self._publisher.publish(bytes(self._data))


def read_setpoint(message: Any) -> Setpoint:
    return (*wire.xyz(message.twist.linear), message.twist.angular.z)


def setpoint_in(data: bytes) -> Setpoint:
    """Of a serialised TwistStamped of our own, whose numbers follow its frame's name."""
    little = data[1] & 1
    name_bytes = int.from_bytes(data[12:16], "little" if little else "big")
    return _SETPOINTS[little].unpack_from(data, 4 + (12 + name_bytes + 7) // 8 * 8)
