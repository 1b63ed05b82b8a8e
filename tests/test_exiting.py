import subprocess
import sys
from pathlib import Path

from support import cli, needs_ros

from uav_secure.core.exiting import keep_until_exit

# The command, with its last DDS participant's destruction made as bad as it can be.
NEVER_LEAVES_DDS = """
import sys, time, rclpy.node
from uav_secure.cli.main import main
alive, make, destroy = set(), rclpy.node.Node.__init__, rclpy.node.Node.destroy_node
def made(node, *arguments, **options):
    make(node, *arguments, **options)
    alive.add(id(node))
def destroyed(node):
    alive.remove(id(node))
    destroy(node) if alive else time.sleep(1000)
rclpy.node.Node.__init__, rclpy.node.Node.destroy_node = made, destroyed
main()
"""
NEVER_CLOSES_ITS_LOG = """
from uav_secure.missions.secrecy.baselines import Silent
log = open("log.txt", "w")
def make(scenario):
    log.write("made")
    return Silent(scenario)
"""


@needs_ros
def test_a_flight_ends_even_if_destroying_its_participant_would_hang():
    flight = "fly", "dual_uav", "--vehicles=kinematic", "--set", "slots=2", "--out", "run"
    command = sys.executable, "-c", NEVER_LEAVES_DDS, *flight
    assert "report.html" in subprocess.check_output(command, text=True, timeout=120)


def test_a_users_own_program_keeps_nothing():
    made = []
    keep_until_exit(lambda: made.append("kept"))
    assert not made


def test_a_file_that_a_plug_in_leaves_open_is_written_out():
    Path("mine.py").write_text(NEVER_CLOSES_ITS_LOG)
    assert cli("simulate", "dual_uav", "--policy=mine.py:make", "--set=slots=2").returncode == 0
    assert "made" in Path("log.txt").read_text()
