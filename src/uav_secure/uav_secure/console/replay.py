"""A recorded flight on the console. All who watch share one playhead, as in a debriefing."""

import asyncio
import math
import tempfile
import time
from collections.abc import Callable, Collection
from pathlib import Path

from uav_secure.console.access import Role, Tokens, invitation, listening_socket
from uav_secure.console.feed import SECOND_NS
from uav_secure.console.line import Answer, Message, Schemas
from uav_secure.console.picture import Picture
from uav_secure.console.server import Request, Server, Source
from uav_secure.console.topics import STATE, all_topics, display_of
from uav_secure.core.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.missions.display import Json
from uav_secure.runs.folder import RECORDING
from uav_secure.runs.recording import is_closed, recorded_messages
from uav_secure.scenario.base import Scenario

SLOWEST, FASTEST = 0.1, 100.0
MOST_MOMENTS = 500


def read_recording(file: Path, topics: Collection[str]) -> tuple[Schemas, list[Message], bool]:
    """Also says whether it is whole. That of a flight that was killed is read as far as it goes."""
    schemas, messages = {}, []
    with file.open("rb") as stream:
        for topic, time_ns, data in recorded_messages(stream):
            if topic.name in topics:
                schemas[topic.name] = topic.type_name, topic.definition
                messages.append((topic.name, time_ns, data))
        return schemas, messages, is_closed(file) and not stream.read(1)


class Replay(Source):
    def __init__(self, folder: Path, scenario: Scenario, log: Path) -> None:
        names = [vehicle.name for vehicle in mission_of(scenario).vehicles(scenario)]
        file, topics = folder / RECORDING, all_topics(display_of(scenario, names))
        schemas, messages, self.whole = read_recording(file, topics)
        if not any(topic == STATE for topic, _, _ in messages):
            cause = "holds no flight" if self.whole else "is damaged, or ends before the first tick"
            raise BadInput(f"{file}: {cause}")
        super().__init__(folder, Picture(scenario, schemas), log)
        self.picture.take(messages)
        self.picture.read_slots(math.inf)
        self.length_s = self.picture.feed.newest_ns / SECOND_NS
        self._from_s, self._since_s, self._speed, self._playing = 0.0, 0.0, 1.0, False

    def _now_s(self) -> float:
        played_s = (time.monotonic() - self._since_s) * self._speed * self._playing
        return min(self._from_s + played_s, self.length_s)

    def now_ns(self) -> int:
        return round(self._now_s() * SECOND_NS)

    def setting(self, role: Role) -> Json:
        notable = [
            event
            for event in self.picture.events[role].items
            if event["level"] != "info" or event["source"] in ("mission", "operator", "faults")
        ]
        return {"replay": {"length_s": self.length_s, "moments": notable[:MOST_MOMENTS]}}

    def status(self) -> Json:
        return {"playing": self._playing and self._now_s() < self.length_s, "speed": self._speed}

    def has_ended(self) -> bool:
        return self._now_s() >= self.length_s

    async def obey(self, role: Role, request: Request) -> Answer:
        verb, playing = request.verb, self.status()["playing"]
        if verb == "watch":
            return self.watch(request.argument)
        if verb not in ("play", "pause", "seek", "speed"):
            return Answer(False, "this is a recording; it takes play, pause, seek, speed and watch")
        self._from_s, self._since_s, self._playing = self._now_s(), time.monotonic(), playing
        if verb in ("play", "pause"):
            self._playing = verb == "play"
            if self._playing and self._from_s >= self.length_s:
                self._seek(0.0)
            return Answer(True)
        try:
            number = float(request.argument)
        except ValueError:
            number = math.nan
        if math.isnan(number):
            return Answer(False, f"{verb} needs a number")
        if verb == "seek":
            self._seek(min(max(number, 0.0), self.length_s))
        else:
            self._speed = min(max(number, SLOWEST), FASTEST)
        return Answer(True)

    def _seek(self, time_s: float) -> None:
        self._from_s = time_s
        self.filming.cut()


def replay(folder: Path, scenario: Scenario, listen: str, say: Callable[[str], None]) -> None:
    """Serves until interrupted. It writes nothing into the run folder."""
    with listening_socket(listen) as listener, tempfile.TemporaryDirectory() as logs:
        source, tokens = Replay(folder, scenario, Path(logs) / "camera.log"), Tokens.new()

        def invite() -> None:
            if not source.whole:
                say(f"The recording is cut short or damaged after {source.length_s:.1f} s.")
            for line in [*invitation(listener, tokens), "Ctrl-C ends the replay."]:
                say(line)

        asyncio.run(Server(source, listener, tokens).serve(invite))
