"""A run's events for a reader: the same thing from many vehicles at once is told once."""

from dataclasses import dataclass

from uav_secure.flight.phases import Stage
from uav_secure.runs.summary import Summary

AT_ONCE_S = 2.0
MOST_NAMED = 3
MOST_ROWS = 40
FAULTS, OPERATOR = "faults", "operator"


@dataclass
class Group:
    """Events of one text and level, within AT_ONCE_S of the first."""

    time_s: float
    level: str
    text: str
    sources: list[str]

    @property
    def kind(self) -> str:
        """`faults`, `operator` or `failsafes`."""
        return self.sources[0] if self.sources[0] in (FAULTS, OPERATOR) else "failsafes"

    @property
    def label(self) -> str:
        """Who, and what."""
        if self.kind == FAULTS:
            return self.text
        more = len(self.sources) - MOST_NAMED
        named = ", ".join(self.sources[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
        return f"{named}: {self.text}"


@dataclass(frozen=True)
class Timeline:
    """Times are seconds on the flight's clock."""

    end_s: float
    slots_s: tuple[float, float]
    """When the first slot began and the last ended."""
    rows: list[Group]
    left_out: int


def _groups(summary: Summary) -> list[Group]:
    groups: list[Group] = []
    latest: dict[tuple[str, str], Group] = {}
    for event in summary.events:
        if event.level == "info" and event.source not in (FAULTS, OPERATOR):
            continue
        group = latest.get((event.level, event.text))
        if not group or event.time_s - group.time_s > AT_ONCE_S:
            group = latest[event.level, event.text] = Group(
                event.time_s, event.level, event.text, []
            )
            groups.append(group)
        if event.source not in group.sources:
            group.sources.append(event.source)
    return groups


def alerts(summary: Summary) -> list[Group]:
    """What went wrong, errors first. A fault that begins is a condition, and no alert."""
    found = [group for group in _groups(summary) if group.kind == "failsafes"]
    return sorted(found, key=lambda group: group.level != "error")


def timeline(summary: Summary, slots_s: float) -> Timeline | None:
    """Of a flight whose slots lasted that long. None if nothing happened that is worth a row."""
    if not (groups := _groups(summary)):
        return None
    last_s = summary.events[-1].time_s
    start_s = last_s if summary.mission_start_s is None else summary.mission_start_s
    ends = (e.time_s for e in summary.events if (e.source, e.text) == ("mission", Stage.RECOVERING))
    slots = start_s, max(start_s, next(ends, start_s + slots_s))
    kept = sorted(groups, key=lambda group: group.level != "error")[:MOST_ROWS]
    rows = sorted(kept, key=lambda group: group.time_s)
    end_s = max(summary.flown_s or 0.0, last_s, slots[1], 1.0)
    return Timeline(end_s, slots, rows, len(groups) - len(rows))
