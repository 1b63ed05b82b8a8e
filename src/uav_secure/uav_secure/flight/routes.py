"""Ways over a site's obstacles, and round those that reach above the ceiling.

A way keeps the same distances as the safety filter, so the filter lets a vehicle fly all of it.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Ints, Record, uncounted
from uav_secure.core.schema import Point
from uav_secure.sites.solids import STANDING, Solids, highest_m

# The grid has no more nodes a side than this, so that a search fits in a control tick.
GRID_NODES, FINEST_M = 160, 3.0
# Steps to a node's neighbours. Step k + 4 undoes step k.
NEIGHBOURS = ((1, 0), (0, 1), (1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1), (-1, 1))
# A way joins the grid at any node within this many pitches.
JOIN_PITCHES = 3
UNSEEN, AT_GOAL = -2, -1


class Grid(NamedTuple):
    """Nodes from the south-west corner of the vehicles' box. It is empty if all can be flown over."""

    pitch_m: float
    open: Bools
    """(columns, rows, NEIGHBOURS)."""
    onwards: Ints
    """Scratch space: (columns, rows) steps towards the goal."""
    queue: Ints
    """Scratch space: a column and a row for each node."""


@uncounted
def height_for_m(solids: Solids, limits: Record, one: Point, other: Point, berth_m: float) -> float:
    """The least height above the ground at which the straight way between two points is clear."""
    dx, dy = other[0] - one[0], other[1] - one[1]
    top_m = highest_m(solids, one[0], one[1], dx, dy, berth_m, math.inf, STANDING)
    return top_m + limits.above_m if top_m else -math.inf


@uncounted
def is_passable(solids: Solids, limits: Record, one: Point, other: Point, berth_m: float) -> bool:
    return height_for_m(solids, limits, one, other, berth_m) <= limits.high


@uncounted
def _node(limits: Record, pitch_m: float, column: int, row: int) -> Point:
    return limits.west + (column + 0.5) * pitch_m, limits.south + (row + 0.5) * pitch_m


@uncounted
def _open_steps(grid: Grid, solids: Solids, limits: Record) -> None:
    (columns, rows, _), pitch_m, free = grid.open.shape, grid.pitch_m, grid.open
    for column in range(columns):
        for row in range(rows):
            for way in range(4):
                i, j = column + NEIGHBOURS[way][0], row + NEIGHBOURS[way][1]
                if i < columns and 0 <= j < rows:
                    one, other = _node(limits, pitch_m, column, row), _node(limits, pitch_m, i, j)
                    passable = is_passable(solids, limits, one, other, limits.beside_m)
                    free[column, row, way] = free[i, j, way + 4] = passable


def grid_for(solids: Solids, limits: Record) -> Grid:
    """For vehicles that cruise within these `LIMITS`."""
    sides_m = limits.east - limits.west, limits.north - limits.south
    pitch_m = max(FINEST_M, max(sides_m) / GRID_NODES)
    needed = bool(solids.walls[:, STANDING].max(initial=0) + limits.above_m > limits.high)
    columns, rows = (int(side_m / pitch_m) * needed for side_m in sides_m)
    scratch = np.empty((columns, rows), np.int64), np.empty((columns * rows, 2), np.int64)
    grid = Grid(pitch_m, np.zeros((columns, rows, len(NEIGHBOURS)), bool), *scratch)
    if needed:
        _open_steps(grid, solids, limits)
    return grid


@uncounted
def _seed(grid: Grid, solids: Solids, limits: Record, goal: Point) -> int:
    """Queues the nodes nearby from which a straight way leads to the goal, and counts them."""
    (columns, rows, _), pitch_m, count = grid.open.shape, grid.pitch_m, 0
    column, row = int((goal[0] - limits.west) / pitch_m), int((goal[1] - limits.south) / pitch_m)
    grid.onwards.fill(UNSEEN)
    for i in range(max(column - JOIN_PITCHES, 0), min(column + JOIN_PITCHES + 1, columns)):
        for j in range(max(row - JOIN_PITCHES, 0), min(row + JOIN_PITCHES + 1, rows)):
            if is_passable(solids, limits, goal, _node(limits, pitch_m, i, j), limits.beside_m):
                grid.queue[count, 0], grid.queue[count, 1], grid.onwards[i, j] = i, j, AT_GOAL
                count += 1
    return count


@uncounted
def _farthest_in_view(
    grid: Grid, solids: Solids, limits: Record, here: Point, i: int, j: int
) -> Point:
    """Of the nodes on the way from node (i, j) to the goal."""
    corner = _node(limits, grid.pitch_m, i, j)
    while grid.onwards[i, j] != AT_GOAL:
        east, north = NEIGHBOURS[grid.onwards[i, j]]
        i, j = i + east, j + north
        if is_passable(solids, limits, here, _node(limits, grid.pitch_m, i, j), limits.beside_m):
            corner = _node(limits, grid.pitch_m, i, j)
    return corner


@uncounted
def next_corner(grid: Grid, solids: Solids, limits: Record, here: Point, goal: Point) -> Point:
    """Where the way to the goal first turns, by a breadth-first search. The goal if there is none."""
    head, tail = 0, _seed(grid, solids, limits, goal)
    while head < tail:
        i, j, head = grid.queue[head, 0], grid.queue[head, 1], head + 1
        node = _node(limits, grid.pitch_m, i, j)
        near = math.hypot(node[0] - here[0], node[1] - here[1]) < JOIN_PITCHES * grid.pitch_m
        # A vehicle that was pressed into its margin must still find the grid.
        if near and is_passable(solids, limits, here, node, limits.beside_m / 2):
            return _farthest_in_view(grid, solids, limits, here, i, j)
        for way in range(len(NEIGHBOURS)):
            to_i, to_j = i + NEIGHBOURS[way][0], j + NEIGHBOURS[way][1]
            if grid.open[i, j, way] and grid.onwards[to_i, to_j] == UNSEEN:
                grid.onwards[to_i, to_j] = (way + 4) % 8
                grid.queue[tail, 0], grid.queue[tail, 1], tail = to_i, to_j, tail + 1
    return goal
