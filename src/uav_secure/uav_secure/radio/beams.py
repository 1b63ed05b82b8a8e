"""The beams that leave a point: each a wedge of directions that has met the same walls.

Walls are upright, so a path's plan does not depend on its slope. A fan of rays is traced over the
plan, each carrying the range of slopes for which it is real: passing over a wall raises the least,
and reflecting from one lowers the most. Neighbouring rays with the same history merge into a beam.
"""

import cmath
import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined
from uav_secure.sites.solids import DX, DY, TOP, Solids, X, Y, begin_walk, crossing, walk_on

BOUNCES = 4
# Rows of a table of beams, which has a column for each. A beam spreads from its apex, which is the
# source's mirror image or a corner, between the directions FIRST and LAST, anticlockwise.
APEX_X, APEX_Y, FIRST_X, FIRST_Y, LAST_X, LAST_Y = range(6)
# The slopes that it carries, and the share of power left to a level ray and to a steep one.
LEAST, MOST, LEVEL, STEEP = range(6, 10)
# A reflected beam begins at a wall, whose normal over its distance from the apex is here. A beam that
# is bent round a corner has no LEVEL, and has the direction and length of its way to the corner.
GATE_X, GATE_Y = 10, 11
FIELDS = 12
STEEP_SINE2 = 0.4
# Reflection and slopes are taken as constant across a beam, which these limits keep nearly true.
WIDEST_RAD, SLOPE_DRIFT = 0.2, 0.3
# Deeper into a corner's shadow than this, too little arrives to matter.
BEND_RAD = 0.9
_ANGLES = 64
_MOST_BRANCHES = 256


def concrete(frequency_hz: float) -> complex:
    """Its relative permittivity, from the constants of ITU-R P.2040."""
    siemens_per_m = 0.0462 * (frequency_hz / 1e9) ** 0.7822
    return complex(5.24, -siemens_per_m / (2 * math.pi * frequency_hz * 8.854e-12))


def fresnel(cosine: float, permittivity: complex) -> tuple[float, float]:
    """The power reflected with the field across the plane of incidence, and with it in the plane."""
    root = cmath.sqrt(permittivity - 1 + cosine**2)
    across = (cosine - root) / (cosine + root)
    within = (permittivity * cosine - root) / (permittivity * cosine + root)
    return abs(across) ** 2, abs(within) ** 2


def reflectances(frequency_hz: float) -> Floats:
    """For vertical antennas, by the cosine of incidence: a wall (level, then steep), and the ground."""
    permittivity, rows = concrete(frequency_hz), []
    for cosine in (np.arange(_ANGLES) + 0.5) / _ANGLES:
        slanted = cosine * math.sqrt(1 - STEEP_SINE2)
        share = (1 - cosine**2) / (1 - slanted**2)
        steep = np.dot(fresnel(slanted, permittivity), (share, 1 - share))
        level, ground = fresnel(cosine, permittivity)
        rows.append((level, steep, ground))
    return np.array(rows)


@inlined
def angle_row(cosine: float) -> int:
    return min(int(cosine * _ANGLES), _ANGLES - 1)


@inlined
def _clipped(
    least: float, most: float, way_m: float, down_m: float, up_m: float, reach_m: float
) -> tuple[float, float]:
    """Keeps the slopes that, farther on, are between `down_m` and `up_m` from the source's height."""
    near, far = 1 / way_m, 1 / reach_m
    return max(least, min(down_m * near, down_m * far)), min(most, max(up_m * near, up_m * far))


