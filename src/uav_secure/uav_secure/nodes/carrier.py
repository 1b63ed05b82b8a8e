"""Carries a scenario's `link_topics` across the modelled links, as bytes of any type."""

from collections import Counter
from functools import partial
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_directory

from uav_secure.core.errors import BadInput
from uav_secure.flight.phases import Stage
from uav_secure.nodes import wire
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.radio.queue import LinkQueue


def require_carriable(flight: Flight) -> None:
    """Only ROS's index is asked about a type, since a file alone may not have a module imported."""
    for index, carried in enumerate(flight.scenario.link_topics):
        blame, (package, _, name) = f"link_topics.{index}.type", carried.type.split("/")
        try:
            installed = Path(get_package_share_directory(package), "msg", f"{name}.idl").exists()
        except (PackageNotFoundError, ValueError):
            installed = False
        if not installed:
            raise BadInput(f"{blame}: {carried.type} is not installed; source its workspace")
        if (ours := flight.topics.get(carried.topic)) and ours.type != carried.type:
            raise BadInput(f"{blame}: {carried.topic} is the flight's own; its type is {ours.type}")


class Carrier(FlightNode):
    """A vehicle's topics share its link, which has the rate of the slot that was scored last."""

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._carried = self.scenario.link_topics
        self._queues: dict[str, LinkQueue[int]] = {c.vehicle: LinkQueue() for c in self._carried}
        self._offered, self._arrived, self._arrived_bits = (
            Counter[int](),
            Counter[int](),
            Counter[int](),
        )
        self._running, self._outs = False, []
        for index, carried in enumerate(self._carried):
            kind, offer = (
                wire.message_class(carried.type),
                self.shielded(partial(self._offer, index)),
            )
            self.create_subscription(
                kind, wire.relative(carried.topic), offer, wire.FROM_ANYONE, raw=True
            )
            self._outs.append(
                self.create_publisher(kind, wire.relative(carried.received), wire.PUBLISHING)
            )
        self._mission = self.inbox("/mission/state", driving=True)
        self._links = self.inbox("/channel/links")

    def _offer(self, index: int, data: bytes) -> None:
        self._offered[index] += self._running
        self._queues[self._carried[index].vehicle].offer(index, data)

    def on_tick(self, now_ns: int) -> None:
        state, links = self._mission.at(now_ns), self._links.at(now_ns - wire.TICK_NS)
        running = state.phase == Stage.RUNNING
        # A vehicle's first link is the one that carries its data.
        rates_bps = {x.transmitter: x.rate_bps for x in reversed(links.links if links else ())}
        for name, queue in self._queues.items():
            on_air = running and state.in_mission[self.flight.names.index(name)]
            rate_bps = rates_bps.get(name, 0.0) if on_air else 0.0
            for index, data in queue.advance(now_ns / wire.SECOND_NS, rate_bps):
                self._outs[index].publish(data)
                self._arrived[index] += 1
                self._arrived_bits[index] += 8 * len(data)
        if self._running and not running:
            self._account()
        self._running = running

    def _account(self) -> None:
        for index, carried in enumerate(self._carried):
            if offered := self._offered[index]:
                megabits = self._arrived_bits[index] / 1e6
                tally = f"{self._arrived[index]} of {offered} messages arrived, {megabits:.2f} Mbit"
                self.event(f"{carried.topic}: {tally}")
            else:
                self.event(f"{carried.topic}: nobody published a {carried.type} on it", "warning")
