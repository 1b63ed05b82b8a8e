"""A raster file, where it lies on Earth, and its values at a site's nodes."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.importing.features import Bounds
from uav_secure.sites.importing.projections import offline
from uav_secure.sites.site import Origin

SUFFIXES = (
    *(".tif", ".tiff", ".hgt", ".hgt.zip", ".hgt.gz", ".lcp"),
    *(".asc", ".bil", ".dem", ".dt1", ".dt2", ".img", ".vrt"),
)
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Cells are read in squares of this side, so memory does not depend on the raster.
_BLOCK = 1024
# Every cell under the site is read, to find any hole. This is 15 km at 1 m, with room to spare.
MOST_CELLS = 300_000_000


def is_raster(path: Path) -> bool:
    if path.name.lower().endswith(SUFFIXES):
        return True
    try:
        with path.open("rb") as file:
            return file.read(4) in _TIFF_STARTS
    except OSError:
        return False


@dataclass(frozen=True)
class Grid:
    """The nodes of a site's terrain."""

    origin: Origin
    size_m: Point
    cell_m: float

    @property
    def nodes_m(self) -> tuple[Floats, Floats]:
        """(rows, columns) of x, and of y."""
        counts = (math.ceil(side / self.cell_m - 1e-9) + 1 for side in self.size_m)
        x, y = np.meshgrid(*(self.cell_m * np.arange(count) for count in counts))
        return x, y


