"""Reads a fire's perimeter from GeoJSON, KML or KMZ."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.sites.importing.geojson import to_wgs84

MAX_BYTES, MAX_POLYGONS = 20_000_000, 5_000
# Mending an outline takes time that grows fast with how often it crosses itself.
MAX_CROSSINGS = 2_000
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, RuntimeError, EOFError),
    *(ElementTree.ParseError, zipfile.BadZipFile, zlib.error, shapely.errors.ShapelyError),
)


def _polygon(rings: list[Any]) -> shapely.Polygon:
    """From an outline and its holes. A point's third number, its altitude, is dropped."""
    shell, *holes = (np.array([point[:2] for point in ring], float) for ring in rings)
    if not all(np.isfinite(ring).all() for ring in (shell, *holes)):
        raise ValueError("a coordinate is not a number")
    return shapely.Polygon(shell, holes)


def _closed(line: list[Any]) -> Iterator[shapely.Polygon]:
    """A line that ends where it began, as a walk round the fire does."""
    if len(line) > 3 and line[0][:2] == line[-1][:2]:
        yield _polygon([line])


def _in_geojson(item: Any) -> Iterator[shapely.Polygon]:
    kind, coordinates = item["type"], item.get("coordinates")
    for child in (*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")):
        yield from _in_geojson(child) if child else ()
    for part in (coordinates if kind.startswith("Multi") else [coordinates]) or ():
        if part and kind.endswith("Polygon"):
            yield _polygon(part)
        elif part and kind.endswith("LineString"):
            yield from _closed(part)


def _in_kml(root: ElementTree.Element) -> Iterator[shapely.Polygon]:
    def rings(element: ElementTree.Element, path: str) -> list[Any]:
        texts = (re.sub(r"\s*,\s*", ",", found.text or "") for found in element.iterfind(path))
        return [[point.split(",") for point in text.split()] for text in texts]

    for polygon in root.iterfind(".//{*}Polygon"):
        outer, inner = (
            rings(polygon, f"{{*}}{side}BoundaryIs//{{*}}coordinates")
            for side in ("outer", "inner")
        )
        yield _polygon(outer + inner)
    for line in rings(root, ".//{*}LineString/{*}coordinates"):
        yield from _closed(line)


def _small(path: Path, stream: Any) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        limit = f"the limit of {MAX_BYTES // 10**6} MB"
        raise BadInput(f"{path}: is over {limit}; export the one fire alone")
    return data


def _polygons(path: Path, data: bytes) -> Floats:
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
        if not names:
            raise BadInput(f"{path}: is a zip with no KML in it; export GeoJSON, KML or KMZ")
        data = _small(path, archive.open(names[0]))
    first = re.search(rb"[!-~]", data)
    if first and first[0] == b"<":
        return np.array(list(_in_kml(ElementTree.fromstring(data.lstrip()))), object)
    document = json.loads(data)
    return to_wgs84(path, np.array(list(_in_geojson(document)), object), document.get("crs"))


def _is_tangled(polygon: shapely.Polygon) -> bool:
    """Whether it has over `MAX_CROSSINGS`. It stops counting there, as there may be billions."""
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon))
    sides = shapely.linestrings(np.vstack([np.stack([xy[:-1], xy[1:]], axis=1) for xy in rings]))
    tree, twice = shapely.STRtree(sides), 0
    for first in range(0, len(sides), 16):
        twice += tree.query(sides[first : first + 16], "crosses").shape[1]
        if twice > 2 * MAX_CROSSINGS:
            return True
    return False


def read_perimeter(path: Path) -> list[shapely.Polygon]:
    """Every polygon of the file, in WGS 84 longitude and latitude. Points and open lines are left out."""
    try:
        with path.open("rb") as stream:
            polygons = _polygons(path, _small(path, stream))
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except BadInput:
        raise
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BadInput(
            f"{path}: is cut short or is not GeoJSON, KML or KMZ ({cause}); export it again"
        ) from None
    if len(polygons) > MAX_POLYGONS:
        raise BadInput(f"{path}: has over {MAX_POLYGONS:,} polygons; export the one fire alone")
    # A line that was drawn by hand often crosses itself.
    if any(map(_is_tangled, polygons[~shapely.is_valid(polygons)])):
        raise BadInput(
            f"{path}: an outline crosses itself over {MAX_CROSSINGS:,} times; put its points in "
            "order round the fire, or simplify it"
        )
    whole = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    parts = [part for part in shapely.get_parts(whole) if part.area]
    if not parts:
        raise BadInput(f"{path}: holds no polygon; draw the perimeter as one, or use `at`")
    return parts
