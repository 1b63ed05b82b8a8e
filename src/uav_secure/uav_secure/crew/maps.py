"""Features as GeoJSON and as KML."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import shapely

from uav_secure.core.templates import render
from uav_secure.sites.features import Feature, on_earth
from uav_secure.sites.ground import on_ground
from uav_secure.sites.importing.prisms import printable
from uav_secure.sites.site import Origin, Site


def _facts(feature: Feature) -> dict[str, float]:
    times = {"from_s": feature.from_s, "until_s": feature.until_s}
    facts = {key: round(float(time_s), 1) for key, time_s in times.items() if math.isfinite(time_s)}
    if isinstance(feature.shape, shapely.Point) and feature.shape.has_z:
        facts["height_m"] = round(feature.shape.z, 1)
    return facts


def geojson_of(features: Sequence[Feature], site: Site, origin: Origin) -> dict[str, Any]:
    """A third coordinate is an altitude above sea level."""

    def entry(feature: Feature) -> dict[str, Any]:
        shape, sea_m = feature.shape, (0, 0, origin.altitude_m)
        if shape.has_z:
            shape = shapely.transform(shape, lambda p: on_ground(site, p) + sea_m, include_z=True)
        told = {"layer": feature.layer, "name": feature.name, "stroke": feature.colour}
        geometry = shapely.geometry.mapping(on_earth(shape, origin))
        return {"type": "Feature", "properties": told | _facts(feature), "geometry": geometry}

    entries = list(map(entry, features))
    return {"type": "FeatureCollection", "attribution": site.credit, "features": entries}


def _coordinates(shape: shapely.Geometry) -> str:
    return " ".join(",".join(f"{value:.10g}" for value in point) for point in shape.coords)


def kml_of(features: Sequence[Feature], site: Site, origin: Origin) -> str:
    """A third coordinate is a height above the ground, and so suits a viewer's own terrain."""
    layers = defaultdict(list)
    for feature in features:
        parts = shapely.get_parts(on_earth(feature.shape, origin))
        bgr = bytes.fromhex(feature.colour[1:])[::-1].hex()
        layers[feature.layer].append((printable(feature.name), bgr, _facts(feature), parts))
    titles = {"name": printable(site.name), "credit": printable(site.credit)}
    return render("crew/map.kml.jinja", layers=layers, coordinates=_coordinates, **titles)
