"""A spreading fire's perimeters through an episode, for the report, the crew's maps and GeoJSON."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.missions.measuring import Table
from uav_secure.missions.wildfire.fires import ZONE
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.truth import Truth
from uav_secure.sites.features import on_earth

FILE = "perimeters.geojson"
# The time between two perimeters is the first of these that makes no more than MOST of them.
PERIODS_S, MOST = (60, 120, 300, 600, 900, 1800, 3600, 7200, 14400), 12
CAVEAT = (
    "The fire's spread is for rehearsal and is no forecast. It is a surface fire in steady weather, "
    "with no crown fire, spotting, wind shaped by the terrain or the fire, or suppression."
)


@dataclass(frozen=True)
class Perimeter:
    """One fire at one time. Shapes are in `map`, and times are from the start of slot 0."""

    index: int
    """In the scenario's `fires`."""
    time_s: float
    until_s: float
    """When the next is due. The last has its own time."""
    burnt: shapely.Geometry
    flame_m: float
    """The longest flame of a head fire in the fuel along the front."""
    keep_out: shapely.Geometry
    """All the ground that its zone covers from `time_s` to `until_s`."""


def zone_of(discs: Floats) -> shapely.Geometry:
    """The ground under discs, from the x, y and radius of each in turn."""
    discs = np.reshape(discs, (-1, 3))
    return shapely.union_all(
        shapely.buffer(shapely.points(discs[:, :2]), discs[:, 2], quad_segs=16)
    )


def truth_of(scenario: WildfireScenario, table: Table) -> Truth:
    return Truth(scenario, Draws.of(scenario.seed, int(table["episode"][0])))


def perimeters(scenario: WildfireScenario, table: Table) -> Iterator[Perimeter]:
    """Of the episode whose (slots,) columns are given, each fire's from first to last."""
    if not scenario.spreading:
        return
    truth, slot_s = truth_of(scenario, table), scenario.slot_s
    for index in scenario.spreading:
        fire = scenario.listed[index]
        first, end = fire.start_slot, min(fire.start_slot + fire.slots, len(table["slot"]))
        period_s = next(s for s in PERIODS_S if (end - first) * slot_s <= MOST * s)
        slots = [*range(first, end, math.ceil(period_s / slot_s)), end] if end > first else []
        for slot, until in zip(slots, slots[1:] + slots[-1:], strict=True):
            front, passing = truth.front(index, slot), np.linspace(slot, until, 7)
            zone = zone_of(np.array([truth.briefed(index, at)[0, ZONE:] for at in passing]))
            flame_m = float(front.flames[:, 2].max(initial=0.0))
            yield Perimeter(index, slot * slot_s, until * slot_s, front.burnt, flame_m, zone)


def exports(scenario: WildfireScenario, table: Table) -> dict[str, str]:
    """perimeters.geojson: in WGS 84 where the site has a place on Earth, and else in metres of `map`."""
    if not scenario.spreading:
        return {}
    origin = scenario.geodetic_origin
    features = [
        {
            "type": "Feature",
            "properties": {
                "fire": one.index,
                "time_s": one.time_s,
                "area_ha": round(one.burnt.area / 1e4, 2),
                "flame_m": round(one.flame_m, 1),
            },
            "geometry": shapely.geometry.mapping(
                on_earth(one.burnt, origin) if origin else shapely.set_precision(one.burnt, 0.1)
            ),
        }
        for one in perimeters(scenario, table)
        if one.burnt.area
    ]
    weather = truth_of(scenario, table).weather(0)
    collection = {
        "type": "FeatureCollection",
        "description": CAVEAT,
        "frame": "WGS 84" if origin else "map",
        "wind_mps": round(weather.wind_mps, 2),
        "wind_from_deg": round(weather.wind_from_deg % 360, 1),
        "features": features,
    }
    return {FILE: json.dumps(collection) + "\n"}
