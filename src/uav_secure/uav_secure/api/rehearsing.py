"""The part of the API that gives a go or a no-go."""

from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve, runs_policy
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.commands.rehearse import Rehearsal


@runs_policy
def rehearse(
    scenario: PathLike,
    *,
    episodes: int | None = None,
    confirm: int | None = None,
    whole: bool = False,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Progress = quietly,
) -> "Rehearsal":
    """Runs episodes in field conditions, and judges them against the scenario's requirements.

    A no-go is not an error: read `verdict.go` of the result.

    Args:
        scenario: The name of a shipped scenario, or the path of a YAML file.
        episodes: How many episodes to run. By default 1,000, or 400 of over 1,000 slots each.
        confirm: How many of the episodes to fly in Gazebo as a check, the worst first. None is
            flown where Gazebo is not installed. By default it is 3, or 1 of a long watch.
        whole: Whether to fly a long watch to its end, and not only as far as its first relief.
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
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.commands.rehearse import rehearse
    from uav_secure.commands.support.confirming import GazeboFlyer
    from uav_secure.jobs import Cluster

    cluster = Cluster(workers, ray)
    flyer = GazeboFlyer(Cluster().local_lanes if ray else cluster.local_lanes)
    return rehearse(resolved, episodes, confirm, whole, flyer, cluster, out, resume, progress)
