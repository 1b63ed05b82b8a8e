"""`site pack`. A plan is judged by the straight lines between its waypoints."""

import csv
import itertools
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hills import saved
from support import ROOT

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.crew import maps
from uav_secure.crew.launches import launches_of
from uav_secure.crew.plans import CHANGE_SPEED, LAND, TAKEOFF, plan_of
from uav_secure.crew.routes import NoRoute, Router
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.missions import load_scenario
from uav_secure.runs.summary import Event, SortieRow, Summary
from uav_secure.sites.features import Feature
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.ground import above_ground, canopy_of, heights_at
from uav_secure.sites.importing.plan import with_plan
from uav_secure.sites.site import Building, Fences, Origin, load_site

ORIGIN = Origin(latitude_deg=47.4, longitude_deg=8.5, altitude_m=400)
BS = Vehicle("bs", (2000.0, 2000.0), (0, 0, 0), Envelope(40, 95, 12), "#1f6fd0")
KML = "{http://www.opengis.net/kml/2.2}"


def as_flown(plan, origin):
    """Points of `map` about a metre apart from take-off to landing, and the seconds that it takes."""
    mission, corners, speed_mps, time_s = plan["mission"], [], None, 0.0
    for item in mission["items"][:-1]:
        if item["command"] == CHANGE_SPEED:
            speed_mps = item["params"][1]
            continue
        assert item["frame"] == 3
        hold_s, *_, latitude, longitude, above_home_m = item["params"]
        z = mission["plannedHomePosition"][2] + above_home_m - origin.altitude_m
        corners.append(np.array([*to_local(origin, latitude, longitude), z]))
        if len(corners) > 1:
            time_s += hold_s + np.hypot(*(corners[-1] - corners[-2])[:2]) / speed_mps
    legs = itertools.pairwise(corners)
    return np.vstack([np.linspace(a, b, 2 + int(np.abs(a - b).max())) for a, b in legs]), time_s


def released(name, origin=ORIGIN):
    folder = Path(shutil.copytree(ROOT / "tests/data/released" / name, name))
    text = (folder / "scenario.yaml").read_text()
    placed = f"origin: {origin.model_dump_json() if origin else 'null'}"
    (folder / "scenario.yaml").write_text(text.replace("origin: null", placed))
    return folder


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_follows_the_hills_between_the_trees_and_the_ceiling(seed):
    scenario, rng = load_scenario("wildfire", {"site": "hills"}), np.random.default_rng(seed)
    site, station = scenario.place, rng.uniform(500, 3500, 2)
    # It waits for five minutes, and then takes two to reach a second station.
    times_s, height_m = np.arange(5, 425, 5.0), rng.choice([site.tallest_m + 4, 97])
    places = station + np.maximum(times_s - 300, 0)[:, None] * rng.uniform(-4, 4, 2)
    track = np.column_stack([places, 0 * times_s + height_m, times_s])
    waypoints = Router(scenario, BS, [], 4.0).route(track, -200, 600)
    plan = plan_of(scenario, site.origin, BS.pad, waypoints)
    points, time_s = as_flown(plan, site.origin)
    heights_m = above_ground(site, points)[:, 2]
    assert (heights_m - heights_at(canopy_of(site), points)).min() > 2
    assert heights_m.max() < scenario.ceiling_m
    assert shapely.LineString(points[:, :2]).distance(shapely.points(places)).max() < 4.1
    transit_m = np.hypot(*(places[[0, -1]] - BS.pad).T).sum()
    assert time_s == pytest.approx(transit_m / 12 + 415, abs=10)
    assert len(waypoints) < transit_m / 20


def test_the_way_out_goes_round_zones_fences_and_towers(tmp_path):
    fence, tower = shapely.box(2300, 1700, 2400, 2300), shapely.box(2150, 1900, 2200, 2250)
    added = {
        "fences": Fences(keep_out=[fence.exterior.coords[:-1]]),
        "buildings": (Building(footprint=tower.exterior.coords[:-1], height_m=150),),
    }
    site = load_site("flat").model_copy(update=added)
    scenario = load_scenario("dual_uav", {"site": saved(site, tmp_path / "site")})
    alice = Vehicle("alice", BS.pad, BS.start, BS.envelope, BS.colour)
    zone, track = shapely.Point(2800, 2000).buffer(300), np.array([[3300, 2000, 50, 5.0]])

    def route(*zones):
        features = [Feature("fences", "", *zone, keep_out=True) for zone in zones]
        return Router(scenario, alice, features, 4.0).route(track, -100, 100)

    def line_of(waypoints):
        return shapely.LineString([waypoint[:2] for waypoint in waypoints])

    assert line_of(route((zone, ""))).distance([zone, fence, tower]).min() > 0.5
    assert line_of(route((zone, "", 200.0))).intersects(zone)
    with pytest.raises(NoRoute):
        route((shapely.Point(BS.pad).buffer(50).exterior.buffer(5), ""))

    file = tmp_path / "alice.plan"
    file.write_text(json.dumps(plan_of(scenario, ORIGIN, BS.pad, route())))
    (ring,) = with_plan(site, ORIGIN, file).fences.keep_out
    assert shapely.Polygon(ring).hausdorff_distance(fence) < 3


