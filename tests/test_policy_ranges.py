"""A policy file is refused outside what it was trained for, with the command that would fit."""

import shlex
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from test_fitted_scenarios import write_scenario

from uav_secure import api
from uav_secure.core import shipped
from uav_secure.core.errors import BadInput
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import load_scenario
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores

QUIET = "channel.noise_dbm=-120"


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("dual_uav", [QUIET], "trained for -105 to -91 and the scenario has -120"),
        ("dual_uav", ["channel.frequency_hz=9e8"], "frequency_hz"),
        ("dual_uav", ["slot_s=10", "jammer.speed_mps=15"], "at most 15 and the scenario has 20"),
        ("dual_uav", ["channel.environment=high_rise"], "urban or dense_urban"),
        (
            "dual_uav",
            ["alice.height_m=110"],
            "alice.height_m: the policy was trained for 10 to 105",
        ),
        ("dual_uav", ["alice.height_m=8"], "trained for 10 to 105 and the scenario has 8"),
        ("dual_uav", ["ceiling_m=200", "jammer.height_m=150"], "jammer.height_m: .* 5 to 120"),
        ("dual_uav", ["site=hills"], "terrain: the policy was trained for none"),
        ("jammer_ring", ["ceiling_m=400", "alice.height_m=300"], "alice.height_m"),
        ("wildfire", ["channel.rician_k=0"], "rician_k: the policy was trained for 7 to 100"),
        (
            "wildfire",
            ["channel.path_loss=power_law", "channel.exponent=3.5"],
            "its loss over 500 m",
        ),
        ("wildfire", ["channel.rician_k=null"], "the scenario has null"),
    ],
)
def test_a_shipped_policy_is_refused_where_it_would_collapse(name, settings, said):
    with pytest.raises(BadInput, match=said) as refusal:
        api.simulate(name, settings=settings, out="run")
    words = shlex.split(str(refusal.value).split("`")[1])
    assert words[:3] == ["uav-secure", "train", name] and words[4:-2:2] == settings
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "edge",
    [
        *(f"alice.height_m={height_m}" for height_m in (10, 105)),
        *(f"jammer.height_m={height_m}" for height_m in (5, 119)),
        *(f"channel.noise_dbm={noise_dbm}" for noise_dbm in (-105, -91)),
        "slot_s=7.5",
    ],
)
def test_the_blind_policy_beats_no_jamming_at_each_edge_of_its_ranges(edge):
    for layout in ("null", "{}"):
        keys = [edge, f"random_layout={layout}"]
        scenarios = (load_scenario("dual_uav", keys, {"policy": p}) for p in ("dual_uav", "silent"))
        ours, silent = (episode_scores(each, load_policy(each), 16).mean() for each in scenarios)
        assert ours > silent


@pytest.mark.parametrize("name", ["dual_uav", "wildfire"])
def test_a_policy_that_learned_a_models_gains_is_refused_on_a_fit(name):
    with pytest.raises(BadInput, match=r"channel.measured: .* `uav-secure train plans/mine.yaml"):
        api.simulate(write_scenario(name), policy=name)


def test_the_team_policy_works_on_a_fit():
    keys = {"slots": 40, "alice.speed_mps": 10, "jammer.speed_mps": 10}
    scenarios = (
        load_scenario(write_scenario("dual_uav"), keys, {"policy": p}) for p in ("team", "greedy")
    )
    ours, greedy = (episode_scores(each, load_policy(each), 20).mean() for each in scenarios)
    assert ours > 0.95 * greedy > 0


def test_a_users_channel_that_is_far_from_the_trained_one_is_refused():
    Path("mine.py").write_text("def loss(one, other, channel):\n    return 40.0\n")
    with pytest.raises(BadInput, match=r"channel: its loss .* the scenario has -3"):
        api.simulate("dual_uav", settings=["channel.model=mine.py:loss"])


@pytest.mark.parametrize(
    ("run", "added"),
    [
        (partial(api.sweep, vary={"channel.noise_dbm": [-97, -120]}), [QUIET]),
        (partial(api.sweep, vary={"policy": ["greedy", "dual_uav_paper"], "slot_s": [1]}), None),
        (api.site_coverage, None),
    ],
)
def test_every_command_names_the_users_scenario_in_a_refusal(run, added):
    settings = {"hidden_eves": None, "bob": (280, 251)} | ({} if added else {"alice.height_m": 110})
    with pytest.raises(BadInput) as refusal:
        run("dual_uav", settings=settings)
    words = shlex.split(str(refusal.value).split("`")[1])
    assert words[2] == "dual_uav" and set(added or ()) <= set(words)
    assert load_scenario("dual_uav", words[4:-2:2]).bob == (280, 251)


@pytest.mark.parametrize("name", sorted(shipped.scenarios()))
def test_each_shipped_scenario_fits_its_policy_without_a_warning(name, caplog):
    load_policy(load_scenario(name))
    assert not caplog.records


def test_the_suggested_training_fits_and_its_file_states_so(caplog):
    settings = [QUIET, "slots=5"]
    trained = api.train("dual_uav", algo="q-learning", rounds=1, settings=settings, out="fitted")
    shutil.copy(trained.policy, "alone.safetensors")
    load_policy(load_scenario("dual_uav", [QUIET, "policy=alone.safetensors"]))
    with pytest.raises(BadInput, match="trained for -128 to -114 and the scenario has -97"):
        load_policy(load_scenario("dual_uav", ["policy=alone.safetensors"]))

    file = PolicyFile.load(trained.policy)
    silent = replace(file, description=file.description.model_copy(update={"trained_for": None}))
    for path in (trained.policy, Path("alone.safetensors")):
        silent.save(path)
    with pytest.raises(BadInput, match="trained for -128 to -114"):
        load_policy(load_scenario("dual_uav", ["policy=fitted"]))
    load_policy(load_scenario("dual_uav", ["policy=alone.safetensors"]))
    assert "does not say what it was trained for" in caplog.text
