"""A site's buildings and trees in a uniform grid, and the questions that compiled code asks of it.

Everything is a prism that stands on the ground, so the walls alone decide what a ray meets. Tops are
z in `map`. The ground itself and its canopy are in `ground`.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.sites.geometry import ENDLESS_M, fenced_off
from uav_secure.sites.ground import footings_m, ground_of, heights_at, standing_m
from uav_secure.sites.meshes import edges_of, plan_of
from uav_secure.sites.site import CROWN, Site

CELL_M = 10.0
# The grid reaches this far beyond the site.
RIM_M = 60.0
# Columns of a wall, whose outside is on its right. A tree is a wall of no length, with a radius.
# STANDING is its top as a height above the ground round it.
X, Y, DX, DY, TOP, RADIUS, STANDING = range(7)


class Solids(NamedTuple):
    columns: int
    rows: int
    size_m: tuple[float, float]
    tallest_m: float
    walls: Floats
    """Cell after cell, so a wall that spans several is here several times."""
    cells: Ints
    """(cells, 4): where the cell's walls begin, where its trees begin and end, and its roofs' row."""
    tops_m: Floats
    """The height of each cell's tallest wall or tree."""
    roofs: Ints
    """Cell after cell, the first and last of the `outlines` of each building that touches it."""
    outlines: Floats
    """Walls again, building after building."""


def _cells_touched(shapes: Floats, columns: int, rows: int) -> tuple[Ints, Ints]:
    """Pairs of a shape and a cell, cell after cell. Empty ground costs nothing."""
    slack = np.array([-1e-6, -1e-6, 1e-6, 1e-6])
    spans = (shapely.bounds(shapes) + slack + RIM_M) // CELL_M
    west, south, east, north = spans.clip(0, (columns - 1, rows - 1) * 2).astype(np.int64).T
    counts = (east - west + 1) * (north - south + 1)
    shape = np.repeat(np.arange(len(shapes)), counts)
    within = np.arange(len(shape)) - (np.cumsum(counts) - counts)[shape]
    up, across = np.divmod(within, (east - west + 1)[shape])
    column, row = west[shape] + across, south[shape] + up
    corners = np.column_stack([column, row, column + 1, row + 1]) * CELL_M - RIM_M + slack
    shapely.prepare(shapes)
    touched = shapely.intersects(shapes[shape], shapely.box(*corners.T))
    shape, cell = shape[touched], (row * columns + column)[touched]
    order = np.lexsort((shape, cell))
    return shape[order], cell[order]


@lru_cache(maxsize=4)
def solids_of(site: Site, fences: bool = False, doubt_m: float = 0.0) -> Solids:
    """With `fences`, forbidden ground is endlessly high. A guessed height is `doubt_m` more."""
    plans = [plan_of(building) for building in site.buildings]
    built = zip(site.buildings, footings_m(site)[:, 1], standing_m(site), strict=False)
    heights = [np.add((foot + one.height_m, up), doubt_m * one.guessed) for one, foot, up in built]
    for plan in fenced_off(site) if fences else ():
        plans.append(shapely.orient_polygons(plan))
        heights.append(np.full(2, ENDLESS_M))
    edges = [edges_of(plan) for plan in plans]
    counts = np.array([len(each) for each in edges], np.int64)
    ends = np.concatenate([np.empty((0, 2, 2)), *edges])
    tops, standing = np.repeat(np.reshape(heights, (-1, 2)), counts, axis=0).T
    outlines = np.column_stack([ends[:, 0], ends[:, 1] - ends[:, 0], tops, 0 * tops, standing])
    trees = np.array(site.trees, float).reshape(-1, 3)
    x, y, height = trees.T
    top, radius = heights_at(ground_of(site), trees) + height, CROWN * height
    trunks = x, y, 0 * x, 0 * x, top, radius, standing_m(site)[len(site.buildings) :]
    items = np.concatenate([outlines, np.column_stack(trunks)])
    crowns = shapely.box(x - radius, y - radius, x + radius, y + radius)

    columns, rows = (math.ceil((side_m + 2 * RIM_M) / CELL_M) for side_m in site.size_m)
    every = np.arange(columns * rows + 1)

    def binned(shapes: list[shapely.Geometry]) -> tuple[Ints, Ints]:
        return _cells_touched(np.array(shapes, object), columns, rows)

    item, cell = binned([*shapely.linestrings(ends), *crowns])
    begin = np.searchsorted(cell, every)
    wall_counts = np.bincount(cell[item < len(outlines)], minlength=len(every))
    tops_m = np.zeros(columns * rows)
    np.maximum.at(tops_m, cell, items[item, TOP])
    plan, plan_cell = binned(plans)
    last = np.cumsum(counts)
    cells = [begin, begin + wall_counts, np.roll(begin, -1), np.searchsorted(plan_cell, every)]
    return Solids(
        columns=columns,
        rows=rows,
        size_m=site.size_m,
        tallest_m=float(tops_m.max()),
        walls=items[item],
        cells=np.column_stack(cells),
        tops_m=tops_m,
        roofs=np.column_stack([last - counts, last])[plan],
        outlines=outlines,
    )


