"""Reads OpenStreetMap files.

Polygons are put together here, not by osmium, which drops a broken one without a word and needs
sorted files with positive ids. Overpass and JOSM write neither.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely

from uav_secure.errors import BadInput
from uav_secure.schema import Point
from uav_secure.sites.importing.features import KEYS, Bounds, Feature, Map, Tags, kind_of

CREDIT = "© OpenStreetMap contributors, ODbL"
FORMATS = {".pbf": "pbf", ".bz2": "osm.bz2", ".gz": "osm.gz", ".osm": "osm", ".xml": "osm"}
MAX_NODES = 3_000_000
EVERYWHERE = (-180.0, -90.0, 180.0, 90.0)


def read_osm(path: Path, window: Bounds | None) -> Map:
    """Only what has a node inside `window`, so memory does not grow with the file."""
    try:
        import osmium
    except ImportError:
        raise BadInput('reading OpenStreetMap needs osmium; run: pip install ".[sites]"') from None

    def objects(kind: Any, *filters: Any) -> Any:
        file = osmium.io.File(str(path.resolve()), FORMATS[path.suffix.lower()])
        processor = osmium.FileProcessor(file, kind)
        for each in filters:
            processor.with_filter(each)
        return processor

    found, tagged = Map(credit=CREDIT), osmium.filter.KeyFilter(*KEYS)
    try:
        nodes = objects(osmium.osm.NODE)
        box = nodes.header.box()
        places, found.bounds = _places(path, nodes, window or EVERYWHERE)
        if box.valid():
            low, high = box.bottom_left, box.top_right
            found.bounds = low.lon, low.lat, high.lon, high.lat
        for node in objects(osmium.osm.NODE, osmium.filter.TagFilter(("natural", "tree"))):
            if node.id in places:
                found.features.append(
                    Feature("tree", shapely.Point(places[node.id]), dict(node.tags))
                )
        relations = list(_multipolygons(objects(osmium.osm.RELATION, tagged)))
        members = {way for _, ways in relations for way in ways}
        lines: dict[int, list[Point | None]] = {}
        for way in objects(osmium.osm.WAY):
            line = [places.get(node.ref) for node in way.nodes]
            if way.visible and any(line):
                if way.id in members:
                    lines[way.id] = line
                _add_way(found, dict(way.tags), line)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise BadInput(
            f"{path}: is cut short or is not OpenStreetMap data ({error}); download it again"
        ) from None
    for tags, ways in relations:
        if any(way in lines for way in ways):
            _add_multipolygon(found, tags, [lines.get(way, [None]) for way in ways])
    return found


def _places(path: Path, nodes: Any, window: Bounds) -> tuple[dict[int, Point], Bounds | None]:
    places = {}
    west, south, east, north = math.inf, math.inf, -math.inf, -math.inf
    for node in nodes:
        at = node.location
        if not (node.visible and at.valid()):
            continue
        x, y = at.lon, at.lat
        if not (west <= x <= east and south <= y <= north):
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
        if window[0] <= x <= window[2] and window[1] <= y <= window[3]:
            places[node.id] = x, y
            if len(places) > MAX_NODES:
                raise BadInput(
                    f"{path}: has over {MAX_NODES:,} nodes in the area; give --center and --size"
                )
    return places, (west, south, east, north) if west <= east else None


def _multipolygons(relations: Any) -> Iterator[tuple[Tags, list[int]]]:
    for relation in relations:
        tags = dict(relation.tags)
        if tags.get("type") == "multipolygon" and kind_of(tags) not in (None, "street"):
            yield tags, [member.ref for member in relation.members if member.type == "w"]


def _add_remains(found: Map, kind: str, place: Point) -> None:
    """A polygon without area, which is counted as skipped if it lies on the site."""
    found.features.append(Feature(kind, shapely.Polygon([place] * 4), {}))


def _add_way(found: Map, tags: Tags, line: list[Point | None]) -> None:
    kind, points = kind_of(tags), [point for point in line if point]
    if kind in ("street", "tree_row"):
        if len(points) > 1:
            found.features.append(Feature(kind, shapely.LineString(points), tags))
    elif kind and len(set(points)) < 3:
        _add_remains(found, kind, points[0])
    elif kind:
        mended = len(points) < len(line) or points[0] != points[-1]
        found.features.append(Feature(kind, shapely.Polygon(points), tags, mended))


def _add_multipolygon(found: Map, tags: Tags, lines: list[list[Point | None]]) -> None:
    known = [[point for point in line if point] for line in lines]
    merged = shapely.line_merge(shapely.MultiLineString([line for line in known if len(line) > 1]))
    chains = shapely.get_parts(merged)
    rings = [shapely.Polygon(chain.coords) for chain in chains if len(set(chain.coords)) > 2]
    # Ground inside an even number of rings is a courtyard, whatever roles the mapper gave.
    shape: shapely.Geometry = shapely.Polygon()
    for ring in shapely.make_valid(rings, method="structure", keep_collapsed=False):
        shape ^= ring
    if shape.is_empty:
        _add_remains(found, kind_of(tags) or "", next(line[0] for line in known if line))
        return
    whole = all(map(all, lines)) and shapely.is_ring(chains).all()
    found.features.append(Feature(kind_of(tags) or "", shape, tags, mended=not whole))
