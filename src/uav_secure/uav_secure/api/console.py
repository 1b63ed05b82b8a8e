"""Replaying a recorded flight on the console. Needs no ROS."""

from collections.abc import Callable
from pathlib import Path

from uav_secure.api.common import PathLike
from uav_secure.core.errors import BadInput


def replay(run: PathLike, *, listen: str = "", say: Callable[[str], None] = print) -> None:
    """Plays a recorded flight on the console, until it is interrupted.

    Args:
        run: The folder of a flight.
        listen: The console's `[HOST:]PORT`. By default it is a free port on loopback.
        say: Is called with the console's links.
    """
    from uav_secure.console.access import require_console
    from uav_secure.runs.folder import RECORDING, scenario_of
    from uav_secure.runs.summary import Summary

    folder = Path(run).expanduser()
    folder = folder.parent if folder.name == RECORDING and folder.is_file() else folder
    Summary.load(folder)
    if not (folder / RECORDING).is_file():
        raise BadInput(f"{folder}: has no {RECORDING}; only a run of `fly` can be replayed")
    scenario = scenario_of(folder)
    require_console(scenario, listen)
    from uav_secure.console.replay import replay

    replay(folder, scenario, listen, say)
