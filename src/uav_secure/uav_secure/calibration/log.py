"""A flight's log, whatever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from uav_secure.core.arrays import Floats, Ints

MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class LogOptions:
    """What a log may not say of itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of the `lat`, `lon`, `height` or `power` column."""
    ground_m: float | None = None
    """What the height column reads on the ground at take-off."""
    rssi: str | None = None
    """The scale of the power: `dbm`, or `sik` for the counts of a SiK telemetry radio."""
    lost_below_db: float = -140.0


@dataclass
class Readings:
    """A file's rows. Each array is (rows,), with NaN where a row has no such value."""

    latitude_deg: Floats
    longitude_deg: Floats
    height_m: Floats
    """Above take-off."""
    power_db: Floats
    heading: list[str]
    rows: list[list[str]]
    """As they are to be written out again."""
    notes: list[str]
    order: Ints
    """Sorts the rows by time."""


@dataclass(frozen=True)
class Log:
    """Readings as seen from the station."""

    name: str
    offsets: Floats
    """(rows, 3): east, north and up from its antenna in metres, or NaN with no position."""
    power_db: Floats
    """(rows,), NaN where the packet was lost."""
    course_deg: Floats
    """(rows,), clockwise from north, or NaN where the aircraft has none."""
    heading: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was assumed or left out."""

    def placed(self) -> tuple[Floats, Floats, Floats]:
        """The offsets, powers and courses of the rows that have a position."""
        known = ~np.isnan(self.offsets[:, 0])
        return self.offsets[known], self.power_db[known], self.course_deg[known]


def sik_dbm(counts: Floats) -> Floats:
    """A SiK radio's RSSI in dBm. It reports 0 when it hears nothing, and 255 is unknown."""
    return np.where((counts > 0) & (counts < 255), counts / 1.9 - 127, np.nan)
