"""Flights with the PX4 that the product starts itself."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import (
    cli,
    needs,
    needs_gazebo,
    needs_ros,
    phases_of,
    recorded,
    set_options,
    summary_of,
    wait_for_event,
    wait_for_slots,
)

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.runs.slots import read_slots

pytestmark = [needs_ros, needs("mavsdk")]
WHOLE_FLIGHT = ["takeoff", "transit", "ready", "mission", "return", "land", "landed"]
SHORT = {"site": "flat", "alice.height_m": 5, "jammer.height_m": 6, "slots": 8, "policy": "greedy"}
PLACED = {"origin": {"latitude_deg": 47.4, "longitude_deg": 8.5, "altitude_m": 450}}


@pytest.mark.parametrize(
    "how",
    [pytest.param(["--vehicles=px4"], marks=needs_gazebo), ["--autopilot=sih", "--speed=1"]],
    ids=["bridge", "sih"],
)
def test_the_mission_flies_lands_and_disarms(px4, programs, how):
    flight = programs.start(
        "uav-secure", "fly", "dual_uav", *how, *set_options(SHORT), "--out", "my run"
    )
    assert flight.wait(300) == 0, flight.output()
    summary, run = summary_of("my run"), Path("my run")
    simulated = read_slots(api.simulate("dual_uav", settings=SHORT).folder)["secrecy"]
    flown = read_slots(run)["secrecy"]
    # Off lockstep a busy machine causes brief holds, in which the radios are silent.
    held = "--autopilot=sih" in how and "hold" in phases_of(run, "alice") + phases_of(run, "jammer")
    assert flown.max() > 0 if held else flown.mean() >= 0.95 * simulated.mean()
    assert (
        summary["fence_breaches"] == 0
        and "is modelled from the flown" in (run / "report.html").read_text()
    )
    for name, pad in (("alice", (250, 250)), ("jammer", (150, 150))):
        assert [p for p in dict.fromkeys(phases_of(run, name)) if p != "hold"] == WHOLE_FLIGHT
        assert recorded(run, f"/{name}/autopilot")[-1].control == "disarmed"
        assert next((run / "ulog" / name).rglob("*.ulg")).read_bytes().startswith(b"ULog")
        for topic in (f"/{name}/odom", f"/truth/{name}/odom"):
            at = recorded(run, topic)[-1].pose.pose.position
            # GPS drifts, and has moved on since the pad was measured.
            np.testing.assert_allclose([at.x, at.y, at.z], [*pad, 0], atol=2.5)


@needs_gazebo
def test_a_gps_fault_misleads_px4_and_the_first_ctrl_c_brings_it_home(px4, programs):
    faults = [{"gps": {"error_m": 2, "vertical_m": 0, "vehicle": "alice"}}]
    settings = set_options(SHORT | {"slots": 500, "faults": faults, "seed": 5})
    flight = programs.start(
        "uav-secure", "fly", "dual_uav", "--vehicles=px4", *settings, "--out=run"
    )
    wait_for_slots("run", 6)
    os.killpg(flight.pid, signal.SIGINT)
    assert flight.wait(300) == 130 and "A second Ctrl-C" in flight.output(), flight.output()
    for name in ("alice", "jammer"):
        assert phases_of("run", name)[-3:] == ["return", "land", "landed"]

    def by_tick(topic, field):
        stamped = ((m.header.stamp, getattr(m, field)) for m in recorded("run", topic))
        return {(stamp.sec, stamp.nanosec): values for stamp, values in stamped}

    believed, true = (by_tick(topic, "positions_m") for topic in ("/traffic", "/truth/traffic"))
    faults_m = by_tick("/faults", "gps_error_m")
    ticks = sorted(believed.keys() & true.keys() & faults_m.keys())[-200:]
    misled_m = np.array([believed[tick] - true[tick] for tick in ticks]).reshape(-1, 2, 3)
    fault_m = np.array([faults_m[tick][:2] for tick in ticks])
    # The two share most of their drift, so the difference of their errors is Alice's fault.
    unexplained_m = misled_m[:, 0, :2] - misled_m[:, 1, :2] - fault_m
    assert np.linalg.norm(unexplained_m) < 0.5 * np.linalg.norm(fault_m)
    assert max(m.horizontal_error_m for m in recorded("run", "/jammer/autopilot")[-100:]) < 1


def test_the_bridges_receivers_drift_slowly_together_and_own_up_to_a_fault():
    from uav_secure.vehicles.px4.sensors import Drift

    pairs = np.array([[Drift(seed, index).errors_m for index in (0, 1)] for seed in range(500)])
    np.testing.assert_allclose(pairs[:, 0].std(axis=0), [0.7, 0.7, 1.0, 0.5], rtol=0.1)
    assert np.corrcoef(pairs[:, :, 0].T)[0, 1] == pytest.approx(0.8, abs=0.05)
    drift, track = Drift(0, 0), []
    for _ in range(3000):
        drift.step(np.zeros(3))
        track.append(drift.errors_m)
    assert np.abs(np.diff(track, axis=0)).max() < 0.2 and np.ptp(track, axis=0).min() > 0.5
    assert drift.claimed_m == pytest.approx((0.7, 1.0))
    for _ in range(500):
        drift.step(np.array([2.0, 2.0, 0.0]))
    assert drift.claimed_m == pytest.approx((2.1, 1.0), abs=0.05)


@needs_gazebo
def test_px4_is_off_the_network_a_ground_station_can_watch_and_its_death_ends_the_run(
    px4, programs
):
    from pymavlink.dialects.v20 import common as mavlink

    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        station.settimeout(120)
        options = "--qgc", f"127.0.0.1:{station.getsockname()[1]}", "--wait", "--out", "run"
        flight = programs.start("uav-secure", "fly", "dual_uav", *options)
        parser, placed = mavlink.MAVLink(None), set()
        while len(placed) < 2:
            messages = parser.parse_buffer(station.recv(65536)) or ()
            placed |= {m.get_srcSystem() for m in messages if m.get_type() == "GLOBAL_POSITION_INT"}
    wait_for_event("run", "mission", "call /mission/start", flight)
    autopilots = [
        child for child in psutil.Process(flight.pid).children() if "-w" in child.cmdline()
    ]
    networks = {
        Path(f"/proc/{pid}/ns/net").readlink() for pid in (flight.pid, *(a.pid for a in autopilots))
    }
    assert len(autopilots) == 2
    assert len(networks) == 3 or "listens on every interface" in flight.output()
    autopilots[0].kill()
    assert flight.wait(60) == 1 and "PX4 died" in summary_of("run")["reason"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vehicles": "px4"}, "PX4_BIN is not set"),
        ({"autopilots": ["alise=sih"]}, "did you mean 'alice'"),
        ({"autopilots": ["alice=14540"]}, "use sitl, sih, udpin"),
        ({"autopilots": ["udpin://127.0.0.1:14540"]}, "alice and jammer are both at"),
        ({"autopilots": ["sih"], "vehicles": "kinematic"}, "is for PX4"),
        ({"autopilots": ["sih"], "speed": "max"}, "cannot wait for us"),
        ({"autopilots": ["alice=udpin://127.0.0.1:14540"]}, "needs the site's place on Earth"),
        ({"autopilots": ["alice=udpin://127.0.0.1:14540"], "speed": 2}, "on the wall clock"),
        ({"uav": "alice", "settings": PLACED}, "has no Gazebo"),
        ({"remote": ["bob"]}, "no vehicle 'bob'"),
        ({"qgc": "14550"}, "use HOST:PORT"),
    ],
)
def test_a_flight_that_cannot_work_is_refused_before_anything_starts(monkeypatch, options, words):
    monkeypatch.delenv("PX4_BIN", raising=False)
    with pytest.raises(BadInput, match=words):
        api.fly("dual_uav", out="run", **options)
    assert not Path("run").exists()


def test_a_parameter_for_our_own_px4_must_be_a_number(monkeypatch):
    monkeypatch.setenv("PX4_PARAM_MPC_XY_VEL_MAX", "15 m/s")
    with pytest.raises(BadInput, match="PX4_PARAM_MPC_XY_VEL_MAX: got '15 m/s'"):
        api.fly("dual_uav", vehicles="px4", out="run")


def test_a_missing_binary_is_named(monkeypatch):
    monkeypatch.setenv("PX4_BIN", "no/px4")
    result = cli("fly", "dual_uav", "--vehicles", "px4")
    assert result.returncode == 2 and "no/px4 is no program" in result.stderr


def test_a_busy_port_is_named(px4, programs):
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        address = f"udpin://127.0.0.1:{other.getsockname()[1]}"
        options = f"--autopilot=alice=sih,jammer={address}", *set_options(PLACED), "--out", "run"
        flight = programs.start("uav-secure", "fly", "dual_uav", *options)
        assert flight.wait(120) == 1
    assert f"{address} cannot be opened: it is busy" in flight.output()
