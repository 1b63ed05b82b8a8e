"""Runs a rehearsal: all its episodes, then the worst again without each fault in turn."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.errors import BadInput, RunFailure
from uav_secure.files import write_whole
from uav_secure.jobs import Cluster, Job, run_jobs
from uav_secure.jobs.engine import Progress
from uav_secure.missions import part_of
from uav_secure.missions.measuring import measures_of
from uav_secure.policies import load_policy, policy_hash
from uav_secure.rehearsal import verdict as v
from uav_secure.rehearsal.episodes import run_episodes
from uav_secure.rehearsal.report import EPISODES, write_rehearsal_report
from uav_secure.research.folders import resumable, study_folder, write_table
from uav_secure.rollout import batches, require_episodes
from uav_secure.runs.folder import SCENARIO, keep_inputs
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import fault_names

BATCH_SLOTS = 200_000
# So many of the worst episodes are run again to find the cause.
EXAMINED = 48
RANGES = "the control station's ranges"
FIRST_PASS = 0.75
UNASSESSED = [
    "Terrain: the ground is flat.",
    "Take-off, transit and landing, but for their energy; a flight rehearses those.",
    "Rain, icing, turbulence round obstacles, other aircraft and other radios.",
    "Any fault that the scenario does not list.",
]


@dataclass(frozen=True)
class Rehearsal:
    folder: Path
    verdict: v.Verdict
    report: Path


def rehearse(
    scenario: Scenario,
    episodes: int,
    cluster: Cluster,
    out: Path | str | None,
    resume: bool,
    progress: Progress,
) -> Rehearsal:
    if not scenario.requirements.given:
        example = "requirements: {separation_m: {at_least: 3, share: 0.99}}"
        raise BadInput(
            f"requirements: there are none to rehearse against; add some, such as {example}"
        )
    require_episodes(scenario, episodes)
    load_policy(scenario)
    plan = {
        "scenario": scenario.model_dump(mode="json"),
        "policy": policy_hash(scenario),
        "episodes": episodes,
    }
    folder = study_folder(out, f"{scenario.mission}-rehearsal", plan, resume)
    keep_inputs(scenario, folder)

    def run(jobs: list[Job], done: float, share: float) -> list[dict[str, Floats]]:
        with resumable(folder) as again:
            results = run_jobs(
                jobs,
                folder / "jobs",
                cluster,
                lambda part, note: progress(done + share * part, note),
            )
        for name, cause in results.failures.items():
            raise RunFailure(f"{name}: {cause}. {again}")
        return list(results.values())

    jobs = [
        Job(f"episodes-{draws.episodes[0]}", run_episodes, (scenario, draws.episodes), len(draws))
        for draws in batches(scenario, episodes, BATCH_SLOTS)
    ]
    parts = run(jobs, 0.0, FIRST_PASS)
    results = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    findings = v.findings_of(scenario, results)
    needed = v.suspects(findings)
    short = v.shortfalls(needed, results).sum(axis=0)
    order, failing = np.lexsort((results["score"], -short)), int(np.count_nonzero(short))
    worst = int(results["episode"][order[0]])
    verdict = v.Verdict(
        go=all(finding.passed for finding in findings),
        policy=scenario.policy,
        episodes=episodes,
        mean_score=results["score"].mean(),
        findings=findings,
        extremes=_extremes(scenario, results),
        failing=failing,
        worst_episode=worst,
        worst_command=f"uav-secure fly {shlex.quote(str(folder / SCENARIO))} --set episode={worst}",
        unassessed=_unassessed(scenario),
    )
    if failing:
        examined = {key: values[order[: min(failing, EXAMINED)]] for key, values in results.items()}
        causes = _causes(scenario, results, examined)
        spared = (
            [*(without for without, _ in causes.values()), _without(scenario, None)]
            if causes
            else []
        )
        jobs = [
            Job(f"without-{i}", run_episodes, (one, examined["episode"]))
            for i, one in enumerate(spared)
        ]
        *reruns, calm = run(jobs, FIRST_PASS, 1 - FIRST_PASS) or [examined]
        verdict.examined = len(examined["episode"])
        verdict.unexplained = int(v.shortfalls(needed, calm).any(axis=0).sum())
        verdict.blames = [
            v.blame_of(needed, cause, struck, examined, rerun)
            for (cause, (_, struck)), rerun in zip(causes.items(), reruns, strict=True)
        ]
        _name_the_breaker(verdict)
    write_table(folder / EPISODES, _rows(scenario, results))
    write_whole(folder / v.FILE, verdict.model_dump_json(indent=2) + "\n")
    return Rehearsal(folder, verdict, write_rehearsal_report(folder))


def _unassessed(scenario: Scenario) -> list[str]:
    lines = [*UNASSESSED, *part_of(scenario.mission, "measures").unassessed(scenario)]
    if guessed := sum(building.guessed for building in scenario.place.buildings):
        lines.append(f"The true heights of {guessed} buildings, which the map does not give.")
    if scenario.place.imported:
        lines.append("Masts, wires, cranes and whatever else the map lacks.")
    return lines


def _extremes(scenario: Scenario, results: v.Results) -> dict[str, str]:
    watched = {key: measure for key, measure in measures_of(scenario).items() if measure.watched}
    return {
        m.title: m.amount(np.fmax.reduce(results[f"worst.{k}"], initial=0))
        for k, m in watched.items()
    }


def _without(scenario: Scenario, index: int | None) -> Scenario:
    """Without that fault, or with None without any and with no control station."""
    if index is None:
        return scenario.model_copy(update={"faults": (), "control_station": None})
    faults = list(scenario.faults)
    faults[index] = faults[index].model_copy(update={"chance": 0.0})
    return scenario.model_copy(update={"faults": tuple(faults)})


def _causes(
    scenario: Scenario, results: v.Results, examined: v.Results
) -> dict[str, tuple[Scenario, int]]:
    """For each suspect, the scenario without it and in how many episodes it struck."""
    causes = {
        name: (_without(scenario, index), int(np.isfinite(results[f"start_s.{index}"]).sum()))
        for index, name in enumerate(fault_names(scenario.faults))
        if np.isfinite(examined[f"start_s.{index}"]).any()
    }
    if scenario.control_station:
        causes[RANGES] = (
            scenario.model_copy(update={"control_station": None}),
            len(results["score"]),
        )
    return causes


def _name_the_breaker(verdict: v.Verdict) -> None:
    verdict.blames.sort(key=lambda one: (sum(one.recovered.values()), one.rescued), reverse=True)
    worst = f"the {verdict.examined} worst episodes"
    if verdict.unexplained > verdict.examined / 2:
        verdict.breaker = f"No fault: {verdict.unexplained} of {worst} fail without any."
    elif verdict.blames and (first := verdict.blames[0]).rescued:
        verdict.breaker = f"Without {first.cause}, {first.rescued} of {worst} pass."
    else:
        verdict.breaker = f"Faults together: without any single one, {worst} still fail."


def _rows(scenario: Scenario, results: v.Results) -> list[dict[str, float]]:
    names = {
        f"start_s.{i}": f"start_s.{name}" for i, name in enumerate(fault_names(scenario.faults))
    }
    columns = [names.get(key, key) for key in results]
    cells = zip(*(values.tolist() for values in results.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]
