"""Walking a site's streets."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.site import Site

STEP_M = 3.0
# Streets that cross are joined where their points come this near.
JOINED_M = 2.2
STROLL_M, STROLL_CORNERS = 250.0, 32
# Strolls begin at every so many points of the streets, so that few are ever worked out.
STROLL_EVERY = 8


class Streets:
    """Points every few metres along the largest connected set of streets in the area."""

    def __init__(self, site: Site, area_m: Point) -> None:
        lines = [shapely.LineString(street.points) for street in site.streets]
        inside = shapely.get_parts(shapely.clip_by_rect(lines, -0.001, -0.001, *area_m))
        points, line = shapely.get_coordinates(
            shapely.segmentize(inside, STEP_M), return_index=True
        )
        if len(points) < 2:
            raise BadInput(f"site '{site.name}' has no street inside area_m for an Eve to walk")
        along = np.flatnonzero(line[1:] == line[:-1])
        joints = KDTree(points).query_pairs(JOINED_M, output_type="ndarray")
        one, other = np.unique(np.concatenate([np.stack([along, along + 1], 1), joints]), axis=0).T
        lengths_m = np.hypot(*(points[one] - points[other]).T) + 1e-6
        graph = coo_array((lengths_m, (one, other)), (len(points),) * 2).tocsr()
        _, part = csgraph.connected_components(graph, directed=False)
        kept = np.flatnonzero(part == np.bincount(part).argmax())
        self.points, self._graph = points[kept].clip(0, area_m), (graph + graph.T)[kept][:, kept]
        self._index, self._stroll_index = KDTree(self.points), KDTree(self.points[::STROLL_EVERY])
        self._strolls: dict[int, Floats] = {}

    def nearest(self, point: Point) -> Point:
        x, y = self.points[self._index.query(point)[1]].tolist()
        return x, y

    def snapped(self, spots: Floats) -> Floats:
        """The nearest point of a street to each of (..., 2) spots."""
        return self.points[self._index.query(spots)[1]]

    def _way(self, before: Floats, end: int) -> Floats:
        nodes = [end]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        line = shapely.LineString(self.points[[*nodes[::-1], end]])
        return shapely.get_coordinates(line.simplify(0.2))

    def through(self, points: Sequence[Point]) -> Floats:
        """The shortest walk that passes each point's nearest bit of street in turn."""
        legs = [
            self._way(
                csgraph.dijkstra(self._graph, indices=start, return_predecessors=True)[1], end
            )
            for start, end in itertools.pairwise(self._index.query(points)[1])
        ]
        return np.concatenate(legs)

    def strolls(self, spots: Floats) -> Floats:
        """For (n, 2) spots, (n, corners, 2) walks that begin near each; a short one repeats its end."""
        starts = (self._stroll_index.query(spots)[1] * STROLL_EVERY).tolist()
        for start in set(starts) - self._strolls.keys():
            way_m, before = csgraph.dijkstra(
                self._graph, indices=start, return_predecessors=True, limit=STROLL_M
            )
            reached = np.flatnonzero(np.isfinite(way_m))
            far = reached[way_m[reached] >= 0.6 * way_m[reached].max()]
            way = self._way(before, np.random.default_rng(start).choice(far))
            self._strolls[start] = way[np.minimum(np.arange(STROLL_CORNERS), len(way) - 1)]
        return np.array([self._strolls[start] for start in starts]).reshape(-1, STROLL_CORNERS, 2)


@lru_cache(maxsize=2)
def streets_of(site: Site, area_m: Point) -> Streets:
    return Streets(site, area_m)
