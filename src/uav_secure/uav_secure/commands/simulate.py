"""`simulate`: a mission in the batched simulator, into a run folder."""

from pathlib import Path

import numpy as np

from uav_secure.commands.support.result import Progress, Run
from uav_secure.core.draws import Draws
from uav_secure.missions import mission_of
from uav_secure.missions.measuring import Figures
from uav_secure.missions.spec import Outcome, Policy
from uav_secure.policies import load_policy
from uav_secure.rollout import batches, require_episodes, roll_out
from uav_secure.runs.folder import create_run
from uav_secure.runs.judging import Judge, add_events, add_figures, totals_of
from uav_secure.runs.report import write_report
from uav_secure.runs.slots import SlotsWriter
from uav_secure.runs.story import tell_story
from uav_secure.runs.summary import Summary, rows_of
from uav_secure.scenario.base import Scenario


def simulate(scenario: Scenario, episodes: int, out: Path | str | None, progress: Progress) -> Run:
    require_episodes(scenario, episodes)
    mission_of(scenario).vehicles(scenario)  # Refuses a scenario with no room for its margins.
    policy = load_policy(scenario)
    folder = create_run(scenario, out, "simulated")
    summary = simulate_into(folder, scenario, policy, episodes, progress)
    return Run(folder, summary, write_report(folder))


def simulate_into(
    folder: Path, scenario: Scenario, policy: Policy, episodes: int, progress: Progress
) -> Summary:
    summary, writer = Summary.load(folder), SlotsWriter(folder)
    judge = Judge(scenario) if scenario.requirements.given else None
    figures = Figures(scenario)
    try:
        for draws in batches(scenario, episodes):
            _run_batch(scenario, policy, draws, summary, writer, judge, figures)
            add_figures(scenario, summary, figures)
            summary.save(folder)
            progress(summary.episodes / episodes, f"{summary.episodes:,} episodes")
        summary.status, summary.reason = "complete", ""
    except KeyboardInterrupt:
        summary.status, summary.reason = "interrupted", "stopped by the user"
    if judge:
        summary.requirements = judge.judged()
        add_events(summary)
    summary.save(folder)
    return summary


def _run_batch(
    scenario: Scenario,
    policy: Policy,
    draws: Draws,
    summary: Summary,
    writer: SlotsWriter,
    judge: Judge | None,
    figures: Figures,
) -> None:
    columns: list[str] = []
    cells = np.empty(0)

    def keep(slot: int, outcome: Outcome) -> None:
        nonlocal cells
        values = outcome.columns()
        if not columns:
            columns.extend(values)
            cells = np.empty((len(draws), scenario.slots, 2 + len(columns)))
        cells[:, slot] = np.array([draws.episodes, np.full(len(draws), slot), *values.values()]).T

    rollout = roll_out(scenario, policy, draws, keep)
    writer.append(columns, cells.reshape(-1, cells.shape[-1]))
    if not summary.episodes:
        tell_story(summary, scenario, rollout.landing)
        if rollout.logbook:
            summary.sorties = rows_of(rollout.logbook.sorties[0])
    left_s = rollout.landing.left_s
    table = dict(zip(columns, cells.transpose(2, 0, 1)[2:], strict=True))
    figures.add(table, rollout.energy_wh)
    if judge:
        judge.add(table, totals_of(rollout), left_s[:, 0])
    summary.abandoned_episodes += int(rollout.abandoned.sum())
    summary.crashes += int(rollout.crashes.sum())
    summary.episodes += len(draws)
    summary.add_scores(float(rollout.scores.sum()), rollout.scores.size)
    summary.add_audit(rollout.min_separation_m.min(), rollout.fence_breaches.sum())
