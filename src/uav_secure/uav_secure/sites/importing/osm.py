"""Makes shapes of OpenStreetMap's nodes, ways and relations.

Polygons are put together here, not by osmium, which drops a broken one without a word and needs
sorted files with positive ids. Overpass and JOSM write neither.
"""

import math
from collections.abc import Iterable
from pathlib import Path

import shapely

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.importing.features import Bounds, Feature, Map, is_area, kinds_of
from uav_secure.sites.importing.heights import Tags
from uav_secure.sites.importing.osm_formats import Element, Extent, Line, Node, Relation, Way

CREDIT = "© OpenStreetMap contributors, ODbL"
MAX_NODES = 3_000_000
EVERYWHERE = (-180.0, -90.0, 180.0, 90.0)
POINT_KINDS = ("obstacle", "building", "tree", "left_out")


class _Reader:
    """Keeps only what has a node inside `window`, so memory does not grow with the file."""

    def __init__(self, path: Path, window: Bounds) -> None:
        self._path, self._window = path, window
        self._places: dict[int, Point] = {}
        self._seen: Bounds = (math.inf, math.inf, -math.inf, -math.inf)
        self._stated: list[Bounds] = []
        self._relations: dict[int, Relation] = {}
        self._members: dict[int, Line] = {}
        # By id, as an Overpass answer may hold one thing twice.
        self._features: dict[tuple[str, int], list[Feature]] = {}
        self._dropped_bare_nodes = False
        self._placed_ways = self._unplaced_ways = 0

    def add(self, element: Element) -> None:
        if isinstance(element, Node):
            self._add_node(element)
        elif isinstance(element, Way):
            self._add_way(element)
        elif isinstance(element, Extent):
            self._stated.append(element.bounds)
        elif element.tags.get("type") == "multipolygon" and kinds_of(element.tags):
            self._relations[element.id] = element
            for way, line in element.ways:
                self._members[way] = self._inside(line) or self._members.get(way, [])

    def _see(self, place: Point) -> bool:
        """Grows the file's extent, and says whether the place is in the window."""
        (x, y), (west, south, east, north) = place, self._seen
        if not (west <= x <= east and south <= y <= north):
            self._seen = min(west, x), min(south, y), max(east, x), max(north, y)
        west, south, east, north = self._window
        return west <= x <= east and south <= y <= north

    def _inside(self, line: Line) -> Line:
        return line if sum(self._see(place) for place in line if place) else []

    def _add_node(self, node: Node) -> None:
        if not self._see(node.place):
            self._dropped_bare_nodes |= not node.tags
            return
        self._places[node.id] = node.place
        if len(self._places) > MAX_NODES:
            raise BadInput(
                f"{self._path}: has over {MAX_NODES:,} nodes in the area; give --center and --size"
            )
        if node.tags and (kinds := [kind for kind in kinds_of(node.tags) if kind in POINT_KINDS]):
            point = shapely.Point(node.place)
            self._features["node", node.id] = [Feature(kind, point, node.tags) for kind in kinds]

    def _add_way(self, way: Way) -> None:
        line = self._inside(way.line) or [self._places.get(node) for node in way.nodes]
        if any(line) and way.id in self._members:
            self._members[way.id] = line
        known = len(line) - line.count(None)
        if known and (kinds := kinds_of(way.tags)):
            self._features["way", way.id] = [_way_feature(kind, way.tags, line) for kind in kinds]
        if way.line or known > 1:
            self._placed_ways += 1
        elif not self._dropped_bare_nodes and kinds_of(way.tags):
            self._unplaced_ways += not known

    def finished(self) -> Map:
        if self._unplaced_ways and not self._placed_ways:
            raise BadInput(
                f"{self._path}: its ways come without their nodes; "
                "ask Overpass for them with `out geom;`"
            )
        found = Map(credit=CREDIT, left_out=["ways without their nodes"] * self._unplaced_ways)
        found.features = [feature for each in self._features.values() for feature in each]
        for relation in self._relations.values():
            lines = [self._members[way] or [None] for way, _ in relation.ways]
            if any(map(any, lines)):
                kinds = [kind for kind in kinds_of(relation.tags) if kind != "street"]
                found.features += [_multipolygon(kind, relation.tags, lines) for kind in kinds]
            elif not (self._dropped_bare_nodes or any(line for _, line in relation.ways)):
                found.left_out.append("relations without their ways")
        if self._stated:
            west, south, east, north = zip(*self._stated, strict=True)
            found.bounds = min(west), min(south), max(east), max(north)
        elif math.isfinite(self._seen[0]):
            found.bounds = self._seen
        return found


def read_osm(path: Path, elements: Iterable[Element], window: Bounds | None) -> Map:
    """The features of a file's elements that have a node inside `window`."""
    reader = _Reader(path, window or EVERYWHERE)
    for element in elements:
        reader.add(element)
    return reader.finished()


def _remains(kind: str, tags: Tags, place: Point) -> Feature:
    """A polygon without area, which is counted as skipped if it lies on the site."""
    return Feature(kind, shapely.Polygon([place] * 4), tags)


def _way_feature(kind: str, tags: Tags, line: Line) -> Feature:
    points = [point for point in line if point]
    corners, partial = len(set(points)), len(points) < len(line)
    if is_area(kind, tags, closed=line[0] == line[-1]):
        if corners > 2:
            return Feature(kind, shapely.Polygon(points), tags, partial or points[0] != points[-1])
        if kind != "obstacle":
            return _remains(kind, tags, points[0])
    shape = shapely.LineString(points) if corners > 1 else shapely.Point(points[0])
    return Feature(kind, shape, tags, partial)


def _multipolygon(kind: str, tags: Tags, lines: list[Line]) -> Feature:
    known = [[point for point in line if point] for line in lines]
    merged = shapely.line_merge(shapely.MultiLineString([line for line in known if len(line) > 1]))
    chains = shapely.get_parts(merged)
    rings = [shapely.Polygon(chain.coords) for chain in chains if len(set(chain.coords)) > 2]
    # Ground inside an even number of rings is a courtyard, whatever roles the mapper gave.
    shape: shapely.Geometry = shapely.Polygon()
    for ring in shapely.make_valid(rings, method="structure", keep_collapsed=False):
        shape ^= ring
    if shape.is_empty:
        return _remains(kind, tags, next(line[0] for line in known if line))
    whole = all(map(all, lines)) and shapely.is_ring(chains).all()
    return Feature(kind, shape, tags, mended=not whole)
