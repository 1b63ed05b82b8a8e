"""The `site` commands."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
