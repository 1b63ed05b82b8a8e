"""Missions on an imported site."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import shapely
from support import cli, needs, needs_gazebo, needs_ros, recorded, summary_of
from test_obstacles import clearance_m
from towns import box, degrees, plan_file, town

from uav_secure import api
from uav_secure.api.sites import export_track, import_site, site_coverage
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.missions.secrecy.world.layout import draw_layout
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores, roll_out
from uav_secure.runs.slots import read_slots
from uav_secure.sites.geometry import is_indoors

pytestmark = needs("osmium")
RANDOM = {"random_layout": {}, "slots": 120}


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    plan = plan_file(folder / "a.plan", keep_out=[box(2, 185, 30, 198)])
    made = import_site(
        town().save(folder / "town.osm"),
        center=degrees(100, 100),
        size_m=200,
        plan=plan,
        credit="<b>Town</b>",
        out=folder / "site",
    )
    return made.folder / "scenario.yaml"


def test_positions_may_be_latitude_and_longitude(scenario):
    latitude, longitude = degrees(100, 60)
    place = f"{{lat: {latitude}, lon: {longitude}}}"
    loaded = load_scenario(scenario, [f"bob={place}", f"eves=[{{path: [[1, 1], {place}]}}]"])
    assert (*loaded.bob, *loaded.eves[0].path[1]) == pytest.approx((100, 60) * 2, abs=0.05)
    for written, cause in (
        (f"{{lat: {longitude}, lon: {latitude}}}", "swapped"),
        (f"[{latitude}, {longitude}]", "looks like degrees"),
        ("{lat: 10, lon: 10}", "outside the site"),
        ("{lat: 60.17}", "decimal degrees"),
    ):
        with pytest.raises(BadInput, match=f"bob: .*{cause}"):
            load_scenario(scenario, [f"bob={written}"])
    with pytest.raises(BadInput, match="no place on Earth"):
        load_scenario("dual_uav", [f"bob={place}"])


def test_a_start_inside_a_building_is_refused_with_a_spot_that_works(scenario):
    with pytest.raises(BadInput, match=r"alice\.start: .*150 m high \('Mast'\)") as refusal:
        load_scenario(scenario, ["alice.start=[115,125]"])
    spot = re.search(r"\[.*\]", str(refusal.value))[0]
    assert load_scenario(scenario, [f"alice.start={spot}"]).alice.start == pytest.approx(
        (109, 125), abs=1.5
    )
    assert load_scenario(scenario, ["eves=[{at: [115, 125]}]"]).eves[0].at == (115, 125)


def test_eves_walk_the_streets_and_bob_stands_outdoors(scenario):
    listed = load_scenario(scenario, ["eves=[{path: [[10, 95], [104, 190]], streets: true}]"])
    drawn = load_scenario(scenario, {"random_layout": {"walking_share": 1}})
    streets = shapely.MultiLineString([street.points for street in listed.place.streets])
    for loaded in (listed, drawn):
        layout = draw_layout(loaded, Draws.of(0, 0, 20))
        walked = np.array([layout.eves_at(float(s)).positions[..., :2] for s in range(0, 200, 5)])
        assert shapely.distance(shapely.points(walked), streets).max() < 1.5
        assert np.ptp(walked, axis=0).max(axis=-1).min() > 20
        assert not any(is_indoors(loaded.place, bob[:2]) for bob in layout.bob)


def test_seeing_the_site_pays_and_nothing_is_touched(scenario):
    means = {}
    for name in ("dual_uav", "silent", "greedy"):
        loaded, track = load_scenario(scenario, RANDOM | {"policy": name}), []
        keep = lambda _, outcome, track=track: track.append(outcome.truth.positions)  # noqa: E731
        rollout = roll_out(loaded, load_policy(loaded), Draws.of(0, 0, 12), keep)
        assert rollout.fence_breaches.sum() == 0 and clearance_m(loaded.place, np.array(track)) >= 2
        means[name] = rollout.scores.mean()
    assert means["greedy"] > means["silent"] and means["greedy"] > 1.1 * means["dual_uav"]


def test_training_on_the_site_beats_the_blind_policy(scenario):
    trained = api.train(scenario, rounds=5, settings={"slots": 10}, out="trained").policy
    blind, ours = (
        load_scenario(scenario, RANDOM | {"policy": str(p)}) for p in ("dual_uav", trained)
    )
    scores = [episode_scores(each, load_policy(each), 12).mean() for each in (blind, ours)]
    assert scores[1] > 1.1 * scores[0]


def test_slots_hold_what_recomputes_a_random_channel_in_any_batch(scenario):
    settings = RANDOM | {"slots": 20, "channel.shadowing_db": 4, "channel.rician_k": 3}
    table = read_slots(api.simulate(scenario, episodes=3, settings=settings, out="all").folder)
    alone = read_slots(api.simulate(scenario, settings=settings | {"episode": 2}, out="one").folder)
    assert alone["alice_bob_loss_db"] == pytest.approx(table["alice_bob_loss_db"][40:], abs=1e-5)
    calm = read_slots(api.simulate(scenario, settings=RANDOM | {"slots": 20}, out="calm").folder)
    assert 1 < np.std(calm["alice_bob_loss_db"] - table["alice_bob_loss_db"][:20]) < 10

    def rate(receiver):
        signal, jamming = (
            np.nan_to_num(10 ** ((table[f"{u}_dbm"] + 97 - table[f"{u}_{receiver}_loss_db"]) / 10))
            for u in ("alice", "jammer")
        )
        return np.log2(1 + signal / (1 + jamming))

    leaked = np.max([rate(f"eve{index}") for index in range(8)], axis=0)
    assert table["secrecy"] == pytest.approx(np.maximum(rate("bob") - leaked, 0), abs=1e-4)


def test_the_wildfire_mission_runs_on_the_site(scenario):
    run = api.simulate(scenario.with_name("wildfire.yaml"), policy="fixed", settings={"slots": 10})
    assert (run.summary.status, run.summary.fence_breaches) == ("complete", 0)
    assert np.nanmin(read_slots(run.folder)["ue0_z"]) >= 153


def test_coverage_shows_what_an_eve_there_would_do(scenario):
    settings = {"slots": 60, "policy": "silent", "bob": [101, 61], "eves": [{"at": [190, 190]}]}
    settings["margins"] = "tight"  # Bob stands beside the jammer's start.
    mapped = site_coverage(scenario, settings=settings, out="maps")
    maps = np.load(mapped.folder / "coverage.npz")
    assert maps["can_listen"][30, 50] and not maps["can_listen"][73, 27]
    assert maps["sinr_db"][5, 50] > maps["sinr_db"][30, 95] + 20
    added = settings | {"eves": [{"at": [190, 190]}, {"at": [101, 11]}]}
    secrecy = read_slots(api.simulate(scenario, settings=added).folder)["secrecy"][-1]
    assert secrecy - 0.4 < maps["secrecy_with_eve"][5, 50] <= secrecy + 0.05
    assert "<b>Town" not in mapped.page.read_text()
    with pytest.raises(BadInput, match="cells at most"):
        site_coverage(scenario, cell_m=0.01)


def test_the_undetected_eve_has_the_hidden_ones_antenna():
    far = {"count": 1, "range_m": [240, 240], "antenna_gain_db": 10}
    settings = {"slots": 30, "policy": "silent", "hidden_eves": far}
    maps = site_coverage("dual_uav_hidden", settings=settings, cell_m=4).maps
    her = {"at": [maps["x_m"][70], maps["y_m"][75]], "antenna_gain_db": 10}
    secrecy = read_slots(
        api.simulate("dual_uav_hidden", settings=settings | {"eves": [her]}).folder
    )
    assert 0 < maps["secrecy_with_eve"][75, 70] <= secrecy["secrecy"][-1]


def test_a_track_exports_as_geojson(scenario):
    run = api.simulate(scenario, settings={"slots": 5, "bob": [100, 60], "margins": "tight"}).folder
    features = {
        f["properties"]["name"]: f["geometry"]
        for f in json.loads(export_track(run).read_text())["features"]
    }
    assert features["bob"]["coordinates"][:2] == pytest.approx(degrees(100, 60)[::-1], abs=1e-6)
    assert (features["alice"]["type"], len(features["alice"]["coordinates"])) == ("LineString", 5)
    with pytest.raises(BadInput, match="not a run folder"):
        export_track(Path())


@needs_ros
@needs_gazebo
def test_gazebo_flies_out_of_a_courtyard_and_back_without_contact(scenario):
    settings = ["slots=90", "alice.start=[54,146]", "alice.height_m=12", "bob=[54,100]"]
    # Between shadows, centimetres decide which way greedy sends Jammer, so Jammer stands still.
    settings += ["jammer.start=[86,72]", "jammer.speed_mps=0.01", "jammer.height_m=24.5"]
    settings += ["jammer.height_range_m=null"]
    result = cli("fly", scenario, "--out", "run", *(w for s in settings for w in ("--set", s)))
    assert result.returncode == 0, result.stderr
    places = [message.pose.pose.position for message in recorded("run", "/truth/alice/odom")]
    track = np.array([(place.x, place.y, place.z) for place in places])
    assert clearance_m(load_scenario(scenario).place, track) >= 2
    # She leaves the block, which ends at 112 m, and keeps 10 m from Bob.
    assert 10 < np.hypot(*(track[:, :2] - (54, 100)).T).min() < 15
    assert track[:, 1].min() < 111 and track[-1] == pytest.approx((54, 146, 0), abs=0.6)
    simulated = api.simulate(scenario, settings=settings).summary.mean_score
    assert simulated > 1
    assert summary_of("run")["mean_secrecy"] == pytest.approx(simulated, rel=0.05)
    assert summary_of("run")["fence_breaches"] == 0
