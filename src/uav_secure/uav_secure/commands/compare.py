"""`compare`: policies on the same episodes, with paired intervals."""

import json
import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.commands.support.folders import write_table
from uav_secure.commands.support.trials import CEILING, ceiling_of
from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.core.intervals import Estimate, estimate
from uav_secure.jobs import Cluster, Job, Progress, run_jobs
from uav_secure.missions import mission_of
from uav_secure.missions.measuring import Figures, MeasuredColumns, in_words
from uav_secure.missions.spec import Chart, Mission, Outcome
from uav_secure.policies import load_policy, policy_hash
from uav_secure.rollout import batches, require_episodes, roll_out
from uav_secure.runs.folder import REPORT, save_scenario
from uav_secure.runs.page import write_page
from uav_secure.scenario.base import Scenario

MAX_POLICIES = 12
TIMED_SLOTS = 50
SLOTS_A_JOB = 20_000
# Below this many slots in all, starting workers takes longer than the work.
WORTH_SHARING = 100_000
# Marks a job's sums for one of the mission's figures.
FIGURE = "figure."


@dataclass(frozen=True)
class Standing:
    """One policy's figures. The ceiling flies nothing, so some of its are NaN."""

    policy: str
    score: Estimate
    lead: Estimate
    """Over the first policy, paired by episode."""
    worst_episodes: float
    """The mean of the worst tenth."""
    worst_slots: float
    """The mean of each episode's worst tenth."""
    energy_wh: float
    """Of all rotors, from pad to pad."""
    decision_ms: float
    min_separation_m: float
    fence_breaches: float
    crashes: float
    missed_ends: float
    """The episodes in which a vehicle did not finish at its end."""
    figures: dict[str, float] = field(default_factory=dict)
    """The mission's own, by their keys in summary.json."""
    worded: dict[str, str] = field(default_factory=dict)
    """The same with their units, by title."""


@dataclass(frozen=True)
class Comparison:
    """A finished comparison, with a standing for each policy in the order given."""

    folder: Path
    report: Path
    metric: str
    standings: list[Standing]
    all_alike: bool
    """The scenario has nothing random, so its episodes are one episode."""
    scenario: str
    """Its name or file, with the settings laid over it."""
    best: list[str]
    """The policy with the highest mean, and those that cannot be told from it."""
    conclusion: str


def worst_tenth(values: Floats) -> Floats:
    return np.sort(values, axis=-1)[..., : math.ceil(values.shape[-1] / 10)].mean(axis=-1)


def _by_episode(scenario: Scenario, draws: Draws) -> dict[str, Floats]:
    audit = dict.fromkeys(("energy_wh", "min_separation_m", "fence_breaches", "crashes"), np.nan)
    missed = np.zeros(len(draws), bool)
    kept, figures = MeasuredColumns(scenario, len(draws)), Figures(scenario)

    def watch(slot: int, outcome: Outcome) -> None:
        kept.keep(slot, outcome)
        if slot == scenario.slots - 1:
            cells = outcome.columns()
            for name, one in mission_of(scenario).commitments(scenario).items():
                missed[one.off_end_m(cells[f"{name}_x"], cells[f"{name}_y"]) > one.within_m] = True

    if scenario.policy == CEILING:
        scores = ceiling_of(scenario).ceiling(scenario, draws)
    else:
        rollout = roll_out(scenario, load_policy(scenario), draws, watch)
        figures.add(kept.table, rollout.energy_wh)
        scores, audit = rollout.scores, {name: getattr(rollout, name) for name in audit}
    values = {"score": scores.mean(axis=1), "worst_slots": worst_tenth(scores)} | audit
    values["missed_ends"] = missed
    sums = {FIGURE + key: pair[None] for key, pair in figures.sums.items()}
    return {name: np.broadcast_to(value, len(draws)) for name, value in values.items()} | sums


def _decision_ms(scenario: Scenario) -> float:
    """The median for one episode alone, as a node decides."""
    if scenario.policy == CEILING:
        return math.nan
    policy, times = load_policy(scenario), []
    simulator = mission_of(scenario).simulator(scenario, Draws.of(scenario.seed, scenario.episode))
    for _ in range(min(TIMED_SLOTS, scenario.slots)):
        view, began = simulator.view(), time.perf_counter()
        commands = policy(view)
        times.append(time.perf_counter() - began)
        simulator.step(commands)
    return float(np.median(times)) * 1e3


