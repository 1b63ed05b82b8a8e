"""Which columns of a table hold the position and the power, and in which units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from uav_secure.core.errors import BadInput, suggestion

ROLES = {"lat": "latitude", "lon": "longitude", "height": "height", "power": "received power"}
METRES = {"m": 1.0, "ft": 0.3048, "feet": 0.3048, "cm": 0.01, "mm": 0.001}
ABOVE_TAKE_OFF = {"rel", "relative", "agl", "takeoff", "home", "ground"}
ABOVE_SEA = {"msl", "amsl", "asl", "sea", "sealevel", "abs", "absolute", "ellipsoid", "wgs", "hae"}
CLOCKS = {"t", "time", "timestamp", "stamp", "date", "datetime", "utc"}
_NAMES = {
    "lat": {"lat", "latitude"},
    "lon": {"lon", "lng", "long", "longitude"},
    "height": {"height", "alt", "altitude", "agl", "relalt", "elevation"},
    "power": {"power", "pwr", "rssi", "rsrp", "rss", "signal", "dbm", "rx", "rxpower", "prx"},
}
# A heading with one of these words is about something else.
_OTHERS = {
    *("tx", "transmit", "noise", "snr", "sinr", "battery", "w", "quality", "percent", "errors"),
    *("station", "bs", "base", "gcs", "target", "error", "err", "accuracy", "std", "max", "angle"),
    *("packets", "bytes", "rate", "time", "count"),
}


@dataclass(frozen=True)
class Column:
    """One of a table's columns."""

    index: int
    heading: str

    @property
    def words(self) -> set[str]:
        """`GPS.RelAlt (ft)` has gps, rel, alt and ft."""
        text = re.sub(r"dBm?", lambda unit: f" {unit[0].lower()} ", self.heading)
        return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def _rank(role: str, column: Column) -> int:
    """How well a heading names the role, or 0."""
    words = column.words
    if not words & _NAMES[role] or words & _OTHERS:
        return 0
    if role == "power":
        named = words & {"rssi", "rsrp", "rss", "dbm", "db"}
        return 0 if words & {"lat", "lon", "alt"} else 1 + bool(named)
    if "home" in words and not words & {"rel", "relative", "above"}:
        return 0
    if role == "height":
        if words & ABOVE_SEA or "elevation" in words:
            return 0 if words & {"deg", "degrees"} else 1
        return 2 + ("height" in words) + 2 * bool(words & (ABOVE_TAKE_OFF | {"relalt"}))
    return 1


def candidates(heading: list[str], chosen: Mapping[str, str]) -> dict[str, list[Column]]:
    """For each role, the columns that name it best, or that the user chose."""
    columns = [Column(index, text.strip()) for index, text in enumerate(heading)]
    found = {}
    for role in ROLES:
        if role in chosen:
            ranks = [int(c.heading.casefold() == chosen[role].casefold()) for c in columns]
        else:
            ranks = [_rank(role, column) for column in columns]
        found[role] = [c for c, rank in zip(columns, ranks, strict=True) if 0 < rank == max(ranks)]
    return found


def find_columns(heading: list[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """One column for each role."""
    found, names = candidates(heading, chosen), [text.strip()[:40] for text in heading[:40]]
    missing = [role for role in ROLES if not found[role]]
    for role in missing:
        if role in chosen:
            raise BadInput(f"has no column '{chosen[role]}'; {suggestion(chosen[role], names)}")
    if missing:
        raise BadInput(
            f"has no column for {' or '.join(ROLES[role] for role in missing)} among {names}; "
            f"if one is there, name it with --column {missing[0]}=NAME"
        )
    for role, columns in found.items():
        if len(columns) > 1:
            raise BadInput(
                f"the {ROLES[role]} could be any of {[column.heading for column in columns]}; "
                f"choose with --column {role}=NAME"
            )
    return {role: columns[0] for role, columns in found.items()}
