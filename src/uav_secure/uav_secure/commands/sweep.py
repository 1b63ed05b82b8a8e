"""`sweep`: a simulation, or a training and then a simulation, for each seed and set of values."""

import itertools
import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from uav_secure.commands.simulate import simulate_into
from uav_secure.commands.support.folders import resumable, study_folder, write_table
from uav_secure.commands.train import PLAN, train
from uav_secure.core.errors import BadInput
from uav_secure.core.intervals import Estimate, estimate
from uav_secure.jobs import Cluster, Job, Progress, report_progress, run_jobs
from uav_secure.jobs.engine import RESULT
from uav_secure.missions import mission_of
from uav_secure.missions.algorithms import algorithm_named, users_reward
from uav_secure.policies import UnfitPolicy, load_policy, policy_path
from uav_secure.rollout import require_episodes
from uav_secure.runs.folder import POLICY, SCENARIO, create_run, save_scenario, scenario_of
from uav_secure.scenario.base import Scenario

MAX_TRIALS = 10_000
# Varied like a scenario key, though it is none.
ALGO = "algo"
Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Point:
    """One set of values, with the mean over its seeds of each trial's mean score."""

    values: dict[str, str]
    score: Estimate | None
    trials: int


@dataclass(frozen=True)
class Sweep:
    """A finished sweep, with a point for each combination of values."""

    folder: Path
    metric: str
    points: list[Point]
    failures: dict[str, str]
    """The cause of each failure, by the name of its trial."""


@dataclass(frozen=True)
class _Trial:
    files: Files
    """The scenario with its site and policy, since a worker may be on another machine."""
    seed: int
    episodes: int
    algorithm: str | None
    rounds: int | None