def _entrants(scenario: Scenario, policies: Sequence[str]) -> list[Scenario]:
    if not 2 <= len(policies) <= MAX_POLICIES:
        raise BadInput(f"--policies: name 2 to {MAX_POLICIES}, with commas between")
    entrants = [scenario.model_copy(update={"policy": name}) for name in policies]
    for index, entrant in enumerate(entrants):
        if entrant.policy in policies[:index]:
            raise BadInput(f"--policies: '{entrant.policy}' is named twice")
        if entrant.policy == CEILING:
            ceiling_of(scenario).require_ceiling(scenario)
        else:
            load_policy(entrant)
    return entrants


def compare(
    scenario: Scenario,
    name: str,
    policies: Sequence[str],
    episodes: int,
    workers: int | None,
    out: Path | str | None,
    progress: Progress,
) -> Comparison:
    """Runs each policy on the same episodes. `name` is what the report calls the scenario."""
    require_episodes(scenario, episodes)
    small = episodes * scenario.slots * len(policies) < WORTH_SHARING
    cluster = Cluster(1 if small and workers is None else workers)
    entrants, parts = _entrants(scenario, policies), list(batches(scenario, episodes, SLOTS_A_JOB))
    folder = claim_folder(out, f"{mission_of(scenario).name}-compared")
    flown = next(name for name in policies if name != CEILING)
    save_scenario(scenario, folder, flown)
    jobs = [
        Job(f"{index}-{part}", _by_episode, (entrant, draws), len(draws))
        for index, entrant in enumerate(entrants)
        for part, draws in enumerate(parts)
    ]
    results = run_jobs(jobs, folder / "jobs", cluster, progress)
    for job, cause in results.failures.items():
        raise RunFailure(f"{policies[int(job.partition('-')[0])]}: {cause}")
    measured = []
    for index in range(len(entrants)):
        pieces = [results[f"{index}-{part}"] for part in range(len(parts))]
        measured.append({name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]})
    shutil.rmtree(folder / "jobs")
    return _published(name, entrants, measured, folder)


def _standing(entrant: Scenario, values: dict[str, Floats], first: Floats) -> Standing:
    figures = Figures(entrant)
    figures.sums = {k.removeprefix(FIGURE): v.sum(0) for k, v in values.items() if FIGURE in k}
    return Standing(
        policy=entrant.policy,
        score=estimate(values["score"]),
        lead=estimate(values["score"] - first),
        worst_episodes=float(worst_tenth(values["score"])),
        worst_slots=float(values["worst_slots"].mean()),
        energy_wh=float(values["energy_wh"].mean()),
        decision_ms=_decision_ms(entrant),
        min_separation_m=float(values["min_separation_m"].min()),
        fence_breaches=float(values["fence_breaches"].sum()),
        crashes=float(values["crashes"].sum()),
        missed_ends=float(values["missed_ends"].sum()),
        figures=figures.values(),
        worded=in_words(entrant, figures.values()),
    )


def _flat(standing: Standing) -> dict[str, Any]:
    cells = asdict(standing)
    del cells["worded"]
    cells |= cells.pop("figures")
    for name in ("score", "lead"):
        cells |= {name: cells[name]["mean"], f"{name}_half_width": cells[name]["half_width"]}
    # A lone vehicle's separation is infinite, which JSON cannot hold.
    return {
        name: None if value != value or value == math.inf else value
        for name, value in cells.items()
    }


def _charts(
    mission: Mission[Any], standings: Sequence[Standing], scores: dict[str, Floats], folder: Path
) -> list[Chart]:
    """The report's charts, which are also saved as files of their own."""
    from uav_secure.commands.support import plots

    label = plots.score_label(mission)
    means = plots.means(label, [(one.policy, one.score) for one in standings])
    episodes = plots.distributions(label, scores)
    plots.save_plot(means, folder, "compare")
    plots.save_plot(episodes, folder, "episodes")
    return [
        Chart("Means", "With their 95% intervals over episodes.", means),
        Chart("Episodes by their mean", "Farther right is better.", episodes),
    ]


