"""How a scenario is to be flown: flight.json in its run folder."""

from typing import Annotated, Literal

from pydantic import Field

from uav_secure.core.schema import Section

OPTIONS_FILE = "flight.json"
# Times real time.
SLOWEST, FASTEST = 0.01, 1000.0
NAMESPACE = r"^/?([A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$"


class FlightOptions(Section):
    format: Literal[1] = 1
    vehicles: Literal["gazebo", "kinematic", "px4"] = "gazebo"
    speed: Annotated[float, Field(ge=SLOWEST, le=FASTEST)] | Literal["max"] = "max"
    gui: bool = False
    external: tuple[str, ...] = ()
    lan: bool = False
    namespace: Annotated[str, Field(pattern=NAMESPACE, max_length=100)] = ""
    """Of every node, topic and service."""
    wait: bool = False
    """Take-off waits for /mission/start, as it always does with real aircraft."""
    console: bool = False
    listen: str = ""
    """[HOST:]PORT of the console. Empty is a free port on loopback."""
    autopilots: tuple[str, ...] = ()
    """`NAME=SOURCE` for one vehicle, and a bare `SOURCE` for the rest."""
    qgc: str | None = None
    """HOST:PORT of a ground station, to which every autopilot's MAVLink is forwarded."""
    uav: str | None = None
    """This computer is that vehicle's companion."""
    remote: tuple[str, ...] = ()
    """Vehicles whose nodes run on their companion computers."""
