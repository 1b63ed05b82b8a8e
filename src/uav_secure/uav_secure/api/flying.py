"""The part of the API that needs ROS."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.operations.result import Run


def fly(
    scenario: PathLike,
    *,
    vehicles: str = "gazebo",
    speed: float | str | None = None,
    gui: bool = False,
    external: Sequence[str] = (),
    lan: bool = False,
    domain: int | None = None,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    out: PathLike | None = None,
    progress: Progress = quietly,
    say: Callable[[str], None] = lambda _line: None,
) -> "Run":
    """Flies the node graph in this process. A flight that fails is returned with that status."""
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.operations.fly import flight_options, fly

    options = flight_options(vehicles=vehicles, speed=speed, gui=gui, external=external, lan=lan)
    return fly(resolved, options, domain, out, progress, say)
