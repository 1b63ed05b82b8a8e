"""Who can reach the console: its address, its tokens and the origin of a request."""

import importlib.util
import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass
from typing import Literal, Self

from uav_secure.core.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.scenario.base import Scenario

Role = Literal["crew", "instructor"]
LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?:(?:\[(?P<v6>[^\]]+)\]|(?P<host>[\w.-]+)):)?(?P<port>[0-9]{1,5})")


@dataclass(frozen=True)
class Tokens:
    crew: str
    instructor: str

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.token_hex(16), secrets.token_hex(16))

    def role_of(self, token: str) -> Role | None:
        given = token.encode(errors="replace")
        if secrets.compare_digest(given, self.instructor.encode()):
            return "instructor"
        return "crew" if secrets.compare_digest(given, self.crew.encode()) else None


def listening_socket(listen: str) -> socket.socket:
    """`listen` is `[HOST:]PORT`, or empty for a free port on loopback."""
    parts = _ADDRESS.fullmatch(listen.strip() or "0")
    if not parts or int(parts["port"]) > 65535:
        raise BadInput(f"listen: got '{listen}'; use PORT or HOST:PORT, such as 127.0.0.1:8765")
    address = parts["v6"] or parts["host"] or LOOPBACK, int(parts["port"])
    try:
        return socket.create_server(
            address, family=socket.AF_INET6 if parts["v6"] else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise BadInput(f"listen: cannot listen on {listen}: {cause}") from None


def require_console(scenario: Scenario, listen: str) -> None:
    """Refuses a console that could not be served, before anything starts."""
    for module in ("aiohttp", "rosbags"):
        if not importlib.util.find_spec(module):
            raise BadInput(f"the console needs {module}; install the console extra, or use ./run")
    mission = mission_of(scenario)
    mission.require(mission.display, "display")
    listening_socket(listen).close()


def invitation(listener: socket.socket, tokens: Tokens) -> list[str]:
    """The links to print. A token is in the fragment, which browsers keep out of requests."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_unspecified:
        host = socket.gethostname()
    elif address.version == 6:
        host = f"[{host}]"
    lines = [
        f"Crew's console:       http://{host}:{port}/#{tokens.crew}",
        f"Instructor's console: http://{host}:{port}/#{tokens.instructor}",
    ]
    if not address.is_loopback:
        lines.append(
            "The console is open to the network, unencrypted: whoever has a link commands."
        )
    return lines


def is_own_origin(origin: str | None, host: str) -> bool:
    """Browsers always name the page that opens a WebSocket. A script names none."""
    return origin is None or origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


def is_loopback_name(host: str) -> bool:
    """A page elsewhere can point a name of its own at 127.0.0.1, but cannot have one of these."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
