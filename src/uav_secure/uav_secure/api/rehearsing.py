"""The part of the API that gives a go or a no-go."""

from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.rehearsal.rehearse import Rehearsal


def rehearse(
    scenario: PathLike,
    *,
    episodes: int = 1000,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    progress: Progress = quietly,
) -> "Rehearsal":
    """Runs episodes with the scenario's faults, and judges them against its requirements."""
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.jobs import Cluster
    from uav_secure.rehearsal.rehearse import rehearse

    return rehearse(resolved, episodes, Cluster(workers, ray), out, resume, progress)
