"""Things that a mission shows in the world. They have no mass and block nothing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Prop:
    name: str
    kind: Literal["person", "fire", "flame"]
    """A `flame` is a short piece of a spreading fire's front."""
    colour: str
    position: tuple[float, float, float] | None = None
    """A person's feet or the highest point of a fire or a flame. None starts hidden."""
    radius_m: float = 0.0
