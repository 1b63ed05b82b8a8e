"""report.html, built from the other files of a run folder."""

from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.core.files import write_whole
from uav_secure.core.intervals import estimate
from uav_secure.missions import mission_of
from uav_secure.missions.drawing import height_chart, score_chart
from uav_secure.missions.measuring import Table
from uav_secure.missions.spec import Chart
from uav_secure.policies import PLANNER, load_policy
from uav_secure.rollout import play_slots
from uav_secure.runs import debrief, shifts, timeline
from uav_secure.runs.folder import REPORT, SCENARIO, scenario_of
from uav_secure.runs.judging import has_landed, judge_flight
from uav_secure.runs.measured_links import measured_charts
from uav_secure.runs.page import write_page
from uav_secure.runs.slots import FILE, read_slots
from uav_secure.runs.summary import Summary
from uav_secure.scenario.base import Scenario

# Baselines are run on no more slots than this, or on one episode, so a report takes a moment.
COMPARED_SLOTS = 10_000


def write_report(folder: Path) -> Path:
    """Writes the page of a `simulate` or `fly` folder, and returns its path."""
    summary, scenario = Summary.load(folder), scenario_of(folder)
    mission, flown = mission_of(scenario), summary.vehicles != "simulated"
    if flown:
        from uav_secure.runs.recording import mend

        mend(folder)
    try:
        table = read_slots(folder, max(1, COMPARED_SLOTS // scenario.slots) * scenario.slots)
    except FileNotFoundError:
        table = {}
    except ValueError as error:
        raise BadInput(f"{folder / FILE}: is not as the run wrote it: {error}") from None
    if flown and not summary.requirements:
        judge_flight(scenario, summary, folder)
    comparison: list[tuple[str, float, str]] = []
    charts, slots, compared = [], 0, 0
    if table:
        slots = min(scenario.slots, len(table["slot"]))
        compared = len(table["slot"]) // slots
        ours = table[mission.metric][: compared * slots].reshape(compared, slots)
        comparison, curves = _against_baselines(
            scenario, np.pad(ours, ((0, 0), (0, summary.forfeited_slots)))
        )
        first_episode = {column: values[:slots] for column, values in table.items()}
        for name, text in mission.exports(scenario, first_episode).items():
            write_whole(folder / name, text)
        charts = debrief.charts(scenario, summary, first_episode) if flown else []
        if mission.charts:
            charts += mission.charts(scenario, first_episode, curves)
        else:
            figure = score_chart(mission.unit, first_episode[mission.metric], curves)
            charts.append(Chart("Score", "Baselines are simulated on the same episode.", figure))
        if scenario.place.terrain:
            colours = {vehicle.name: vehicle.colour for vehicle in mission.vehicles(scenario)}
            shown = {name: colours[name] for name in colours if f"{name}_z" in table}
            figure = height_chart(scenario, first_episode, shown)
            charts.append(Chart("Height", "Above the ground under each vehicle.", figure))
    measured = measured_charts(folder)
    return write_page(
        folder / REPORT,
        "runs/report.html.jinja",
        title=mission.title,
        mission=mission,
        scenario=scenario,
        scenario_text=(folder / SCENARIO).read_text(),
        summary=summary,
        missed=[row for row in summary.requirements if row.outcome == "missed"],
        alerts=timeline.alerts(summary),
        timeline=timeline.timeline(summary, slots * scenario.slot_s),
        shifts=shifts.shifts(summary),
        shift_legend=shifts.LEGEND,
        clock=shifts.clock,
        landed={name: has_landed(summary, name) for name in summary.energy},
        charts=[*measured, *charts],
        measured=bool(measured),
        comparison=comparison,
        compared=compared,
    )


def _against_baselines(
    scenario: Scenario, ours: Floats
) -> tuple[list[tuple[str, float, str]], Table]:
    """For (episodes, slots): rows of name, mean and our lead, strongest first, and first episodes."""
    draws = Draws.of(scenario.seed, scenario.episode, len(ours))
    # A run that was cut short is compared on its own slots, however many it was to have.
    scored = scenario.model_copy(update={"slots": ours.shape[1]})
    mission, rows, curves = mission_of(scenario), [], {}
    for name in [*mission.baselines, *([PLANNER] if mission.planner else [])]:
        try:
            theirs = play_slots(
                scored, load_policy(scored.model_copy(update={"policy": name})), draws
            )[0]
        except BadInput:  # A stored scenario may lack the room that today's margins need.
            continue
        rows.append((name, theirs.mean(), f"{estimate(np.mean(ours - theirs, axis=1)):+.3f}"))
        curves[name] = theirs[0]
    rows.sort(key=lambda row: -row[1])
    return [("this run", ours.mean(), ""), *rows] if rows else [], curves
