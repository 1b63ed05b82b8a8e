"""Whom the UAVs keep away from under field margins."""

import itertools
import math

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.world.layout import Layout
from uav_secure.scenario.margins import TRACKING_M


def people_at(scenario: SecrecyScenario, layout: Layout, time_s: float) -> Floats:
    """(episodes, people, 3): the x, y and radius of a circle round each Bob and listed Eve.

    An Eve's lies round her report and a hidden Eve has none, or the flight would betray them.
    """
    eves = np.where(layout.present[..., None], layout.eves_at(time_s).positions, math.nan)
    zones = np.concatenate([layout.bobs, eves], axis=1)
    zones[..., 2] = scenario.failsafes.off_people_m
    return zones


def require_starts_apart(scenario: SecrecyScenario, people: list[list[float]]) -> None:
    """A start is moved by the metres that GPS error needs, but not away from where it was meant."""
    uavs = list(zip(scenario.vehicle_names, scenario.uavs, strict=True))[:2]  # The rest are placed.
    for (name, uav), (other, partner) in itertools.combinations(uavs, 2):
        apart_m = math.dist(uav.start, partner.start)
        if apart_m < (least_m := scenario.kept.separation_m + TRACKING_M):
            raise BadInput(
                f"failsafes.aircraft_apart_m: the starts of {name} and {other} are {apart_m:.1f} m "
                f"apart, and field margins need {least_m:g} m; move {other}.start"
            )
    names = [*scenario.bob_names, *(f"eve{index}" for index in range(len(scenario.eves)))]
    pairs = itertools.product(uavs, zip(names, people, strict=True))
    for (name, uav), (person, (x, y, radius_m)) in pairs:
        if (away_m := math.dist(uav.start, (x, y))) < radius_m + TRACKING_M:
            raise BadInput(
                f"failsafes.off_people_m: {name}'s start is {away_m:.1f} m from {person}, and field "
                f"margins need {radius_m + TRACKING_M:g} m; move {name}.start"
            )
