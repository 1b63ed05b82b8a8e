"""Rasters for the tests, of a ground whose altitude is known at every latitude and longitude."""

import struct
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from rasterio import Affine

from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.importing.projections import offline

CENTER = (46.69, -114.18)
UTM, STATE_PLANE_FT = "EPSG:32611", "EPSG:2256"


def altitude_m(latitude, longitude):
    """It slopes by up to a quarter, and differs from any mirror image of itself."""
    north, east = np.radians(latitude) * 6371, np.radians(longitude) * 6371
    return 1500 + 150 * np.sin(north) + 100 * np.sin(east + 0.5 * north)


def error_m(site):
    """The most by which the site's ground is off, at places all over it."""
    points = np.random.default_rng(0).uniform(0, site.size_m, (2000, 2))
    true_m = altitude_m(*to_geodetic(site.origin, *points.T))
    return np.abs(site.origin.altitude_m + heights_at(ground_of(site), points) - true_m).max()


@offline()
def laid_out(crs=UTM, center=CENTER, cells=60, cell_m=30.0, turn=None):
    """The transform of a square raster, and the altitudes of its cells."""
    projection = pyproj.Transformer.from_crs(4326, pyproj.CRS(crs).to_2d(), always_xy=True)
    x, y = projection.transform(*center[::-1])
    step = cell_m * np.hypot(
        *np.subtract(projection.transform(center[1], center[0] + 1e-5), (x, y))
    )
    step /= 1.112
    transform = Affine.translation(x, y) @ (turn or Affine.identity()) @ Affine.scale(step, -step)
    transform = transform @ Affine.translation(-cells / 2, -cells / 2)
    middles = transform @ tuple(np.indices((cells, cells))[::-1] + 0.5)
    return transform, altitude_m(*projection.transform(*middles, direction="INVERSE")[::-1])


def saved(path, bands, transform, crs=UTM, dtype="float32", nodata=None, **attributes):
    """`attributes` are such as `units`, with a value for each band."""
    bands = np.array(bands, ndmin=3).astype(dtype)
    form = "GTiff", *bands.shape[::-1], crs, transform, dtype, nodata
    with rasterio.open(path, "w", *form) as file:
        file.write(bands)
        for name, values in attributes.items():
            setattr(file, name, values)
    return Path(path)


def landscape_bands(elevation, heights_m, canopy=200):
    """The eight of a landscape file: timber in its western half, and grass in the other."""
    west = np.indices(elevation.shape)[1] < elevation.shape[1] // 2
    slope = np.degrees(np.arctan(np.hypot(*np.gradient(heights_m, 30))))
    forest = [60 * west, canopy * west, 10 * west, 10 * west]
    return np.rint([elevation, slope, 0 * slope, np.where(west, 165, 102), *forest])


def saved_lcp(path, bands, transform, elevation_unit, canopy_unit):
    """FARSITE's own format, with its codes for the units, written without GDAL."""
    header, (_, rows, columns) = bytearray(7316), bands.shape
    (west, north), (east, south) = transform @ (0, 0), transform @ (columns, rows)
    struct.pack_into("<3i", header, 0, 21, 20, 47)
    sizes = columns, rows, east, west, north, south, 0, transform.a, transform.a
    struct.pack_into("<2i4di2d", header, 4164, *sizes)
    struct.pack_into("<6h", header, 4224, elevation_unit, 0, 2, 0, 1, canopy_unit)
    Path(path).write_bytes(header + np.moveaxis(bands, 0, -1).astype("<i2").tobytes())
    Path(path).with_suffix(".prj").write_text(pyproj.CRS(UTM).to_wkt("WKT1_ESRI"))
    return Path(path)
