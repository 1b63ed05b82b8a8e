"""The Gazebo flights with which `rehearse` checks itself, each in a process of its own."""

import contextlib
import shutil
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from uav_secure.commands.support.planning import require_ros
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.processes import Child
from uav_secure.jobs import Progress
from uav_secure.runs.summary import UNFINISHED, Summary
from uav_secure.vehicles.gazebo.bindings import installed_release

COMMAND = sys.executable, "-P", "-c", "from uav_secure.cli.main import main; main()"
POLL_S = 0.2
# A flight that is told to stop ends within this.
STOP_S = 10.0


def _is_flown(folder: Path) -> bool:
    try:
        summary = Summary.load(folder)
    except BadInput:
        return False
    ended = summary.status != "interrupted" and summary.reason != UNFINISHED
    return ended and bool(summary.requirements)


@dataclass(frozen=True)
class GazeboFlyer:
    """Flies up to `lanes` episodes at once."""

    lanes: int

    def missing(self) -> str:
        """What keeps this machine from flying; empty if nothing does."""
        for what, require in (("Gazebo", installed_release), ("ROS 2", require_ros)):
            try:
                require()
            except BadInput:
                return f"{what} is not installed"
        return ""

    def fly(self, scenario_file: Path, folders: Mapping[int, Path], progress: Progress) -> None:
        """Leaves each episode's run in its folder. One that an earlier try finished is kept."""
        waiting = [episode for episode, folder in folders.items() if not _is_flown(folder)]
        flying: dict[int, Child] = {}
        try:
            while waiting or flying:
                if waiting and len(flying) < self.lanes:
                    episode = waiting.pop(0)
                    flying[episode] = _take_off(scenario_file, episode, folders[episode])
                time.sleep(POLL_S)
                for episode in [
                    e for e, child in flying.items() if child.process.poll() is not None
                ]:
                    child = flying.pop(episode)
                    if not _is_flown(folders[episode]):
                        raise RunFailure(
                            f"episode {episode} could not be flown ({child.last_words()}); "
                            "--confirm 0 rehearses without flying"
                        )
                done = len(folders) - len(waiting) - len(flying)
                progress(done / len(folders), f"{done} of {len(folders)} flights")
        finally:
            for child in flying.values():
                child.stop(STOP_S)


def _take_off(scenario_file: Path, episode: int, folder: Path) -> Child:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(folder)
    folder.parent.mkdir(exist_ok=True)
    command = *COMMAND, "fly", scenario_file, "--set", f"episode={episode}", "--out", folder
    return Child(command, folder.with_suffix(".log"))
