"""The after-action chart of a flight's report: what was planned against what was flown."""

import numpy as np
from matplotlib.figure import Figure

from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.missions.drawing import BASELINE_COLOURS, OURS, draw_site, legend
from uav_secure.missions.measuring import Table
from uav_secure.missions.spec import Chart
from uav_secure.policies import load_policy
from uav_secure.rollout import play_slots
from uav_secure.runs.summary import Summary
from uav_secure.scenario.base import Scenario


def charts(scenario: Scenario, summary: Summary, table: Table) -> list[Chart]:
    """Of one flight's (slots,) columns."""
    plan = _plan(scenario.model_copy(update={"slots": len(table["slot"])}))
    return [_planned_and_flown(scenario, summary, table, plan)] if plan else []


def _plan(scenario: Scenario) -> Table | None:
    """The same episode in the batched simulator. None if its policy cannot be had here."""
    try:
        policy, slots = load_policy(scenario), []
        draws = Draws.of(scenario.seed, scenario.episode)
        play_slots(scenario, policy, draws, lambda _, outcome: slots.append(outcome.columns()))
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
        f"operator. Mean {mission_of(scenario).metric} over the {len(flown[metric])} slots flown: "
        f"{plan[metric].mean():.3f} planned, {flown[metric].mean():.3f} flown. "
        f"The median distance from the plan was {np.median(gaps_m):.1f} m."
    )
    return Chart("Planned against flown", caption, figure)
