"""What must hold before an autopilot is armed. These checks only read."""

import itertools
import math
from collections.abc import Sequence

from uav_secure.core.errors import RunFailure
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.margins import GPS_SIGMAS
from uav_secure.vehicles.px4.link import Link, Refused
from uav_secure.vehicles.px4.parameters import FAILSAFES, NO_STICKS, STICK_OVERRIDES, Requirement
from uav_secure.vehicles.px4.sources import Source

# The standard deviations, across and up, with which an aircraft may take off. PX4 accepts 3 and 5 m.
MOST_ERRORS_M = 2.0, 3.0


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


def _override_problems(link: Link) -> list[str]:
    """Asking for a parameter that PX4 lacks takes seconds, so its version says which comes first."""
    if link.parameter("COM_RC_IN_MODE", int) == NO_STICKS:
        return []
    likely, other = STICK_OVERRIDES[:: 1 if link.version() < (1, 18) else -1]
    try:
        return _problems(link, [likely])
    except Refused:
        return _problems(link, [other])


def _problems(link: Link, needs: Sequence[Requirement]) -> list[str]:
    return [
        f"{need.name} is {value:g}; set it to {need.remedy}"
        for need in needs
        if not need.holds(value := link.parameter(need.name, need.kind))
    ]


def require_failsafes(link: Link, source: Source) -> None:
    problems = _problems(link, FAILSAFES) + _override_problems(link)
    if source.kind == "hil" and link.parameter("SYS_HITL", int) != 1:
        problems.append("SYS_HITL is not 1; set it, or the board will drive its real motors")
    if problems:
        raise RunFailure(f"PX4's failsafes are not safe for this flight: {'. '.join(problems)}")


def why_not_armable(link: Link) -> str:
    """PX4's reasons, and the remedy where we know it."""
    was_armable = link.armable
    reasons = [f'"{text}"' for text in link.objections()]
    # Asking for them, as a ground station, removes this one.
    if not was_armable and (link.armable or not reasons) and link.parameter("NAV_DLL_ACT", int):
        reasons.append(
            "NAV_DLL_ACT makes it wait for a ground station; connect QGroundControl, by its own "
            "radio or with --qgc, or set NAV_DLL_ACT to 0"
        )
    if (errors_m := link.errors_m()) and math.isinf(errors_m[0]):
        reasons.append("it has no position; give its GPS receiver open sky, and time")
    return "; ".join(reasons) or "it sent no reason as text; read QGroundControl's arming report"


def _declared_m(scenario: Scenario) -> tuple[float, float]:
    """The standard deviations of its `gps` faults, across and up, for which its margins have room."""
    errors_m = [fault.gps.errors_m for fault in scenario.faults if fault.gps]
    return math.hypot(*(one[0] for one in errors_m)), math.hypot(*(one[2] for one in errors_m))


def inaccuracy(scenario: Scenario, errors_m: tuple[float, float] | None) -> str:
    """Why the position is not good enough to take off with; empty if it is."""
    if errors_m is None:
        return "PX4 does not report its accuracy"
    if math.isinf(errors_m[0]):
        return "PX4 has no position"
    across_m, up_m = map(sum, zip(MOST_ERRORS_M, _declared_m(scenario), strict=True))
    if errors_m[0] > across_m or errors_m[1] > up_m:
        return (
            f"its position is good to {errors_m[0]:.1f} m and its height to {errors_m[1]:.1f} m, "
            f"and take-off needs {across_m:g} and {up_m:g} m"
        )
    return ""


def require_on_pad(scenario: Scenario, vehicle: Vehicle, position: Sequence[float]) -> None:
    away_m = math.dist(position[:2], vehicle.pad)
    allowed_m = scenario.failsafes.off_pad_m + GPS_SIGMAS * _declared_m(scenario)[0]
    if away_m > allowed_m:
        raise RunFailure(
            f"it stands at ({position[0]:.0f}, {position[1]:.0f}), {away_m:.0f} m from its pad at "
            f"({vehicle.pad[0]:g}, {vehicle.pad[1]:g}); carry it to within {allowed_m:g} m, "
            "or correct the scenario's origin"
        )
