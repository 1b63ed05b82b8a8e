"""`fly`, and the two halves of `ros2 launch`: planning a flight and running one of its nodes."""

import contextlib
import importlib.util
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from uav_secure.errors import BadInput, RunFailure, suggestion
from uav_secure.files import write_whole
from uav_secure.nodes.graph import OPTIONS_FILE, Flight, FlightOptions
from uav_secure.nodes.network import private_domain
from uav_secure.operations.result import Progress, Run
from uav_secure.policies import load_policy
from uav_secure.processes import die_with_parent
from uav_secure.runs.folder import create_run
from uav_secure.runs.summary import UNFINISHED, Summary
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.gazebo.bindings import installed_release

Say = Callable[[str], None]


def flight_options(*, watched: bool = False, **options: Any) -> FlightOptions:
    """Unless told, a flight runs flat out, but in real time if someone watches or takes part."""
    if options["speed"] is None:
        options["speed"] = 1.0 if watched or options["gui"] or options["external"] else "max"
    try:
        return FlightOptions(**options)
    except ValidationError as error:
        first = error.errors()[0]
        remedy = (
            "use a number from 0.01 to 1000, or max" if first["loc"][0] == "speed" else first["msg"]
        )
        raise BadInput(f"{first['loc'][0]}: got '{first['input']}'; {remedy}") from None


def plan_flight(scenario: Scenario, options: FlightOptions, out: Path | str | None) -> Flight:
    """Refuses whatever can be known to fail, and only then makes the run folder."""
    for module in ("rclpy", "uav_secure_msgs"):
        if not importlib.util.find_spec(module):
            raise BadInput(
                f"flying needs ROS 2, and {module} is not installed; use ./run, or `simulate`"
            )
    if options.vehicles == "gazebo":
        installed_release()
    if options.gui and options.vehicles == "kinematic":
        raise BadInput("gui: kinematic vehicles have no Gazebo world to show; watch them in RViz")
    if options.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise BadInput("gui: there is no display; leave it out, and open the report afterwards")
    load_policy(scenario)
    replaceable = [
        node.name for node in Flight(Path(), scenario, options).all_nodes if node.role != "core"
    ]
    for name in options.external:
        if name not in replaceable:
            raise BadInput(
                f"external: '{name}' cannot be left to you; {suggestion(name, replaceable)}"
            )
    folder = create_run(scenario, out, options.vehicles)
    (folder / "logs").mkdir()
    write_whole(folder / OPTIONS_FILE, options.model_dump_json(indent=2) + "\n")
    return Flight.load(folder)


@contextlib.contextmanager
def _flight_environment(flight: Flight) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(flight.environment())
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _concluded(folder: Path, failure: str | None, interrupted: bool) -> Run:
    from uav_secure.runs.report import write_report

    summary = Summary.load(folder)
    if summary.reason == UNFINISHED and (failure or interrupted):  # The recorder could not say.
        summary.status = "failed" if failure else "interrupted"
        summary.reason = failure or "stopped by the user"
        with contextlib.suppress(OSError):
            summary.save(folder)
    try:
        return Run(folder, summary, write_report(folder))
    except OSError:
        if summary.status == "complete":
            raise
        return Run(folder, summary, None)


def fly(
    scenario: Scenario,
    options: FlightOptions,
    domain: int | None,
    out: Path | str | None,
    progress: Progress,
    say: Say,
) -> Run:
    if domain is not None and not 0 <= domain <= 232:
        raise BadInput("--domain: use 0 to 232")
    flight = plan_flight(scenario, options, out)
    from uav_secure.nodes.host import NodeHost

    host = NodeHost(flight, say, progress)
    claim = private_domain() if domain is None else contextlib.nullcontext(domain)
    with _flight_environment(flight), claim as domain:
        say(f"ROS_DOMAIN_ID={domain}" + ("" if options.lan else ", on loopback only"))
        host.run(flight.nodes, domain)
    return _concluded(flight.folder, host.failure, host.interrupted)


def run_node(folder: Path, name: str, ros_args: Sequence[str], say: Say) -> Run | None:
    """Runs one node on the user's ROS domain. The recorder's process returns the run."""
    die_with_parent(signal.SIGTERM)
    flight = Flight.load(folder)
    specs = {spec.name: spec for spec in flight.nodes}
    if name not in specs:
        raise BadInput(f"this flight has no node '{name}'; {suggestion(name, specs)}")
    from uav_secure.nodes.host import NodeHost

    host = NodeHost(flight, say)
    with _flight_environment(flight):
        host.run([specs[name]], None, ros_args)
    # The launcher repeats its signals, which must not cut the report short.
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, signal.SIG_IGN)
    if name == "recorder":
        return _concluded(folder, host.failure, host.interrupted)
    if host.failure:
        raise RunFailure(host.failure)
    return None
