"""The nodes of any mission whose scene is a `SteeredScene`: an agent a vehicle, and a channel."""

from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.spec import Outcome
from uav_secure.nodes.agent import Agent
from uav_secure.nodes.base import Host
from uav_secure.nodes.channel import Channel
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.traffic import read_traffic
from uav_secure.policies import load_policy, restart


class SteeredAgent(Agent):
    """Runs the whole policy on the belief, and takes its own vehicle's commands."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._scene, self._policy = flight.scene(), load_policy(self.scenario)
        self.needs_backhaul, starts = self.index == 0, self._scene.starts.copy()
        # Compiled now, so that no tick has to wait for it.
        self._policy(self._scene.sense(starts, 0 * starts, 0))
        restart(self._policy, 1)

    def view(self, now_ns: int, state: Any) -> Any:
        """The belief of the one episode, as the slot begins."""
        positions, velocities = read_traffic(self.traffic.at(now_ns))
        shown = self._scene.shown(positions[None], velocities[None], np.array([state.in_mission]))
        return self._scene.sense(*shown, state.slot)

    def decide(self, now_ns: int, state: Any) -> None:
        commands = self._policy(self.view(now_ns, state))
        x, y, z = commands.velocities[0, self.index].tolist()
        self.setpoint, self.power_dbm = (x, y, z, 0.0), float(commands.powers_dbm[0, self.index])

    def do_without(self, now_ns: int, state: Any) -> None:
        """The policy sees every slot, as it does in the simulator; only its answer is lost."""
        self._policy(self.view(now_ns, state))
        super().do_without(now_ns, state)


class SteeredChannel(Channel):
    """Scores each slot as the scene does."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self.scene = scene = flight.scene()
        self._props, starts = (
            np.array([prop.position for prop in scene.props()]),
            scene.starts.copy(),
        )
        # Compiled now, so that no tick has to wait for it.
        scene.score(starts, 0 * starts, np.zeros(starts.shape[:2]), 0)

    def prop_positions(self, now_ns: int) -> Floats:
        return self._props

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        positions, velocities = read_traffic(self.truth.at(now_ns))
        return self.scene.score(
            positions[None], velocities[None], self.powers_dbm(now_ns)[None], slot
        )
