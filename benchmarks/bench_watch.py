"""The rehearsal of a two-hour watch, with and without the flight that checks it."""

import json
from collections.abc import Iterator

from measuring import Figure, run, scratch


def measure() -> Iterator[Figure]:
    for options in (("--confirm", "0"), ()):
        with scratch() as folder:
            command = "uav-secure", "rehearse", "wildfire_watch", *options
            seconds = run(*command, "--out", folder / "run", allowed=(0, 3)).seconds
            verdict = json.loads((folder / "run" / "rehearsal.json").read_text())
        video = next(one for one in verdict["findings"] if one["key"] == "video_share")
        measured = (
            f"{'GO' if verdict['go'] else 'NO-GO'} in {seconds:.0f} s; the worst of "
            f"{verdict['episodes']} episodes has video for {video['worst']} of its time"
        )
        yield Figure(" ".join(command[1:]), measured)
