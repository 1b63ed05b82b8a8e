"""The `restore` command."""

from typing import Annotated

import typer

from uav_secure.cli.output import say


def restore(
    address: Annotated[str, typer.Argument(help="Such as serial:///dev/ttyACM0:921600.")],
) -> None:
    """Put back an autopilot's own settings, after a flight that ended before the landing."""
    from uav_secure import api

    outcome = api.restore(address)
    if restored := [name for name, done in outcome.items() if done]:
        say(f"Put back: {', '.join(restored)}")
    if left := [name for name, done in outcome.items() if not done]:
        say(f"Changed since the flight, and so left alone: {', '.join(left)}")
    if not outcome:
        say("No flight from this computer has left anything changed on that autopilot")
