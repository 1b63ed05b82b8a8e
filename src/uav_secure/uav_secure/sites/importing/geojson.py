"""Reads GeoJSON. A polygon is a building and a line a street, unless its properties say otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape as shape_of

from uav_secure.core.errors import BadInput
from uav_secure.sites.importing.features import KEYS, Feature, Map, is_area, kinds_of
from uav_secure.sites.importing.heights import Tags
from uav_secure.sites.importing.obstacles import obstacle_of
from uav_secure.sites.importing.osm import CREDIT
from uav_secure.sites.importing.outlines import not_a_building, require_buildings
from uav_secure.sites.importing.projections import offline
from uav_secure.sites.importing.properties import tags_of

_GEOMETRIES = ("Point", "LineString", "Polygon", "GeometryCollection")
_DIMENSIONS = {"tree": 0, "street": 1, "tree_row": 1, "wood": 2, "grass": 2, "water": 2, "part": 2}
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError)


def _items(path: Path, document: Any) -> list[Any]:
    kind = document.get("type") if isinstance(document, dict) else None
    if kind == "FeatureCollection" and isinstance(document.get("features"), list):
        return document["features"]
    if kind == "Feature":
        return [document]
    if str(kind).removeprefix("Multi") in _GEOMETRIES:
        return [{"geometry": document}]
    raise BadInput(f"{path}: is not GeoJSON; export the footprints as a FeatureCollection")


def read_geojson(path: Path, documents: list[Any]) -> Map:
    """From a file's one document, or from its one a line."""
    found, number, unreadable = Map(), 0, []
    for document in documents:
        features: list[Feature] = []
        for item in _items(path, document):
            number += 1
            try:
                features += _features(item)
            except _DAMAGE:
                unreadable.append(f"feature {number}, whose geometry is damaged")
        for feature in _in_degrees(path, features, document.get("crs")):
            if reason := not_a_building(path, feature):
                found.left_out.append(reason)
            else:
                found.features.append(feature)
        credits = (document.get(key) for key in ("attribution", "copyright", "credit", "license"))
        found.credit = next((text for text in credits if isinstance(text, str)), found.credit)
    if "openstreetmap" in found.credit.lower():
        found.credit = CREDIT
    if found.features:
        require_buildings(path, found.features)
        found.bounds = tuple(shapely.total_bounds([f.shape for f in found.features]).tolist())
    elif found.left_out:
        raise BadInput(
            f"{path}: holds only {found.left_out[0]}, which are not buildings; import a map of "
            "the place, or give each polygon that is a building a `height`"
        )
    elif unreadable:
        raise BadInput(f"{path}: none of its features has a geometry that can be read")
    found.left_out += unreadable
    found.skipped = len(unreadable)
    return found


def _features(item: Any) -> Iterator[Feature]:
    tags, whole = tags_of(item.get("properties") or {}), shape_of(item["geometry"])
    if whole.is_empty or not np.isfinite(shapely.get_coordinates(whole)).all():
        raise ValueError("no place")
    whole = shapely.force_2d(whole)
    for shape in whole.geoms if isinstance(whole, shapely.GeometryCollection) else [whole]:
        dimensions = shapely.get_dimensions(shape)
        for kind in _kinds(tags, dimensions):
            # Some exports write a closed way as a line, whatever it is.
            if isinstance(shape, shapely.LineString) and shape.is_closed and is_area(kind, tags):
                yield Feature(kind, shapely.Polygon(shape), tags)
            elif dimensions == _DIMENSIONS.get(kind, dimensions):
                yield Feature(kind, shape, tags)


def _kinds(tags: Tags, dimensions: int) -> list[str]:
    if not KEYS.isdisjoint(tags):
        return kinds_of(tags)
    if tags.get("location") == "underground":
        return ["left_out"]
    obstacle = obstacle_of(tags)
    if obstacle and (dimensions < 2 or obstacle.kind != "structure"):
        return ["obstacle"]
    return [("left_out", "street", "building")[dimensions]]


def _in_degrees(path: Path, features: list[Feature], crs: Any) -> list[Feature]:
    """As WGS 84 longitude and latitude, from the system that the file's `crs` names."""
    if not features:
        return features
    shapes = to_wgs84(path, np.array([feature.shape for feature in features], object), crs)
    features = [replace(f, shape=shape) for f, shape in zip(features, shapes, strict=True)]
    if np.abs(shapely.get_coordinates(shapes)[:, 1]).max() > 90:
        raise BadInput(f"{path}: latitude and longitude are swapped; put longitude first")
    return features


def to_wgs84(path: Path, shapes: Any, crs: Any) -> Any:
    """An array of shapes in degrees, from the system that a file's `crs` names."""
    try:
        name = str(crs["properties"]["name"]) if crs else "CRS84"
    except (TypeError, LookupError):
        raise BadInput(f"{path}: its `crs` has no name; export it as EPSG:4326") from None
    if not name.upper().endswith(("CRS84", ":4326", "/4326")):
        shapes = _reprojected(path, shapes, name)
    if np.abs(shapely.get_coordinates(shapes)).max(initial=0) > 180:
        raise BadInput(f"{path}: its coordinates are not degrees; export it as EPSG:4326")
    return shapes


def _reprojected(path: Path, shapes: Any, crs: str) -> Any:
    try:
        import pyproj
    except ImportError:
        raise BadInput(
            f'{path}: is in {crs[:60]!r}, which needs pyproj; run: pip install ".[sites]"'
        ) from None
    with offline():
        try:
            transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        except pyproj.exceptions.ProjError:
            raise BadInput(
                f"{path}: crs: {crs[:60]!r} is unknown; export it as EPSG:4326"
            ) from None
        return shapely.transform(shapes, lambda xy: np.column_stack(transformer.transform(*xy.T)))
