"""Tells a building from a fire's perimeter or another outline, when a GeoJSON polygon does not say."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from uav_secure.core.errors import BadInput
from uav_secure.sites.importing.features import KEYS, Feature
from uav_secure.sites.importing.heights import height_of
from uav_secure.sites.importing.properties import is_fire
from uav_secure.sites.importing.window import METRES_PER_DEGREE

# A polygon with no height is not taken for a building if it is larger than the first of these.
# It is one beyond doubt if it is smaller than the second, and has square corners.
LARGEST_M2, USUAL_M2 = 200_000, 5_000
# How well its sides must line up with two axes: 1 is exactly, and 0.75 is within about 10°.
SQUARENESS = 0.75
FIRE = "fire perimeters"
OUTLINE = f"outlines of over {LARGEST_M2 // 10_000} ha with no height"


def _east_scale(feature: Feature) -> float:
    return math.cos(math.radians(feature.shape.bounds[1]))


def _area_m2(feature: Feature) -> float:
    return float(feature.shape.area * METRES_PER_DEGREE**2 * _east_scale(feature))


def not_a_building(path: Path, feature: Feature) -> str | None:
    """What a shape in degrees is instead, if it is a building or a street only for want of tags."""
    if feature.kind not in ("building", "street") or not KEYS.isdisjoint(feature.tags):
        return None
    if is_fire(feature.tags):
        return FIRE
    if height_of(feature.tags):
        return None
    if "perimeter" in path.name.lower():
        return FIRE
    return OUTLINE if _area_m2(feature) > LARGEST_M2 else None


def _is_doubtful(feature: Feature) -> bool:
    if not KEYS.isdisjoint(feature.tags) or height_of(feature.tags):
        return False
    parts = shapely.get_parts(feature.shape)
    if _area_m2(feature) > USUAL_M2 * len(parts):
        return True
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_exterior_ring(parts))
    east, north = np.vstack([np.diff(ring, axis=0) for ring in rings]).T
    sides = east * _east_scale(feature) + 1j * north
    # At four times its angle, a side points the same way as those at right angles to it.
    aligned = abs((abs(sides) * np.exp(4j * np.angle(sides))).sum())
    return bool(aligned < SQUARENESS * abs(sides).sum())


def require_buildings(path: Path, features: Sequence[Feature]) -> None:
    """Refuses a file in which most of the ground under `building` shapes may be something else."""
    buildings = [feature for feature in features if feature.kind == "building"]
    half_m2, sure_m2, doubtful = sum(map(_area_m2, buildings)) / 2, 0.0, []
    for feature in sorted(buildings, key=_area_m2, reverse=True):
        if _is_doubtful(feature):
            doubtful.append(feature)
        elif (sure_m2 := sure_m2 + _area_m2(feature)) >= half_m2:
            return
    if doubtful:
        longitude, latitude = doubtful[0].shape.representative_point().coords[0]
        raise BadInput(
            f"{path}: does not say what its polygons are, and the one of "
            f"{_area_m2(doubtful[0]):,.0f} m² at {latitude:.5f},{longitude:.5f} does not look like "
            'a building. If it is one, give it a `height` or `"building": "yes"`; if it is a '
            "fire's perimeter, leave it out of the map and name it in a scenario's `fires`"
        )
