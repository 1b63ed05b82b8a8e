"""The Eve generator. Eves stand still until slot 0."""

from collections.abc import Sequence
from itertools import compress
from string import ascii_uppercase
from typing import Any

import numpy as np

from uav_secure.core.arrays import Bools
from uav_secure.faults.schedule import FaultStage, FaultState
from uav_secure.flight.phases import Stage
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.nodes.agent import read_power
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.faults import FaultWatch, PlacedFaults
from uav_secure.nodes.graph import FAULTS, Flight, NodeSpec
from uav_secure.nodes.traffic import read_traffic
from uav_secure.nodes.wire import SECOND_NS, TICK_NS, set_xyz
from uav_secure_msgs.msg import Eve


def _fill(message: Any, eves: Eves, kept: Bools, names: Sequence[str]) -> None:
    """`names` has one for each of `eves`. An Eve who is kept but not present has no position."""
    positions = np.where(eves.present[..., None], eves.positions, np.nan)
    parts = positions, eves.velocities, eves.gain_db, eves.within_m
    rows = np.column_stack([part[kept] for part in parts]).tolist()
    if len(message.eves) != len(rows):
        message.eves = [Eve() for _ in rows]
    for eve, row, name in zip(message.eves, rows, compress(names, kept[0]), strict=True):
        set_xyz(eve.position, *row[:3])
        set_xyz(eve.velocity, *row[3:6])
        eve.gain_db, eve.within_m, eve.name = row[6], row[7], name


class EveGenerator(FlightNode):
    scenario: SecrecyScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scene, self._faults = flight.scene(), FaultWatch(self)
        self._scene, self._layout, hidden = scene, scene.layout, self.scenario.hidden_eves
        self._hidden = hidden.count if hidden else 0
        self._schedule = scene.schedule
        self._true_eves = scene.true_eves
        self._truth = self.outlet("/truth/eves")
        self._estimates = None if flight.is_external("/eves") else self.outlet("/eves")
        exact = not (hidden or scene.layout.within_m.any() or FAULTS in flight.topics)
        if self._estimates and exact:
            self._estimates.share(self._truth)
        self._placed = PlacedFaults(self)
        # By fault: the letter of each Eve who has been reported, in the order in which they came.
        self._letters: dict[str, str] = {}
        self._place(0.0)
        self._began_ns: int | None = None
        self._mission = self.inbox("/mission/state", driving=True)
        self._uavs = (
            self.inbox("/truth/traffic", awaited=True) if hidden and hidden.hunt_mps else None
        )
        self._powers = [self.inbox(f"/{name}/tx_power_safe") for name in flight.names if self._uavs]

    def _place(self, time_s: float) -> None:
        truth = self._true_eves.at(time_s)
        listed = [f"eve{index}" for index in range(self._layout.present.shape[1])]
        self._states = self._fault_states(time_s)
        # Those of faults keep their numbers before they turn up.
        coming = np.arange(truth.present.shape[1]) >= len(listed)
        labels, first = [state.label for state in self._states], self._layout.present.sum()
        hidden = [f"eve{first + index}" for index in range(self._hidden)]
        _fill(self._truth.message, truth, truth.present | coming, listed + hidden + labels)
        if self._estimates and self._estimates.message is not self._truth.message:
            known = self._scene.reports(time_s)
            detected = (drawn.effect.detected for drawn in self._schedule.of_kind("eve"))
            names = [*listed, *compress(labels, detected)] or [""]
            _fill(self._estimates.message, known, known.present, names)

    def _fault_states(self, time_s: float) -> list[FaultState]:
        """An Eve who is reported gets a letter, since a gap in the numbers would betray the others."""
        states, first = [], self._layout.present.sum() + self._hidden
        for number, drawn in enumerate(self._schedule.of_kind("eve"), first):
            stage, label = drawn.stage(time_s), ""
            if stage == FaultStage.ACTING and drawn.effect.detected:
                rounds, letter = divmod(len(self._letters), len(ascii_uppercase))
                letters = ascii_uppercase[letter] * (rounds + 1)
                label = f"eve {self._letters.setdefault(drawn.name, letters)}"
            elif stage == FaultStage.ACTING:
                label = f"eve{number}"
            states.append(FaultState(drawn.name, stage, label))
        return states

    def on_tick(self, now_ns: int) -> None:
        state = self._mission.at(now_ns)
        if self._began_ns is None and state.phase == Stage.RUNNING:
            self._began_ns = now_ns
        if self._uavs and state.boundary and state.slot > 0:
            positions = read_traffic(self._uavs.at(now_ns))[0]
            powers_dbm = np.array([[read_power(inbox, now_ns - TICK_NS) for inbox in self._powers]])
            heard = self._scene.true_channel, positions[None], powers_dbm
            self._true_eves.hidden.hunt(*heard, state.slot - 1)
        if self._began_ns is not None:
            self._faults.update(self._schedule)
            self._place((now_ns - self._began_ns) / SECOND_NS)
        self._placed.report(self._states)
        self._truth.send(now_ns)
        if self._estimates:
            self._estimates.send(now_ns)
