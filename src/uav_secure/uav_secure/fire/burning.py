"""One fire on one site in one weather: when it reaches each place, and its outline at any time."""

from dataclasses import dataclass
from typing import NamedTuple

import contourpy
import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.fire.rothermel import Moisture, behaviour, midflame_shares
from uav_secure.fire.travel import arrival_times, paces
from uav_secure.sites.site import Site
from uav_secure.sites.terrain import Layers

# A flat site is first solved on this many cells a side. The ground that burns is then solved again,
# with each cell split so that it has about FINE_CELLS a side.
FLAT_CELLS, FINE_CELLS, MOST_SPLIT = 128, 300, 15
NEVER_S = 1e12


class Weather(NamedTuple):
    """The same everywhere, and for as long as the fire burns."""

    wind_mps: float = 0.0
    """10 m above the vegetation."""
    wind_from_deg: float = 0.0
    """Clockwise from north."""
    moisture: Moisture = Moisture()


@dataclass(frozen=True)
class Burning:
    """Node [row, column] of each array is at `corner` + (column, row) × `cell_m`, in `map`."""

    start: shapely.Geometry
    """The point or the polygons that burn at time 0."""
    corner: Floats
    cell_m: float
    arrival_s: Floats
    """Infinite where it does not come within the time that was solved."""
    flame_m: Floats
    """The flame length of a head fire there; 0 where nothing burns."""

    def burnt(self, time_s: float) -> shapely.Geometry:
        """The polygons behind the front, in `map`. Empty until an ignition has reached a node."""
        times_s = np.minimum(self.arrival_s, NEVER_S)
        tracer = contourpy.contour_generator(z=times_s, fill_type="OuterOffset")
        polygons = [self.start] if self.start.area else []
        for points, offsets in zip(*tracer.filled(-1.0, time_s), strict=True):
            shell, *holes = np.split(self.corner + self.cell_m * np.asarray(points), offsets[1:-1])
            polygons.append(shapely.Polygon(shell, holes))
        whole = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
        return shapely.union_all(whole).simplify(self.cell_m / 25)

    def flames_m(self, points: Floats) -> Floats:
        """The flame length at (n, 2) points of a front; 0 where unburnable ground has stopped it."""
        last = np.array(self.arrival_s.shape[::-1]) - 1
        near = (points - self.corner)[:, None] / self.cell_m + 0.6 * np.array(
            [(1, 1), (1, -1), (-1, 1), (-1, -1)]
        )
        columns, rows = np.rint(near).clip(0, last).astype(int).T
        return self.flame_m[rows, columns].min(axis=0)


def _layers(site: Site, fuel: int | None) -> tuple[Layers, float]:
    if site.terrain:
        layers, cell_m = site.terrain.layers, site.terrain.cell_m
    else:
        cell_m = max(site.size_m) / FLAT_CELLS
        level = np.zeros(np.ceil(np.array(site.size_m[::-1]) / cell_m).astype(int) + 1)
        layers = Layers(level, level, level, level.astype(np.int64))
    fuels = layers.fuel if fuel is None else np.full(layers.fuel.shape, fuel)
    return Layers(layers.elevation_m, layers.canopy_m, layers.cover, fuels), cell_m


def grid_paces(layers: Layers, cell_m: float, weather: Weather) -> tuple[Floats, Floats]:
    """`travel.paces` at each node, and the flame length of a head fire there in metres."""
    rise = np.array(np.gradient(layers.elevation_m, cell_m)[::-1])
    midflame_mps = weather.wind_mps * midflame_shares(layers.fuel, layers.canopy_m, layers.cover)
    run = behaviour(layers.fuel, weather.moisture, midflame_mps, weather.wind_from_deg, rise)
    return paces(run, rise, cell_m), run.flame_m


def _arrival_s(
    cells: Floats, corner: Floats, cell_m: float, start: shapely.Geometry, until_s: float
) -> Floats:
    local = shapely.transform(start, lambda points: (points - corner) / cell_m)
    burnt = np.zeros(cells.shape[:2], bool)
    if local.area:
        rows, columns = np.indices(burnt.shape)
        burnt = shapely.contains_xy(local, columns, rows)
    return arrival_times(cells, shapely.get_coordinates(local.segmentize(0.5)), burnt, until_s)


def burn(
    site: Site, start: shapely.Geometry, weather: Weather, until_s: float, fuel: int | None = None
) -> Burning:
    """Spreads a fire for `until_s` from a point or polygons in `map`.

    `fuel` is the number of one model for the whole site, in place of the site's own raster.
    """
    layers, cell_m = _layers(site, fuel)
    cells, flame_m = grid_paces(layers, cell_m, weather)
    reached = np.isfinite(_arrival_s(cells, np.zeros(2), cell_m, start, until_s))
    spots = np.vstack([np.argwhere(reached), shapely.get_coordinates(start)[:, ::-1] / cell_m])
    spare = 2 + 0.05 * np.ptp(spots, axis=0).max()
    low = np.maximum(spots.min(axis=0) - spare, 0).astype(int)
    high = np.minimum(spots.max(axis=0) + spare + 1, np.array(reached.shape) - 1).astype(int)
    split = int(np.clip(FINE_CELLS // (high - low).max(), 1, MOST_SPLIT))
    rows, columns = (
        (np.arange(first * split, last * split + 1) + split // 2) // split
        for first, last in zip(low, high, strict=True)
    )
    window, corner, fine_m = np.ix_(rows, columns), low[::-1] * cell_m, cell_m / split
    arrival_s = _arrival_s(cells[window] / split, corner, fine_m, start, until_s)
    return Burning(start, corner, fine_m, arrival_s, flame_m[window])
