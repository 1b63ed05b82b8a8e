"""The same graph with a process for each node, started by hand and by upstream's `ros2 launch`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import (
    events_of,
    needs,
    needs_gazebo,
    needs_launch,
    needs_ros,
    recorded,
    stop_all,
    summary_of,
    wait_for,
    wait_for_event,
    wait_for_slots,
)

from uav_secure import api
from uav_secure.nodes.network import dds_environment
from uav_secure.runs.slots import read_slots

pytestmark = needs_ros
LAUNCH = "ros2", "launch", "uav_secure", "dual_uav.launch.py", "out:=run"

# A user's own agent: plain rclpy, default QoS, no stamps, and far too fast.
MISTAKEN_SENSOR = """
import time
import rclpy
from uav_secure_msgs.msg import Eve, Eves
rclpy.init()
reports, eve = rclpy.create_node("eves").create_publisher(Eves, "/eves", 10), Eve()
eve.position.x, eve.position.y = 20.0, 150.0
while True:
    reports.publish(Eves(eves=[eve]))
    time.sleep(0.01)
"""
RECKLESS_ALICE = """
import rclpy
from geometry_msgs.msg import TwistStamped
from uav_secure_msgs.msg import TxPower
rclpy.init()
node = rclpy.create_node("my_alice")
velocity = node.create_publisher(TwistStamped, "/alice/cmd_vel", 10)
power = node.create_publisher(TxPower, "/alice/tx_power", 10)
west = TwistStamped()
west.twist.linear.x = -50.0
def send():
    velocity.publish(west)
    power.publish(TxPower(transmitting=True, power_dbm=60.0))
node.create_timer(0.01, send)
rclpy.spin(node)
"""

TWO_MISSIONS = """
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace, SetParameter
from ros2launch.api import get_share_file_path_from_package as find
ours = find(package_name="uav_secure", file_name="dual_uav.launch.py")
def mission(pushed, out, **more):
    given = {"vehicles": "kinematic", "set": "slots=4", "out": out, **more}
    include = IncludeLaunchDescription(ours, launch_arguments=given.items())
    return GroupAction([PushRosNamespace(pushed), SetParameter("speed", 20.0), include])
def generate_launch_description():
    blue = mission("site", "blue", namespace="blue", wait="true")
    return LaunchDescription([mission("red", "red"), blue])
