"""A rehearsal's page, built from the other files of its folder."""

import csv
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from uav_secure.core.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.missions.drawing import OURS, time_axes
from uav_secure.missions.spec import Chart
from uav_secure.rehearsal.verdict import BLAME_HEADING, FILE, FLOWN_HEADING, Verdict, percent
from uav_secure.runs.folder import REPORT, SCENARIO, scenario_of
from uav_secure.runs.page import write_page

EPISODES = "episodes.csv"


def write_rehearsal_report(folder: Path) -> Path:
    """Writes the page, and returns its path."""
    try:
        verdict = Verdict.model_validate_json((folder / FILE).read_bytes())
        with (folder / EPISODES).open(encoding="utf-8-sig") as file:
            scores = np.array([float(row["score"]) for row in csv.DictReader(file)])
    except (ValidationError, ValueError, KeyError, OSError):
        raise BadInput(
            f"{folder}: {FILE} or {EPISODES} is damaged, or from a later release"
        ) from None
    scenario = scenario_of(folder)
    mission = mission_of(scenario)
    figure, axes = time_axes("episodes")
    axes.hist(scores, bins=60, color=OURS, log=True)
    axes.set(xlabel=f"mean {mission.metric}", ylim=(0.7, None))
    axes.margins(x=0.02)
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    return write_page(
        folder / REPORT,
        "rehearsal/report.html.jinja",
        title=f"{mission.title}: {'go' if verdict.go else 'no-go'}",
        mission=mission,
        scenario=scenario,
        scenario_text=(folder / SCENARIO).read_text(),
        verdict=verdict,
        percent=percent,
        blame_heading=BLAME_HEADING,
        flown_heading=FLOWN_HEADING,
        charts=[
            Chart("Episodes", "The scale is logarithmic, so that the rare bad ones show.", figure)
        ],
    )
