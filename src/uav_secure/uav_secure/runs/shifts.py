"""A run's sorties as one row of spans for each aircraft, for the report's timeline."""

from typing import NamedTuple

from uav_secure.runs.summary import Summary

# By the class of its span.
LEGEND = {
    "out": "on its way out",
    "station": "on station, with its battery's number",
    "home": "on its way home",
    "swap": "waiting for a battery, or having it changed",
    "standby": "standing by",
}


class Span(NamedTuple):
    """Times are seconds on the flight's clock."""

    kind: str
    from_s: float
    to_s: float
    label: str = ""


def shifts(summary: Summary) -> dict[str, list[Span]]:
    """By vehicle, from its changes of phase. Empty for a mission without relief."""
    if not summary.sorties:
        return {}
    kinds = {
        "takeoff": "out",
        "return": "home",
        "land": "home",
        "swap": "swap",
        "standby": "standby",
    }
    kinds |= dict.fromkeys(("landed", "crashed", "released", "lost"), "")
    start_s, rows = summary.mission_start_s or 0.0, {}
    for name in summary.energy:
        changes = [
            (event.time_s, kinds[phase], "")
            for event in summary.events
            if event.source == name and (phase := event.text.partition(":")[0]) in kinds
        ]
        changes += [
            (start_s + one.on_station_s, "station", str(one.battery))
            for one in summary.sorties
            if one.vehicle == name and one.on_station_s is not None
        ]
        changes.sort()
        ends_s = [*(change[0] for change in changes[1:]), summary.flown_s or 0.0]
        rows[name] = [
            Span(kind, from_s, to_s, label)
            for (from_s, kind, label), to_s in zip(changes, ends_s, strict=False)
            if kind
        ]
    return rows


def clock(time_s: float | None) -> str:
    """Such as 1:05:20, or -0:02:10 before slot 0."""
    if time_s is None:
        return "–"
    minutes, seconds = divmod(round(abs(time_s)), 60)
    return f"{'-' * (time_s <= -0.5)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
