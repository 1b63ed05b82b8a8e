"""The part of the API that runs from a plain `pip install`."""

from pathlib import Path
from typing import TYPE_CHECKING

from uav_secure.api.common import (
    PathLike,
    Progress,
    quietly,
    resolve,
    runs_policy,
    scenario_arguments,
)
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.commands.support.result import Run
    from uav_secure.commands.train import Training


@runs_policy
def simulate(
    scenario: PathLike,
    *,
    episodes: int = 1,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    out: PathLike | None = None,
    progress: Progress = quietly,
) -> "Run":
    """Runs the mission in the batched simulator. An interrupted run is returned with that status."""
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.commands.simulate import simulate

    return simulate(resolved, episodes, out, progress)


def train(
    scenario: PathLike,
    *,
    algo: str | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    settings: Settings = (),
    out: PathLike | None = None,
    resume: bool = False,
    progress: Progress = quietly,
) -> "Training":
    """Trains a policy. The same seed gives the same weights, resumed or not."""
    resolved = resolve(scenario, settings, seed=seed)
    from uav_secure.commands.train import train

    arguments = scenario_arguments(scenario, settings)
    return train(resolved, algo, rounds, out, resume, arguments, progress)


def report(run: PathLike) -> Path:
    """Builds a run folder's report again."""
    from uav_secure.rehearsal.report import FILE, write_rehearsal_report
    from uav_secure.runs.report import write_report

    return (write_rehearsal_report if (Path(run) / FILE).exists() else write_report)(Path(run))
