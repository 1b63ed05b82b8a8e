"""The secrecy channel: publishes each link's SINR and the slot's secrecy."""

import itertools
from typing import Any

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.secrecy.eves import read_eves
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Outcome, score
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.steered import SteeredChannel
from uav_secure.nodes.traffic import read_traffic
from uav_secure_msgs.msg import Eves


class SecrecyChannel(SteeredChannel):
    scenario: SecrecyScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._secrecy = self.outlet("/channel/secrecy")
        self._eves = self.inbox("/truth/eves", awaited=True)
        # Guards keep off the people of the scenery, and a user's reports may be of real ones.
        self._people = self.inbox("/eves") if flight.is_external("/eves") else self._eves

    def prop_positions(self, now_ns: int) -> Floats:
        eves = read_eves(self._people.at(now_ns) or Eves())
        places = np.where(eves.present[..., None], eves.positions, np.nan)[0]
        return np.concatenate([self.scene.layout.bob, places])

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        positions, velocities = read_traffic(self.truth.at(now_ns))
        scene, eves = self.scene, read_eves(self._eves.at(now_ns) or Eves())
        truth = Truth(positions[None], velocities[None], scene.layout.bob, eves, scene.true_channel)
        outcome = score(self.scenario, truth, self.powers_dbm(now_ns)[None], scene.draws, slot)
        losses_db, sinr = np.concatenate(outcome.links.loss_db)[:, 0], outcome.sinr[:, 0]
        receivers = ["bob", *(f"eve{index}" for index in range(len(sinr) - 1))]
        ends = itertools.product(self.flight.names, receivers)
        self.send_links(slot, ends, losses_db, np.pad(sinr, (0, len(losses_db) - len(sinr))))
        message = self._secrecy.message
        message.slot, message.secrecy = slot, float(outcome.score[0])
        message.bob_rate, message.eve_rate = float(outcome.bob_rate[0]), float(outcome.eve_rate[0])
        self._secrecy.send(now_ns)
        return outcome
