"""A run against its scenario's requirements."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.phases import LEAVING, Phase
from uav_secure.missions import measuring as m
from uav_secure.missions import mission_of
from uav_secure.missions.measuring import Table
from uav_secure.rollout import Rollout
from uav_secure.runs.slots import read_slots
from uav_secure.runs.summary import Judged, Summary
from uav_secure.runs.timeline import alerts
from uav_secure.scenario.base import Scenario

MOST_EVENTS_NAMED = 3


def totals_of(rollout: Rollout) -> dict[str, Floats]:
    """(episodes,) of each measure that every mission has."""
    return {
        "battery_left": rollout.battery_left,
        "separation_m": rollout.min_separation_m,
        "fence_breaches": rollout.fence_breaches,
        m.CRASHES: rollout.crashes,
        m.ENERGY: rollout.energy_wh,
    }


def add_figures(scenario: Scenario, summary: Summary, figures: m.Figures) -> None:
    """Writes the mission's figures into the summary."""
    for key, value in figures.values().items():
        setattr(summary, key, value)
    summary.figures = m.in_words(scenario, figures.values())


class Judge:
    """Counts the cases that meet each requirement, over any number of batches of episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._mission = scenario, mission_of(scenario).measures
        self._measures, self._required = m.measures_of(scenario), m.requirements_of(scenario)
        self._counted, self._held = (dict.fromkeys(self._required, 0) for _ in range(2))
        self._worst = dict.fromkeys(self._required, np.nan)
        # For each requirement, the least share that an episode had, its number and its columns.
        self._poorest: dict[str, tuple[float, int, Table]] = {}
        self._episodes = 0

    def add(self, table: Table, totals: Mapping[str, Floats], left_s: Floats) -> None:
        """Takes the next episodes' (episodes, slots) columns and (episodes,) shared measures.

        `left_s` is when the first vehicle left early, in seconds from slot 0, or NaN.
        """
        table = {name: table[name] for name in filter(self._mission.columns.fullmatch, table)}
        if table:
            table[m.LEFT] = m.carrier_left(
                self._scenario, left_s, next(iter(table.values())).shape[1]
            )
            values = m.measured(self._scenario, table, totals)
        else:
            values = {key: np.reshape(totals.get(key, np.nan), (-1, 1)) for key in self._required}
        for key, requirement in self._required.items():
            cases, shares = values[key], m.shares_met(requirement, values[key])
            self._counted[key] += int(np.count_nonzero(~np.isnan(cases)))
            self._held[key] += int(m.meets(requirement, cases).sum())
            so_far = np.append(cases, self._worst[key])
            self._worst[key] = float(self._measures[key].worst(requirement, so_far))
            shares = np.nan_to_num(shares, nan=np.inf)
            row = int(shares.argmin())
            if key not in self._poorest or shares[row] < self._poorest[key][0]:
                columns = {name: cells[row].copy() for name, cells in table.items()}
                episode = self._scenario.episode + self._episodes + row
                self._poorest[key] = shares[row], episode, columns
        self._episodes += len(values[m.CRASHES])

    def judged(self) -> list[Judged]:
        """Each requirement over all that was added."""
        rows = []
        for key, requirement in self._required.items():
            measure, counted, held = self._measures[key], self._counted[key], self._held[key]
            missed = bool(counted) and held / counted < requirement.share
            row = Judged(
                key=key,
                requirement=measure.wording(requirement),
                cases=measure.cases,
                needed=requirement.share,
                counted=counted,
                held=held,
                worst=measure.amount(self._worst[key]) if counted else "–",
                worst_value=self._worst[key] if counted else None,
                outcome="missed" if missed else "met" if counted else "not tested",
                remarks=self._remarks(key, missed),
            )
            rows.append(row)
        return rows

    def _remarks(self, key: str, missed: bool) -> list[str]:
        if key not in self._poorest or (self._episodes > 1 and not missed):
            return []
        _, episode, table = self._poorest[key]
        own = key not in m.SHARED and table
        lines = self._mission.remarks(self._scenario, table, key, missed) if own else []
        return [f"The poorest episode is {episode}.", *lines] if self._episodes > 1 else lines


def has_landed(summary: Summary, name: str) -> bool:
    """Whether that vehicle's charge was read on the ground after its flight."""
    if (landed := summary.energy[name].landed) is not None:
        return landed
    return any(e.source == name and e.text.startswith(Phase.LANDED) for e in summary.events)


def _left_s(summary: Summary, name: str) -> float:
    own = (event for event in summary.events if event.source == name)
    times_s = (event.time_s for event in own if event.text.partition(":")[0] in LEAVING)
    return next(times_s, np.nan) - (summary.mission_start_s or 0.0)


def add_events(summary: Summary) -> None:
    """Tells, under each requirement that one episode missed, what went wrong in that episode."""
    start_s, told = summary.mission_start_s or 0.0, []
    for group in sorted(alerts(summary)[:MOST_EVENTS_NAMED], key=lambda group: group.time_s):
        into_s = group.time_s - start_s
        time = f"{into_s:.0f} s into the mission" if into_s >= 0 else "Before the first slot"
        told.append(f"{time}, {group.label}.")
    for row in summary.requirements:
        if row.outcome == "missed" and summary.episodes == 1:
            row.remarks += told


def judge_flight(scenario: Scenario, summary: Summary, folder: Path) -> None:
    """Sets the summary's figures and requirements from the slots that were flown or forfeited."""
    try:
        table = read_slots(folder, scenario.slots)
    except FileNotFoundError:
        table = {}
    if table and summary.forfeited_slots:
        unflown = mission_of(scenario).measures.unflown
        rest = unflown(scenario, table, summary.forfeited_slots)
        table = {name: np.concatenate([cells, rest[name]]) for name, cells in table.items()}
    episode = {name: cells[None] for name, cells in table.items()}
    used_wh, figures = sum(use.used_wh for use in summary.energy.values()), m.Figures(scenario)
    if table:
        figures.add(episode, np.array([used_wh]))
        add_figures(scenario, summary, figures)
    if not scenario.requirements.given:
        return
    aloft = [name for name in summary.energy if not has_landed(summary, name)]
    left = min((use.battery_left for use in summary.energy.values()), default=np.nan)
    required = scenario.requirements.battery_left
    # A charge that is too low in the air can only be lower on landing.
    if aloft and required and (required.at_least is None or left >= required.at_least):
        left = np.nan
    audited = summary.is_audited
    totals = {
        "battery_left": left,
        "separation_m": summary.min_separation_m,
        "fence_breaches": summary.fence_breaches if audited else None,
        m.CRASHES: summary.crashes if audited and summary.counts_crashes else None,
        m.ENERGY: used_wh,
    }
    judge = Judge(scenario)
    judge.add(
        episode,
        {key: np.array([value], float) for key, value in totals.items()},
        np.array([_left_s(summary, scenario.vehicle_names[0])]),
    )
    summary.requirements = judge.judged()
    for row in summary.requirements:
        if row.key == "battery_left" and aloft:
            row.remarks.append(f"The record ends with no landing of {', '.join(aloft)}.")
    add_events(summary)
