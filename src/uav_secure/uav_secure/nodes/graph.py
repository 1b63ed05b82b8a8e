"""The nodes and topics of a flight, declared once as data. Nothing here needs ROS."""

import importlib
import importlib.util
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from uav_secure.core.errors import BadInput
from uav_secure.flight.vehicle import Vehicle
from uav_secure.missions import mission_of
from uav_secure.missions.spec import flown_draws
from uav_secure.nodes.network import chosen_middleware, dds_environment
from uav_secure.nodes.options import OPTIONS_FILE, FlightOptions
from uav_secure.runs.folder import scenario_of
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import Fault
from uav_secure.vehicles.px4.sources import Source, sources_of

# The first node to fail leaves its cause here, for the recorder in another process.
FAILURE_FILE = ".failure"
FAULTS, PLACED = "/faults", "/faults/placed"
CONTACTS = "/truth/contacts"
# Of a mission with relief: two topics, and the service by which the crew confirms a new battery.
DUTIES, SORTIES, SWAPPED = "/watch/duties", "/watch/sorties", "/watch/swapped"
CORRECTIONS = "/channel/corrections"
# Publishes what only a user's node can.
USER = "user"


@dataclass(frozen=True)
class NodeSpec:
    name: str
    factory: str
    """`module:Class`, with the module under uav_secure.nodes or, after a slash, anywhere."""
    vehicle: str | None = None
    """The vehicle on whose companion computer it would run."""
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
        return list(self.scenario.vehicle_names)

    @cached_property
    def px4(self) -> bool:
        return self.options.vehicles == "px4"

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The PX4 autopilots that this computer talks to."""
        options = self.options
        here = [options.uav] if options.uav else [n for n in self.names if n not in options.remote]
        sources = sources_of(options.autopilots, self.names, here) if self.px4 else {}
        if self.scenario.place.terrain and any(one.kind == "sih" for one in sources.values()):
            raise BadInput("autopilot: PX4's own simulator has level ground; on terrain use sitl")
        return sources

    @cached_property
    def real(self) -> bool:
        """Whether real aircraft may be in it. No computer can tell what another's autopilot is."""
        foreign = any(not source.ours for source in self.sources.values())
        return foreign or bool(self.options.uav or self.options.remote)

    @cached_property
    def lockstep(self) -> bool:
        """Whether the clock waits for the nodes. It cannot if an autopilot keeps its own time."""
        return not self.real and all(source.bridged for source in self.sources.values())

    @property
    def wall_speed(self) -> float | None:
        """The clock's rate against the wall's, unless it is in lockstep."""
        return None if self.lockstep else float(self.options.speed)

    @cached_property
    def bridged(self) -> list[str]:
        """The vehicles that PX4 flies in our Gazebo world."""
        return [name for name, source in self.sources.items() if source.bridged]

    @property
    def bridge_step_s(self) -> float:
        """A board expects its IMU at 250 Hz. Our own SITL is told to do with 100."""
        return 0.01 if all(self.sources[name].ours for name in self.bridged) else 0.004

    @cached_property
    def checksum(self) -> int:
        """Of what all the computers of a flight must agree on."""
        scenario = self.scenario
        keys = scenario.comparable("site", "policy")
        place = scenario.geodetic_origin, scenario.extent_m, scenario.floor_m
        return zlib.crc32(f"{keys}{place}{self.real}".encode())

    @property
    def _has_faults(self) -> bool:
        """Whether any may act: the scenario's, or those of an instructor who has time to give them."""
        scenario = self.scenario
        return bool(scenario.faults or scenario.control_station or self.options.wait)

    def require_playable(self, fault: Fault) -> None:
        if self.real:
            raise BadInput("faults: are never played on real aircraft; fly with faults=[]")
        if self.px4 and (fault.gps or fault.wind) and self.bridged != self.names:
            raise BadInput(
                f"faults: {fault.kind} cannot be played on these autopilots; "
                "fly every vehicle in Gazebo"
            )

    @cached_property
    def _mission_graph(self) -> tuple[list[NodeSpec], list[Topic]]:
        module = mission_of(self.scenario).nodes
        return importlib.import_module(module).graph(self) if module else self.steered_graph()

    def steered_graph(
        self, agent: str = "steered:SteeredAgent", channel: str = "steered:SteeredChannel"
    ) -> tuple[list[NodeSpec], list[Topic]]:
        """The nodes and topics of a mission whose agents each send a velocity and a power."""
        agents = (NodeSpec(name, agent, name, "agent") for name in self.names)
        topics = [Topic(f"/{name}/tx_power", ours("TxPower"), name) for name in self.names]
        return [NodeSpec("channel", channel), *agents], topics

    def measured_topics(self, names: list[str]) -> list[Topic]:
        """For a mission in which a user's radio may measure those vehicles' links."""
        readings = (Topic(f"/{name}/link_measured", ours("LinkMeasured"), USER) for name in names)
        return [Topic(CORRECTIONS, ours("LinkCorrections"), "channel"), *readings]

    def scene(self) -> Any:
        """The mission's scene of the one episode that is flown."""
        return mission_of(self.scenario).scene(self.scenario, flown_draws(self.scenario))

    @cached_property
    def all_nodes(self) -> list[NodeSpec]:
        links = [NodeSpec(f"{name}_px4", "px4:Px4Link", name) for name in self.names]
        return [
            # First, so that Gazebo loads while the others are made.
            NodeSpec("world", "world:WorldBridge" if self.lockstep else "wall:WallWorld"),
            NodeSpec("recorder", "recorder:Recorder"),
            NodeSpec("mission", "mission:MissionControl"),
            *([NodeSpec("faults", "faults:FaultsNode")] if self._has_faults else []),
            *self._mission_graph[0],
            *(NodeSpec(f"{name}_guard", "guard:GuardNode", name) for name in self.names),
            *([NodeSpec("carrier", "carrier:Carrier")] if self.scenario.link_topics else []),
            NodeSpec("markers", "markers:Markers"),
            NodeSpec("diagnostics", "diagnostics:Diagnostics"),
            *([NodeSpec("console", "console:ConsoleNode")] if self.options.console else []),
            *([NodeSpec("traffic", "estimates:TrafficNode"), *links] if self.px4 else []),
        ]

    @cached_property
    def nodes(self) -> list[NodeSpec]:
        """Those that we start on this computer."""
        options = self.options
        return [
            node
            for node in self.all_nodes
            if node.name not in options.external
            and node.vehicle not in options.remote
            and (not options.uav or node.vehicle == options.uav or node.name == "recorder")
        ]

    @cached_property
    def topics(self) -> dict[str, Topic]:
        topics = [
            Topic("/clock", "rosgraph_msgs/msg/Clock", "world"),
            Topic("/traffic", ours("Traffic"), "traffic" if self.px4 else "world"),
            Topic("/truth/traffic", ours("Traffic"), "world"),
            Topic(CONTACTS, ours("Contacts"), "world"),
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
        if self._has_faults:
            topics.append(Topic(FAULTS, ours("Conditions"), "faults"))
        if importlib.util.find_spec("tf2_msgs"):
            topics.append(Topic("/tf", "tf2_msgs/msg/TFMessage", "markers"))
        for name in self.names:
            topics += [
                Topic(f"/{name}/odom", ODOMETRY, f"{name}_px4" if self.px4 else "world"),
                Topic(f"/truth/{name}/odom", ODOMETRY, "world"),
                Topic(f"/{name}/cmd_vel", TWIST, name),
                Topic(f"/{name}/cmd_vel_safe", TWIST, f"{name}_guard"),
                Topic(f"/{name}/status", ours("VehicleStatus"), f"{name}_guard"),
            ]
            if any(topic.name == f"/{name}/tx_power" for topic in topics):
                topics.append(Topic(f"/{name}/tx_power_safe", ours("TxPower"), f"{name}_guard"))
            if any(topic.name == DUTIES for topic in topics):
                topics.append(Topic(f"/{name}/readiness", ours("Readiness"), f"{name}_guard"))
            if self.px4:
                topics += [
                    Topic(f"/{name}/autopilot", ours("AutopilotState"), f"{name}_px4"),
                    Topic(f"/{name}/cmd_vel_sent", TWIST, f"{name}_px4"),
                ]
        return {topic.name: topic for topic in topics}

    def is_external(self, topic: str) -> bool:
        return self.topics[topic].publisher in (USER, *self.options.external)

    def is_local(self, topic: str) -> bool:
        """Whether a node that we start on this computer publishes it."""
        return self.topics[topic].publisher in self._local_publishers

    @cached_property
    def _local_publishers(self) -> set[str | None]:
        return {None, *(node.name for node in self.nodes)}

    def environment(self) -> dict[str, str]:
        """What the process of each of its nodes needs set."""
        dds = dds_environment(self.options.lan, chosen_middleware())
        return dds | {"ROS_LOG_DIR": str(self.folder / "logs")}
