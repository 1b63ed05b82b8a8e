"""One aircraft's place in a flight."""

from dataclasses import dataclass

from uav_secure.core.schema import Point

# The height of a landed vehicle's centre.
REST_HEIGHT_M = 0.08


@dataclass(frozen=True)
class Envelope:
    """What a vehicle's agent may ask for. Heights are above the ground, and equal ones hold it there."""

    lowest_m: float
    highest_m: float
    speed_mps: float
    """Horizontal."""
    power_dbm: float | None = None
    """The most that its radio may send. None if it has no transmitter."""


@dataclass(frozen=True)
class Vehicle:
    name: str
    pad: Point
    start: tuple[float, float, float]
    """Where it is at slot 0, in `map`."""
    envelope: Envelope
    colour: str
