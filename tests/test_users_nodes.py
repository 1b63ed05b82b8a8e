"""A user's own agent, against the guard."""

import sys
from pathlib import Path

import numpy as np
from support import events_of, needs_ros, recorded, summary_of, wait_for, wait_for_event

from uav_secure.nodes.network import dds_environment
from uav_secure.runs.slots import read_slots

pytestmark = needs_ros

# It shouts all the time, and after the mission's third slot it asks for velocities in its own frame.
LOUD_JAMMER = """
import rclpy
from geometry_msgs.msg import TwistStamped
from uav_secure_msgs.msg import MissionState, TxPower
rclpy.init()
node = rclpy.create_node("my_jammer")
velocity = node.create_publisher(TwistStamped, "/jammer/cmd_vel", 10)
power = node.create_publisher(TxPower, "/jammer/tx_power", 10)

def speak(state):
    twist = TwistStamped()
    twist.header.frame_id = "jammer/base_link" if state.slot >= 3 else "map"
    velocity.publish(twist)
    power.publish(TxPower(transmitting=True, power_dbm=40.0))

node.create_subscription(MissionState, "/mission/state", speak, 10)
rclpy.spin(node)
"""


def test_the_guard_waits_for_a_users_node_and_owns_its_radio(programs, domain):
    options = "--set", "slots=12", "--vehicles", "kinematic", "--external", "jammer", "--speed", 3
    flight = programs.start(
        "uav-secure", "fly", "dual_uav", *options, "--domain", domain, "--out", "run"
    )
    wait_for(
        lambda: "jammer: it waits on the ground for your node jammer" in flight.output(), "its word"
    )
    wait_for(lambda: (summary_of("run")["flown_s"] or 0) > 3, "three seconds")
    assert "takeoff" not in events_of("run", "alice") + events_of("run", "jammer")
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    agent = programs.start(sys.executable, "-c", LOUD_JAMMER, **environment)
    assert flight.wait(180) == 0, flight.output()
    agent.kill()

    began_s = summary_of("run")["mission_start_s"]
    held_s = wait_for_event("run", "jammer", "hold: its agent's cmd_vel is not in the frame")[
        "time_s"
    ]
    sent = [message for message in recorded("run", "/jammer/tx_power_safe") if message.transmitting]
    times_s = [message.header.stamp.sec + message.header.stamp.nanosec / 1e9 for message in sent]
    assert {message.power_dbm for message in sent} == {20}
    assert began_s - 0.01 < min(times_s) and max(times_s) < held_s
    powers_dbm = read_slots(Path("run"))["jammer_dbm"]
    assert np.nanmax(powers_dbm[:3]) == 20 and np.isnan(powers_dbm[5:]).all()
