"""The fire model alone: rates of spread, ellipses, breaks, covering discs and perimeter files."""

import contextlib
import json
import zipfile

import numpy as np
import pytest
import shapely
from hills import hilly

from uav_secure.core.errors import BadInput
from uav_secure.fire.burning import Weather, burn
from uav_secure.fire.fuels import MODELS, UNBURNABLE
from uav_secure.fire.hulls import NORMALS, covering_discs
from uav_secure.fire.perimeter_file import read_perimeter
from uav_secure.fire.rothermel import Moisture, behaviour, midflame_shares
from uav_secure.fire.travel import arrival_times, paces
from uav_secure.sites.site import Site

# From Behave, with the wind blowing upslope: model, midflame km/h, slope, m/min and flame length in m.
BEHAVE = np.array(
    [
        *[(1, 16, 0.6, 147.0745, 2.8449), (2, 4, 0.3, 6.3697, 1.4556)],
        *[(3, 16, 0.0, 95.0141, 6.1223), (4, 0, 0.6, 16.5362, 4.9176)],
        *[(5, 8, 0.3, 9.958, 2.0428), (6, 0, 0.0, 0.5795, 0.4752)],
        *[(7, 4, 0.6, 9.4754, 1.8149), (8, 16, 0.3, 1.8474, 0.532)],
        *[(9, 4, 0.0, 1.0772, 0.566), (10, 8, 0.6, 4.8508, 2.0104)],
        *[(11, 0, 0.3, 0.4968, 0.5522), (12, 8, 0.0, 4.4343, 2.4668)],
        *[(13, 16, 0.6, 14.4891, 5.0796), (101, 4, 0.3, 2.8113, 0.4389)],
        *[(102, 16, 0.0, 30.8972, 2.1823), (103, 0, 0.6, 7.6292, 1.4872)],
        *[(104, 8, 0.3, 26.6408, 2.7663), (105, 0, 0.0, 0.9207, 0.8121)],
        *[(106, 4, 0.6, 22.7211, 3.9049), (107, 16, 0.3, 97.8845, 8.9638)],
        *[(108, 4, 0.0, 15.8228, 4.8961), (109, 8, 0.6, 86.4211, 11.7648)],
        *[(121, 0, 0.3, 0.9224, 0.4518), (122, 8, 0.0, 7.6142, 1.5364)],
        *[(123, 16, 0.6, 32.8063, 3.9068), (124, 4, 0.3, 5.7064, 3.5049)],
        *[(141, 16, 0.0, 2.1228, 0.3898), (142, 0, 0.6, 0.6863, 0.5441)],
        *[(143, 8, 0.3, 1.4966, 0.7534), (144, 0, 0.0, 0.418, 0.4807)],
        *[(145, 4, 0.6, 17.6243, 3.9894), (146, 16, 0.3, 17.757, 4.0571)],
        *[(147, 4, 0.0, 5.8403, 2.7589), (148, 8, 0.6, 11.6315, 3.8297)],
        *[(149, 0, 0.3, 2.6777, 2.4415), (161, 8, 0.0, 1.0107, 0.5676)],
        *[(162, 16, 0.6, 12.9084, 1.8502), (163, 4, 0.3, 4.9032, 1.6669)],
        *[(164, 16, 0.0, 11.8869, 2.805), (165, 0, 0.6, 2.2203, 1.9244)],
        *[(181, 8, 0.3, 0.3543, 0.19), (182, 0, 0.0, 0.0585, 0.0963)],
        *[(183, 4, 0.6, 0.6332, 0.3315), (184, 16, 0.3, 2.0971, 0.6294)],
        *[(185, 4, 0.0, 0.6563, 0.4382), (186, 8, 0.6, 3.1804, 1.0091)],
        *[(187, 0, 0.3, 0.2806, 0.3489), (188, 8, 0.0, 2.0365, 1.0208)],
        *[(189, 16, 0.6, 9.3872, 2.4687), (201, 4, 0.3, 1.2714, 0.7444)],
        *[(202, 16, 0.0, 13.3913, 2.8553), (203, 0, 0.6, 6.219, 2.2965)],
        *[(204, 8, 0.3, 20.301, 4.0822)],
    ]
)


