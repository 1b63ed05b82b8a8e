"""Where the control station's two links reach: command to every vehicle, and the backhaul."""

from typing import Literal

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.radio.terrain import excess_db, radio_terrain
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import on_ground

Link = Literal["command", "backhaul"]
# A link with no stated range has this much to spare for terrain, however long it is.
SPARE_DB = 20.0


def antenna_of(scenario: Scenario) -> Floats:
    """(3,) in `map`, for a scenario that has a control station."""
    station = scenario.control_station
    assert station
    height_m = station.height_m if scenario.place.terrain else 0.0
    return on_ground(scenario.place, np.array([*station.at, height_m]))


def margin_db(scenario: Scenario, link: Link, positions: Floats, terrain: bool = True) -> Floats:
    """What the link has to spare at (..., 3) points of `map`. Below 0 it is lost.

    A range is that in free space, so each 6 dB that terrain takes halves it. A policy may call this:
    it needs only the map. With `terrain` false it is the margin that the range alone leaves.
    """
    station = scenario.control_station
    if station is None:
        return np.full(positions.shape[:-1], np.inf)
    antenna, spare_db = antenna_of(scenario), np.full(positions.shape[:-1], SPARE_DB)
    if range_m := getattr(station, f"{link}_range_m"):
        away_m = np.linalg.norm(positions - antenna, axis=-1)
        spare_db = 20 * np.log10(range_m / np.maximum(away_m, 1e-9))
    if terrain and scenario.place.terrain:
        spare_db -= excess_db(
            radio_terrain(scenario.place, station.frequency_hz), antenna, positions
        )
    return spare_db