def test_a_released_flight_makes_a_pack():
    pack = api.crew_pack(released("flight"))
    rows = list(csv.DictReader(pack.launches.open()))
    assert [row["plan"] for row in rows] == [plan.name for plan in pack.plans] and len(rows) == 5
    times = [rows[0][f"{key}_min"] for key in ("launch", "on_station", "leaves", "landing")]
    assert times == ["-1.5", "-1.0", "0.3", "1.2"] and rows[0]["charge_left_percent"] == "92.4"

    # This one's station is behind the fire.
    plan = json.loads((pack.folder / "ue0.plan").read_text())
    commands = [item["command"] for item in plan["mission"]["items"]]
    assert (commands[0], commands[-1]) == (TAKEOFF, LAND)
    points, _ = as_flown(plan, ORIGIN)
    assert points[:, 0].min() < 530 and np.hypot(*(points[:, :2] - (850, 1250)).T).min() > 299

    features = json.loads(pack.geojson.read_text())["features"]
    layers = {feature["properties"]["layer"] for feature in features}
    assert layers == {"pads", "fences", "fire", "tracks", "stations"}
    shapes = {f["properties"]["name"]: shapely.geometry.shape(f["geometry"]) for f in features}
    fire = shapes["fire 0"].centroid
    assert to_local(ORIGIN, fire.y, fire.x) == pytest.approx((850, 1250), abs=0.1)
    assert shapes["bs"].coords[0][2] == 490
    marks = ElementTree.parse(pack.kml).findall(f".//{KML}Placemark")
    drawn = {m.findtext(f"{KML}name"): m.findtext(f".//{KML}coordinates").split() for m in marks}
    assert drawn.keys() == shapes.keys()
    assert [*map(float, drawn["bs"][0].split(","))] == [*shapes["bs"].coords[0][:2], 90]
    with pytest.raises(BadInput, match="never overwritten"):
        api.crew_pack("flight")


def test_a_secrecy_rehearsal_makes_a_pack_that_repeats_its_no_go():
    pack = api.crew_pack(released("rehearsal"), out="pack")
    assert [plan.name for plan in pack.plans] == ["alice.plan", "jammer.plan"]
    assert "NO-GO" in pack.cautions[0] and "<name>bob</name>" in pack.kml.read_text()
    with pytest.raises(BadInput, match="no place on Earth"):
        api.crew_pack(released("stopped", None))


def test_each_relaunch_has_its_own_row():
    story = {10: "takeoff", 40: "mission", 900: "return: relieved", 960: "land", 980: "swap"}
    story |= {1100: "standby", 1500: "takeoff", 1600: "mission", 1700: "crashed: it hit a tree"}
    events = [Event(time_s=t, level="info", source="ue0", text=text) for t, text in story.items()]
    summary = Summary.model_construct(events=events, mission_start_s=40.0)
    first, second = launches_of(summary, ("bs", "ue0"))
    assert (first.launch_s, first.leaves_s, first.landing_s, first.changed_s) == (
        -30,
        860,
        940,
        1060,
    )
    assert (second.sortie, second.on_station_s, second.remark) == (2, 1560, story[1700])

    unknown = dict.fromkeys(SortieRow.model_fields) | {"vehicle": "ue0", "launch_s": 0}
    logged = [{"battery": 3, "charge": 0.3}, {"battery": 7, "on_station_s": 1620}]
    summary.sorties = [SortieRow(**unknown | row) for row in logged]
    first, second = launches_of(summary, ("bs", "ue0"))
    assert (first.charge, second.battery, second.on_station_s) == (0.3, 7, 1620)


def test_text_stays_text_in_kml():
    text = "<b>]]> & \x01"
    site = load_site("flat").model_copy(update={"name": text, "credit": text})
    document = ElementTree.fromstring(maps.kml_of([], site, ORIGIN))[0]
    assert [part.text for part in document] == ["<b>]]> &", "&lt;b&gt;]]&gt; &amp;"]
