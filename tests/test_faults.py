"""Faults in the batched simulator."""

import re

import numpy as np
import pytest

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.faults.conditions import gps_error_m, wind_mps
from uav_secure.faults.schedule import Schedule
from uav_secure.policies import load_policy
from uav_secure.rollout import play_slots, roll_out

ONE_FIRE = "fires=[{at: [700, 1250], slots: 100}]"


def drilled(name, faults, *settings, episodes=1, first=0):
    """slots.csv as (episodes, slots) columns, and the simulator."""
    scenario = api.load_scenario(name, ("policy=greedy", "slots=40", f"faults={faults}", *settings))
    draws, rows = Draws.of(0, first, episodes), []
    keep = lambda _, outcome: rows.append(outcome.columns())  # noqa: E731
    _, simulator = play_slots(scenario, load_policy(scenario), draws, keep)
    return {name: np.stack([row[name] for row in rows], axis=1) for name in rows[0]}, simulator


def schedule(faults, episodes=4000):
    return Schedule(api.load_scenario("dual_uav", [f"faults={faults}"]), Draws.of(0, 0, episodes))


# A fault that does nothing, so that the guards fly every slot.
IDLE = "[{messages: {}}]"


@pytest.mark.parametrize(("name", "metric"), [("dual_uav", "secrecy"), ("wildfire", "qoe")])
def test_guarded_slots_score_as_the_calm_ones_do(name, metric):
    calm, guarded = (drilled(name, faults, episodes=20)[0][metric] for faults in ("[]", IDLE))
    assert guarded.mean() == pytest.approx(calm.mean(), abs=0.02)


def test_timing_and_chance_are_drawn_as_written_whatever_the_other_faults():
    fault = "{failure: {vehicle: [alice, jammer]}, chance: 0.3, start_s: [10, 20], duration_s: 5}"
    drawn = schedule(f"[{fault}]").faults[0]
    struck = np.isfinite(drawn.start_s)
    assert struck.mean() == pytest.approx(0.3, abs=0.03)
    assert set(drawn.start_s[struck]) == set(range(11, 21))
    assert (drawn.end_s[struck] - drawn.start_s[struck] == 5).all()
    assert (drawn.vehicles.sum(axis=1) == 1).all()
    assert (schedule(f"[clear_airspace, {fault}]").faults[1].start_s == drawn.start_s).all()


def test_wind_and_gps_error_have_their_stated_size():
    faults = schedule("[{wind: {speed_mps: 6, from_deg: 270, gust_mps: 2}}, {gps: {error_m: 3}}]")
    for time_s in (40.0, 42.0, 55.0):
        assert wind_mps(faults, time_s).mean(axis=0) == pytest.approx((6, 0, 0), abs=0.15)
        assert wind_mps(faults, time_s).std(axis=0) == pytest.approx((2, 1, 0), rel=0.05)
        assert gps_error_m(faults, time_s).std(axis=(0, 1)) == pytest.approx((3, 3, 1.5), rel=0.05)


@pytest.mark.parametrize("name", ["dual_uav_drill", "wildfire_drill"])
def test_an_episode_is_the_same_in_any_batch(name):
    scenario = api.load_scenario(name, ["slots=20"])
    alone, among = (
        roll_out(scenario, load_policy(scenario), Draws.of(0, *of)) for of in ((3, 1), (0, 5))
    )
    assert (alone.scores[0] == among.scores[3]).all()


def test_an_undetected_eve_costs_secrecy_and_steers_nobody():
    calm, _ = drilled("dual_uav", IDLE)
    hidden, _ = drilled("dual_uav", "[{eve: {at: [282, 250]}, start_s: 30}]")
    seen, _ = drilled("dual_uav", "[{eve: {at: [282, 250], detected: true}, start_s: 30}]")
    assert (hidden["alice_x"] == calm["alice_x"]).all()
    assert (seen["alice_x"] != calm["alice_x"]).any()
    assert hidden["secrecy"][0, :29] == pytest.approx(calm["secrecy"][0, :29])
    assert hidden["secrecy"][0, 29:].max() < 0.5 < 5 < calm["secrecy"][0, 29:].min()


def test_policies_see_errors_and_the_score_does_not():
    calm, _ = drilled("dual_uav", IDLE)
    table, simulator = drilled("dual_uav", "[{eve_error: {error_m: 20}}, {gps: {error_m: 3}}]")
    fleet = simulator.fleet
    seen, truth = (
        simulator.view(),
        simulator.scene.truth(fleet.positions, fleet.velocities, simulator.slot),
    )
    assert (table["eve1_x"] == calm["eve1_x"]).all()
    assert (table["alice_x"][0, -1], table["jammer_y"][0, -1]) == tuple(
        truth.positions[0].diagonal()
    )
    assert np.abs(seen.eves.positions - truth.eves.positions).max() > 5
    assert np.abs(seen.positions - truth.positions).max() > 0.5


