"""Gives a map's buildings and other obstacles their footprints and heights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from uav_secure.sites.geometry import polygons_in
from uav_secure.sites.importing.heights import Tags, base_m, height_of, measured_height_m
from uav_secure.sites.importing.obstacles import LOFTY_M, Obstacle, obstacle_of
from uav_secure.sites.site import Building

USUAL_HEIGHT_M, HUT_HEIGHT_M = 9.0, 4.0
HUTS = ("shed", "garage", "garages", "carport", "kiosk", "hut", "roof", "toilets", "service")
# Of a building that is mapped as a point or a line.
BUILDING_REACH_M = 5.0
# The least that a thing of unknown height is taken to rise above the roof on which it stands.
ABOVE_ROOF_M = 10.0
# Each may move about its base, so an outline of the base is not its reach.
SWEEPING = ("turbine", "crane")

# Shapes in the site's metres.
Shapes = list[tuple[shapely.Geometry, Tags]]


@dataclass(frozen=True)
class _Prism:
    shape: shapely.Geometry
    tags: Tags
    height_m: float
    guessed: bool
    kind: str = "building"
    thin: bool = False


def printable(text: str) -> str:
    """XML cannot hold control characters, and a terminal would obey them."""
    return "".join(
        character if character.isprintable() else " " for character in text[:200]
    ).strip()


def corners(line: shapely.Geometry) -> Any:
    """A list of [east, north], to the centimetre."""
    return shapely.get_coordinates(line).round(2).tolist()


def _widened(shape: shapely.Geometry, reach_m: float) -> shapely.Geometry:
    """A polygon that holds all within `reach_m`, with few corners for the safety filter to check."""
    if shapely.get_dimensions(shape):
        return shape.buffer(reach_m, cap_style="square", join_style="mitre", mitre_limit=1.5)
    quarter = 1 if reach_m < 1 else 2 if reach_m < 15 else 4
    return shape.buffer(reach_m / np.cos(np.pi / 4 / quarter), quad_segs=quarter)


def _footprint(shape: shapely.Geometry, obstacle: Obstacle) -> shapely.Geometry:
    if shapely.get_dimensions(shape) < 2:
        return _widened(shape, obstacle.reach_m)
    if obstacle.kind == "barrier":
        return _widened(shape.boundary, obstacle.reach_m)
    return shape


def footprint_of(kind: str, shape: shapely.Geometry, tags: Tags) -> shapely.Geometry:
    """The ground over which a building or an obstacle reaches, from its shape in metres."""
    if kind == "obstacle" and (obstacle := obstacle_of(tags)):
        footprint = _footprint(shape, obstacle)
        guyed = "guyed" in tags.get("tower:construction", "")
        if footprint is shape and (guyed or obstacle.kind in SWEEPING):
            return shape | _widened(shape.centroid, obstacle.reach_m)
        return footprint
    return shape if shapely.get_dimensions(shape) == 2 else _widened(shape, BUILDING_REACH_M)


def _usual_height_m(outlines: Shapes) -> float:
    """The median of heights by ground covered, so that a few kiosks do not flatten a city block."""
    told = [(height_m, shape.area) for shape, tags in outlines if (height_m := height_of(tags))]
    if len(told) < 5:
        return USUAL_HEIGHT_M
    heights_m, areas_m2 = np.array(sorted(told)).T
    return float(heights_m[np.searchsorted(areas_m2.cumsum(), areas_m2.sum() / 2)])


def _building(shape: shapely.Geometry, tags: Tags, usual_m: float) -> _Prism:
    use, height_m = tags.get("building") or tags.get("class", ""), height_of(tags)
    if use in LOFTY_M and not measured_height_m(tags):
        return _Prism(shape, tags, max(LOFTY_M[use], height_m or usual_m), True)
    guess_m = base_m(tags) + (HUT_HEIGHT_M if use in HUTS else usual_m)
    return _Prism(shape, tags, height_m or guess_m, not height_m)


def _buildings(outlines: Shapes, parts: Shapes) -> list[_Prism]:
    usual_m = _usual_height_m(outlines)
    prisms = [_building(shape, tags, usual_m) for shape, tags in outlines]
    # A part matters where it rises above its building, as a spire does, or juts out from it.
    index = shapely.STRtree([shape for shape, _ in outlines])
    for shape, tags in parts:
        part = _building(shape, tags, usual_m)
        least_m = 0.0 if part.guessed and not base_m(tags) else part.height_m - 0.5
        around = [prisms[i] for i in index.query(shape, "intersects")]
        hiding = shapely.union_all([each.shape for each in around if each.height_m >= least_m])
        if hiding.is_empty or not hiding.buffer(0.5).covers(shape):
            prisms.append(part)
    return prisms


def _on_roof(prism: _Prism, roof: _Prism) -> _Prism:
    """A height that would leave a mast indoors was measured from the roof."""
    if prism.guessed:
        return replace(prism, height_m=max(prism.height_m, roof.height_m + ABOVE_ROOF_M))
    if prism.height_m <= roof.height_m or prism.tags.get("location") in ("roof", "rooftop"):
        return replace(prism, height_m=prism.height_m + roof.height_m, guessed=roof.guessed)
    return prism


def _obstacles(
    mapped: list[shapely.Geometry], footprints: Shapes, buildings: list[_Prism]
) -> list[_Prism]:
    roofs, spans = shapely.STRtree([each.shape for each in buildings]), []
    prisms: list[_Prism] = []
    for shape, (footprint, tags) in zip(mapped, footprints, strict=True):
        obstacle, dimensions = obstacle_of(tags), shapely.get_dimensions(shape)
        assert obstacle
        solid = obstacle.solid or tags.get("building", "no") != "no"
        thin = not (solid and dimensions == 2 and footprint.area < 1.5 * shape.area)
        prism = _Prism(footprint, tags, obstacle.height_m, obstacle.guessed, obstacle.kind, thin)
        stands = dimensions == 0 and obstacle.kind not in ("street lamp", "structure")
        if stands or tags.get("location") in ("roof", "rooftop"):
            under = [buildings[i] for i in roofs.query(shape, "intersects")]
            if under:
                prism = _on_roof(prism, max(under, key=lambda roof: roof.height_m))
        if obstacle.linear and obstacle.kind != "barrier":
            spans.append(len(prisms))
        prisms.append(prism)
    # A wire is as high as the tallest support whose height is known.
    supports = [
        (shape, prism.height_m)
        for shape, prism in zip(mapped, prisms, strict=True)
        if isinstance(shape, shapely.Point) and not prism.guessed
    ]
    index = shapely.STRtree([shape for shape, _ in supports])
    for span in spans:
        heights_m = [supports[i][1] for i in index.query(mapped[span], "dwithin", 1.0)]
        prisms[span] = replace(prisms[span], height_m=max([prisms[span].height_m, *heights_m]))
    return prisms


def prisms_of(shapes: dict[str, Shapes], as_mapped: list[shapely.Geometry]) -> list[Building]:
    """Buildings, then other obstacles. `as_mapped` has each obstacle's own point, line or area."""
    buildings = _buildings(shapes["building"], shapes["part"])
    return [
        Building(
            footprint=corners(polygon.exterior)[:-1],
            courtyards=[corners(ring)[:-1] for ring in polygon.interiors],
            height_m=max(round(prism.height_m, 2), 0.01),
            guessed=prism.guessed,
            name=printable(prism.tags.get("name", "")),
            kind=prism.kind,
            thin=prism.thin,
        )
        for prism in buildings + _obstacles(as_mapped, shapes["obstacle"], buildings)
        for polygon in polygons_in(prism.shape)
    ]
