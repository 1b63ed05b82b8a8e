"""A subscription, and the nodes that hear its messages."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_secure.nodes.base import FlightNode

# Called with a message's stamp in ns, and its bytes.
Listener = Callable[[int, bytes], None]


class Feed:
    """`stamp_of` reads a serialised message's time. Without it, each counts from its listener's now."""

    def __init__(self, stamp_of: Callable[[bytes], int] | None) -> None:
        self._stamp_of = stamp_of
        self.listeners: list[tuple[FlightNode, Listener]] = []

    def deliver(self, data: bytes) -> None:
        stamp_of = self._stamp_of
        for node, listener in self.listeners:
            if node.alive:
                try:
                    listener(stamp_of(data) if stamp_of else node.now_ns, data)
                except Exception as error:
                    node.die(error)
