"""Lets a command leave to the kernel what is unsafe to destroy."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator

# None in a user's own program, which goes on after our call and must get everything back.
_kept: list[object] | None = None


def keep_until_exit(make: Callable[[], object]) -> None:
    """In a command, what `make` returns is never destroyed. Elsewhere it is not made."""
    if _kept is not None:
        _kept.append(make())


@contextlib.contextmanager
def whole_process() -> Iterator[None]:
    """For a command that ends with SystemExit."""
    global _kept
    _kept = []
    try:
        yield
    except SystemExit as ending:
        if not _kept:
            raise
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):
                stream.flush()
        os._exit(int(ending.code or 0))
