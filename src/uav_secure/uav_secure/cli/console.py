"""The console, for a flight that is over."""

from pathlib import Path
from typing import Annotated

import typer

from uav_secure.cli.output import say


def replay(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder of a flight.")],
    listen: Annotated[
        str,
        typer.Option(
            metavar="[HOST:]PORT", help="Where to listen. By default a free port on loopback."
        ),
    ] = "",
) -> None:
    """Replay a recorded flight on the console, with play, pause and seek."""
    from uav_secure.api.console import replay

    replay(run, listen=listen, say=say)
