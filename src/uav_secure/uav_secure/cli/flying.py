"""The commands that need ROS."""

import json
from pathlib import Path
from typing import Annotated

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import conclude, progress_bar, say


def fly(
    scenario: o.ScenarioName,
    vehicles: o.Vehicles = "gazebo",
    speed: o.Speed = None,
    gui: o.Gui = False,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
    external: o.External = "",
    lan: o.Lan = False,
    domain: Annotated[
        int | None, typer.Option(help="The ROS domain. By default a private one.")
    ] = None,
) -> None:
    """Fly the mission's node graph, from take-off to landing."""
    from uav_secure import api

    with progress_bar("Flying") as progress:
        run = api.fly(
            scenario,
            vehicles=vehicles,
            speed=speed,
            gui=gui,
            external=o.listed(external),
            lan=lan,
            domain=domain,
            policy=policy,
            seed=seed,
            settings=settings or (),
            out=out,
            progress=progress,
            say=say,
        )
    conclude(run)


def plan(
    scenario: o.ScenarioName,
    vehicles: o.Vehicles = "gazebo",
    speed: o.Speed = None,
    gui: o.Gui = False,
    rviz: bool = False,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
    external: o.External = "",
    lan: o.Lan = False,
) -> None:
    """Make a flight's run folder and print its nodes as JSON. The launch files call this."""
    from uav_secure import shipped
    from uav_secure.api.common import resolve

    resolved = resolve(scenario, settings or (), policy, seed)
    from uav_secure.nodes.graph import FAILURE_FILE
    from uav_secure.operations.fly import flight_options, plan_flight

    chosen = flight_options(
        watched=rviz, vehicles=vehicles, speed=speed, gui=gui, external=o.listed(external), lan=lan
    )
    flight = plan_flight(resolved, chosen, out)
    description = {
        "folder": str(flight.folder),
        "failure_file": str(flight.folder / FAILURE_FILE),
        "nodes": [{"name": node.name, "vital": node.role != "agent"} for node in flight.nodes],
        "environment": flight.environment(),
        "rviz_config": str(shipped.RVIZ_CONFIG),
    }
    say(json.dumps(description))


def node(context: typer.Context, run: Path, name: str) -> None:
    """Run one node of a planned flight. The launch files call this."""
    from uav_secure.operations.fly import run_node

    if finished := run_node(run, name, context.args, say):
        conclude(finished)
