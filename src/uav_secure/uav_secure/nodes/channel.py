"""What all channel nodes share: they score each slot at its end, from the truth."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.spec import Outcome
from uav_secure.nodes.agent import read_power
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.measurements import LinkWatch
from uav_secure.nodes.traffic import doubles
from uav_secure.nodes.wire import TICK_NS
from uav_secure.radio.secrecy import spectral_efficiency
from uav_secure.radio.units import decibels
from uav_secure_msgs.msg import Link


class Channel(FlightNode):
    watch: LinkWatch | None = None
    """For a mission whose links a user's radio may measure."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._row, self._links = self.outlet("/mission/row"), self.outlet("/channel/links")
        self._scenery = self.outlet("/scenery")
        self._mission = self.inbox("/mission/state", driving=True)
        self.truth = self.inbox("/truth/traffic", awaited=True)
        topics = (f"/{name}/tx_power_safe" for name in flight.names)
        self._powers = [self.inbox(topic) for topic in topics if topic in flight.topics]

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        """Scores the slot that has just ended, and publishes the mission's own results."""
        raise NotImplementedError

    def prop_positions(self, now_ns: int) -> Floats:
        raise NotImplementedError

    def powers_dbm(self, now_ns: int) -> Floats:
        """Of each radio in the slot that has ended, as its guard let it send."""
        return np.array([read_power(inbox, now_ns - TICK_NS) for inbox in self._powers])

    def send_links(
        self,
        slot: int,
        ends: Iterable[tuple[str, str]],
        loss_db: Floats,
        sinr: Floats,
        rates_bps: Floats,
    ) -> None:
        columns = (
            loss_db,
            decibels(sinr),
            spectral_efficiency(sinr),
            rates_bps,
        )
        figures = np.stack(columns, axis=1).tolist()
        message = self._links.message
        if len(message.links) != len(figures):
            message.links = [Link() for _ in figures]
        for link, pair, values in zip(message.links, ends, figures, strict=True):
            link.transmitter, link.receiver = pair
            link.loss_db, link.sinr_db, link.rate_bps_per_hz, link.rate_bps = values
        message.slot = slot
        self._links.send(self.now_ns)

    def on_tick(self, now_ns: int) -> None:
        state = self._mission.at(now_ns)
        if self.watch:
            self.watch.on_tick(now_ns, state)
        if state.boundary and state.slot > 0:
            cells, row = self.score(now_ns, state.slot - 1, state).columns(), self._row.message
            row.slot, row.columns = state.slot - 1, list(cells)
            row.values = doubles(np.concatenate(list(cells.values())))
            self._row.send(now_ns)
        self._scenery.message.positions_m = doubles(self.prop_positions(now_ns))
        self._scenery.send(now_ns)
