"""Mission control: publishes the mission's stage and slot at every tick."""

from typing import Any

from uav_secure.flight.phases import IN_MISSION, Phase, Sequencer
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import TICK_NS


class MissionControl(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._sequencer = Sequencer(self.scenario.slots, self.scenario.ticks_per_slot)
        self._state = self.outlet("/mission/state")
        self._statuses = [self.inbox(f"/{name}/status") for name in flight.names]
        self.inbox("/clock", driving=True)

    def on_tick(self, now_ns: int) -> None:
        statuses: list[Any] = [inbox.at(now_ns - TICK_NS) for inbox in self._statuses]
        phases = [status.phase if status else Phase.GROUNDED for status in statuses]
        sequencer, message, before = self._sequencer, self._state.message, self._sequencer.stage
        sequencer.tick(phases)
        if sequencer.stage != before:
            self.event(sequencer.stage.value)
        message.phase, message.slot = sequencer.stage.value, sequencer.slot
        message.boundary = sequencer.boundary
        message.in_mission = [phase in IN_MISSION for phase in phases]
        self._state.send(now_ns)
