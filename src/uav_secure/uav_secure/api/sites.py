"""Importing a site, mapping its radio, and taking a track back to the map."""

from pathlib import Path
from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve, runs_policy
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.commands.pack import Pack
    from uav_secure.commands.site import Coverage, ImportedSite


def _path(file: PathLike | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def import_site(
    file: PathLike,
    *,
    center: tuple[float, float] | None = None,
    size_m: float | None = None,
    plan: PathLike | None = None,
    credit: str | None = None,
    elevation: PathLike | None = None,
    fuel: PathLike | None = None,
    elevation_unit: str | None = None,
    canopy_unit: str | None = None,
    out: PathLike | None = None,
) -> "ImportedSite":
    """Makes a site folder from a map, a raster of elevation, or both.

    Args:
        file: An OpenStreetMap or GeoJSON map, or a GeoTIFF, SRTM `.hgt` or landscape file.
        center: Latitude and longitude in degrees. By default it is the middle of the file.
        size_m: The side of a square site. With `center` it is 500 for a map and 4000 for a raster;
            without, the site is as large as the file.
        plan: A QGroundControl `.plan` with fences and rally points.
        credit: Whose map it is, if the file does not say.
        elevation: A raster that gives a map its ground. Without one, a map is flat.
        fuel: A raster of standard fuel models, or a landscape file.
        elevation_unit: `m` or `ft`, for a raster that does not say.
        canopy_unit: `m`, `ft`, or for tenths `m10` or `ft10`, for a landscape that does not say.
        out: A new folder. By default it has the file's name.
    """
    from uav_secure.sites.importing.assemble import read_site
    from uav_secure.sites.importing.relief import Rasters

    rasters = Rasters(_path(elevation), _path(fuel), elevation_unit, canopy_unit)
    imported = read_site(Path(file).expanduser(), center, size_m, _path(plan), credit, rasters)
    from uav_secure.commands.site import write_site

    name = imported.site.name
    # A map without a suffix has the name that its folder would take.
    return write_site(imported, out or (f"{name}_site" if Path(name).is_file() else name))


def sample_site(out: PathLike = "sample") -> list[Path]:
    """Writes a made-up map, a raster of its elevation and a landscape file, and returns their paths.

    Args:
        out: A new folder.
    """
    from uav_secure.core.files import claim_folder
    from uav_secure.sites.sample import write_sample

    return write_sample(claim_folder(out, "sample"))


@runs_policy
def site_coverage(
    scenario: PathLike,
    *,
    slot: int | None = None,
    cell_m: float | None = None,
    policy: PathLike | None = None,
    seed: int | None = None,
    settings: Settings = (),
    out: PathLike | None = None,
    progress: Progress = quietly,
) -> "Coverage":
    """Simulates one episode, and maps its radio in `slot` (by default the last) and as a whole.

    Args:
        scenario: A shipped scenario's name, or a YAML file.
        slot: The moment to map.
        cell_m: The side of a cell of the maps. By default it suits the site's size.
        policy: A policy's name or file, in place of the scenario's.
        seed: A seed in place of the scenario's.
        settings: Keys to change, as `--set` takes them.
        out: A new folder. By default one is made under `runs/`.
        progress: Is told how much of the work is done.
    """
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.commands.site import coverage

    return coverage(resolved, slot, cell_m, out, progress)


def crew_pack(
    run: PathLike, *, out: PathLike | None = None, progress: Progress = quietly
) -> "Pack":
    """Writes a first episode as KML, GeoJSON, QGroundControl plans and a table of launches.

    Args:
        run: The folder of a run or a rehearsal, whose site has a place on Earth.
        out: A new folder. By default it is `pack` in that one.
        progress: Is told how much of the work is done.
    """
    from uav_secure.commands.pack import pack

    return pack(Path(run).expanduser(), _path(out), progress)


def export_track(run: PathLike, *, out: PathLike | None = None) -> Path:
    """Writes the first episode of a run as GeoJSON, by default to its own track.geojson.

    Args:
        run: A run folder whose site has a place on Earth.
        out: A new file.
    """
    from uav_secure.commands.site import export_track

    return export_track(Path(run), Path(out) if out else None)
