"""Faults through the node graph, against the same ones in the batched simulator."""

import numpy as np
import pytest
from support import cli, events_of, needs_gazebo, needs_ros, recorded, summary_of

from uav_secure import api
from uav_secure.runs.slots import read_slots

pytestmark = needs_ros


def flown_and_simulated(tmp_path, name, vehicles, *settings, status=0):
    options = [word for setting in settings for word in ("--set", setting)]
    done = cli("fly", name, *options, "--vehicles", vehicles, "--out", "flown")
    assert done.returncode == status, done.stderr
    api.simulate(name, settings=settings, out="simulated")
    return read_slots(tmp_path / "flown"), read_slots(tmp_path / "simulated")


@needs_gazebo
def test_wind_pushes_a_gazebo_vehicle_as_the_simulator_predicts(tmp_path):
    # With every message lost, Alice asks only to stand still.
    faults = "faults=[{wind: {speed_mps: 11, from_deg: 180}, start_s: 10}, {messages: {loss: 1}}]"
    settings = faults, "slots=40", "airframe.mass_kg=0.5", "airframe.lag_s=1.5"
    flown, simulated = flown_and_simulated(tmp_path, "dual_uav", "gazebo", *settings)
    blown_m = [table["alice_y"][-1] - table["alice_y"][9] for table in (flown, simulated)]
    assert blown_m[0] > 1.5 and np.ptp(flown["alice_y"][30:]) < 0.01  # Its autopilot has learnt it.
    assert blown_m[0] == pytest.approx(blown_m[1], rel=0.1)
    turned = recorded("flown", "/truth/alice/odom")[
        round(summary_of("flown")["mission_start_s"] * 10) + 300
    ]
    assert turned.pose.pose.orientation.x > 0.02  # It leans into the wind.


def test_secrecy_faults_act_alike_and_reach_the_after_action_report(tmp_path):
    faults = (
        "faults=[{gps: {error_m: 2}}, {messages: {loss: 0.3, delay_s: 0.4}}, {eve_error: {error_m: 9}},"
        " {name: spy, eve: {at: [285, 250]}, start_s: 20, duration_s: 5},"
        " {failure: {vehicle: jammer}, start_s: 10}, {weak_battery: {vehicle: alice, share: 0.6}}]"
    )
    flown, simulated = flown_and_simulated(
        tmp_path, "dual_uav", "kinematic", faults, "slots=30", "policy=loud"
    )
    assert list(flown) == list(simulated)
    for column in ("jammer_dbm", "alice_dbm", "eve4_x"):
        assert flown[column] == pytest.approx(simulated[column], nan_ok=True)
    assert flown["alice_x"] == pytest.approx(simulated["alice_x"], abs=1)
    assert flown["secrecy"].mean() == pytest.approx(simulated["secrecy"].mean(), rel=0.05)
    assert {len(message.eves) for message in recorded("flown", "/eves")} == {4}
    truth, estimate = (recorded("flown", f"{prefix}/traffic")[-1] for prefix in ("/truth", ""))
    assert np.abs(truth.positions_m - estimate.positions_m).max() > 0.5

    assert "return: its payload has failed" in events_of("flown", "jammer")
    assert {"spy begins", "spy ends"} <= set(events_of("flown", "faults"))
    energy = summary_of("flown")["energy"]["alice"]
    assert energy["battery_left"] == pytest.approx(0.6 - energy["used_wh"] / 100, abs=0.002)
    page = (tmp_path / "flown" / "report.html").read_text()
    for part in ("Requirements", "missed", "Timeline", "Energy", "Planned against flown"):
        assert part in page


def test_wildfire_faults_act_alike(tmp_path):
    faults = (
        "faults=[{messages: {loss: 0.4}}, {failure: {vehicle: ue1}, start_s: 15},"
        " {clear_airspace: , start_s: 45}]"
    )
    settings = faults, "fires=[{at: [800, 1250]}]", "max_fires=1", "slots=12"
    flown, simulated = flown_and_simulated(tmp_path, "wildfire", "kinematic", *settings, status=1)
    assert flown["streaming_ues"].tolist() == [4] * 3 + [3] * 6
    assert simulated["streaming_ues"].tolist() == [4] * 3 + [3] * 6 + [0] * 3
    assert flown["qoe"].mean() == pytest.approx(simulated["qoe"][:9].mean(), abs=0.1)
    assert "return: the airspace must be cleared" in events_of("flown", "bs")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--autopilot", "alice=udpin://127.0.0.1:14540"), "never played on real aircraft"),
        (("--autopilot", "sih"), "gps cannot be played"),
    ],
)
def test_faults_that_cannot_be_played_are_refused(options, message):
    done = cli("fly", "dual_uav", "--set", "faults=[{gps: {error_m: 1}}]", *options)
    assert done.returncode == 2
    assert message in done.stderr
