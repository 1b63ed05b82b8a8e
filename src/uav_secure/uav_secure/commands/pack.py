"""`site pack`: one episode as the maps, plans and table that a crew takes into the field."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_secure.commands.simulate import simulate_into
from uav_secure.commands.site import first_episode, placed_scenario
from uav_secure.commands.support.result import Progress
from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.crew import layers, maps, plans
from uav_secure.crew.launches import Launch, launches_of, table_of
from uav_secure.crew.routes import NoRoute, Router
from uav_secure.crew.tracks import tracks_of
from uav_secure.flight.vehicle import Vehicle
from uav_secure.missions import mission_of
from uav_secure.missions.measuring import Table
from uav_secure.policies import load_policy
from uav_secure.rehearsal import verdict
from uav_secure.runs.folder import create_run
from uav_secure.runs.summary import Summary
from uav_secure.scenario.base import Scenario
from uav_secure.sites.features import Feature
from uav_secure.sites.site import Origin

# How far a plan may stray from the run's track. A later one is used if PX4 could not store it.
SLACKS_M, SLACKS_AMONG_OBSTACLES_M = (4.0, 8.0, 16.0), (0.5, 1.0, 2.0)


@dataclass(frozen=True)
class Pack:
    folder: Path
    kml: Path
    geojson: Path
    launches: Path
    """The CSV table."""
    plans: list[Path]
    cautions: list[str]
    """What a crew must know before it uses them."""


def _rehearsed(scenario: Scenario, progress: Progress) -> tuple[Summary, Table]:
    """A rehearsal keeps no tracks, so its first episode is simulated again."""
    policy = load_policy(scenario)
    with tempfile.TemporaryDirectory() as scratch:
        run = create_run(scenario, scratch, "simulated")
        summary = simulate_into(run, scenario, policy, 1, progress)
        if summary.status != "complete":
            raise KeyboardInterrupt
        return summary, first_episode(run, scenario)


def _cautions(source: Path, summary: Summary) -> Iterator[str]:
    if (source / verdict.FILE).is_file():
        try:
            told = verdict.Verdict.model_validate_json((source / verdict.FILE).read_bytes())
        except ValueError:
            raise BadInput(f"{source / verdict.FILE}: is damaged; rehearse again") from None
        if not told.go:
            yield f"The rehearsal says {told.line}"
    if summary.status != "complete":
        yield f"The run is {summary.status} ({summary.reason}), so the pack ends where it did"
    if summary.crashes or summary.fence_breaches:
        counts = f"{summary.crashes} crashes and {summary.fence_breaches} fence breaches"
        yield f"The run had {counts}; read its report before you fly any of this"
    yield (
        "An autopilot flies a plan without the guard: nothing keeps the aircraft apart, or out of "
        "a zone that has moved. Take off from the plan's own pad, as its altitudes count from there"
    )


def _plan(
    scenario: Scenario,
    origin: Origin,
    vehicle: Vehicle,
    launch: Launch,
    track: Floats,
    features: Sequence[Feature],
) -> str:
    if not len(track):
        raise NoRoute("it flew in no slot of the mission")
    times_s = np.fmin(launch.launch_s, track[0, 3]), np.fmax(launch.landing_s, track[-1, 3])
    for slack_m in SLACKS_AMONG_OBSTACLES_M if scenario.lowest_m < scenario.floor_m else SLACKS_M:
        waypoints = Router(scenario, vehicle, features, slack_m).route(track, *times_s)
        plan = plans.plan_of(scenario, origin, vehicle.pad, waypoints)
        if len(plan["mission"]["items"]) <= plans.MOST_ITEMS:
            return json.dumps(plan, indent=1, allow_nan=False) + "\n"
    raise NoRoute(f"its track needs more than the {plans.MOST_ITEMS} items that PX4 stores")


def pack(source: Path, out: Path | None, progress: Progress) -> Pack:
    rehearsal = (source / verdict.FILE).is_file()
    scenario, origin = placed_scenario(source, rehearsal)
    out = out or source / "pack"
    if out.is_dir() and any(out.iterdir()):  # Before a rehearsal's episode is simulated.
        raise BadInput(f"{out}: already exists and is never overwritten; choose another --out")
    if rehearsal:
        summary, table = _rehearsed(scenario, progress)
    else:
        summary, table = Summary.load(source), first_episode(source, scenario)
    mission, cautions = mission_of(scenario), list(_cautions(source, summary))
    vehicles = {vehicle.name: vehicle for vehicle in mission.vehicles(scenario)}
    tracks, launches = tracks_of(scenario, table), launches_of(summary, scenario.vehicle_names)
    features = [*layers.of_site(scenario, vehicles.values()), *mission.features(scenario, table)]
    if any(prop.kind == "person" for prop in mission.props(scenario)):
        features += layers.of_people(
            {name: tracks[name] for name in tracks if name not in vehicles}
        )
    files: dict[str, str] = {}
    for launch in launches:
        vehicle = vehicles[launch.aircraft]
        track = tracks.get(vehicle.name, np.empty((0, 4)))
        features += layers.of_launch(vehicle, launch, track)
        try:
            working = launch.at_work(track, min(vehicle.envelope.lowest_m, scenario.floor_m))
            plan = _plan(scenario, origin, vehicle, launch, working, features)
            launch.plan = f"{vehicle.name}{f'-{launch.sortie}' * (launch.sortie > 1)}.plan"
            files[launch.plan] = plan
        except NoRoute as cause:
            cautions.append(f"{launch.title} has no plan: {cause}")
    files["map.kml"] = maps.kml_of(features, scenario.place, origin)
    files["map.geojson"] = json.dumps(maps.geojson_of(features, scenario.place, origin)) + "\n"
    files["launches.csv"] = table_of(launches, vehicles, origin)

    folder = claim_folder(out, "pack")
    for name, text in files.items():
        write_whole(folder / name, text)
    *plan_files, kml, geojson, table_file = (folder / name for name in files)
    return Pack(folder, kml, geojson, table_file, plan_files, cautions)
