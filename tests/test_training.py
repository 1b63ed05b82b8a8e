import csv
import itertools
import json

import numpy as np
import pytest
import safetensors.numpy
from support import cli
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from uav_secure import api, rollout
from uav_secure.core import shipped
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.learning.network import BestChoice, Head, Network
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import load_scenario
from uav_secure.missions.algorithms import algorithm_named, algorithms, training_loop
from uav_secure.missions.controls import contract_of, policy_of
from uav_secure.policies import load_policy

SHORT = {"slots": 12}
PAPERS = ["q-learning", "paper-dqn", "paper-dqn-no-target", "paper-ddqn", "paper-actor-critic"]


def checksum(training):
    return PolicyFile.load(training.policy).description.weights_sha256


@pytest.mark.parametrize("scenario", ["dual_uav", "wildfire"])
def test_both_missions_offer_every_algorithm(scenario):
    names = {"ddqn", "dqn", "dqn-no-target", "actor-critic", *PAPERS}
    assert set(algorithms(load_scenario(scenario))) == names


def scores_before_and_after_training(scenario, algo, rounds):
    loop = training_loop(scenario, algorithm_named(scenario, algo, rounds)[1])

    def score():
        choose = BestChoice(contract_of(scenario, "mission").networks, loop.weights())
        return rollout.episode_scores(scenario, policy_of(scenario, "mission", choose), 40).mean()

    untrained = score()
    for index in range(rounds):
        loop.run_round(index)
    return untrained, score()


@pytest.mark.parametrize(
    ("name", "settings", "rounds", "baseline", "share"),
    [
        ("dual_uav", {"random_layout": {}}, 36, "greedy", 0.95),
        ("wildfire", {}, 6, "fractional", 1.0),
    ],
)
def test_the_default_learner_beats_its_start_and_nears_a_competent_script(
    name, settings, rounds, baseline, share
):
    scenario = load_scenario(name, settings, {"policy": baseline})
    untrained, trained = scores_before_and_after_training(scenario, None, rounds)
    assert (
        untrained
        < share * rollout.episode_scores(scenario, load_policy(scenario), 40).mean()
        < trained
    )


@pytest.mark.parametrize(
    ("name", "settings", "algo", "rounds"),
    [
        ("dual_uav", {"random_layout": {}}, "actor-critic", 6),
        ("wildfire", {"slots": 60}, "dqn-no-target", 1),
    ],
)
def test_a_mission_improves_under_the_other_missions_kind_of_learner(name, settings, algo, rounds):
    scenario = load_scenario(name, settings)
    untrained, trained = scores_before_and_after_training(scenario, algo, rounds)
    assert trained > untrained + 1


def test_the_papers_double_dqn_learns_to_fly_to_bob():
    settings = {"slots": 100, "alice.start": [230, 250]}
    curve = api.train("dual_uav_paper", algo="paper-ddqn", rounds=48, settings=settings).curve
    assert curve[-1]["training_score"] > curve[0]["training_score"] + 1.5


@pytest.mark.parametrize("algo", ["ddqn", "paper-ddqn", "paper-actor-critic", "q-learning"])
def test_a_seed_gives_the_same_weights_whether_or_not_training_is_resumed(algo):
    options = {"algo": algo, "rounds": 2, "settings": SHORT}

    def interrupt(_done, _note):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="--resume"):
        api.train("dual_uav", out="cut", progress=interrupt, **options)
    with pytest.raises(BadInput, match="seed: differs"):
        api.train("dual_uav", out="cut", resume=True, seed=1, **options)
    resumed = api.train("dual_uav", out="cut", resume=True, **options)
    assert checksum(resumed) == checksum(api.train("dual_uav", **options))
    assert checksum(resumed) != checksum(api.train("dual_uav", seed=1, **options))
    with pytest.raises(BadInput, match="has finished"):
        api.train("dual_uav", out="cut", resume=True, **options)

    with (resumed.folder / "curve.csv").open() as file:
        written = [(int(row["slots"]), float(row["score"])) for row in csv.DictReader(file)]
    events = EventAccumulator(str(resumed.folder / "tensorboard")).Reload().Scalars("score")
    assert len(written) == 2
    np.testing.assert_allclose([(event.step, event.value) for event in events], written, rtol=1e-6)


@pytest.mark.parametrize("algo", ["ddqn", "paper-ddqn"])
def test_diverged_training_stops_and_keeps_the_last_good_checkpoint(tmp_path, algo):
    (tmp_path / "sour.py").write_text(
        "calls = []\n"
        "def reward(scenario, before, commands, outcome):\n"
        "    calls.append(1)\n"
        "    return outcome.score * (1 if len(calls) <= 12 else float('nan'))\n"
    )
    settings = SHORT | {"reward": "sour.py:reward"}
    with pytest.raises(RunFailure, match=r"diverged: .* finite; the last good checkpoint"):
        api.train("dual_uav", algo=algo, rounds=3, settings=settings, out="run")
    assert len((tmp_path / "run/curve.csv").read_text().splitlines()) == 2
    assert (tmp_path / "run/checkpoint.safetensors").exists()
    assert api.simulate("dual_uav", policy="run", settings=SHORT).summary.status == "complete"


