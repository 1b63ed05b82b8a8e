"""A fire's convex hull through time, and a few discs that cover it.

A hull is kept as its support: how far it reaches along each of NORMALS, in metres from the origin of
`map`. Every function works on (times, NORMALS) of them at once.
"""

import math

import numpy as np
import shapely

from uav_secure.core.arrays import Floats, compiled
from uav_secure.fire.burning import Burning

_ANGLES = np.linspace(0, math.tau, 64, endpoint=False)
NORMALS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
DISCS = 5
# Each side of a hull is cut into this many pieces.
SIDE_POINTS = 10


@compiled
def _extend(arrival_s: Floats, step_s: float, normals: Floats, reach: Floats) -> None:
    """By each point at which a front crosses the line between two nodes, in cells."""
    rows, columns = arrival_s.shape
    for row, column in np.ndindex(rows, columns):
        here_s = arrival_s[row, column]
        if not here_s <= step_s * (len(reach) - 1):
            continue
        first = math.ceil(here_s / step_s)
        for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            inside = 0 <= row + dy < rows and 0 <= column + dx < columns
            next_s = arrival_s[row + dy, column + dx] if inside else math.inf
            for step in range(first, len(reach)):
                if step * step_s >= next_s:
                    break
                share = (step * step_s - here_s) / (next_s - here_s)
                x, y = column + share * dx, row + share * dy
                for k in range(len(normals)):
                    reach[step, k] = max(reach[step, k], x * normals[k, 0] + y * normals[k, 1])


def hulls(burning: Burning, step_s: float, count: int) -> Floats:
    """Of the burnt ground at times 0, `step_s`, and so on."""
    reach = np.full((count, len(NORMALS)), -math.inf)
    _extend(burning.arrival_s, step_s, NORMALS, reach)
    first_m = (shapely.get_coordinates(burning.start) @ NORMALS.T).max(axis=0)
    reach_m = np.maximum(burning.cell_m * reach + NORMALS @ burning.corner, first_m)
    return np.maximum.accumulate(reach_m)


def middles(reach_m: Floats) -> Floats:
    """(times, 2): each hull's Steiner point, which is inside it and moves smoothly as it grows."""
    return 2 * reach_m @ NORMALS / len(NORMALS)


def rims(reach_m: Floats, directions: Floats) -> Floats:
    """(times, n, 2): where each hull ends, from its middle along (times, n, 2) unit vectors."""
    middle = middles(reach_m)
    facing = np.maximum(directions @ NORMALS.T, 1e-9)
    depth_m = np.maximum(reach_m - middle @ NORMALS.T, 1e-3)
    return middle[:, None] + directions * (depth_m[:, None] / facing).min(axis=2)[..., None]


def _outline(reach_m: Floats) -> Floats:
    """(times, points, 2) along each hull's sides."""
    sides = np.stack([NORMALS, np.roll(NORMALS, -1, axis=0)], axis=1)
    pairs = np.stack([reach_m, np.roll(reach_m, -1, axis=1)], axis=2)
    corners = np.einsum("kij,tkj->tki", np.linalg.inv(sides), pairs)
    shares = np.linspace(0, 1, SIDE_POINTS, endpoint=False)[:, None]
    along = corners[:, :, None] + shares * (np.roll(corners, -1, axis=1) - corners)[:, :, None]
    return along.reshape(len(reach_m), -1, 2)


def covering_discs(reach_m: Floats) -> Floats:
    """(times, DISCS, 3) x, y and radius. They lie along each hull's long axis, and cover it.

    From one time to the next each disc changes as little as the hull does.
    """
    middle = middles(reach_m)
    local_m = reach_m - middle @ NORMALS.T
    # The second harmonic of the support points along the long axis.
    harmonic = 2 * local_m @ np.exp(2j * _ANGLES) / len(NORMALS)
    axis_rad, mean_m = np.unwrap(np.angle(harmonic)) / 2, local_m.mean(axis=1)
    long_m, short_m = mean_m + abs(harmonic), np.maximum(mean_m - 1.5 * abs(harmonic), 0)
    # The centres of the largest discs inside an ellipse span this much of its axis.
    span_m = np.minimum(long_m - short_m**2 / np.maximum(long_m, 1e-9), long_m * (1 - 1 / DISCS))
    along = np.column_stack([np.cos(axis_rad), np.sin(axis_rad)]) * span_m[:, None]
    centres = middle[:, None] + np.linspace(-1, 1, DISCS)[:, None] * along[:, None]
    depth_m = (reach_m[:, None] - centres @ NORMALS.T).min(axis=2)
    away_m = abs((_outline(reach_m) @ (1, 1j))[:, None] - (centres @ (1, 1j))[..., None])
    # Each piece of a side goes whole to the disc that it makes stick out least.
    away_m = np.maximum(away_m, np.roll(away_m, 1, axis=2))
    excess_m = away_m - depth_m[..., None]
    owned = excess_m <= excess_m.min(axis=1, keepdims=True) + 1e-6
    radii_m = np.maximum((away_m * owned).max(axis=2), depth_m)
    return np.dstack([centres, radii_m])
