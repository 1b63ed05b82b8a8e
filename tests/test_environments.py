import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.environments import MissionEnv, MissionParallelEnv, as_policy, save_policy
from uav_secure.missions import mission_of
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores

SCENARIOS = ["dual_uav", "wildfire"]
IDS = {"dual_uav": "uav_secure/Secrecy-v0", "wildfire": "uav_secure/Wildfire-v0"}
SETTINGS = {"dual_uav": {"slots": 8, "random_layout": {}}, "wildfire": {"slots": 8}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_gymnasiums_own_check_passes(scenario):
    check_env(gymnasium.make(IDS[scenario], settings=SETTINGS[scenario]).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Advice on style, such as agents' names.
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_pettingzoos_own_checks_pass(scenario):
    def make():
        return MissionParallelEnv(scenario, SETTINGS[scenario], reward="scenario")

    parallel_api_test(make(), num_cycles=20)
    parallel_seed_test(make, num_cycles=20)
    api_test(parallel_to_aec(make()), num_cycles=20)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_row_of_the_vector_environment_is_the_single_ones_episode(scenario):
    vector = gymnasium.make_vec(IDS[scenario], 3, settings=SETTINGS[scenario])
    vector = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector)
    single = MissionEnv(scenario, SETTINGS[scenario])
    first, _ = vector.reset(seed=5, options={"episode": 10})
    np.testing.assert_array_equal(first[2], single.reset(seed=5, options={"episode": 12})[0])
    assert not np.array_equal(first[0], first[1])
    for slot in range(8):
        actions = vector.action_space.sample()
        seen, rewards, terminated, truncated, info = vector.step(actions)
        one = single.step(actions[2])
        assert seen in vector.observation_space and not terminated.any()
        np.testing.assert_allclose(seen[2], one[0], atol=1e-6)
        assert (rewards[2], truncated[2]) == (one[1], slot == 7)
    assert info["episode"]["l"].tolist() == [8] * 3
    fresh, rewards, _, truncated, _ = vector.step(actions)
    np.testing.assert_array_equal(fresh[0], single.reset()[0])
    assert not rewards.any() and not truncated.any()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_what_is_trained_in_an_environment_scores_the_same_in_simulate(scenario):
    env = MissionEnv(scenario, SETTINGS[scenario])
    weights = np.random.default_rng(0).normal(size=(env.network.outputs, len(env.network.features)))
    weights, ends = weights.astype(np.float32), np.cumsum(env.action_space.nvec)[:-1]

    def predict(seen):
        return np.stack([part.argmax(-1) for part in np.split(seen @ weights.T, ends, -1)], -1)

    seen, rewards = env.reset(seed=0, options={"episode": 0})[0], []
    for _ in range(8):
        seen, reward, *_ = env.step(predict(seen))
        rewards.append(reward)
    path = save_policy("linear.safetensors", env.scenario, [(weights, np.zeros(len(weights)))])
    run = api.simulate(scenario, policy=path, settings=SETTINGS[scenario])
    assert run.summary.mean_score == pytest.approx(np.mean(rewards))
    assert episode_scores(env.scenario, as_policy(env.scenario, predict), 1) == pytest.approx(
        np.mean(rewards)
    )
    with pytest.raises(BadInput, match="inputs to"):
        save_policy("bad.safetensors", env.scenario, [(weights.T, np.zeros(3))])


def test_a_bad_action_or_a_step_past_the_end_is_refused():
    env = MissionEnv("dual_uav", {"slots": 1})
    env.reset()
    for action in ([17, 0, 0, 0], [-1, 0, 0, 0], [0.5, 0, 0, 0], [0, 0]):
        with pytest.raises(ValueError, match="whole numbers"):
            env.step(action)
    assert env.step([0, 3, 0, 0])[3]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0, 3, 0, 0])


def sb3_vector(**options):
    sb3 = pytest.importorskip("uav_secure.environments.sb3", exc_type=ImportError)
    return sb3.Sb3VecEnv(gymnasium.make_vec(IDS["dual_uav"], 2, **options))


MAKERS = {
    "single": lambda **options: gymnasium.make(IDS["dual_uav"], **options),
    "vector": lambda **options: gymnasium.make_vec(IDS["dual_uav"], 2, **options),
    "pettingzoo": lambda **options: MissionParallelEnv("dual_uav", **options),
    "sb3": sb3_vector,
}


def first_observation(env, seed=None):
    if hasattr(env, "step_async"):
        if seed is not None:
            env.seed(seed)
        return env.reset().tobytes()
    seen = env.reset(seed=seed)[0]
    return (seen["alice"] if isinstance(seen, dict) else seen).tobytes()


@pytest.mark.parametrize("kind", MAKERS)
def test_copies_play_the_same_episodes_only_when_seeded_alike(kind):
    env = MAKERS[kind](settings=SETTINGS["dual_uav"], render_mode=None)
    copies = [env, copy.deepcopy(env), MAKERS[kind](settings=SETTINGS["dual_uav"])]
    assert len({first_observation(one) for one in copies for _ in range(2)}) == 6
    assert len({first_observation(one, seed=3) for one in copies}) == 1
    assert len({first_observation(one) for one in copies}) == 1


