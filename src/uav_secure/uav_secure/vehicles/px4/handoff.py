"""How a vehicle's link gives its autopilot's sensor line to Gazebo, which is another process."""

import hashlib
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uav_secure.sites.site import Origin


@dataclass(frozen=True)
class BridgePlan:
    meeting_place: str
    origin: Origin
    seed: int
    speed: float | None
    """Times the wall clock; None keeps step with the nodes."""


def meeting_place(run: Path) -> str:
    return "\0uav_secure-bridge-" + hashlib.sha256(bytes(run.resolve())).hexdigest()[:32]


def offer(place: str, vehicle: str, descriptors: Sequence[int]) -> bool:
    """False while Gazebo is still loading."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        try:
            line.connect(place)
        except ConnectionRefusedError:
            return False
        socket.send_fds(line, [vehicle.encode()], descriptors)
    return True


class Reception:
    def __init__(self, place: str) -> None:
        self._line = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._line.bind(place)
        self._line.setblocking(False)

    def take(self) -> tuple[str, list[int]] | None:
        try:
            vehicle, descriptors, _, _ = socket.recv_fds(self._line, 256, 2)
        except BlockingIOError:
            return None
        return vehicle.decode(), descriptors
