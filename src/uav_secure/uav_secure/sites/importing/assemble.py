"""Turns a map's features into a site: projected, repaired, cut to size and given heights."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.geometry import polygons_in
from uav_secure.sites.importing import window
from uav_secure.sites.importing.features import Feature, Map, described, street_width_m
from uav_secure.sites.importing.heights import tagged_m
from uav_secure.sites.importing.plan import with_plan
from uav_secure.sites.importing.prisms import Shapes, corners, footprint_of, printable, prisms_of
from uav_secure.sites.importing.raster import is_raster
from uav_secure.sites.importing.reading import read_map
from uav_secure.sites.importing.relief import Rasters, raster_window, read_relief
from uav_secure.sites.site import Area, Origin, Site, Street

MAX_BUILDINGS = 50_000
MAX_PLANTED = 40_000
TREE_M, WOOD_M, WOOD_SPACING_M = 10.0, 15.0, 7.0
TALLEST_TREE_M = 120.0
# Corners that stand out less than this are dropped, which merges the pieces of a straight wall.
DETAIL_M = 0.1
# A rotor, a jib or a guy wire may reach into the site from this far outside it.
OVERHANG_M = 500.0


class LeftOut(NamedTuple):
    """Something in the map that may stand up and is not in the site."""

    what: str
    at: Point | None = None


@dataclass(frozen=True)
class Imported:
    site: Site
    repaired: int
    skipped: int
    left_out: list[LeftOut]
    trees_guessed: int
    notes: list[str]
    """How its rasters were read."""

    @property
    def guessed(self) -> int:
        return sum(building.guessed for building in self.site.buildings)


@dataclass
class _Placed:
    """A map's features in metres and inside the site."""

    shapes: dict[str, Shapes] = field(default_factory=lambda: defaultdict(list))
    obstacles_as_mapped: list[shapely.Geometry] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    repaired: int = 0
    skipped: int = 0


def read_site(
    path: Path,
    center: Point | None = None,
    size_m: float | None = None,
    plan: Path | None = None,
    credit: str | None = None,
    rasters: Rasters = Rasters(),  # noqa: B008
) -> Imported:
    """The site round `center`, which is latitude and longitude, or else of the whole file.

    `path` is a map, or a raster of elevation.
    """
    if is_raster(path):
        if rasters.elevation:
            raise BadInput(f"--elevation: goes beside a map, and {path} is a raster; name only one")
        found, rasters = Map(), replace(rasters, elevation=path)
        center, size = raster_window(path, center, size_m)
    else:
        most_m = window.MAX_TERRAIN_SIDE_M if rasters.elevation else window.MAX_SIDE_M
        window.require_window(center, size_m, most_m)
        found = read_map(path, window.surroundings(center, size_m) if center else None)
        center, size = window.window_of(path, found, center, size_m, most_m)
    relief = read_relief(rasters, center, size)
    origin = relief.origin
    placed = _placed(found, origin, size)
    shapes = placed.shapes
    if len(shapes["building"]) + len(shapes["obstacle"]) > MAX_BUILDINGS:
        raise BadInput(
            f"{path}: the area has over {MAX_BUILDINGS:,} buildings and obstacles; lower --size"
        )
    buildings = prisms_of(shapes, placed.obstacles_as_mapped)
    walled = [shapely.Polygon(b.footprint, b.courtyards) for b in buildings if not b.thin]
    built = shapely.STRtree(walled)
    trees, trees_guessed = _trees(shapes, built)
    site = Site(
        format=2 if relief.terrain else 1,
        name=printable(path.name.split(".")[0]) or "site",
        size_m=size,
        origin=origin,
        terrain=relief.terrain,
        ground="paving"
        if shapely.area(built.geometries).sum() > 0.15 * math.prod(size)
        else "grass",
        buildings=buildings,
        streets=_streets(shapes["street"], built),
        areas=[
            Area(outline=corners(polygon.exterior)[:-1], cover=cover)
            for kind, cover in (("wood", "grass"), ("grass", "grass"), ("water", "water"))
            for shape, _ in shapes[kind]
            for polygon in polygons_in(shape)
        ],
        trees=trees,
        imported=True,
        credit=printable(found.credit if credit is None else credit),
    )
    site = with_plan(site, origin, plan) if plan else site
    return Imported(
        site, placed.repaired, placed.skipped, placed.left_out, trees_guessed, relief.notes
    )


