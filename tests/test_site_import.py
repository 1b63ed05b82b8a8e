"""From maps to sites."""

import bz2
import json
import math
from pathlib import Path
from xml.etree import ElementTree

import pytest
import shapely
from support import cli, needs
from towns import Osm, box, degrees, geojson_file, plan_file, town

from uav_secure.api.sites import import_site
from uav_secure.cli.sites import parse_center
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.sites.importing.assemble import read_site
from uav_secure.sites.importing.heights import height_of

pytestmark = needs("osmium")
MIDDLE = degrees(100, 100)


def read(path, **options):
    return read_site(Path(path), MIDDLE, 200, **options)


def area_m2(building):
    return shapely.Polygon(building.footprint, building.courtyards).area


def test_the_command_writes_a_site_that_both_missions_load():
    town().save("town.osm")
    result = cli("site", "import", "town.osm", "--center", "{},{}".format(*MIDDLE), "--size", 200)
    assert result.returncode == 0, result.stderr
    assert "1 of 5 building heights were guessed" in result.stdout
    site = json.loads(Path("town/site.json").read_text())
    assert sorted(b["height_m"] for b in site["buildings"]) == [9, 12.8, 18, 21, 150]
    corners = sorted(map(tuple, site["buildings"][0]["footprint"]))
    assert sum(corners, ()) == pytest.approx(sum(sorted(box(20, 20, 88, 88)), ()), abs=0.05)
    assert "OpenStreetMap contributors" in site["credit"] and len(site["trees"]) > 15
    assert Path("town/preview.png").read_bytes().startswith(b"\x89PNG")
    assert "meshes/solid.stl" in Path("town/world.sdf").read_text()
    assert load_scenario("town/scenario.yaml").channel_model == "site"
    assert load_scenario("town/wildfire.yaml").floor_m == 153


def test_every_format_gives_the_same_site():
    import osmium

    plain = town().save("town.osm")
    Path("town.osm.bz2").write_bytes(bz2.compress(plain.read_bytes()))
    with osmium.SimpleWriter("town.osm.pbf") as writer:
        for item in osmium.FileProcessor(plain):
            writer.add(item)
    assert read("town.osm.bz2").site == read("town.osm.pbf").site == read(plain).site


def overpass_items(tree, inline):
    """The elements of Overpass's JSON, with `out geom` if `inline`."""
    nodes = {n.get("id"): {k: float(n.get(k)) for k in ("lat", "lon")} for n in tree.iter("node")}
    refs = {way.get("id"): [nd.get("ref") for nd in way.iter("nd")] for way in tree.iter("way")}

    def shape(way):
        return {"geometry": [nodes[ref] for ref in refs[way]]} if inline else {"nodes": refs[way]}

    for element in reversed(tree.getroot()):
        tags = {tag.get("k"): tag.get("v") for tag in element.iter("tag")}
        item = {"type": element.tag, "id": int(element.get("id")), "tags": tags}
        if element.tag == "relation":
            yield item | {
                "members": [m.attrib | shape(m.get("ref")) for m in element.iter("member")]
            }
        elif tags or not inline:
            yield item | (shape if element.tag == "way" else nodes.get)(element.get("id"))


@pytest.mark.parametrize("inline", [False, True])
def test_overpass_json_gives_the_same_buildings(inline):
    items = list(overpass_items(ElementTree.parse(town().save("town.osm")), inline))
    Path("interpreter").write_text(json.dumps({"elements": items + items}))
    assert set(read("interpreter").site.buildings) == set(read("town.osm").site.buildings)


