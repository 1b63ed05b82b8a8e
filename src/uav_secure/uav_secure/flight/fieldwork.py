"""The wider margins of a flight that may have real aircraft in it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.errors import BadInput
from uav_secure.flight.safety import BRAKING, LAG, MARGIN_M
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.props import Prop

# With its link cut, PX4 keeps the last velocity for up to 1.2 s, and its Return takes another 0.4 s
# to build up to the deceleration of MPC_ACC_HOR's default.
COAST_S, RETURN_BRAKING_MPS2 = 1.6, 3.0


def with_room_to_coast(limits: Floats) -> Floats:
    """Filter limits that hold even if the setpoint just sent is the last to arrive."""
    wider = limits.copy()
    wider[LAG] += COAST_S
    wider[BRAKING] = min(limits[BRAKING], RETURN_BRAKING_MPS2)
    return wider


def apart_m(scenario: Scenario) -> float:
    return max(scenario.separation_m, scenario.failsafes.aircraft_apart_m)


def _own_level_m(scenario: Scenario, index: int) -> float:
    return scenario.floor_m + (index + 0.5) * scenario.failsafes.return_step_m


def return_height_m(scenario: Scenario, index: int) -> float:
    """Each vehicle's own, as one that PX4 brings home does not see the others."""
    return min(_own_level_m(scenario, index), scenario.ceiling_m - 1)


class People:
    """Keep-out zones that follow the scenario's people."""

    def __init__(self, scenario: Scenario, props: Sequence[Prop]) -> None:
        self._rows = [row for row, prop in enumerate(props) if prop.kind == "person"]
        self.names = [props[row].name for row in self._rows]
        self.zones = np.full((len(self._rows), 3), scenario.failsafes.off_people_m)
        for zone, row in zip(self.zones, self._rows, strict=True):
            zone[:2] = (props[row].position or (math.nan, math.nan))[:2]

    def move(self, prop_positions: Floats) -> None:
        """One who is no longer reported is taken to be where they last were."""
        for zone, row in zip(self.zones, self._rows, strict=True):
            if row < len(prop_positions) and np.isfinite(prop_positions[row, :2]).all():
                zone[:2] = prop_positions[row, :2]


def require_room(scenario: Scenario, vehicles: Sequence[Vehicle], props: Sequence[Prop]) -> None:
    """Refuses a scenario that real aircraft could not begin or end within these margins."""
    if scenario.geodetic_origin is None:
        raise BadInput(
            "origin: an autopilot that we did not start needs the site's place on Earth; set "
            "origin: {latitude_deg: ..., longitude_deg: ..., altitude_m: ...} to its south-west corner"
        )
    needed_m = _own_level_m(scenario, len(vehicles) - 1) + 1
    if needed_m > scenario.ceiling_m:
        raise BadInput(
            f"ceiling_m: {len(vehicles)} aircraft need {needed_m:g} m to return at different "
            "heights; raise it, or lower failsafes.return_step_m"
        )
    people, least_m = People(scenario, props), apart_m(scenario) + MARGIN_M
    for place in ("pad", "start"):
        spots = [(vehicle.name, getattr(vehicle, place)[:2]) for vehicle in vehicles]
        for (one, here), (other, there) in itertools.combinations(spots, 2):
            if math.dist(here, there) < least_m:
                raise BadInput(
                    f"failsafes.aircraft_apart_m: the {place}s of {one} and {other} are "
                    f"{math.dist(here, there):.1f} m apart and need {least_m:g}; move their starts"
                )
        for (name, here), (person, zone) in itertools.product(
            spots, zip(people.names, people.zones.tolist(), strict=True)
        ):
            if math.dist(here, zone[:2]) < zone[2] + MARGIN_M:
                raise BadInput(
                    f"failsafes.off_people_m: {name}'s {place} is {math.dist(here, zone[:2]):.1f} m "
                    f"from {person} and needs {zone[2] + MARGIN_M:g}; move its start"
                )
