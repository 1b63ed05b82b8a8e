"""The power that reaches points by the direct ray, over roofs and along a source's beams.

Gains here are powers relative to free space at 1 m. Paths add as powers, so a gain is the local
mean, without fading.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, inlined, merged, uncounted
from uav_secure.radio import beams as b
from uav_secure.radio.foliage import TRUNK, foliage_db
from uav_secure.sites.ground import Surface, facet
from uav_secure.sites.site import CROWN
from uav_secure.sites.solids import (
    DX,
    DY,
    RADIUS,
    TOP,
    Solids,
    X,
    Y,
    begin_walk,
    crossing,
    unblocked,
    walk_on,
)

# What scatters from things that no map shows, relative to free space. It keeps a shadow from being
# taken for perfect silence.
SCATTERED = 10 ** (-45 / 10)
# A reflected beam's edge is spread this far to each side, about its Fresnel zone, so a narrow beam
# is not missed by a hair.
BLUR_M = 1.25
# A path that would add less than this share is not followed.
NEGLIGIBLE = 0.02
# More than single precision loses over the longest beam.
ROUNDING_M = 0.01
Point = tuple[float, float, float]


class Medium(NamedTuple):
    wavelength_m: float
    foliage: float
    """Weissberger's factor for the frequency; 0 where trees are ignored."""
    shares: Floats
    """From `beams.reflectances`."""
    ground: Surface


@inlined
def knife_edge(detour_m: float, wavelength_m: float) -> float:
    """The share of power that bends into a shadow, by the length that the edge adds to the way."""
    depth = 2 * math.sqrt(max(detour_m, 0.0) / wavelength_m) - 0.1
    return 0.204 / (math.sqrt(depth * depth + 1) + depth) ** 2


@inlined
def _detour_m(walls: Floats, wall: int, one: Point, other: Point) -> float:
    """How much longer the shortest way over the wall's top is than the straight one."""
    wx, wy, top_m = walls[wall, DX], walls[wall, DY], walls[wall, TOP]
    scale = 1 / (wx * wx + wy * wy)
    dx, dy, dz = other[0] - one[0], other[1] - one[1], other[2] - one[2]
    before = (one[0] - walls[wall, X]) * wy - (one[1] - walls[wall, Y]) * wx
    after = before + dx * wy - dy * wx
    across_m = math.sqrt(before * before * scale + (top_m - one[2]) ** 2)
    across_m += math.sqrt(after * after * scale + (top_m - other[2]) ** 2)
    along2 = (dx * wx + dy * wy) ** 2 * scale
    return math.sqrt(across_m**2 + along2) - math.sqrt(dx * dx + dy * dy + dz * dz)


@inlined
def _direct_share(
    solids: Solids,
    medium: Medium,
    one: Point,
    other: Point,
) -> float:
    """What roofs and trees leave of the straight ray. Each end's highest roof edge bends it."""
    columns, rows, walls, cells = solids.columns, solids.rows, solids.walls, solids.cells
    x, y, z = one
    dx, dy, dz = other[0] - x, other[1] - y, other[2] - z
    flat2 = max(dx * dx + dy * dy, 1e-12)
    column, row, east, north = begin_walk(columns, rows, x, y, dx, dy)
    entry = wooded = first_rise = last_rise = first_at = last_at = 0.0
    first = last = -1
    while entry < 1 and 0 <= column < columns and 0 <= row < rows:
        cell, leave = row * columns + column, min(east, north, 1.0)
        if z + dz * (entry if dz > 0 else leave) < solids.tops_m[cell]:
            for wall in range(cells[cell, 0], cells[cell, 1]):
                at = crossing(walls, wall, x, y, dx, dy)
                above_m = walls[wall, TOP] - z - at * dz
                if 0 < at < 1 and above_m > 0:
                    if above_m > first_rise * at:
                        first, first_at, first_rise = wall, at, above_m / at
                    if above_m > last_rise * (1 - at):
                        last, last_at, last_rise = wall, at, above_m / (1 - at)
            for tree in range(cells[cell, 1], cells[cell, 2] if medium.foliage else 0):
                ox, oy = walls[tree, X] - x, walls[tree, Y] - y
                middle = (ox * dx + oy * dy) / flat2
                half2 = middle * middle + (walls[tree, RADIUS] ** 2 - ox * ox - oy * oy) / flat2
                if half2 > 0:
                    crown_m = (1 - TRUNK) / CROWN * walls[tree, RADIUS]
                    low = (walls[tree, TOP] - crown_m - z) / (dz + 1e-9)
                    high = (walls[tree, TOP] - z) / (dz + 1e-9)
                    begins = max(middle - math.sqrt(half2), entry, min(low, high))
                    wooded += max(
                        min(middle + math.sqrt(half2), leave, max(low, high)) - begins, 0.0
                    )
        elif dz > 0 and z + dz * entry > solids.tallest_m:
            break
        entry = leave
        column, row, east, north = walk_on(column, row, east, north, dx, dy)

    share = 1.0
    if first >= 0 and last_at - first_at < 1e-6:
        share = knife_edge(_detour_m(walls, first, one, other), medium.wavelength_m)
    elif first >= 0:
        near = (x + first_at * dx, y + first_at * dy, walls[first, TOP])
        far = (x + last_at * dx, y + last_at * dy, walls[last, TOP])
        share = knife_edge(_detour_m(walls, first, one, far), medium.wavelength_m)
        share *= knife_edge(_detour_m(walls, last, near, other), medium.wavelength_m)
    if wooded > 0:
        depth_m = min(wooded, 1.0) * math.sqrt(flat2 + dz * dz)
        share *= 10 ** (-0.1 * foliage_db(depth_m, medium.foliage))
    return share


