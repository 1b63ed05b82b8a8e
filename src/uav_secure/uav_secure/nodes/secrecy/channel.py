"""The secrecy channel: publishes each link's SINR and the slot's secrecy."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.code_rate import secret_rate
from uav_secure.missions.secrecy.eves import read_eves
from uav_secure.missions.secrecy.keys import LeakRisk
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Outcome, score
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.measurements import LinkWatch
from uav_secure.nodes.steered import SteeredChannel
from uav_secure.nodes.traffic import read_traffic
from uav_secure.radio.secrecy import spectral_efficiency
from uav_secure.sites.ground import moved_to
from uav_secure_msgs.msg import Eves


class SecrecyChannel(SteeredChannel):
    scenario: SecrecyScenario
    watch: LinkWatch

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._secrecy = self.outlet("/channel/secrecy")
        self._eves = self.inbox("/truth/eves", awaited=True)
        # Guards keep off the people of the scenery, and a user's reports may be of real ones.
        self._people = self.inbox("/eves") if flight.is_external("/eves") else None
        if self.scenario.secret_rate is not None:  # Alice chooses it from what the crew knows.
            self._known = self.inbox("/traffic", awaited=True), self.inbox("/eves", awaited=True)
        belief, shadowing_db = self.scene.believed_channel, self.scenario.channel.shadowing_db
        risk = rate.leak if isinstance(rate := self.scenario.secret_rate, LeakRisk) else 0.5
        self.watch = LinkWatch(
            self, belief, lambda _, slot: self.scene.bob(slot)[0], shadowing_db, risk
        )

    def prop_positions(self, now_ns: int) -> Floats:
        layout, eves = (
            self.scene.layout,
            read_eves((self._people or self._eves).at(now_ns) or Eves()),
        )
        places = np.where(eves.present[..., None], eves.positions, np.nan)[0]
        if not self._people:  # The listed Eves alone, each at the centre of her disc.
            off_m = self.scene.true_eves.off_report_m[layout.present][: len(places)]
            places = places[: len(off_m)]
            if off_m.any():
                centres = moved_to(self.scenario.place, places, places[:, :2] - off_m).round(6)
                places = np.where(off_m.any(axis=1, keepdims=True), centres, places)
        return np.concatenate([layout.bobs[0], places])

    def _secret_rate(self, now_ns: int, slot: int, powers_dbm: Floats) -> Floats | None:
        if self.scenario.secret_rate is None:
            return None
        traffic, reports = (inbox.at(now_ns) for inbox in self._known)
        positions, velocities = read_traffic(traffic)
        view = self.scene.belief(
            positions[None], velocities[None], read_eves(reports or Eves()), slot
        )
        view = replace(view, channel=self.watch.cautious(positions, view.bob[0]))
        return secret_rate(self.scenario, view, powers_dbm)

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        positions, velocities = read_traffic(self.truth.at(now_ns))
        scene, eves = self.scene, read_eves(self._eves.at(now_ns) or Eves())
        truth = Truth(positions[None], velocities[None], scene.bob(slot), eves, scene.true_channel)
        powers_dbm = self.powers_dbm(now_ns)[None]
        outcome = score(self.scenario, truth, powers_dbm, scene.draws, slot)
        outcome = replace(outcome, choose_rate=partial(self._secret_rate, now_ns, slot, powers_dbm))
        losses_db, sinr = np.concatenate(outcome.links.loss_db)[:, 0], outcome.sinr[:, 0]
        receivers = ["bob", *(f"eve{index}" for index in range(len(sinr) - 1))]
        ends = itertools.product(self.flight.names, receivers)
        sinr = np.pad(sinr, (0, len(losses_db) - len(sinr)))
        rates_bps = self.scenario.channel.bandwidth_hz * spectral_efficiency(sinr)
        self.send_links(slot, ends, losses_db, sinr, rates_bps)
        message = self._secrecy.message
        message.slot, message.secrecy = slot, float(outcome.score[0])
        message.bob_rate, message.eve_rate = float(outcome.bob_rate[0]), float(outcome.eve_rate[0])
        message.served = self.scenario.served(slot)
        message.secret_rate = 0.0 if outcome.secret_rate is None else float(outcome.secret_rate[0])
        self._secrecy.send(now_ns)
        return outcome
