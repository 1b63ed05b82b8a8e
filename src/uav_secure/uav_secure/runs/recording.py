"""flight.mcap, in the profile that rosbag2 and Foxglove read."""

import contextlib
import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import yaml
from mcap.exceptions import McapError
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer
from zstandard import ZstdError

from uav_secure.runs.folder import RECORDING

# The writer is quicker in a tight loop than when it is called between other work.
BATCH = 100
# In rosbag2's terms, what our publishers offer: the last 20 (1), reliable (1) and transient local (1).
# Without it, a message that was sent once would never reach a subscriber who joins a playback.
_UNLIMITED = {"sec": 9223372036, "nsec": 854775807}
OFFERED_QOS = yaml.safe_dump(
    [
        {"history": 1, "depth": 20, "reliability": 1, "durability": 1, "liveliness": 1}
        | {key: dict(_UNLIMITED) for key in ("deadline", "lifespan", "liveliness_lease_duration")}
        | {"avoid_ros_namespace_conventions": False}
    ]
)


class Recording:
    def __init__(self, file: Path) -> None:
        self._file = file.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)  # Tells `mend` that the flight goes on.
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="uav_secure")
        self._schemas: dict[str, int] = {}
        self._waiting: list[tuple[int, int, bytes, int]] = []

    def add_topic(self, topic: str, type_name: str, definition: str) -> int:
        if type_name not in self._schemas:
            schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
            self._schemas[type_name] = schema
        metadata = {"offered_qos_profiles": OFFERED_QOS}
        return self._writer.register_channel(topic, "cdr", self._schemas[type_name], metadata)

    def write(self, channel: int, time_ns: int, data: bytes) -> None:
        self._waiting.append((channel, time_ns, data, time_ns))
        if len(self._waiting) >= BATCH:
            self._add_waiting()

    def _add_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for message in waiting:
            self._writer.add_message(*message)

    def flush(self) -> None:
        self._add_waiting()
        self._writer.flush()

    def close(self) -> None:
        with self._file:
            self._add_waiting()
            self._writer.finish()


class RecordedTopic(NamedTuple):
    name: str
    type_name: str
    definition: str


def recorded_messages(stream: BinaryIO) -> Iterator[tuple[RecordedTopic, int, bytes]]:
    """Each one's topic, time and bytes. A recording that was cut short is read as far as it goes."""
    schemas: dict[int, Schema] = {}
    topics: dict[int, RecordedTopic] = {}
    with contextlib.suppress(McapError, ZstdError, struct.error, UnicodeError):
        for record in StreamReader(stream).records:
            if isinstance(record, Message):
                yield topics[record.channel_id], record.log_time, record.data
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                schema = schemas[record.schema_id]
                topics[record.id] = RecordedTopic(record.topic, schema.name, schema.data.decode())


def is_closed(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(len(MCAP0_MAGIC), stream.seek(0, os.SEEK_END) - len(MCAP0_MAGIC)))
        return stream.read() == MCAP0_MAGIC


def mend(folder: Path) -> None:
    """Gives a killed flight's recording the index that other readers need. The original is kept."""
    file, draft = folder / RECORDING, folder / f".{RECORDING}.part"
    if not file.exists() or is_closed(file):
        return
    with file.open("rb") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        draft.unlink(missing_ok=True)
        try:
            mended, channels = Recording(draft), {}
            for topic, time_ns, data in recorded_messages(stream):
                if topic.name not in channels:
                    channels[topic.name] = mended.add_topic(*topic)
                mended.write(channels[topic.name], time_ns, data)
            mended.close()
            file.replace(folder / f"{RECORDING}.cut")
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
