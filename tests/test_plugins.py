import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs, needs_ros, summary_of

from uav_secure import api, plugins
from uav_secure.core.errors import BadInput
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.runs.slots import read_slots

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


RELAY = {"mission": f"{EXAMPLES}/relay.py:MISSION"}
# It flies east for its first five calls and then west, and keeps all that it is given.
REMEMBERING = """
import numpy as np
from uav_secure.missions.secrecy.simulator import Commands
told, seen = [], []
def make(scenario):
    told.append(scenario)
    calls = iter(range(10**6))
    def policy(view):
        seen.append(view)
        view.positions[:], view.bob[:], view.eves.present[:] = 0, 0, False
        return Commands(np.array([[2.0 if next(calls) < 5 else -2.0, 0, 0], [0, 0, 0]]), [10, 0])
    return policy
"""


def test_the_third_mission_is_short_and_a_file_alone_does_not_load_it():
    assert len((EXAMPLES / "relay.py").read_text().splitlines()) < 200
    with pytest.raises(BadInput, match="a file alone may not"):
        api.simulate(EXAMPLES / "relay.yaml")


def test_the_third_mission_simulates_trains_and_reports():
    relay = EXAMPLES / "relay.yaml"
    policy = api.train(relay, settings=RELAY).policy
    scores = {
        name: api.simulate(relay, policy=name, episodes=50, settings=RELAY).summary.mean_score
        for name in ("hover", "midpoint", str(policy))
    }
    assert scores["hover"] < scores["midpoint"] < scores[str(policy)]
    page = api.report(api.simulate(relay, settings=RELAY).folder).read_text()
    assert "Relay between two stations" in page and "hover" in page


@pytest.mark.parametrize("policy", ["planner", "ceiling"])
def test_a_part_that_a_mission_lacks_is_refused_by_name(policy):
    with pytest.raises(BadInput, match=f"the relay mission has no {policy}"):
        api.compare(EXAMPLES / "relay.yaml", ["hover", policy], settings=RELAY)


@needs_ros
def test_the_third_mission_flies_as_it_simulates():
    options = "--set", f"mission={RELAY['mission']}", "--vehicles", "kinematic", "--out", "flight"
    flown = cli("fly", EXAMPLES / "relay.yaml", *options)
    assert flown.returncode == 0, flown.stderr
    simulated = api.simulate(EXAMPLES / "relay.yaml", settings=RELAY).summary.mean_score
    assert summary_of("flight")["mean_rate"] == pytest.approx(simulated, rel=0.02)


def test_a_plug_in_can_neither_learn_nor_change_the_truth():
    Path("spy.py").write_text(REMEMBERING)
    faults = [{"eve": {"at": [281, 251]}}, {"eve_error": {"error_m": 20}}]
    settings = {"slots": 5, "seed": 7, "faults": faults}
    table = read_slots(api.simulate("dual_uav", policy="spy.py:make", settings=settings).folder)
    assert (table["bob_x"] == 280).all() and (table["eve4_x"] == 281).all()
    assert table["alice_x"].min() > 249
    kept = plugins.load("policies", "spy.py:make").__globals__
    assert kept["told"] and all(not (s.faults or s.eves or s.seed == 7) for s in kept["told"])
    for eves in (view.eves.positions[0] for view in kept["seen"]):
        assert len(eves) == 4 and eves[1, 0] != 280


@needs_ros
def test_a_policy_that_remembers_flies_as_it_simulates():
    Path("spy.py").write_text(REMEMBERING)
    lossy = "slots=16", "faults=[{messages: {loss: 1}, start_s: 1, duration_s: 2}]"
    options = "--set", lossy[0], "--set", lossy[1], "--vehicles", "kinematic", "--out", "flight"
    flown = cli("fly", "dual_uav", "--policy", "spy.py:make", *options)
    assert flown.returncode == 0, flown.stderr
    simulated = read_slots(api.simulate("dual_uav", policy="spy.py:make", settings=lossy).folder)
    assert read_slots(Path("flight"))["alice_x"] == pytest.approx(simulated["alice_x"], abs=0.7)


def test_the_third_mission_is_compared_on_workers():
    hover, midpoint = api.compare(EXAMPLES / "relay.yaml", workers=2, settings=RELAY).standings
    assert midpoint.score.mean > hover.score.mean
