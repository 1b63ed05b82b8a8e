"""What the crew makes of a spreading fire: its keep-out zone and its cameras' regions, over time.

The row for a time depends on the front then, on earlier fronts, and on the model's forecast from it.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.fire.burning import Burning
from uav_secure.fire.hulls import covering_discs, hulls, middles, rims
from uav_secure.missions.wildfire.fires import AIMS, AREA_HA, BERTH, COLUMNS, STATIONS, ZONE
from uav_secure.missions.wildfire.keys import REGION_INSET_M

# Rows are this far apart in the model's time, and a slot's lies between two.
STEP_S = 60.0
# The head is where the fire has been going for this long, and is forecast to go.
HEADING_S = 600.0
# The regions circle the fire no faster than this, so that their cameras keep up.
CIRCLING_MPS = 1.0
# From the head: the left flank, the right flank and the heel.
BEARINGS_RAD = np.array([0.0, 0.5, -0.5, 1.0]) * math.pi
LEAST_BERTH_M, BERTH_SLOTS = 15.0, 3


class Standoff(NamedTuple):
    """The scenario's keys that a briefing depends on."""

    safe_distance_m: float
    region_depth_m: float
    forecast_s: float
    slot_s: float
    """In the model's time, for the fastest fire that may be drawn."""


def advance_mps(zones: Floats) -> Floats:
    """(rows − 1,): how fast the edge of (rows, discs, 3) zones moves outwards, at most."""
    turns = np.exp(1j * np.linspace(0, math.tau, 32, endpoint=False))
    centres = zones[..., 0] + 1j * zones[..., 1]
    edge = (centres[1:, :, None] + zones[1:, :, 2:] * turns).reshape(len(zones) - 1, 1, -1)
    beyond_m = (abs(edge - centres[:-1, :, None]) - zones[:-1, :, 2:]).min(axis=1)
    return np.maximum(beyond_m.max(axis=1), 0.0) / STEP_S


def _headings_rad(now_m: Floats, ahead_m: Floats, around_m: Floats) -> Floats:
    """(rows,) anticlockwise from east. A fire that goes nowhere keeps its heading."""
    before = np.maximum(np.arange(len(now_m)) - round(HEADING_S / STEP_S), 0)
    runs = middles(ahead_m) - middles(now_m)[before]
    headings, heading = np.empty(len(runs)), math.atan2(runs[0, 1], runs[0, 0])
    for row, (east, north) in enumerate(runs.tolist()):
        if math.hypot(east, north) > 1.0:
            turn = math.remainder(math.atan2(north, east) - heading, math.tau)
            most = CIRCLING_MPS * STEP_S / around_m[row]
            heading += min(max(turn, -most), most)
        headings[row] = heading
    return headings


def _beyond(zones: Floats, clear_m: Floats, middle: Floats, directions: Floats) -> Floats:
    """(rows, n, 2): where rays from the middle are `clear_m` outside every disc for good."""
    offsets = zones[..., :2] - middle[:, None]
    along_m = directions @ offsets.swapaxes(1, 2)
    spare_m2 = (zones[..., 2] + clear_m[:, None]) ** 2 - (offsets**2).sum(axis=2)
    half_m2 = spare_m2[:, None] + along_m**2
    exits_m = np.where(half_m2 > 0, along_m + np.sqrt(abs(half_m2)), 0.0).max(axis=2)
    return middle[:, None] + directions * exits_m[..., None]


def briefing(burning: Burning, rows: int, standoff: Standoff) -> Floats:
    """(rows, COLUMNS) of `Fires.layout`, STEP_S apart from ignition, but for the fire's height."""
    lead = math.ceil(standoff.forecast_s / STEP_S)
    reach_m = hulls(burning, STEP_S, rows + lead)
    now_m, ahead_m = reach_m[:rows], reach_m[lead:]
    # The front is known only to within a cell.
    zones = covering_discs(ahead_m + standoff.safe_distance_m + burning.cell_m)
    speed_mps = np.maximum.accumulate(np.append(advance_mps(zones), 0.0))
    berth_m = LEAST_BERTH_M + BERTH_SLOTS * standoff.slot_s * speed_mps
    clear_m = berth_m + math.sqrt(2) * (standoff.region_depth_m / 2 - REGION_INSET_M)
    around_m = np.ptp(zones[..., :2], axis=1).max(axis=1) / 2 + zones[..., 2].max(axis=1) + clear_m
    bearings = _headings_rad(now_m, ahead_m, around_m)[:, None] + BEARINGS_RAD
    directions = np.dstack([np.cos(bearings), np.sin(bearings)])

    table = np.zeros((rows, COLUMNS))
    table[:, BERTH], table[:, ZONE:] = berth_m, zones.reshape(rows, -1)
    table[:, STATIONS:AIMS] = _beyond(zones, clear_m, middles(ahead_m), directions).reshape(
        rows, -1
    )
    table[:, AIMS:ZONE] = rims(now_m, directions).reshape(rows, -1)
    table[:, :2] = table[:, AIMS : AIMS + 2]
    nodes = np.searchsorted(np.sort(burning.arrival_s, None), STEP_S * np.arange(rows), "right")
    table[:, AREA_HA] = np.maximum(nodes * burning.cell_m**2, burning.start.area) / 1e4
    return table
