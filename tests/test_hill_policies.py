"""The missions among ridges: the command link's shadow, the policies and the coverage maps."""

import numpy as np
import pytest
from hills import hilly, ridge, saved

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.flight.reasons import Reason
from uav_secure.missions import load_scenario, mission_of
from uav_secure.missions.wildfire.ways import Ways
from uav_secure.policies import load_policy
from uav_secure.radio.station import margin_db
from uav_secure.sites.ground import above_ground

# The pads are west of a ridge, and the fire is east of it.
RIDGE = hilly(ridge(1100, 200, 300))
KEYS = {
    "slots": 40,
    "policy": "planner",
    "max_fires": 1,
    "bs.start": [500, 1200],
    "fires": [{"at": [1950, 1200], "slots": 999}],
    "control_station": None,
}


def over_the_ridge(tmp_path, **keys):
    return load_scenario("wildfire_hills", {"site": saved(RIDGE, tmp_path), **KEYS, **keys})


def flown(scenario):
    simulator, policy = (
        mission_of(scenario).simulator(scenario, Draws.of(0, 0)),
        load_policy(scenario),
    )
    return [
        simulator.step(policy(simulator.view())) for _ in range(scenario.slots)
    ], simulator.fleet


@pytest.mark.parametrize("policy", ["planner", "wildfire_hills", "wildfire_hills_dqn"])
def test_the_bs_climbs_to_where_it_sees_the_crew(tmp_path, policy):
    outcomes, _ = flown(over_the_ridge(tmp_path, policy=policy))
    assert (outcomes[0].places < 0).all()  # Behind the ridge every UE is muted.
    assert outcomes[0].score == 0
    assert outcomes[0].columns()["fire0_muted"] == 4
    assert (outcomes[-1].rates_bps > 3e6).all()
    assert outcomes[-1].score > 3.5
    heights_m = above_ground(RIDGE, np.array([one.positions for one in outcomes]))[..., 2]
    assert heights_m.min() > 30
    assert heights_m.max() < 120


def test_a_policy_that_is_blind_to_terrain_sends_into_the_ridge(tmp_path):
    outcomes, _ = flown(over_the_ridge(tmp_path, slots=2, **{"channel.terrain": "unknown"}))
    assert (outcomes[0].rates_bps < outcomes[0].bitrates_bps / 10).all()


@pytest.mark.parametrize(("avoids", "lost"), [(True, 0), (False, 4)])
def test_ues_keep_out_of_the_command_shadow_or_go_home(tmp_path, avoids, lost):
    station = {"at": [500, 1100], "command_range_m": 8000}
    scenario = over_the_ridge(tmp_path, slots=8, control_station=station, avoid_shadow=avoids)
    outcomes, fleet = flown(scenario)
    assert (fleet.land().left_why == Reason.SHADOWED).sum() == lost
    assert (margin_db(scenario, "command", outcomes[-1].positions) > 0).all() == avoids


def test_a_way_leads_round_a_hills_shadow(tmp_path):
    hill = hilly(
        lambda x, y: (
            250 * np.exp(-((x - 900) ** 2 + (y - 1200) ** 2) / 200**2) + 0.9 * (x - 1500).clip(0)
        )
    )
    station = {"at": [300, 1200], "command_range_m": 8000}
    keys = KEYS | {"site": saved(hill, tmp_path), "control_station": station}
    scenario = load_scenario("wildfire_hills", keys)
    ways = Ways(scenario, bs=False)
    here, goal = ways.cruising(np.array([[[[1400.0, 300]]], [[[1400, 2100]]]]))
    assert margin_db(scenario, "command", ways.cruising((here + goal) / 2)) < 0
    for _ in range(120):
        here = ways.hops(here, goal, np.zeros((1, 0, 3)), 15.0)
        assert margin_db(scenario, "command", here) > 0
    assert here == pytest.approx(goal, abs=1)


@pytest.mark.parametrize(
    ("scenario", "policy"), [("wildfire_hills", "wildfire"), ("wildfire", "wildfire_hills")]
)
def test_a_policy_for_other_ground_is_refused(scenario, policy):
    with pytest.raises(BadInput, match="terrain: the policy was trained"):
        load_policy(load_scenario(scenario, {"policy": policy}))


def test_coverage_shows_the_ridges_shadow(tmp_path):
    station = {"at": [500, 1100], "command_range_m": 8000}
    keys = KEYS | {"site": saved(RIDGE, tmp_path / "site"), "control_station": station}
    found = api.site_coverage(
        "wildfire_hills", slot=0, cell_m=100, settings=keys, out=tmp_path / "maps"
    )
    west, east = found.maps["x_m"] < 1000, found.maps["x_m"] > 1700
    for name, least in (("video_bps", 300e3), ("command_db", 0)):
        assert (found.maps[name][:, west] > least).all()
        assert (found.maps[name][:, east] < least).all()
    assert found.figures["low_command_share"] < found.figures["command_share"] < 0.7
    assert {"video.png", "command.png", "backhaul.png"} < {
        file.name for file in found.folder.iterdir()
    }


@pytest.mark.parametrize("policy", ["silent", "greedy", "planner", "team"])
def test_secrecy_policies_stop_short_of_the_shadow(tmp_path, policy):
    # The station is west of the ridge, the UAVs start on its crest, and Bob is behind it.
    keys = {"site": saved(RIDGE, tmp_path), "policy": policy, "slots": 50, "margins": "field"}
    keys |= {
        "bob": [1500, 1200],
        "eves": [{"at": [1500, 1300]}],
        "faults": [{"gps": {"error_m": 1}}],
    }
    for name, north_m in (("alice", 1200), ("jammer", 1260)):
        keys[name] = {"start": [1000, north_m], "speed_mps": 10, "height_m": 40}
    _, heedless = flown(load_scenario("dual_uav", keys))
    scenario = load_scenario("dual_uav", keys | {"control_station": {"at": [500, 1200]}})
    assert margin_db(scenario, "command", heedless.positions[0, 0]) < 0
    _, fleet = flown(scenario)
    assert (
        fleet.positions[0, 0, 0] > 1050
        and (margin_db(scenario, "command", fleet.positions) > 0).all()
    )
    assert np.isnan(fleet.land().left_s).all()
