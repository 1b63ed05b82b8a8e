"""A site's terrain, from rasters of elevation, fuel and canopy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.importing import bands, window
from uav_secure.sites.importing.raster import Grid, Raster, opened
from uav_secure.sites.site import Origin
from uav_secure.sites.terrain import Layers, Terrain

USUAL_SIDE_M = 4000.0
FINEST_CELL_M, COARSEST_CELL_M, MOST_CELLS_A_SIDE = 2.0, 30.0, 512
# The shore of the Dead Sea, and Everest. A value beyond them marks a hole.
LOWEST_M, HIGHEST_M = -450.0, 8900.0
# A slope band holds whole degrees, so it says little of ground that is flatter than this.
LEAST_SLOPE = 0.02
# National and global models are in metres. Local surveys, which are finer than this, may be in feet.
SURVEY_CELL_M = 7.0
TALLEST_CANOPY_M, GUESSED_CANOPY_M = 120.0, 25.0
NO_CANOPY = "No raster gives a canopy, so only mapped trees stand here; allow for any forest"
# Anderson's 13, and Scott and Burgan's 40 with the five that do not burn.
FUEL_MODELS = np.r_[1:14, 91:94, 98, 99, 101:110, 121:125, 141:150, 161:166, 181:190, 201:205]
# The middles of FARSITE's classes of canopy cover.
COVER_CLASSES = np.array([0.0, 0.1, 0.35, 0.65, 0.9])


@dataclass(frozen=True)
class Rasters:
    """The files that give a site its terrain, and the units that the user named for them."""

    elevation: Path | None = None
    fuel: Path | None = None
    elevation_unit: str | None = None
    canopy_unit: str | None = None

    def __post_init__(self) -> None:
        for option, unit, units in (
            ("--elevation-unit", self.elevation_unit, bands.ELEVATION_UNITS),
            ("--canopy-unit", self.canopy_unit, bands.CANOPY_UNITS),
        ):
            if unit is not None and unit not in units:
                raise BadInput(f"{option}: use {' or '.join(units)}")


@dataclass(frozen=True)
class ImportedTerrain:
    origin: Origin
    """At the altitude of the lowest ground."""
    terrain: Terrain | None
    notes: list[str]
    """How the rasters were read."""


def _largest_side_m(raster: Raster, center: Point) -> float:
    """Of a square site that the raster covers, in whole tens of metres, to a little past the limit."""
    low, high = 0, int(window.MAX_TERRAIN_SIDE_M) // 10 + 2
    while high - low > 1:
        side_m = 10.0 * (middle := (low + high) // 2)
        fits = raster.covers(window.corner_of(center, (side_m, side_m)), (side_m, side_m))
        low, high = (middle, high) if fits else (low, middle)
    return 10.0 * low


def _require_cover(raster: Raster, center: Point, size_m: Point) -> None:
    if raster.covers(window.corner_of(center, size_m), size_m):
        return
    if (most_m := _largest_side_m(raster, center)) >= window.MIN_SIDE_M:
        raise BadInput(
            f"{raster.path}: does not cover the whole site; use --size {most_m:g} or less, move "
            "--center, or join it with its neighbours (`rio merge`)"
        )
    if abs(center[1]) <= 84 and _largest_side_m(raster, (center[1], center[0])):
        raise BadInput(f"--center: latitude and longitude are swapped; use {center[1]},{center[0]}")
    west, south, east, north = raster.bounds
    raise BadInput(
        f"{raster.path}: does not reach the site at {center[0]:.5f},{center[1]:.5f}; it covers "
        f"latitude {south:.5f} to {north:.5f} and longitude {west:.5f} to {east:.5f}"
    )


def raster_window(path: Path, center: Point | None, size_m: float | None) -> tuple[Point, Point]:
    """The centre and size of a site that a raster alone gives."""
    with opened(path) as raster:
        middle = center or raster.center
        window.require_window(middle, size_m, window.MAX_TERRAIN_SIDE_M)
        if size_m is None:
            size_m = _largest_side_m(raster, middle)
            if center:
                size_m = min(size_m, USUAL_SIDE_M)
            elif size_m > window.MAX_TERRAIN_SIDE_M:
                raise BadInput(
                    f"{path}: is larger than a site can be ({window.MAX_TERRAIN_SIDE_M:g} m a "
                    f"side); choose a part with --center and --size. Its middle is at "
                    f"{middle[0]:.4f},{middle[1]:.4f}"
                )
            elif size_m < window.MIN_SIDE_M:
                raise BadInput(
                    f"{path}: is under {window.MIN_SIDE_M:g} m across, the least for a site; "
                    f"if it is really larger, its CRS ({raster.crs.name}) is wrong"
                )
    side_m = max(size_m, window.MIN_SIDE_M)
    return middle, (side_m, side_m)


def _grid(raster: Raster, center: Point, size_m: Point) -> Grid:
    """Nodes as close as the raster's cells, within the limits."""
    origin = window.corner_of(center, size_m)
    least_m = max(FINEST_CELL_M, math.ceil(max(size_m) / MOST_CELLS_A_SIDE))
    cell_m = min(max(round(min(raster.cell_m(origin))), least_m), COARSEST_CELL_M)
    return Grid(origin, size_m, float(cell_m))