"""


@needs_gazebo
def test_a_process_a_node_flies_what_the_composed_graph_does(programs, domain):
    nodes = programs.start_nodes(domain, "dual_uav", "--set", "slots=30", "--out", "run")
    assert nodes["recorder"].wait(180) == 0, nodes["recorder"].output()
    stop_all(nodes.values())
    composed = api.fly("dual_uav", settings={"slots": 30}).summary
    assert summary_of("run")["mean_secrecy"] == pytest.approx(composed.mean_score, rel=1e-3)


def test_a_killed_agent_holds_then_returns(programs, domain):
    options = "--set", "slots=60", "--vehicles", "kinematic", "--speed", 15, "--out", "run"
    nodes = programs.start_nodes(domain, "dual_uav", *options)
    wait_for_slots("run")
    nodes["alice"].kill()
    assert nodes["recorder"].wait(180) == 0
    stop_all(nodes.values())
    assert events_of("run", "alice")[4:] == [
        "hold: its agent is silent",
        "return: its agent is silent",
        "land",
        "landed",
    ]
    assert read_slots(Path("run"))["secrecy"][-1] == 0


def test_a_users_reports_of_the_eves_are_believed_and_not_scored(programs, domain):
    options = "--set", "slots=12", "--policy", "loud", "--vehicles", "kinematic"
    options += "--external", "eves", "--speed", 5, "--domain", domain, "--out", "run"
    flight = programs.start("uav-secure", "fly", "dual_uav", *options)
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    sensor = programs.start(sys.executable, "-c", MISTAKEN_SENSOR, **environment)
    assert flight.wait(180) == 0, flight.output()
    sensor.kill()
    table = read_slots(Path("run"))
    assert table["jammer_x"][-1] < 140  # It made for the report, which is west of its start.
    assert (table["eve1_x"] == 280).all() and (table["eve3_x"] == 366.6).all()


def test_a_users_own_agent_is_guarded(programs, domain):
    options = "--set", "slots=12", "--set", "alice.start=[10,210]", "--vehicles", "kinematic"
    options += "--external", "alice", "--speed", 5, "--domain", domain, "--out", "run"
    flight = programs.start("uav-secure", "fly", "dual_uav", *options)
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    agent = programs.start(sys.executable, "-c", RECKLESS_ALICE, **environment)
    assert flight.wait(180) == 0, flight.output()
    agent.kill()
    table = read_slots(Path("run"))
    assert 0 < table["alice_x"].min() < 1 and np.abs(np.diff(table["alice_x"])).max() <= 2.001
    assert np.nanmax(table["alice_dbm"]) == 10


@needs_launch
@needs_gazebo
def test_ros2_launch_flies_and_a_second_terminal_can_listen(programs, domain):
    launch = programs.start(*LAUNCH, "set:=slots=100", "speed:=8", ROS_DOMAIN_ID=str(domain))
    wait_for_slots("run")
    echo = (
        "ros2",
        "topic",
        "echo",
        "--no-daemon",
        "--once",
        "/channel/secrecy",
        "uav_secure_msgs/msg/Secrecy",
    )
    environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
    assert "bob_rate" in subprocess.check_output(echo, env=environment, text=True, timeout=60)
    assert launch.wait(180) == 0
    assert summary_of("run")["status"] == "complete" and "Mean secrecy" in launch.output()


@needs_launch
@pytest.mark.parametrize(
    ("composed", "victim", "status"),
    [
        ("auto", "ctrl-c", "interrupted"),
        ("false", "ctrl-c", "interrupted"),
        ("false", "sigterm", "interrupted"),
        ("false", "run eves", "failed"),
        ("auto", "gazebo.physics", "failed"),
    ],
)
@needs_gazebo
def test_ros2_launch_ends_whole(programs, domain, composed, victim, status):
    launch = programs.start(*LAUNCH, "speed:=5", f"composed:={composed}", ROS_DOMAIN_ID=str(domain))
    wait_for_slots("run")
    assert (len(programs.running("uav-secure node")) == 1) == (composed == "auto")
    if victim == "ctrl-c":
        os.killpg(launch.pid, signal.SIGINT)
    elif victim == "sigterm":
        launch.terminate()
    else:
        programs.running(victim)[0].kill()
    code = launch.wait(60)
    assert not programs.kill_survivors()
    assert summary_of("run")["status"] == status and recorded("run", "/clock")
    assert status != "failed" or code == 1
    assert victim != "ctrl-c" or "[ERROR]" not in launch.output()


@needs_launch
@pytest.mark.parametrize("moment", ["uav-secure plan", "uav-secure node"])
def test_ctrl_c_while_ros2_launch_starts_is_no_error(programs, domain, moment):
    launch = programs.start(*LAUNCH, "vehicles:=kinematic", ROS_DOMAIN_ID=str(domain))
    process = wait_for(lambda: programs.running(moment), moment)[0]
    wait_for(lambda: any("numpy" in part.path for part in process.memory_maps()), "its imports")
    os.killpg(launch.pid, signal.SIGINT)
    assert launch.wait(60) == 0 and "[ERROR]" not in launch.output(), launch.output()


@needs_launch
def test_a_users_launch_file_flies_two_missions_to_their_ends(programs, domain):
    Path("two.launch.py").write_text(TWO_MISSIONS)
    launch = programs.start("ros2", "launch", "two.launch.py", ROS_DOMAIN_ID=str(domain))
    wait_for_event("blue", "mission", "call /mission/start", launch)
    wait_for(lambda: summary_of("red")["status"] == "complete", "the first to end")

    def ros2(*words):
        environment = os.environ | dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
        return subprocess.check_output(["ros2", *words], env=environment, text=True, timeout=120)

    patiently = "--no-daemon", "--spin-time=3"
    assert "20.0" in ros2("param", "get", *patiently, "/site/blue/world", "speed")
    assert "successful" in ros2("param", "set", *patiently, "/site/blue/world", "speed", "50")
    ros2("service", "call", "/site/blue/mission/start", "std_srvs/srv/Trigger")
    assert launch.wait(120) == 0 and summary_of("blue")["status"] == "complete"
    assert "[site.blue.alice_guard]: alice: landed" in launch.output()
    assert events_of("blue", "operator")[0] == "set world's speed from 1 to 20"


@needs_launch
@needs_gazebo
def test_ros2_launch_fails_when_a_node_dies_before_the_recorder_is_up(programs, domain):
    launch = programs.start(*LAUNCH, "composed:=false", ROS_DOMAIN_ID=str(domain))
    wait_for(lambda: programs.running("run eves"), "the nodes")[0].kill()
    assert launch.wait(60) == 1
    assert not programs.kill_survivors()
    assert summary_of("run")["status"] == "failed"


@needs_launch
def test_ros2_run_finds_the_command():
    assert "rehearse" in subprocess.check_output(
        ("ros2", "run", "uav_secure", "uav-secure", "--help"), text=True
    )


@needs_launch
@needs_gazebo
def test_ros2_launch_refuses_a_bad_scenario_before_starting_anything(programs):
    launch = programs.start(*LAUNCH, "set:=slot=3")
    assert launch.wait(60) != 0
    assert "did you mean 'slots'" in launch.output() and not Path("run").exists()


@needs_launch
@needs_gazebo
def test_ros2_launch_flies_px4_once_the_operator_starts_it(px4, programs, domain):
    options = "vehicles:=px4", "wait:=true", "speed:=max", "set:=slots=3"
    launch = programs.start(*LAUNCH, *options, ROS_DOMAIN_ID=str(domain))
    wait_for_event("run", "mission", "call /mission/start", launch)
    environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
    start = "ros2", "service", "call", "/mission/start", "std_srvs/srv/Trigger"
    assert "success=True" in subprocess.check_output(start, env=environment, text=True, timeout=120)
    assert launch.wait(300) == 0 and summary_of("run")["status"] == "complete"


@needs("ros2bag")
def test_ros2_bag_play_gives_the_site_to_a_subscriber_who_comes_late(programs, domain):
    api.fly("dual_uav", vehicles="kinematic", settings={"slots": 3}, out="run")
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    play = "ros2", "bag", "play", "run/flight.mcap", "--rate=0.1", "--disable-keyboard-controls"
    player = programs.start(*play, **environment)

    def first(topic, type_name, *qos):
        echo = "ros2", "topic", "echo", "--no-daemon", "--once", *qos, topic, type_name
        return subprocess.check_output(echo, env=os.environ | environment, text=True, timeout=60)

    try:
        assert "alice/base_link" in first("/alice/odom", "nav_msgs/msg/Odometry")
        # As RViz subscribes to it.
        latched = "--qos-durability=transient_local", "--qos-reliability=reliable"
        assert "buildings" in first("/markers/site", "visualization_msgs/msg/MarkerArray", *latched)
    finally:
        player.kill()
