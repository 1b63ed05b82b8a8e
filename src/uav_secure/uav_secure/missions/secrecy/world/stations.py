"""Where the UAVs take off and start, and whom they keep away from."""

import itertools
import math

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.errors import BadInput
from uav_secure.flight.stations import Stations, place_vehicles
from uav_secure.flight.vehicle import Envelope
from uav_secure.missions.secrecy.scenario import UAVS, SecrecyScenario
from uav_secure.missions.secrecy.world.layout import Layout
from uav_secure.radio.units import levels_dbm
from uav_secure.scenario.margins import TRACKING_M


def envelopes(scenario: SecrecyScenario) -> list[Envelope]:
    return [
        Envelope(*uav.heights_m, uav.speed_mps, float(levels_dbm(uav.powers_dbm).max()))
        for uav in scenario.uavs
    ]


def people_at(scenario: SecrecyScenario, layout: Layout, time_s: float) -> Floats:
    """(episodes, people, 3) zones round Bob and the listed Eves. Only field margins have any."""
    if not scenario.in_field:
        return np.empty((len(layout.bob), 0, 3))
    eves = np.where(layout.present[..., None], layout.eves_at(time_s).positions, math.nan)
    zones = np.concatenate([layout.bob[:, None], eves], axis=1)
    zones[..., 2] = scenario.failsafes.off_people_m
    return zones


def stations_of(scenario: SecrecyScenario, layout: Layout) -> Stations:
    """Each pad is under its UAV's start, or as near to it as there is room."""
    people = people_at(scenario, layout, 0.0)
    if scenario.in_field and scenario.random_layout is None:
        _require_starts_apart(scenario, people[0].tolist())
    return place_vehicles(
        scenario, envelopes(scenario), layout.starts[..., :2], layout.starts, people
    )


def _require_starts_apart(scenario: SecrecyScenario, people: list[list[float]]) -> None:
    """A start is moved by the metres that GPS error needs, but not away from where it was meant."""
    apart_m = math.dist(scenario.alice.start, scenario.jammer.start)
    if apart_m < (least_m := scenario.kept.separation_m + TRACKING_M):
        raise BadInput(
            f"failsafes.aircraft_apart_m: the starts of alice and jammer are {apart_m:.1f} m apart, "
            f"and field margins need {least_m:g} m; move jammer.start"
        )
    names = ["bob", *(f"eve{index}" for index in range(len(people) - 1))]
    pairs = zip(UAVS, scenario.uavs, strict=True), zip(names, people, strict=True)
    for (name, uav), (person, (x, y, radius_m)) in itertools.product(*pairs):
        if (away_m := math.dist(uav.start, (x, y))) < radius_m + TRACKING_M:
            raise BadInput(
                f"failsafes.off_people_m: {name}'s start is {away_m:.1f} m from {person}, and field "
                f"margins need {radius_m + TRACKING_M:g} m; move {name}.start"
            )
