"""`reproduce --quick`, with nothing compiled yet, as after a fresh install."""

import os
from collections.abc import Iterator

from measuring import Figure, run, scratch


def measure() -> Iterator[Figure]:
    for paper in ("secrecy", "wildfire"):
        with scratch() as folder:
            cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
            command = "uav-secure", "reproduce", paper, "--quick", "--out"
            first, second = (run(*command, folder / out, env=cold) for out in ("first", "second"))
        measured = f"{first.seconds:.0f} s the first time, then {second.seconds:.0f} s"
        yield Figure(f"reproduce {paper} --quick", measured)
