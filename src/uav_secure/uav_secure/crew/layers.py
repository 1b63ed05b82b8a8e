"""The features that the maps of every mission have."""

from collections.abc import Iterable, Iterator, Mapping

import shapely

from uav_secure.core.arrays import Floats
from uav_secure.crew.launches import Launch
from uav_secure.crew.tracks import stays
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.features import Feature

ALLOWED, FORBIDDEN, INK = "#1a9850", "#d7263d", "#1d2330"


def of_site(scenario: Scenario, vehicles: Iterable[Vehicle]) -> Iterator[Feature]:
    site = scenario.place
    for vehicle in vehicles:
        yield Feature("pads", f"{vehicle.name} pad", shapely.Point(vehicle.pad), vehicle.colour)
    for number, point in enumerate(site.rally_points, start=1):
        yield Feature("pads", f"rally point {number}", shapely.Point(point), INK)
    if scenario.control_station:
        yield Feature(
            "stations", "control station", shapely.Point(scenario.control_station.at), INK
        )
    area = f"area, up to {scenario.ceiling_m:g} m above the ground"
    yield Feature("fences", area, shapely.box(0, 0, *scenario.extent_m), ALLOWED)
    for ring in site.fences.keep_in:
        yield Feature("fences", "keep in", shapely.Polygon(ring), ALLOWED)
    for ring in site.fences.keep_out:
        yield Feature("fences", "keep out", shapely.Polygon(ring), FORBIDDEN)


def _path(track: Floats) -> shapely.Geometry:
    """A line, or a point for one who stood."""
    places = track[:, :3].round(2)
    return shapely.LineString(places) if (places != places[0]).any() else shapely.Point(places[0])


def of_people(tracks: Mapping[str, Floats]) -> Iterator[Feature]:
    for name, track in tracks.items():
        if len(track):
            yield Feature("people", name, _path(track), INK, track[0, 3], track[-1, 3])


def of_launch(vehicle: Vehicle, launch: Launch, track: Floats) -> Iterator[Feature]:
    """Its track, and the places at which it stayed."""
    flown = track[~((track[:, 3] < launch.launch_s) | (track[:, 3] > launch.landing_s))]
    if not len(flown):
        return
    yield Feature("tracks", launch.title, _path(flown), vehicle.colour, flown[0, 3], flown[-1, 3])
    # One that never stays has the station at which it began.
    working = launch.at_work(track, 1.0)
    stations = list(stays(working)) or [(row[:3], row[3], row[3]) for row in working[:1]]
    for number, (place, from_s, until_s) in enumerate(stations, start=1):
        name = f"{launch.title} station {number}"
        yield Feature("stations", name, shapely.Point(place), vehicle.colour, from_s, until_s)
