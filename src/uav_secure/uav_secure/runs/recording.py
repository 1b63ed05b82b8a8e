"""flight.mcap, in the profile that rosbag2 and Foxglove read."""

from pathlib import Path

from mcap.writer import Writer

from uav_secure.runs.folder import RECORDING


class Recording:
    def __init__(self, folder: Path) -> None:
        self._file = (folder / RECORDING).open("xb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="uav_secure")
        self._schemas: dict[str, int] = {}

    def add_topic(self, topic: str, type_name: str, definition: str) -> int:
        if type_name not in self._schemas:
            schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
            self._schemas[type_name] = schema
        metadata = {"offered_qos_profiles": ""}
        return self._writer.register_channel(topic, "cdr", self._schemas[type_name], metadata)

    def write(self, channel: int, time_ns: int, data: bytes) -> None:
        self._writer.add_message(channel, time_ns, data, time_ns)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        with self._file:
            self._writer.finish()
