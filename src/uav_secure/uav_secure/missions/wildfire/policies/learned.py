"""A policy of four small networks, each shared across moves, UEs or fires, so any number is served."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.levers import BS_DIRECTIONS, UE_STEPS, Levers
from uav_secure.missions.wildfire.policies import observation
from uav_secure.missions.wildfire.policies.forecast import received_of, streaming_places
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.uplink import uplink

FAR_SLOTS = 6.0


def contract(scenario: WildfireScenario) -> Contract:
    """The four networks, and the keys that their weights depend on."""
    networks = (
        Network("bs", observation.BS_FEATURES, (Head("bs", len(BS_DIRECTIONS)),), per_option=True),
        Network("power", observation.UE_FEATURES, (Head("power", len(scenario.ues.powers_dbm)),)),
        Network("step", observation.UE_FEATURES, (Head("step", len(UE_STEPS)),)),
        Network(
            "rung",
            observation.RUNG_FEATURES,
            (Head("rung", len(scenario.ladder_bps)),),
            per_option=True,
        ),
    )
    settings = {
        "ues.powers_dbm": list(scenario.ues.powers_dbm),
        "ladder_bps": list(scenario.ladder_bps),
        "qoe": scenario.qoe,
        "channel.access": scenario.channel.access,
    }
    return Contract(scenario.mission, observation.VERSION, networks, settings)


@dataclass(frozen=True)
class Decision:
    """Commands, with the gains in dB behind them, from which training measures each choice."""

    commands: Commands
    bs_gains_db: Floats
    """(episodes, 2, 2, UEs): moved or still, to the UEs where they are or where they are sent."""
    held_gains_db: Floats
    gains_db: Floats
    powers_before_dbm: Floats


class Learned:
    """Decides the BS's move, then the powers, the UEs' steps and the rungs, each by `choose`."""

    def __init__(self, scenario: WildfireScenario, choose: Chooser) -> None:
        self._scenario, self._choose, self._levers = scenario, choose, Levers(scenario)
        # NONE picks the 0 at the end.
        self._utilities = np.append(np.log1p(self._levers.ladder_bps / REFERENCE_BPS), 0.0)

    def __call__(self, view: View) -> Commands:
        return self.decide(view).commands

    def _log_rates(self, view: View, gains_db: Floats, powers_dbm: Floats) -> Floats:
        channel = self._scenario.channel
        received = received_of(gains_db, powers_dbm, view.streaming)
        return np.log(uplink(received, channel.access, channel.bandwidth_hz)[1] + 1)

    def _move_bs(self, view: View) -> tuple[Floats, Floats]:
        near, far = self._levers.bs_options(view), self._levers.bs_options(view, FAR_SLOTS)
        sent = np.where(view.streaming[..., None], view.ues, view.stations)
        pairs = (near, view.ues), (near, sent), (far, sent)
        gains_db = np.stack(
            [view.channel.gain_db(ues[:, None], bs[:, :, None]) for bs, ues in pairs], 2
        )
        step = near - view.bs[:, None]
        outwards = (view.bs[:, :2] / self._scenario.extent_m - 0.5)[:, None]
        geometry = np.stack(
            [np.linalg.norm(step, axis=-1) / 50, (step[..., :2] * outwards).sum(-1) / 20], -1
        )
        features = observation.bs_features(
            gains_db, view.streaming, view.posts != NONE, geometry, self._levers.levels_dbm
        )
        move: Ints = self._choose("bs", features)[:, 0]
        moved_and_still = np.stack(
            [gains_db[np.arange(len(move)), move, :2], gains_db[:, 0, :2]], axis=1
        )
        return picked(near, move), moved_and_still

    def decide(self, view: View) -> Decision:
        places, last_utilities = streaming_places(view), self._utilities[view.last_rungs]
        bs, bs_gains_db = self._move_bs(view)
        steps = self._levers.ue_options(view, bs)
        step_gains_db = view.channel.gain_db(steps, bs[:, None, None])
        held_db, sent_db = step_gains_db[..., 0], np.ascontiguousarray(bs_gains_db[:, 0, 1])

        def choose_for_ues(network: str, powers_dbm: Floats) -> Ints:
            log_rates = self._log_rates(view, held_db, powers_dbm)
            features = observation.ue_features(
                step_gains_db,
                sent_db,
                powers_dbm,
                log_rates,
                places,
                view.posts != NONE,
                last_utilities,
                self._levers.levels_dbm,
            )
            return self._choose(network, features, view.streaming)[..., 0]

        before_dbm = observation.balancing_powers(held_db, view.streaming, self._levers.levels_dbm)
        powers_dbm = self._levers.levels_dbm[choose_for_ues("power", before_dbm)]
        step = choose_for_ues("step", powers_dbm)
        gains_db = np.take_along_axis(step_gains_db, step[..., None], axis=-1)[..., 0]
        log_rates = self._log_rates(view, gains_db, powers_dbm)
        features, watched = observation.rung_features(
            log_rates, places, view.posts != NONE, last_utilities, self._utilities[:-1]
        )
        rungs = self._choose("rung", features, watched)[..., 0]
        commands = Commands(bs, picked(steps, step), powers_dbm, rungs)
        return Decision(commands, bs_gains_db, held_db, gains_db, before_dbm)