def _placed(found: Map, origin: Origin, size_m: Point) -> _Placed:
    frame = shapely.box(0, 0, *size_m)
    projected = shapely.transform(
        np.array([feature.shape for feature in found.features], object),
        lambda degrees: np.stack(to_local(origin, degrees[:, 1], degrees[:, 0]), axis=1),
    )
    placed = _Placed(left_out=[LeftOut(what) for what in found.left_out], skipped=found.skipped)
    for index in sorted(shapely.STRtree(projected).query(frame.buffer(OVERHANG_M))):
        _place(placed, found.features[index], projected[index], frame)
    return placed


def _place(placed: _Placed, feature: Feature, shape: Any, frame: shapely.Polygon) -> None:
    kind, tags, broken = feature.kind, feature.tags, feature.mended
    first = shapely.Point(shapely.get_coordinates(shape)[0])
    if shapely.get_dimensions(shape) == 2:
        broken |= not shape.is_valid
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
        if shape.area < 0.5 and kind == "obstacle":
            shape = first
        elif shape.area < 0.5:
            if frame.intersects(first):
                placed.skipped += 1
                placed.left_out.append(LeftOut("broken polygons", tuple(corners(first)[0])))
            return
    elif kind != "obstacle":
        broken = False
    if kind == "left_out":
        if not (inside := shape & frame).is_empty:
            at = tuple(corners(inside.representative_point())[0])
            placed.left_out.append(LeftOut(printable(described(tags)), at))
        return
    reach = footprint_of(kind, shape, tags) if kind in ("building", "obstacle") else shape
    if not reach.intersects(frame):
        return
    placed.repaired += broken
    # A turbine on the edge stays whole, so that it is drawn where it stands.
    limit = reach if kind == "obstacle" and isinstance(shape, shapely.Point) else frame
    # Snapped to the centimetres of site.json, so that rounding cannot break a polygon again.
    reach = shapely.intersection(reach.simplify(DETAIL_M), limit, grid_size=0.01)
    if not reach.is_empty:
        placed.shapes[kind].append((reach, tags))
        if kind == "obstacle":
            placed.obstacles_as_mapped.append(shape)


def _streets(lines: Shapes, built: shapely.STRtree) -> list[Street]:
    """Without the stretches that pass through buildings."""
    streets = []
    for line, tags in lines:
        crossed = built.geometries[built.query(line, "intersects")]
        outdoors = line - shapely.union_all(crossed).buffer(0.5) if len(crossed) else line
        streets += [
            Street(points=corners(piece), width_m=street_width_m(tags))
            for piece in shapely.get_parts(outdoors)
            if piece.length > 0.5
        ]
    return streets


def _trees(shapes: dict[str, Shapes], built: shapely.STRtree) -> tuple[list[Any], int]:
    """The map's trees and those planted in its rows and woods, and how many have a guessed height."""
    wooded_m2 = sum(shape.area for shape, _ in shapes["wood"])
    spacing_m = max(WOOD_SPACING_M, math.sqrt(wooded_m2 / MAX_PLANTED))
    rng, groups = np.random.default_rng(0), [np.empty((0, 4))]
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
            told_m = tagged_m(tags, "height", "est_height")
            height_m = np.clip(told_m or (WOOD_M if kind == "wood" else TREE_M), 1, TALLEST_TREE_M)
            groups.append(
                np.column_stack([spots, np.tile((height_m, not told_m), (len(spots), 1))])
            )
    trees = np.concatenate(groups)
    trees = np.delete(trees, built.query(shapely.points(trees[:, :2]), "intersects")[0], axis=0)
    return trees[:, :3].round(1).tolist(), int(trees[:, 3].sum())
