"""The shortest way over the ground that keeps out of some shapes."""

import itertools

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from uav_secure.core.arrays import Floats

# A way turns this far outside a corner, so outlines may be simplified by less.
BERTH_M = 2.0


def way_round(forbidden: shapely.Geometry, start: Floats, goal: Floats) -> Floats | None:
    """(points, 2) from `start` to `goal`, in `map`. None if there is no way."""
    shapely.prepare(forbidden)
    if not forbidden.intersects(shapely.LineString([start, goal])):
        return np.array([start, goal])
    rim = forbidden.buffer(BERTH_M, join_style="mitre").simplify(BERTH_M / 2)
    places = np.vstack([start, goal, np.unique(shapely.get_coordinates(rim), axis=0)])
    pairs = np.array([*itertools.combinations(range(len(places)), 2)])
    lines = shapely.linestrings(places[pairs])
    lengths_m = np.zeros((len(places), len(places)))
    lengths_m[tuple(pairs.T)] = shapely.length(lines) * ~shapely.intersects(forbidden, lines)
    onwards = shortest_path(lengths_m, directed=False, indices=1, return_predecessors=True)[1]
    if onwards[0] < 0:
        return None
    way = [0]
    while way[-1] != 1:
        way.append(onwards[way[-1]])
    return places[way]
