"""The wildfire mission through the node graph."""

import numpy as np
import pytest
from support import (
    SMALL_FIRE,
    cli,
    events_of,
    needs_gazebo,
    needs_ros,
    recorded,
    set_options,
    stop_all,
    summary_of,
    wait_for,
    wait_for_slots,
)

from uav_secure import api
from uav_secure.flight.frames import yaw_of

pytestmark = needs_ros
TWO_IN_TURN = "fires=[{at: [800, 1250], slots: 4}, {at: [1750, 1250], start_slot: 4}]"


def options(*settings):
    return [word for setting in settings for word in ("--set", setting)]


@needs_gazebo
def test_flown_streams_score_as_simulated_and_cameras_face_their_fire():
    settings = TWO_IN_TURN, "max_fires=1", "slots=30"
    done = cli("fly", "wildfire", *options(*settings), "--out", "flown")
    assert done.returncode == 0 and "Warning" not in done.stdout + done.stderr, done.stderr
    api.simulate("wildfire", settings=settings, out="simulated")
    flown = summary_of("flown")
    assert flown["mean_qoe"] == pytest.approx(summary_of("simulated")["mean_qoe"], abs=0.1)
    assert flown["min_separation_m"] >= 5
    assert flown["fence_breaches"] == 0
    assert "fire 0 is out" in events_of("flown", "fires")

    table = np.genfromtxt("flown/slots.csv", delimiter=",", names=True)
    assert table["streaming_ues"][[0, 5, -1]].tolist() == [4, 0, 4]
    pose = recorded("flown", "/truth/ue0/odom")[
        round(flown["mission_start_s"] * 10) + 30 * 50
    ].pose.pose
    turned = pose.orientation
    bearing = np.arctan2(1250 - pose.position.y, 1750 - pose.position.x)
    assert np.cos(yaw_of((turned.w, turned.x, turned.y, turned.z)) - bearing) > 0.95


def test_a_ue_whose_agent_dies_returns_while_the_rest_stream(programs, domain):
    settings = set_options(SMALL_FIRE | {"bs.height_m": 15, "slots": 8})
    nodes = programs.start_nodes(
        domain, "wildfire", *settings, "--vehicles", "kinematic", "--out", "run"
    )
    wait_for_slots("run", 1)
    nodes["ue2"].kill()
    wait_for(lambda: summary_of("run")["status"] == "complete", "the landing", timeout=240)
    stop_all(nodes.values())
    table = np.genfromtxt("run/slots.csv", delimiter=",", names=True)
    assert table["streaming_ues"][[0, -1]].tolist() == [4, 3]
    assert np.isnan(table["ue2_fire"][-1])
    assert events_of("run", "ue2")[-1] == "landed"
