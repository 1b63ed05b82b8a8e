"""The phases of a vehicle and of the mission, and what moves the mission through its own."""

from collections.abc import Sequence
from enum import StrEnum


class Phase(StrEnum):
    GROUNDED = "grounded"
    TAKEOFF = "takeoff"
    TRANSIT = "transit"
    READY = "ready"
    MISSION = "mission"
    HOLD = "hold"
    RETURN = "return"
    LAND = "land"
    LANDED = "landed"


class Stage(StrEnum):
    PREFLIGHT = "preflight"
    DEPLOYING = "deploying"
    RUNNING = "running"
    RECOVERING = "recovering"
    FINISHED = "finished"


IN_MISSION = (Phase.READY, Phase.MISSION)
LEAVING = (Phase.RETURN, Phase.LAND, Phase.LANDED)


class Sequencer:
    """Starts the slots once every vehicle is on station or has given up, and ends once all are down."""

    def __init__(self, slots: int, ticks_per_slot: int) -> None:
        self._slots, self._ticks_per_slot, self._ticks = slots, ticks_per_slot, 0
        self.stage, self.slot, self.boundary = Stage.PREFLIGHT, 0, False

    def tick(self, phases: Sequence[str]) -> None:
        self.boundary = False
        abandoned = all(phase in LEAVING for phase in phases)
        if self.stage == Stage.PREFLIGHT:
            self.stage = Stage.DEPLOYING
        elif self.stage == Stage.RECOVERING:
            if all(phase == Phase.LANDED for phase in phases):
                self.stage = Stage.FINISHED
        elif abandoned and self.stage != Stage.FINISHED:
            self.stage = Stage.RECOVERING
        elif self.stage == Stage.DEPLOYING:
            if all(phase == Phase.READY or phase in LEAVING for phase in phases):
                self.stage, self.boundary = Stage.RUNNING, True
        elif self.stage == Stage.RUNNING:
            self._ticks += 1
            self.slot, into_slot = divmod(self._ticks, self._ticks_per_slot)
            self.boundary = into_slot == 0
            if self.slot == self._slots:
                self.stage = Stage.RECOVERING
