"""What every node of a flight shares: declared topics and parameters, the roll call and lockstep ticks."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Protocol

from rcl_interfaces.msg import SetParametersResult
from rclpy.client import Client
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from rclpy.timer import Timer

from uav_secure.nodes import wire
from uav_secure.nodes.feed import Feed, Listener
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import Inbox
from uav_secure.nodes.parameters import Fixed, Tunable, refusal

BEAT_S = 0.1
# A PX4 link's last event, for which the recorder waits.
FAREWELL = "done with its autopilot"


class Host(Protocol):
    """The process that a node runs in."""

    context: Any
    shows_logs: bool
    """Whether what the nodes log is on the user's screen, as well as on /rosout and in logs/."""
    feeds: dict[str, Feed]
    """By topic, the subscriptions that its nodes share."""
    afterwards: ExitStack
    """Closed after the nodes, and after the report if this process writes it."""

    def node_failed(self, node: "FlightNode", error: Exception) -> None: ...

    def finish(self) -> None: ...

    def say(self, line: str) -> None: ...

    def progress(self, done: float, note: str) -> None: ...


class Outlet:
    """A publisher and the one message that it fills in and sends, as making messages is slow."""

    def __init__(self, node: Node, topic: str, message_type: type) -> None:
        self._publisher = node.create_publisher(message_type, wire.relative(topic), wire.PUBLISHING)
        self.message: Any = message_type()
        header = getattr(self.message, "header", None)
        self._stamp = header.stamp if header else getattr(self.message, "clock", None)
        if header:
            header.frame_id = wire.FRAME
        self._contents: object = None
        self._data = b""

    def share(self, other: "Outlet") -> None:
        """Sends the other's message from now on."""
        self.message, self._stamp = other.message, other._stamp

    def send(self, time_ns: int) -> None:
        if self._stamp is not None:
            self._stamp.sec, self._stamp.nanosec = divmod(time_ns, wire.SECOND_NS)
        self._publisher.publish(self.message)

    def repeat(self, time_ns: int, contents: object) -> None:
        """`send`, for a stamped message that changes only when `contents` does.

        The message is converted only then, which saves a quarter of the cost of sending a small one.
        It must hold no `float64[]`: for an empty one, rclpy leaves bytes at the end that readers refuse.
        """
        if not self._data or contents != self._contents:
            self._contents, self._data = contents, serialize_message(self.message)
        self._publisher.publish(wire.restamped(self._data, time_ns))


