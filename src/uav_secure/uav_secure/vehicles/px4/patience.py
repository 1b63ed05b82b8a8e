"""Waiting for an autopilot, in ways that another thread can cut short."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from uav_secure.vehicles.px4.link import Refused

POLL_S = 0.05
# On the wall clock: to hear an autopilot, for it to grant a request, and for a world to load.
CONNECT_S, REQUEST_S, WORLD_S = 20.0, 8.0, 120.0
T = TypeVar("T")


class Cancelled(Exception):
    """The flight ended during a wait."""


class Patience:
    """Each wait raises `Cancelled` once `ended` is set."""

    def __init__(self) -> None:
        self.ended = threading.Event()

    def pause(self, seconds: float = POLL_S) -> None:
        if self.ended.wait(seconds):
            raise Cancelled

    def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        """Whether the condition came to hold in time."""
        # Polls are counted, not seconds, so that a suspended flight resumes without timing out.
        for _ in range(round(seconds / POLL_S)):
            if condition():
                return True
            self.pause()
        return False

    def repeat(self, request: Callable[[], T], seconds: float = REQUEST_S) -> T:
        """A radio drops requests, and a SITL in lockstep answers none while the world waits."""
        deadline = time.monotonic() + seconds
        while True:
            self.pause()
            try:
                return request()
            except Refused:
                if time.monotonic() > deadline:
                    raise
                self.pause(0.2)
