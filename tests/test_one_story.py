"""One episode, rehearsed or simulated and then flown in Gazebo."""

import pytest
from legal_scenarios import RAMMING, legal_scenario, rehearse_and_fly
from support import cli, needs_gazebo, recorded, summary_of
from towns import town

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.missions import load_scenario
from uav_secure.policies import load_policy
from uav_secure.rehearsal.conditions import in_the_field
from uav_secure.rollout import roll_out

NARROW = {
    "site": "flat",
    "slots": 80,
    "area_m": [60, 200],
    "bob": [30, 30],
    "alice": {"start": [5, 5], "speed_mps": 15},
    "jammer": {"start": [55, 195], "speed_mps": 15, "height_m": 15},
    "eves": [{"at": [40, 40]}],
}
DOWNWIND = {
    "site": "forest",
    "policy": "greedy",
    "slots": 200,
    "bob": [2000, 2000],
    "alice": {"start": [100, 100], "speed_mps": 15, "height_m": 40},
    "jammer": {"start": [130, 100], "speed_mps": 15, "height_m": 50},
    "eves": [{"at": [1950, 2000]}],
    "airframe": {"battery_wh": 31, "drag_ratio": 1.5},
    "faults": [{"wind": {"speed_mps": 11, "from_deg": 225}}],
}
SPARES = {
    "slots": 40,
    "max_fires": 1,
    "ues.count": 5,
    "airframe.battery_wh": 14,
    "fires": [{"at": [900, 1250], "slots": 40}],
}
WEAK = {"alice.speed_mps": 15, "airframe": {"thrust_to_weight": 1.5, "max_tilt_deg": 45}}


def departures(summary):
    """For each vehicle, its first event with a reason: the text and the seconds from slot 0."""
    told = [e for e in summary.events if e.source in summary.energy and e.level != "info"]
    return {e.source: (e.text, e.time_s - summary.mission_start_s) for e in reversed(told)}


@pytest.mark.parametrize("margins", ["field", "tight"])
def test_no_legal_scenario_has_a_crash_or_a_breach(margins, tmp_path):
    api.import_site(town().save(tmp_path / "town.osm"), out="town")
    for seed in range(30):
        name, keys, _ = legal_scenario(seed, ["town"])
        scenario = load_scenario(name, keys | {"margins": margins})
        scenario = in_the_field(scenario) if margins == "field" else scenario
        flown = roll_out(scenario, load_policy(scenario), Draws.of(seed, 0, 4))
        assert flown.landing.landed.all() and not flown.fence_breaches.any(), seed
        assert flown.min_separation_m.min() >= scenario.separation_m, seed


@needs_gazebo
@pytest.mark.parametrize("seed", [0, 9, 12])
def test_a_go_is_safe_in_gazebo_and_flies_as_rehearsed(seed, tmp_path):
    trial = rehearse_and_fly(seed, tmp_path)
    assert trial.go and trial.safe and not trial.incidents
    assert trial.scores_agree and trial.charges[1] == pytest.approx(trial.charges[0], abs=0.02)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("dual_uav", NARROW | {"faults": [{"wind": {"speed_mps": 9, "gust_mps": 0.8}}]}),
        ("dual_uav", {"slots": 60, "alice.height_m": 9, "faults": [{"gps": {"error_m": 3}}]}),
        ("dual_uav", {"slots": 60, "jammer.height_m": 15, "faults": [{"gps": {"error_m": 2}}]}),
    ],
)
@pytest.mark.parametrize("policy", ["corners", "each_other", "Swerve"])
def test_tight_margins_cover_the_declared_wind_and_gps_error(name, settings, policy):
    fast = {"policy": f"{RAMMING}:{policy}", "alice.speed_mps": 15, "jammer.speed_mps": 15}
    scenario = load_scenario(name, settings, fast)
    flown = roll_out(scenario, load_policy(scenario), Draws.of(0, 0, 100))
    assert flown.landing.landed.all() and not flown.fence_breaches.any()
    assert flown.min_separation_m.min() >= 3


def test_a_slow_airframe_in_wind_keeps_out_of_the_fires():
    wind = {"wind": {"speed_mps": 9, "gust_mps": 0.7}}
    settings = {"airframe.lag_s": 2, "slot_s": 20, "slots": 20, "arrivals.per_slot": 0.1}
    summary = api.simulate("wildfire", episodes=5, settings=settings | {"faults": [wind]}).summary
    assert (summary.fence_breaches, summary.crashes) == (0, 0)


@needs_gazebo
@pytest.mark.parametrize(("name", "settings"), [("dual_uav", DOWNWIND), ("wildfire", SPARES)])
def test_batteries_end_a_simulation_as_they_end_its_flight(name, settings):
    simulated, flown = (run(name, settings=settings).summary for run in (api.simulate, api.fly))
    assert flown.status == "failed" and flown.scored_slots == simulated.scored_slots
    assert flown.mean_score == pytest.approx(simulated.mean_score, abs=0.03)
    assert departures(flown).keys() == flown.energy.keys()
    for vehicle, (text, time_s) in departures(flown).items():
        assert text == "return: its battery is low"
        assert departures(simulated)[vehicle] == (text, pytest.approx(time_s, abs=2))
        left = flown.energy[vehicle].battery_left
        assert (
            left == pytest.approx(simulated.energy[vehicle].battery_left, abs=0.02) and left > 0.15
        )


@needs_gazebo
def test_an_airframe_with_little_thrust_keeps_its_height():
    settings = WEAK | {"site": "flat", "slots": 25, "policy": f"{RAMMING}:Swerve"}
    assert api.fly("dual_uav", settings=settings, out="run").summary.status == "complete"
    truth = recorded("run", "/truth/alice/odom")[round(summary_of("run")["mission_start_s"] * 10) :]
    assert all(abs(message.pose.pose.position.z - 15) < 0.5 for message in truth[:250])


@needs_gazebo
def test_a_battery_that_empties_in_the_air_is_a_crash_and_fails_the_flight():
    fault = "faults=[{weak_battery: {vehicle: jammer, share: 0}, start_s: 5}]"
    options = "dual_uav", "--set", "slots=10", "--set", fault
    flown, simulated = (cli(run, *options, "--out", run) for run in ("fly", "simulate"))
    assert (flown.returncode, simulated.returncode) == (1, 0)
    assert "jammer crashed: its battery emptied in the air" in flown.stderr
    for run, done in (("fly", flown), ("simulate", simulated)):
        assert summary_of(run)["crashes"] == 1 and "1 crash" in done.stdout
        assert [use["landed"] for use in summary_of(run)["energy"].values()] == [True, False]
    assert recorded("fly", "/truth/jammer/odom")[-1].pose.pose.position.z < 11


@needs_gazebo
def test_a_gale_that_blows_a_vehicle_into_a_wall_is_a_crash():
    gale = {"wind": {"speed_mps": 40, "from_deg": 270}, "start_s": 2}
    settings = {"slots": 30, "alice.height_m": 6, "faults": [gale], "airframe.drag_ratio": 2}
    settings["policy"] = "silent"
    settings["airframe.battery_wh"] = 20  # Jammer is blown about until it is empty.
    for run in (api.simulate, api.fly):
        summary = run("dual_uav", settings=settings).summary
        crashes = [event.text for event in summary.events if event.level == "error"]
        assert "crashed: it hit an obstacle" in crashes and summary.crashes == len(crashes)
    assert summary.status == "failed"
