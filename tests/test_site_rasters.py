"""`site import` of rasters."""

import json
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rasterio")

import rasterio
from hills import hilly
from rasterio import Affine, warp
from rasters import (
    CENTER,
    STATE_PLANE_FT,
    UTM,
    altitude_m,
    error_m,
    laid_out,
    landscape_bands,
    saved,
    saved_lcp,
)

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.missions.starters import base_of
from uav_secure.scenario.positions import in_metres
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.importing import raster
from uav_secure.sites.importing.assemble import read_site
from uav_secure.sites.importing.relief import Rasters
from uav_secure.sites.importing.report import summary_of
from uav_secure.sites.landscapes import CLEARING_M, landscape

FOOT_M = 0.3048
PLACES = [
    (UTM, CENTER),
    ("EPSG:4326", CENTER),
    ("EPSG:3857", (61.2, 8.4)),
    (STATE_PLANE_FT, CENTER),
    ("EPSG:5070", CENTER),
    ("EPSG:32755", (-36.5, 148.3)),
    ("EPSG:2193", (-43.5, 171.2)),  # Its first axis is north.
    ("EPSG:27700", (56.8, -5.0)),  # Its datum is 100 m from WGS 84.
]


def site_of(path, center=CENTER, size_m=1000, **rasters):
    return read_site(Path(path), center, size_m, rasters=Rasters(**rasters)).site


@pytest.mark.parametrize("seed", range(24))
def test_the_ground_is_the_same_however_its_raster_is_stored(seed, monkeypatch):
    rng, (crs, center) = np.random.default_rng(seed), PLACES[seed % len(PLACES)]
    monkeypatch.setattr(raster, "_BLOCK", int(rng.choice([16, 37, 1024])))
    turn = Affine.rotation(rng.choice([0, rng.uniform(0, 360)])) @ Affine.scale(
        1, rng.choice([1, -1])
    )
    transform, heights_m = laid_out(crs, center, 150, rng.uniform(20, 35), turn)
    unit, metres = [("m", 1), ("ft", FOOT_M), ("US survey foot", 1200 / 3937)][seed % 3]
    scale, offset = rng.choice([0.1, 0.25]), rng.uniform(0, 1000)
    stored = np.rint((heights_m / metres - offset) / scale)
    told = {"units": [unit], "scales": [scale], "offsets": [offset]}
    size_m = rng.uniform(300, 1200)
    site = site_of(saved("a.tif", stored, transform, crs, "uint16", **told), center, size_m)
    assert error_m(site) < 0.3 and site.terrain.layers.elevation_m.min() == 0
    assert to_geodetic(site.origin, size_m / 2, size_m / 2) == pytest.approx(center, abs=1e-6)


def test_a_place_in_degrees_lands_on_its_own_ground_all_over_15_km():
    transform, heights_m = laid_out(cells=270, cell_m=60)
    site = site_of(saved("a.tif", heights_m, transform), size_m=15_000)
    Path("site.json").write_text(site.model_dump_json())
    for north, east in ((0.066, 0.097), (-0.066, 0.097), (0.066, -0.097)):
        place = {"lat": CENTER[0] + north, "lon": CENTER[1] + east}
        z = heights_at(ground_of(site), in_metres({"site": ".", "at": place})["at"])
        assert z + site.origin.altitude_m == pytest.approx(altitude_m(*place.values()), abs=0.3)
    with pytest.raises(BadInput, match="to 15000 m"):
        site_of("a.tif", size_m=15_001)
    with pytest.raises(BadInput, match="choose a part with --center"):
        site_of("a.tif", None, None)


def test_an_srtm_tile_is_placed_by_its_name_and_its_voids_are_refused():
    north, east = np.indices((1201, 1201)) / 1200
    heights_m = np.rint(altitude_m(47 - north, east - 115)).astype(">i2")
    heights_m[600, 600] = -32768
    for name in ("N46W115.hgt", "tile.hgt"):
        heights_m.tofile(name)
    assert error_m(site_of("N46W115.hgt", size_m=None)) < 1
    with pytest.raises(BadInput, match=r"holes inside the site.*46\.50000,-114\.50000"):
        site_of("N46W115.hgt", (46.501, -114.501))
    with pytest.raises(BadInput, match="must keep its name"):
        site_of("tile.hgt")


