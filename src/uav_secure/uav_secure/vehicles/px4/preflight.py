"""What must hold before an autopilot is armed. These checks only read."""

import itertools
import math
from collections.abc import Sequence

from uav_secure.errors import RunFailure
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.parameters import FAILSAFES
from uav_secure.vehicles.px4.sources import Source


def require_disarmed(link: Link) -> None:
    if link.armed:
        raise RunFailure("its autopilot is already armed; land and disarm it first")


def require_alone(link: Link) -> None:
    """Two autopilots with one address and id pass for one whose clock jumps about."""
    readings = link.clock_readings_ms(0.6)
    if sum(later < earlier for earlier, later in itertools.pairwise(readings)) > 1:
        raise RunFailure(
            f"two autopilots answer here as system {link.system_id}; "
            "give each its own address and MAV_SYS_ID"
        )


def require_failsafes(link: Link, source: Source) -> None:
    problems = [
        f"{need.name} is {value:g}; set it to {need.remedy}"
        for need in FAILSAFES
        if not need.holds(value := link.parameter(need.name, need.kind))
    ]
    if source.kind == "hil" and link.parameter("SYS_HITL", int) != 1:
        problems.append("SYS_HITL is not 1; set it, or the board will drive its real motors")
    if problems:
        raise RunFailure(f"PX4's failsafes are not safe for this flight: {'. '.join(problems)}")


def require_on_pad(scenario: Scenario, vehicle: Vehicle, position: Sequence[float]) -> None:
    away_m, allowed_m = math.dist(position[:2], vehicle.pad), scenario.failsafes.off_pad_m
    if away_m > allowed_m:
        raise RunFailure(
            f"it stands at ({position[0]:.0f}, {position[1]:.0f}), {away_m:.0f} m from its pad at "
            f"({vehicle.pad[0]:g}, {vehicle.pad[1]:g}); carry it to within {allowed_m:g} m, "
            "or correct the scenario's origin"
        )
