"""Which topics each link may read."""

from collections.abc import Sequence
from typing import Any

from uav_secure.missions import mission_of
from uav_secure.missions.display import Display
from uav_secure.scenario.base import Scenario

EVENTS, FAULTS, STATE = "/mission/events", "/faults", "/mission/state"
CORRECTIONS = "/channel/corrections"


def display_of(scenario: Scenario, names: Sequence[str]) -> Display[Any]:
    mission = mission_of(scenario)
    return mission.require(mission.display, "display")(scenario, names)


def known_topics(display: Display[Any]) -> set[str]:
    """The crew's. It hears the events apart, less those of the faults."""
    statuses = (f"/{name}/status" for name in display.names)
    return {"/traffic", STATE, CORRECTIONS, *statuses, *display.known_topics()}


def all_topics(display: Display[Any]) -> set[str]:
    truth = {"/truth/traffic", FAULTS, EVENTS, display.slot_topic, *display.truth_topics()}
    return known_topics(display) | truth
