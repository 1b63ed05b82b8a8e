"""The server's process during a flight. The console's node starts it, and feeds it over a line."""

import asyncio
import itertools
import math
import select
import signal
import socket
import sys
import time
from typing import Any

from uav_secure.console.access import Role
from uav_secure.console.feed import SECOND_NS
from uav_secure.console.line import FAULT_VERBS, Answer, Briefing, Command, Line, Reply
from uav_secure.console.picture import TRAIL_S, Picture
from uav_secure.console.server import Request, Server, Source
from uav_secure.console.setting import checklist_of
from uav_secure.console.topics import STATE
from uav_secure.flight.orders import Order
from uav_secure.missions.display import Json
from uav_secure.runs.folder import REPORT, scenario_of

# A command lapses this long after the flight's data that it was given on. One held up by a bad link
# must not launch or land anything later. A hold is safe whenever it comes, if nothing overtook it.
LAPSES_S = 5.0
REPLY_PATIENCE_S = 5.0
POLL_S = 0.05
VERBS = ("start", *Order, *FAULT_VERBS, "watch", "swapped")


class LiveFlight(Source):
    def __init__(self, line: Line, briefing: Briefing) -> None:
        picture = Picture(scenario_of(briefing.folder), briefing.schemas)
        super().__init__(briefing.folder, picture, briefing.folder / "logs" / "camera.log")
        self._line, self._briefing = line, briefing
        self._numbers = itertools.count()
        self._replies: dict[int, asyncio.Future[Answer]] = {}
        self._heard_s, self._stopped, self._concluded = time.monotonic(), False, False

    def now_ns(self) -> int:
        return self.picture.feed.newest_ns

    def setting(self, role: Role) -> Json:
        return {"real": self._briefing.real}

    def status(self) -> Json:
        return {"silent_s": time.monotonic() - self._heard_s, "closed": self.over.is_set()}

    def has_ended(self) -> bool:
        return self._concluded

    async def conclude(self) -> None:
        """The report is the last thing that a flight writes."""
        while not (self._stopped or (self.folder / REPORT).exists()):
            await asyncio.sleep(POLL_S)
        self._concluded = True

    def stop(self) -> None:
        self._stopped = True
        self.over.set()

    def listen(self) -> None:
        self.take(self._line.receive())
        self._line.flush()
        if not self._line.open:
            asyncio.get_running_loop().remove_reader(self._line.socket)
            self.picture.read_slots(self.now_ns() + 1)
            self.over.set()

    def take(self, items: list[Any]) -> None:
        before_ns = self.now_ns()
        for item in items:
            if not isinstance(item, Reply):
                self.picture.take(item)
                # Other nodes may talk on while mission control, which takes the orders, stands still.
                if any(topic == STATE for topic, _, _ in item):
                    self._heard_s = time.monotonic()
            elif (reply := self._replies.get(item.number)) and not reply.done():
                reply.set_result(item.answer)
        if (now_ns := self.now_ns()) > before_ns:
            self.picture.read_slots(now_ns)
            if now_ns // SECOND_NS > before_ns // SECOND_NS:
                self.picture.feed.forget_before(now_ns - (TRAIL_S + 2) * SECOND_NS)

    async def obey(self, role: Role, request: Request) -> Answer:
        verb, argument = request.verb, request.argument
        given_s = min(request.given_s or request.seen_s, time.monotonic())
        expires_s = min(request.seen_s, self._heard_s) + LAPSES_S
        if verb == Order.HOLD:
            expires_s = math.inf
        refusal = self._refusal(role, request, expires_s)

        def command(verb: str, argument: str) -> Command:
            return Command(next(self._numbers), verb, argument, given_s, expires_s, refusal)

        if verb == "start":
            if not refusal:
                self._line.send(command("checklist", f"confirmed on the {role}'s link"))
            argument = ""
        elif verb == "watch" and not refusal:
            refusal, argument = self.watch(argument).text, argument or "no camera"
        if refusal or verb == "watch":
            # Only the record needs the flight, which may be standing still.
            self._line.send(command(verb, argument))
            return Answer(not refusal, refusal)
        return await self._ask(command(verb, argument))

    def _refusal(self, role: Role, request: Request, expires_s: float) -> str:
        if request.verb not in VERBS:
            return f"a flight takes only {', '.join(VERBS)}"
        if self.over.is_set():
            return "the flight is over"
        if request.verb in FAULT_VERBS and role != "instructor":
            return f"only the instructor's link can {request.verb} a fault"
        if (late_s := time.monotonic() - expires_s) > 0:
            return f"it was given on a picture that is {late_s + LAPSES_S:.0f} s out of date"
        if request.verb == "start" and request.argument.split("\n") != checklist_of(self.picture):
            return "the pre-flight checklist is not complete"
        return ""

    async def _ask(self, command: Command) -> Answer:
        self._replies[command.number] = reply = asyncio.get_running_loop().create_future()
        self._line.send(command)
        try:
            return await asyncio.wait_for(reply, REPLY_PATIENCE_S)
        except TimeoutError:
            return Answer(False, "the flight has not answered; see the log for whether it obeyed")
        finally:
            del self._replies[command.number]


async def serve(line: Line, listener: socket.socket) -> None:
    items: list[Any] = []
    while line.open and not items:
        select.select([line.socket], [], [])
        items = line.receive()
    briefing, *early = items
    flight, loop = LiveFlight(line, briefing), asyncio.get_running_loop()
    flight.take(early)
    loop.add_reader(line.socket, flight.listen)
    # The node closes the line first, so its last messages are read before we go.
    loop.add_signal_handler(signal.SIGTERM, flight.stop)
    await Server(flight, listener, briefing.tokens).serve(ready=lambda: line.send("ready"))


if __name__ == "__main__":
    to_node, to_browsers = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    asyncio.run(serve(Line(to_node), to_browsers))
