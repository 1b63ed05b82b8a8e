"""The secrecy channel: publishes each link's SINR and the slot's secrecy."""

import itertools
from typing import Any

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.secrecy.scenario import UAVS, SecrecyScenario
from uav_secure.missions.secrecy.sensing.reports import read_eves
from uav_secure.missions.secrecy.simulator import Outcome, View, opening_view, score
from uav_secure.missions.secrecy.world.layout import flown_layout
from uav_secure.nodes.base import Host
from uav_secure.nodes.channel import Channel
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.traffic import read_traffic
from uav_secure_msgs.msg import Eves


class SecrecyChannel(Channel):
    scenario: SecrecyScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        layout = flown_layout(self.scenario)
        self._bob, self._draws = layout.bob, layout.draws
        # Compiled now, so that no tick has to wait for it.
        score(self.scenario, opening_view(layout), np.zeros((1, 2)), self._draws)
        self._secrecy = self.outlet("/channel/secrecy")
        # A user's own node reports the Eves once, and that is the truth too.
        self._eves = self.inbox(
            "/eves" if flight.is_external("/eves") else "/truth/eves", awaited=True
        )

    def prop_positions(self, now_ns: int) -> Floats:
        eves = read_eves(self._eves.at(now_ns) or Eves())
        places = np.where(eves.present[..., None], eves.positions, np.nan)[0]
        return np.concatenate([self._bob, places])

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        positions, velocities = read_traffic(self.truth.at(now_ns))
        truth = View(
            positions[None], velocities[None], self._bob, read_eves(self._eves.at(now_ns) or Eves())
        )
        outcome = score(self.scenario, truth, self.powers_dbm(now_ns)[None], self._draws, slot)
        links, sinr = outcome.links, outcome.sinr[:, 0]
        receivers = ["bob", *(f"eve{index}" for index in range(len(sinr) - 1))]
        losses = np.concatenate([links.alice_db[:, 0], links.jammer_db[:, 0]])
        self.send_links(
            slot, itertools.product(UAVS, receivers), losses, np.concatenate([sinr, 0 * sinr])
        )
        message = self._secrecy.message
        message.slot, message.secrecy = slot, float(outcome.score[0])
        message.bob_rate, message.eve_rate = float(outcome.bob_rate[0]), float(outcome.eve_rate[0])
        self._secrecy.send(now_ns)
        return outcome
