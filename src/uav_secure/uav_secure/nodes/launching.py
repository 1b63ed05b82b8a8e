"""The launch description behind every launch file.

`ros2 launch` may run on another interpreter than the nodes, one without our dependencies. So this
imports only `launch` and the standard library, and asks `uav-secure plan` for the node graph.
"""

import contextlib
import json
import shlex
import signal
import subprocess
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ament_index_python import get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, Shutdown
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

VALUES = {
    "policy": "A baseline, a shipped policy or a policy file",
    "vehicles": "gazebo, kinematic or px4",
    "seed": "Replaces the scenario's seed",
    "speed": "Times real time, or max",
    "out": "A new run folder",
    "external": "Nodes that you run yourself, such as alice,eves",
    "autopilot": "PX4 for each vehicle, such as alice=udpin://0.0.0.0:14540,jammer=sitl",
    "listen": "[HOST:]PORT of the console",
    "qgc": "HOST:PORT of QGroundControl",
    "uav": "Starts only this vehicle's nodes, as on its companion computer",
    "remote": "Vehicles whose nodes run on their companion computers",
}
DEFAULTS = {"speed": "1"}
COMPOSED: dict[str, Any] = {"name": "all", "vital": True}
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
# One launch file may include several flights, and ends with the last.
_flights: WeakKeyDictionary[LaunchContext, list["Processes"]] = WeakKeyDictionary()


def describe(scenario: str) -> LaunchDescription:
    booleans = ["true", "false", "True", "False"]
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "scenario", default_value=scenario, description="A name or a file"
            ),
            DeclareLaunchArgument("set", default_value="", description="key=value, spaces between"),
            DeclareLaunchArgument(
                "namespace", default_value="", description="Of its nodes, topics and services"
            ),
            DeclareLaunchArgument(
                "composed",
                default_value="auto",
                description="One process for all nodes; auto is true unless an aircraft is real",
                choices=["auto", *booleans],
            ),
            *(
                DeclareLaunchArgument(name, default_value=DEFAULTS.get(name, ""), description=text)
                for name, text in VALUES.items()
            ),
            *(
                DeclareLaunchArgument(
                    name, default_value="false", description=text, choices=booleans
                )
                for name, text in SWITCHES.items()
            ),
            OpaqueFunction(function=_start_nodes),
        ]
    )


def _namespace(given: dict[str, str]) -> str:
    """Ours, under any that an including file has pushed."""
    pushed, own = given.get("ros_namespace", "").rstrip("/"), given["namespace"].rstrip("/")
    # A file that pushes its own `namespace` argument hands that argument down to us as well.
    if f"/{pushed}".endswith(f"/{own}") or not own:
        return pushed or "/"
    return own if own.startswith("/") else f"{pushed}/{own}"


def _start_nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    namespace, rviz = _namespace(given), given["rviz"].lower() == "true"
    program = str(Path(get_package_prefix("uav_secure")) / "bin" / "uav-secure")
    arguments = [f"--{name}={given[name]}" for name in VALUES if given[name]]
    arguments += [f"--{n}" for n in SWITCHES if n != "rviz" and given[n].lower() == "true"]
    arguments += [f"--set={setting}" for setting in shlex.split(given["set"])]
    command = [program, "plan", f"--namespace={namespace}", *arguments, "--", given["scenario"]]
    planned = subprocess.run(command, capture_output=True, text=True)
    if planned.returncode in INTERRUPTED:
        return []
    if planned.returncode:
        raise RuntimeError(planned.stderr.strip())
    plan = json.loads(planned.stdout.splitlines()[-1])
    composed = {"auto": not plan["real"], "true": True, "false": False}[given["composed"].lower()]
    px4 = any(node["name"] in ("traffic", f"{given['uav']}_px4") for node in plan["nodes"])
    patience = {"sigterm_timeout": str(HOMECOMING_S)} if px4 else {}
    processes = Processes(plan)
    _flights.setdefault(context, []).append(processes)
    for node in [COMPOSED] if composed else plan["nodes"]:
        processes.running[node["name"]] = Node(
            executable=program,
            exec_name="flight" if composed else node["name"],
            namespace=namespace,
            arguments=["node", plan["folder"], node["name"]],
            output="screen",
            additional_env=plan["plugins"],
            on_exit=partial(processes.on_exit, node["name"], node["vital"]),
            **patience,
        )
    if rviz:
        processes.running["rviz"] = Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace,
            arguments=["-d", plan["rviz_config"]],
            parameters=[{"use_sim_time": True}],
            remappings=[("/clock", "clock"), ("/tf", "tf")],
            additional_env=plan["environment"],
            on_exit=partial(processes.on_exit, "rviz", False),
        )
    return list(processes.running.values())


class Processes:
    """Those of one flight, which all end when a vital one does."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.running: dict[str, Node] = {}
        self.folder, self.failed = plan["folder"], False
        self._failure_file, self._ending = Path(plan["failure_file"]), False

    def on_exit(self, name: str, vital: bool, event: Any, context: LaunchContext) -> list[Action]:
        del self.running[name]
        if name in ("recorder", "all"):
            # A recorder that is stopped while it starts up knows only that it was interrupted.
            noted = self._failure_file.exists()
            self.failed = bool(event.returncode) and (noted or event.returncode not in INTERRUPTED)
        elif vital and event.returncode and not (self._ending or context.is_shutdown):
            with contextlib.suppress(OSError), self._failure_file.open("x") as note:
                note.write(f"node {name} died with status {event.returncode}")
        if not any(flight.running for flight in _flights[context]):
            if failed := [flight.folder for flight in _flights[context] if flight.failed]:
                raise RuntimeError(f"the flight failed; see {', '.join(failed)}")
            return [] if context.is_shutdown else [Shutdown(reason="the flight ended")]
        if not vital or self._ending or context.is_shutdown:
            return []
        self._ending = True
        ours = ShutdownProcess(process_matcher=lambda action: action in self.running.values())
        return [EmitEvent(event=ours)]
