"""When fire reaches each node of a grid: the least travel time, over straight runs at any angle.

A fire grows as an ellipse from its rear focus, so a run `v` takes `pace × |v| − drift · v`. Both terms
add up along a line, cell by cell. The search is Dijkstra's, but a node may be reached straight from the
point at which its neighbour's last run began, as in Theta* (Nash and others, 2007). So a fire on even
fuel is an exact ellipse in any wind, and every time is that of a real path over burnable cells.
"""

import heapq
import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled, inlined
from uav_secure.fire.rothermel import Behaviour

# A longer run is shortened from its start, which keeps the work in proportion to the cells that burn.
# It is in cells, for a round fire. A kink delays a narrow one far more, so its runs are longer.
LONGEST_RUN = 16.0
# A narrow fire passes between nodes that it reaches late, so the search goes this much further, in
# cells at the flank's pace.
OVERRUN = 0.25
# A way that is quicker by less than this share is not worth following.
LEAST_GAIN = 1e-3
NEIGHBOURS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))


def paces(run: Behaviour, rise: Floats, cell_m: float) -> Floats:
    """(rows, columns, 3) seconds a cell: the pace, infinite where nothing burns, and the drift in x and y.

    `rise` is the ground's (2, rows, columns) slope, on which the head covers less of the map.
    """
    climb = rise[0] * run.east + rise[1] * run.north
    with np.errstate(divide="ignore"):
        pace = cell_m * np.sqrt(1 + climb**2) / (run.head_mps * (1 - run.eccentricity))
    drift = np.where(run.head_mps > 0, pace, 0.0) * run.eccentricity
    return np.stack([pace, drift * run.east, drift * run.north], axis=-1)


@inlined
def _even_s(cells: Floats, column: int, row: int, dx: float, dy: float) -> float:
    """The time of a run if all of it were like that cell."""
    drift_s = cells[row, column, 1] * dx + cells[row, column, 2] * dy
    return cells[row, column, 0] * math.sqrt(dx * dx + dy * dy) - drift_s


@inlined
def _step_s(cells: Floats, column: int, row: int, dx: int, dy: int) -> float:
    """From a node to its neighbour. Fire does not slip between two cells that meet at a corner."""
    if cells[row + dy, column, 0] == math.inf and cells[row, column + dx, 0] == math.inf:
        return math.inf
    return (_even_s(cells, column, row, dx, dy) + _even_s(cells, column + dx, row + dy, dx, dy)) / 2


@inlined
def _run_s(cells: Floats, x: float, y: float, dx: float, dy: float) -> float:
    """The time of a straight run from (x, y), in cells. A node's cell reaches half way to the next."""
    column, row, length = int(x + 0.5), int(y + 0.5), math.sqrt(dx * dx + dy * dy)
    step_x, step_y = (1 if dx > 0 else -1), (1 if dy > 0 else -1)
    each_x, each_y = 1 / max(abs(dx), 1e-12), 1 / max(abs(dy), 1e-12)
    # The shares of the run at which it next leaves its column, and its row.
    next_x = (0.5 + step_x * (column - x)) * each_x if dx else math.inf
    next_y = (0.5 + step_y * (row - y)) * each_y if dy else math.inf
    done, total_s = 0.0, 0.0
    while True:
        pace = cells[row, column, 0]
        if pace == math.inf:  # Even at a corner, or fire would slip through a diagonal break.
            return math.inf
        until = min(next_x, next_y, 1.0)
        whole_s = pace * length - cells[row, column, 1] * dx - cells[row, column, 2] * dy
        total_s, done = total_s + (until - done) * whole_s, until
        if done >= 1.0:
            return total_s
        across = next_x < next_y  # As a number, since a branch here is seldom predicted.
        column, next_x = column + step_x * across, next_x + each_x * across
        row, next_y = row + step_y * (1 - across), next_y + each_y * (1 - across)


@compiled
def _search(cells: Floats, sources: Floats, burnt: Bools, until_s: float) -> Floats:
    rows, columns = burnt.shape
    times_s = np.where(burnt, 0.0, math.inf)
    # For each node: the x, y and time at which its last run began, and the x and y it was last tried from.
    starts = np.full((rows, columns, 5), -1.0)
    queue = [(0.0, 0)][:0]
    for x, y in sources:
        for row in range(int(y), min(int(y) + 2, rows)):
            for column in range(int(x), min(int(x) + 2, columns)):
                time_s = _run_s(cells, x, y, column - x, row - y)
                if time_s < times_s[row, column]:
                    times_s[row, column], starts[row, column, :3] = time_s, (x, y, 0.0)
                    heapq.heappush(queue, (time_s, row * columns + column))

    while queue:
        now_s, node = heapq.heappop(queue)
        row, column = divmod(node, columns)
        if now_s > times_s[row, column] or now_s > until_s + OVERRUN * cells[row, column, 0]:
            continue
        x, y, began_s = starts[row, column, 0], starts[row, column, 1], starts[row, column, 2]
        pace, drift_x, drift_y = cells[row, column, 0], cells[row, column, 1], cells[row, column, 2]
        roundness = 1 - (drift_x**2 + drift_y**2) / pace**2  # (width / length)²
        if ((column - x) ** 2 + (row - y) ** 2) * roundness**1.5 > LONGEST_RUN**2:
            dx, dy = (column - x) / 2, (row - y) / 2
            x, y, began_s = x + dx, y + dy, began_s + _run_s(cells, x, y, dx, dy)
        for east, north in NEIGHBOURS:
            to_x, to_y = column + east, row + north
            if not (0 <= to_x < columns and 0 <= to_y < rows) or times_s[to_y, to_x] <= now_s:
                continue
            if cells[to_y, to_x, 0] == math.inf:
                continue
            known_s = times_s[to_y, to_x] * (1 - LEAST_GAIN)
            best_s = now_s + _step_s(cells, column, row, east, north)
            best = 1.0 * column, 1.0 * row, now_s
            if starts[to_y, to_x, 3] != x or starts[to_y, to_x, 4] != y:
                # Following a run costs time, so it is first judged by the fuel at its end.
                guess_s = now_s + _even_s(cells, to_x, to_y, to_x - x, to_y - y)
                if guess_s - _even_s(cells, to_x, to_y, column - x, row - y) < known_s:
                    starts[to_y, to_x, 3], starts[to_y, to_x, 4] = x, y
                    straight_s = began_s + _run_s(cells, x, y, to_x - x, to_y - y)
                    if straight_s <= best_s * (1 + 1e-9):
                        best_s, best = straight_s, (x, y, began_s)
            if best_s < known_s:
                times_s[to_y, to_x] = best_s
                starts[to_y, to_x, 0], starts[to_y, to_x, 1], starts[to_y, to_x, 2] = best
                heapq.heappush(queue, (best_s, to_y * columns + to_x))
    return times_s


def arrival_times(cells: Floats, sources: Floats, burnt: Bools, until_s: float) -> Floats:
    """(rows, columns) seconds; infinite where the fire never comes, or comes well after `until_s`.

    `cells` are from `paces`. The fire starts from (points, 2) `sources`, whose x and y are counted in
    cells, and the `burnt` nodes are behind it already.
    """
    inside = np.clip(sources, 0, np.array(burnt.shape[::-1]) - 1.0)
    return _search(cells, inside, burnt, float(until_s))
