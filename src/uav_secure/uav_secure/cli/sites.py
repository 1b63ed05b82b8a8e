"""The `site` commands."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from uav_secure.cli import options as o
from uav_secure.cli.output import progress_bar, say
from uav_secure.core.errors import BadInput

_DEGREES = r"([-+]?\d+(?:\.\d*)?)\s*°?\s*"
_CENTER = re.compile(rf"[(\[]?\s*{_DEGREES}([NS]?)\s*[,;/ ]\s*{_DEGREES}([EW]?)\s*[)\]]?")


def parse_center(text: str) -> tuple[float, float]:
    """As it is copied from a web map: `60.1713, 24.944`, `60.1713/24.944` or `33.9° S 18.4° E`."""
    found = _CENTER.fullmatch(text.strip().upper().replace("−", "-"))
    if not found:
        raise BadInput("--center: write latitude,longitude in decimal degrees, as 60.1713,24.9440")
    latitude, north, longitude, east = found.groups()
    return (
        -abs(float(latitude)) if north == "S" else float(latitude),
        -abs(float(longitude)) if east == "W" else float(longitude),
    )


def import_site(
    file: Annotated[
        Path,
        Argument(help="A map (OpenStreetMap or GeoJSON), or a raster (GeoTIFF, .hgt or .lcp)."),
    ],
    center: Annotated[
        str | None, Option(metavar="LAT,LON", help="By default the site is the file's extent.")
    ] = None,
    size: Annotated[
        float | None,
        Option(
            help="The side of a square site in metres. With --center: 500, or 4000 for a raster."
        ),
    ] = None,
    plan: Annotated[
        Path | None, Option(help="A QGroundControl .plan with fences and rally points.")
    ] = None,
    credit: Annotated[str | None, Option(help="Whose map it is, if the file does not say.")] = None,
    elevation: Annotated[
        Path | None, Option(metavar="FILE", help="A raster that gives the map its ground.")
    ] = None,
    fuel: Annotated[
        Path | None, Option(metavar="FILE", help="A raster of fuel models, or a landscape file.")
    ] = None,
    elevation_unit: Annotated[
        str | None, Option(metavar="m|ft", help="For a raster that does not say.")
    ] = None,
    canopy_unit: Annotated[
        str | None, Option(metavar="m|m10|ft|ft10", help="Of canopy height; m10 is metres × 10.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder. By default the map's name.")
    ] = None,
) -> None:
    """Make a site, its Gazebo world and scenarios from a map or a raster."""
    from uav_secure.api import sites
    from uav_secure.sites.importing import report

    middle = None if center is None else parse_center(center)
    made = sites.import_site(
        file,
        center=middle,
        size_m=size,
        plan=plan,
        credit=credit,
        elevation=elevation,
        fuel=fuel,
        elevation_unit=elevation_unit,
        canopy_unit=canopy_unit,
        out=out,
    )
    site, fences = made.site, made.site.fences
    for line in report.summary_of(made):
        say(line)
    if plan:
        say(
            f"{len(fences.keep_in + fences.keep_out)} fences, {len(site.rally_points)} rally points"
        )
    say(f"Map: {site.credit}" if site.credit else "The map names no credit; --credit gives one")
    say(f"Preview: {made.folder / 'preview.png'}")
    say(f"All that was guessed or left out: {made.folder / report.FILE}")
    for line in made.unfit + made.cautions:
        say(line)
    for scenario in made.scenarios:
        say(f"To fly it: uav-secure fly {shlex.quote(str(scenario))}")


def sample(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder.")] = Path("sample"),
) -> None:
    """Write a made-up map and rasters, on which to try an import."""
    from uav_secure.api import sites

    village, elevation, landscape = (shlex.quote(str(out / f.name)) for f in sites.sample_site(out))
    say(f"A village on its hills: uav-secure site import {village} --elevation {elevation}")
    say(f"The hills with their fuel and forest: uav-secure site import {landscape}")


def coverage(
    scenario: o.ScenarioName,
    slot: Annotated[int | None, Option(help="The moment to map. By default the last.")] = None,
    cell: Annotated[float | None, Option(help="A cell's side in metres. By default 2.")] = None,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
) -> None:
    """Map where an undetected Eve could listen, or where video and orders reach."""
    from uav_secure.api import sites

    with progress_bar("Mapping") as progress:
        mapped = sites.site_coverage(
            scenario,
            slot=slot,
            cell_m=cell,
            policy=policy,
            seed=seed,
            settings=settings or (),
            out=out,
            progress=progress,
        )
    for line in mapped.findings:
        say(line)
    say(f"Maps: {mapped.page}")


def track(
    run: Annotated[Path, Argument(help="A run folder.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default track.geojson in the run folder.")
    ] = None,
) -> None:
    """Export a run's tracks as GeoJSON."""
    from uav_secure.api import sites

    say(f"Track: {sites.export_track(run, out=out)}")


def pack(
    run: Annotated[Path, Argument(help="The folder of a run or a rehearsal.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder. By default `pack` in that one.")
    ] = None,
) -> None:
    """Write maps, QGroundControl plans and a table of launches for a crew."""
    from uav_secure.api import sites

    with progress_bar("Simulating") as progress:
        made = sites.crew_pack(run, out=out, progress=progress)
    say(f"Maps: {made.kml} and {made.geojson.name}")
    say(f"Launches and battery changes: {made.launches}")
    say(f"Plans: {', '.join(plan.name for plan in made.plans) or 'none'}")
    for line in made.cautions:
        say(line)


COMMANDS: dict[str, Callable[..., None]] = {
    "import": import_site,
    "sample": sample,
    "coverage": coverage,
    "track": track,
    "pack": pack,
}
