"""The Eve generator. Eves stand still until slot 0."""

from typing import Any

import numpy as np

from uav_secure.flight.phases import Stage
from uav_secure.missions.secrecy.layout import Eves
from uav_secure.missions.secrecy.mission import flown_layout
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import SECOND_NS, set_xyz, xyz
from uav_secure_msgs.msg import Eve


def read_eves(message: Any) -> Eves:
    """A batch of one. An Eve with a value that is not finite is left out."""
    rows = [(*xyz(eve.position), *xyz(eve.velocity), eve.gain_db) for eve in message.eves]
    table = np.array([rows or [(np.nan,) * 7]])
    present = np.isfinite(table).all(axis=-1)
    table[~present] = 0.0
    return Eves(table[..., :3].copy(), table[..., 3:6].copy(), table[..., 6].copy(), present)


class EveGenerator(FlightNode):
    scenario: SecrecyScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._layout = layout = flown_layout(self.scenario)
        self._truth, self._estimates = self.outlet("/truth/eves"), self.outlet("/eves")
        self._truth.message.eves = [Eve(gain_db=g) for g in layout.gain_db[layout.present].tolist()]
        self._estimates.share(self._truth)
        self._place(0.0)
        self._began_ns: int | None = None
        self._mission = self.inbox("/mission/state", driving=True)

    def _place(self, time_s: float) -> None:
        eves = self._layout.eves_at(time_s)
        rows = zip(eves.positions[0].tolist(), eves.velocities[0].tolist(), strict=True)
        for eve, (position, velocity) in zip(self._truth.message.eves, rows, strict=False):
            set_xyz(eve.position, *position)
            set_xyz(eve.velocity, *velocity)

    def on_tick(self, now_ns: int) -> None:
        if self._began_ns is not None:
            self._place((now_ns - self._began_ns) / SECOND_NS)
        elif self._mission.at(now_ns).phase == Stage.RUNNING:
            self._began_ns = now_ns
        self._truth.send(now_ns)
        self._estimates.send(now_ns)
