"""Things that a mission shows in the world. They have no mass and block nothing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Prop:
    name: str
    kind: Literal["person", "fire"]
    colour: str
    position: tuple[float, float, float] | None = None
    """A person's feet or a fire's highest point. None starts hidden."""
    radius_m: float = 0.0
