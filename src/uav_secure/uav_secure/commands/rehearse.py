"""Runs a rehearsal: all its episodes, the search for causes, and the flights that check it."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from uav_secure import plugins
from uav_secure.commands.support.folders import resumable, study_folder, write_table
from uav_secure.core.arrays import Ints
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.files import write_whole
from uav_secure.flight.reasons import Reason
from uav_secure.jobs import Cluster, Job, Progress, run_jobs
from uav_secure.missions import mission_of
from uav_secure.policies import load_policy, policy_hash
from uav_secure.rehearsal import confirming, excerpt
from uav_secure.rehearsal import findings as f
from uav_secure.rehearsal.blame import Inquiry
from uav_secure.rehearsal.conditions import conditions_text, in_the_field
from uav_secure.rehearsal.episodes import FIRST_RELIEF, left_key, run_episodes
from uav_secure.rehearsal.needs import needs_of
from uav_secure.rehearsal.report import EPISODES, write_rehearsal_report
from uav_secure.rehearsal.verdict import FILE, Flown, Verdict
from uav_secure.rollout import BATCH_EPISODES, require_episodes
from uav_secure.runs.folder import SCENARIO, keep_inputs
from uav_secure.scenario.base import Scenario

BATCH_SLOTS = 300_000
# Where each stage begins and ends on the progress bar, before the flights take their half.
STAGES = {"episodes": (0.0, 0.7), "sample": (0.7, 0.8), "whole": (0.8, 0.9), "needs": (0.9, 1.0)}
FLIGHTS, EXCERPTS = 3, 1
# A long mission gets few more episodes than the 368 flawless ones that show 99%.
USUAL_EPISODES, LONG_EPISODES, LONG_SLOTS = 1000, 400, 1000
UNASSESSED = [
    "Rain, icing, turbulence round obstacles, other aircraft and other radios.",
    "Any fault that the scenario does not list.",
]


@dataclass(frozen=True)
class Rehearsal:
    """What `rehearse` gives back."""

    folder: Path
    verdict: Verdict
    report: Path


@dataclass(frozen=True)
class _Runner:
    folder: Path
    cluster: Cluster
    progress: Progress

    def __call__(self, stage: str, runs: list[tuple[Scenario, Ints]]) -> list[f.Results | str]:
        """For each scenario and its episodes, the results or why there are none."""
        if not runs:
            return []
        groups = [list(self._jobs(f"{stage}-{i}", *run)) for i, run in enumerate(runs)]
        begin, end = STAGES.get(stage.partition("-")[0], (1.0, 1.0))
        done = run_jobs(
            [job for jobs in groups for job in jobs],
            self.folder / "jobs",
            self.cluster,
            lambda part, note: self.progress(begin + (end - begin) * part, note),
        )
        outcomes: list[f.Results | str] = []
        for jobs in groups:
            if causes := [done.failures[job.name] for job in jobs if job.name in done.failures]:
                outcomes.append(causes[0])
            else:
                parts = [done[job.name] for job in jobs]
                outcomes.append({key: np.concatenate([p[key] for p in parts]) for key in parts[0]})
        return outcomes

    @staticmethod
    def _jobs(name: str, scenario: Scenario, episodes: Ints) -> list[Job]:
        size = min(BATCH_EPISODES // 2, max(1, BATCH_SLOTS // scenario.slots))
        parts = np.array_split(episodes, -(-len(episodes) // size))
        return [Job(f"{name}-{one[0]}", run_episodes, (scenario, one), len(one)) for one in parts]


def rehearse(
    scenario: Scenario,
    episodes: int | None,
    confirm: int | None,
    whole: bool,
    flyer: confirming.Flyer,
    cluster: Cluster,
    out: Path | str | None,
    resume: bool,
    progress: Progress,
) -> Rehearsal:
    """Judges `episodes` in field conditions, and has `confirm` of them flown if that can be done.

    Of a long watch only the start is flown, unless `whole` is true. None is the usual number.
    """
    if episodes is None:
        episodes = LONG_EPISODES if scenario.slots > LONG_SLOTS else USUAL_EPISODES
    scenario = _checked(scenario, episodes, confirm or 0)
    plan = {
        "scenario": scenario.comparable(),
        "policy": policy_hash(scenario),
        "episodes": episodes,
    }
    folder = study_folder(out, f"{mission_of(scenario).name}-rehearsal", plan, resume)
    keep_inputs(scenario, folder)
    unflown = flyer.missing() if confirm != 0 else "--confirm 0 was given"
    share = 1.0 if unflown else 0.5
    with resumable(folder) as again:
        with cluster.kept_open() as workers:
            run = _Runner(folder, workers, lambda done, note: progress(share * done, note))
            (results,) = run("episodes", [(scenario, scenario.episode + np.arange(episodes))])
            if isinstance(results, str):
                raise RunFailure(f"{results}. {again}")
            write_table(folder / EPISODES, _rows(results))
            verdict = _judged(scenario, results, folder)
            inquiry = Inquiry(scenario, results, verdict.findings)
            verdict.failing, verdict.unflown = int(inquiry.failing.sum()), unflown
            inquiry.conclude(verdict, run)
            verdict.needs = needs_of(scenario, results, run)
            verdict.advice[:0] = verdict.needs.advice if verdict.needs else []
            checks = None if unflown else _checks(scenario, results, verdict, confirm, whole, run)
        if checks:
            verdict.flights = _flown(*checks, folder, flyer, progress)
    for flight in verdict.flights:
        if flight.contradictions:
            verdict.go = False
            verdict.advice.append(
                f"See where the flight left its plan, in {flight.folder}/report.html."
            )
    verdict.risks, worst_risk = f.risks_of(scenario, results)
    verdict.line = verdict.stated(worst_risk)
    write_whole(folder / FILE, verdict.model_dump_json(indent=2) + "\n")
    return Rehearsal(folder, verdict, write_rehearsal_report(folder))


def _checked(scenario: Scenario, episodes: int, confirm: int) -> Scenario:
    """The scenario to rehearse. What cannot be rehearsed is refused before a folder is made."""
    if not scenario.requirements.given:
        example = "requirements: {separation_m: {at_least: 3, share: 0.99}}"
        raise BadInput(
            f"requirements: there are none to rehearse against; add some, such as {example}"
        )
    require_episodes(scenario, episodes)
    if not 0 <= confirm <= confirming.MOST_FLIGHTS:
        raise BadInput(f"--confirm: use 0 to {confirming.MOST_FLIGHTS}")
    scenario = in_the_field(scenario)
    load_policy(scenario)
    mission_of(scenario).vehicles(scenario)  # Refuses a scenario with no room for its margins.
    return scenario


def _judged(scenario: Scenario, results: f.Results, folder: Path) -> Verdict:
    findings = f.findings_of(scenario, results)
    worst = int(results["episode"][f.worst_first(findings, results)[0]])
    command = ["uav-secure", "fly", str(folder / SCENARIO)]
    # A file alone may not run code, so the command must name it again.
    for key, name in (("policy", scenario.policy), *_channel_names(scenario)):
        command += ["--set", f"{key}={name}"] if plugins.is_reference(name) else []
    left = {reason: results[left_key(reason)] for reason in Reason if reason != Reason.NONE}
    return Verdict(
        go=all(finding.passed for finding in findings),
        policy=scenario.policy,
        episodes=len(results["episode"]),
        distinct=f.distinct(results["fingerprint"]),
        conditions=conditions_text(scenario),
        mean_score=results["score"].mean(),
        findings=findings,
        extremes=f.extremes(scenario, results),
        departures={
            why.text: np.count_nonzero(count) for why, count in left.items() if count.any()
        },
        failing=0,
        worst_episode=worst,
        worst_command=shlex.join([*command, "--set", f"episode={worst}"]),
        fly_command=shlex.join(command),
        unassessed=_unassessed(scenario),
    )


def _channel_names(scenario: Scenario) -> list[tuple[str, str]]:
    keys = scenario.model_dump(include={"channel"}).get("channel", {})
    return [(f"channel.{key}", value) for key, value in keys.items() if isinstance(value, str)]


def _checks(
    scenario: Scenario,
    results: f.Results,
    verdict: Verdict,
    confirm: int | None,
    whole: bool,
    run: _Runner,
) -> tuple[Scenario, f.Results, dict[int, str], Path]:
    """What to fly: the scenario, its rehearsal's results, the rows of those, and its file."""
    order = f.worst_first(verdict.findings, results)
    rows = confirming.chosen(order, results, confirm or EXCERPTS)
    cut = FIRST_RELIEF in results and not whole
    short = excerpt.excerpt_of(scenario, results[FIRST_RELIEF][list(rows)]) if cut else None
    if not short:
        rows = confirming.chosen(order, results, confirm or FLIGHTS)
        return scenario, results, rows, run.folder / SCENARIO
    (again,) = run("excerpt", [(short, results["episode"][list(rows)])])
    if isinstance(again, str):
        raise RunFailure(f"{again}; --whole flies the whole mission instead")
    keys = yaml.safe_load((run.folder / SCENARIO).read_text("utf-8"))
    # The folder's own scenario names its copies of the policy and the channel.
    changes = {
        k: v
        for k, v in short.model_dump(mode="json").items()
        if getattr(short, k) != getattr(scenario, k)
    }
    write_whole(run.folder / excerpt.FILE, yaml.safe_dump(keys | changes, sort_keys=False))
    flown_min, whole_min = (one.slots * one.slot_s / 60 for one in (short, scenario))
    verdict.excerpt = (
        f"Only the first {flown_min:.0f} of the {whole_min:.0f} minutes were flown, as far as the "
        "first relief, and then the way home. The rest is simulated alone; --whole flies it all."
    )
    return short, again, dict(enumerate(rows.values())), run.folder / excerpt.FILE