def test_an_unknown_algorithm_is_refused_before_any_work(tmp_path):
    finished = cli("train", "dual_uav", "--algo", "paper-dqqn")
    assert finished.returncode == 2 and "did you mean 'paper-d" in finished.stderr
    assert not any(tmp_path.iterdir())


def test_no_operation_overwrites_a_folder(tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/notes.txt").write_text("mine")
    for operation in (api.train, api.simulate, api.compare, api.sweep):
        with pytest.raises(BadInput, match="never overwritten"):
            operation("dual_uav", out="kept")
    with pytest.raises(BadInput, match="never overwritten"):
        api.reproduce("secrecy", out="kept")
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["notes.txt"]


def flipped(content):
    return content[:-5] + bytes([content[-5] ^ 1]) + content[-4:]


def later(content):
    metadata = {"uav_secure": json.dumps({"format": 2})}
    return safetensors.numpy.save(safetensors.numpy.load(content), metadata)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-100], "is damaged"),
        (lambda content: b"", "is damaged"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "is damaged"),
        (flipped, "checksum"),
        (later, "later release"),
    ],
)
def test_a_damaged_policy_file_is_refused(tmp_path, spoil, message):
    (tmp_path / "p.safetensors").write_bytes(spoil(shipped.policies()["dual_uav"].read_bytes()))
    with pytest.raises(BadInput, match=message):
        api.simulate("dual_uav", policy="p.safetensors")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("scenario", "settings", "key"),
    [
        ("wildfire", {}, "mission"),
        ("dual_uav", {"headings": 8}, "headings"),
        ("dual_uav", {"jammer.powers_dbm": [0, 20]}, "jammer.powers_dbm"),
    ],
)
def test_a_policy_for_another_scenario_is_refused_by_the_key(scenario, settings, key):
    with pytest.raises(BadInput, match=f"{key}: the policy was trained with"):
        api.simulate(scenario, policy="dual_uav", settings=settings)


@pytest.mark.parametrize(
    ("scenario", "policy", "settings"),
    [
        ("dual_uav", "dual_uav", {"random_layout": {}}),
        ("dual_uav", "planner", {"random_layout": {}, "eve_rule": "mean"}),
        ("wildfire", "planner", {}),
    ],
)
def test_slots_do_not_depend_on_the_batch_size(monkeypatch, scenario, policy, settings):
    texts = []
    for size in (5, 2, 1):
        monkeypatch.setattr(rollout, "BATCH_EPISODES", size)
        swept = api.sweep(scenario, policy=policy, episodes=5, settings=SHORT | settings, workers=1)
        texts.append((swept.folder / "trials/0000/slots.csv").read_text())
    assert len(set(texts)) == 1 and texts[0].count("\n") == 1 + 5 * 12


@pytest.mark.parametrize("hidden", [(), (5,), (48, 48), (70, 17, 33)])
@pytest.mark.parametrize("per_option", [False, True])
def test_a_policy_takes_the_options_that_the_learners_score_best(hidden, per_option):
    heads = (Head("first", 70),) if per_option else (Head("first", 3), Head("second", 19))
    network = Network("any", tuple("abcdefg"), heads, per_option)
    random, layers = np.random.default_rng(0), []
    for shape in itertools.pairwise((7, *hidden, network.outputs)):
        layers += [random.normal(size=shape), random.normal(size=(1, shape[1]))]
    features = random.normal(size=(31, 5, *network.row_shape))
    if per_option:  # Of equal options the first is taken.
        features[..., 35:, :] = features[..., :35, :]
    active = random.random((31, 5)) < 0.7
    best = np.stack([one.round(9).argmax(axis=-1) for one in network.scores(layers, features)], -1)
    choose = BestChoice([network], {"any": layers})
    assert np.array_equal(choose("any", features), best)
    assert np.array_equal(choose("any", features, active), best * active[..., None])


def test_rounding_does_not_break_a_tie():
    network = Network("tie", ("a", "b"), (Head("pick", 2),), per_option=True)
    choose = BestChoice([network], {"tie": (np.ones((2, 1)), np.zeros((1, 1)))})
    assert 0.1 + 0.2 > 0.3 and choose("tie", np.array([[[0.3, 0.0], [0.1, 0.2]]])).item() == 0


@pytest.mark.parametrize("rows", [1, 5000])
def test_a_lead_too_small_for_single_precision_still_wins(rows):
    network = Network("near_tie", ("one", "small"), (Head("pick", 3),))
    layers = np.float32([[1, 1, 0], [0, 1e-9, 5]]), np.zeros((1, 3), np.float32)
    features = np.resize(np.float32([[1, 0.1], [1, -0.1], [1, 1]]), (rows, 2))
    choices = BestChoice([network], {"near_tie": layers})("near_tie", features)
    assert choices[:, 0].tolist() == np.resize([1, 0, 2], rows).tolist()
