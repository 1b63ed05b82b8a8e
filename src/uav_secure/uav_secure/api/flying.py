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
    """Flies the mission's ROS nodes in this process, from take-off to landing.

    A flight that fails is returned with the status `failed`.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        vehicles: What moves the vehicles: `gazebo` (the default), `kinematic` or `px4`.
        speed: A multiple of real time, or `max`. By default it is `max`, but 1 if someone watches
            or takes part, or if an autopilot keeps its own time.
        gui: Whether to open Gazebo's window.
        external: The nodes that you run yourself, such as `alice` or `eves`.
        lan: Whether ROS traffic may leave this machine.
        namespace: The namespace of every node, topic and service.
        wait: Whether take-off waits for the service `/mission/start`.
        console: Whether to serve the operator's console, and wait for its Start.
        listen: The console's `[HOST:]PORT`. By default it is a free port on loopback.
        autopilots: Each is `NAME=SOURCE` for one vehicle's PX4, or `SOURCE` for all the others.
        qgc: The `HOST:PORT` of a QGroundControl to which MAVLink is forwarded.
        uav: The one vehicle whose nodes to run, if this is its companion computer.
        remote: The vehicles whose nodes run on their companion computers.
        domain: The ROS domain, from 0 to 232. By default a private one is picked.
        policy: Replaces the scenario's policy: a baseline, `planner`, a shipped policy, a policy
            file, a training folder or `module:object`.
        seed: Replaces the scenario's seed.
        settings: Scenario keys to change, as a mapping from dotted keys or as `key=value` texts.
        out: A new or empty folder to write. By default one is made under `runs/`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
        say: Is called with each line that the command would print.
    """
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
