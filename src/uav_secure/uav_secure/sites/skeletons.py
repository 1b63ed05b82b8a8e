"""What a camera sees of a thin obstacle: struts, wires and blades inside its prism."""

import math

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.sites.site import Building

WHITE, RED, STEEL, CABLE = "#f2f2f0", "#c8402f", "#8a8f96", "#26282b"
# The radius of a shaft over its height, for kinds that are not slender.
STOUT = {"tower": 0.08, "communications tower": 0.04, "chimney": 0.04, "cooling tower": 0.3}
STOUT |= {"water tower": 0.15, "silo": 0.2, "tank": 0.6, "gasometer": 0.35, "monument": 0.08}
WIRE_RADIUS_M = 0.12

Place = tuple[float, float, float]


def _strut(start: Place, end: Place, radius_m: float, end_radius_m: float | None = None) -> Floats:
    """(triangles, 3, 3) of a six-sided rod, which tapers if it has an `end_radius_m`."""
    along = np.subtract(end, start) / max(math.dist(start, end), 1e-9)
    across = np.cross(along, (0, 0, 1) if abs(along[2]) < 0.9 else (1, 0, 0))
    across /= max(float(np.linalg.norm(across)), 1e-9)
    angles = np.linspace(0, 2 * math.pi, 7)[:, None]
    ring = np.cos(angles) * across + np.sin(angles) * np.cross(along, across)
    low, high = start + radius_m * ring, end + (end_radius_m or radius_m) * ring
    cap = np.broadcast_to(end, (6, 3))
    faces = (
        (low[:-1], low[1:], high[1:]),
        (low[:-1], high[1:], high[:-1]),
        (high[:-1], high[1:], cap),
    )
    return np.concatenate([np.stack(face, axis=1) for face in faces])


def _turbine(x: float, y: float, top_m: float, blade_m: float) -> list[Floats]:
    blade_m = min(blade_m, top_m / 2)
    hub_m, girth_m = top_m - blade_m, top_m / 60
    hub = x, y - 2 * girth_m, hub_m
    tips = [
        (x + blade_m * math.sin(turn), hub[1], hub_m + blade_m * math.cos(turn))
        for turn in np.radians((0, 120, 240))
    ]
    return [
        _strut((x, y, 0), (x, y, hub_m), girth_m, 0.6 * girth_m),
        _strut((x, y + 2 * girth_m, hub_m), hub, 0.8 * girth_m),
        *(_strut(hub, tip, 0.7 * girth_m, 0.1 * girth_m) for tip in tips),
    ]


def _pylon(x: float, y: float, top_m: float, arm_m: float) -> list[Floats]:
    foot_m, arms = top_m / 12, ((arm_m, 0), (0, arm_m))
    feet = [(x + east, y + north, 0.0) for east in (-foot_m, foot_m) for north in (-foot_m, foot_m)]
    return [
        *(_strut(foot, (x, y, top_m), 0.3) for foot in feet),
        *(_strut((x - e, y - n, top_m - 0.3), (x + e, y + n, top_m - 0.3), 0.3) for e, n in arms),
    ]


def skeleton_of(obstacle: Building, edges: Floats, top_m: float) -> tuple[str, Floats]:
    """A colour and (triangles, 3, 3) from z = 0 to `top_m`, given the footprint's (n, 2, 2) edges."""
    plan = shapely.Polygon(obstacle.footprint, obstacle.courtyards)
    if plan.area < 0.6 * shapely.minimum_bounding_circle(plan).area:
        wires = [_strut((*a, top_m), (*b, top_m), WIRE_RADIUS_M) for a, b in edges.tolist()]
        return CABLE, np.concatenate(wires)
    x, y, reach_m = plan.centroid.x, plan.centroid.y, plan.exterior.distance(plan.centroid)
    if obstacle.kind == "turbine":
        return WHITE, np.concatenate(_turbine(x, y, top_m, reach_m))
    if obstacle.kind == "pylon":
        return STEEL, np.concatenate(_pylon(x, y, top_m, reach_m))
    radius_m = min(reach_m, STOUT.get(obstacle.kind, 0.012) * top_m)
    parts = [_strut((x, y, 0), (x, y, top_m), radius_m, 0.7 * radius_m)]
    if "crane" in obstacle.kind:
        parts.append(_strut((x - reach_m / 4, y, top_m - 2), (x + reach_m, y, top_m - 2), 0.8))
    return RED if obstacle.kind in ("mast", "crane") else STEEL, np.concatenate(parts)
