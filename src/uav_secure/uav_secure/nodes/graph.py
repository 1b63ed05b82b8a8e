"""The nodes and topics of a flight, declared once as data. Nothing here needs ROS."""

import importlib
import importlib.util
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from uav_secure.flight.vehicle import Vehicle
from uav_secure.missions import mission_of
from uav_secure.nodes.network import dds_environment
from uav_secure.runs.folder import scenario_of
from uav_secure.scenario.base import Scenario
from uav_secure.schema import Section

OPTIONS_FILE = "flight.json"
# The first node to fail leaves its cause here, for the recorder in another process.
FAILURE_FILE = ".failure"


class FlightOptions(Section):
    format: Literal[1] = 1
    vehicles: Literal["gazebo", "kinematic"] = "gazebo"
    speed: Annotated[float, Field(ge=0.01, le=1000)] | Literal["max"] = "max"
    gui: bool = False
    external: tuple[str, ...] = ()
    lan: bool = False


@dataclass(frozen=True)
class NodeSpec:
    name: str
    factory: str
    """`module:Class` under uav_secure.nodes."""
    vehicle: str | None = None
    role: Literal["agent", "source", "core"] = "core"
    """A flight outlives an agent. Agents and sources may be left to the user."""


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    publisher: str | None
    """The node's name; None if many nodes publish."""


def ours(message: str) -> str:
    return f"uav_secure_msgs/msg/{message}"


ODOMETRY, TWIST = "nav_msgs/msg/Odometry", "geometry_msgs/msg/TwistStamped"
MARKERS = "visualization_msgs/msg/MarkerArray"


@dataclass(frozen=True)
class Flight:
    folder: Path
    scenario: Scenario
    options: FlightOptions

    @classmethod
    def load(cls, folder: Path) -> "Flight":
        options = FlightOptions.model_validate_json((folder / OPTIONS_FILE).read_bytes())
        return cls(folder, scenario_of(folder), options)

    @cached_property
    def vehicles(self) -> list[Vehicle]:
        return mission_of(self.scenario).vehicles(self.scenario)

    @cached_property
    def names(self) -> list[str]:
        return [vehicle.name for vehicle in self.vehicles]

    @cached_property
    def _mission_graph(self) -> tuple[list[NodeSpec], list[Topic]]:
        return importlib.import_module(f"uav_secure.nodes.{self.scenario.mission}").graph(
            self.names
        )

    @cached_property
    def all_nodes(self) -> list[NodeSpec]:
        return [
            # First, so that Gazebo loads while the others are made.
            NodeSpec("world", "world:WorldBridge"),
            NodeSpec("recorder", "recorder:Recorder"),
            NodeSpec("mission", "mission:MissionControl"),
            *self._mission_graph[0],
            *(NodeSpec(f"{name}_guard", "guard:GuardNode", name) for name in self.names),
            NodeSpec("markers", "markers:Markers"),
            NodeSpec("diagnostics", "diagnostics:Diagnostics"),
        ]

    @cached_property
    def nodes(self) -> list[NodeSpec]:
        """Those that we start."""
        return [node for node in self.all_nodes if node.name not in self.options.external]

    @cached_property
    def topics(self) -> dict[str, Topic]:
        topics = [
            Topic("/clock", "rosgraph_msgs/msg/Clock", "world"),
            Topic("/traffic", ours("Traffic"), "world"),
            Topic("/truth/traffic", ours("Traffic"), "world"),
            Topic("/mission/state", ours("MissionState"), "mission"),
            Topic("/mission/row", ours("SlotRow"), "channel"),
            Topic("/mission/events", ours("Event"), None),
            Topic("/mission/roll_call", "std_msgs/msg/String", None),
            Topic("/channel/links", ours("Links"), "channel"),
            Topic("/scenery", ours("Scenery"), "channel"),
            Topic("/markers", MARKERS, "markers"),
            Topic("/markers/site", MARKERS, "markers"),
            Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", "diagnostics"),
            *self._mission_graph[1],
        ]
        if importlib.util.find_spec("tf2_msgs"):
            topics.append(Topic("/tf", "tf2_msgs/msg/TFMessage", "markers"))
        for name in self.names:
            topics += [
                Topic(f"/{name}/odom", ODOMETRY, "world"),
                Topic(f"/truth/{name}/odom", ODOMETRY, "world"),
                Topic(f"/{name}/cmd_vel", TWIST, name),
                Topic(f"/{name}/cmd_vel_safe", TWIST, f"{name}_guard"),
                Topic(f"/{name}/status", ours("VehicleStatus"), f"{name}_guard"),
            ]
        return {topic.name: topic for topic in topics}

    def is_external(self, topic: str) -> bool:
        return self.topics[topic].publisher in self.options.external

    def environment(self) -> dict[str, str]:
        """What the process of each of its nodes needs set."""
        dds = dds_environment(self.options.lan, os.environ.get("RMW_IMPLEMENTATION"))
        return dds | {"ROS_LOG_DIR": str(self.folder / "logs")}