def test_lost_messages_stop_a_uav_and_late_ones_slow_its_start():
    straight = "policy=loud"
    calm, _ = drilled("dual_uav", IDLE, straight)
    lost, _ = drilled("dual_uav", "[{messages: {loss: 1, vehicle: alice}, start_s: 5}]", straight)
    late, _ = drilled("dual_uav", "[{messages: {delay_s: 0.5}}]", straight)
    assert np.ptp(lost["alice_x"][0, 9:]) < 0.01 < np.ptp(lost["jammer_x"][0, 9:])
    assert np.isfinite(lost["alice_dbm"]).all()
    assert calm["alice_x"][0, 5] - late["alice_x"][0, 5] == pytest.approx(1.0, abs=0.1)


@pytest.mark.parametrize(
    ("faults", "setting", "alice_leaves", "jammer_leaves"),
    [
        ("[{failure: {vehicle: jammer}, start_s: 10}]", "seed=0", False, True),
        ("[{clear_airspace: , start_s: 10, duration_s: 1}]", "seed=0", True, True),
        ("[{wind: {speed_mps: 20}}]", "seed=0", True, True),
        ("[{wind: {speed_mps: 11}}]", "seed=0", False, False),
        ("[{weak_battery: {vehicle: alice, share: 0.18}}]", "seed=0", True, False),
        ("[]", "control_station={at: [150, 150], command_range_m: 150}", True, False),
        ("[]", "airframe.battery_wh=3", True, True),
    ],
)
def test_a_vehicle_that_must_leave_falls_silent(faults, setting, alice_leaves, jammer_leaves):
    table, simulator = drilled("dual_uav", faults, setting, "policy=loud")
    assert (~simulator.fleet.in_mission[0]).tolist() == [alice_leaves, jammer_leaves]
    silent = [np.isnan(table[f"{name}_dbm"][0, -1]) for name in ("alice", "jammer")]
    assert silent == [alice_leaves, jammer_leaves]


def test_simulate_runs_batteries_down_with_no_fault_listed():
    scenario = api.load_scenario("dual_uav", ["slots=2400", "policy=silent"])
    scores = roll_out(scenario, load_policy(scenario), Draws.of(0, 0)).scores[0]
    assert np.flatnonzero(scores)[-1] == pytest.approx(0.85 * 360e3 / 168.5, abs=60)


def test_an_idle_ue_takes_over_from_a_failed_one():
    before, _ = drilled("wildfire", "[]", ONE_FIRE)
    busy = next(ue for ue in range(12) if np.isfinite(before[f"ue{ue}_fire"][0, 0]))
    table, _ = drilled("wildfire", f"[{{failure: {{vehicle: ue{busy}}}, start_s: 20}}]", ONE_FIRE)
    assert table["streaming_ues"][0, [3, 4, -1]].tolist() == [4, 3, 4]
    assert np.isnan(table[f"ue{busy}_fire"][0, 4:]).all()


def test_no_video_gets_through_a_backhaul_that_is_out_of_range():
    station = "control_station={at: [2400, 2400], backhaul_range_m: 500}"
    table, _ = drilled("wildfire", "[]", ONE_FIRE, station)
    assert (table["qoe"] == 0).all()
    assert (table["unwatched_fires"] == 1).all()


def test_an_extra_fire_waits_for_room():
    fires = "fires=[{at: [700, 1250], slots: 10}]"
    table, _ = drilled(
        "wildfire", "[{fire: {at: [600, 1200]}, start_s: 10, duration_s: 25}]", fires
    )
    assert table["fire0_x"][0, 9:16] == pytest.approx([700, *[600] * 5, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("{wnid: {speed_mps: 3}}", "faults.0.wnid: is not a known key; did you mean 'wind'"),
        ("{chance: 0.5}", "faults.0: give it one of wind, gps"),
        ("{gps: {error_m: 1}, wind: {speed_mps: 3}}", "a fault has one effect"),
        (
            "{failure: {vehicle: jamer}}",
            "failure.vehicle: no 'jamer' flies here; did you mean 'jammer'",
        ),
        ("{messages: {delay_s: 2}}", "keep it under 1 s"),
        ("{gps: {error_m: 1}, start_s: [9, 3]}", "start_s: write the least first"),
        ("{gps: {error_m: 1}, chance: 5%}", "chance: got '5%'"),
        ("{eve: {at: [900, 0]}}", "faults.0.eve.at: (900, 0) is outside the area"),
        ("{fire: {at: [100, 100]}}", "fire: is not a known key"),
    ],
)
def test_a_wrong_fault_is_refused(fault, message):
    with pytest.raises(api.BadInput, match=re.escape(message)):
        api.load_scenario("dual_uav", [f"faults=[{fault}]"])
