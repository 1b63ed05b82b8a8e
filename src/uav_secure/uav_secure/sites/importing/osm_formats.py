"""OpenStreetMap's three encodings as one stream: bounds and nodes, then relations, then ways.

XML is not left to osmium, which ignores what JOSM marks as deleted and the geometry that Overpass
writes inside a relation.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.importing.features import WANTED_KEYS, Bounds
from uav_secure.sites.importing.heights import Tags

# Longitude and latitude of a way's nodes, with None for those that the file lacks.
Line = list[Point | None]


class Extent(NamedTuple):
    bounds: Bounds


class Node(NamedTuple):
    id: int
    place: Point
    tags: Tags


class Way(NamedTuple):
    id: int
    nodes: list[int]
    line: Line
    """Empty unless the way itself holds its places."""
    tags: Tags


class Relation(NamedTuple):
    id: int
    ways: list[tuple[int, Line]]
    tags: Tags


Element = Extent | Node | Way | Relation


def pbf_elements(path: Path) -> Iterator[Element]:
    """Nodes come twice, the second time only those with tags, which are slow to read."""
    try:
        import osmium
    except ImportError:
        raise BadInput('reading .pbf needs osmium; run: pip install ".[sites]"') from None

    def objects(kind: Any) -> Any:
        return osmium.FileProcessor(osmium.io.File(str(path.resolve()), "pbf"), kind)

    wanted = osmium.filter.KeyFilter(*WANTED_KEYS)
    nodes = objects(osmium.osm.NODE)
    if (box := nodes.header.box()).valid():
        low, high = box.bottom_left, box.top_right
        yield Extent((low.lon, low.lat, high.lon, high.lat))
    for tagged, some in ((False, nodes), (True, objects(osmium.osm.NODE).with_filter(wanted))):
        for node in some:
            if node.visible and (at := node.location).valid():
                yield Node(node.id, (at.lon, at.lat), dict(node.tags) if tagged else {})
    for relation in objects(osmium.osm.RELATION).with_filter(wanted):
        if relation.visible:
            ways = [member.ref for member in relation.members if member.type == "w"]
            yield Relation(relation.id, [(way, []) for way in ways], dict(relation.tags))
    for way in objects(osmium.osm.WAY):
        if way.visible:
            located = len(way.nodes) and way.nodes[0].location.valid()
            line: Line = [(node.lon, node.lat) for node in way.nodes] if located else []
            yield Way(way.id, [node.ref for node in way.nodes], line, dict(way.tags))


def _place(item: Mapping[str, Any] | None) -> Point | None:
    if not item or "lon" not in item:
        return None
    longitude, latitude = float(item["lon"]), float(item["lat"])
    if not (abs(longitude) <= 180 and abs(latitude) <= 90):
        raise ValueError(f"latitude {latitude}, longitude {longitude} is not on Earth")
    return longitude, latitude


def _line(item: Mapping[str, Any]) -> Line:
    line = [_place(point) for point in item.get("geometry", ())]
    return line if any(line) else []


def _require_whole(remark: str) -> None:
    # Overpass ends a query that ran out of time or memory with a well-formed part of the answer.
    if "error" in remark.lower():
        raise ValueError(f"the server wrote {remark.strip()[:120]!r}")


def _elements(items: Iterable[Mapping[str, Any]]) -> Iterator[Element]:
    """From items in any order, in the form of Overpass's JSON."""
    relations, ways = [], []
    for item in items:
        kind = item["type"]
        if item.get("action") == "delete" or item.get("visible") in ("false", False):
            continue
        tags = {key: str(value) for key, value in item.get("tags", {}).items()}
        if kind == "bounds":
            west, south, east, north = (
                float(item[key]) for key in ("minlon", "minlat", "maxlon", "maxlat")
            )
            yield Extent((west, south, east, north))
        elif kind == "node":
            if not (place := _place(item)):
                raise ValueError(f"node {int(item['id'])} has no place")
            yield Node(int(item["id"]), place, tags)
        elif kind == "way":
            nodes = [int(node) for node in item.get("nodes", ())]
            ways.append(Way(int(item["id"]), nodes, _line(item), tags))
        elif kind == "relation":
            members = [member for member in item.get("members", ()) if member["type"] == "way"]
            lines = [(int(member["ref"]), _line(member)) for member in members]
            relations.append(Relation(int(item["id"]), lines, tags))
    yield from relations
    yield from ways


def json_elements(document: Mapping[str, Any]) -> Iterator[Element]:
    """From the JSON of Overpass or of the OpenStreetMap API."""
    _require_whole(str(document.get("remark", "")))
    if "bounds" in document:
        yield from _elements([{"type": "bounds", **document["bounds"]}])
    yield from _elements(document["elements"])


def _xml_item(element: ElementTree.Element) -> dict[str, Any]:
    item: dict[str, Any] = {**element.attrib, "type": element.tag}
    if len(element):
        points = [point.attrib for point in element.findall("nd")]
        item["tags"] = {tag.attrib["k"]: tag.attrib["v"] for tag in element.findall("tag")}
        item["nodes"] = [point["ref"] for point in points if "ref" in point]
        item["geometry"] = points
        item["members"] = [_xml_item(each) | each.attrib for each in element.findall("member")]
    return item


def _xml_items(stream: IO[bytes]) -> Iterator[Mapping[str, Any]]:
    events, depth = ElementTree.iterparse(stream, ("start", "end")), 0
    _, root = next(events)
    if root.tag != "osm":
        raise ValueError(f"it begins with <{root.tag.split('}')[-1][:40]}>, not <osm>")
    for event, element in events:
        depth += 1 if event == "start" else -1
        if depth == 0:
            if element.tag in ("remark", "error"):
                _require_whole("error" if element.tag == "error" else element.text or "")
            yield _xml_item(element)
            root.clear()


def xml_elements(stream: IO[bytes]) -> Iterator[Element]:
    """From OpenStreetMap XML, as the web site, Overpass or JOSM writes it."""
    return _elements(_xml_items(stream))
