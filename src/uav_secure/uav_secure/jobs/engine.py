"""Hands out jobs, and keeps each result as soon as it arrives."""

import concurrent.futures
import functools
import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.files import write_whole
from uav_secure.jobs.places import Cluster, Place
from uav_secure.jobs.worker import REPORT_EVERY_S, ProgressFile, Values, attempt

RESULT = "result.npz"
FORMAT = 1
EVERY_CORE = Cluster()
# Called with the share of the work that is done, and a few words on where it stands.
Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Job:
    name: str
    """Unique, and fit to be a folder's name."""
    function: Callable[..., Values]
    """Returns a mapping. A `bytes` value becomes a file of that name, any other an array."""
    arguments: tuple[Any, ...] = ()
    cost: float = 1.0
    """Relative to the other jobs'. The dearest start first."""


class Results(Mapping[str, dict[str, Any]]):
    """The arrays of each job that succeeded, in the jobs' order, read from disk when asked for."""

    def __init__(self, folder: Path, names: Sequence[str], failures: dict[str, str]) -> None:
        self._folder, self.failures = folder, failures
        self._names = dict.fromkeys(name for name in names if name not in failures)

    def __getitem__(self, name: str) -> dict[str, Any]:
        if name not in self._names or (arrays := _read(self._folder / name)) is None:
            raise KeyError(name)
        return arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _read(folder: Path) -> dict[str, Any] | None:
    try:
        with np.load(folder / RESULT) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None
    return arrays if arrays.pop("format", None) == FORMAT else None


def _write(folder: Path, values: Values) -> None:
    arrays: dict[str, Any] = {"format": FORMAT}
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in values.items():
        if isinstance(value, bytes):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(folder / name, value)
        else:
            arrays[name] = value
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    write_whole(folder / RESULT, stream.getvalue())  # Last, as it marks the job done.


class _Ledger:
    def __init__(self, jobs: Sequence[Job], folder: Path, progress: Progress) -> None:
        self._folder, self._progress, self._count = folder, progress, len(jobs)
        undone = (job for job in jobs if _read(folder / job.name) is None)
        self.waiting = sorted(undone, key=lambda job: -job.cost)
        self.failures: dict[str, str] = {}
        self._total, self._left = sum(job.cost for job in jobs), len(self.waiting)
        self._cost_left = sum(job.cost for job in self.waiting)

    def close(self, job: Job, outcome: Values | str) -> None:
        if isinstance(outcome, str):
            self.failures[job.name] = outcome
        else:
            _write(self._folder / job.name, outcome)
        self._left, self._cost_left = self._left - 1, self._cost_left - job.cost

    def show(self, under_way: float = 0.0) -> None:
        done = 1 - (self._cost_left - under_way) / self._total if self._left else 1.0
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        self._progress(done, f"{self._count - self._left:,} of {self._count:,} jobs{failed}")

    def show_part(self, job: Job, share: float) -> None:
        self.show(job.cost * share)


def run_jobs(
    jobs: Sequence[Job],
    folder: Path,
    cluster: Cluster = EVERY_CORE,
    progress: Progress = lambda _done, _note: None,
) -> Results:
    """Keeps each job's values in `folder/NAME`, and skips the jobs whose values are there already.

    A job that raises, or whose process dies, is listed in the result's `failures` and stops no other.
    """
    ledger = _Ledger(jobs, folder, progress)
    if cluster.ray is None and min(cluster.local_lanes, len(jobs)) == 1:
        for job in ledger.waiting:
            listener = functools.partial(ledger.show_part, job)
            ledger.close(job, attempt(job.function, job.arguments, listener))
            ledger.show()
    elif ledger.waiting:
        with tempfile.TemporaryDirectory() as scratch, cluster.opened() as place:
            _share_out(ledger, place, Path(scratch))
    ledger.show()
    return Results(folder, [job.name for job in jobs], ledger.failures)


def _share_out(ledger: _Ledger, place: Place, scratch: Path) -> None:
    waiting, free = ledger.waiting[::-1], list(range(place.lanes))
    running: dict[concurrent.futures.Future[Values | str], tuple[int, Job, ProgressFile]] = {}
    while waiting or running:
        while waiting and free:
            lane, job = free.pop(), waiting.pop()
            note = ProgressFile(scratch / str(len(waiting)))
            running[place.start(lane, job.function, job.arguments, note)] = lane, job, note
        for future in concurrent.futures.wait(running, REPORT_EVERY_S, "FIRST_COMPLETED").done:
            lane, job, _ = running.pop(future)
            free.append(lane)
            error = future.exception()
            cause = " ".join(str(error).split())[:300]
            ledger.close(job, f"its worker failed: {cause}" if error else future.result())
        ledger.show(sum(job.cost * note.read() for _, job, note in running.values()))