def head(fuel, midflame_mps, from_deg=270.0, rise=(0.0, 0.0), moisture=None):
    fuel = np.atleast_1d(fuel)
    rise = np.broadcast_to(np.reshape(rise, (2, -1)), (2, len(fuel)))
    return behaviour(fuel, moisture or Moisture(), midflame_mps + 0 * fuel, from_deg, rise)


def test_every_model_spreads_as_in_behave():
    fuel, kmh, slope, m_min, flame_m = BEHAVE.T
    assert set(fuel) == set(MODELS) and len(MODELS) == 53
    run = head(fuel.astype(int), kmh / 3.6, rise=(slope, 0 * slope))
    np.testing.assert_allclose(60 * run.head_mps, m_min, rtol=0.005)
    np.testing.assert_allclose(run.flame_m, flame_m, rtol=0.005)


def test_wet_and_unburnable_fuel_does_not_burn():
    assert not head([0, *UNBURNABLE], 5.0).head_mps.any()
    assert head(1, 5.0, moisture=Moisture(0.13, 0.13, 0.13)).head_mps == 0


def test_the_head_lies_between_downwind_and_upslope():
    run = head(102, 1.0, from_deg=180.0, rise=(0.4, 0.0))
    assert run.east > 0.3 and run.north > 0.3


def test_a_canopy_shelters_the_flames():
    shares = midflame_shares(np.array([1, 1, 1]), np.array([0, 20.0, 20]), np.array([0, 0.1, 0.6]))
    # Behave's factors for the wind at 20 ft, which is that at 10 m over 1.15.
    np.testing.assert_allclose(1.15 * shares, [0.362, 0.362, 0.132], atol=0.002)


