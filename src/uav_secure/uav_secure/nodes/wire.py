"""Message types, names, stamps and QoS."""

import importlib
import struct
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from uav_secure.scenario.base import STALE_S, TICK_S

SECOND_NS = 10**9
TICK_NS, STALE_NS = round(TICK_S * SECOND_NS), round(STALE_S * SECOND_NS)
FRAME = "map"

# Latching lets a subscriber that is discovered a moment late still get the first ticks.
PUBLISHING = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SUBSCRIBING = QoSProfile(depth=4000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Matches whatever a user's node offers.
FROM_ANYONE = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)

_LITTLE, _BIG = struct.Struct("<iI"), struct.Struct(">iI")


def relative(name: str) -> str:
    """A name as the graph declares it, such as /alice/odom, as it lies in a node's namespace."""
    return name.removeprefix("/")


@cache
def message_class(type_name: str) -> type:
    package, _, name = type_name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def stamp_of(data: bytes) -> int:
    """The stamp that opens a serialised message of our own, read without the cost of decoding the rest."""
    seconds, nanoseconds = (_LITTLE if data[1] & 1 else _BIG).unpack_from(data, 4)
    return seconds * SECOND_NS + nanoseconds


def restamped(data: bytes, time_ns: int) -> bytes:
    """A serialised message of our own, with another stamp."""
    stamp = (_LITTLE if data[1] & 1 else _BIG).pack(*divmod(time_ns, SECOND_NS))
    return data[:4] + stamp + data[4 + len(stamp) :]


def time_of(message: Any) -> int:
    """The stamp in a message's header, or a clock's time, in ns."""
    stamp = message.header.stamp if hasattr(message, "header") else message.clock
    return stamp.sec * SECOND_NS + stamp.nanosec


@lru_cache(maxsize=128)
def decoded(data: bytes, message_type: type) -> Any:
    """Composed nodes share the result, so none may change it."""
    return deserialize_message(data, message_type)


def decoded_unstamped(data: bytes, message_type: type) -> Any:
    """`decoded`, where the stamp is of no use. A message that is only repeated is decoded once."""
    is_plain_cdr = data[1] < 2  # In the other encodings, a length may come before the stamp.
    return decoded(restamped(data, 0) if is_plain_cdr else data, message_type)


def set_xyz(vector: Any, x: float, y: float, z: float) -> None:
    vector.x, vector.y, vector.z = x, y, z


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def definition(type_name: str) -> str:
    """The type's .msg text followed by that of each type in it, as MCAP's ros2msg schemas are."""
    names = [type_name]
    texts: list[str] = []
    for name in names:
        package, _, message = name.split("/")
        text = (Path(get_package_share_directory(package)) / "msg" / f"{message}.msg").read_text()
        texts.append(f"{'=' * 80}\nMSG: {package}/{message}\n{text}" if texts else text)
        for slot in message_class(name).SLOT_TYPES:  # type: ignore[attr-defined]
            member = getattr(slot, "value_type", slot)
            nested = "/".join(member.namespaced_name()) if hasattr(member, "namespaces") else None
            if nested and nested not in names:
                names.append(nested)
    return "\n".join(texts)