def test_gymnasiums_own_vector_of_unseeded_copies_plays_different_episodes():
    vector = gymnasium.make_vec(IDS["wildfire"], 3, "sync", render_mode=None)
    assert len(np.unique(vector.reset()[0], axis=0)) == 3
    assert vector.render() == (None,) * 3


def test_an_episode_named_without_a_seed_is_that_of_the_scenarios_seed():
    env, options = MissionEnv("wildfire", {"seed": 4}), {"episode": 7}
    np.testing.assert_array_equal(
        env.reset(options=options)[0], env.reset(seed=4, options=options)[0]
    )


def test_what_gymnasium_makes_names_its_features_and_needs_a_reset():
    env = gymnasium.make(IDS["dual_uav"])
    assert (len(env.network.features),) == env.observation_space.shape
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())


CLIMBING = {"slots": 8, "alice.height_range_m": [10, 40]}
KINDS = [
    ("dual_uav", CLIMBING, "continuous"),
    ("dual_uav", CLIMBING, "discrete_3d"),
    ("jammer_ring", {"slots": 8, "bob": [[280, 250], [260, 240]]}, "discrete"),
    ("zhang2019", {"slots": 8, "alice.end": [500, 1295]}, "continuous"),
    ("wildfire", {"slots": 8}, "continuous"),
]


@pytest.mark.parametrize(("scenario", "settings", "actions"), KINDS)
def test_every_kind_of_action_trains_and_simulates_alike(scenario, settings, actions):
    check_env(MissionEnv(scenario, settings, "scenario", actions=actions), skip_render_check=True)
    env = MissionParallelEnv(scenario, settings, actions=actions)
    parallel_api_test(env, num_cycles=10)
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(0, 0.3, (one.outputs, len(one.features))).astype(np.float32)
        for name, one in env.networks.items()
    }

    def act(name, seen):
        outputs = weights[name] @ seen.astype(float)
        if actions == "continuous":
            return np.tanh(outputs)
        return [
            part.argmax() for part in np.split(outputs, np.cumsum(env.action_space(name).nvec)[:-1])
        ]

    seen, scores = env.reset(seed=0, options={"episode": 0})[0], []
    while env.agents:
        seen, *_, info = env.step({name: act(name, seen[name]) for name in seen})
        scores.append(info[env.possible_agents[0]]["score"])
    layers = {name: [(one, np.zeros(len(one)))] for name, one in weights.items()}
    path = save_policy("p.safetensors", env.scenario, layers, actions=actions, tanh=True)
    run = api.simulate(scenario, policy=path, settings=settings)
    assert run.summary.mean_score == pytest.approx(np.mean(scores)) and any(scores)


def test_a_continuous_action_is_a_velocity_and_a_power():
    outcomes = []

    def keep(scenario, before, commands, outcome):
        outcomes.append(outcome)
        return outcome.score

    env = MissionEnv("dual_uav", CLIMBING | {"motion": "instant"}, keep, actions="continuous")
    assert [head.name for head in env.network.heads][2:5] == [
        "alice.up",
        "alice.power",
        "jammer.east",
    ]
    env.reset()
    env.step([0.25, -0.5, 0.5, 0.1, 1, 7, -0.9])
    np.testing.assert_allclose(
        outcomes[0].truth.positions[0], [[250.5, 249, 16], [150 + 2**0.5, 150 + 2**0.5, 20]]
    )
    np.testing.assert_allclose(outcomes[0].powers_dbm[0], [5, -np.inf])
    for action in ([np.nan] * 7, [0] * 6):
        with pytest.raises(ValueError, match="7 finite numbers"):
            env.step(action)
    for actions, message in (("discrete_3d", "height_range_m"), ("continous", "continuous")):
        with pytest.raises(BadInput, match=message):
            MissionEnv("dual_uav", actions=actions)


@pytest.mark.parametrize("algorithm", ["SAC", "TD3", "PPO"])
def test_a_saved_continuous_actor_acts_as_its_model(algorithm):
    library = pytest.importorskip("stable_baselines3")
    import torch

    from uav_secure.environments.sb3 import save_model

    env = MissionEnv("dual_uav", CLIMBING, actions="continuous")
    options = {"n_steps": 8, "batch_size": 8} if algorithm == "PPO" else {"learning_starts": 4}
    layers = {"net_arch": [16, 16], "activation_fn": torch.nn.ReLU}
    model = getattr(library, algorithm)("MlpPolicy", env, policy_kwargs=layers, seed=0, **options)
    path = save_model(model.learn(8), "p.safetensors", env.scenario)
    own = as_policy(
        env.scenario, lambda seen: model.predict(seen, deterministic=True)[0], "continuous"
    )
    saved = load_policy(env.scenario.model_copy(update={"policy": str(path)}))
    view = mission_of(env.scenario).simulator(env.scenario, Draws.of(0, 0)).view()
    np.testing.assert_allclose(saved(view).velocities, own(view).velocities, atol=1e-5)
    np.testing.assert_allclose(saved(view).powers_dbm, own(view).powers_dbm, atol=1e-4)
