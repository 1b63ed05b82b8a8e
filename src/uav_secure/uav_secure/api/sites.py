"""Importing a site, mapping its radio, and taking a track back to the map."""

from pathlib import Path
from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike, Progress, quietly, resolve
from uav_secure.missions import Settings

if TYPE_CHECKING:
    from uav_secure.commands.site import Coverage, ImportedSite


def import_site(
    file: PathLike,
    *,
    center: tuple[float, float] | None = None,
    size_m: float | None = None,
    plan: PathLike | None = None,
    credit: str | None = None,
    out: PathLike | None = None,
) -> "ImportedSite":
    """Makes a site folder from a map. `center` is latitude, longitude; `plan` is QGroundControl's."""
    from uav_secure.sites.importing.assemble import read_site

    path = Path(file).expanduser()
    imported = read_site(path, center, size_m, Path(plan).expanduser() if plan else None, credit)
    from uav_secure.commands.site import write_site

    name = imported.site.name
    # A map without a suffix has the name that its folder would take.
    return write_site(imported, out or (f"{name}_site" if Path(name).is_file() else name))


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
    """Simulates one episode, and maps its radio in `slot` (by default the last) and as a whole."""
    resolved = resolve(scenario, settings, policy, seed)
    from uav_secure.commands.site import coverage

    return coverage(resolved, slot, cell_m, out, progress)


def export_track(run: PathLike, *, out: PathLike | None = None) -> Path:
    """Writes the first episode of a run as GeoJSON, by default to its own track.geojson."""
    from uav_secure.commands.site import export_track

    return export_track(Path(run), Path(out) if out else None)
