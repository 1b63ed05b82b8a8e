"""The part of the API that looks at the installation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_secure.commands.doctor import Check


def doctor() -> Iterator["Check"]:
    """Tries each thing that a command needs. A check with no `problem` passed."""
    from uav_secure.commands.doctor import checks

    return checks()
