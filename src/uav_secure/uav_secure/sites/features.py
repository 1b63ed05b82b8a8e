"""Things that a crew's map shows."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin

# A straight line of `map` bends in degrees, so long ones get more corners.
LONGEST_EDGE_M = 500.0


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


def on_earth(shape: shapely.Geometry, origin: Origin) -> shapely.Geometry:
    """A shape of `map` in WGS 84 longitude and latitude. A third coordinate is kept."""

    def in_degrees(points: Floats) -> Floats:
        latitudes, longitudes = to_geodetic(origin, points[:, 0], points[:, 1])
        return np.column_stack([longitudes.round(7), latitudes.round(7), points[:, 2:].round(2)])

    if not shape.has_z:
        shape = shapely.orient_polygons(shape.segmentize(LONGEST_EDGE_M))
    return shapely.transform(shape, in_degrees, include_z=None)
