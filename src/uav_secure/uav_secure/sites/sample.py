"""A made-up map and rasters of one place, on which to try `site import`."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.errors import BadInput
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.importing.window import corner_of
from uav_secure.sites.landscapes import CELL_M, landscape
from uav_secure.sites.site import Origin

CENTER, SIDE_M, LOWEST_M, UTM = (45.02, -114.97), 4500.0, 1200.0, 32611
MAP, ELEVATION, LANDSCAPE = "village.geojson", "elevation.tif", "landscape.tif"


def _village(origin: Origin) -> dict[str, Any]:
    """Houses along a road on the meadow's northern side, and a mast."""

    def feature(kind: str, points: Any, **tags: Any) -> dict[str, Any]:
        latitudes, longitudes = to_geodetic(origin, *(np.array(points) + SIDE_M / 2).T)
        line = np.column_stack([longitudes, latitudes]).round(7).tolist()
        places = {"Point": line[0], "LineString": line, "Polygon": [line]}[kind]
        geometry = {"type": kind, "coordinates": places}
        return {"type": "Feature", "properties": tags, "geometry": geometry}

    house = np.array([(0, 0), (14, 0), (14, 10), (0, 10), (0, 0)])
    corners = [(x, y) for x in range(-160, 160, 40) for y in (72, 98)]
    features = [
        feature("Polygon", house + corner, building="house", height=6 + index % 3 * 2)
        for index, corner in enumerate(corners)
    ]
    features += [
        feature("LineString", [(-400, 90), (400, 90)], highway="residential"),
        feature("LineString", [(150, 400), (-50, 140), (-50, -60), (-150, -400)], highway="track"),
        feature("Point", [(260, 130)], man_made="mast", height=30),
    ]
    return {"type": "FeatureCollection", "attribution": "A made-up place", "features": features}


def write_sample(folder: Path) -> list[Path]:
    """The map, a GeoTIFF of elevation in UTM, and one that also holds fuel and canopy."""
    try:
        import pyproj
        import rasterio
    except ImportError:
        raise BadInput('the sample needs rasterio; run: pip install ".[sites]"') from None
    from scipy import ndimage

    origin, terrain = (
        corner_of(CENTER, (SIDE_M, SIDE_M)),
        landscape(1, SIDE_M, relief_m=500).terrain,
    )
    assert terrain
    (folder / MAP).write_text(json.dumps(_village(origin)) + "\n")

    projection, cells = pyproj.Transformer.from_crs(4326, UTM, always_xy=True), 142
    x, y = projection.transform(*CENTER[::-1])
    half_m = cells * CELL_M / 2
    transform = rasterio.Affine(CELL_M, 0, x - half_m, 0, -CELL_M, y + half_m)
    xs, ys = transform @ tuple(np.indices((cells, cells))[::-1] + 0.5)
    longitudes, latitudes = projection.transform(xs, ys, direction="INVERSE")
    nodes = np.array(to_local(origin, latitudes, longitudes))[::-1] / CELL_M
    layers = terrain.layers
    bands = {
        "Elevation": (layers.elevation_m + LOWEST_M, "m", 1),
        "Fuel models": (layers.fuel, "", 0),
        "Canopy cover": (100 * layers.cover, "percent", 0),
        "Canopy height": (layers.canopy_m, "m", 0),
    }
    for name, count in ((ELEVATION, 1), (LANDSCAPE, len(bands))):
        form = "GTiff", cells, cells, count, f"EPSG:{UTM}", transform, "float32"
        with rasterio.open(folder / name, "w", *form, compress="deflate") as file:
            for band, (title, (values, unit, order)) in zip(
                file.indexes, bands.items(), strict=False
            ):
                file.write(ndimage.map_coordinates(values, nodes, float, order, "nearest"), band)
                file.set_band_description(band, title)
                file.set_band_unit(band, unit)
    return [folder / name for name in (MAP, ELEVATION, LANDSCAPE)]
