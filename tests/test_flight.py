"""Whole flights of the node graph, composed in one process."""

import os
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import cli, events_of, needs_gazebo, needs_ros, recorded, summary_of, wait_for_slots

from uav_secure import api
from uav_secure.nodes.graph import Flight
from uav_secure.runs.slots import read_slots

pytestmark = needs_ros
SHORT = "--set", "slots=20"
ENDLESS = "--set", "slots=100000", "--set", "airframe.battery_wh=null"
# One worker runs the tests that read `flown`, so that it is flown once.
one_flight = pytest.mark.xdist_group("flown")


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flight") / "run"
    result = cli("fly", "dual_uav", "--out", folder)
    assert result.returncode == 0, result.stderr
    assert f"Report: {folder}/report.html" in result.stdout and "ROS_DOMAIN_ID=" in result.stdout
    return folder


@needs_gazebo
@one_flight
def test_gazebo_flight_scores_what_the_simulator_does(flown):
    summary = summary_of(flown)
    assert (summary["status"], summary["scored_slots"], summary["fence_breaches"]) == (
        "complete",
        400,
        0,
    )
    assert summary["mean_secrecy"] == pytest.approx(
        api.simulate("dual_uav").summary.mean_score, rel=0.03
    )
    assert summary["min_separation_m"] >= 3


@needs_gazebo
@one_flight
def test_vehicles_take_off_tilt_to_move_and_land(flown):
    assert events_of(flown, "jammer") == [
        "takeoff",
        "transit",
        "ready",
        "mission",
        "return",
        "land",
        "landed",
    ]
    poses = [message.pose.pose for message in recorded(flown, "/truth/jammer/odom")]
    heights = [pose.position.z for pose in poses]
    assert heights[0] < 0.1 and heights[-1] < 0.2 and max(heights) == pytest.approx(20, abs=0.5)
    assert max(abs(pose.orientation.x) for pose in poses) > 0.1


@needs_gazebo
@one_flight
def test_scores_come_from_the_flown_positions(flown):
    start_s = summary_of(flown)["mission_start_s"]
    odometry = recorded(flown, "/truth/alice/odom")[round(start_s * 10) + 10 :: 10][:400]
    flown_x = [message.pose.pose.position.x for message in odometry]
    np.testing.assert_allclose(read_slots(flown)["alice_x"], flown_x, atol=1e-6)


@needs_gazebo
@one_flight
def test_every_topic_is_recorded_and_readable_by_another_reader(flown):
    from rosbags.highlevel import AnyReader

    with AnyReader([flown / "flight.mcap"]) as reader:
        counts = {connection.topic: connection.msgcount for connection in reader.connections}
    assert set(counts) == set(Flight.load(flown).topics)
    silent = {topic.rpartition("/")[2] for topic, count in counts.items() if not count}
    assert silent == {"link_measured", "corrections"}  # No radio was measured.
    assert counts["/alice/cmd_vel"] >= counts["/clock"] - 2 > 4000
    secrecy = [message.secrecy for message in recorded(flown, "/channel/secrecy")]
    np.testing.assert_allclose(secrecy, read_slots(flown)["secrecy"], atol=1e-6)
    link = recorded(flown, "/channel/links")[-1].links[0]
    assert (link.transmitter, link.receiver) == ("alice", "bob") and link.sinr_db > 20
    assert {m.ns for m in recorded(flown, "/markers")[-1].markers} >= {"alice", "bob", "eve3"}
    assert {s.name for s in recorded(flown, "/diagnostics")[-1].status} == {
        "clock",
        "alice",
        "jammer",
    }


@needs_gazebo
def test_two_flights_at_once_repeat_each_other_exactly(programs):
    options = "fly", "dual_uav", *SHORT, "--set", "random_layout={}", "--seed", 4, "--out"
    flights = [programs.start("uav-secure", *options, name) for name in "ab"]
    assert [flight.wait(120) for flight in flights] == [0, 0]
    assert Path("a/slots.csv").read_bytes() == Path("b/slots.csv").read_bytes()


@pytest.mark.parametrize("policy", ["loud", "silent", "greedy"])
def test_baselines_fly_kinematically_as_they_simulate(policy):
    options = {"policy": policy, "settings": {"slots": 20}}
    flight = api.fly("dual_uav", vehicles="kinematic", **options).summary
    assert flight.mean_score == pytest.approx(
        api.simulate("dual_uav", **options).summary.mean_score, rel=0.01
    )


def test_the_paper_scenario_flies():
    assert (
        api.fly("dual_uav_paper", vehicles="kinematic", settings={"slots": 5}).summary.status
        == "complete"
    )


def test_a_dead_agent_holds_then_returns_while_the_other_carries_on(monkeypatch):
    from uav_secure.nodes.secrecy.agent import SecrecyAgent

    decide = SecrecyAgent.decide

    def crash(self, now_ns, state):
        if self.spec.name == "jammer" and state.slot == 5:
            raise ZeroDivisionError("a bug")
        decide(self, now_ns, state)

    monkeypatch.setattr(SecrecyAgent, "decide", crash)
    run = api.fly("dual_uav", vehicles="kinematic", settings={"slots": 30})
    events = events_of(run.folder, "jammer")
    assert "its agent died: ZeroDivisionError" in events[4]
    assert events[5:] == [
        "hold: its agent is silent",
        "return: its agent is silent",
        "land",
        "landed",
    ]
    table = read_slots(run.folder)
    assert run.summary.status == "complete" and np.isnan(table["jammer_dbm"][5:]).all()
    assert (table["alice_dbm"] == 10).all()


def test_the_death_of_any_other_node_ends_the_run(monkeypatch):
    from uav_secure.nodes.secrecy.channel import SecrecyChannel

    monkeypatch.setattr(SecrecyChannel, "score", lambda *_: 1 / 0)
    summary = api.fly("dual_uav", vehicles="kinematic").summary
    assert summary.status == "failed" and summary.reason.startswith("channel: ZeroDivisionError")


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
@needs_gazebo
def test_a_signal_ends_the_run_and_keeps_what_was_recorded(programs, signum):
    flight = programs.start("uav-secure", "fly", "dual_uav", *ENDLESS, "--out", "run")
    wait_for_slots("run")
    os.killpg(flight.pid, signum)
    assert flight.wait(60) == 130
    assert summary_of("run")["status"] == "interrupted" and Path("run/report.html").exists()
    assert len(recorded("run", "/channel/secrecy")) == summary_of("run")["scored_slots"]


@pytest.mark.parametrize("signum", [signal.SIGKILL, signal.SIGSTOP])
@needs_gazebo
def test_the_death_or_hang_of_gazebo_fails_the_run(programs, signum):
    flight = programs.start("uav-secure", "fly", "dual_uav", *ENDLESS, "--out", "run")
    wait_for_slots("run")
    programs.running("gazebo.physics")[0].send_signal(signum)
    assert flight.wait(60) == 1
    assert "Gazebo" in summary_of("run")["reason"] and "Traceback" not in flight.output()
    assert recorded("run", "/clock")


@needs_gazebo
def test_nothing_listens_beyond_loopback(programs):
    flight = programs.start("uav-secure", "fly", "dual_uav", *ENDLESS, "--out", "run")
    wait_for_slots("run")
    sockets = psutil.Process(flight.pid).net_connections("inet")
    flight.terminate()
    flight.wait(60)
    assert sockets and {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