class FlightNode(Node):
    """Runs `on_tick` for each stamp of its driving topic, once every awaited topic has reached it.

    A result therefore never depends on the order in which messages arrive. Its methods take
    names as the graph declares them, such as /alice/odom, and put them in the node's namespace.
    """

    patience_s = 2.0

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        # Every computer has a recorder.
        uav = flight.options.uav
        name = f"{uav}_{spec.name}" if uav and not spec.vehicle else spec.name
        super().__init__(name, context=host.context, namespace=flight.options.namespace)
        self.host, self.flight, self.spec, self.scenario = host, flight, spec, flight.scenario
        self.now_ns, self.alive, self.ending = 0, True, False
        # A companion computer may set its date in flight, which would stall the system clock's timers.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._ticks: deque[int] = deque()
        self._awaited: list[Inbox] = []
        self._unmatched: list[Any] | None = []
        self._waited_beats = 0
        self._declared: dict[str, Fixed | Tunable] = {
            "use_sim_time": Fixed("", "its ticks follow the flight's clock whatever this says")
        }
        self._roll_call, self._events = (
            self.outlet("/mission/roll_call"),
            self.outlet("/mission/events"),
        )
        self.every(BEAT_S, self._beat)

    def on_tick(self, now_ns: int) -> None:
        """For nodes that have a driving inbox or call `expect_tick`."""

    def on_absent(self, inbox: Inbox) -> None:
        """An awaited topic missed a tick, which now goes on without it."""

    def wind_down(self) -> bool:
        """The flight is ending. Called at each beat, with ROS still running, until it is true."""
        return True

    def close(self, interrupted: bool) -> None:
        """The flight is over."""

    def outlet(self, topic: str) -> Outlet:
        return Outlet(self, topic, wire.message_class(self.flight.topics[topic].type))

    def event(self, text: str, level: str = "info", source: str | None = None) -> None:
        message = self._events.message
        message.level, message.source, message.text = level, source or self.spec.name, text
        self._events.send(self.now_ns)
        line = text if message.source == self.spec.name else f"{message.source}: {text}"
        # rclpy allows a line of code only one severity.
        if level == "error":
            self.get_logger().error(line)
        elif level == "warning":
            self.get_logger().warning(line)
        else:
            self.get_logger().info(line)

    def parameter(self, name: str, value: float | str | list[str], kind: Fixed | Tunable) -> None:
        """Declares a ROS parameter. A value from a launch file is treated as a change in flight."""
        self._declared[name] = kind
        value = float(value) if isinstance(kind, Tunable) else value  # type: ignore[arg-type]
        self.declare_parameter(name, value, kind.descriptor(), ignore_override=True)
        if given := self._parameter_overrides.get(name):
            self.set_parameters_atomically([given])

    def set_parameters_atomically(self, parameter_list: list[Parameter]) -> SetParametersResult:
        """What `ros2 param set` calls. Each change, and each refusal, becomes an event."""
        changes = [
            asked
            for asked in parameter_list
            if asked.name not in self._declared
            or asked.value != self.get_parameter(asked.name).value
        ]
        for asked in changes:
            if why := refusal(self._declared.get(asked.name), asked):
                text = f"refused: set {self.get_name()}'s {asked.name} ({why})"
                self.event(text, "warning", "operator")
                return SetParametersResult(successful=False, reason=why)
        changes = [Parameter(asked.name, value=float(asked.value)) for asked in changes]
        for change in changes:
            kind, before = self._declared[change.name], self.get_parameter(change.name).value
            assert isinstance(kind, Tunable)
            kind.apply(change.value)
            text = f"set {self.get_name()}'s {change.name} from {before:g} to {change.value:g}"
            self.event(text, source="operator")
        return super().set_parameters_atomically(changes)

    def shielded(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        """An exception ends this node alone, as it would if the node had its own process."""

        def call(*arguments: Any) -> None:
            if self.alive:
                try:
                    callback(*arguments)
                except Exception as error:
                    self.die(error)

        return call

    def die(self, error: Exception) -> None:
        self.alive = False
        self.host.node_failed(self, error)

    def every(self, period_s: float, callback: Callable[[], None]) -> Timer:
        """On the wall clock."""
        return self.create_timer(period_s, self.shielded(callback), clock=self.steady_clock)

    def at_tunable_rate(self, rate_hz: float, callback: Callable[[], None]) -> None:
        """On the wall clock, as often as the parameter `rate_hz` says."""
        timer = self.every(1 / rate_hz, callback)

        def pace(rate_hz: float) -> None:
            nonlocal timer
            self.destroy_timer(timer)
            timer = self.every(1 / rate_hz, callback)

        meaning = "How often it publishes, on the wall clock"
        self.parameter("rate_hz", rate_hz, Tunable(meaning, 0.1, 10, pace))

    def serve(self, service: str, service_type: type, answer: Callable[[Any, Any], Any]) -> None:
        self.create_service(service_type, wire.relative(service), answer)

    def client(self, service: str, service_type: type) -> Client:
        return self.create_client(service_type, wire.relative(service))

    def subscribe(self, topic: str, callback: Callable[[Any], None]) -> None:
        """`callback` gets each message, decoded."""
        self._subscribe(topic, self.shielded(callback), raw=False)

    def listen(self, topic: str, listener: Listener) -> None:
        """`listener` gets each message's time in ns, and its bytes.

        Taking a message from the middleware costs more than most nodes spend on it. So in a
        flight that runs flat out, the nodes of a process share one subscription to each topic.
        """
        feeds = self.host.feeds if self.flight.options.speed == "max" else {}
        name = self.resolve_topic_name(wire.relative(topic))
        if name not in feeds:
            feeds[name] = Feed(self._stamp_reader(topic))
            self._subscribe(topic, feeds[name].deliver, raw=True)
        feeds[name].listeners.append((self, listener))

    def _subscribe(self, topic: str, callback: Callable[[Any], None], raw: bool) -> None:
        subscription = self.create_subscription(
            wire.message_class(self.flight.topics[topic].type),
            wire.relative(topic),
            callback,
            wire.FROM_ANYONE if self.flight.is_external(topic) else wire.SUBSCRIBING,
            raw=raw,
        )
        if self.flight.is_local(topic) and self._unmatched is not None:
            self._unmatched.append(subscription)

    def _stamp_reader(self, topic: str) -> Callable[[bytes], int] | None:
        """From a serialised message to its time in ns. None for one with no stamp, or a user's.

        Only what our own nodes send in a simulated flight is read in place; rclpy reads the rest.
        """
        declared = self.flight.topics[topic]
        kind = wire.message_class(declared.type)
        if self.flight.is_external(topic) or not (hasattr(kind, "header") or topic == "/clock"):
            return None
        if declared.publisher and not self.flight.real:
            return wire.stamp_of
        return lambda data: wire.time_of(wire.decoded(data, kind))

    def inbox(self, topic: str, awaited: bool = False, driving: bool = False) -> Inbox:
        """A user's node is never awaited, and its messages count from when they arrive."""
        inbox = Inbox(topic, wire.message_class(self.flight.topics[topic].type))
        awaited = awaited and not self.flight.is_external(topic)
        if awaited:
            self._awaited.append(inbox)

        def receive(stamp_ns: int, data: bytes) -> None:
            inbox.add(stamp_ns, data)
            if inbox.absent and stamp_ns >= self.now_ns:
                inbox.absent = False
            if driving:
                self._ticks.append(stamp_ns)
            if self._ticks:
                self.run_ticks()

        self.listen(topic, receive if awaited or driving else inbox.add)
        return inbox

    def expect_tick(self, time_ns: int) -> None:
        self._ticks.append(time_ns)

    def run_ticks(self) -> None:
        while self._ticks:
            due_ns = self._ticks[0]
            for inbox in self._awaited:
                if inbox.newest_ns < due_ns and not inbox.absent:
                    return
            self.now_ns, self._waited_beats = self._ticks.popleft(), 0
            self.on_tick(due_ns)

    def _beat(self) -> None:
        if self._unmatched is not None:
            self._unmatched = [s for s in self._unmatched if not s.get_publisher_count()]
            if not self._unmatched:
                self._unmatched, self._roll_call.message.data = None, self.get_name()
                self._roll_call.send(0)
        # Beats are counted, not seconds, so that a suspended flight resumes without timing out.
        self._waited_beats += bool(self._ticks)
        if self._ticks and self._waited_beats * BEAT_S > self.patience_s:
            for inbox in self._awaited:
                if inbox.newest_ns < self._ticks[0] and not inbox.absent:
                    inbox.absent = True
                    self.on_absent(inbox)
            self.run_ticks()
