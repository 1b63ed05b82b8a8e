"""Which part of the Earth becomes the site."""

import math
from pathlib import Path

import shapely

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.importing.features import Bounds, Map
from uav_secure.sites.importing.obstacles import obstacle_of
from uav_secure.sites.site import Origin

MIN_SIDE_M, DEFAULT_SIDE_M, MAX_SIDE_M = 50.0, 500.0, 4000.0
MAX_TERRAIN_SIDE_M = 15_000.0
# Nodes are read this far beyond the site, so that woods and lakes that reach into it keep their shape.
SURROUNDINGS_M = 3000.0
# Round a map that is smaller than a site can be.
SMALL_MAP_SIDE_M = 100.0
# Round a rotor or a jib, which would else cover the whole of a small map.
OPEN_GROUND_M = 100.0
METRES_PER_DEGREE = 111_320.0


def require_window(center: Point | None, size_m: float | None, most_m: float) -> None:
    if size_m is not None and not MIN_SIDE_M <= size_m <= most_m:
        site = "a site" if most_m == MAX_TERRAIN_SIDE_M else "a site without --elevation"
        raise BadInput(f"--size: use {MIN_SIDE_M:g} to {most_m:g} m, the limit for {site}")
    if center and not (abs(center[0]) <= 84 and abs(center[1]) <= 180):
        swapped = abs(center[1]) <= 84 and 90 < abs(center[0]) <= 180
        raise BadInput(
            f"--center: latitude and longitude are swapped; use {center[1]},{center[0]}"
            if swapped
            else "--center: keep latitude within ±84 and longitude within ±180 degrees"
        )


def _around(center: Point, reach_m: float) -> Bounds:
    north = reach_m / METRES_PER_DEGREE
    east = north / math.cos(math.radians(center[0]))
    return center[1] - east, center[0] - north, center[1] + east, center[0] + north


def surroundings(center: Point, size_m: float | None) -> Bounds:
    """The part of a file that is worth reading for a site."""
    return _around(center, (size_m or DEFAULT_SIDE_M) / 2 + SURROUNDINGS_M)


def _require_overlap(path: Path, bounds: Bounds, center: Point, size_m: float) -> None:
    """A site that the map does not reach would pass for an open field."""
    covered = shapely.box(*bounds).buffer(SMALL_MAP_SIDE_M / 2 / METRES_PER_DEGREE)
    if covered.intersects(shapely.box(*_around(center, size_m / 2))):
        return
    west, south, east, north = bounds
    raise BadInput(
        f"--center: latitude and longitude are swapped, here or in {path}; "
        f"use {center[1]},{center[0]} if the file is right"
        if covered.intersects(shapely.Point(center))
        else f"--center: is outside {path}, which covers latitude {south:.5f} to "
        f"{north:.5f} and longitude {west:.5f} to {east:.5f}; choose a point within"
    )


def _least_side_m(found: Map) -> float:
    obstacles = (obstacle_of(each.tags) for each in found.features if each.kind == "obstacle")
    reach_m = max((each.reach_m for each in obstacles if each), default=0.0)
    return math.ceil(2 * (reach_m + OPEN_GROUND_M)) if reach_m > 20 else SMALL_MAP_SIDE_M


def window_of(
    path: Path, found: Map, center: Point | None, size_m: float | None, most_m: float
) -> tuple[Point, Point]:
    """The site's centre and size. A centre is latitude, longitude."""
    if center:
        size_m = size_m or DEFAULT_SIDE_M
        if found.bounds:
            _require_overlap(path, found.bounds, center, size_m)
    elif found.bounds is None:
        raise BadInput(
            f"{path}: is empty and does not say where it is; give --center for an open field"
        )
    west, south, east, north = found.bounds or (0, 0, 0, 0)
    latitude, longitude = center or ((south + north) / 2, (west + east) / 2)
    if abs(latitude) > 84:
        raise BadInput(f"{path}: lies beyond 84 degrees; are latitude and longitude swapped?")
    middle = Origin(latitude_deg=latitude, longitude_deg=longitude)
    if size_m:
        width, depth = size_m, size_m
    else:
        halves, least_m = to_local(middle, north, east), _least_side_m(found)
        width, depth = (max(math.ceil(2 * abs(half)) + 2, least_m) for half in halves)
        if max(width, depth) > most_m or east - west > 1:
            raise BadInput(
                f"{path}: covers {width:,.0f} by {depth:,.0f} m, over the limit of "
                f"{most_m:g} m a side; choose a part with --center and --size"
            )
    return (latitude, longitude), (float(width), float(depth))


def corner_of(center: Point, size_m: Point, altitude_m: float = 0.0) -> Origin:
    """The south-west corner of a site."""
    (latitude, longitude), (width, depth), offset = center, size_m, (0.0, 0.0)
    origin = Origin(latitude_deg=latitude, longitude_deg=longitude, altitude_m=altitude_m)
    # Meridians converge, so the corner is corrected until the centre is in the middle from there.
    for _ in range(3):
        corner = to_geodetic(origin, offset[0] - width / 2, offset[1] - depth / 2)
        origin = Origin(latitude_deg=corner[0], longitude_deg=corner[1], altitude_m=altitude_m)
        offset = to_local(origin, latitude, longitude)
    return origin
