"""The part of the API that runs many things to answer one question."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from uav_secure import plugins
from uav_secure.api.common import PathLike, Progress, quietly, resolve, runs_policy, setting_texts
from uav_secure.core.errors import BadInput
from uav_secure.missions import Settings, load_scenario, mission_of
from uav_secure.scenario.base import Scenario

if TYPE_CHECKING:
    from uav_secure.commands.compare import Comparison
    from uav_secure.commands.reproduce import Reproduction
    from uav_secure.commands.sweep import Sweep


@runs_policy
def compare(
    scenario: PathLike,
    policies: Sequence[PathLike] | None = None,
    *,
    episodes: int = 100,
    seed: int | None = None,
    settings: Settings = (),
    workers: int | None = None,
    out: PathLike | None = None,
    progress: Progress = quietly,
) -> "Comparison":
    """Runs several policies on the same episodes, and gives paired intervals.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        policies: What `simulate` takes as its `policy`, or `ceiling`. By default they are `greedy`,
            the scenario's own policy and `planner`. The first is the one that the others are
            measured against.
        episodes: How many episodes to run.
        seed: Replaces the scenario's seed.
        settings: Scenario keys to change, as a mapping from dotted keys or as `key=value` texts.
        workers: How many jobs run at once. By default there is one for each core.
        out: A new or empty folder to write. By default one is made under `runs/`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
    """
    resolved = resolve(scenario, settings, seed=seed)
    from uav_secure.commands.compare import compare

    mission = mission_of(resolved)
    usual = [list(mission.baselines)[-1], resolved.policy, "planner"]
    names = list(dict.fromkeys(usual if mission.planner else [*mission.baselines, resolved.policy]))
    if policies is not None:
        names = [policies] if isinstance(policies, str) else list(map(str, policies))
        plugins.allow(names)
    name = " --set ".join([str(scenario), *setting_texts(settings)])
    return compare(resolved, name, names, episodes, workers, out, progress)


def reproduce(
    paper: str,
    *,
    seeds: int | None = None,
    seed: int = 0,
    quick: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Progress = quietly,
) -> "Reproduction":
    """Runs a paper's experiments, and judges its claims.

    Args:
        paper: `secrecy` or `wildfire`.
        seeds: How many times each experiment is repeated. By default it is 5.
        seed: The seed from which all the others derive.
        quick: Whether to run only enough to show that everything works. No claim is then judged.
        workers: How many jobs run at once. By default there is one for each core.
        ray: The `HOST:PORT` of a Ray cluster on which to run the jobs.
        out: A new or empty folder to write. By default one is made under `runs/`.
        resume: Whether to go on with the unfinished work in `out`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
    """
    from uav_secure.commands.reproduce import reproduce
    from uav_secure.jobs import Cluster

    return reproduce(paper, seeds, seed, quick, Cluster(workers, ray), out, resume, progress)


@runs_policy
def sweep(
    scenario: PathLike,
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    seeds: int = 1,
    episodes: int = 10,
    train: bool = False,
    algo: str | None = None,
    rounds: int | None = None,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Progress = quietly,
) -> "Sweep":
    """Runs a trial for each seed and each combination of values.

    A trial that fails stops no other, and is listed in the result's `failures`.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        vary: The values to try for each dotted key, or for `algo`. A text is read as `--set` reads
            it.
        seeds: How many seeds to try, counting up from the scenario's.
        episodes: How many episodes each trial simulates.
        train: Whether each trial first trains its own policy. `algo` and `rounds` imply this.
        algo: The learning algorithm. By default it is the mission's best.
        rounds: How long to train, in batches of episodes, or in episodes for the papers' learners.
        policy: Replaces the scenario's policy: a baseline, `planner`, a shipped policy, a policy
            file, a training folder or `module:object`.
        seed: Replaces the scenario's seed.
        settings: Scenario keys to change, as a mapping from dotted keys or as `key=value` texts.
        workers: How many jobs run at once. By default there is one for each core.
        ray: The `HOST:PORT` of a Ray cluster on which to run the jobs.
        out: A new or empty folder to write. By default one is made under `runs/`.
        resume: Whether to go on with the unfinished work in `out`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
    """
    given = settings if isinstance(settings, Mapping) else list(settings)
    options = {
        k: v for k, v in (("policy", policy and str(policy)), ("seed", seed)) if v is not None
    }
    if policy is not None and (train or algo or rounds or "algo" in (vary or {})):
        raise BadInput("--policy: each trial trains its own; leave out one or the other")

    def scenario_with(values: Mapping[str, Any]) -> Scenario:
        texts = [f"{key}={value}" for key, value in values.items() if isinstance(value, str)]
        others = {key: value for key, value in values.items() if not isinstance(value, str)}
        try:
            return load_scenario(scenario, given, options, texts, others)
        except BadInput as error:
            message = str(error)
            for key in values:
                message = message.replace(f"--set {key}:", f"--vary {key}:")
            raise BadInput(message) from None

    from uav_secure.commands.sweep import sweep
    from uav_secure.jobs import Cluster

    how = seeds, episodes, train, algo, rounds, Cluster(workers, ray)
    return sweep(scenario_with, vary or {}, *how, out, resume, progress)
