"""The after-action part of a flight's report: requirements, timeline, energy, planned and flown."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from uav_secure.drawing import BASELINE_COLOURS, OURS, draw_site, legend, time_axes
from uav_secure.draws import Draws
from uav_secure.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.missions.base import Chart, Table
from uav_secure.missions.measuring import measured, measures_of, shares_met, worst_cases
from uav_secure.policies import load_policy
from uav_secure.rollout import roll_out
from uav_secure.runs.summary import Summary
from uav_secure.scenario.base import Scenario

# Past this many events in a lane, their labels would cover each other; the table has them all.
LABELLED = 12


@dataclass(frozen=True)
class Judged:
    requirement: str
    needed: float
    cases: str
    share: float | None
    """None if the flight had no case to judge."""
    worst: str

    @property
    def outcome(self) -> str:
        return (
            "not tested" if self.share is None else "met" if self.share >= self.needed else "missed"
        )


def judged(scenario: Scenario, summary: Summary, table: Table) -> list[Judged]:
    """Slots that a flight did not reach score nothing, with the scene as it was last seen."""
    unflown = 0, scenario.slots - len(table["slot"])
    whole = {name: np.pad(cells, unflown, "edge")[None] for name, cells in table.items()}
    for name in whole:
        if name == summary.metric or name.endswith(("_dbm", "_seen_bps")):
            whole[name][:, len(table["slot"]) :] *= np.nan if name.endswith("_dbm") else 0
    left = min((use.battery_left for use in summary.energy.values()), default=np.nan)
    totals = np.array([left, summary.min_separation_m, summary.fence_breaches], float)
    values, measures, rows = measured(scenario, whole, *totals), measures_of(scenario), []
    for key, requirement in scenario.requirements.given.items():
        measure, share = measures[key], float(shares_met(requirement, values[key])[0])
        tested = not np.isnan(share)
        worst = measure.amount(worst_cases(requirement, values[key])[0]) if tested else "–"
        wording = measure.wording(requirement)
        rows.append(
            Judged(wording, requirement.share, measure.cases, share if tested else None, worst)
        )
    return rows


def charts(scenario: Scenario, summary: Summary, table: Table) -> Iterator[Chart]:
    if timeline := _timeline(summary):
        yield timeline
    if plan := _plan(scenario.model_copy(update={"slots": len(table["slot"])})):
        yield _planned_and_flown(scenario, summary, table, plan)


def _timeline(summary: Summary) -> Chart | None:
    lanes: dict[str, list[tuple[float, str]]] = {"failsafes": [], "operator": [], "faults": []}
    for event in summary.events:
        if event.source in lanes:
            lanes[event.source].append((event.time_s, event.text))
        elif event.level != "info":
            lanes["failsafes"].append((event.time_s, f"{event.source}: {event.text}"))
    if not any(lanes.values()):
        return None
    figure, axes = time_axes("", 4.6)
    axes.set_position((0.09, 0.11, 0.88, 0.87))
    end_s = summary.events[-1].time_s + 1
    stages = {event.text: event.time_s for event in summary.events if event.source == "mission"}
    axes.axvspan(stages.get("running", end_s), stages.get("recovering", end_s), color="#eef3fb")
    for lane, (events, colour) in enumerate(
        zip(lanes.values(), ("#c01c32", OURS, "#9a6700"), strict=True)
    ):
        for order, (time_s, text) in enumerate(events):
            height, late = lane + 0.42 - 0.14 * (order % 7), time_s > 0.65 * end_s
            axes.plot(time_s, height, "o", color=colour, markersize=5)
            if order < LABELLED:
                x, side = (
                    (time_s - end_s / 100, "right") if late else (time_s + end_s / 100, "left")
                )
                label = axes.text(x, height, text[:60], size=8, ha=side, va="center")
                label.set(color=colour, parse_math=False)
    axes.set_yticks(range(len(lanes)), list(lanes))
    axes.set_yticks(np.arange(len(lanes)) + 0.5, minor=True)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor", color="#cccccc")
    axes.set(xlabel="seconds from the start", xlim=(0, end_s), ylim=(-0.5, len(lanes) - 0.5))
    return Chart("Timeline", "The mission's slots are shaded.", figure)


def _plan(scenario: Scenario) -> Table | None:
    """The same episode in the batched simulator. None if its policy cannot be had here."""
    try:
        policy, slots = load_policy(scenario), []
        draws = Draws.of(scenario.seed, scenario.episode)
        roll_out(scenario, policy, draws, lambda _, outcome: slots.append(outcome.columns()))
    except BadInput:
        return None
    return {name: np.concatenate([cells[name] for cells in slots]) for name in slots[0]}


def _planned_and_flown(scenario: Scenario, summary: Summary, flown: Table, plan: Table) -> Chart:
    figure, metric = Figure(figsize=(10, 4.4)), summary.metric
    ground, scores = (
        figure.add_axes((0.07, 0.12, 0.37, 0.84)),
        figure.add_axes((0.52, 0.12, 0.35, 0.84)),
    )
    draw_site(ground, scenario)
    styles = {"planned": (plan, BASELINE_COLOURS[0], 3.0), "flown": (flown, OURS, 1.1)}
    for label, (table, colour, width) in styles.items():
        scores.plot(table[metric], color=colour, linewidth=width, label=label)
        for name in scenario.vehicle_names:
            ground.plot(
                table[f"{name}_x"], table[f"{name}_y"], color=colour, linewidth=width, zorder=4
            )
    scores.set(xlabel="slot", ylabel=metric)
    scores.spines[["top", "right"]].set_visible(False)
    legend(scores)
    gaps_m = [
        np.hypot(*(flown[f"{name}_{axis}"] - plan[f"{name}_{axis}"] for axis in "xy"))
        for name in scenario.vehicle_names
    ]
    caption = (
        f"The plan is this episode in the batched simulator, with the scenario's faults but no "
        f"operator. Mean {mission_of(scenario).metric}: {plan[metric].mean():.3f} planned, "
        f"{flown[metric].mean():.3f} flown. The median distance from the plan was {np.median(gaps_m):.1f} m."
    )
    return Chart("Planned against flown", caption, figure)
