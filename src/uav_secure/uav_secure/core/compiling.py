"""Tells the user that loops are being compiled, which would otherwise look like a hang."""

import logging
import time

from numba.core import event

# Less compiling than this goes unmentioned. After it, there is a line at this interval.
FIRST_S, EVERY_S = 1.0, 5.0
NOTICE = "Compiling inner loops. This can take a minute, and they are kept for later runs."

_log = logging.getLogger(__name__)


class Notices(event.Listener):
    """Hears each pass of the compiler, since a single loop may take it many seconds.

    Its lines are warnings, which `logging` prints on stderr unless the program says otherwise.
    """

    def __init__(self) -> None:
        self._spent_s, self._due_s = 0.0, FIRST_S
        self._depth, self._heard_s = 0, 0.0

    def on_start(self, heard: event.Event) -> None:
        self._note(heard, 1)

    def on_end(self, heard: event.Event) -> None:
        self._note(heard, -1)

    def _note(self, heard: event.Event, deeper: int) -> None:
        if not str(heard.data["module"]).startswith("uav_secure."):
            return
        now_s = time.monotonic()
        if self._depth:
            self._spent_s += now_s - self._heard_s
        self._depth, self._heard_s = self._depth + deeper, now_s
        if self._spent_s >= self._due_s:
            first = self._due_s == FIRST_S
            _log.warning(NOTICE if first else f"Compiling: {self._spent_s:.0f} s so far")
            self._due_s = self._spent_s + EVERY_S


def announce_compiling() -> None:
    """From now on, in this process."""
    event.register("numba:run_pass", Notices())