def conclusion_of(scores: dict[str, Floats]) -> tuple[list[str], str]:
    """The best policy with those that tie with it, and a sentence, from (episodes,) scores.

    Two tie if the 95% interval of their paired difference holds zero. The ceiling is no policy.
    """
    first, *rest = sorted(set(scores) - {CEILING}, key=lambda name: (-scores[name].mean(), name))
    if not rest:
        return [first], f"No winner: {first} is the only policy, as the ceiling is a bound."
    leads = {name: estimate(scores[first] - scores[name]) for name in rest}
    tied = [n for n, lead in leads.items() if lead.mean <= np.nan_to_num(lead.half_width) + 1e-9]
    if tied:
        gaps = ", ".join(f"{name} by {leads[name]:.3f}" for name in tied)
        text = f"A tie between {', '.join([first, *tied[:-1]])} and {tied[-1]}: "
        text += f"{first} leads {gaps}, which these episodes cannot tell from zero."
    else:
        text = f"The winner is {first}, which leads {rest[0]} by {leads[rest[0]]:.3f}."
    if len(scores[first]) == 1:
        text += " That is one episode, and another may go otherwise."
    return [first, *tied], text


def _published(
    name: str, entrants: list[Scenario], measured: list[dict[str, Floats]], folder: Path
) -> Comparison:
    scenario, mission, first = entrants[0], mission_of(entrants[0]), measured[0]["score"]
    pairs = list(zip(entrants, measured, strict=True))
    standings = [_standing(entrant, values, first) for entrant, values in pairs]
    all_alike = len(first) > 1 and all(np.ptp(values["score"]) == 0 for values in measured)
    scores = {entrant.policy: values["score"] for entrant, values in pairs}
    best, conclusion = conclusion_of(scores)
    conclusion += "".join(
        f" Vehicles of {one.policy} crashed {one.crashes:.0f} times."
        for one in standings
        if one.crashes > 0
    )
    conclusion += "".join(
        f" With {one.policy}, the end was missed in {one.missed_ends:.0f} of {len(first)} episodes."
        for one in standings
        if one.missed_ends
    )
    empty = dict.fromkeys(key for one in standings for key in _flat(one))  # The ceiling lacks some.
    write_table(folder / "compare.csv", [empty | _flat(standing) for standing in standings])
    by_episode = [
        {"episode": scenario.episode + row} | {e.policy: v["score"][row] for e, v in pairs}
        for row in range(len(first))
    ]
    write_table(folder / "episodes.csv", by_episode)
    hashes = [None if e.policy == CEILING else policy_hash(e) for e in entrants]
    summary = {
        "format": 1,
        "status": "complete",
        "scenario": name,
        "best": best,
        "metric": mission.metric,
        "seed": scenario.seed,
        "episodes": len(first),
        "policies": [_flat(s) | {"sha256": h} for s, h in zip(standings, hashes, strict=True)],
    }
    write_whole(folder / "compare.json", json.dumps(summary, indent=2) + "\n")
    report = write_page(
        folder / REPORT,
        "commands/compare.html.jinja",
        title=f"{mission.title}: policies compared",
        summary=summary,
        table=table_of(mission.metric, standings),
        conclusion=conclusion,
        scenario=scenario,
        all_alike=all_alike,
        caveats=mission.caveats(scenario),
        charts=_charts(mission, standings, scores, folder),
    )
    return Comparison(folder, report, mission.metric, standings, all_alike, name, best, conclusion)


def table_of(metric: str, standings: Sequence[Standing]) -> list[list[str]]:
    """As text, the heading first."""

    def shown(value: float, pattern: str) -> str:
        return "–" if math.isnan(value) else format(value, pattern)

    heading = ["Policy", f"Mean {metric}", "Less the first", "Worst 10% of episodes"]
    heading += ["Worst 10% of slots", "Wh", "ms a decision"]
    titles = list(dict.fromkeys(title for s in standings for title in s.worded))
    rows = [
        [
            s.policy,
            f"{s.score:.3f}",
            f"{s.lead:+.3f}" if index else "",
            shown(s.worst_episodes, ".3f"),
            shown(s.worst_slots, ".3f"),
            shown(s.energy_wh, ".1f"),
            shown(s.decision_ms, ".2f"),
            *(s.worded.get(title, "–") for title in titles),
        ]
        for index, s in enumerate(standings)
    ]
    return [heading + titles, *rows]
