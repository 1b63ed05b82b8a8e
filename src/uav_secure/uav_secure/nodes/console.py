"""The console's node. It only relays: the page is served by a process that may stall or die."""

import contextlib
import math
import subprocess
import sys
import time
from collections import deque
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from uav_secure.console.access import Tokens, invitation, listening_socket
from uav_secure.console.line import FAULT_VERBS, Answer, Briefing, Command, Line, Message, Reply
from uav_secure.console.topics import EVENTS, all_topics, display_of
from uav_secure.core.errors import RunFailure
from uav_secure.core.processes import Child
from uav_secure.flight.orders import TOO_LATE, Order
from uav_secure.nodes import wire
from uav_secure.nodes.base import BEAT_S, FlightNode, Host
from uav_secure.nodes.graph import SWAPPED, Flight, NodeSpec
from uav_secure_msgs.srv import Inject, Withdraw
from uav_secure_msgs.srv import Order as OrderService

# How long an operator's command may lie unread.
POLL_S = 0.02
RESTARTS = 3
# Under `ros2 launch` the report is written by another process, which may have only just begun it.
REPORT_PATIENCE_S = 5.0
# For a server that is started again.
EVENTS_KEPT = 1000


def _request_of(command: Command) -> Any:
    if command.verb == "start":
        return Trigger.Request()
    if command.verb == "inject":
        return Inject.Request(fault=command.argument)
    if command.verb == "withdraw":
        return Withdraw.Request(name=command.argument)
    # Mission control may be a process of its own, and as late as any link.
    expires_s = command.expires_s if math.isfinite(command.expires_s) else 0.0
    return OrderService.Request(
        vehicle=command.argument, given_s=command.given_s, expires_s=expires_s
    )


class ConsoleNode(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        # The port and the tokens are the node's, so that links outlive a server that dies.
        self._socket, self._tokens = listening_socket(flight.options.listen), Tokens.new()
        topics = sorted(all_topics(display_of(self.scenario, flight.names)) & set(flight.topics))
        types = {topic: flight.topics[topic].type for topic in topics}
        schemas = {topic: (name, wire.definition(name)) for topic, name in types.items()}
        self._briefing = Briefing(flight.folder, self._tokens, schemas, flight.real)
        self._servers, self._invited, self._last_beats = 0, False, 0
        self._heard: list[Message] = []
        self._log: deque[Message] = deque(maxlen=EVENTS_KEPT)
        self._start_server()
        for topic in topics:
            self.listen(topic, partial(self._relay, topic))
        self._services_by_verb: dict[str, Any] = {
            "start": self.client("/mission/start", Trigger),
            "inject": self.client("/mission/inject", Inject),
            "withdraw": self.client("/mission/withdraw", Withdraw),
            "swapped": self.client(SWAPPED, OrderService),
            **{o.value: self.client(f"/mission/{o}", OrderService) for o in Order},
        }
        self.every(POLL_S, self._exchange)
        self.every(5 * BEAT_S, self._watch_server)

    def _start_server(self) -> None:
        self._line, theirs = Line.pair()
        with theirs:
            shared = [theirs.fileno(), self._socket.fileno()]
            command = [sys.executable, "-m", "uav_secure.console.live", *shared]
            log = self.flight.folder / "logs" / "console.log"
            self._server = Child(command, log, pass_fds=shared)
        self._line.send(self._briefing)
        self._heard = list(self._log)
        self._servers += 1

    def _relay(self, topic: str, time_ns: int, data: bytes) -> None:
        self.now_ns = max(self.now_ns, time_ns)
        self._heard.append((topic, time_ns, data))
        if topic == EVENTS:
            self._log.append(self._heard[-1])

    def _exchange(self) -> None:
        for item in self._line.receive():
            if isinstance(item, Command):
                self._obey(item)
            elif not self._invited:  # The server is up.
                self._invited = True
                for line in invitation(self._socket, self._tokens):
                    self.host.say(line)
        self._pass_on()

    def _pass_on(self) -> None:
        heard, self._heard = self._heard, []
        if heard and not self._line.clogged:
            self._line.send(heard)
        self._line.flush()

    def _obey(self, command: Command) -> None:
        client = self._services_by_verb.get(command.verb)
        if command.refusal:
            self._answer(command, False, command.refusal)
        elif client is None:
            self._record(command, f"{command.verb}: {command.argument}")
            self._answer(command, True, "")
        elif time.monotonic() > command.expires_s:
            self._answer(command, False, TOO_LATE)
        elif not client.service_is_ready():
            self._answer(command, False, f"nothing serves {client.srv_name}")
        else:
            answered = self.shielded(partial(self._on_response, command))
            client.call_async(_request_of(command)).add_done_callback(answered)

    def _on_response(self, command: Command, future: Any) -> None:
        response = future.result()
        partly = response.success and bool(getattr(response, "refused", ()))
        self._answer(command, response.success, response.message, partly)

    def _answer(self, command: Command, success: bool, text: str, partly: bool = False) -> None:
        # A service records what it accepts.
        if not success:
            asked = f"{command.verb} {command.argument}".strip()
            self._record(command, f"refused: {asked} ({text})", "warning")
        self._line.send(Reply(command.number, Answer(success, text, partly)))

    def _record(self, command: Command, text: str, level: str = "info") -> None:
        self.event(text, level, "faults" if command.verb in FAULT_VERBS else "operator")

    def _watch_server(self) -> None:
        if self._server.process.poll() is None or self._servers > RESTARTS + 1:
            return
        self._line.close()
        if not self._invited:
            raise RunFailure(f"its server did not start: {self._server.last_words()}")
        if self._servers <= RESTARTS:
            self.event(f"its server died and is starting again (see {self._server.log})", "warning")
            self._start_server()
        else:
            self._servers += 1
            self._socket.close()
            self.event("its server keeps dying; the flight goes on without a console", "error")

    def wind_down(self) -> bool:
        """Stays for a beat, to hear the flight's last messages."""
        self._last_beats += 1
        return self._last_beats > 2

    def close(self, interrupted: bool) -> None:
        self._pass_on()
        self._line.close()
        self._socket.close()
        self.host.afterwards.callback(self._dismiss_server)

    def _dismiss_server(self) -> None:
        """It leaves by itself once it has handed the report to the open pages."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._server.process.wait(REPORT_PATIENCE_S)
        self._server.stop()
