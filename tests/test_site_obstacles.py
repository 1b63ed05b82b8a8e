"""Masts, wires, turbines and the like, from a map to the radio and the starter scenarios."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import affinity
from support import cli
from towns import Osm, box, degrees, geojson_file

from uav_secure.api.sites import import_site
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.radio.site_channel import SiteChannel
from uav_secure.sites import meshes
from uav_secure.sites.geometry import free_spot, obstacle_at
from uav_secure.sites.importing.assemble import read_site
from uav_secure.sites.site import load_site

MIDDLE = degrees(200, 200)
WIND = {"power": "generator", "generator:source": "wind"}


def read(osm):
    return read_site(osm if isinstance(osm, Path) else osm.save("map.osm"), MIDDLE, 400)


def top_m(site, x, y):
    spot = shapely.Point(x, y)
    over = [b for b in site.buildings if shapely.Polygon(b.footprint, b.courtyards).covers(spot)]
    return max((building.height_m for building in over), default=0)


def farm():
    osm = Osm()
    osm.node((200, 200), **WIND, **{"height:hub": 100, "rotor:diameter": 100})
    osm.node((60, 330), man_made="mast")
    osm.way([(-50, 80), (450, 80)], closed=False, power="line", height=30)
    osm.way([(10, 10), (50, 10)], closed=False, barrier="fence")
    return osm


@pytest.mark.parametrize(
    ("tags", "height_m", "reach_m", "guessed"),
    [
        ({"man_made": "mast", "height": "90"}, 90, 2, False),
        ({"man_made": "mast", "height": "1,200 ft"}, 365.76, 2, False),
        ({"man_made": "mast", "height": "high"}, 60, 2, True),
        ({"man_made": "mast", "height": 100, "tower:construction": "guyed_tube"}, 100, 70, False),
        ({"man_made": "tower", "building:levels": 2}, 60, 6, True),
        ({"man_made": "tower", "tower:type": "cooling"}, 170, 50, True),
        ({"man_made": "chimney", "height": "72,5"}, 72.5, 5, False),
        ({"man_made": "crane", "height": 45}, 45, 70, False),
        ({"man_made": "storage_tank", "diameter": 60}, 25, 30, True),
        ({"power": "tower"}, 70, 12, True),
        ({"power": "pole"}, 15, 0.5, True),
        ({"aerialway": "pylon", "height": 22}, 22, 12, False),
        ({"tourism": "artwork", "height": 18}, 18, 3, False),
        ({"building": "yes", "height": 7}, 7, 5, False),
        (WIND, 250, 105, True),
        (WIND | {"height": 150}, 150, 63, False),
        (WIND | {"height": 150, "height:hub": 100}, 150, 50, False),
        (WIND | {"height": 100, "rotor:diameter": 120}, 160, 60, False),
        (WIND | {"height:hub": 100, "rotor:diameter": "120 m"}, 160, 60, False),
        (WIND | {"height:hub": 58}, 100, 42, True),
        (WIND | {"generator:output:electricity": "10 kW"}, 45, 18.9, True),
    ],
)
def test_a_node_is_an_obstacle_as_far_as_it_reaches(tags, height_m, reach_m, guessed):
    osm = Osm()
    osm.node((200, 200), **tags)
    site = read(osm).site
    (obstacle,) = site.buildings
    assert (obstacle.height_m, obstacle.guessed) == (pytest.approx(height_m), guessed)
    rim_m = shapely.Polygon(obstacle.footprint).exterior.distance(shapely.Point(200, 200))
    assert rim_m == pytest.approx(reach_m, abs=0.1)


@pytest.mark.parametrize(
    ("tags", "height_m"),
    [
        ({"man_made": "communications_tower"}, 250),
        ({"man_made": "silo", "building": "yes", "layer": -1}, 40),
        ({"building": "yes", "indoor": "yes", "height": 20}, 20),
        ({"building": "church", "building:levels": 1}, 50),
        ({"building": "cathedral", "historic": "monument"}, 100),
        ({"building": "roof", "min_height": 30, "height": 2}, 32),
        ({"building": "yes", "min_height": 30}, 39),
        ({"building:part": "yes"}, 9),
        ({"indoor": "room", "height": 4}, 0),
        ({"building": "parking", "location": "underground"}, 0),
        ({"natural": "scrub", "height": 400}, 0),
    ],
)
def test_an_area_is_as_tall_as_its_tags_say(tags, height_m):
    osm = Osm()
    osm.way(box(180, 180, 220, 220), **tags)
    assert top_m(read(osm).site, 200, 200) == height_m


def test_wires_are_lines_that_hang_from_their_tallest_support():
    osm = Osm()
    osm.way(box(50, 50, 150, 150), power="minor_line")
    osm.node((50, 50), power="pole", height=24)
    osm.way([(-900, 300), (900, 300)], closed=False, aerialway="gondola")
    osm.way([(0, 200), (400, 200)], closed=False, power="line", location="underground")
    osm.way([(300, 0), (300, 99)], closed=False, highway="primary", bridge="yes")
    found = read(osm)
    spots = (100, 150), (100, 100), (200, 300), (200, 200), (300, 50)
    assert [top_m(found.site, *spot) for spot in spots] == [24, 0, 80, 0, 12]
    assert [each.what for each in found.left_out] == ["power=line (underground)"]
    assert len(found.site.streets) == 1


def test_a_rotor_reaches_in_from_outside_and_a_mast_stands_on_its_roof():
    osm = Osm()
    osm.node((-30, 200), **WIND, height=150)
    osm.way(box(180, 180, 220, 220), building="yes", height=40)
    osm.node((200, 200), man_made="antenna", height=12)
    site = read(osm).site
    assert (top_m(site, 20, 200), top_m(site, 200, 200)) == (150, 52)


@pytest.mark.parametrize(
    ("shape", "properties", "height_m"),
    [
        (shapely.Point(200, 200), {"man_made": "mast", "height": 90}, 90),
        (shapely.Point(200, 200), {"name": "Aerial", "Height_ft": 100}, 30.48),
        (shapely.Point(200, 200), {"tags": ["tall", "red"], "height": 20}, 20),
        (shapely.MultiPoint([(200, 200), (9, 9)]), {"type": "Wind turbine"}, 250),
        (shapely.Point(200, 200), {"subtype": "power", "class": "power_tower"}, 70),
        (shapely.Point(200, 200), {"class": "generator", "source_tags": [*WIND.items()]}, 250),
        (shapely.Point(200, 200), {"other_tags": '"power"=>"tower","height"=>"33"'}, 33),
        (shapely.LineString([(0, 200), (400, 200)]), {"class": "power_line"}, 70),
        (shapely.LineString([(0, 200), (400, 200)]), {"height": 25}, 25),
        (shapely.LineString([(0, 200), (400, 200)]), {}, 0),
        (shapely.box(190, 190, 210, 210), {"height": None, "num_floors": 14}, 44.8),
        (shapely.box(190, 190, 210, 210), {"num_floors": 2, "is_underground": True}, 0),
        (shapely.box(190, 190, 210, 210), {"name": "Fire station", "at": "Wildfire Lane"}, 9),
        (shapely.LineString(shapely.box(150, 150, 250, 250).exterior), {"building": "yes"}, 9),
    ],
)
def test_geojson_points_and_lines(shape, properties, height_m):
    assert top_m(read(geojson_file("a.geojson", (shape, properties))).site, 200, 200) == height_m


@pytest.mark.parametrize(
    ("side_m", "properties"),
    [
        (90, {"poly_IncidentName": "Ridge"}),
        (90, {"FIRE_NAME": "OAK"}),
        (90, {"type": "fire", "height": 40}),
        (900, {}),
    ],
)
def test_a_fire_is_never_a_building(side_m, properties):
    fire = shapely.box(0, 0, side_m, side_m), properties
    with pytest.raises(BadInput, match="not buildings"):
        read_site(geojson_file("a.geojson", fire))
    found = read(geojson_file("b.geojson", fire, (shapely.box(190, 190, 210, 210), {})))
    assert (len(found.site.buildings), len(found.left_out)) == (1, 1)


@pytest.mark.parametrize("seed", range(20))
def test_a_polygon_that_says_nothing_is_a_building_only_if_it_looks_like_one(seed):
    rng = np.random.default_rng(seed)
    corners, radius_m = rng.integers(5, 60), rng.uniform(10, 200)
    angles = 2 * np.pi * (np.arange(corners) + rng.uniform(0, 0.5, corners)) / corners
    outline = radius_m * rng.uniform(0.8, 1, corners) * np.array([np.cos(angles), np.sin(angles)])
    fire = shapely.Polygon(200 + outline.T)
    wing = shapely.box(190, 190, 200, 200 + rng.uniform(5, 40))
    house = affinity.rotate(shapely.box(190, 190, 210, 200) | wing, rng.uniform(0, 90))
    for shape in (fire, shapely.box(0, 0, 90, 90)):
        with pytest.raises(BadInput, match="does not look like a building"):
            read_site(geojson_file("a.geojson", (shape, {"id": 7})))
    for feature in ((fire, {"building": "yes"}), (fire, {"height": 9}), (house, {})):
        assert len(read(geojson_file("a.geojson", feature)).site.buildings) == 1


def test_the_command_lists_guesses_and_says_that_it_raised_the_ceiling():
    farm().save("farm.osm")
    result = cli("site", "import", "farm.osm", "--center", "{},{}".format(*MIDDLE), "--size", 400)
    assert result.returncode == 0, result.stderr
    said = " ".join(result.stdout.split())
    assert "mast: 1, up to 60 m; 1 guessed" in said and "Left out: barrier=fence (1)" in said
    report = json.loads(Path("farm/import.json").read_text())
    assert [(each["kind"], each["height_m"]) for each in report["guessed"]] == [("mast", 60)]
    assert report["left_out"][0]["at"][1] == pytest.approx(10, abs=0.1)
    for name in ("scenario.yaml", "wildfire.yaml"):
        scenario = load_scenario(f"farm/{name}")
        levels_m = len(scenario.vehicle_names) * scenario.failsafes.return_step_m
        assert (
            scenario.margins == "field" and scenario.ceiling_m > scenario.floor_m + levels_m > 150
        )
        assert f"{name} has ceiling_m: {scenario.ceiling_m:g}" in said
    scenario = load_scenario("farm/scenario.yaml")
    starts = [uav.start for uav in scenario.uavs]
    people = [scenario.bob, *(eve.points[0] for eve in scenario.eves)]
    assert min(math.dist(*pair) for pair in (starts, *itertools.product(starts, people))) >= 20
    assert not any(obstacle_at(scenario.place, start, 0, 10) for start in starts)


def test_thin_things_stop_aircraft_and_not_radio():
    site = read(farm()).site
    assert obstacle_at(site, (300, 80), 20, 2) == "a power line 30 m high"
    assert math.dist(free_spot(site, (200, 200), site.size_m), (200, 200)) > 52
    solid = meshes.solid_mesh(site)
    seen = np.concatenate(list(meshes.visible_meshes(site).values()))
    assert solid[..., 2].max() == 150 == pytest.approx(seen[..., 2].max(), abs=0.5)

    def loss_db(buildings):
        channel = SiteChannel(site.model_copy(update={"buildings": buildings}), 5e9)
        return channel.loss_db(
            np.array([200.0, 20, 15]), np.array([[200.0, 120, 0], [200, 190, 0]])
        )

    walls = tuple(each.model_copy(update={"thin": False}) for each in site.buildings)
    assert loss_db(site.buildings) == pytest.approx(loss_db(()))
    assert (loss_db(walls) > loss_db(()) + 10).all()


@pytest.mark.parametrize("text", ["<osm/>", '{"type": "FeatureCollection", "features": []}'])
def test_an_empty_field_is_a_site(text):
    Path("map").write_text(text)
    with pytest.raises(BadInput, match="give --center"):
        import_site("map")
    made = import_site("map", center=MIDDLE)
    assert (made.folder.name, made.site.tallest_m, len(made.scenarios)) == ("map_site", 0, 2)


def test_a_map_of_one_turbine_has_ground_to_fly_from():
    osm = Osm()
    osm.node((0, 0), **WIND, height=150)
    assert len(import_site(osm.save("turbine.osm")).scenarios) == 2


def test_a_site_without_kinds_opens_as_solid_buildings():
    buildings = [{"footprint": box(0, 0, 9, 9), "height_m": 5, "guessed": True, "name": ""}]
    site = {"format": 1, "name": "old", "size_m": [99, 99], "buildings": buildings}
    Path("site.json").write_text(json.dumps(site))
    (building,) = load_site(".").buildings
    assert (building.kind, building.thin) == ("building", False)