def _files_in(folder: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _packed(scenario: Scenario, trains: bool) -> dict[str, bytes]:
    weights = None if trains else policy_path(scenario)
    with tempfile.TemporaryDirectory() as scratch:
        save_scenario(scenario, Path(scratch), POLICY if weights else scenario.policy)
        return _files_in(Path(scratch)) | ({POLICY: weights.read_bytes()} if weights else {})


def _require_same(run: Path, trial: _Trial) -> None:
    """Refuses to go on from a finished trial that had other inputs.

    Scenarios are compared as loaded, since one from an earlier release lacks the newer keys.
    """
    if not (run / RESULT).exists():
        return
    algorithm = json.loads((run / PLAN).read_text())["algorithm"] if (run / PLAN).exists() else None
    stored, trains = scenario_of(run), algorithm is not None
    files, wanted = _packed(stored, trains), dict(trial.files)
    # A trial sets its own seed, and its policy if it trains. Requirements change no score.
    ignored = dict.fromkeys(["seed", "requirements", *(["policy"] if trains else [])])
    keys, wanted_keys = (yaml.safe_load(one.pop(SCENARIO)) | ignored for one in (files, wanted))
    if (keys, files, stored.seed, algorithm) != (wanted_keys, wanted, trial.seed, trial.algorithm):
        raise BadInput(
            f"{run}: scenario, policy or algorithm: differs from when it began; give the same options"
        )


def _run(trial: _Trial) -> dict[str, Any]:
    def on_training(done: float, _note: str) -> None:
        report_progress(0.9 * done)

    with tempfile.TemporaryDirectory() as scratch:
        given, run, kept = Path(scratch, "given"), Path(scratch, "run"), {}
        for name, content in trial.files.items():
            (given / name).parent.mkdir(parents=True, exist_ok=True)
            (given / name).write_bytes(content)
        scenario = scenario_of(given).model_copy(update={"seed": trial.seed})
        if trial.algorithm:
            how = trial.algorithm, trial.rounds, Path(scratch, "trained"), False, [SCENARIO]
            training = train(scenario, *how, on_training)
            scenario = scenario.model_copy(update={"policy": str(training.policy)})
            kept = _files_in(training.folder)
        policy = load_policy(scenario)
        create_run(scenario, run, "simulated")
        summary = simulate_into(run, scenario, policy, trial.episodes, lambda _done, _note: None)
        if summary.status == "interrupted":
            raise KeyboardInterrupt
        if (run / POLICY).exists():  # Its path on this worker would mean nothing to a reader.
            summary.policy = POLICY
            summary.save(run)
        apart_m = summary.min_separation_m
        audit = {
            "min_separation_m": math.nan if apart_m is None else apart_m,
            "fence_breaches": summary.fence_breaches,
        }
        return kept | _files_in(run) | {"score": summary.mean_score} | audit


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _require_fit(scenario: Scenario, chosen: Mapping[str, Any]) -> None:
    """The training that a refusal suggests must have the varied values too."""
    try:
        load_policy(scenario)
    except UnfitPolicy as refusal:
        texts = [f"{key}={_text(value)}" for key, value in chosen.items() if key != "policy"]
        raise UnfitPolicy(refusal.cause, settings=texts) from None


def sweep(
    resolve: Callable[[Mapping[str, Any]], Scenario],
    vary: Mapping[str, Sequence[Any]],
    seeds: int,
    episodes: int,
    trains: bool,
    algorithm: str | None,
    rounds: int | None,
    cluster: Cluster,
    out: Path | str | None,
    resume: bool,
    progress: Progress,
) -> Sweep:
    """`resolve` gives the scenario for one value of each key."""
    if seeds < 1 or seeds * math.prod(map(len, vary.values())) > MAX_TRIALS:
        raise BadInput(f"--seeds: use at least 1, and at most {MAX_TRIALS:,} trials in all")
    if "seed" in vary:
        raise BadInput("--vary seed: give the first with --seed and how many with --seeds")
    for key, values in vary.items():
        if len(values) == 0 or len(set(map(_text, values))) < len(values):
            raise BadInput(f"--vary {key}: list each value once, and at least one")
    trains = trains or ALGO in vary or algorithm is not None or rounds is not None
    if trains and "policy" in vary:
        raise BadInput("--vary policy: each trial trains its own; vary algo, or leave training out")

    jobs, labels, shared = list[Job](), [], dict[bytes, bytes]()
    for combination in itertools.product(*vary.values()):
        chosen = dict(zip(vary, combination, strict=True))
        scenario, name = resolve({k: v for k, v in chosen.items() if k != ALGO}), None
        require_episodes(scenario, episodes)
        if trains:
            name = algorithm_named(scenario, chosen.get(ALGO, algorithm), rounds)[0]
            users_reward(scenario)
        else:
            _require_fit(scenario, chosen)
        files = {path: shared.setdefault(b, b) for path, b in _packed(scenario, trains).items()}
        for seed in range(scenario.seed, scenario.seed + seeds):
            trial = _Trial(files, seed, episodes, name, rounds)
            jobs.append(Job(f"{len(jobs):04d}", _run, (trial,)))
            labels.append(({key: _text(value) for key, value in chosen.items()}, seed))
    plan = {
        "vary": {key: list(map(_text, values)) for key, values in vary.items()},
        "seeds": seeds,
        "episodes": episodes,
        "rounds": rounds,
    }
    folder = study_folder(out, f"{mission_of(scenario).name}-swept", plan, resume)
    for job in jobs if resume else ():
        _require_same(folder / "trials" / job.name, *job.arguments)
    with resumable(folder):
        results = run_jobs(jobs, folder / "trials", cluster, progress)

    metric, rows, scores = mission_of(scenario).metric, [], defaultdict(list)
    for index, (job, (texts, seed)) in enumerate(zip(jobs, labels, strict=True)):
        row: dict[str, Any] = {"trial": job.name, **texts, "seed": seed}
        if job.name in results.failures:
            rows.append(row | {"status": "failed", "reason": results.failures[job.name]})
            continue
        result = {name: value.item() for name, value in results[job.name].items()}
        scores[index // seeds].append(result["score"])
        rows.append(row | {"status": "complete", f"mean_{metric}": result.pop("score")} | result)
    points = [
        Point(values, estimate(np.array(scores[at])) if scores[at] else None, len(scores[at]))
        for at, (values, _) in enumerate(labels[::seeds])
    ]
    write_table(folder / "trials.csv", rows)
    write_table(folder / "sweep.csv", [_row(point, metric) for point in points])
    if any(point.score for point in points):
        from uav_secure.commands.support import plots

        label = plots.score_label(mission_of(scenario))
        figure = plots.swept(label, [(point.values, point.score) for point in points])
        plots.save_plot(figure, folder, "sweep")
    return Sweep(folder, metric, points, results.failures)


def _row(point: Point, metric: str) -> dict[str, Any]:
    score = point.score or Estimate(math.nan, math.nan)
    figures = {f"mean_{metric}": score.mean, "half_width": score.half_width}
    return {**point.values, "trials": point.trials, **figures}
