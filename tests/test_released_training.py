"""What release 0.1.0 stored still opens, and gives the results that it gave.

The archive was written by that release. Each training in it is there as it was when interrupted after
the first of two rounds, and again when finished. To keep it small they had the settings of `shrunk`.
"""

import csv
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from uav_secure import api
from uav_secure.commands import train
from uav_secure.core.errors import BadInput
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import load_scenario
from uav_secure.missions.algorithms import algorithm_named
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores

TRAININGS = [
    ("dual_uav", "ddqn"),
    ("wildfire", "actor-critic"),
    ("dual_uav_paper", "paper-ddqn"),
    ("dual_uav_paper", "paper-dqn-no-target"),
    ("wildfire_paper", "paper-dqn"),
    ("wildfire_paper", "paper-actor-critic"),
    ("wildfire_paper", "q-learning"),
]


@pytest.fixture(autouse=True)
def unpacked(tmp_path):
    with tarfile.open(Path(__file__).parent / "data/released/training.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")


def shrunk(*arguments):
    name, settings = algorithm_named(*arguments)
    interval = settings.target_update_interval and 5
    settings = replace(settings, net_arch=(16,), target_update_interval=interval, batch_size=32)
    if settings.family == "mission":
        return name, replace(settings, buffer_size=200, n_envs=4, n_steps=12)
    return name, replace(settings, buffer_size=20)


def scores_in(folder):
    with Path(folder, "curve.csv").open() as file:
        return [[float(row["training_score"]), float(row["score"])] for row in csv.DictReader(file)]


def weights_in(folder):
    weights = PolicyFile.load(Path(folder, "policy.safetensors")).weights
    return np.concatenate([layer.ravel() for layers in weights.values() for layer in layers])


@pytest.mark.parametrize(("name", "algo"), TRAININGS)
def test_a_stored_policy_scores_what_it_did(name, algo):
    settings = {"slots": 12, "policy": f"{algo}/finished", "episode": train.FIRST_CURVE_EPISODE}
    scenario = load_scenario(name, settings)
    scores = episode_scores(scenario, load_policy(scenario), 100 if "wildfire" in name else 32)
    assert scores.mean() == pytest.approx(scores_in(f"{algo}/finished")[-1][1], rel=1e-6)


@pytest.mark.parametrize(("name", "algo"), TRAININGS)
def test_a_stored_checkpoint_resumes_to_the_same_weights(monkeypatch, name, algo):
    monkeypatch.setattr(train, "algorithm_named", shrunk)
    resumed, finished = f"{algo}/interrupted", f"{algo}/finished"
    assert np.abs(weights_in(resumed) - weights_in(finished)).max() > 1e-3
    api.train(name, algo=algo, rounds=2, settings={"slots": 12}, out=resumed, resume=True)
    # Adam takes a whole step on a gradient that is only rounding, and that differs between processors.
    assert np.mean(np.abs(weights_in(resumed) - weights_in(finished)) > 2e-5) < 0.003
    np.testing.assert_allclose(scores_in(resumed), scores_in(finished), rtol=1e-6)


def test_a_stored_training_of_the_site_policy_resumes_to_the_same_weights(monkeypatch):
    monkeypatch.setattr(train, "algorithm_named", shrunk)
    resumed, finished = "site/interrupted", "site/finished"
    assert np.abs(weights_in(resumed) - weights_in(finished)).max() > 1e-3
    settings = {"slots": 12, "channel.model": "site"}
    api.train("dual_uav", rounds=2, settings=settings, out=resumed, resume=True)
    np.testing.assert_allclose(weights_in(resumed), weights_in(finished), atol=2e-5)
    np.testing.assert_allclose(scores_in(resumed), scores_in(finished), rtol=1e-6)


def test_a_stored_training_resumes_on_its_own_scenario_if_the_shipped_one_has_changed(monkeypatch):
    monkeypatch.setattr(train, "algorithm_named", shrunk)
    folder, options = "drill/interrupted", {"rounds": 2, "resume": True}
    first = weights_in(folder)
    with pytest.raises(BadInput, match=r"as it was then, which is .*interrupted/scenario\.yaml"):
        api.train("dual_uav_drill", settings={"slots": 12}, out=folder, **options)
    assert len(api.train(f"{folder}/scenario.yaml", out=folder, **options).curve) == 2
    assert 1e-3 < np.abs(weights_in(folder) - first).max() < 0.1


def test_a_stored_sweep_resumes_to_the_same_table():
    table = Path("sweep/sweep.csv").read_text()
    for lost in ("sweep.csv", "trials/0000/result.npz"):
        Path("sweep", lost).unlink()
    vary, options = {"algo": ["q-learning", "paper-ddqn"]}, {"rounds": 1, "episodes": 1, "seeds": 1}
    with pytest.raises(BadInput, match="differs from when it began"):
        api.sweep("dual_uav", vary, settings={"slots": 6}, out="sweep", resume=True, **options)
    api.sweep(
        "dual_uav", vary, settings={"slots": 5}, workers=1, out="sweep", resume=True, **options
    )
    assert Path("sweep/sweep.csv").read_text() == table


def test_a_stored_reproduction_resumes_to_the_same_tables():
    tables = {path: path.read_text() for path in Path("reproduction").glob("*.csv")}
    for path in tables:
        path.unlink()
    api.reproduce("wildfire", quick=True, workers=1, out="reproduction", resume=True)
    assert len(tables) == 8 and tables == {path: path.read_text() for path in tables}
