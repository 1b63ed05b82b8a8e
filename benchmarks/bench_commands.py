"""How long commands take to answer, on small inputs and on ones ten times the usual size."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from measuring import Figure, best_seconds, run, scratch

from uav_secure import api
from uav_secure.api.common import scenario_arguments

ROOT = Path(__file__).resolve().parents[1]
TIRELESS = {"airframe.battery_wh": None}
# A scenario, its episodes and its settings.
SIMULATIONS: tuple[tuple[str, int, dict[str, Any]], ...] = (
    ("dual_uav", 1, {}),
    ("dual_uav", 1000, {}),
    ("dual_uav", 1, {"slots": 4000} | TIRELESS),
    ("dual_uav", 1, {"random_layout": {"eves": [40, 40]}}),
    ("wildfire", 1, {}),
    ("wildfire", 1000, {}),
    ("wildfire", 1, {"slots": 1000} | TIRELESS),
    ("wildfire_large", 1, {"max_fires": 12}),
)


def quickest(*command: object) -> float:
    return best_seconds(lambda: subprocess.run(list(map(str, command)), capture_output=True), 5)


def seconds_to_take_off(scenario: str, folder: Path) -> float:
    began, command = time.perf_counter(), ["uav-secure", "fly", scenario, "--out", str(folder)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as flight:
        next(line for line in flight.stdout or () if "deploying" in line)
        seconds = time.perf_counter() - began
        flight.terminate()
        flight.communicate()
    assert json.loads((folder / "summary.json").read_text())["status"] == "interrupted"
    return seconds


def simulation(name: str, episodes: int, settings: dict[str, Any]) -> Figure:
    """The whole command with its report, and the same call in a program that has made it before."""
    words = scenario_arguments(name, settings) + ["--episodes", str(episodes)] * (episodes > 1)
    with scratch() as folder:
        call = partial(api.simulate, name, settings=settings | {"slots": 2}, episodes=episodes)
        call(out=folder / "first")
        done = run("uav-secure", "simulate", *words, "--out", folder / "command")
        api_s = best_seconds(lambda: call(settings=settings, out=folder / "api"), 1)
    return Figure(
        f"`simulate {shlex.join(words)}`",
        f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB; {api_s:.1f} s in `api.simulate`",
    )


def measure() -> Iterator[Figure]:
    python = f"{quickest(sys.executable, '-c', 'pass'):.2f} s to start Python"
    yield Figure("`./run true`", f"{quickest(ROOT / 'run', 'true'):.2f} s")
    yield Figure("`--help`", f"{quickest('uav-secure', '--help'):.2f} s", python)
    refused = quickest("uav-secure", "fly", "dual_uav", "--set", "slot=1")
    yield Figure("A refused scenario", f"{refused:.2f} s", python)
    with scratch() as folder:
        for name in ("dual_uav", "wildfire"):
            seconds = min(
                seconds_to_take_off(name, folder / f"{name}-{again}") for again in range(2)
            )
            yield Figure(f"`fly {name}` to take-off", f"{seconds:.1f} s")
    yield from (simulation(*case) for case in SIMULATIONS)