def _flown(
    scenario: Scenario,
    results: f.Results,
    rows: dict[int, str],
    file: Path,
    folder: Path,
    flyer: confirming.Flyer,
    progress: Progress,
) -> list[Flown]:
    episodes = {row: int(results["episode"][row]) for row in rows}
    folders = {n: folder / confirming.FLIGHTS / f"episode-{n}" for n in episodes.values()}
    flyer.fly(file, folders, lambda done, note: progress((1 + done) / 2, note))
    return [
        confirming.compared(scenario, results, row, role, folders[episodes[row]])
        for row, role in rows.items()
    ]


def _unassessed(scenario: Scenario) -> list[str]:
    lines = [*UNASSESSED, *mission_of(scenario).measures.unassessed(scenario)]
    if terrain := scenario.place.terrain:
        lines.append(
            f"Ground and trees finer than the {terrain.cell_m:g} m cells, and slope winds."
        )
        if not scenario.control_station:
            lines.append("Whether ridges cut a vehicle off from the crew: set control_station.")
        if not terrain.layers.canopy_m.any():
            lines.append("Forest: the site has no canopy, so all level ground counts as open.")
    else:
        lines.append("Terrain: the ground is flat. `site import --elevation` adds it.")
    if scenario.channel_file:
        lines += mission_of(scenario).caveats(scenario)
    if guessed := sum(building.guessed for building in scenario.place.buildings):
        lines.append(f"The true heights of {guessed} buildings, which the map does not give.")
    if scenario.place.imported:
        lines.append("Masts, wires, cranes and whatever else the map lacks.")
    return lines


def _rows(results: f.Results) -> list[dict[str, float]]:
    columns = [
        key
        for key, values in results.items()
        if key != "fingerprint" and (values.any() or not key.startswith(("left.", "lost_s.")))
    ]
    cells = zip(*(results[key].tolist() for key in columns), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]