def _between(low: float, high: float) -> Callable[[Floats], Bools]:
    return lambda values: (values >= low) & (values <= high)


def _require_plausible(raster: Raster, grid: Grid, elevation_m: Floats, unit: bands.Unit) -> None:
    """Catches holes that were filled with 0, and feet that nothing declares."""
    from scipy import ndimage

    bottom = elevation_m == 0
    # The nodes round such a hole are mixed with it, so those farther off are compared.
    reach = math.ceil(max(raster.cell_m(grid.origin)) / grid.cell_m) + 1
    rest_m = elevation_m[~ndimage.maximum_filter(bottom, 2 * reach + 1)]
    if bottom.any() and len(rest_m) and rest_m.min() > 200:
        raise BadInput(
            f"{raster.path}: has holes inside the site that are filled with 0, where the ground is "
            f"{rest_m.min():,.0f} m or higher. Use a raster without holes, or avoid them with "
            "--center and --size"
        )
    if unit.assumed:
        _require_metres(raster, grid, elevation_m)


def _require_metres(raster: Raster, grid: Grid, elevation_m: Floats) -> None:
    """Feet that are read as metres make the ground 3.3 times as steep."""
    slopes, told = np.hypot(*np.gradient(elevation_m, grid.cell_m)), 0.0
    if band := bands.layers_of(raster).get("slope"):
        degrees = raster.sampled(band, grid, _between(-1, math.inf))
        told = np.tan(np.radians(degrees.clip(0, 80))).mean()
    if told >= LEAST_SLOPE:
        if not told / 1.7 < slopes.mean() < 1.7 * told:
            raise bands.unsure_of_elevation(raster, "its slope band does not fit metres")
    elif np.median(slopes) > 1:
        raise bands.unsure_of_elevation(raster, "as metres, most of it would be steeper than 45°")
    elif raster.crs.is_projected and min(raster.cell_m(grid.origin)) < SURVEY_CELL_M:
        raise bands.unsure_of_elevation(raster, "surveys as fine as this come in both")


def _elevation(raster: Raster, grid: Grid, unit: bands.Unit) -> Floats:
    # Feet that are taken for metres may pass Everest, and are then no holes.
    most = HIGHEST_M / (bands.FOOT_M if unit.assumed else unit.metres)
    possible = _between(LOWEST_M / unit.metres, most)
    band = bands.band_of(raster, "elevation")
    elevation_m = unit.metres * raster.sampled(band, grid, possible, smooth=True)
    if elevation_m.max() > HIGHEST_M:
        raise BadInput(
            f"{raster.path}: reaches {elevation_m.max():,.0f}, which in metres is above Everest; "
            "if it is in feet add --elevation-unit ft, and if that marks a hole, fill it"
        )
    return elevation_m


def _fuel(raster: Raster, grid: Grid) -> Floats:
    fuel = raster.sampled(bands.band_of(raster, "fuel"), grid, _between(0, math.inf))
    if len(unknown := np.setdiff1d(fuel, FUEL_MODELS)):
        raise BadInput(
            f"{raster.path}: has fuel numbers that are no standard model, such as "
            f"{', '.join(f'{number:g}' for number in unknown[:3])}; give --fuel a raster of "
            "Anderson's 13 or Scott and Burgan's 40 (LANDFIRE's FBFM13 or FBFM40)"
        )
    return fuel