@inlined
def _with_ground(shares: Floats, flat2: float, one_m: float, other_m: float) -> float:
    """Free space over a plan of that squared length, and the same path by way of the ground."""
    bounced2 = max(flat2 + (one_m + other_m) ** 2, 1.0)
    reflected = shares[b.angle_row((one_m + other_m) / math.sqrt(bounced2)), 2]
    return 1 / max(flat2 + (one_m - other_m) ** 2, 1.0) + reflected / bounced2


@uncounted
def beams_near(
    beams: Floats, low: Point, high: Point, flags: Bools, near: Floats, first: int
) -> int:
    """Copies the beams that may reach a box to the rows of `near` from `first`, and returns their end.

    The box is given by two corners, whose heights are above the source.
    """
    x, y = np.float32((low[0] + high[0]) / 2), np.float32((low[1] + high[1]) / 2)
    radius_m = math.hypot(high[0] - low[0], high[1] - low[1]) / 2 + ROUNDING_M
    slack_m = np.float32(-radius_m - BLUR_M)
    for beam in range(beams.shape[1]):  # Free of branches, so that it is vectorised.
        ox, oy = x - beams[b.APEX_X, beam], y - beams[b.APEX_Y, beam]
        left = beams[b.FIRST_X, beam] * oy - beams[b.FIRST_Y, beam] * ox
        right = beams[b.LAST_Y, beam] * ox - beams[b.LAST_X, beam] * oy
        ahead = beams[b.FIRST_X, beam] * ox + beams[b.FIRST_Y, beam] * oy
        flags[beam] = (left > slack_m) & (right > slack_m) & (ahead > slack_m)
    for beam in range(beams.shape[1]):
        if not flags[beam]:
            continue
        ox, oy = x - beams[b.APEX_X, beam], y - beams[b.APEX_Y, beam]
        way_m = math.sqrt(ox * ox + oy * oy) + (0 if beams[b.LEVEL, beam] else beams[b.STEEP, beam])
        least, most = beams[b.LEAST, beam], beams[b.MOST, beam]
        if least * way_m - abs(least) * radius_m > high[2]:
            continue
        if most * way_m + abs(most) * radius_m < low[2]:
            continue
        for field in range(b.FIELDS):
            near[first, field] = beams[field, beam]
        first += 1
    return first


@merged
def gain_at(
    solids: Solids,
    medium: Medium,
    beams: Floats,
    first: int,
    last: int,
    source: Point,
    point: Point,
) -> float:
    """From a source to a point, given the rows of `beams` that `beams_near` gave for a box round it."""
    shares, sz, (x, y, z) = medium.shares, source[2], point
    low, high = (point, source) if z < sz else (source, point)
    # The ground reflects as if it were level with that under the lower end.
    foot_m = facet(medium.ground, low[0], low[1])[0]
    ends_m = z - foot_m, sz - foot_m
    free = _with_ground(shares, (x - source[0]) ** 2 + (y - source[1]) ** 2, ends_m[0], ends_m[1])
    gain = free * (_direct_share(solids, medium, low, high) + SCATTERED)
    for beam in range(first, last):
        ax, ay = float(beams[beam, b.APEX_X]), float(beams[beam, b.APEX_Y])
        ox, oy = x - ax, y - ay
        left = beams[beam, b.FIRST_X] * oy - beams[beam, b.FIRST_Y] * ox
        right = beams[beam, b.LAST_Y] * ox - beams[beam, b.LAST_X] * oy
        if min(left, right) <= -BLUR_M:
            continue
        level, beyond_m = beams[beam, b.LEVEL], math.sqrt(ox * ox + oy * oy)
        way_m = beyond_m if level else beyond_m + beams[beam, b.STEEP]
        if not beams[beam, b.LEAST] * way_m <= z - sz <= beams[beam, b.MOST] * way_m:
            continue
        sine2 = (z - sz) ** 2 / (way_m * way_m + (z - sz) ** 2)
        along = beams[beam, b.GATE_X] * ox + beams[beam, b.GATE_Y] * oy
        if level:
            if along <= 1:
                continue
            share = level + (beams[beam, b.STEEP] - level) * min(sine2 / b.STEEP_SINE2, 1.3)
            share *= (min(left, BLUR_M) + min(right, BLUR_M)) / (2 * BLUR_M)
            # Stops just short of the wall that it came from.
            back = (1 - 1 / along) * 0.999
            leg = back
        elif min(left, right) < 0:
            continue
        else:
            detour_m = (beyond_m - along) * beams[beam, b.STEEP] / way_m
            share = knife_edge(detour_m / math.sqrt(1 - sine2), medium.wavelength_m)
            back, leg = 1.0, beyond_m / way_m
        more = share * _with_ground(shares, way_m * way_m, ends_m[0], ends_m[1])
        if more < NEGLIGIBLE * gain:
            continue
        if unblocked(solids, x, y, z, -ox * back, -oy * back, (sz - z) * leg):
            gain += more
    return gain
