"""The recent messages of one topic, by stamp."""

from collections import deque
from typing import Any

from uav_secure.nodes.wire import STALE_NS, decoded, decoded_unstamped

NEVER, LATEST = -(2**62), 2**62


class Inbox:
    """Messages stay serialised until read, since most are never read."""

    def __init__(self, topic: str, message_type: type) -> None:
        self.topic, self._type = topic, message_type
        self._messages: deque[tuple[int, bytes]] = deque(maxlen=4000)
        self.newest_ns = NEVER
        self.absent = False
        """Set when its publisher missed a tick; it is not waited for until it catches up."""

    def add(self, stamp_ns: int, data: bytes) -> None:
        self._messages.append((stamp_ns, data))
        self.newest_ns = stamp_ns

    def raw_at(self, time_ns: int) -> tuple[int, bytes | None]:
        """The stamp and bytes of the last message up to that time. Earlier ones are dropped."""
        messages = self._messages
        while len(messages) > 1 and messages[1][0] <= time_ns:
            messages.popleft()
        return messages[0] if messages and messages[0][0] <= time_ns else (NEVER, None)

    def at(self, time_ns: int) -> Any:
        data = self.raw_at(time_ns)[1]
        return data and decoded(data, self._type)

    def contents_at(self, time_ns: int) -> Any:
        """`at`, without the stamp. While a message is only repeated, this is the same object."""
        data = self.raw_at(time_ns)[1]
        return data and decoded_unstamped(data, self._type)

    def is_fresh(self, time_ns: int) -> bool:
        return time_ns - self.raw_at(time_ns)[0] < STALE_NS

    def fresh_at(self, time_ns: int) -> Any:
        return self.contents_at(time_ns) if self.is_fresh(time_ns) else None
