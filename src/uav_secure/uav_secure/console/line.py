"""The line between the console's node and its server. Neither end ever waits for the other."""

import contextlib
import pickle
import socket
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from uav_secure.console.access import Tokens

# A topic, a time in nanoseconds and the serialised message.
Message = tuple[str, int, bytes]
# By topic: its type's name and definition.
Schemas = Mapping[str, tuple[str, str]]
# The instructor's alone, of which the crew hears nothing.
FAULT_VERBS = ("inject", "withdraw")
MOST_UNSENT_BYTES = 16 << 20
LAST_WORDS_S = 0.5
_LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Briefing:
    folder: Path
    tokens: Tokens
    schemas: Schemas
    real: bool
    """Whether real aircraft may be flying."""


@dataclass(frozen=True)
class Command:
    number: int
    verb: str
    """A service's, or any other, which is only recorded."""
    argument: str
    given_s: float
    expires_s: float
    """Both are on the machine's monotonic clock."""
    refusal: str = ""
    """Why the server would not pass it on. It is only recorded."""


class Answer(NamedTuple):
    success: bool
    text: str = ""
    partly: bool = False
    """Some vehicles obeyed, and others did not."""


@dataclass(frozen=True)
class Reply:
    number: int
    answer: Answer


class Line:
    """Carries pickles over a socket pair that only the two processes hold."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self.socket, self.open = end, True
        self._unsent, self._unread = bytearray(), bytearray()

    @classmethod
    def pair(cls) -> tuple["Line", socket.socket]:
        ours, theirs = socket.socketpair()
        return cls(ours), theirs

    @property
    def clogged(self) -> bool:
        return len(self._unsent) > MOST_UNSENT_BYTES

    def send(self, item: Any) -> None:
        if self.open:
            data = pickle.dumps(item)
            self._unsent += _LENGTH.pack(len(data)) + data
            self.flush()

    def flush(self) -> None:
        # A broken line is found by `receive`.
        with contextlib.suppress(OSError):
            while self._unsent:
                del self._unsent[: self.socket.send(self._unsent)]

    def receive(self) -> list[Any]:
        """Whatever has arrived whole."""
        try:
            while self.open:
                data = self.socket.recv(1 << 16)
                self._unread += data
                self.open = bool(data)
        except BlockingIOError:
            pass
        except OSError:
            self.open = False
        items, unread = [], self._unread
        while len(unread) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(unread)[0]
            if len(unread) < end:
                break
            items.append(pickle.loads(unread[_LENGTH.size : end]))
            del unread[:end]
        return items

    def close(self) -> None:
        with self.socket, contextlib.suppress(OSError):
            self.socket.settimeout(LAST_WORDS_S)
            self.socket.sendall(self._unsent)
        self.open = False