@inlined
def cell_along(metres: float, count: int) -> int:
    return int(min(max(0.0, (metres + RIM_M) * (1 / CELL_M)), count - 1.0))


@inlined
def begin_walk(
    columns: int, rows: int, x: float, y: float, dx: float, dy: float
) -> tuple[int, int, float, float]:
    """A ray's first column and row, and the multiples of (dx, dy) at which it leaves each."""
    column, row = cell_along(x, columns), cell_along(y, rows)
    east = ((column + (dx > 0)) * CELL_M - RIM_M - x) / dx if dx else math.inf
    north = ((row + (dy > 0)) * CELL_M - RIM_M - y) / dy if dy else math.inf
    return column, row, east, north


@inlined
def walk_on(
    column: int, row: int, east: float, north: float, dx: float, dy: float
) -> tuple[int, int, float, float]:
    if east < north:
        return column + (1 if dx > 0 else -1), row, east + CELL_M / abs(dx), north
    return column, row + (1 if dy > 0 else -1), east, north + CELL_M / abs(dy)


@inlined
def crossing(walls: Floats, wall: int, x: float, y: float, dx: float, dy: float) -> float:
    """The multiple of (dx, dy) at which the line from (x, y) meets the wall, or else -1."""
    wx, wy, ox, oy = walls[wall, DX], walls[wall, DY], walls[wall, X] - x, walls[wall, Y] - y
    side, turn = ox * dy - oy * dx, dx * wy - dy * wx
    return (ox * wy - oy * wx) / turn if (side > 0) != (side > turn) else -1.0


