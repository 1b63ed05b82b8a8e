"""Killed processes, full disks and folders that cannot be written."""

import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import cli, needs_gazebo, needs_ros, recorded, summary_of, wait_for_slots

from uav_secure.runs.slots import read_slots

ENDLESS = "--set", "slots=100000", "--set", "airframe.battery_wh=null"


@needs_ros
@needs_gazebo
def test_report_recovers_a_flight_that_was_killed_outright(programs):
    flight = programs.start(
        "uav-secure", "fly", "dual_uav", *ENDLESS, "--speed", 20, "--out", "run"
    )
    wait_for_slots("run", 3)
    assert cli("report", "run").returncode == 0
    assert not Path("run/flight.mcap.cut").exists()  # A live flight's recording is left alone.
    flight.kill()
    assert not programs.kill_survivors()
    summary = summary_of("run")
    assert (summary["status"], cli("report", "run").returncode) == ("failed", 0)
    scores = [message.secrecy for message in recorded("run", "/channel/secrecy")]
    assert len(scores) >= summary["scored_slots"] >= 3
    assert read_slots(Path("run"))["secrecy"][:3] == pytest.approx(scores[:3], abs=1e-6)
    assert "cut off" in Path("run/report.html").read_text()


def with_room_for(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.mark.parametrize(
    "command",
    [
        ("simulate", "dual_uav", "--episodes", 50),
        pytest.param(("fly", "dual_uav", *ENDLESS, "--vehicles", "kinematic"), marks=needs_ros),
    ],
)
def test_a_disk_that_fills_ends_the_run_with_the_cause(command):
    done = cli(*command, "--out", "run", preexec_fn=with_room_for(1_000_000))
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert summary_of("run")["status"] == "failed"
    assert cli("report", "run").returncode == 0


@pytest.mark.parametrize(
    "command", ["simulate", "train", "rehearse", pytest.param("fly", marks=needs_ros)]
)
def test_a_folder_that_cannot_be_written_is_refused(command):
    done = cli(command, "dual_uav", "--out", "/sys/run")  # Not even root may write there.
    assert done.returncode == 2
    assert "choose another with --out" in done.stderr


def test_two_runs_that_race_for_a_folder_do_not_share_it():
    command = "uav-secure", "simulate", "dual_uav", "--set", "slots=5", "--out", "run"
    runs = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(run.wait(120) for run in runs) == [0, 2]
    assert summary_of("run")["scored_slots"] == 5
