"""How long commands take to answer, on small inputs and on ones ten times the usual size."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Figure, best_seconds, run, scratch

ROOT = Path(__file__).resolve().parents[1]
EVES_40 = "--set", "random_layout={eves: [40, 40]}"
SIMULATIONS = (
    ("dual_uav",),
    ("dual_uav", "--episodes", "1000"),
    ("dual_uav", "--set", "slots=4000"),
    ("dual_uav", *EVES_40),
    ("wildfire",),
    ("wildfire", "--episodes", "1000"),
    ("wildfire", "--set", "slots=1000", "--set", "airframe.battery_wh=null"),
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


def measure() -> Iterator[Figure]:
    python = f"{quickest(sys.executable, '-c', 'pass'):.2f} s to start Python"
    yield Figure("`./run true`", f"{quickest(ROOT / 'run', 'true'):.2f} s", "", "≤ 0.5 s")
    yield Figure("`--help`", f"{quickest('uav-secure', '--help'):.2f} s", python, "≤ 0.5 s")
    refused = quickest("uav-secure", "fly", "dual_uav", "--set", "slot=1")
    yield Figure("A refused scenario", f"{refused:.2f} s", python, "≤ 0.5 s")
    with scratch() as folder:
        for name in ("dual_uav", "wildfire"):
            seconds = min(
                seconds_to_take_off(name, folder / f"{name}-{again}") for again in range(2)
            )
            yield Figure(f"`fly {name}` to take-off", f"{seconds:.1f} s", "", "≤ 8 s")
    for arguments in SIMULATIONS:
        with scratch() as folder:
            done = run("uav-secure", "simulate", *arguments, "--out", folder)
        yield Figure(
            f"`simulate {' '.join(arguments)}`", f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB"
        )
