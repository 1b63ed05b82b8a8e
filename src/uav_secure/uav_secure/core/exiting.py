"""Lets a command leave to the kernel what is unsafe or slow to destroy."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable, Iterator

# None in a user's own program, which goes on after our call and must get everything back.
_kept: list[object] | None = None
_runs_users_code = False


def keep_until_exit(make: Callable[[], object]) -> None:
    """In a command, what `make` returns is never destroyed. Elsewhere it is not made."""
    if _kept is not None:
        _kept.append(make())


def note_users_code() -> None:
    """A user's code may leave a file open, and count on Python to write it out as it exits."""
    global _runs_users_code
    _runs_users_code = True


@contextlib.contextmanager
def whole_process() -> Iterator[None]:
    """For a command that ends with SystemExit."""
    global _kept
    _kept = []
    try:
        yield
    except SystemExit as ending:
        if not _runs_users_code:
            gc.freeze()  # Else Python takes half a second to destroy what the imports made.
        if not _kept:
            raise
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):
                stream.flush()
        os._exit(int(ending.code or 0))