def test_xml_with_geometry_inside_and_with_deletions():
    points = "".join(
        '<nd lat="{}" lon="{}"/>'.format(*degrees(*p)) for p in box(20, 20, 60, 60) * 2
    )
    tags = '<tag k="type" v="multipolygon"/><tag k="building" v="yes"/><tag k="height" v="{}"/>'
    ring = "/>".join(points.split("/>")[:5]) + "/>"
    Path("a.osm").write_text(
        f'<osm><way id="1">{ring}{tags.format(12)}</way>'
        f'<way id="2" action="delete">{ring}{tags.format(45)}</way>'
        f'<relation id="1"><member type="way" ref="9">{ring}</member>{tags.format(30)}</relation></osm>'
    )
    assert [building.height_m for building in read("a.osm").site.buildings] == [12, 30]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<osm><remark>runtime error: Query timed out</remark></osm>", "timed out"),
        ('{"elements": [], "remark": "runtime error: out of memory"}', "out of memory"),
        ('<osm><way id="1"><nd ref="1"/><tag k="building" v="yes"/></way></osm>', "out geom"),
        (
            '<osm><way id="1"><center lat="1" lon="1"/><tag k="power" v="line"/></way></osm>',
            "out geom",
        ),
        ("<kml/>", "not <osm>"),
        ("", "empty"),
        ('{"type": "Feature", "geometry": null}', "geometry"),
    ],
)
def test_a_failed_download_is_no_empty_field(text, cause):
    Path("a.osm").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read("a.osm")


def two_blocks():
    blocks = (shapely.box(20, 20, 60, 60), {"height": 12}), (shapely.box(90, 90, 99, 99), {})
    return json.loads(geojson_file("a.geojson", *blocks).read_text())


@pytest.mark.parametrize("before", ["", "\x1e"])
def test_geojson_with_a_feature_a_line(before):
    lines = [before + json.dumps(feature) for feature in two_blocks()["features"]]
    Path("a.geojsonl").write_text("\r\n".join(lines))
    assert read("a.geojsonl").site == read("a.geojson").site


@needs("pyproj")
def test_geojson_in_a_named_projection():
    document = two_blocks() | {"crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}}
    for feature in document["features"]:
        for point in feature["geometry"]["coordinates"][0]:
            east, north = map(math.radians, point)
            point[:] = 6378137 * east, 6378137 * math.asinh(math.tan(north))
    Path("a.json").write_text(json.dumps(document))
    assert read("a.json").site == read("a.geojson").site


def test_a_courtyard_is_open_ground():
    (block,) = (b for b in read(town().save("town.osm")).site.buildings if b.courtyards)
    assert area_m2(block) == pytest.approx(68**2 - 28**2, rel=0.002)


def test_without_a_centre_the_site_is_the_files_extent():
    assert read_site(town().save("town.osm")).site.size_m == pytest.approx((202, 202), abs=2)


@pytest.mark.parametrize(
    ("tags", "metres"),
    [
        ({"height": "12.13 m"}, 12.13),
        ({"height": "12,5"}, 12.5),
        ({"height": "40 ft"}, 12.192),
        ({"height": "7'4\""}, 2.2352),
        ({"height": "ca. 30 m"}, 30),
        ({"height": "10;14"}, 14),
        ({"height": "tall", "building:levels": "3", "roof:levels": "1"}, 12.8),
        ({"height": "-5"}, None),
        ({"height": "nan"}, None),
        ({}, None),
    ],
)
def test_heights_as_mappers_write_them(tags, metres):
    assert height_of(tags) == pytest.approx(metres)


def test_geojson_footprints_keep_holes_and_heights():
    def ring(*bounds):
        return [degrees(*point)[::-1] for point in [*box(*bounds), bounds[:2]]]

    polygons = [[ring(20, 20, 60, 60), ring(30, 30, 40, 40)], [ring(100, 100, 110, 110)]]
    geometry = {"type": "MultiPolygon", "coordinates": polygons}
    features = [{"geometry": geometry, "properties": {"Height": 17}}, {"geometry": None}]
    text = json.dumps({"type": "FeatureCollection", "features": features, "attribution": "City"})
    Path("map.geojson").write_text(text, "utf-8-sig")
    found = read("map.geojson")
    assert sorted(map(area_m2, found.site.buildings)) == pytest.approx([100, 1500], rel=0.005)
    assert {b.height_m for b in found.site.buildings} == {17}
    assert (found.skipped, found.site.credit) == (1, "City")
    assert found.left_out[0].what == "feature 2, whose geometry is damaged"


def test_broken_polygons_on_the_site_are_repaired_or_skipped_and_counted():
    osm = Osm()
    osm.way([(20, 20), (60, 60), (60, 20), (20, 60)], building="yes")
    osm.way(box(100, 100, 120, 120), closed=False, building="yes")
    osm.way([(150, 20), (160, 20)], building="yes")
    osm.way([(900, 20), (910, 20)], building="yes")
    found = read(osm.save("broken.osm"))
    assert (found.repaired, found.skipped) == (2, 1)
    assert sum(map(area_m2, found.site.buildings)) == pytest.approx(1200, rel=0.005)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"center": MIDDLE[::-1]}, "swapped"),
        ({"center": (48.85, 2.35)}, "is outside"),
        ({"center": MIDDLE, "size_m": 5000}, "4000 m"),
        ({"center": (float("nan"), 0)}, "keep latitude"),
    ],
)
def test_a_bad_window_is_refused_and_leaves_nothing(options, cause):
    with pytest.raises(BadInput, match=cause):
        import_site(town().save("town.osm"), out="site", **options)
    assert not Path("site").exists()