class Raster:
    """Places in it are (column, row), and its first cell reaches from 0 to 1 in each."""

    def __init__(self, path: Path, dataset: Any) -> None:
        import pyproj

        self.path, self.dataset = path, dataset
        if not dataset.crs:
            raise BadInput(
                f"{path}: has no coordinate reference system (CRS), so it cannot be placed on "
                "Earth; put its .prj file beside it, or give it the right one, as in "
                "`rio edit-info FILE --crs EPSG:32611`"
            )
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise BadInput(
                f"{path}: does not say where its cells are; export it again as a GeoTIFF"
            )
        try:
            self.crs = pyproj.CRS.from_wkt(dataset.crs.to_wkt())
            self._projection = pyproj.Transformer.from_crs(4326, self.crs.to_2d(), always_xy=True)
        except pyproj.exceptions.ProjError:
            raise BadInput(
                f"{path}: its CRS is not tied to the Earth; export it in UTM or in degrees"
            ) from None
        self._middle = dataset.transform @ (dataset.width / 2, dataset.height / 2)
        if not (abs(self.center[0]) <= 90 and math.isfinite(self.center[1])):
            raise BadInput(
                f"{path}: its coordinates do not fit its CRS, {self.crs.name}; give it the right "
                "one, as in `rio edit-info FILE --crs EPSG:32611`"
            )

    def degrees(self, column: Any, row: Any) -> tuple[Any, Any]:
        """Latitude and longitude."""
        x, y = self.dataset.transform @ (column, row)
        longitude, latitude = self._projection.transform(x, y, direction="INVERSE")
        return latitude, (longitude + 180) % 360 - 180

    def places(self, origin: Origin, east_m: Any, north_m: Any) -> Floats:
        """(..., 2) places of points of a site."""
        latitude, longitude = to_geodetic(origin, east_m, north_m)
        x, y = self._projection.transform(longitude, latitude)
        if self.crs.is_geographic:  # Its longitudes may run past 180.
            x = x + 360 * np.round((self._middle[0] - x) / 360)
        # What the projection cannot show is far outside.
        x, y = np.nan_to_num([x, y], nan=1e15, posinf=1e15, neginf=1e15)
        return np.stack(~self.dataset.transform @ (x, y), axis=-1)

    @property
    def center(self) -> Point:
        return self.degrees(self.dataset.width / 2, self.dataset.height / 2)

    @property
    def bounds(self) -> Bounds:
        frame = shapely.box(0, 0, self.dataset.width, self.dataset.height)
        latitudes, longitudes = self.degrees(*shapely.get_coordinates(frame).T)
        return longitudes.min(), latitudes.min(), longitudes.max(), latitudes.max()

    def cell_m(self, origin: Origin) -> Point:
        """A cell's width and depth on the ground at `origin`, which need not be those in the CRS."""
        column, row = self.places(origin, 0.0, 0.0)
        corners = self.degrees(column + np.array([1, 0]), row + np.array([0, 1]))
        width, depth = np.hypot(*to_local(origin, *corners)).tolist()
        return width, depth

    def outline(self, origin: Origin, size_m: Point) -> shapely.Polygon:
        """A site's edge, in places."""
        edge = shapely.box(0, 0, *size_m).segmentize(max(size_m) / 16)
        return shapely.Polygon(self.places(origin, *shapely.get_coordinates(edge).T))

    def covers(self, origin: Origin, size_m: Point) -> bool:
        west, south, east, north = self.outline(origin, size_m).bounds
        return min(west, south) >= 0 and east <= self.dataset.width and north <= self.dataset.height

    def sampled(
        self, band: int, grid: Grid, possible: Callable[[Floats], Bools], *, smooth: bool = False
    ) -> Floats:
        """(rows, columns) values at the nodes, after the band's scale and offset.

        They are bilinear if `smooth`, and else those of the cell that holds the node. A cell that
        is masked, or whose value is not `possible`, is a hole; one inside the site is refused.
        """
        from scipy import ndimage

        outline, x, y = self.outline(grid.origin, grid.size_m), *grid.nodes_m
        size = np.array([self.dataset.width, self.dataset.height])
        places = np.clip(self.places(grid.origin, x, y).reshape(-1, 2), 0.5, size - 0.5)
        low = np.floor(np.minimum(places.min(axis=0), outline.bounds[:2])).astype(int)
        high = np.floor(np.maximum(places.max(axis=0), outline.bounds[2:])).astype(int) + 1
        if (count := int((high - low).prod())) > MOST_CELLS:
            raise BadInput(
                f"{self.path}: has {count:,} cells under the site, and the limit is {MOST_CELLS:,}; "
                "use a smaller --size, or coarsen it with `rio warp FILE COARSE.tif --res 2`"
            )
        blocks = (places - low) // _BLOCK
        values, holes = np.full(len(places), np.nan), _Holes(outline)
        for block in itertools.product(*map(range, -((low - high) // _BLOCK))):
            # With a rim of one cell, for the nodes that lie between two blocks.
            own = low + _BLOCK * np.array(block)
            first, last = (
                np.maximum(own - 1, 0),
                np.minimum(np.minimum(own + _BLOCK, high) + 1, size),
            )
            cells = self._read(band, first, last)
            good = possible(cells)
            if not good.all():
                inner = tuple(slice(at, at + _BLOCK) for at in (own - first)[::-1])
                holes.add(cells[inner], good[inner], own)
                cells[~good] = 0
            here = np.flatnonzero((blocks[:, 0] == block[0]) & (blocks[:, 1] == block[1]))
            at = (places[here] - first - 0.5).T[::-1]
            total, weight = (
                ndimage.map_coordinates(layer, at, float, int(smooth), "nearest")
                for layer in (cells, good.view(np.uint8))
            )
            values[here] = total / np.where(weight > 0, weight, np.nan)
        if holes.count:
            raise BadInput(self._told(band, holes))
        # The last nodes lie past the site's edge, where there may be nothing.
        nodes = values.reshape(x.shape)
        return nodes[tuple(ndimage.distance_transform_edt(np.isnan(nodes), None, False, True))]

    def _read(self, band: int, first: Any, last: Any) -> Floats:
        window = (first[1], last[1]), (first[0], last[0])
        cells = self.dataset.read(band, window=window, masked=True, out_dtype=float).filled(np.nan)
        return cells * self.dataset.scales[band - 1] + self.dataset.offsets[band - 1]

    def _told(self, band: int, holes: "_Holes") -> str:
        latitude, longitude = self.degrees(*holes.place)
        content = "no value" if math.isnan(holes.value) else f"the impossible value {holes.value:g}"
        return (
            f"{self.path}: band {band} has holes inside the site, in {holes.count:,} of its cells; "
            f"the one at {latitude:.5f},{longitude:.5f} has {content}. Use a raster without holes, "
            "fill them (QGIS: Fill NoData), or avoid them with --center and --size"
        )


@dataclass
class _Holes:
    """Those that reach into a site's `outline`, and one of them."""

    outline: shapely.Polygon
    count: int = 0
    place: Point = (0.0, 0.0)
    value: float = math.nan

    def add(self, cells: Floats, good: Bools, first: Any) -> None:
        rows, columns = np.nonzero(~good)
        x, y = columns + first[0] + 0.5, rows + first[1] + 0.5
        # A cell touches the site if its middle is in the site widened by half a cell each way.
        corners = shapely.get_coordinates(self.outline)[:, None] + [
            *itertools.product((-0.5, 0.5), repeat=2)
        ]
        reach = shapely.multipoints(corners.reshape(-1, 2)).convex_hull
        inside = np.flatnonzero(shapely.contains_xy(reach, x, y))
        self.count += len(inside)
        for one in inside[:1]:
            self.place, self.value = (x[one], y[one]), cells[rows[one], columns[one]]


@contextmanager
def opened(path: Path) -> Iterator[Raster]:
    try:
        import pyproj  # noqa: F401
        import rasterio
    except ImportError:
        raise BadInput(f'{path}: a raster needs rasterio; run: pip install ".[sites]"') from None
    if not path.is_file():
        raise BadInput(f"{path}: is not a file; name a GeoTIFF, an SRTM .hgt or a landscape file")
    try:
        # A GeoTIFF's vertical CRS, which may be in feet, is hidden unless it is asked for.
        with offline(), rasterio.Env(GTIFF_REPORT_COMPD_CS=True, GDAL_CACHEMAX=256 * 2**20):
            with warnings.catch_warnings(action="ignore"):
                dataset = rasterio.open(path.absolute())
            with dataset:
                yield Raster(path, dataset)
    except rasterio.errors.RasterioError as error:
        hint = "; an SRTM tile must keep its name, such as N44W072.hgt"
        raise BadInput(
            f"{path}: is cut short or is not a raster ({error.__cause__ or error}); download or "
            f"export it again{hint if '.hgt' in path.name.lower() else ''}"
        ) from None