@pytest.mark.parametrize(
    ("hole", "nodata"), [(-1, -1), (np.nan, None), (-9999, None), (-3.4e38, None), (32767, None)]
)
def test_a_hole_is_refused_inside_the_site_and_harmless_outside(hole, nodata, monkeypatch):
    monkeypatch.setattr(raster, "_BLOCK", 100)
    # The cells are finer than the nodes, so a hole may lie between them.
    transform, heights_m = laid_out(cells=300, cell_m=0.5)
    heights_m[:35] = heights_m[:, -35:] = hole
    assert (
        error_m(
            site_of(saved("a.tif", heights_m, transform, nodata=nodata, units=["m"]), size_m=101)
        )
        < 0.1
    )
    for row, column in np.random.default_rng(0).integers(60, 240, (3, 2)):
        holed = heights_m.copy()
        holed[row, column] = hole
        with pytest.raises(BadInput, match="holes inside the site, in 1 of"):
            site_of(saved("a.tif", holed, transform, nodata=nodata, units=["m"]), size_m=101)


def test_a_hole_filled_with_zero_is_refused_but_the_sea_is_not():
    transform, heights_m = laid_out()
    coast_m = np.maximum(heights_m - heights_m[30, 30], 0)
    assert site_of(saved("coast.tif", coast_m, transform)).origin.altitude_m == 0
    heights_m[:25] = 0
    with pytest.raises(BadInput, match="filled with 0"):
        site_of(saved("a.tif", heights_m, transform))


def test_feet_are_never_read_as_metres():
    transform, heights_m = laid_out()
    feet = heights_m / FOOT_M
    assert error_m(site_of(saved("crs.tif", feet, transform, f"{UTM}+6360"))) < 0.3
    assert error_m(site_of(saved("a.tif", feet, transform, descriptions=["elev_ft"]))) < 0.3
    with pytest.raises(BadInput, match="says that it is in 'US survey foot'"):
        site_of("crs.tif", elevation_unit="m")

    plane, plane_m = laid_out(STATE_PLANE_FT)
    saved("plane.tif", plane_m / FOOT_M, plane, STATE_PLANE_FT)
    fine, fine_m = laid_out(cells=450, cell_m=4.0)
    saved("survey.tif", fine_m / FOOT_M, fine)
    saved("both.tif", feet, transform, f"{UTM}+5703", units=["ft"])
    saved("odd.tif", feet, transform, units=["fathom"])
    saved("slope.tif", landscape_bands(feet, heights_m)[:5], transform)
    for name in ("survey", "plane", "both", "odd", "slope"):
        with pytest.raises(BadInput, match="--elevation-unit"):
            site_of(f"{name}.tif")
        assert error_m(site_of(f"{name}.tif", elevation_unit="ft")) < 0.4
    with pytest.raises(BadInput, match="above Everest"):
        site_of(saved("high.tif", landscape_bands(feet + 5000, heights_m), transform))
    with pytest.raises(BadInput, match="--canopy-unit"):  # Trees of 98 ft are not 9.8 m tall.
        site_of(saved("trees.tif", landscape_bands(heights_m, heights_m, 98), transform))


def test_a_landscape_gives_the_same_forest_in_each_form():
    transform, heights_m = laid_out()
    metric = landscape_bands(heights_m, heights_m)
    imperial = landscape_bands(heights_m / FOOT_M, heights_m, 656)
    names = ["US_220CH_22", "US_220CC_22", "US_220F40_22", "US_ELEV2020"]
    sites = [
        site_of(saved("a.tif", metric, transform, dtype="int16")),
        site_of(saved("b.tif", metric[[5, 4, 3, 0]], transform, descriptions=names)),
        site_of(saved_lcp("c.lcp", metric, transform, 0, 3)),
        site_of(saved_lcp("d.lcp", imperial, transform, 1, 4)),
        site_of(saved("e.tif", heights_m, transform), fuel=Path("a.tif")),
        site_of(saved("f.tif", imperial, transform), elevation_unit="ft", canopy_unit="ft10"),
    ]
    for site in sites:
        layers = site.terrain.layers
        assert error_m(site) < 0.7
        for side, forest in ((np.s_[:, :15], (165, 20, 0.6)), (np.s_[:, -15:], (102, 0, 0))):
            found = np.stack([layers.fuel[side], layers.canopy_m[side], layers.cover[side]], -1)
            assert (found == forest).all()
    with pytest.raises(BadInput, match="--canopy-unit"):
        site_of("f.tif", elevation_unit="ft")
    with pytest.raises(BadInput, match="no standard model"):
        site_of("a.tif", fuel=Path("e.tif"))


