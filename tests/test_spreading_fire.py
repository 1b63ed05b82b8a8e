"""The wildfire mission with a fire that spreads."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from hills import hilly, ridge, saved
from support import cli, needs_ros, summary_of

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.flight.audit import NewZones
from uav_secure.flight.routing import head_for
from uav_secure.missions import load_scenario, mission_of
from uav_secure.missions.wildfire.fires import ZONE
from uav_secure.missions.wildfire.views.perimeters import zone_of
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.missions.wildfire.world.truth import Truth
from uav_secure.policies import load_policy

GRASS = (
    *("policy=greedy", "max_fires=1", "slots=120", "bs.start=[300, 300]", "channel.access=ofdma"),
    "fires=[{at: [900, 1300], spreads: true, age_s: 600}]",
    "spread={fuel: GR4, wind_mps: 4, wind_from_deg: 270}",
)
RANGES = "spread={wind_mps: [2, 5], wind_from_deg: [240, 300], rate_factor: [0.7, 1.4]}"
ORIGIN = "origin={latitude_deg: 38.496, longitude_deg: -122.507}"
RIDGE_FIRE = [[-122.497, 38.504], [-122.489, 38.503], [-122.487, 38.508], [-122.494, 38.510]]


def grass(*settings):
    return load_scenario("wildfire", [*GRASS, *settings])


def table_of(folder):
    return np.genfromtxt(f"{folder}/slots.csv", delimiter=",", names=True)


@pytest.mark.parametrize("crew", [1, 4])
def test_the_crew_streams_throughout_and_nobody_is_in_the_zone(crew):
    scenario = grass(RANGES, f"crew={crew}")
    simulator = mission_of(scenario).simulator(scenario, Draws.of(0, 0, 4))
    policy, first = load_policy(scenario), simulator.view().ues
    for _ in range(scenario.slots):
        outcome = simulator.step(policy(simulator.view()))
        cells = outcome.columns()
        assert (cells["streaming_ues"] == crew).all() and (cells["fire0_gap_m"] > 5).all()
    assert (np.sort(outcome.posts) == np.arange(crew)).all()
    assert len(np.unique(cells["fire0_area_ha"])) == 4
    lead = outcome.positions[:, 1:][outcome.posts == 0]
    assert (lead[:, 0] > outcome.fires.tops[:, 0, 0] + scenario.safe_distance_m).all()
    assert (lead[:, 0] > first[outcome.posts == 0][:, 0] + 20).all()


def test_a_short_crew_films_the_head_though_a_flank_is_nearer():
    scenario = grass("ues.count=1")
    assert mission_of(scenario).simulator(scenario, Draws.of(0, 0)).view().posts == 0


def test_the_zone_covers_the_real_front_and_its_forecast_on_hills(tmp_path):
    site = saved(hilly(ridge(1200, 150, 300), 3000.0, fuel=102), tmp_path / "site")
    scenario = grass(f"site={site}", RANGES, "spread.fuel=null", "slots=400", "ceiling_m=120")
    truth = Truth(scenario, Draws.of(0, 0, 3))
    for episode, slot in np.ndindex(3, 11):
        front = truth.front(0, 37 * slot, episode)
        zone = zone_of(truth.briefed(0, 37 * slot)[episode, ZONE:])
        assert front.forecast.area > front.burnt.area > 0 and zone.covers(front.forecast)
        assert zone.boundary.distance(front.burnt) >= scenario.safe_distance_m


def test_an_episode_burns_alike_alone_and_in_a_batch():
    alone, batch = (next(FireSource(grass(RANGES), Draws.of(0, *part))) for part in ((2,), (0, 4)))
    np.testing.assert_array_equal(alone.layout[0], batch.layout[2])


def test_the_crew_is_not_told_how_much_faster_the_real_fire_is():
    slow, fast = (Truth(grass(f"spread.rate_factor={k}"), Draws.of(0, 0)) for k in (1, 2))
    assert fast.front(0, 100).burnt.area > 1.5 * slow.front(0, 100).burnt.area
    assert fast.front(0, 0).forecast.area == pytest.approx(slow.front(0, 0).forecast.area, 0.03)


def test_a_run_from_a_perimeter_exports_it_and_repeats_without_the_file():
    Path("incident").mkdir()
    file = Path("incident/fire.geojson")
    file.write_text(json.dumps({"type": "Polygon", "coordinates": [RIDGE_FIRE]}))
    Path("incident/watch.yaml").write_text("extends: wildfire\nfires: [{perimeter: fire.geojson}]")
    settings = *GRASS[:2], *GRASS[3:5], ORIGIN, "slots=12", "spread.fuel=GR2"
    api.simulate("incident/watch.yaml", settings=settings, out="first")
    file.unlink()
    again = load_scenario("first/scenario.yaml")
    truth = Truth(again, Draws.of(again.seed, again.episode))
    assert truth.briefed(0, 11)[0, 0] == pytest.approx(table_of("first")["fire0_x"][-1])

    start, end = json.loads(Path("first/perimeters.geojson").read_text())["features"]
    assert [one["properties"]["time_s"] for one in (start, end)] == [0, 60]
    assert end["properties"]["area_ha"] > start["properties"]["area_ha"] + 0.1
    drawn = shapely.geometry.shape(start["geometry"])
    assert drawn.hausdorff_distance(shapely.Polygon(RIDGE_FIRE)) < 3e-5
    assert "is no forecast" in Path("first/report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["bs.start=[1350, 1300]"], r"4.0 m/s from 270°, its zone reaches the pads after \d+ min"),
        (["slots=1500"], "no room inside the area after .* lower slots to"),
        (["spread.fuel=null"], "spread.fuel: this site has no fuel raster"),
        (["spread.fuel=NB8"], "no standard fuel model that burns"),
        (["spread.dead_moisture_percent=[30, 30, 30]"], "too wet"),
        (["fires=[{at: [900, 1300]}]", "spread.wind_mps=2"], "spread: would do nothing"),
        (["fires=[{spreads: true}]"], "either `at` or a `perimeter`"),
        (["fires=[{perimeter: gone.kml}]", ORIGIN], "gone.kml: cannot be read"),
        (["max_fires=2", "fires=[{at: [900, 1300], spreads: true}, {at: [1600, 1300]}]"], "meet"),
    ],
)
def test_a_fire_that_cannot_be_watched_is_refused_with_the_cause(settings, cause):
    with pytest.raises(BadInput, match=cause):
        api.simulate("wildfire", settings=[*GRASS, *settings], out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize("seed", range(20))
def test_a_route_gets_round_overlapping_discs(seed):
    rng = np.random.default_rng(seed)
    turn = np.exp(1j * rng.uniform(0, np.pi))
    centres, radii_m = 170 * np.arange(-2, 3) * turn, rng.uniform(100, 200, 5)
    zones = np.column_stack([centres.real, centres.imag, radii_m])[None]
    here, goal = ((rng.uniform(-340, 340) + side * 230j) * turn for side in (1, -1))
    at, goal = (np.array([[(point.real, point.imag, 50)]]) for point in (here, goal))
    for _ in range(150):
        at = at + head_for(at, goal, zones, 15.0, 3.0, 1.0)
        assert (np.linalg.norm(at[0, :, :2] - zones[0, :, :2], axis=1) > radii_m).all()
    np.testing.assert_allclose(at, goal, atol=0.1)


def test_a_zone_that_follows_a_front_is_audited_at_its_whole_size():
    audit, far = NewZones(grass()), np.zeros((1, 3))
    for second in range(30):
        zones = np.array([(900.0 + second, 900, 100 + second)])
        audited = audit.audited(zones, float(second), far)
    np.testing.assert_array_equal(audited, zones)


@needs_ros
def test_a_flight_has_the_fire_that_was_simulated():
    settings = *GRASS, "crew=1", "slots=6", "bs.start=[1500, 1000]"
    words = [word for setting in settings for word in ("--set", setting)]
    done = cli("fly", "wildfire", *words, "--vehicles", "kinematic", "--out", "flown")
    assert done.returncode == 0, done.stderr
    api.simulate("wildfire", settings=settings, out="simulated")
    flown, simulated = table_of("flown"), table_of("simulated")
    for column in ("fire0_x", "fire0_area_ha"):
        np.testing.assert_allclose(flown[column], simulated[column])
        assert flown[column][-1] > flown[column][0]
    assert flown["qoe"].mean() == pytest.approx(simulated["qoe"].mean(), abs=0.1)
    assert (flown["fire0_gap_m"] > 5).all() and summary_of("flown")["fence_breaches"] == 0


def test_being_overtaken_by_a_zone_is_one_breach_and_being_caught_by_a_new_one_is_none():
    audit, vehicles = NewZones(grass()), np.array([(210.0, 0, 50), (20, 0, 50), (900, 0, 50)])
    counts = []
    for slot, radius_m in enumerate((200.0, 205.0, 215.0, 225.0)):
        audit.audited(np.array([(0.0, 0.0, radius_m)]), 5.0 * slot, vehicles)
        counts.append(audit.overtaken[0])
    assert counts == [0, 0, 1, 0]
