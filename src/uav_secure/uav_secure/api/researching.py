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
    """Runs policies on the same episodes; by default greedy, the scenario's own and the planner."""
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
    """Runs the experiments of the `secrecy` or the `wildfire` paper, and judges its claims."""
    from uav_secure.commands.reproduce import reproduce
    from uav_secure.jobs import Cluster

    return reproduce(paper, seeds, seed, quick, Cluster(workers, ray), out, resume, progress)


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
    """Runs a trial for each seed and each combination of the values that `vary` gives dotted keys.

    A text is read as `--set` reads it. A trial that fails is listed in the result's `failures`.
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
