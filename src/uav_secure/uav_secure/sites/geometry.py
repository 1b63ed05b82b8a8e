"""Questions about a site's ground plan."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import shapely

from uav_secure.arrays import Floats
from uav_secure.errors import BadInput
from uav_secure.schema import Point
from uav_secure.sites.site import CROWN, Site

PAD_CLEARANCE_M = 3.0


def free_pads(site: Site, wishes: Sequence[Point], area_m: Point, apart_m: float) -> list[Point]:
    """For each wish, the nearest spot with open sky that is `apart_m` from the pads before it."""
    trees = np.array(site.trees).reshape(-1, 3)
    footprints = [shapely.Polygon(building.footprint) for building in site.buildings]
    crowns = shapely.buffer(shapely.points(trees[:, :2]), CROWN * trees[:, 2], quad_segs=2)
    obstacles = shapely.STRtree([*footprints, *crowns])
    pads: list[Point] = []
    for wish in wishes:
        for radius_m in range(math.ceil(max(area_m))):
            angles = np.linspace(0, 2 * math.pi, 6 * radius_m + 1, endpoint=False)
            spots = wish + radius_m * np.stack([np.cos(angles), np.sin(angles)], axis=1)
            inside = (spots >= PAD_CLEARANCE_M) & (spots <= np.subtract(area_m, PAD_CLEARANCE_M))
            free = inside[:, 0] & inside[:, 1]
            free[obstacles.query(shapely.points(spots), "dwithin", PAD_CLEARANCE_M)[0]] = False
            for pad in pads:
                free &= np.linalg.norm(spots - pad, axis=1) >= apart_m
            if free.any():
                x, y = spots[free.argmax()].tolist()
                pads.append((x, y))
                break
        else:
            raise BadInput(f"site '{site.name}' has no open ground to take off from")
    return pads


def nearest_street_segments(site: Site, points: Floats) -> Floats:
    """For (n, 2) points, the (n, 2, 2) ends of the nearest straight piece of street."""
    segments = np.array(
        [ends for street in site.streets for ends in itertools.pairwise(street.points)]
    )
    return segments[shapely.STRtree(shapely.linestrings(segments)).nearest(shapely.points(points))]
