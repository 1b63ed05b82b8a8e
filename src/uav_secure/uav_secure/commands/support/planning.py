"""From the user's options to a run folder, refusing first whatever can be known to fail."""

import importlib.util
import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from uav_secure.commands.support.installs import remedies
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.files import write_whole
from uav_secure.missions import changed
from uav_secure.nodes.graph import Flight
from uav_secure.nodes.network import dds_environment
from uav_secure.nodes.options import OPTIONS_FILE, FlightOptions
from uav_secure.policies import load_policy
from uav_secure.runs.folder import create_run
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.gazebo.bindings import installed_release
from uav_secure.vehicles.px4 import fence
from uav_secure.vehicles.px4.sources import chosen_parameters, px4_installation

PX4_ONLY = {"autopilots": "autopilot", "qgc": "qgc", "uav": "uav", "remote": "remote"}
# PX4's own simulator keeps its own time, and falls behind a clock much faster than this.
MOST_WALL_SPEED = 10.0
REMEDIES = {
    "speed": "use a number from 0.01 to 1000, or max",
    "namespace": "use up to 100 letters, digits and _, such as team_a or site/team_a",
}


def flight_options(scenario: Scenario, **given: Any) -> FlightOptions:
    """Unless told, a flight runs flat out, but in real time if someone watches or takes part."""
    given = {key: value for key, value in given.items() if value is not None}
    if given.get("uav") or given.get("remote"):
        given["lan"] = True
    if any(given.get(key) for key in PX4_ONLY):
        given.setdefault("vehicles", "px4")
    if given.get("console") or given.get("listen"):
        given |= {"console": True, "wait": True}
    try:
        options = FlightOptions(**given)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0]
        remedy = REMEDIES.get(str(key), first["msg"])
        raise BadInput(f"{key}: got '{first['input']}'; {remedy}") from None
    flight = Flight(Path(), scenario, options)
    _require_known_names(flight)
    joined = options.gui or options.external or options.wait or options.qgc
    if "speed" not in given and (joined or not flight.lockstep):
        return options.model_copy(update={"speed": 1.0})
    return options


def _require_known_names(flight: Flight) -> None:
    options = flight.options
    replaceable = (
        [node.name for node in flight.all_nodes if node.role != "core"] if options.external else []
    )
    for name in options.external:
        if name not in replaceable:
            raise BadInput(
                f"external: '{name}' cannot be left to you; {suggestion(name, replaceable)}"
            )
    for key, names in (("uav", filter(None, [options.uav])), ("remote", options.remote)):
        for name in names:
            if name not in flight.names:
                raise BadInput(
                    f"{key}: no vehicle '{name}' flies here; {suggestion(name, flight.names)}"
                )


def _require_installed(what: str, remedy: str, *modules: str) -> None:
    for module in modules:
        if not importlib.util.find_spec(module):
            raise BadInput(f"{what}, and {module} is not installed; {remedy}")


def require_mavlink() -> None:
    """Refuses a machine that cannot speak to an autopilot."""
    modules = "mavsdk", "pymavlink", "serial"
    _require_installed("PX4 needs MAVLink", "install the px4 extra, or use ./run", *modules)


def _require_px4(flight: Flight) -> None:
    options, scenario = flight.options, flight.scenario
    require_mavlink()
    if options.uav and options.remote:
        raise BadInput("uav: a companion computer runs one vehicle; give remote to the ground's")
    if options.uav and flight.bridged:
        raise BadInput(
            f"autopilot: a companion computer has no Gazebo; give {options.uav}'s address, "
            "such as serial:///dev/ttyAMA0:921600, or sih"
        )
    if options.qgc and not re.fullmatch(r"[\w.-]+:[1-9][0-9]{0,4}", options.qgc):
        raise BadInput(f"qgc: got '{options.qgc}'; use HOST:PORT, such as 127.0.0.1:14550")
    if flight.real and options.speed != 1:
        raise BadInput("speed: real aircraft fly on the wall clock; leave it out")
    if not flight.lockstep and (options.speed == "max" or options.speed > MOST_WALL_SPEED):
        raise BadInput(
            f"speed: PX4's own simulator cannot wait for us; use {MOST_WALL_SPEED:g} or less"
        )
    if flight.real and scenario.geodetic_origin is None:
        raise BadInput(
            "origin: an autopilot that we did not start needs the site's place on Earth; set "
            "origin: {latitude_deg: ..., longitude_deg: ..., altitude_m: ...} to its south-west corner"
        )
    fence.shapes(scenario)
    if any(source.ours for source in flight.sources.values()):
        chosen_parameters()
        px4_installation(any(source.kind == "sitl" for source in flight.sources.values()))


def require_ros() -> None:
    """Refuses a machine without ROS 2, or with one that is too old."""
    fitting, need = remedies(), "flying needs ROS 2"
    _require_installed(need, f"use `simulate`, or {fitting.ros}", "rclpy", "rclpy.experimental")
    _require_installed(need, fitting.messages, "uav_secure_msgs")


def plan_flight(scenario: Scenario, options: FlightOptions, out: Path | str | None) -> Flight:
    # Before rclpy is loaded, as that ends the process if the middleware is not installed.
    dds_environment(options.lan, os.environ.get("RMW_IMPLEMENTATION"))
    require_ros()
    flight = Flight(Path(), scenario, options)
    flight.environment()  # Refuses a middleware that cannot be kept on loopback.
    if flight.real:
        scenario = changed(scenario, {"margins": "field"})
        flight = Flight(Path(), scenario, options)
    for fault in scenario.faults:
        flight.require_playable(fault)
    if flight.px4:
        _require_px4(flight)
    elif stray := [name for key, name in PX4_ONLY.items() if getattr(options, key)]:
        raise BadInput(f"{stray[0]}: is for PX4, not for {options.vehicles} vehicles; use px4")
    if options.vehicles == "gazebo" or flight.bridged:
        installed_release()
    elif options.gui:
        raise BadInput("gui: these vehicles have no Gazebo world to show; watch them in RViz")
    if options.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise BadInput("gui: there is no display; leave it out, and open the report afterwards")
    if options.console:
        from uav_secure.console.access import require_console

        if options.uav:
            raise BadInput("console: it belongs on the ground's computer, not on a companion")
        require_console(scenario, options.listen)
    if scenario.link_topics:
        from uav_secure.nodes.carrier import require_carriable

        require_carriable(flight)
    _ = flight.vehicles  # Refuses a scenario with no room for its margins.
    load_policy(scenario)
    folder = create_run(scenario, out, options.vehicles)
    (folder / "logs").mkdir()
    write_whole(folder / OPTIONS_FILE, options.model_dump_json(indent=2) + "\n")
    return Flight.load(folder)
