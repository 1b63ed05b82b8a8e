"""One aircraft's place in a flight."""

from dataclasses import dataclass

from uav_secure.flight.safety import Envelope
from uav_secure.schema import Point


@dataclass(frozen=True)
class Vehicle:
    name: str
    pad: Point
    start: tuple[float, float, float]
    """Where it is at slot 0."""
    envelope: Envelope
    """Its limits while its agent flies it."""
    colour: str
