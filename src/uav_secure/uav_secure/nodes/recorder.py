"""The recorder: every topic into flight.mcap, and the scores into slots.csv and summary.json."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.audit import NewZones, Surroundings, audit
from uav_secure.flight.energy import Meter
from uav_secure.flight.phases import LEAVING, OVER, PARKED, Phase, Stage
from uav_secure.flight.reasons import Reason
from uav_secure.flight.safety import NO_ZONES
from uav_secure.nodes import wire
from uav_secure.nodes.base import FAREWELL, FlightNode, Host
from uav_secure.nodes.feed import Listener
from uav_secure.nodes.graph import FAILURE_FILE, FAULTS, SORTIES, Flight, NodeSpec
from uav_secure.nodes.parameters import FROM_OPTIONS, Fixed
from uav_secure.nodes.traffic import read_traffic
from uav_secure.runs.folder import RECORDING
from uav_secure.runs.recording import Recording
from uav_secure.runs.slots import SlotsWriter
from uav_secure.runs.summary import Energy, Event, Summary, rows_of
from uav_secure.scenario.base import TICK_S

FLUSH_S = 0.5
MAX_EVENTS = 5000


class Recorder(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._summary, self._slots = Summary.load(flight.folder), SlotsWriter(flight.folder)
        self._summary.episodes = 1
        self._recording = Recording(flight.folder / RECORDING)
        self._rows: list[list[float]] = []
        self._columns: list[str] = []
        self._before: tuple[Floats, Floats] | None = None
        self._zones, self._stage = NO_ZONES, ""
        self._took_off: tuple[int, float] | None = None
        self._finished, self._uav = False, flight.options.uav
        self._open_links = {f"{name}_px4" for name in flight.sources}
        # Each vehicle's last phase and reason, and why each left the mission, in the order they did.
        self._statuses = dict.fromkeys(flight.names, ("", ""))
        self._departures: dict[str, str] = {}
        self._least_charge: dict[str, float] = {}
        """Of the batteries that each has landed with and given up."""
        self._new_zones = NewZones(self.scenario)
        self._meter = Meter(self.scenario.airframe, self.scenario.place, len(flight.names), TICK_S)
        self._summary.energy = {name: Energy() for name in flight.names}
        self._lost: set[str] = set()
        self._world, self._contacts = (
            Surroundings.of(self.scenario),
            np.zeros(len(flight.names), int),
        )
        nobody = np.empty((0, 3))
        audit(
            self._world, nobody, nobody, nobody, NO_ZONES, self._contacts
        )  # Compiled before tick 0, as is the next.
        NewZones(self.scenario).audited(np.zeros((1, 3)), 0.0, np.zeros((1, 3)))
        readers: dict[str, Callable[[Any], None]] = {
            "/truth/traffic": self._on_truth,
            "/mission/state": self._on_state,
            "/mission/row": self._on_row,
            "/mission/events": self._on_event,
            "/airspace": self._on_airspace,
            FAULTS: self._on_faults,
            SORTIES: self._on_sorties,
        }
        for name in flight.names:
            readers[f"/{name}/status"] = partial(self._on_status, name)
        for topic in flight.topics:
            # A companion keeps its vehicle's own topics, which the ground misses when it is cut off.
            if not self._uav or flight.is_local(topic):
                self.listen(topic, self._recorder_of(topic, readers.get(topic)))
        self.every(FLUSH_S, self._flush)
        self.parameter("folder", str(flight.folder), Fixed("The run folder", FROM_OPTIONS))

    def _recorder_of(self, topic: str, reader: Callable[[Any], None] | None) -> Listener:
        type_name = self.flight.topics[topic].type
        message_type = wire.message_class(type_name)
        channel = self._recording.add_topic(topic, type_name, wire.definition(type_name))

        def record(time_ns: int, data: bytes) -> None:
            if time_ns > self.now_ns:
                self.now_ns = time_ns
            self._recording.write(channel, time_ns, data)
            if reader:
                reader(wire.decoded(data, message_type))

        return record

    def _on_truth(self, message: Any) -> None:
        positions, velocities = now = read_traffic(message)
        (before, was_mps), self._before = self._before or now, now
        zones = self._new_zones.audited(self._zones, self.now_ns / wire.SECOND_NS, before)
        least_m, breaches = audit(self._world, before, positions, was_mps, zones, self._contacts)
        self._summary.add_audit(least_m, breaches + int(self._new_zones.overtaken[0]))
        self._meter.note(positions, velocities)

    def _on_faults(self, message: Any) -> None:
        self._meter.wind_mps = message.wind_mps

    def _on_sorties(self, message: Any) -> None:
        self._summary.sorties = rows_of(message.sorties)

    def _on_status(self, name: str, message: Any) -> None:
        energy = self._summary.energy[name]
        energy.battery_left = min(message.battery_fraction, self._least_charge.get(name, 1.0))
        energy.landed = message.phase in (Phase.LANDED, *PARKED)
        if message.phase == Phase.SWAP:
            self._least_charge[name] = energy.battery_left
            self._departures.pop(name, None)
        status, before = (message.phase, message.reason), self._statuses[name]
        if status == before:
            return
        self._statuses[name] = status
        self._summary.crashes += message.phase == Phase.CRASHED
        if message.phase in LEAVING:
            self._departures.setdefault(name, message.reason)
        if message.phase in (Phase.CRASHED, Phase.LOST):
            self._open_links.discard(f"{name}_px4")
        if message.phase == Phase.CHECKING and self.flight.options.external:
            self.host.say(f"{name}: {message.reason}")
        self._finished |= name == self._uav and message.phase in OVER
        self._finish_if_over()

    def _on_state(self, message: Any) -> None:
        if Phase.LOST in message.vehicle_phases:
            phases = zip(self.flight.names, message.vehicle_phases, strict=True)
            self._lost |= {name for name, phase in phases if phase == Phase.LOST}
            self._open_links -= {f"{name}_px4" for name in self._lost}
        if message.phase != self._stage:
            self._stage, stamp = message.phase, message.header.stamp
            if self._stage == Stage.DEPLOYING:
                self._took_off = self.now_ns, time.monotonic()
            elif self._stage == Stage.RUNNING:
                self._summary.mission_start_s = stamp.sec + stamp.nanosec / wire.SECOND_NS
        elif self._stage == Stage.FINISHED:  # A tick after it began, so that its event is in.
            self._finished = True
            self._finish_if_over()

    def _on_airspace(self, message: Any) -> None:
        self._zones = np.array(message.zones_m).reshape(-1, 3)

    def _on_row(self, row: Any) -> None:
        if row.columns != self._columns:
            self._write_rows()
            self._columns = row.columns
        self._rows.append([self.scenario.episode, row.slot, *row.values])
        self._summary.add_scores(row.values[row.columns.index(self._summary.metric)], 1)

    def _on_event(self, message: Any) -> None:
        summary, time_s = (
            self._summary,
            message.header.stamp.sec + message.header.stamp.nanosec / 1e9,
        )
        if message.text == FAREWELL:
            self._open_links.discard(message.source)
            return self._finish_if_over()
        if len(summary.events) < MAX_EVENTS:
            event = Event(
                time_s=time_s, level=message.level, source=message.source, text=message.text
            )
            summary.events.append(event)
        # Those of other computers are in no log that is shown here.
        shown = self.host.shows_logs and not self.flight.options.remote
        if not shown and (message.level != "info" or message.source in ("mission", "operator")):
            self.host.say(f"{time_s:7.1f} s  {message.source}: {message.text}")

    def _finish_if_over(self) -> None:
        if self._finished and not self._open_links:
            self.host.finish()

    def wind_down(self) -> bool:
        """Whether PX4 acknowledged Return belongs in the record."""
        return not (self._open_links and self.alive)

    def _write_rows(self) -> None:
        if self._rows:
            rows, self._rows = self._rows, []
            self._slots.append(self._columns, np.array(rows))

    def _flush(self) -> None:
        summary = self._summary
        summary.flown_s = self.now_ns / wire.SECOND_NS
        if self._took_off and self.now_ns > self._took_off[0]:
            flown_s = (self.now_ns - self._took_off[0]) / wire.SECOND_NS
            summary.real_time_factor = flown_s / (time.monotonic() - self._took_off[1])
        self._write_rows()
        for energy, used_wh in zip(summary.energy.values(), self._meter.used_wh(), strict=True):
            energy.used_wh = used_wh
        self._recording.flush()
        summary.save(self.flight.folder)
        slots = self.scenario.slots
        self.host.progress(summary.scored_slots / slots, f"slot {summary.scored_slots} of {slots}")

    def _conclude(self, interrupted: bool) -> None:
        """A crash is a failure, whatever else happened. A flight that its crew ended is none."""
        summary, note = self._summary, self.flight.folder / FAILURE_FILE
        phases = {name: phase for name, (phase, _) in self._statuses.items()}
        crashes = [
            f"{name} crashed: {reason}"
            for name, (phase, reason) in self._statuses.items()
            if phase == Phase.CRASHED
        ]
        lost = sorted(name for name in self._lost if phases[name] != Phase.LANDED)
        unflown = 0 if self._uav else self.scenario.slots - summary.scored_slots
        by_crew = [*self._departures.values()][-1:] == [Reason.ORDERED.text]
        if self._finished and unflown and not (by_crew or interrupted):
            summary.forfeit(unflown)
        if crashes:
            summary.reason = "; ".join(crashes)
        elif note.exists() and not self._finished:
            summary.reason = note.read_text() or summary.reason
        elif interrupted and (unflown or not self._finished):
            summary.status, summary.reason = "interrupted", "stopped by the user"
        elif self._finished and lost:
            summary.reason = f"{', '.join(lost)} was never heard to land"
        elif self._finished and unflown and not by_crew:
            summary.reason = "every vehicle left the mission before its last slot"
        elif self._finished:
            ended = f"the crew ended it after {summary.scored_slots} of {self.scenario.slots} slots"
            summary.status, summary.reason = "complete", ended if unflown else ""

    def close(self, interrupted: bool) -> None:
        self._conclude(interrupted)
        try:
            self._flush()
        finally:
            self._recording.close()
