"""Runs some of a flight's nodes in this process: all of them when composed, or else one."""

import contextlib
import gc
import importlib
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.exiting import keep_until_exit
from uav_secure.nodes.base import BEAT_S, FlightNode
from uav_secure.nodes.feed import Feed
from uav_secure.nodes.graph import FAILURE_FILE, Flight, NodeSpec
from uav_secure.nodes.homecoming import Homecoming

# The longest that nodes may take to wind down, as a stopped flight must end within 10 s.
WIND_DOWN_S = 4.0
# `ros2 launch` may pass on a Ctrl-C that the terminal has already sent. So soon, it is the same one.
SAME_PRESS_S = 1.0
QUIET = "--ros-args", "--disable-stdout-logs"


class NodeHost:
    def __init__(
        self,
        flight: Flight,
        say: Callable[[str], None],
        progress: Callable[[float, str], None] = lambda _done, _note: None,
        shows_logs: bool = False,
    ) -> None:
        self.shows_logs = shows_logs
        self.flight, self.say, self.progress = flight, say, progress
        self.context = rclpy.Context()
        self.feeds: dict[str, Feed] = {}
        self.afterwards = contextlib.ExitStack()
        self.failure: str | None = None
        self.interrupted = False
        self._nodes: list[FlightNode] = []
        self._done = Future()
        self._ending, self._ending_beats = False, 0
        self._homecoming: Homecoming | None = None
        self._interrupted_at, self._at_once = 0.0, False

    def run(
        self, specs: Sequence[NodeSpec], domain: int | None, ros_args: Sequence[str] = ()
    ) -> None:
        """Returns when the flight is over, with every node closed."""
        no_signals = SignalHandlerOptions.NO
        rclpy.init(
            args=[*ros_args, *(() if self.shows_logs else QUIET)],
            context=self.context,
            domain_id=domain,
            signal_handler_options=no_signals,
        )
        executor = EventsExecutor(context=self.context)
        with self._catching_signals():
            try:
                for spec in specs:
                    if not (self.interrupted or self.failure):
                        self._start(spec, executor)
                if self._nodes and not self.failure:
                    first = self._nodes[0]
                    if self.flight.px4:
                        leads = any(spec.name == "recorder" for spec in specs)
                        self._homecoming = Homecoming(first, self.say if leads else None)
                    first.create_timer(BEAT_S, self._wind_down, clock=first.steady_clock)
                    # Else each full collection walks every object that the imports made.
                    gc.freeze()
                    while not self._done.done():
                        # With no time limit, some builds of this executor spin without ever running.
                        executor.spin_until_future_complete(self._done, timeout_sec=3600)
            finally:
                gc.unfreeze()
                for node in self._nodes:
                    self._close(node)
                executor.shutdown()
                keep_until_exit(self._last_node)
                for node in self._nodes:
                    node.destroy_node()
                self.context.try_shutdown()

    def finish(self) -> None:
        self._ending = True
        self._wind_down(beats=0)

    def node_failed(self, node: FlightNode, error: Exception) -> None:
        if node.spec.role == "agent" and len(self._nodes) > 1:
            node.event(f"its agent died: {self._cause(node.spec, error)}", "error")
        else:
            self._fail(node.spec, error)

    def _start(self, spec: NodeSpec, executor: rclpy.executors.Executor) -> None:
        module, factory = spec.factory.split(":")
        try:
            module = module[1:] if module.startswith("/") else f"uav_secure.nodes.{module}"
            node_class = getattr(importlib.import_module(module), factory)
            self._nodes.append(node_class(self, self.flight, spec))
            executor.add_node(self._nodes[-1])
        except Exception as error:
            self._fail(spec, error)

    def _close(self, node: FlightNode) -> None:
        try:
            node.close(self.interrupted)
        except Exception as error:
            self._fail(node.spec, error)

    def _last_node(self) -> Node | None:
        """A hidden node that keeps the DDS participant alive.

        Fast DDS 2.14 can spin for ever if it destroys one just as a peer leaves, and a flight's
        processes all leave together.
        """
        if not self._nodes:
            return None
        return Node(
            f"_leaving_{os.getpid()}",
            context=self.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )

    def _cause(self, spec: NodeSpec, error: Exception) -> str:
        if isinstance(error, RunFailure | BadInput | OSError):
            return str(error)
        log = self.flight.folder / "logs" / f"{spec.name}.log"
        with contextlib.suppress(OSError):
            log.write_text("".join(traceback.format_exception(error)))
        return f"{type(error).__name__}: {error} (see {log})"

    def _fail(self, spec: NodeSpec, error: Exception) -> None:
        self.failure = self.failure or f"{spec.name}: {self._cause(spec, error)}"
        if spec.role != "agent" or len(self._nodes) > 1:
            with (
                contextlib.suppress(OSError),
                (self.flight.folder / FAILURE_FILE).open("x") as note,
            ):
                note.write(self.failure)
        self.finish()

    def _bringing_home(self) -> bool:
        # `ros2 launch` also sends Ctrl-C's signal when a node has failed.
        if self._at_once or (self.flight.folder / FAILURE_FILE).exists():
            return False
        return bool(self._homecoming and self._homecoming.continues())

    def _wind_down(self, beats: int = 1) -> None:
        if self.interrupted and not self._ending:
            self._ending = not self._bringing_home()
        if not self._ending or self._done.done():
            return
        self._ending_beats += beats
        for node in self._nodes:
            node.ending = True
        settled = [node.wind_down() for node in self._nodes]
        if all(settled) or self._ending_beats * BEAT_S > WIND_DOWN_S:
            self._done.set_result(None)

    @contextlib.contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def note(signum: int, _frame: object) -> None:
            if not self.interrupted:
                self.interrupted, self._interrupted_at = True, time.monotonic()
            again = time.monotonic() - self._interrupted_at > SAME_PRESS_S
            # The other signals come from a system that will not wait for a landing.
            self._at_once |= again or signum != signal.SIGINT

        on_main_thread = threading.current_thread() is threading.main_thread()
        signums = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if on_main_thread else ()
        before = {signum: signal.signal(signum, note) for signum in signums}
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signums)
        try:
            yield
        finally:
            for signum, handler in before.items():
                signal.signal(signum, handler)
