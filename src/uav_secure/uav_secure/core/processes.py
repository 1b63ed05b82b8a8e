"""The processes that we own: children that never outlive their owner, and quick starts."""

import contextlib
import ctypes
import gc
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_PR_SET_PDEATHSIG = 1


def collect_seldom() -> None:
    """For a process of our own, which would else spend a fifth of its start on collecting nothing.

    Imports make some 300,000 objects that last, and Python looks for cycles after every 700.
    """
    gc.set_threshold(50_000)


def die_with_parent(signum: int = signal.SIGKILL) -> None:
    """Has the kernel send the signal even if the parent is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signum)


class Child:
    """A program in a process group of its own, out of reach of the terminal's Ctrl-C."""

    def __init__(self, command: Sequence[object], log: Path, **options: Any) -> None:
        self.log = log
        with log.open("ab") as stream:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
                preexec_fn=die_with_parent,
                **options,
            )

    def last_words(self, lines: int = 3) -> str:
        return " | ".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    def stop(self, grace_s: float = 2.0) -> None:
        for signum in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signum)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(grace_s)
