"""A policy that sees the site. Each of four networks scores the options of one decision alike."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uav_secure.arrays import Floats, Ints
from uav_secure.draws import Draws
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Feedback
from uav_secure.missions.secrecy.policies.lookahead import (
    HOVER,
    ONWARDS,
    OTHER_STEPS,
    Lookahead,
    Steps,
)
from uav_secure.missions.secrecy.scenario import UAVS, RandomLayout, SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, SecrecySimulator, View
from uav_secure.missions.secrecy.training.rewards import paper_reward
from uav_secure.missions.secrecy.world.layout import draw_layout, keep_apart, scattered
from uav_secure.radio.path_loss import free_space_at_1m_db

VERSION = 1
HEADINGS = 8
STEP_FEATURES = (
    *("gain", "fine_gain", "shortfall", "secrecy"),
    *("bob_gain", "loudest_eve_gain", "bob_blockage", "loudest_eve_blockage", "bob_over_eve"),
    *("onwards", "is_onwards", "is_hover", "is_barred", "climb", "height"),
    *("station_log_range", "station_approach", "bob_log_range", "bob_approach"),
)
POWER_FEATURES = ("shortfall", "secrecy", "bob_rate", "level")

GAIN_PER_BIT, ONWARDS_PER_STEP = 4.0, 0.15
# Between these ranges from its station, the reward for pressing on gives way to that for secrecy.
TRAVELLING_M = ((3.0, 9.0), (50.0, 70.0))
# Training episodes are short, so this share of starts is drawn near where a long one spends its time.
CLOSE_SHARE, CLOSE_M = 0.7, (20.0, 70.0)


def contract(scenario: SecrecyScenario) -> Contract:
    networks, settings = [], {"observation": "site"}
    for name, uav in zip(UAVS, scenario.uavs, strict=True):
        networks.append(Network(name, STEP_FEATURES, (Head("move", HEADINGS + OTHER_STEPS),), True))
        if len(uav.powers_dbm) > 1:
            power = Head("power", len(uav.powers_dbm))
            networks.append(Network(f"{name}_power", POWER_FEATURES, (power,), True))
        settings[f"{name}.powers_dbm"] = uav.model_dump(mode="json")["powers_dbm"]
    return Contract(scenario.mission, VERSION, tuple(networks), settings)


def _by_episode(features: list[Floats]) -> Floats:
    """From (options, episodes) or (episodes,) each, to (episodes, options, features)."""
    return np.stack([part.T for part in np.broadcast_arrays(*features)], -1, dtype=np.float32)


def _shortfall(margins: Floats) -> Floats:
    """The logarithm spends the network on telling good options apart."""
    return -0.5 * np.log1p(10 * (margins.max(axis=0) - margins))


class SiteLearned(Lookahead):
    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        super().__init__(scenario, HEADINGS)
        self.choose = choose
        self.earned: dict[str, Floats] = {}
        """By network, the shaped reward of its last decision."""
        self.taken: dict[str, Ints] = {}

    def _chosen(self, network: str, features: list[Floats], rewards: Floats) -> Ints:
        taken = self.taken[network] = self.choose(network, _by_episode(features))
        self.earned[network] = np.take_along_axis(rewards.T, taken, axis=1)
        return taken[:, 0]

    def step(self, uav: int, view: View, steps: Steps, margins: Floats) -> Ints:
        pilot, episodes, losses = self.pilots[uav], np.arange(len(view.bob)), steps.losses_db
        eve = np.where(view.eves.present.T, losses[1:, HOVER], np.inf).argmin(axis=0)
        bob_db, eve_db = losses[0], losses[1 + eve, :, episodes].T
        bob_m, eve_m, station_m = (
            np.linalg.norm(steps.places - at, axis=-1) + 1
            for at in (view.bob, view.eves.positions[episodes, eve], steps.station)
        )
        at_1m_db = free_space_at_1m_db(self.scenario.channel.frequency_hz)
        step_m, moved = pilot.speed_mps * self.scenario.slot_s, steps.places - steps.places[HOVER]
        way = steps.velocities[ONWARDS] / pilot.speed_mps
        onwards = (moved * way).sum(axis=-1) / step_m
        option, gain = np.arange(len(margins))[:, None], margins - margins[HOVER]
        features = [
            gain.clip(-2, 2),
            np.tanh(10 * gain),
            _shortfall(margins),
            margins[HOVER].clip(-5, 20) / 8,
            np.arcsinh(bob_db[HOVER] - bob_db),
            np.arcsinh(eve_db[HOVER] - eve_db),
            (bob_db - at_1m_db - 20 * np.log10(bob_m)).clip(-10, 50) / 20,
            (eve_db - at_1m_db - 20 * np.log10(eve_m)).clip(-10, 50) / 20,
            (eve_db - bob_db)[HOVER].clip(-60, 60) / 30,
            onwards,
            option == ONWARDS,
            option == HOVER,
            steps.barred,
            moved[..., 2] / step_m,
            np.log1p((steps.places[HOVER, :, 2] - pilot.low[2]) / 5),
            np.log(station_m[HOVER] / 12),
            (station_m[HOVER] - station_m) / step_m,
            np.log(bob_m[HOVER] / 30),
            (bob_m[HOVER] - bob_m) / step_m,
        ]
        travelling = np.interp(steps.away_m, TRAVELLING_M[uav], (0.0, 1.0))
        # Along the way, reflections come and go, and should not hold a UAV back.
        rewards = (1 - travelling) * GAIN_PER_BIT * gain.clip(-2, 2)
        rewards += (
            travelling * ONWARDS_PER_STEP * (onwards.clip(None, 1) + (option == ONWARDS) / 2 - 1.5)
        )
        return self._chosen(UAVS[uav], features, rewards)

    def level(self, uav: int, bob_rates: Floats, leaked: Floats) -> Ints:
        if len(bob_rates) == 1:
            return np.zeros(bob_rates.shape[1], np.int64)
        shortfall, level = _shortfall(bob_rates - leaked), self.levels[uav].clip(-40, 60)[:, None]
        features = [shortfall, (bob_rates - leaked) / 8, bob_rates / 8, level / 20]
        return self._chosen(f"{UAVS[uav]}_power", features, shortfall)


def hyperparameters(scenario: SecrecyScenario) -> Mapping[str, Hyperparameters]:
    double = Hyperparameters(
        algorithm="dqn",
        rounds=60,
        n_envs=64,
        n_steps=40,
        gamma={"move": 0.7, "power": 0.0 if scenario.reward == "shaped" else 0.7},
        net_arch=(48, 32),
        gradient_steps=4,
        batch_size=768,
        buffer_size=200_000,
        exploration_eps=(0.5, 0.05),
    )
    return {"ddqn": double}


class SiteTask:
    def __init__(self, scenario: SecrecyScenario) -> None:
        spread = scenario.random_layout or RandomLayout()
        self._scenario = scenario.model_copy(update={"random_layout": spread})

    def reset(self, draws: Draws) -> None:
        scenario = self._scenario
        layout = draw_layout(scenario, draws)
        starts, extent = layout.starts.copy(), np.array(scenario.extent_m)
        for index, uav in enumerate(scenario.uavs):
            pick, reach, turn, up = draws.uniform(f"close start {index}", 4, 1).transpose(1, 0, 2)
            close = scattered(layout.bob[:, :2], reach * CLOSE_M[index], turn, extent)[:, 0]
            low_m, high_m = uav.heights_m
            height_m = low_m + (high_m - low_m) * up**3 * (0.5 if index == ALICE else 1)
            starts[:, index] = np.where(
                pick < CLOSE_SHARE, np.hstack([close, height_m]), starts[:, index]
            )
        keep_apart(starts, scenario)
        self._simulator = SecrecySimulator(scenario, replace(layout, starts=starts))

    def step(self, choose: Chooser) -> Feedback:
        policy, before = SiteLearned(self._scenario, choose), self._simulator.truth()
        commands = policy(self._simulator.view())
        if self._scenario.faults:  # It chose by what was reported, and earns by what is true.
            taken = policy.taken
            policy = SiteLearned(self._scenario, lambda network, *_, **__: taken[network])
            policy(before)
        outcome = self._simulator.step(commands)
        if self._scenario.reward != "paper":
            return Feedback(policy.earned, outcome.score)
        rewards = paper_reward(self._scenario, before, commands, outcome)[..., :1]
        by_network = {name: rewards[UAVS.index(name.split("_")[0])] for name in policy.earned}
        return Feedback(by_network, outcome.score)
