"""The product away from its checkout."""

import filecmp
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, cli, needs_gazebo

from uav_secure.commands.support import installs
from uav_secure.core import shipped

PACKAGE = ROOT / "src/uav_secure/uav_secure"


def files_under(folder):
    return {
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_wheel_holds_the_whole_package_with_its_scenarios_sites_and_policies():
    left_out = shutil.ignore_patterns(".*", "__pycache__", "runs_*", "build", "*.egg-info")
    for part in ("src", "config", "worlds", "launch"):
        shutil.copytree(ROOT / part, f"copy/{part}", symlinks=True, ignore=left_out)
    for part in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / part, "copy")
    build = (
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "./copy",
    )
    subprocess.run(build, check=True)
    held = set(zipfile.ZipFile(next(Path().glob("*.whl"))).namelist())
    wanted = {f"uav_secure/{name}" for name in files_under(PACKAGE)}
    wanted |= {
        f"uav_secure/data/{part}/{name}"
        for part in ("config", "worlds")
        for name in files_under(ROOT / part)
    }
    assert wanted <= held


def test_the_shipped_worlds_are_what_the_generator_makes():
    subprocess.run([sys.executable, "-m", "uav_secure.sites.generate", "worlds"], check=True)
    names = files_under(Path("worlds"))
    assert names == files_under(ROOT / "worlds")
    assert filecmp.cmpfiles("worlds", ROOT / "worlds", names, shallow=False)[1] == []


@needs_gazebo
@pytest.mark.parametrize("name", ["urban", "forest"])
def test_a_shipped_world_runs_in_plain_gazebo(programs, name):
    world = next(shipped.sites()[name].glob("*.sdf"))
    server = programs.start(
        "gz",
        "sim",
        "-s",
        "-r",
        "-v",
        1,
        "--iterations",
        5,
        world,
        GZ_IP="127.0.0.1",
        GZ_PARTITION=f"test-{name}",
    )
    assert server.wait(120) == 0
    assert "rror" not in server.output()


@needs_gazebo
def test_doctor_names_what_is_missing_and_the_remedy(monkeypatch):
    monkeypatch.delenv("PX4_BIN", raising=False)
    Path("hidden").mkdir()
    Path("hidden/osmium.py").write_text("raise ImportError('no osmium here')")
    monkeypatch.setenv("PYTHONPATH", "hidden", prepend=":")
    done = cli("doctor")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    at = lines.index("missing site import: osmium")
    assert lines[at + 1 : at + 3] == [
        "ImportError: no osmium here",
        f"remedy: {installs.remedies().python.format('[sites]')}",
    ]
    assert {"ok fly in Gazebo: Gazebo's physics", "missing PX4 SITL: PX4_BIN"} <= set(lines)
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("prefix", "distro", "jazzy", "words"),
    [
        ("/checkout/.workspace/env", "jazzy", ".", "delete .workspace/"),
        ("/venv", "jazzy", ".", "apt install ros-jazzy-gz-sim-vendor, for 0.0.13 or later"),
        ("/venv", "", ".", "/setup.bash"),
        ("/venv", "humble", "nowhere", "through ./run"),
    ],
)
def test_the_remedy_fits_the_install(monkeypatch, prefix, distro, jazzy, words):
    monkeypatch.setattr(sys, "prefix", prefix)
    monkeypatch.setattr(installs, "JAZZY", Path(jazzy))
    monkeypatch.setenv("ROS_DISTRO", distro)
    assert words in installs.remedies().gazebo


def test_the_manifest_asks_for_the_versions_that_doctor_names():
    manifest = (ROOT / "src/uav_secure/package.xml").read_text()
    assert f'version_gte="{installs.LEAST_RCLPY}">rclpy<' in manifest
    assert f'version_gte="{installs.LEAST_GZ_SIM_VENDOR}">gz_sim_vendor<' in manifest
