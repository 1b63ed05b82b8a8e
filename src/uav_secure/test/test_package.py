"""What `colcon test` runs: the package, as it was built, is whole and flies."""

import json
import subprocess
from pathlib import Path

import pytest

packages = pytest.importorskip("ament_index_python")


def test_the_launch_files_are_installed():
    share = Path(packages.get_package_share_directory("uav_secure"))
    installed = {file.name for file in (share / "launch").iterdir()}
    assert {"dual_uav.launch.py", "wildfire.launch.py"} <= installed


def test_the_command_that_ros2_run_finds_flies_a_shipped_policy(tmp_path):
    command = Path(packages.get_package_prefix("uav_secure")) / "lib/uav_secure/uav-secure"
    options = "--vehicles=kinematic", "--set=slots=5", f"--out={tmp_path}"
    subprocess.run([command, "fly", "dual_uav", *options], check=True, timeout=600)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["scored_slots"] == 5 and summary["mean_secrecy"] > 0
