"""A user's radio in flight: its readings against the model, and the belief that they correct."""

import math
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.phases import Stage
from uav_secure.nodes import wire
from uav_secure.nodes.base import FlightNode
from uav_secure.nodes.graph import CORRECTIONS
from uav_secure.nodes.traffic import doubles, read_traffic
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.correction import LinkRecord, allowed_db, as_reported
from uav_secure.runs.measured_links import append_links
from uav_secure.scenario.base import Scenario

# Telemetry radios report about once a second.
LEAST_STALE_S = 3.0
PLAUSIBLE_LOSS_DB = 10.0, 250.0
# A link that fell short must win this much back, so that one at the limit warns only once.
RECOVERY_DB = 1.5
SOURCE = "radio"
# From (vehicles, 3) estimates and a slot, the (3,) place at which the measured links end.
Receiver = Callable[[Floats, int], Floats]


def stale_ns(scenario: Scenario) -> int:
    """The age at which a reading is no longer acted on."""
    return round(max(LEAST_STALE_S, 2 * scenario.slot_s) * wire.SECOND_NS)


class LinkWatch:
    """For a channel node: compares each reading with the belief, and tells agents and crew.

    `shadowing_db` is the spread that was rehearsed beside a fit's, and `risk` that of a code rate.
    """

    def __init__(
        self,
        node: FlightNode,
        belief: ChannelModel,
        receiver: Receiver,
        shadowing_db: float = 0.0,
        risk: float = 0.5,
    ) -> None:
        self._node, self._belief, self._receiver = node, belief, receiver
        self._shadowing_db, self._stale_ns = shadowing_db, stale_ns(node.scenario)
        self._risk = risk
        self._records: dict[str, LinkRecord] = {}
        self._taken_ns: dict[str, int] = {}
        self._stamps_ns: dict[str, int] = {}
        self._flying: set[str] = set()
        self._short: set[str] = set()
        self._complaints: set[tuple[str, str]] = set()
        self._slot, self._ends = 0, dict[str, tuple[Floats, Floats]]()
        self._traffic, self._out = node.inbox("/traffic"), node.outlet(CORRECTIONS)
        for name in node.flight.names:
            if (topic := f"/{name}/link_measured") in node.flight.topics:
                node.subscribe(topic, partial(self._read, name))

    def _read(self, name: str, reading: Any) -> None:
        now_ns, stamp_ns = self._node.now_ns, wire.time_of(reading)
        if name not in self._flying:
            return None
        # A stamp that is not of our clock says only whether the reading is a new one.
        taken_ns = stamp_ns if 0 < stamp_ns < now_ns else now_ns
        if stamp_ns and stamp_ns == self._stamps_ns.get(name):
            return None
        self._stamps_ns[name] = stamp_ns
        if now_ns - taken_ns >= self._stale_ns:
            return self._complain(
                name, "is stale when it arrives; stamp it from /clock, or not at all"
            )
        loss_db, (least_db, most_db) = (
            reading.tx_power_dbm - reading.rx_power_dbm,
            PLAUSIBLE_LOSS_DB,
        )
        if not least_db <= loss_db <= most_db:
            return self._complain(
                name, f"has no loss of {least_db:g} to {most_db:g} dB; give both powers in dBm"
            )
        if traffic := self._traffic.fresh_at(now_ns):
            positions = read_traffic(traffic)[0]
            ends = (
                positions[self._node.flight.names.index(name)],
                self._receiver(positions, self._slot),
            )
            if math.isfinite(model_db := self._belief.loss_db(ends[0][None], ends[1][None])[0]):
                self._records.setdefault(name, LinkRecord()).add(self._slot, loss_db, model_db)
                self._taken_ns[name], self._ends[name] = taken_ns, ends
        return None

    def _complain(self, name: str, why: str) -> None:
        if (name, why) not in self._complaints:
            self._complaints.add((name, why))
            self._node.event(f"a reading from {name} is dropped: it {why}", "warning", SOURCE)

    def on_tick(self, now_ns: int, state: Any) -> None:
        """Only a vehicle that is flying the mission is listened to, as no other was rehearsed."""
        in_mission = compress(self._node.flight.names, state.in_mission)
        self._flying = set(in_mission) if state.phase == Stage.RUNNING else set()
        self._traffic.raw_at(now_ns)
        if not state.boundary:
            return
        self._slot, had_any = state.slot, bool(self._records)
        for name in [n for n in self._records if now_ns - self._taken_ns[n] >= self._stale_ns]:
            del self._records[name]
            self._short.discard(name)
            # A radio that is silent or has left has nothing to measure, so this is no warning.
            self._node.event(f"{name}'s readings are stale, and no longer used", source=SOURCE)
        if not had_any:
            return
        rows = {n: [*one.latest_db(), one.correction_db()] for n, one in self._records.items()}
        message, columns = self._out.message, np.reshape(list(rows.values()), (-1, 3)).T
        message.transmitters = list(rows)
        message.measured_loss_db, message.model_loss_db, message.correction_db = map(
            doubles, columns
        )
        cautious_db = [record.cautious_db(self._risk) for record in self._records.values()]
        message.cautious_db = doubles(np.array(cautious_db))
        self._out.send(now_ns)
        append_links(self._node.flight.folder, state.slot - 1, rows)
        for name, record in self._records.items():
            self._judge(name, record)

    def cautious(self, positions: Floats, receiver: Floats) -> ChannelModel:
        """The belief for a code rate, as of this tick."""
        names, report = self._node.flight.names, self._out.message
        return as_reported(self._belief, report, names, positions, receiver, cautious=True)

    def _judge(self, name: str, record: LinkRecord) -> None:
        uncertainty, (emitter, receiver) = self._belief.uncertainty, self._ends[name]
        fitted_db = uncertainty.spread_db(emitter[None], receiver[None])[0] if uncertainty else 0.0
        spread_db, excess_db = math.hypot(self._shadowing_db, fitted_db), record.correction_db()
        if name not in self._short and record.falls_short(spread_db):
            self._short.add(name)
            text = f"{name}'s link is {excess_db:.0f} dB weaker than was rehearsed"
            self._node.event(text, "warning", SOURCE)
        elif name in self._short and excess_db < allowed_db(spread_db) - RECOVERY_DB:
            self._short.remove(name)
            self._node.event(f"{name}'s link is as rehearsed again", source=SOURCE)


class Corrections:
    """For an agent: the channel to believe, given what was measured."""

    def __init__(self, node: FlightNode) -> None:
        self._names, self._inbox = node.flight.names, node.inbox(CORRECTIONS)
        self._slot_ns = node.scenario.ticks_per_slot * wire.TICK_NS

    def applied(
        self, channel: ChannelModel, now_ns: int, positions: Floats, receiver: Floats | None = None
    ) -> ChannelModel:
        """For (vehicles, 3) estimates. `receiver` is as for `radio.correction.corrected`."""
        stamp_ns, message = self._inbox.raw_at(now_ns)[0], self._inbox.at(now_ns)
        fresh = now_ns - stamp_ns <= self._slot_ns
        return as_reported(channel, message if fresh else None, self._names, positions, receiver)
