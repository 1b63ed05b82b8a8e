"""What PX4 does with an aircraft that is left to it.

It knows nothing of the other aircraft, and its Return ignores fences and people. Heights of their
own do not make Return safe, as each aircraft climbs and descends through the others'. So an
aircraft whose setpoints stop stays over the spot where it stops, which the guard has kept clear.
"""

import math
from collections.abc import Sequence

from uav_secure.flight.margins import return_height_m
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import ground_of, height_at
from uav_secure.vehicles.px4 import fence
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.parameters import HOLD, LAND, NO_STICKS

# The other failsafes that may begin a Return: the value that does, and the one that holds instead.
RETURN_TO_HOLD = {"NAV_DLL_ACT": (2, 1), "NAV_RCL_ACT": (2, 1), "GF_ACTION": (3, 2)}
LAND_ON_LOW_BATTERY = 2


def _highest_flown_m(scenario: Scenario, vehicles: Sequence[Vehicle]) -> float:
    tops_m = (vehicle.envelope.highest_m for vehicle in vehicles)
    return max(return_height_m(scenario, len(vehicles) - 1), *tops_m)


def summit_above_m(scenario: Scenario, vehicle: Vehicle) -> float:
    """How far the highest ground in the area is above its pad, from which PX4 counts heights."""
    ground = ground_of(scenario.place)
    columns, rows = (math.ceil(side_m / ground.cell_m) + 1 for side_m in scenario.extent_m)
    return float(ground.heights_m[:rows, :columns].max()) - height_at(
        ground, *map(float, vehicle.pad)
    )


def return_level_m(scenario: Scenario, vehicles: Sequence[Vehicle], index: int) -> float:
    """The height over the highest ground of PX4's Return, which a pilot or a low battery may still call for.

    PX4 never descends to it. So the levels lie above all that we fly, as far as the ceiling allows.
    """
    step_m, count = scenario.failsafes.return_step_m, len(vehicles)
    top_m = min(_highest_flown_m(scenario, vehicles) + count * step_m, scenario.ceiling_m - 1)
    return max(top_m - (count - 1 - index) * step_m, return_height_m(scenario, index))


def may_return(scenario: Scenario, vehicles: Sequence[Vehicle]) -> bool:
    """Whether a straight way home lies above the other aircraft, and breaks no fence or ceiling."""
    room_m = return_level_m(scenario, vehicles, 0) - _highest_flown_m(scenario, vehicles)
    plain = not (scenario.place.fenced or scenario.place.terrain)
    return plain and room_m > scenario.failsafes.return_step_m - 1e-6


def loss_action(link: Link, scenario: Scenario, simulated: bool) -> int:
    """COM_OBL_RC_ACT. It holds for its pilot, unless it has none or is set to land, and safely can."""
    site = scenario.place
    dry = all(area.cover != "water" for area in site.areas)
    open_ground = dry and not (site.tallest_m or site.terrain)
    if link.parameter("COM_RC_IN_MODE", int) == NO_STICKS:
        # A simulated battery never runs down, so that one would hold for ever.
        return LAND if open_ground or simulated else HOLD
    return LAND if open_ground and link.parameter("COM_OBL_RC_ACT", int) == LAND else HOLD


def changes(
    link: Link, scenario: Scenario, vehicles: Sequence[Vehicle], index: int, action: int
) -> dict[str, tuple[float, float]]:
    """The parameters that the flight must change, each with its present and its new value."""
    summit_m = summit_above_m(scenario, vehicles[index])
    level_m = summit_m + return_level_m(scenario, vehicles, index)
    wanted = {
        "COM_OBL_RC_ACT": action,
        "GF_MAX_VER_DIST": summit_m + scenario.ceiling_m + fence.MARGIN_M,
        # Straight home, whatever mission is stored, and at its level however near that is.
        "RTL_TYPE": 0,
        "RTL_CONE_ANG": 0,
        "RTL_RETURN_ALT": level_m,
        "RTL_DESCEND_ALT": level_m,
    }
    if not may_return(scenario, vehicles):
        wanted["COM_LOW_BAT_ACT"] = LAND_ON_LOW_BATTERY
    present = {name: link.parameter(name, type(value)) for name, value in wanted.items()}
    for name, (returns, holds) in RETURN_TO_HOLD.items():
        if link.parameter(name, int) == returns:
            present[name], wanted[name] = returns, holds
    return {
        name: (present[name], value)
        for name, value in wanted.items()
        if abs(present[name] - value) > 1e-3
    }
