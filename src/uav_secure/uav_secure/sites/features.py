"""Things that a crew's map shows."""

import math
from dataclasses import dataclass

import shapely


@dataclass(frozen=True)
class Feature:
    layer: str
    """Such as `pads`, `fences` or `fire`."""
    name: str
    shape: shapely.Geometry
    """Points, lines or polygons in `map`. A third coordinate is a height above the ground."""
    colour: str
    from_s: float = -math.inf
    """When it is there, from the start of slot 0."""
    until_s: float = math.inf
    keep_out: bool = False
    """No aircraft may fly over it while it is there."""
