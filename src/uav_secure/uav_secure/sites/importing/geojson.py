"""Reads GeoJSON. A polygon is a building unless its properties, as OpenStreetMap tags, differ."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape as shape_of

from uav_secure.errors import BadInput
from uav_secure.sites.importing.features import KEYS, Feature, Map, kind_of
from uav_secure.sites.importing.osm import CREDIT

_DIMENSIONS = {"tree": 0, "street": 1, "tree_row": 1}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: is cut short or is not JSON ({error}); export it again") from None


def read_geojson(path: Path) -> Map:
    document = read_json(path)
    kind = document.get("type") if isinstance(document, dict) else None
    if kind in ("Polygon", "MultiPolygon"):
        items = [{"geometry": document}]
    elif kind == "Feature":
        items = [document]
    elif kind == "FeatureCollection" and isinstance(document.get("features"), list):
        items = document["features"]
    else:
        raise BadInput(f"{path}: is not GeoJSON; export the footprints as a FeatureCollection")
    credits = (document.get(key) for key in ("attribution", "copyright", "credit", "license"))
    found = Map(credit=next((text for text in credits if isinstance(text, str)), ""))
    if "openstreetmap" in found.credit.lower():
        found.credit = CREDIT
    for item in items:
        try:
            _add(found, item)
        except (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError):
            found.skipped += 1
    if found.features:
        west, south, east, north = shapely.total_bounds([f.shape for f in found.features]).tolist()
        if max(abs(west), abs(east), abs(south), abs(north)) > 180:
            raise BadInput(f"{path}: its coordinates are not degrees; export it as EPSG:4326")
        if max(abs(south), abs(north)) > 90:
            raise BadInput(f"{path}: latitude and longitude are swapped; put longitude first")
        found.bounds = west, south, east, north
    return found


def _add(found: Map, item: Any) -> None:
    properties = item.get("properties") or {}
    if isinstance(properties.get("tags"), dict):
        properties = properties | properties["tags"]
    tags = {key.lower(): str(value) for key, value in properties.items() if value is not None}
    shape = shapely.force_2d(shape_of(item["geometry"]))
    if shape.is_empty or not np.isfinite(shapely.get_coordinates(shape)).all():
        raise ValueError("no place")
    dimensions = shapely.get_dimensions(shape)
    kind = kind_of(tags) if tags.keys() & set(KEYS) else (None, "street", "building")[dimensions]
    if kind and dimensions == _DIMENSIONS.get(kind, 2):
        found.features.append(Feature(kind, shape, tags))
