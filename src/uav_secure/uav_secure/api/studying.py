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
    """Runs the mission in the batched simulator, and writes a run folder.

    An interrupted run is returned with the status `interrupted`.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        episodes: How many episodes to run.
        policy: Replaces the scenario's policy: a baseline, `planner`, a shipped policy, a policy
            file, a training folder or `module:object`.
        seed: Replaces the scenario's seed.
        settings: Scenario keys to change, as a mapping from dotted keys or as `key=value` texts.
        out: A new or empty folder to write. By default one is made under `runs/`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
    """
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
    """Trains a policy, and writes it with its learning curve.

    The same seed gives the same weights, whether or not the training was resumed.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        algo: The learning algorithm. By default it is the mission's best.
        rounds: How long to train, in batches of episodes, or in episodes for the papers' learners.
        seed: Replaces the scenario's seed.
        settings: Scenario keys to change, as a mapping from dotted keys or as `key=value` texts.
        out: A new or empty folder to write. By default one is made under `runs/`.
        resume: Whether to go on with the unfinished work in `out`.
        progress: Is called with the share of the work that is done, from 0 to 1, and a short note.
    """
    resolved = resolve(scenario, settings, seed=seed)
    from uav_secure.commands.train import train

    arguments = scenario_arguments(scenario, settings)
    return train(resolved, algo, rounds, out, resume, arguments, progress)


def report(run: PathLike) -> Path:
    """Builds a report again, and returns the path of the page.

    Args:
        run: The folder of a simulation, a flight or a rehearsal.
    """
    from uav_secure.rehearsal.report import FILE, write_rehearsal_report
    from uav_secure.runs.report import write_report

    return (write_rehearsal_report if (Path(run) / FILE).exists() else write_report)(Path(run))