@pytest.mark.parametrize("seed", range(24))
def test_even_fuel_burns_the_exact_ellipse(seed):
    rng = np.random.default_rng(seed)
    weather = Weather((0, 3, 8, 14, 22, 35)[seed % 6], rng.uniform(0, 360))
    site = Site(name="flat", size_m=(7200, 7200))
    if cell_m := (30.0, 90.0, 0)[seed // 8]:
        site = hilly(lambda x, y: 0, 7200.0, cell_m)
    fuel, start = int(rng.choice([1, 4, 102, 145])), rng.uniform(3500, 3700, 2)
    share = midflame_shares(np.array([fuel]), np.zeros(1), np.zeros(1))
    run, run_m = head(fuel, weather.wind_mps * share), rng.uniform(500, 3000)
    time_s, e = run_m / run.head_mps[0], run.eccentricity[0]
    burnt = burn(site, shapely.Point(start), weather, time_s, fuel).burnt(time_s)

    long_m, turn = run_m / (1 + e), np.radians(weather.wind_from_deg + 180)
    assert burnt.area == pytest.approx(np.pi * long_m**2 * np.sqrt(1 - e**2), rel=0.05)
    centre = start + e * long_m * np.array([np.sin(turn), np.cos(turn)])
    assert burnt.centroid.distance(shapely.Point(centre)) < 0.04 * run_m


@pytest.mark.parametrize("seed", range(12))
def test_fire_does_not_jump_a_break_one_cell_wide(seed):
    rng, (rows, columns) = np.random.default_rng(seed), np.indices((60, 60))
    # The last is a diagonal, whose cells touch only at their corners.
    side = columns - np.rint(30 + (rng.uniform(-1, 1), 0, 1)[seed % 3] * (rows - 30))
    fuel, rise = np.where(side == 0, 98, 4), rng.normal(0, 0.2, (2, 60, 60)) * (seed % 2)
    run = behaviour(fuel, Moisture(), np.full(fuel.shape, 8.0), rng.choice([270, 315]), rise)
    times_s = arrival_times(paces(run, rise, 30.0), np.array([[10.0, 30]]), fuel < 0, 1e9)
    assert np.isinf(times_s[side >= 0]).all() and np.isfinite(times_s[side < 0]).mean() > 0.99


def test_fire_goes_round_the_end_of_a_break_and_slows_in_slower_fuel():
    fuel, level = np.full((81, 81), 1), np.zeros((2, 81, 81))
    fuel[:60, 40], fuel[:, :10] = 99, 9
    cells = paces(behaviour(fuel, Moisture(), level[0], 0.0, level), level, 30.0)
    times_s = arrival_times(cells, np.array([[20.0, 20]]), fuel < 0, 1e9)
    grass_s, litter_s = cells[20, [20, 0], 0]
    assert times_s[20, 60] == pytest.approx(grass_s * (2 * np.hypot(19.5, 39.5) + 1), rel=0.02)
    assert times_s[20, 0] == pytest.approx(10.5 * grass_s + 9.5 * litter_s, rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_a_few_discs_cover_any_hull(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 1, (3 + 4 * seed, 2)) @ rng.normal(0, 300, (2, 2)) + 2000
    ((*discs,),) = covering_discs((points @ NORMALS.T).max(axis=0, keepdims=True) + 55)
    cover = shapely.union_all([shapely.Point(x, y).buffer(radius, 64) for x, y, radius in discs])
    needed = shapely.MultiPoint(points).convex_hull.buffer(50)
    assert cover.covers(needed) and needed.buffer(0.1 * needed.length).covers(cover)


SHELL = [(8.0, 47.0), (8.01, 47.0), (8.01, 47.01), (8.0, 47.01), (8.0, 47.0)]
HOLE = [(8.002, 47.002), (8.002, 47.004), (8.004, 47.004), (8.002, 47.002)]
POLYGON = {"type": "Polygon", "coordinates": [[(*p, 410) for p in ring] for ring in (SHELL, HOLE)]}
FEATURE = {"type": "Feature", "properties": None, "geometry": POLYGON}
PIN = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [8, 47]}}
KML = (
    '<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2"><Folder>'
    "<Placemark><Point><coordinates>8,47</coordinates></Point></Placemark><Placemark><MultiGeometry>"
    "<Polygon><outerBoundaryIs><LinearRing><coordinates>\n\t{}\n</coordinates></LinearRing>"
    "</outerBoundaryIs><innerBoundaryIs><LinearRing><coordinates>{}</coordinates></LinearRing>"
    "</innerBoundaryIs></Polygon></MultiGeometry></Placemark></Folder></kml>"
).format(" ".join(f"{x},{y},0" for x, y in SHELL), "\n".join(f"{x}, {y}" for x, y in HOLE))
SAVED = {
    "geometry": json.dumps(POLYGON),
    "feature": "\ufeff" + json.dumps(FEATURE),
    "collection": json.dumps(
        {"type": "FeatureCollection", "features": [PIN, PIN | {"geometry": None}, FEATURE]}
    ),
    "multi": json.dumps({"type": "MultiPolygon", "coordinates": [POLYGON["coordinates"]]}),
    "kml": "\ufeff" + KML,
    "kmz": KML,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_perimeter_reads_the_same_however_it_was_saved(tmp_path, form):
    file = tmp_path / "fire"
    file.write_text(SAVED[form], "utf-8")
    if form == "kmz":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("doc.kml", KML)
    (polygon,) = read_perimeter(file)
    assert polygon.equals(shapely.Polygon(SHELL, [HOLE]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(PIN), "holds no polygon"),
        (json.dumps(FEATURE)[:-9], "cut short"),
        (KML[:-9], "cut short"),
        ("", "cut short"),
        (json.dumps(POLYGON).replace("47.", "5200000."), "not degrees"),
    ],
)
def test_a_file_with_no_perimeter_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "fire").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_perimeter(tmp_path / "fire")


def test_a_perimeter_past_a_limit_is_refused_before_it_is_mended(tmp_path):
    scribble = (np.random.default_rng(0).uniform(0, 0.01, (3000, 2)) + SHELL[0]).tolist()
    for polygons, cause in (([[scribble]], "crosses itself"), ([[HOLE]] * 5001, "5,000 polygons")):
        (tmp_path / "fire").write_text(
            json.dumps({"type": "MultiPolygon", "coordinates": polygons})
        )
        with pytest.raises(BadInput, match=cause):
            read_perimeter(tmp_path / "fire")


@pytest.mark.parametrize("form", ["collection", "kml"])
def test_a_damaged_perimeter_is_read_or_refused(tmp_path, form):
    rng, whole = np.random.default_rng(0), SAVED[form].encode()
    for _ in range(300):
        start, rubbish = (
            rng.integers(len(whole)),
            rng.choice(list(b'-9e,"[]{}<> '), rng.integers(3)),
        )
        damaged = whole[:start] + bytes(rubbish.tolist()) + whole[start + rng.integers(12) :]
        (tmp_path / "fire").write_bytes(damaged)
        with contextlib.suppress(BadInput):
            assert all(part.is_valid and part.area for part in read_perimeter(tmp_path / "fire"))
