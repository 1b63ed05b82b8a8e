"""Turns a map's features into a site: projected, repaired, cut to size and given heights."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from uav_secure.errors import BadInput
from uav_secure.schema import Point
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.geometry import polygons_in
from uav_secure.sites.importing import osm, window
from uav_secure.sites.importing.features import Map, Tags, height_of, length_m, street_width_m
from uav_secure.sites.importing.geojson import read_geojson
from uav_secure.sites.importing.plan import with_plan
from uav_secure.sites.site import Area, Building, Origin, Site, Street

MAX_FILE_BYTES = 200_000_000
MAX_BUILDINGS = 50_000
MAX_PLANTED = 40_000
USUAL_HEIGHT_M, HUT_HEIGHT_M, TREE_M, WOOD_M, WOOD_SPACING_M = 9.0, 4.0, 10.0, 15.0, 7.0
HUTS = ("shed", "garage", "garages", "carport", "kiosk", "hut", "roof", "toilets", "service")
# Corners that stand out less than this are dropped, which merges the pieces of a straight wall.
DETAIL_M = 0.1

Shapes = list[tuple[shapely.Geometry, Tags]]


@dataclass(frozen=True)
class Imported:
    site: Site
    repaired: int
    skipped: int

    @property
    def guessed(self) -> int:
        return sum(building.guessed for building in self.site.buildings)


def read_site(
    path: Path,
    center: Point | None = None,
    size_m: float | None = None,
    plan: Path | None = None,
    credit: str | None = None,
) -> Imported:
    window.require_window(center, size_m)
    found = _read(path, center, size_m)
    origin, size = window.window_of(path, found, center, size_m)
    shapes, repaired, skipped = _placed(found, origin, size)
    if not shapes:
        raise BadInput(
            f"{path}: has no buildings, streets or woods in the chosen area; "
            "check --center, and that the file is whole"
        )
    if len(shapes["building"]) > MAX_BUILDINGS:
        raise BadInput(f"{path}: the area has over {MAX_BUILDINGS:,} buildings; lower --size")
    buildings = _buildings(shapes["building"], shapes["part"])
    built = shapely.STRtree([shapely.Polygon(b.footprint, b.courtyards) for b in buildings])
    site = Site(
        name=_printable(path.name.split(".")[0]) or "site",
        size_m=size,
        origin=origin,
        ground="paving"
        if shapely.area(built.geometries).sum() > 0.15 * math.prod(size)
        else "grass",
        buildings=buildings,
        streets=_streets(shapes["street"], built),
        areas=[
            Area(outline=_points(polygon.exterior)[:-1], cover=cover)
            for kind, cover in (("wood", "grass"), ("grass", "grass"), ("water", "water"))
            for shape, _ in shapes[kind]
            for polygon in polygons_in(shape)
        ],
        trees=_trees(shapes, built),
        imported=True,
        credit=_printable(found.credit if credit is None else credit),
    )
    return Imported(with_plan(site, origin, plan) if plan else site, repaired, skipped)


def _read(path: Path, center: Point | None, size_m: float | None) -> Map:
    if not path.is_file():
        raise BadInput(f"{path}: is not a file; name an OpenStreetMap or GeoJSON file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(
            f"{path}: is over the limit of {MAX_FILE_BYTES // 10**6} MB; "
            "cut the area out first, for example with `osmium extract`"
        )
    if path.suffix.lower() in (".geojson", ".json"):
        return read_geojson(path)
    if path.suffix.lower() in osm.FORMATS:
        return osm.read_osm(path, window.surroundings(center, size_m) if center else None)
    raise BadInput(f"{path}: is of no known kind; use .osm, .osm.bz2, .osm.pbf or .geojson")


def _printable(text: str) -> str:
    """XML cannot hold control characters, and a terminal would obey them."""
    return "".join(
        character if character.isprintable() else " " for character in text[:200]
    ).strip()


def _points(line: shapely.Geometry) -> Any:
    return shapely.get_coordinates(line).round(2).tolist()


def _reaching(shapes: Any, size_m: Point) -> Any:
    west, south, east, north = shapely.bounds(shapes).T
    return (east >= 0) & (north >= 0) & (west <= size_m[0]) & (south <= size_m[1])


def _placed(found: Map, origin: Origin, size_m: Point) -> tuple[dict[str, Shapes], int, int]:
    """By kind, in metres and inside the site, with how many were repaired and skipped."""
    frame = shapely.box(0, 0, *size_m)
    projected = shapely.transform(
        np.array([feature.shape for feature in found.features], object),
        lambda degrees: np.stack(to_local(origin, degrees[:, 1], degrees[:, 0]), axis=1),
    )
    shapes, repaired, skipped = defaultdict(list), 0, found.skipped
    for index in np.flatnonzero(_reaching(projected, size_m)):
        feature, shape = found.features[index], projected[index]
        if shapely.get_dimensions(shape) == 2:
            broken = feature.mended or not shape.is_valid
            shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
            if shape.area < 0.5:
                skipped += 1
                continue
            repaired += broken and shape.intersects(frame)
        # Snapped to the centimetres of site.json, so that rounding cannot break a polygon again.
        shape = shapely.intersection(shape.simplify(DETAIL_M), frame, grid_size=0.01)
        if not shape.is_empty:
            shapes[feature.kind].append((shape, feature.tags))
    return shapes, repaired, skipped


def _usual_height_m(told: list[tuple[float, float]]) -> float:
    """The median of heights by ground covered, so that a few kiosks do not flatten a city block."""
    if len(told) < 5:
        return USUAL_HEIGHT_M
    heights_m, areas_m2 = np.array(sorted(told)).T
    return float(heights_m[np.searchsorted(areas_m2.cumsum(), areas_m2.sum() / 2)])


def _buildings(outlines: Shapes, parts: Shapes) -> list[Building]:
    known = [height_of(tags) for _, tags in outlines]
    usual_m = _usual_height_m([(h, s.area) for (s, _), h in zip(outlines, known, strict=True) if h])
    solids = [
        (shape, tags, h or (HUT_HEIGHT_M if tags.get("building") in HUTS else usual_m), not h)
        for (shape, tags), h in zip(outlines, known, strict=True)
    ]
    # A part matters where it rises above its building, as a spire does.
    index = shapely.STRtree([shape for shape, _ in outlines])
    for shape, tags in parts:
        under = index.query(shape.representative_point(), "intersects")
        height_m = height_of(tags)
        if height_m and height_m > max((solids[i][2] for i in under), default=0) + 0.5:
            solids.append((shape, tags, height_m, False))
    return [
        Building(
            footprint=_points(polygon.exterior)[:-1],
            courtyards=[_points(ring)[:-1] for ring in polygon.interiors],
            height_m=max(round(height_m, 2), 0.01),
            guessed=guessed,
            name=_printable(tags.get("name", "")),
        )
        for shape, tags, height_m, guessed in solids
        for polygon in polygons_in(shape)
    ]


def _streets(lines: Shapes, built: shapely.STRtree) -> list[Street]:
    """Without the stretches that pass through buildings."""
    streets = []
    for line, tags in lines:
        crossed = built.geometries[built.query(line, "intersects")]
        outdoors = line - shapely.union_all(crossed).buffer(0.5) if len(crossed) else line
        streets += [
            Street(points=_points(piece), width_m=street_width_m(tags))
            for piece in shapely.get_parts(outdoors)
            if piece.length > 0.5
        ]
    return streets


def _trees(shapes: dict[str, Shapes], built: shapely.STRtree) -> list[Any]:
    """The map's own trees, and others planted along its rows and through its woods."""
    wooded_m2 = sum(shape.area for shape, _ in shapes["wood"])
    spacing_m = max(WOOD_SPACING_M, math.sqrt(wooded_m2 / MAX_PLANTED))
    rng, groups = np.random.default_rng(0), [np.empty((0, 3))]
    for kind in ("tree", "tree_row", "wood"):
        for shape, tags in shapes[kind]:
            if kind == "wood":
                west, south, east, north = shape.bounds
                xs, ys = np.arange(west, east, spacing_m), np.arange(south, north, spacing_m)
                spots = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
                spots += spacing_m * rng.uniform(0.25, 0.75, spots.shape)
                spots = spots[shapely.contains_xy(shape, *spots.T)]
            else:
                spots = shapely.get_coordinates(shapely.segmentize(shape, WOOD_SPACING_M))
            height_m = length_m(tags.get("height", "")) or (WOOD_M if kind == "wood" else TREE_M)
            groups.append(np.column_stack([spots, np.full(len(spots), min(max(height_m, 1), 60))]))
    trees = np.concatenate(groups)
    indoors = built.query(shapely.points(trees[:, :2]), "intersects")[0]
    return np.delete(trees, indoors, axis=0).round(1).tolist()
