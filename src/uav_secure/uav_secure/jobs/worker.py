"""What happens round a job in the process that runs it."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from uav_secure import plugins
from uav_secure.core.errors import BadInput, RunFailure

Values = Mapping[str, Any]
REPORT_EVERY_S = 0.5

_listeners: list[Callable[[float], None]] = []


def report_progress(share: float) -> None:
    """A long job calls this with the share of itself that is done."""
    for listener in _listeners[-1:]:
        listener(share)


class ProgressFile:
    """Carries a job's progress from a local worker to its parent."""

    def __init__(self, path: Path) -> None:
        self._path, self._written_s = path, 0.0

    def __call__(self, share: float) -> None:
        if time.monotonic() - self._written_s > REPORT_EVERY_S:
            self._written_s = time.monotonic()
            self._path.write_text(f"{share:.4f}")

    def read(self) -> float:
        with contextlib.suppress(OSError, ValueError):
            return float(self._path.read_text())
        return 0.0


def attempt(
    function: Callable[..., Values],
    arguments: tuple[Any, ...],
    listener: Callable[[float], None] | None = None,
) -> Values | str:
    """The job's values, or why it failed."""
    _listeners.append(listener or (lambda _share: None))
    try:
        return dict(function(*arguments))
    except (BadInput, RunFailure) as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        _listeners.pop()


def attempt_remotely(allowed: list[str], *job: Any) -> Values | str:
    plugins.allow(allowed)
    return attempt(*job)
