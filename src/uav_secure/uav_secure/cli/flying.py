"""The commands that need ROS."""

import json
import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import conclude, progress_bar, say

Vehicles = Annotated[
    str | None,
    typer.Option(
        metavar="gazebo|kinematic|px4", help="What moves the vehicles. By default gazebo."
    ),
]
Wait = Annotated[bool, typer.Option("--wait", help="Take-off waits for /mission/start.")]
Console = Annotated[
    bool, typer.Option("--console", help="Serves the operator's console, and waits for its Start.")
]
Listen = Annotated[
    str | None,
    typer.Option(
        metavar="[HOST:]PORT", help="Where the console listens. By default a free port on loopback."
    ),
]
Autopilot = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]SOURCE",
        help="One vehicle's PX4, or every other's: sitl (the default), sih, udpin://HOST:PORT, "
        "udpout://HOST:PORT, serial://DEVICE:BAUD or hil://DEVICE:BAUD.",
    ),
]
Namespace = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The namespace of its nodes, topics and services."),
]
Qgc = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Forwards MAVLink to QGroundControl: 127.0.0.1:14550."),
]
Uav = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Runs one vehicle's nodes, as its companion computer."),
]
Remote = Annotated[
    str, typer.Option(metavar="NAME,...", help="Vehicles that run on their companion computers.")
]


def fly(
    scenario: o.ScenarioName,
    vehicles: Vehicles = None,
    speed: o.Speed = None,
    gui: o.Gui = False,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
    external: o.External = "",
    lan: o.Lan = False,
    namespace: Namespace = None,
    wait: Wait = False,
    console: Console = False,
    listen: Listen = None,
    autopilot: Autopilot = None,
    qgc: Qgc = None,
    uav: Uav = None,
    remote: Remote = "",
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
            namespace=namespace,
            wait=wait,
            console=console,
            listen=listen,
            autopilots=o.listed(",".join(autopilot or ())),
            qgc=qgc,
            uav=uav,
            remote=o.listed(remote),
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
    vehicles: Vehicles = None,
    speed: o.Speed = None,
    gui: o.Gui = False,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
    external: o.External = "",
    lan: o.Lan = False,
    namespace: Namespace = None,
    wait: Wait = False,
    console: Console = False,
    listen: Listen = None,
    autopilot: Autopilot = None,
    qgc: Qgc = None,
    uav: Uav = None,
    remote: Remote = "",
) -> None:
    """Make a flight's run folder and print its nodes as JSON. The launch files call this."""
    from uav_secure import plugins
    from uav_secure.api.common import resolve
    from uav_secure.core import shipped

    resolved = resolve(scenario, settings or (), policy, seed)
    from uav_secure.commands.support.planning import flight_options, plan_flight
    from uav_secure.nodes.graph import FAILURE_FILE

    chosen = flight_options(
        resolved,
        vehicles=vehicles,
        speed=speed,
        gui=gui,
        external=o.listed(external),
        lan=lan,
        namespace=namespace,
        wait=wait,
        console=console,
        listen=listen,
        autopilots=o.listed(",".join(autopilot or ())),
        qgc=qgc,
        uav=uav,
        remote=o.listed(remote),
    )
    flight = plan_flight(resolved, chosen, out)
    description = {
        "folder": str(flight.folder),
        "failure_file": str(flight.folder / FAILURE_FILE),
        "nodes": [{"name": node.name, "vital": node.role != "agent"} for node in flight.nodes],
        "real": flight.real,
        "environment": flight.environment(),
        "plugins": {plugins.ALLOWED: os.environ.get(plugins.ALLOWED, "")},
        "rviz_config": str(shipped.RVIZ_CONFIG),
    }
    say(json.dumps(description))


def node(context: typer.Context, run: Path, name: str) -> None:
    """Run one node of a planned flight, or `all` of them. The launch files call this."""
    # Held back until the nodes can end in good order.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    from uav_secure.commands.fly import run_nodes

    if finished := run_nodes(run, name, context.args, say):
        # To `ros2 launch`, any other status is a process that died.
        conclude(finished, interrupted_status=0)
