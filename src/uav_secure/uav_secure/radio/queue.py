"""The queue in front of a radio link, through which the console's video and a user's topics go."""

from collections import deque
from typing import Generic, TypeVar

# The sender drops what the queue would hold up for longer than this.
MOST_DELAY_S = 0.5
Tag = TypeVar("Tag")


class LinkQueue(Generic[Tag]):
    """First in, first out, at a rate that may change. Times are on the flight's clock."""

    def __init__(self) -> None:
        self._time_s: float | None = None
        self._rate_bps = self._load_bps = self._queued_bits = self._owed_drops = 0.0
        self._messages: deque[tuple[Tag, bytes]] = deque()
        self._message_bits = 0

    def advance(
        self, time_s: float, rate_bps: float, load_bps: float = 0.0
    ) -> list[tuple[Tag, bytes]]:
        """Sends at that rate until that time, and returns the messages that have arrived whole.

        `load_bps` is a steady stream that joined the queue meanwhile. A link with no rate loses
        all that it holds.
        """
        elapsed_s = 0.0 if self._time_s is None else max(time_s - self._time_s, 0.0)
        self._time_s, self._rate_bps, self._load_bps = time_s, rate_bps, load_bps
        self._queued_bits = max(self._queued_bits + (load_bps - rate_bps) * elapsed_s, 0.0)
        if rate_bps <= 0:
            self._messages.clear()
            self._queued_bits = self._message_bits = 0
        arrived = []
        while self._messages and self._queued_bits <= self._bits_behind_first():
            self._message_bits = self._bits_behind_first()
            arrived.append(self._messages.popleft())
        return arrived

    def _bits_behind_first(self) -> int:
        return self._message_bits - 8 * len(self._messages[0][1])

    def offer(self, tag: Tag, message: bytes) -> None:
        """Queues it with its tag, unless it would wait too long for its turn, whatever its size."""
        if self._queued_bits < MOST_DELAY_S * self._rate_bps:
            self._messages.append((tag, message))
            self._queued_bits += 8 * len(message)
            self._message_bits += 8 * len(message)

    def frame_delay_s(self, bits: int) -> float | None:
        """Of one frame of the steady stream, sent now. None if it would come too late to show."""
        room_bits = MOST_DELAY_S * self._rate_bps - bits
        is_full = self._queued_bits > room_bits
        self._queued_bits = max(min(self._queued_bits, room_bits), 0.0)
        if room_bits <= 0:
            return None
        if is_full:  # It sheds the share that the link cannot carry.
            self._owed_drops += max(1 - self._rate_bps / self._load_bps, 0.0)
            if self._owed_drops >= 1:
                self._owed_drops -= 1
                return None
        return (self._queued_bits + bits) / self._rate_bps
