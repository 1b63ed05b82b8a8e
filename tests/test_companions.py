"""A ground station and two companion computers, each in a network namespace of its own."""

import os
import shutil
import subprocess
import sys
import uuid

import pytest
from support import (
    events_of,
    needs_ros,
    phases_of,
    recorded,
    set_options,
    summary_of,
    wait_for,
    wait_for_event,
)

pytest.importorskip("mavsdk")
from px4_desk import FIELD, PADS

pytestmark = [
    needs_ros,
    pytest.mark.skipif(
        os.geteuid() or not shutil.which("ip"), reason="network namespaces need root and iproute2"
    ),
]
START = """
import time, rclpy
from std_srvs.srv import Trigger
rclpy.init()
node = rclpy.create_node("operator")
start = node.create_client(Trigger, "/mission/start")
start.wait_for_service()
while True:
    answer = start.call_async(Trigger.Request())
    rclpy.spin_until_future_complete(node, answer, timeout_sec=2)
    if answer.done() and answer.result().success:
        break
    time.sleep(0.2)
"""


class Lan:
    """Three computers on a switch, with no way out."""

    def __init__(self):
        self._prefix, self.computers = f"uav-{uuid.uuid4().hex[:8]}", ("switch", "ground", *PADS)

    def ip(self, computer, words):
        subprocess.run(["ip", "-n", f"{self._prefix}-{computer}", *words.split()], check=True)

    def on(self, computer):
        return "ip", "netns", "exec", f"{self._prefix}-{computer}"

    def __enter__(self):
        for computer in self.computers:
            subprocess.run(["ip", "netns", "add", f"{self._prefix}-{computer}"], check=True)
        self.ip("switch", "link add name hub up type bridge")
        for number, computer in enumerate(self.computers[1:], 1):
            self.ip(
                computer,
                f"link add eth0 type veth peer name {computer} netns {self._prefix}-switch",
            )
            self.ip("switch", f"link set dev {computer} master hub up")
            for words in (
                "link set lo up",
                f"address add 10.9.0.{number}/24 dev eth0",
                "link set eth0 up",
            ):
                self.ip(computer, words)
        return self

    def __exit__(self, *_):
        for computer in self.computers:
            subprocess.run(["ip", "netns", "delete", f"{self._prefix}-{computer}"])


@pytest.fixture
def lan():
    with Lan() as network:
        yield network


def fly(programs, lan, computer, *options, **settings):
    command = "uav-secure", "fly", "dual_uav", *set_options(FIELD | settings), "--out", computer
    return programs.start(*lan.on(computer), *command, *options)


def test_a_vehicle_that_is_cut_off_comes_home_by_itself_and_the_other_flies_on(px4, programs, lan):
    ground = fly(programs, lan, "ground", "--remote", "alice,jammer", slots=12)
    companions = [
        fly(programs, lan, name, "--uav", name, "--autopilot", "sih", slots=12) for name in PADS
    ]
    wait_for_event("ground", "mission", "call /mission/start", ground)
    programs.start(*lan.on("ground"), sys.executable, "-c", START)
    wait_for_event("ground", "mission", "running", ground)
    wait_for(lambda: "mission" in phases_of("ground", "jammer"), "Jammer to join the mission")
    lan.ip("switch", "link set dev jammer nomaster")
    wait_for_event("ground", "jammer", "no word from its guard", ground)
    wait_for_event("jammer", "jammer", "return: its link to mission control is lost", companions[1])
    lan.ip("switch", "link set dev jammer master hub")
    for program in (*companions, ground):
        assert program.wait(300) == 0, program.output()

    assert phases_of("jammer", "jammer")[-4:] == ["hold", "return", "land", "landed"]
    assert "it is heard again" in events_of("ground", "jammer")
    at = recorded("jammer", "/jammer/odom")[-1].pose.pose.position
    assert (at.x, at.y) == pytest.approx(PADS["jammer"], abs=1)
    assert "return" in events_of("ground", "alice") and summary_of("ground")["scored_slots"] == 12
    assert not recorded("ground", "/jammer/tx_power")[-1].transmitting


def test_a_companion_with_another_scenario_is_never_armed(px4, programs, lan):
    ground = fly(programs, lan, "ground", "--remote", "alice,jammer")
    companion = fly(programs, lan, "alice", "--uav", "alice", "--autopilot", "sih", separation_m=4)
    assert companion.wait(120) == 1 and "flies another scenario" in companion.output()
    ground.terminate()
    assert ground.wait(60) == 130 and not phases_of("alice", "alice")
