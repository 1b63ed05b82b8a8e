"""A policy of four small networks, each shared across moves, UEs or fires, so any number is served."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.levers import BS_DIRECTIONS, UE_STEPS, Levers
from uav_secure.missions.wildfire.policies import observation
from uav_secure.missions.wildfire.policies.balance import balanced, by_ue, spread_of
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
    """(episodes, 2, UEs): moved or still, to where each UE streams or is sent."""
    held_gains_db: Floats
    gains_db: Floats
    powers_before_dbm: Floats


class Learned:
    """Decides the BS's move, then the powers, the UEs' steps and the rungs, each by `choose`."""

    def __init__(self, scenario: WildfireScenario, choose: Chooser) -> None:
        self._scenario, self._choose, self._levers = scenario, choose, Levers(scenario)
        self._levels_dbm = tuple(self._levers.levels_dbm.tolist())
        # NONE picks the 0 at the end.
        self._utilities = np.append(np.log1p(self._levers.ladder_bps / REFERENCE_BPS), 0.0)

    def __call__(self, view: View) -> Commands:
        return self.decide(view).commands

    def _log_rates(self, received: Floats) -> Floats:
        channel = self._scenario.channel
        return np.log(uplink(received, channel.access, channel.bandwidth_hz)[1] + 1)

    def _move_bs(self, view: View, streaming: Bools, dispatched: Bools) -> tuple[Floats, Floats]:
        """Its goal, and `Decision.bs_gains_db`. The two sets are (UEs, episodes)."""
        options = self._levers.bs_options(view, (1.0, FAR_SLOTS))
        sent = np.where(view.streaming[..., None], view.ues, view.stations)
        gains_db = view.channel.gain_db(sent.swapaxes(0, 1), options.swapaxes(0, 1)[:, None])
        gains_db = gains_db.reshape(-1, 2, *streaming.shape)
        features = observation.bs_features(
            np.ascontiguousarray(gains_db),
            streaming,
            dispatched,
            view.bs,
            options,
            self._scenario.extent_m,
            self._levels_dbm,
        )
        move: Ints = self._choose("bs", features)[:, 0]
        moved_db = gains_db[move, 0, :, np.arange(len(move))]
        return picked(options, 2 * move), np.stack([moved_db, gains_db[0, 0].T], axis=1)

    def decide(self, view: View) -> Decision:
        places, last_utilities = streaming_places(view), self._utilities[view.last_rungs]
        streaming, dispatched = by_ue(view.streaming), by_ue(view.posts != NONE)
        bs, bs_gains_db = self._move_bs(view, streaming, dispatched)
        steps = self._levers.ue_options(view, bs)
        step_gains_db = view.channel.gain_db(steps, bs[:, None, None])
        held_db = step_gains_db[..., 0].copy()
        even_db = balanced(by_ue(held_db), streaming, self._levels_dbm)
        gain, even = spread_of(by_ue(held_db), streaming), spread_of(even_db, streaming)
        planned = spread_of(by_ue(bs_gains_db[:, 0]), dispatched)

        def choose_for_ues(network: str, powers_dbm: Floats) -> Ints:
            received = received_of(held_db, powers_dbm, view.streaming)
            features = observation.ue_features(
                step_gains_db,
                powers_dbm,
                received,
                self._log_rates(received),
                places,
                last_utilities,
                (gain, spread_of(by_ue(held_db + powers_dbm), streaming), even, planned),
                self._levels_dbm,
            )
            return self._choose(network, features, view.streaming)[..., 0]

        before_dbm = by_ue(even_db) - held_db
        powers_dbm = self._levers.levels_dbm[choose_for_ues("power", before_dbm)]
        step = choose_for_ues("step", powers_dbm)
        gains_db = picked(step_gains_db[..., None], step)[..., 0]
        log_rates = self._log_rates(received_of(gains_db, powers_dbm, view.streaming))
        features, watched = observation.rung_features(
            log_rates, places, planned.size, last_utilities, self._utilities[:-1]
        )
        rungs = self._choose("rung", features, watched)[..., 0]
        commands = Commands(bs, picked(steps, step), powers_dbm, rungs)
        return Decision(commands, bs_gains_db, held_db, gains_db, before_dbm)
