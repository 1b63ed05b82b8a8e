"""`site import`, `site coverage` and `site track`."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from uav_secure.commands.support.result import Progress
from uav_secure.core.errors import BadInput
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.missions import SHIPPED, load_scenario, mission_named, mission_of
from uav_secure.missions.drawing import site_preview
from uav_secure.missions.measuring import Table
from uav_secure.missions.starters import USUAL_CEILING_M
from uav_secure.policies import load_policy
from uav_secure.runs.folder import SCENARIO, scenario_of
from uav_secure.runs.page import write_page
from uav_secure.runs.slots import FILE, read_slots
from uav_secure.scenario.base import Scenario
from uav_secure.sites.importing import report
from uav_secure.sites.importing.assemble import Imported
from uav_secure.sites.sdf import export_world
from uav_secure.sites.site import Origin
from uav_secure.sites.tracks import tracks_geojson

MAX_CELLS = 1_000_000
USUAL_CELL_M, USUAL_CELLS_A_SIDE = 2.0, 500


@dataclass(frozen=True)
class ImportedSite(Imported):
    folder: Path
    scenarios: list[Path]
    unfit: list[str]
    """Why a mission got no scenario."""
    cautions: list[str]
    """What to check in a scenario before it is flown for real."""


@dataclass(frozen=True)
class Coverage:
    folder: Path
    page: Path
    maps: dict[str, np.ndarray]
    """Rows run north and columns east, at the cell middles `y_m` and `x_m`."""
    figures: dict[str, float]
    findings: list[str]


def _save_picture(figure: Figure, path: Path) -> None:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=110)
    write_whole(path, stream.getvalue())


def write_site(imported: Imported, out: Path | str) -> ImportedSite:
    """Fills a new folder with the site, its world, its picture and a scenario of each mission."""
    site, folder = imported.site, claim_folder(out, "site")
    write_whole(folder / "site.json", site.model_dump_json() + "\n")
    write_whole(folder / report.FILE, json.dumps(report.report_of(imported), indent=1) + "\n")
    export_world(site, folder)
    _save_picture(site_preview(site), folder / "preview.png")
    scenarios, unfit, cautions = [], [], []
    for mission in SHIPPED:
        for name, scenario_text in mission_named(mission).starters.items():
            file = folder / name
            try:
                write_whole(file, scenario_text(site))
                if (ceiling_m := load_scenario(file).ceiling_m) > USUAL_CEILING_M:
                    cautions.append(
                        f"{file.name} has ceiling_m: {ceiling_m:g}, so that aircraft can return "
                        f"over the tallest obstacle ({site.tallest_m:g} m). Flying above "
                        f"{USUAL_CEILING_M} m often needs a permit; to stay lower, import an area "
                        "without that obstacle or, if its height is a guess, correct it"
                    )
                scenarios.append(file)
            except BadInput as error:
                file.unlink(missing_ok=True)
                unfit.append(f"No {mission} scenario fits: {str(error).split(': ', 1)[-1]}")
    return ImportedSite(
        **vars(imported), folder=folder, scenarios=scenarios, unfit=unfit, cautions=cautions
    )


def coverage(
    scenario: Scenario,
    slot: int | None,
    cell_m: float | None,
    out: Path | str | None,
    progress: Progress,
) -> Coverage:
    mission = mission_of(scenario)
    mapper = mission.require(mission.coverage, "coverage maps")()
    slot = scenario.slots - 1 if slot is None else slot
    if not 0 <= slot < scenario.slots:
        raise BadInput(f"--slot: use 0 to {scenario.slots - 1}")
    width_m, depth_m = scenario.extent_m
    if cell_m is None:
        cell_m = max(USUAL_CELL_M, max(width_m, depth_m) / USUAL_CELLS_A_SIDE)
    finest_m, coarsest_m = (width_m * depth_m / MAX_CELLS) ** 0.5, min(width_m, depth_m) / 2
    if not finest_m <= cell_m <= coarsest_m:
        limits = f"{finest_m:.3g} to {coarsest_m:g} m"
        raise BadInput(f"--cell: use {limits}; a map holds {MAX_CELLS:,} cells at most")
    policy = load_policy(scenario)
    folder = claim_folder(out, "coverage")
    survey = mapper.survey(scenario, policy, slot, cell_m, progress)
    np.savez_compressed(folder / "coverage.npz", format=1, **survey.maps)  # type: ignore[arg-type]
    told = {"format": 1, "slot": slot, "cell_m": cell_m, "credit": scenario.place.credit}
    write_whole(folder / "coverage.json", json.dumps(told | survey.figures, indent=1) + "\n")
    charts = list(mapper.charts(scenario, survey))
    for name, chart in charts:
        _save_picture(chart.figure, folder / f"{name}.png")
    page = write_page(
        folder / "coverage.html",
        "runs/coverage.html.jinja",
        title=f"Coverage of {scenario.place.name}",
        findings=survey.findings,
        caveats=survey.caveats,
        charts=[chart for _, chart in charts],
    )
    return Coverage(folder, page, survey.maps, survey.figures, survey.findings)


def placed_scenario(run: Path, rehearsal: bool = False) -> tuple[Scenario, Origin]:
    """That of a folder, and its place on Earth."""
    if not ((run / SCENARIO).is_file() and (rehearsal or (run / FILE).is_file())):
        raise BadInput(f"{run}: is not a run folder; name one that `fly` or `simulate` wrote")
    scenario = scenario_of(run)
    if scenario.geodetic_origin is None:
        raise BadInput(f"{run}: its site has no place on Earth; import one, or set origin")
    return scenario, scenario.geodetic_origin


def first_episode(run: Path, scenario: Scenario) -> Table:
    try:
        table = read_slots(run, scenario.slots)
    except ValueError as error:
        raise BadInput(f"{run / FILE}: is not as the run wrote it: {error}") from None
    if not table:
        raise BadInput(f"{run}: no slot was scored, so there is no track")
    return table


def export_track(run: Path, out: Path | None) -> Path:
    (scenario, origin), file = placed_scenario(run), out or run / "track.geojson"
    table = first_episode(run, scenario)
    if out and out.exists():
        raise BadInput(f"{out}: already exists and is never overwritten; choose another --out")
    if not file.parent.is_dir():
        raise BadInput(f"{file.parent}: is not a folder; choose another --out")
    tracks = tracks_geojson(table, origin, scenario.slot_s, scenario.place.credit)
    write_whole(file, json.dumps(tracks) + "\n")
    return file