def _forest(
    raster: Raster, grid: Grid, given: str | None, ground: bands.Unit
) -> tuple[Floats, Floats, str]:
    """The canopy's height and cover, and how they were read."""
    layers = bands.layers_of(raster)
    if "cover" in layers:
        cover = raster.sampled(layers["cover"], grid, _between(0, 100))
        tags = raster.dataset.tags(layers["cover"])
        in_classes = tags.get("CANOPY_COV_UNIT_NAME", "").startswith("Categories")
        cover = COVER_CLASSES[cover.clip(0, 4).astype(int)] if in_classes else cover / 100
    if "canopy" not in layers:
        note = f"{raster.path.name} has no canopy height, so {GUESSED_CANOPY_M:g} m is guessed"
        return GUESSED_CANOPY_M * (cover > 0), cover, note
    heights = raster.sampled(layers["canopy"], grid, _between(0, 4000))
    unit = bands.canopy_unit(raster, layers["canopy"], given, heights, ground)
    canopy_m = unit.metres * heights
    if canopy_m.max() > TALLEST_CANOPY_M:
        raise BadInput(
            f"{raster.path}: its trees would be {canopy_m.max():,.0f} m tall in {unit}; "
            f"give the right --canopy-unit: {', '.join(bands.CANOPY_UNITS)}"
        )
    cover = cover if "cover" in layers else 1.0 * (canopy_m > 0)
    return canopy_m, cover, f"Canopy height was read in {unit}"


def read_relief(rasters: Rasters, center: Point, size_m: Point) -> ImportedTerrain:
    """The terrain round `center`, which is latitude and longitude. Without elevation it is level."""
    if rasters.elevation_unit and not rasters.elevation:
        raise BadInput("--elevation-unit: there is no elevation; add --elevation FILE")
    grid, unit, elevation_m, notes = None, bands.Unit(1.0, ""), None, []
    if rasters.elevation:
        with opened(rasters.elevation) as raster:
            band = bands.band_of(raster, "elevation")
            unit = bands.elevation_unit(raster, band, rasters.elevation_unit)
            _require_cover(raster, center, size_m)
            grid = _grid(raster, center, size_m)
            elevation_m = _elevation(raster, grid, unit)
            _require_plausible(raster, grid, elevation_m, unit)
            # A metre spans fewer degrees the higher it is, which moves the far corner by metres.
            grid = replace(grid, origin=window.corner_of(center, size_m, elevation_m.min()))
            elevation_m = _elevation(raster, grid, unit).round(2)
            origin = grid.origin.model_copy(update={"altitude_m": float(elevation_m.min())})
            grid = replace(grid, origin=origin)
            width_m, depth_m = raster.cell_m(origin)
            notes.append(
                f"Elevation, from cells of {width_m:.3g} by {depth_m:.3g} m, was read in {unit}"
            )
    fuel = forest = None
    # What `--fuel` holds comes before what a landscape file of elevation holds.
    for path in filter(None, (rasters.fuel, rasters.elevation)):
        with opened(path) as raster:
            _require_cover(raster, center, size_m)
            grid, layers = grid or _grid(raster, center, size_m), bands.layers_of(raster)
            if fuel is None and (path == rasters.fuel or "fuel" in layers):
                fuel = _fuel(raster, grid)
            if forest is None and layers.keys() & {"cover", "canopy"}:
                forest = _forest(raster, grid, rasters.canopy_unit, unit)
    if rasters.canopy_unit and forest is None:
        raise BadInput("--canopy-unit: no raster here has a canopy; leave it out")
    if grid is None:
        return ImportedTerrain(window.corner_of(center, size_m), None, [])
    none = np.zeros(grid.nodes_m[0].shape)
    canopy_m, cover, note = forest or (none, none, NO_CANOPY)
    heights_m = none if elevation_m is None else elevation_m - elevation_m.min()
    made = Layers(heights_m, canopy_m, cover, (none if fuel is None else fuel).astype(np.int64))
    return ImportedTerrain(grid.origin, Terrain.of(grid.cell_m, made), [*notes, note])
