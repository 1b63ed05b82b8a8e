"""The part of the API that needs ROS."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve, runs_policy
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.commands.support.result import Run


@runs_policy
def fly(
    scenario: PathLike,
    *,
    vehicles: str | None = None,
    speed: float | str | None = None,
    gui: bool = False,
    external: Sequence[str] = (),
    lan: bool = False,
    namespace: str | None = None,
    wait: bool = False,
    console: bool = False,
    listen: str | None = None,
    autopilots: Sequence[str] = (),
    qgc: str | None = None,
    uav: str | None = None,
    remote: Sequence[str] = (),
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
    from uav_secure.commands.fly import fly
    from uav_secure.commands.support.planning import flight_options

    options = flight_options(
        resolved,
        vehicles=vehicles,
        speed=speed,
        gui=gui,
        external=external,
        lan=lan,
        namespace=namespace,
        wait=wait,
        console=console,
        listen=listen,
        autopilots=autopilots,
        qgc=qgc,
        uav=uav,
        remote=remote,
    )
    return fly(resolved, options, domain, out, progress, say)
