"""A policy file is refused outside what it was trained for, with the command that would fit."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from uav_secure import api
from uav_secure.core import shipped
from uav_secure.core.errors import BadInput
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import load_scenario
from uav_secure.policies import load_policy

QUIET = "channel.noise_dbm=-120"


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("dual_uav", [QUIET], "trained for -105 to -91 and the scenario has -120"),
        ("dual_uav", ["channel.frequency_hz=9e8"], "frequency_hz"),
        ("dual_uav", ["slot_s=10", "jammer.speed_mps=15"], "at most 15 and the scenario has 20"),
        ("dual_uav", ["channel.environment=high_rise"], "urban or dense_urban"),
        ("wildfire", ["channel.rician_k=0"], "rician_k: the policy was trained for 7 to 100"),
        ("wildfire", ["channel.rician_k=null"], "the scenario has null"),
    ],
)
def test_a_shipped_policy_is_refused_where_it_would_collapse(name, settings, said):
    with pytest.raises(BadInput, match=said) as refusal:
        api.simulate(name, settings=settings, out="run")
    words = shlex.split(str(refusal.value).split("`")[1])
    assert words[:3] == ["uav-secure", "train", name] and words[4:-2:2] == settings
    assert not Path("run").exists()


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
