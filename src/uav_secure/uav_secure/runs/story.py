"""A simulated episode's events and energy, told as a flight's recorder tells them."""

from collections.abc import Iterator

import numpy as np

from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import FADING, Schedule
from uav_secure.flight.phases import LEAVING, PARKED, Stage, announcement
from uav_secure.flight.reasons import Reason
from uav_secure.flight.state import PHASES
from uav_secure.runs.summary import Energy, Event, Summary
from uav_secure.scenario.base import Scenario
from uav_secure.simulation.fleet import Landing


def tell_story(summary: Summary, scenario: Scenario, landing: Landing) -> None:
    """Fills in the events and the energy of the scenario's own episode, which is the batch's first."""
    names, changes, began_s = scenario.vehicle_names, landing.changes, landing.began_s
    events: list[Event] = []
    left_s: dict[int, float] = {}
    for time_s, vehicle, code, reason in changes.tolist():
        text, level = announcement(PHASES[code], Reason(reason).text)
        events.append(Event(time_s=time_s, level=level, source=names[vehicle], text=text))
        if PHASES[code] in LEAVING:
            left_s.setdefault(vehicle, time_s)
        elif PHASES[code] in PARKED:
            left_s.pop(vehicle, None)  # It is still part of the mission.
    ended_s, flown_s = max(left_s.values(), default=0.0), float(changes["time_s"].max())
    stages = {Stage.DEPLOYING: 0.0, Stage.RUNNING: began_s, Stage.RECOVERING: ended_s}
    if ended_s <= began_s and np.isfinite(landing.left_s[0]).all():
        del stages[Stage.RUNNING]  # None of them reached its start.
    events[:0] = [
        Event(time_s=t, level="info", source="mission", text=s) for s, t in stages.items()
    ]
    events += _faults(scenario, began_s, ended_s, flown_s)
    events.append(Event(time_s=flown_s, level="info", source="mission", text=Stage.FINISHED))
    for event in events:
        event.time_s = round(event.time_s, 1)
    summary.events = sorted(events, key=lambda event: event.time_s)
    summary.mission_start_s, summary.flown_s = round(began_s, 1), round(flown_s, 1)
    totals = (
        landing.used_wh[0].tolist(),
        landing.battery_left[0].tolist(),
        landing.landed[0].tolist(),
    )
    summary.energy = {
        name: Energy(used_wh=used_wh, battery_left=left, landed=landed)
        for name, used_wh, left, landed in zip(names, *totals, strict=True)
    }


def _faults(scenario: Scenario, began_s: float, ended_s: float, flown_s: float) -> Iterator[Event]:
    """After the last slot, only what fades can still begin or end."""
    for drawn in Schedule(scenario, Draws.of(scenario.seed, scenario.episode)).faults:
        last_s = flown_s if drawn.kind in FADING else ended_s
        for time_s, level, verb in (
            (began_s + drawn.start_s[0], "warning", "begins"),
            (began_s + drawn.end_s[0], "info", "ends"),
        ):
            if time_s <= last_s:
                yield Event(
                    time_s=time_s, level=level, source="faults", text=f"{drawn.name} {verb}"
                )