@pytest.mark.parametrize("name", ["cut.osm", "cut.osm.bz2", "cut.geojson"])
def test_a_truncated_file_is_refused(name):
    whole = town().save("town.osm").read_bytes()
    whole = {"bz2": bz2.compress(whole), "geojson": b'{"features": [1, 2]}'}.get(
        name.split(".")[-1], whole
    )
    Path(name).write_bytes(whole[: len(whole) * 9 // 10])
    with pytest.raises(BadInput, match="cut short"):
        read(name)


def test_an_existing_folder_is_left_alone():
    Path("site").mkdir()
    Path("site/site.json").write_text("mine")
    with pytest.raises(BadInput, match="never overwritten"):
        import_site(town().save("town.osm"), out="site")
    assert Path("site/site.json").read_text() == "mine"


def test_names_stay_text():
    name = '"><plugin filename="x"> $\\frac{ &'
    made = import_site(town().save(f"{name}.osm"), credit=name, out="site")
    world = ElementTree.parse(made.folder / "world.sdf")
    assert world.find(".//{urn:uav_secure}map").text == name
    assert "x" not in [plugin.get("filename") for plugin in world.iter("plugin")]


def test_a_plan_gives_fences_and_rally_points():
    plan = plan_file(
        "a.plan", [box(90, 10, 110, 40)], [box(2, 2, 198, 198)], [(100, 170, 8)], [(10, 100)]
    )
    site = read(town().save("town.osm"), plan=plan).site
    assert site.rally_points[0] == pytest.approx((10, 100), abs=0.05)
    square, disc = map(shapely.Polygon, site.fences.keep_out)
    assert square.area == pytest.approx(600, rel=0.005) and len(site.fences.keep_in) == 1
    assert disc.contains(shapely.Point(100, 170).buffer(7.95))
    with pytest.raises(BadInput, match="no room"):
        read("town.osm", plan=plan_file("b.plan", keep_in=[box(900, 900, 950, 950)]))


@pytest.mark.parametrize("text", ["-33.9,18.4", " -33.9, 18.4 ", "33.9° S 18.4° E", "(-33.9/18.4)"])
def test_a_centre_as_it_is_pasted(text):
    assert parse_center(text) == (-33.9, 18.4)


def test_decimal_commas_in_a_centre_are_refused():
    with pytest.raises(BadInput, match="decimal degrees"):
        parse_center("60,17,24,94")
