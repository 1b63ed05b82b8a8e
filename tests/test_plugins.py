import os
import subprocess
import sys

import pytest
from support import ROOT, cli, needs, needs_ros, summary_of

from uav_secure import api, plugins
from uav_secure.errors import BadInput
from uav_secure.learning.policy_file import PolicyFile

EXAMPLES = ROOT / "examples"
SHORT = {"slots": 10}
MARKING = """
import pathlib
from uav_secure.missions.secrecy.baselines import Silent
pathlib.Path("ran").touch()
"""


@pytest.fixture(autouse=True)
def nothing_named_yet(monkeypatch):
    monkeypatch.setenv(plugins.ALLOWED, "")


def fly(policy):
    options = "--vehicles", "kinematic", "--set", "slots=30", "--out", "flight"
    flown = cli("fly", "dual_uav", "--policy", policy, *options)
    assert flown.returncode == 0, flown.stderr
    simulated = api.simulate("dual_uav", policy=policy, settings={"slots": 30})
    assert summary_of("flight")["mean_secrecy"] == pytest.approx(
        simulated.summary.mean_score, rel=0.1
    )
    return summary_of("flight")["mean_secrecy"]


@needs_ros
def test_the_ten_line_policy_flies():
    assert fly(f"{EXAMPLES}/own_policy.py:Escort") > 3


@needs_ros
@needs("stable_baselines3")
def test_stable_baselines3_trains_on_our_environment_and_the_result_flies():
    subprocess.run([sys.executable, EXAMPLES / "train_sb3.py", "ppo.safetensors"], check=True)
    assert fly("ppo.safetensors") > 3


def test_the_example_channel_changes_the_score_and_the_planner_plans_on_it():
    settings = {"slots": 120, "channel.model": f"{EXAMPLES}/own_channel.py:two_slope"}
    usual = api.simulate("dual_uav", policy="greedy", settings={"slots": 120}).summary.mean_score
    greedy, planner = api.compare(
        "dual_uav", ["greedy", "planner"], episodes=1, settings=settings
    ).standings
    assert abs(greedy.score.mean - usual) > 0.5
    assert planner.lead.mean >= 0


def test_the_example_reward_changes_what_is_learned():
    def learned(settings):
        training = api.train("dual_uav", algo="q-learning", rounds=1, settings=SHORT | settings)
        return PolicyFile.load(training.policy).description.weights_sha256

    assert learned({"reward": f"{EXAMPLES}/own_reward.py:thrifty"}) != learned({})


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("policy: mine.py:Silent", "simulate"),
        ("policy: mine:Silent", "compare"),
        ("policy: mine:Silent", "sweep"),
        ("channel: {model: 'mine.py:Silent'}", "simulate"),
        ("reward: mine.py:Silent", "train"),
    ],
)
def test_a_scenario_file_alone_runs_no_code(tmp_path, line, command):
    (tmp_path / "mine.py").write_text(MARKING)
    (tmp_path / "theirs.yaml").write_text(f"extends: dual_uav\n{line}\n")
    with pytest.raises(BadInput, match="a file alone may not"):
        getattr(api, command)("theirs.yaml")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "theirs.yaml"]


def test_a_scenario_file_may_name_a_registered_entry_point(tmp_path):
    (tmp_path / "site/mine-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/mine.py").write_text(MARKING)
    (tmp_path / "site/mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    points = "[uav_secure.policies]\nhush = mine:Silent\n"
    (tmp_path / "site/mine-1.dist-info/entry_points.txt").write_text(points)
    (tmp_path / "theirs.yaml").write_text("extends: dual_uav\nslots: 5\npolicy: hush\n")
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    finished = cli("simulate", "theirs.yaml", env=os.environ | {"PYTHONPATH": path})
    assert finished.returncode == 0, finished.stderr
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def make(:", "could not be loaded: SyntaxError"),
        ("other = 1", "has no attribute 'make'"),
        ("make = lambda scenario: lambda view: 1 / 0", "first slot: ZeroDivisionError"),
        ("make = lambda scenario: lambda view: None", "must return .*Commands, not NoneType"),
        ("make = lambda scenario: lambda view: Commands([0, 0], [0, 0])", "velocities shaped"),
    ],
)
def test_a_broken_policy_is_refused_before_any_work(tmp_path, body, message):
    preamble = "from uav_secure.missions.secrecy.simulator import Commands\n"
    (tmp_path / "broken.py").write_text(preamble + body)
    with pytest.raises(BadInput, match=message):
        api.simulate("dual_uav", policy="broken.py:make")
    assert not (tmp_path / "runs").exists()
