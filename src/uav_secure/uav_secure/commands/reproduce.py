"""`reproduce`: a paper's experiments, figures and claims, into a folder."""

import warnings
from collections import defaultdict
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import numpy as np

from uav_secure.commands.support import trials
from uav_secure.commands.support.folders import resumable, study_folder, write_table
from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput, RunFailure, suggestion
from uav_secure.core.files import write_whole
from uav_secure.jobs import Cluster, Job, Progress, run_jobs
from uav_secure.missions import SHIPPED, mission_named
from uav_secure.missions.reproduction import Claim, Group, Measured, Paper, Plan
from uav_secure.runs.folder import REPORT
from uav_secure.runs.page import write_page

SEEDS, QUICK_SEEDS, MAX_SEEDS = 5, 2, 50
# In multiplications a slot, to order the jobs and pace the progress bar.
SLOT_COST, DEFAULT_ROUND_COST, BASELINE_COST = 2.5e6, 2e9, 5e9


@dataclass(frozen=True)
class Reproduction:
    """Where a reproduction was written, and its verdicts."""

    folder: Path
    report: Path
    claims: list[Claim]


def _cost(group: Group, seeds: int) -> float:
    game, cost = group.game(group.variants, 1), SLOT_COST
    for settings in (variant.hyperparameters for variant in group.variants):
        for network in game.networks:
            widths = np.array([len(network.features), *settings.net_arch, network.outputs])
            rows = settings.batch_size if settings.algorithm == "dqn" else 4
            cost += seeds * rows * (widths[:-1] @ widths[1:])
    return cost * game.slots * group.variants[0].hyperparameters.rounds


def _jobs(plan: Plan, seeds: int) -> list[Job]:
    default_cost = DEFAULT_ROUND_COST * plan.default_rounds * seeds
    return [
        *(
            Job(f"learners-{index}", trials.train_group, (plan, group, seeds), _cost(group, seeds))
            for index, group in enumerate(plan.groups)
        ),
        Job("default", trials.train_default, (plan, seeds), default_cost),
        *(Job(y, trials.measure_baseline, (plan, y), BASELINE_COST) for y in plan.baselines),
    ]


def reproduce(
    mission: str,
    seeds: int | None,
    seed: int,
    quick: bool,
    cluster: Cluster,
    out: Path | str | None,
    resume: bool,
    progress: Progress,
) -> Reproduction:
    """Runs a paper's experiments as jobs, and writes their figures, claims and report.

    Args:
        mission: Whose paper it is.
        seeds: Runs of each learner; None for the default.
        seed: Keys all the episodes and draws.
        quick: Trains for a few episodes only, and judges no claim.
        cluster: Where the jobs run.
        out: The folder; None for a new one under runs/.
        resume: Keeps the jobs that are finished in `out`.
        progress: Is told the share that is done.
    """
    if mission not in SHIPPED:
        raise BadInput(f"there is no paper '{mission}'; {suggestion(mission, SHIPPED)}")
    declared = mission_named(mission)
    paper = declared.require(declared.paper, "paper")()
    seeds = (QUICK_SEEDS if quick else SEEDS) if seeds is None else seeds
    if not 2 <= seeds <= MAX_SEEDS:
        raise BadInput(f"--seeds: use 2 to {MAX_SEEDS}")
    plan = paper.plan(seed, quick)
    options = {"reproduce": mission, "seeds": seeds, "seed": seed, "quick": quick}
    folder = study_folder(out, f"{mission}-reproduced", options, resume)
    with resumable(folder) as again:
        results = run_jobs(_jobs(plan, seeds), folder / "jobs", cluster, progress)
        for name, cause in results.failures.items():
            raise RunFailure(f"job {name}: {cause}. The other jobs are kept. {again}")
        measured: dict[str, dict[str, Floats]] = defaultdict(dict)
        for key, values in (item for arrays in results.values() for item in arrays.items()):
            label, _, name = key.partition("|")
            # In a folder of release 0.1.0 the first job also holds the variants of later ones.
            measured[label].setdefault(name, values)
        with warnings.catch_warnings(action="ignore"):  # A phase may have had no stream.
            return _published(mission, paper, plan, dict(measured), folder, seeds, quick)


def _published(
    mission: str,
    paper: Paper,
    plan: Plan,
    measured: Measured,
    folder: Path,
    seeds: int,
    quick: bool,
) -> Reproduction:
    claims = list(paper.claims(measured))
    if quick:
        claims = [replace(claim, verdict="not judged") for claim in claims]
    write_table(folder / "claims.csv", [asdict(claim) for claim in claims])
    lines = [
        ("Where", "The paper's claim", "Measured", "Verdict"),
        ("---",) * 4,
        *map(astuple, claims),
    ]
    write_whole(folder / "claims.md", "".join(f"| {' | '.join(line)} |\n" for line in lines))
    figures = list(paper.figures(plan, measured))
    for one in figures:
        write_table(folder / f"{one.name}.csv", one.rows)
        one.figure.savefig(folder / f"{one.name}.pdf", metadata={"CreationDate": None})
    diverged = {label: int(np.sum(arrays.get("diverged", 0))) for label, arrays in measured.items()}
    report = write_page(
        folder / REPORT,
        "commands/reproduce.html.jinja",
        title=f"The {mission} paper, reproduced",
        paper=paper.title,
        notes=paper.notes,
        scenario=paper.scenario,
        charts=figures,
        claims=claims,
        seeds=seeds,
        quick=quick,
        diverged={label: count for label, count in diverged.items() if count},
    )
    return Reproduction(folder, report, claims)
