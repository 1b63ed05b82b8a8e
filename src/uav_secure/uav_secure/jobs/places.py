"""Where jobs run. Each place has lanes, and a lane runs one job at a time."""

import contextlib
import functools
import importlib.util
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol

from uav_secure import plugins
from uav_secure.core.errors import BadInput
from uav_secure.core.processes import collect_seldom
from uav_secure.jobs.worker import ProgressFile, Values, attempt, attempt_remotely

MAX_WORKERS = 1024
CONNECT_S = 5.0
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Place(Protocol):
    lanes: int

    def start(
        self,
        lane: int,
        function: Callable[..., Values],
        arguments: tuple[Any, ...],
        progress: ProgressFile,
    ) -> "Future[Values | str]": ...

    def close(self) -> None:
        """Ends whatever is still running."""


@dataclass(frozen=True)
class Cluster:
    """By default, every core of this machine. Making one refuses a bad choice before any work."""

    workers: int | None = None
    ray: str | None = None
    """The HOST:PORT of a Ray cluster's head, of which this machine is a node."""

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise BadInput(f"--workers: use 1 to {MAX_WORKERS:,}")
        if self.ray is None:
            return
        if importlib.util.find_spec("ray") is None:
            raise BadInput("--ray: Ray is not installed; install this package's `ray` extra")
        host, _, port = self.ray.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise BadInput(f"--ray: write the head's address as HOST:PORT, not '{self.ray}'")
        try:  # Ray itself would go on trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_S).close()
        except OSError as error:
            remedy = "start a head with `ray start --head`"
            raise BadInput(f"--ray: nothing answers at {self.ray} ({error}); {remedy}") from None

    @property
    def local_lanes(self) -> int:
        import loky

        return self.workers or loky.cpu_count()

    @contextlib.contextmanager
    def opened(self) -> Iterator[Place]:
        place = _Ray(self.ray, self.workers) if self.ray else _Cores(self.local_lanes)
        with contextlib.closing(place):
            yield place

    @contextlib.contextmanager
    def kept_open(self) -> Iterator["Cluster"]:
        """The same cluster, whose workers start once for any number of `run_jobs` calls."""
        with contextlib.ExitStack() as stack:
            place = functools.cache(lambda: stack.enter_context(self.opened()))
            yield _KeptOpen(self.workers, self.ray, place)


@dataclass(frozen=True)
class _KeptOpen(Cluster):
    place: Callable[[], Place] | None = None

    @contextlib.contextmanager
    def opened(self) -> Iterator[Place]:
        assert self.place
        yield self.place()


def _serve_only(parent: int) -> None:
    """The parent alone answers Ctrl-C, and a worker does not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    threading.Thread(target=watch, daemon=True).start()


class _Cores:
    """A pool for each lane, since a worker that crashes takes its whole pool's jobs with it."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self._pools: dict[int, Any] = {}

    def start(
        self,
        lane: int,
        function: Callable[..., Values],
        arguments: tuple[Any, ...],
        progress: ProgressFile,
    ) -> "Future[Values | str]":
        import loky

        if lane in self._pools:
            with contextlib.suppress(loky.BrokenProcessPool):
                return self._pools[lane].submit(attempt, function, arguments, progress)
        self._pools[lane] = loky.ProcessPoolExecutor(
            1, env=ONE_THREAD, initializer=_serve_only, initargs=(os.getpid(),)
        )
        return self._pools[lane].submit(attempt, function, arguments, progress)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(kill_workers=True)


class _Ray:
    def __init__(self, address: str, workers: int | None) -> None:
        import ray

        self._ours = not ray.is_initialized()
        if self._ours:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError) as error:
                remedy = f"join this machine to it with `ray start --address {address}`"
                raise BadInput(f"--ray: {error}; {remedy}") from None
        self.lanes = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._remote = ray.remote(attempt_remotely)
        self._running: dict[int, Any] = {}

    def start(
        self,
        lane: int,
        function: Callable[..., Values],
        arguments: tuple[Any, ...],
        progress: ProgressFile,
    ) -> "Future[Values | str]":
        self._running[lane] = self._remote.remote(plugins.allowed(), function, arguments)
        return self._running[lane].future()

    def close(self) -> None:
        import ray

        for task in self._running.values():
            ray.cancel(task, force=True)
        if self._ours:
            ray.shutdown()
