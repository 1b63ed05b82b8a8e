"""What the benchmarks share. Each `bench_NAME.py` has a `measure()` that yields its figures."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    baseline: str = ""
    """Measured in the same run."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    """Resident memory of the command and its children together."""
    status: int


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="uav_secure-benchmark-") as folder:
        yield Path(folder)


def run(*command: object, allowed: tuple[int, ...] = (0,), **options: Any) -> Finished:
    """Runs a command quietly, and raises if it fails."""
    with tempfile.TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.25)
        seconds = time.perf_counter() - began
        if process.returncode not in allowed:
            output.seek(0)
            raise RuntimeError(
                f"{command} ended with {process.returncode}:\n{output.read()[-2000:]}"
            )
    return Finished(seconds, peak / 1e6, process.returncode)


def summary_of(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "summary.json").read_text())


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)
