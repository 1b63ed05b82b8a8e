"""The launch description behind every launch file.

`ros2 launch` may run on another interpreter than the nodes, one without our dependencies. So this
imports only `launch` and the standard library, and asks `uav-secure plan` for the node graph.
"""

import contextlib
import json
import shlex
import signal
import subprocess
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

VALUES = {
    "policy": "A baseline, a shipped policy or a policy file",
    "vehicles": "gazebo, kinematic or px4",
    "seed": "Replaces the scenario's seed",
    "speed": "Times real time, or max. By default max, or 1 when watched",
    "out": "A new run folder",
    "external": "Nodes that you run yourself, such as alice,eves",
    "autopilot": "PX4 for each vehicle, such as alice=udpin://0.0.0.0:14540,jammer=sitl",
    "listen": "[HOST:]PORT of the console",
    "qgc": "HOST:PORT of QGroundControl",
    "uav": "Starts only this vehicle's nodes, as on its companion computer",
    "remote": "Vehicles whose nodes run on their companion computers",
}
SWITCHES = {
    "gui": "Opens Gazebo's window",
    "rviz": "Opens RViz",
    "lan": "Lets ROS traffic leave this machine",
    "console": "Serves the operator's console, and waits for its Start",
    "wait": "Take-off waits for /mission/start",
}
INTERRUPTED = 130, -signal.SIGINT
# After Ctrl-C the launcher gives a node 5 s before it sends SIGTERM. Flying home takes longer.
HOMECOMING_S = 900


def describe(scenario: str) -> LaunchDescription:
    booleans = ["true", "false", "True", "False"]
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "scenario", default_value=scenario, description="A name or a file"
            ),
            DeclareLaunchArgument("set", default_value="", description="key=value, spaces between"),
            *(DeclareLaunchArgument(n, default_value="", description=d) for n, d in VALUES.items()),
            *(
                DeclareLaunchArgument(
                    name, default_value="false", description=text, choices=booleans
                )
                for name, text in SWITCHES.items()
            ),
            OpaqueFunction(function=_start_nodes),
        ]
    )


def _start_nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    program = str(Path(get_package_prefix("uav_secure")) / "bin" / "uav-secure")
    arguments = [f"--{name}={given[name]}" for name in VALUES if given[name]]
    arguments += [f"--{name}" for name in SWITCHES if given[name].lower() == "true"]
    arguments += [f"--set={setting}" for setting in shlex.split(given["set"])]
    command = [program, "plan", *arguments, "--", given["scenario"]]
    planned = subprocess.run(command, capture_output=True, text=True)
    if planned.returncode:
        raise RuntimeError(planned.stderr.strip())
    plan = json.loads(planned.stdout.splitlines()[-1])
    failure_file = Path(plan["failure_file"])

    def on_exit(name: str) -> Any:
        def end_flight(event: Any, context: LaunchContext) -> list[Shutdown]:
            # A recorder that is stopped while it starts up knows only that it was interrupted.
            interrupted = event.returncode in INTERRUPTED and not failure_file.exists()
            if name == "recorder" and event.returncode and not interrupted:
                raise RuntimeError(f"the flight failed; see {plan['folder']}")
            if event.returncode and name != "recorder" and not context.is_shutdown:
                with contextlib.suppress(OSError), failure_file.open("x") as note:
                    note.write(f"node {name} died with status {event.returncode}")
            return [] if context.is_shutdown else [Shutdown(reason=f"node {name} ended")]

        return end_flight

    px4 = any(node["name"] in ("traffic", f"{given['uav']}_px4") for node in plan["nodes"])
    patience = {"sigterm_timeout": str(HOMECOMING_S)} if px4 else {}
    nodes = [
        Node(
            executable=program,
            exec_name=node["name"],
            arguments=["node", plan["folder"], node["name"]],
            output="screen",
            additional_env=plan["plugins"],
            on_exit=on_exit(node["name"]) if node["vital"] else None,
            **patience,
        )
        for node in plan["nodes"]
    ]
    if "--rviz" in arguments:
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", plan["rviz_config"]],
                parameters=[{"use_sim_time": True}],
                additional_env=plan["environment"],
            )
        )
    return nodes
