"""Alice's or Jammer's inference node."""

from typing import Any

import numpy as np

from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.sensing.reports import read_eves
from uav_secure.missions.secrecy.simulator import ALICE, opening_view, shown
from uav_secure.missions.secrecy.world.layout import flown_layout
from uav_secure.nodes.agent import Agent
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.traffic import read_traffic
from uav_secure.policies import load_policy


class SecrecyAgent(Agent):
    scenario: SecrecyScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        layout = flown_layout(self.scenario)
        self._layout, self._policy = layout, load_policy(self.scenario)
        self.needs_backhaul = self.index == ALICE
        # Compiled now, so that no tick has to wait for it.
        self._policy(opening_view(layout))
        self._eves = self.inbox("/eves", awaited=True)

    def informed(self, now_ns: int) -> bool:
        return super().informed(now_ns) and self._eves.is_fresh(now_ns)

    def decide(self, now_ns: int, state: Any) -> None:
        positions, velocities = read_traffic(self.traffic.at(now_ns))
        eves = read_eves(self._eves.at(now_ns))
        flying = np.array([state.in_mission])
        commands = self._policy(
            shown(self._layout, positions[None], velocities[None], flying, eves)
        )
        x, y, z = commands.velocities[0, self.index].tolist()
        self.setpoint, self.power_dbm = (x, y, z, 0.0), float(commands.powers_dbm[0, self.index])
