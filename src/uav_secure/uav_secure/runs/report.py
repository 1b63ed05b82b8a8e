"""report.html, built from the other files of a run folder."""

from pathlib import Path

import numpy as np

from uav_secure.draws import Draws
from uav_secure.errors import BadInput
from uav_secure.intervals import estimate
from uav_secure.missions import mission_of
from uav_secure.rollout import roll_out
from uav_secure.runs import debrief
from uav_secure.runs.folder import REPORT, SCENARIO, scenario_of
from uav_secure.runs.page import write_page
from uav_secure.runs.slots import FILE, read_slots
from uav_secure.runs.summary import Summary

# Baselines are run on no more slots than this, or on one episode, so a report takes a moment.
COMPARED_SLOTS = 10_000


def write_report(folder: Path) -> Path:
    summary, scenario = Summary.load(folder), scenario_of(folder)
    mission = mission_of(scenario)
    if summary.vehicles != "simulated":
        from uav_secure.runs.recording import mend

        mend(folder)
    try:
        table = read_slots(folder, max(1, COMPARED_SLOTS // scenario.slots) * scenario.slots)
    except FileNotFoundError:
        table = {}
    except ValueError as error:
        raise BadInput(f"{folder / FILE}: is not as the run wrote it: {error}") from None
    charts, comparison, compared, requirements = [], [], 0, []
    if table:
        slots = min(scenario.slots, len(table["slot"]))
        compared = len(table["slot"]) // slots
        ours = table[mission.metric][: compared * slots].reshape(compared, slots)
        draws = Draws.of(scenario.seed, scenario.episode, compared)
        # A run that was cut short is compared on its own slots, however many it was to have.
        scored = scenario.model_copy(update={"slots": slots})
        comparison, curves = [("this run", ours.mean(), "")], {}
        for name, baseline in mission.baselines.items():
            theirs = roll_out(scored, baseline(scored), draws).scores
            lead = estimate(np.mean(ours - theirs, axis=1))
            comparison.append((name, theirs.mean(), f"{lead:+.3f}"))
            curves[name] = theirs[0]
        first_episode = {column: values[:slots] for column, values in table.items()}
        charts = list(mission.charts(scenario, first_episode, curves))
        if summary.vehicles != "simulated":
            requirements = debrief.judged(scenario, summary, first_episode)
            charts[:0] = debrief.charts(scenario, summary, first_episode)
    return write_page(
        folder / REPORT,
        "runs/report.html.jinja",
        title=mission.title,
        mission=mission,
        scenario=scenario,
        scenario_text=(folder / SCENARIO).read_text(),
        summary=summary,
        alerts=[event for event in summary.events if event.level != "info"],
        charts=charts,
        comparison=comparison,
        compared=compared,
        requirements=requirements,
    )
