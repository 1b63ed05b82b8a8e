"""Where everyone was in one episode."""

from collections.abc import Iterator

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.measuring import Table
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import above_ground

# A station is where an aircraft stays this near for this long.
STATION_M, STATION_S = 30.0, 40.0


def tracks_of(scenario: Scenario, table: Table) -> dict[str, Floats]:
    """By name, (points, 4): x, y, the height above the ground, and seconds from slot 0's start."""
    times_s, tracks = (table["slot"] + 1) * scenario.slot_s, {}
    for name in (column[:-2] for column in table if column.endswith("_z")):
        places = np.column_stack([table[f"{name}_{axis}"] for axis in "xyz"])
        rows = np.column_stack([above_ground(scenario.place, places), times_s])
        tracks[name] = rows[np.isfinite(rows).all(axis=1)]
    return tracks


def stays(track: Floats) -> Iterator[tuple[Floats, float, float]]:
    """Each station of a track: its place, and when the aircraft comes and goes."""
    first = 0
    for end in range(1, len(track) + 1):
        if end < len(track) and np.hypot(*(track[end, :2] - track[first, :2])) <= STATION_M:
            continue
        if track[end - 1, 3] - track[first, 3] >= STATION_S:
            yield np.median(track[first:end, :3], axis=0), track[first, 3], track[end - 1, 3]
        first = end