@inlined
def unblocked(
    solids: Solids, x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> bool:
    """Whether the step from (x, y, z) passes no wall below its top."""
    columns, rows, walls, cells = solids.columns, solids.rows, solids.walls, solids.cells
    column, row, east, north = begin_walk(columns, rows, x, y, dx, dy)
    entry = 0.0
    while entry < 1 and 0 <= column < columns and 0 <= row < rows:
        cell, leave = row * columns + column, min(east, north, 1.0)
        if z + dz * (entry if dz > 0 else leave) < solids.tops_m[cell]:
            for wall in range(cells[cell, 0], cells[cell, 1]):
                share = crossing(walls, wall, x, y, dx, dy)
                if 0 < share < 1 and z + share * dz < walls[wall, TOP]:
                    return False
        entry = leave
        column, row, east, north = walk_on(column, row, east, north, dx, dy)
    return True


@compiled
def roof_m(solids: Solids, x: float, y: float, top: int = TOP) -> float:
    """The `TOP` or `STANDING` of the building at a point; 0 outdoors."""
    cell = cell_along(y, solids.rows) * solids.columns + cell_along(x, solids.columns)
    height_m, outlines = 0.0, solids.outlines
    for roof in range(solids.cells[cell, 3], solids.cells[cell + 1, 3]):
        first, inside = solids.roofs[roof, 0], False
        if outlines[first, top] > height_m:
            for wall in range(first, solids.roofs[roof, 1]):
                # At a slant, so that the ray meets no corner of a plan drawn in round numbers.
                inside ^= crossing(outlines, wall, x, y, 1.0, 0.31830989) > 0
            if inside:
                height_m = outlines[first, top]
    return height_m


@compiled
def in_sight(solids: Solids, one: Floats, other: Floats) -> Bools:
    """For (n, 3) pairs of points, whether no building is between them or round either."""
    seen = np.empty(len(one), np.bool_)
    for i in range(len(one)):
        x, y, z, tx, ty, tz = one[i, 0], one[i, 1], one[i, 2], other[i, 0], other[i, 1], other[i, 2]
        if z > tz:  # From the lower end, a wall is met sooner.
            x, y, z, tx, ty, tz = tx, ty, tz, x, y, z
        clear = unblocked(solids, x, y, z, tx - x, ty - y, tz - z)
        seen[i] = clear and roof_m(solids, x, y) <= z
    return seen


@compiled
def roofs_m(solids: Solids, points: Floats) -> Floats:
    return np.array([roof_m(solids, points[i, 0], points[i, 1]) for i in range(len(points))])


@inlined
def _gap2(x: float, y: float, dx: float, dy: float) -> float:
    """The squared distance from the origin to the segment from (x, y) along (dx, dy)."""
    length2 = dx * dx + dy * dy
    along = min(max(-(x * dx + y * dy) / length2, 0.0), 1.0) if length2 > 0 else 0.0
    return (x + along * dx) ** 2 + (y + along * dy) ** 2


@compiled
def highest_m(
    solids: Solids,
    x: float,
    y: float,
    dx: float,
    dy: float,
    berth_m: float,
    below_m: float,
    top: int = TOP,
) -> float:
    """The greatest `TOP` or `STANDING` under `below_m`, within `berth_m` of the step from (x, y)."""
    walls, cells, columns = solids.walls, solids.cells, solids.columns
    best = roof_m(solids, x, y, top)
    best = best if best < below_m else 0.0
    pieces = int(math.sqrt(dx * dx + dy * dy) / (2 * CELL_M)) + 1
    half_x, half_y = abs(dx) / (2 * pieces) + berth_m, abs(dy) / (2 * pieces) + berth_m
    for piece in range(pieces):
        mx, my = x + dx * (piece + 0.5) / pieces, y + dy * (piece + 0.5) / pieces
        west, east = cell_along(mx - half_x, columns), cell_along(mx + half_x, columns)
        for row in range(
            cell_along(my - half_y, solids.rows), cell_along(my + half_y, solids.rows) + 1
        ):
            for wall in range(cells[row * columns + west, 0], cells[row * columns + east, 2]):
                if not best < walls[wall, top] < below_m:
                    continue
                ox, oy, wx, wy = (
                    walls[wall, X] - x,
                    walls[wall, Y] - y,
                    walls[wall, DX],
                    walls[wall, DY],
                )
                gap2 = min(
                    _gap2(ox, oy, wx, wy),
                    _gap2(ox - dx, oy - dy, wx, wy),
                    _gap2(-ox, -oy, dx, dy),
                    _gap2(-ox - wx, -oy - wy, dx, dy),
                )
                near = gap2 < (berth_m + walls[wall, RADIUS]) ** 2
                if near or 0 <= crossing(walls, wall, x, y, dx, dy) <= 1:
                    best = walls[wall, top]
    return best


@inlined
def spiral(turn: int) -> tuple[float, float, float]:
    """East, north and radius of a search that is even near its centre, and ever thinner far off."""
    radius_m = 0.7 * math.sqrt(turn) + 0.02 * turn
    return radius_m * math.cos(2.39996 * turn), radius_m * math.sin(2.39996 * turn), radius_m


@compiled
def open_spot(
    solids: Solids,
    x: float,
    y: float,
    z: float,
    clearance_m: float,
    extent_m: tuple[float, float],
    top: int = TOP,
) -> tuple[float, float]:
    """The nearest spot that is out of doors at that height, or the point itself if none is.

    With a clearance, the spot keeps that far from buildings and trees.
    """
    turn, radius_m = 0, 0.0
    while radius_m < extent_m[0] + extent_m[1]:
        east, north, radius_m = spiral(turn)
        px, py = x + east, y + north
        if turn == 0 or (1 <= px <= extent_m[0] - 1 and 1 <= py <= extent_m[1] - 1):
            if clearance_m > 0:
                top_m = highest_m(solids, px, py, 0.0, 0.0, clearance_m, math.inf, top)
            else:
                top_m = roof_m(solids, px, py, top)
            if top_m == 0 or top_m + clearance_m <= z:
                return px, py
        turn += 1
    return x, y


@compiled
def nearest_open(
    solids: Solids,
    points: Floats,
    clearance_m: float,
    extent_m: tuple[float, float],
    top: int = TOP,
) -> Floats:
    """`open_spot` for (n, 3) points. With `STANDING`, their heights are above the ground."""
    moved = points.copy()
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        moved[i, 0], moved[i, 1] = open_spot(solids, x, y, z, clearance_m, extent_m, top)
    return moved
