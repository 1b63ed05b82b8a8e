"""The scenario files, shipped policies and imported sites of release 0.1.0 still work."""

import tarfile
from pathlib import Path

import pytest

from uav_secure import api
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores

RELEASED = Path(__file__).parent / "data" / "released"


@pytest.fixture
def scenarios(tmp_path):
    with tarfile.open(RELEASED / "scenarios.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "scenarios"


def test_every_scenario_file_opens_as_a_users_own_and_its_policy_fits(scenarios):
    files = list(scenarios.iterdir())
    assert len(files) == 7
    for file in files:
        assert callable(load_policy(api.load_scenario(file)))


@pytest.mark.parametrize(
    ("name", "episodes", "score"),
    [
        ("dual_uav", 1, 8.733067),
        ("dual_uav_paper", 1, 8.589364),
        ("wildfire", 1, 1.084138),
        ("wildfire_paper", 20, 1.419705),
    ],
)
def test_a_shipped_policy_scores_what_it_did(scenarios, name, episodes, score):
    scenario = api.load_scenario(scenarios / f"{name}.yaml")
    scores = episode_scores(scenario, load_policy(scenario), episodes)
    assert scores.mean() == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize("name", ["scenario.yaml", "wildfire.yaml"])
def test_an_imported_site_is_simulated_with_its_own_scenarios(name):
    summary = api.simulate(RELEASED / "site" / name, settings={"slots": 20}).summary
    assert summary.mean_score > 0 and summary.crashes == 0
