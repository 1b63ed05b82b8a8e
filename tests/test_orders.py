"""The operator's services, called over ROS."""

from pathlib import Path

import numpy as np
from support import events_of, needs_ros, recorded, summary_of, wait_for_event, wait_for_slots

from uav_secure.runs.slots import read_slots

pytestmark = needs_ros
ENDLESS = "--set", "slots=100000", "--set", "airframe.battery_wh=null"


def test_start_hold_resume_land_and_return(programs, domain, operator):
    options = "--vehicles", "kinematic", "--wait", "--speed", 30, "--domain", domain, "--out", "run"
    flight = programs.start("uav-secure", "fly", "dual_uav", *ENDLESS, *options)
    asked = wait_for_event("run", "mission", "call /mission/start", flight)
    assert "alice: grounded" in operator.call("hold").message and not events_of("run", "alice")
    assert operator.call("start").success
    wait_for_slots("run")
    assert not operator.call("start").success and not operator.call("resume").success
    assert "did you mean 'alice'" in operator.call("hold", "alise").message

    assert operator.call("hold", "alice").message == "hold: alice"
    held = wait_for_event("run", "alice", "hold: the operator ordered it", flight)
    assert held["time_s"] - wait_for_event("run", "operator", "hold")["time_s"] < 0.11
    wait_for_slots("run", summary_of("run")["scored_slots"] + 10)
    assert operator.call("resume").message == "resume: alice"
    wait_for_slots("run", summary_of("run")["scored_slots"] + 30)
    assert operator.call("land", "jammer").success
    wait_for_event("run", "jammer", "landed", flight)
    assert operator.call("return").message == "return: alice"

    assert flight.wait(120) == 1 and "left the mission" in summary_of("run")["reason"]
    phases = [text.partition(":")[0] for text in events_of("run", "alice")]
    assert phases[3:] == ["mission", "hold", "mission", "return", "land", "landed"]
    assert asked["time_s"] < wait_for_event("run", "alice", "takeoff")["time_s"]
    slot = int(held["time_s"] - summary_of("run")["mission_start_s"]) + 2
    assert np.isnan(read_slots(Path("run"))["alice_dbm"][slot : slot + 5]).all()
    assert not recorded("run", "/alice/tx_power")[round(10 * held["time_s"]) + 1].transmitting
    assert "land: jammer" in Path("run/report.html").read_text()
