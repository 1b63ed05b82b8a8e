"""`fly`, and the processes of a flight for `ros2 launch`."""

import contextlib
import os
import shlex
import signal
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from uav_secure.commands.support.planning import plan_flight
from uav_secure.commands.support.result import Progress, Run
from uav_secure.core.errors import BadInput, RunFailure, suggestion
from uav_secure.core.processes import die_with_parent
from uav_secure.nodes.graph import Flight
from uav_secure.nodes.network import private_domain
from uav_secure.nodes.options import FlightOptions
from uav_secure.runs.folder import scenario_of
from uav_secure.runs.summary import UNFINISHED, Summary
from uav_secure.scenario.base import Scenario

Say = Callable[[str], None]


@contextlib.contextmanager
def _flight_environment(flight: Flight, say: Say | None) -> Iterator[None]:
    before, ours = dict(os.environ), flight.environment()
    # Cyclone DDS on loopback does not meet one that has picked another interface.
    if say and (profile := ours.get("CYCLONEDDS_URI")):
        say(f"Your own nodes and tools need: export CYCLONEDDS_URI={shlex.quote(profile)}")
    os.environ.update(ours)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _concluded(folder: Path, failure: str | None, interrupted: bool) -> Run:
    from uav_secure.runs.judging import judge_flight
    from uav_secure.runs.report import write_report

    summary = Summary.load(folder)
    if summary.reason == UNFINISHED and (failure or interrupted):  # The recorder could not say.
        summary.status = "failed" if failure else "interrupted"
        summary.reason = failure or "stopped by the user"
    try:
        judge_flight(scenario_of(folder), summary, folder)
        summary.save(folder)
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
    if domain is None and (options.uav or options.remote):  # The computers must meet.
        domain = int(os.environ.get("ROS_DOMAIN_ID") or 0)
    claim = private_domain() if domain is None else contextlib.nullcontext(domain)
    with host.afterwards:
        with _flight_environment(flight, say), claim as domain:
            say(f"ROS_DOMAIN_ID={domain}" + ("" if options.lan else ", on loopback only"))
            host.run(flight.nodes, domain)
        return _concluded(flight.folder, host.failure, host.interrupted)


def run_nodes(folder: Path, name: str, ros_args: Sequence[str], say: Say) -> Run | None:
    """Runs one node, or `all`, on the user's ROS domain. The recorder's process returns the run."""
    die_with_parent(signal.SIGTERM)
    flight = Flight.load(folder)
    specs = {spec.name: [spec] for spec in flight.nodes} | {"all": flight.nodes}
    if name not in specs:
        raise BadInput(f"this flight has no node '{name}'; {suggestion(name, specs)}")
    from uav_secure.nodes.host import NodeHost

    host = NodeHost(flight, say, shows_logs=True)
    reports = name in ("recorder", "all")
    with _flight_environment(flight, say if reports else None):
        host.run(specs[name], None, ros_args)
    # The launcher repeats its signals, which must not cut the report short.
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, signal.SIG_IGN)
    with host.afterwards:
        if reports:
            return _concluded(folder, host.failure, host.interrupted)
    if host.failure:
        raise RunFailure(host.failure)
    return None
