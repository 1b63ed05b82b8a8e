"""Runs the site policies that release 0.1.0 trained, on the features that they were trained with.

Each of four networks scores the options of one decision alike. `team` has replaced them in training.
"""

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.secrecy.policies.forecast import Trial
from uav_secure.missions.secrecy.policies.lookahead import (
    HOVER,
    ONWARDS,
    UP_AND_DOWN,
    InTurn,
    Steps,
)
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, View, unit_moves
from uav_secure.radio.path_loss import free_space_at_1m_db
from uav_secure.radio.units import levels_dbm
from uav_secure.sites.ground import above_ground

VERSION = 1
HEADINGS = 8
# Besides the headings: onwards, hover, up and down.
OTHER_STEPS = 4
STEP_FEATURES = (
    *("gain", "fine_gain", "shortfall", "secrecy"),
    *("bob_gain", "loudest_eve_gain", "bob_blockage", "loudest_eve_blockage", "bob_over_eve"),
    *("onwards", "is_onwards", "is_hover", "is_barred", "climb", "height"),
    *("station_log_range", "station_approach", "bob_log_range", "bob_approach"),
)
POWER_FEATURES = ("shortfall", "secrecy", "bob_rate", "level")


def contract(scenario: SecrecyScenario) -> Contract:
    """For each UAV a network for its step and, if it has several levels, one for its power."""
    networks, settings = [], {"observation": "site"}
    for name, uav in zip(scenario.vehicle_names, scenario.uavs, strict=True):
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


class SiteLearned(InTurn):
    """Takes each decision by `choose`, from what the believed channel predicts of its options."""

    foresight_slots = 0

    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        scenario.require_pair("a site policy of release 0.1.0")
        super().__init__(scenario)
        self.choose = choose
        self.levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]

    def moves(self, pilot: Pilot) -> Floats:
        return np.vstack([unit_moves(HEADINGS) * pilot.speed_mps, UP_AND_DOWN * pilot.climb_mps])

    def pick(self, view: View, steps: list[Steps], trial: Trial) -> list[Ints]:
        taken = []
        for uav, options in enumerate(steps):
            taken.append(self._step(uav, view, options, trial))
            trial.move(uav, taken[-1])
        for uav in (JAMMER, ALICE):
            trial.levels[uav] = self._level(uav, *trial.rates_by_level(uav))
        return taken

    def _chosen(self, network: str, features: list[Floats]) -> Ints:
        return self.choose(network, _by_episode(features))[:, 0]

    def _step(self, uav: int, view: View, steps: Steps, trial: Trial) -> Ints:
        pilot, episodes, losses = self.pilots[uav], np.arange(len(view.bob)), trial.losses_db[uav]
        margins, present = trial.margins(uav), view.eves.present.T
        eve = np.where(present, losses[1 : 1 + len(present), HOVER], np.inf).argmin(axis=0)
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
            np.log1p(
                (above_ground(self.scenario.place, steps.places[HOVER])[:, 2] - pilot.low[2]) / 5
            ),
            np.log(station_m[HOVER] / 12),
            (station_m[HOVER] - station_m) / step_m,
            np.log(bob_m[HOVER] / 30),
            (bob_m[HOVER] - bob_m) / step_m,
        ]
        return self._chosen(self.scenario.vehicle_names[uav], features)

    def _level(self, uav: int, bob_rates: Floats, leaked: Floats) -> Ints:
        if len(bob_rates) == 1:
            return np.zeros(bob_rates.shape[1], np.int64)
        shortfall, level = _shortfall(bob_rates - leaked), self.levels[uav].clip(-40, 60)[:, None]
        features = [shortfall, (bob_rates - leaked) / 8, bob_rates / 8, level / 20]
        return self._chosen(f"{self.scenario.vehicle_names[uav]}_power", features)