def test_a_raster_that_cannot_make_the_site_is_refused_with_the_remedy():
    transform, heights_m = laid_out()
    Path("cut.tif").write_bytes(saved("a.tif", heights_m, transform).read_bytes()[:3000])
    saved("nowhere.tif", heights_m, transform, None)
    saved("wrong.tif", heights_m, transform, "EPSG:4326")
    saved("photo.tif", [heights_m % 256] * 3, transform, dtype="uint8")
    saved("two.tif", [heights_m] * 2, transform)
    most_m = site_of("a.tif", None, None).size_m[0]
    assert 1700 < most_m < 1800
    for file, options, words in (
        ("nowhere.tif", {}, "no coordinate reference system.*rio edit-info"),
        ("wrong.tif", {}, "do not fit its CRS"),
        ("cut.tif", {}, "cut short"),
        ("photo.tif", {}, "is a picture"),
        ("two.tif", {}, "2 unnamed bands"),
        ("a.tif", {"size_m": 2000}, f"--size {most_m:g} or less"),
        ("a.tif", {"center": (46.69, 114.18)}, "covers latitude 46.68"),
        ("a.tif", {"elevation": "a.tif"}, "name only one"),
        ("a.tif", {"fuel": "absent.tif"}, "is not a file"),
        ("a.tif", {"elevation_unit": "yd"}, "use m or ft"),
        ("a.tif", {"canopy_unit": "m"}, "no raster here has a canopy"),
    ):
        with pytest.raises(BadInput, match=words):
            api.import_site(file, out="site", **options)
    assert not Path("site").exists()


def test_a_raster_that_is_too_fine_to_read_is_refused():
    form = "GTiff", 40_000, 40_000, 1, UTM, laid_out(cells=1)[0] @ Affine.scale(0.001), "float32"
    with rasterio.open("fine.tif", "w", *form, tiled=True, sparse_ok=True) as file:
        file.units = ["m"]
    with pytest.raises(BadInput, match="the limit is 300,000,000"):
        site_of("fine.tif", None, 1000)


def test_a_generated_landscape_repeats_and_has_a_level_meadow():
    site = landscape(5, 3000, relief_m=500)
    assert site == landscape(5, 3000, relief_m=500) != landscape(6, 3000, relief_m=500)
    layers = site.terrain.layers
    meadow = np.hypot(*(30 * np.indices(layers.fuel.shape) - 1500)) <= CLEARING_M
    assert np.ptp(layers.elevation_m[meadow]) == layers.canopy_m[meadow].max() == 0
    assert layers.elevation_m.max() == pytest.approx(500, rel=0.1) and layers.canopy_m.max() > 15


def test_the_sample_village_stands_on_its_hills_and_its_scenarios_run():
    village, elevation, forest = api.sample_site("sample")
    assert "taken to be flat" in "".join(summary_of(read_site(village)))
    made = api.import_site(village, elevation=elevation, fuel=forest, out="village")
    site = made.site
    assert len(made.scenarios) == 2 and len(site.buildings) == 17 and site.origin.altitude_m > 1200
    for scenario in made.scenarios:
        run = api.simulate(scenario, settings={"slots": 5, "policy": "greedy"})
        assert run.summary.crashes == run.summary.fence_breaches == 0

    # The last run's altitudes are those of the raster, and the aircraft's height.
    track = json.loads(api.export_track(run.folder).read_text())["features"][0]["geometry"]
    longitude, latitude, flown_m = np.reshape(track["coordinates"], (-1, 3))[0]
    with rasterio.open(elevation) as file:
        (x,), (y,) = warp.transform("EPSG:4326", file.crs, [longitude], [latitude])
        ((ground_m,),) = file.sample([(x, y)])
    assert site.tallest_m < flown_m - ground_m < 120
    assert "Above the ground under each vehicle" in (run.folder / "report.html").read_text()


def test_a_starters_base_is_on_open_level_ground_or_there_is_none():
    def slope(x, y):
        return 0.4 * np.minimum(x, 1800)

    x, y = base_of(hilly(slope, canopy=lambda x, y: 20 * (y < 1500)))
    assert 1800 < x < 1900 and 1500 < y < 1600
    with pytest.raises(BadInput, match="no open ground"):
        base_of(hilly(slope, canopy=lambda x, y: 20))