@compiled
def trace(
    solids: Solids,
    shares: Floats,
    source: tuple[float, float, float],
    heights_m: tuple[float, float],
    rays: int,
    reach_m: float,
    beams: Floats,
) -> int:
    """Fills `beams` with those that can reach `heights_m`. Returns how many, or -1 if they do not fit.

    `reach_m` is the way over which an unreflected ray fades to nothing; reflections shorten it.
    """
    walls, cells, tops_m = solids.walls, solids.cells, solids.tops_m
    columns, rows, (sx, sy, sz) = solids.columns, solids.rows, source
    down_m, up_m, step = heights_m[0] - sz, heights_m[1] - sz, 2 * math.pi / rays
    half_cos, half_sin = math.cos(step / 2), math.sin(step / 2)
    bend_cos, bend_sin = math.cos(BEND_RAD), math.sin(BEND_RAD)
    # A branch: x, y, direction, way so far, slopes, shares, bounces, and its parent's history.
    stack = np.empty((_MOST_BRANCHES, 11))
    # The beams of this ray and of the one before: history, column, rays so far, first slopes.
    now, before = np.empty((_MOST_BRANCHES, 5)), np.empty((_MOST_BRANCHES, 5))
    count = open_before = 0
    for ray in range(rays):
        dx, dy = math.cos((ray + 0.37) * step), math.sin((ray + 0.37) * step)
        x, y, way_m, least, most, level, steep = sx, sy, 0.0, -1e3, 1e3, 1.0, 1.0
        bounces, history, waiting, open_now = 0.0, 1.0, 0, 0
        while True:
            column, row, east, north = begin_walk(columns, rows, x, y, dx, dy)
            entry, range_m = 1e-4, reach_m * math.sqrt(level)
            while least < most and 0 <= column < columns and 0 <= row < rows:
                cell, leave = row * columns + column, min(east, north)
                # Wall after wall, nearest first, unless every slope passes over the whole cell.
                while sz + least * (way_m + (entry if least > 0 else leave)) < tops_m[cell]:
                    hit, nearest = -1, leave
                    for wall in range(cells[cell, 0], cells[cell, 1]):
                        ahead = crossing(walls, wall, x, y, dx, dy)
                        # Of two walls back to back, the one that is faced counts as the farther.
                        ahead += 1e-6 * (dx * walls[wall, DY] < dy * walls[wall, DX])
                        if entry < ahead <= nearest:
                            hit, nearest = wall, ahead
                    if hit < 0:
                        break
                    entry, total_m = nearest, way_m + nearest
                    least, most = _clipped(least, most, total_m, down_m, up_m, range_m)
                    over = (walls[hit, TOP] - sz) / total_m
                    wx, wy = walls[hit, DX], walls[hit, DY]
                    if least >= min(most, over) or dx * wy >= dy * wx:
                        least = max(least, over)
                        continue
                    under, length_m = min(most, over), math.sqrt(wx * wx + wy * wy)
                    nx, ny = wy / length_m, -wx / length_m
                    cosine = -(dx * nx + dy * ny)
                    hx, hy = x + nearest * dx, y + nearest * dy
                    rx, ry = dx + 2 * cosine * nx, dy + 2 * cosine * ny
                    kept = level * shares[angle_row(cosine), 0]
                    kept_steep = steep * shares[angle_row(cosine), 1]
                    if total_m**2 > reach_m**2 * kept or open_now == _MOST_BRANCHES:
                        least = max(least, over)
                        continue
                    if count + 3 > beams.shape[1]:
                        return -1
                    # A wall is in several cells, so it is known by its place.
                    key = (history * 1.6180339 + walls[hit, X] * 0.7548 + walls[hit, Y] + wx) % 4096
                    twin = -1
                    for other in range(open_before):
                        if before[other, 0] == key:
                            twin = other
                    if twin >= 0:
                        drift = abs(least - before[twin, 3]) + abs(under - before[twin, 4])
                        if before[twin, 2] * step > WIDEST_RAD or drift > SLOPE_DRIFT * (
                            under - least
                        ):
                            twin = -1
                    turn = half_sin if bounces % 2 else -half_sin  # A mirror reverses the sweep.
                    if twin < 0:
                        beam, members = count, 1.0
                        count += 1
                        now[open_now, 3], now[open_now, 4] = least, under
                        beams[APEX_X, beam] = hx - total_m * rx
                        beams[APEX_Y, beam] = hy - total_m * ry
                        gate = 1 / (total_m * cosine)
                        beams[GATE_X, beam], beams[GATE_Y, beam] = nx * gate, ny * gate
                        beams[LEAST, beam], beams[MOST, beam] = least, under
                        beams[LEVEL, beam] = beams[STEEP, beam] = 0.0
                        edge = FIRST_X if turn > 0 else LAST_X
                        beams[edge, beam] = rx * half_cos + ry * turn
                        beams[edge + 1, beam] = ry * half_cos - rx * turn
                    else:
                        beam, members = int(before[twin, 1]), before[twin, 2] + 1
                        now[open_now, 3], now[open_now, 4] = before[twin, 3], before[twin, 4]
                    edge = LAST_X if turn > 0 else FIRST_X
                    beams[edge, beam] = rx * half_cos - ry * turn
                    beams[edge + 1, beam] = ry * half_cos + rx * turn
                    # Every slope of every ray, so that merging errs towards being heard.
                    beams[LEAST, beam] = min(beams[LEAST, beam], least)
                    beams[MOST, beam] = max(beams[MOST, beam], under)
                    beams[LEVEL, beam] += (kept - beams[LEVEL, beam]) / members
                    beams[STEEP, beam] += (kept_steep - beams[STEEP, beam]) / members
                    now[open_now, 0], now[open_now, 1], now[open_now, 2] = key, beam, members
                    open_now += 1

                    for end in range(2 if bounces == 0 else 0):
                        cx, cy = walls[hit, X] + end * wx - sx, walls[hit, Y] + end * wy - sy
                        corner_m = math.sqrt(cx * cx + cy * cy)
                        side = dx * cy - dy * cx
                        # Only the ray that is next to a corner sends a beam round it.
                        if not (abs(side) < corner_m * step and dx * cx + dy * cy > 0):
                            continue
                        ux, uy = cx / corner_m, cy / corner_m
                        sine = -bend_sin if side > 0 else bend_sin
                        edge, other_edge = (LAST_X, FIRST_X) if side > 0 else (FIRST_X, LAST_X)
                        beams[edge, count], beams[edge + 1, count] = ux, uy
                        beams[other_edge, count] = ux * bend_cos - uy * sine
                        beams[other_edge + 1, count] = uy * bend_cos + ux * sine
                        aside_m = -0.02 if sine > 0 else 0.02
                        beams[APEX_X, count] = sx + cx - uy * aside_m
                        beams[APEX_Y, count] = sy + cy + ux * aside_m
                        beams[LEAST, count] = least
                        beams[MOST, count] = min(most, (walls[hit, TOP] - sz) / corner_m)
                        beams[LEVEL, count], beams[STEEP, count] = 0.0, corner_m
                        beams[GATE_X, count], beams[GATE_Y, count] = ux, uy
                        count += 1

                    if bounces + 1 < BOUNCES:
                        branch = (
                            hx,
                            hy,
                            rx,
                            ry,
                            total_m,
                            least,
                            under,
                            kept,
                            kept_steep,
                            bounces + 1,
                            key,
                        )
                        for field in range(11):
                            stack[waiting, field] = branch[field]
                        waiting += 1
                    least = max(least, over)
                entry = max(entry, leave)
                if way_m + leave > range_m:
                    break
                least, most = _clipped(least, most, way_m + entry, down_m, up_m, range_m)
                if least > 0 and sz + least * (way_m + leave) > solids.tallest_m:
                    break
                column, row, east, north = walk_on(column, row, east, north, dx, dy)
            if waiting == 0:
                break
            waiting -= 1
            x = stack[waiting, 0]
            y = stack[waiting, 1]
            dx = stack[waiting, 2]
            dy = stack[waiting, 3]
            way_m, least, most = stack[waiting, 4], stack[waiting, 5], stack[waiting, 6]
            level, steep = stack[waiting, 7], stack[waiting, 8]
            bounces, history = stack[waiting, 9], stack[waiting, 10]
        now, before, open_before = before, now, open_now
    return count
