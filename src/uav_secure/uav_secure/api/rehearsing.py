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
    episodes: int = 1000,
    confirm: int = 3,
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

    Where Gazebo is installed, `confirm` of them are then flown, the worst first.
    """
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.commands.rehearse import rehearse
    from uav_secure.commands.support.confirming import GazeboFlyer
    from uav_secure.jobs import Cluster

    cluster = Cluster(workers, ray)
    flyer = GazeboFlyer(Cluster().local_lanes if ray else cluster.local_lanes)
    return rehearse(resolved, episodes, confirm, flyer, cluster, out, resume, progress)
