"""A flight's messages by topic and time, as they arrive or from a recording. Needs no ROS."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from uav_secure.console.line import Schemas
from uav_secure.console.topics import CORRECTIONS
from uav_secure.core.arrays import Floats
from uav_secure.scenario.base import STALE_S, TICK_S

SECOND_NS = 10**9
TICK_NS, STALE_NS = round(TICK_S * SECOND_NS), round(STALE_S * SECOND_NS)


class Feed:
    """Messages stay serialised until read, since most are never read."""

    def __init__(self, schemas: Schemas) -> None:
        store = get_typestore(Stores.EMPTY)
        for name, definition in set(schemas.values()):
            store.register(get_types_from_msg(definition, name))
        self._decode = lru_cache(maxsize=512)(store.deserialize_cdr)
        self._types = {topic: name for topic, (name, _) in schemas.items()}
        self._times: dict[str, list[int]] = {topic: [] for topic in schemas}
        self._messages: dict[str, list[bytes]] = {topic: [] for topic in schemas}
        self.newest_ns = 0

    def add(self, topic: str, time_ns: int, data: bytes) -> None:
        times = self._times[topic]
        times.append(max(time_ns, times[-1]) if times else time_ns)
        self._messages[topic].append(data)
        self.newest_ns = max(self.newest_ns, time_ns)

    def decoded(self, topic: str, data: bytes) -> Any:
        return self._decode(data, self._types[topic])

    def last(self, topic: str, time_ns: int, within_ns: float = np.inf) -> Any:
        times = self._times.get(topic, ())
        index = bisect_right(times, time_ns) - 1
        if index < 0 or time_ns - times[index] >= within_ns:
            return None
        return self.decoded(topic, self._messages[topic][index])

    def forget_before(self, time_ns: int) -> None:
        """Keeps each topic's last message."""
        for topic, times in self._times.items():
            count = max(bisect_right(times, time_ns) - 1, 0)
            del times[:count], self._messages[topic][:count]


@dataclass(frozen=True)
class Glimpse:
    """The feed at one time, through one link. This is the missions' `Moment`."""

    feed: Feed
    time_ns: int
    vehicles: int
    readable: Collection[str]
    truth: bool

    def last(self, topic: str, ticks_ago: int = 0, within_ns: float = np.inf) -> Any:
        if topic not in self.readable:
            raise PermissionError(f"this link may not read {topic}")
        return self.feed.last(topic, self.time_ns - ticks_ago * TICK_NS, within_ns)

    def fresh(self, topic: str, ticks_ago: int = 0) -> Any:
        return self.last(topic, ticks_ago, STALE_NS)

    def corrections(self, slot_s: float) -> Any:
        message = self.last(CORRECTIONS, within_ns=slot_s * SECOND_NS + TICK_NS / 2)
        return message if message and message.transmitters else None

    def positions(self) -> Floats:
        return self.traffic(self.truth)[0]

    def traffic(self, truth: bool) -> tuple[Floats, Floats]:
        """Positions and velocities."""
        message = self.last("/truth/traffic" if truth else "/traffic")
        if message is None:
            return np.full((self.vehicles, 3), np.nan), np.zeros((self.vehicles, 3))
        return message.positions_m.reshape(-1, 3), message.velocities_mps.reshape(-1, 3)
