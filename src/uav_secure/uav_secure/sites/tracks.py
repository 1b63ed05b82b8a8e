"""A run's tracks as GeoJSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin


def tracks_geojson(
    table: Mapping[str, Floats], origin: Origin, slot_s: float, credit: str
) -> dict[str, Any]:
    """A feature for everyone in slots.csv who has x, y and z: a line, or a point if they stood."""
    features = []
    for name in (column[:-2] for column in table if column.endswith("_z")):
        east, north, up = (table[f"{name}_{axis}"] for axis in "xyz")
        there = np.isfinite(east + north + up)
        if not there.any():
            continue
        latitudes, longitudes = to_geodetic(origin, east[there], north[there])
        altitudes = (origin.altitude_m + up[there]).round(2)
        places = np.column_stack([longitudes.round(8), latitudes.round(8), altitudes])
        properties: dict[str, Any] = {"name": name}
        geometry = {"type": "Point", "coordinates": places[0].tolist()}
        if (places != places[0]).any():
            geometry = {"type": "LineString", "coordinates": places.tolist()}
            properties["times_s"] = ((table["slot"][there] + 1) * slot_s).round(1).tolist()
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return {"type": "FeatureCollection", "attribution": credit, "features": features}
