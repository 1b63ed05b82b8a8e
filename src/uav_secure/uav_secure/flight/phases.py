"""The phases of a vehicle and of the mission, and what moves the mission through its own."""

from collections.abc import Sequence
from enum import StrEnum

from uav_secure.flight.reasons import Reason


class Phase(StrEnum):
    CHECKING = "checking"
    GROUNDED = "grounded"
    SWAP = "swap"
    """It has landed between two sorties, and waits for a charged battery."""
    STANDBY = "standby"
    """A spare on its pad, which is launched when the mission needs it."""
    TAKEOFF = "takeoff"
    TRANSIT = "transit"
    READY = "ready"
    MISSION = "mission"
    HOLD = "hold"
    RETURN = "return"
    LAND = "land"
    LANDED = "landed"
    CRASHED = "crashed"
    RELEASED = "released"
    """A pilot or PX4 flies it, and we never will again."""
    LOST = "lost"
    """Not heard for so long that the flight no longer waits for it."""


class Stage(StrEnum):
    PREFLIGHT = "preflight"
    DEPLOYING = "deploying"
    RUNNING = "running"
    RECOVERING = "recovering"
    FINISHED = "finished"


class Duty(StrEnum):
    """What a mission with relief asks of a vehicle. Its guard decides whether that is safe."""

    FLY = "fly"
    REST = "rest"
    """To stay on the ground, or to go home as relieved."""
    FRESH = "fresh"
    """To take its battery as changed."""


class Control(StrEnum):
    """How far we are with a vehicle's PX4."""

    CHECKING = "checking"
    READY = "ready"
    ARMING = "arming"
    FLYING = "flying"
    RELEASED = "released"
    DISARMED = "disarmed"


IN_MISSION = (Phase.READY, Phase.MISSION)
WAITING = (Phase.CHECKING, Phase.GROUNDED)
PARKED = (Phase.SWAP, Phase.STANDBY)
OVER = (Phase.LANDED, Phase.CRASHED, Phase.LOST)
LEAVING = (Phase.RETURN, Phase.LAND, Phase.RELEASED, *OVER)
# The phases in which a guard is flying its vehicle, and so can obey an order.
GUIDED = tuple(phase for phase in Phase if phase not in (*WAITING, *PARKED, *OVER, Phase.RELEASED))


def announcement(phase: Phase, reason: str) -> tuple[str, str]:
    """The text and the level of the event of entering a phase."""
    routine = phase == Phase.CHECKING or reason in ("", Reason.RELIEVED.text)
    level = "info" if routine else "warning"
    text = f"{phase}: {reason}" if reason else phase.value
    return text, "error" if phase == Phase.CRASHED else level


class Sequencer:
    """Starts the slots once every vehicle is on station or has given up, and ends once all are down."""

    def __init__(self, slots: int, ticks_per_slot: int, confirmed: bool = True) -> None:
        self.confirmed = confirmed
        """Nothing takes off until this is true."""
        self._needs_operator = not confirmed
        self._slots, self._ticks_per_slot, self._ticks = slots, ticks_per_slot, 0
        self.stage, self.slot, self.boundary = Stage.PREFLIGHT, 0, False

    def confirm(self) -> None:
        self.confirmed = True

    def tick(self, phases: Sequence[str], reusable: bool = False) -> None:
        """`reusable` says that some vehicle may fly again after it has landed."""
        self.boundary = False
        abandoned = not reusable and all(phase in LEAVING for phase in phases)
        if self.stage == Stage.PREFLIGHT:
            if self.confirmed and Phase.CHECKING not in phases:
                self.stage = Stage.DEPLOYING
            elif self._needs_operator:
                # A confirmation is for now. It must not launch a vehicle that gets ready later.
                self.confirmed = False
        elif self.stage == Stage.RECOVERING:
            if all(phase in OVER for phase in phases):
                self.stage = Stage.FINISHED
        elif abandoned and self.stage != Stage.FINISHED:
            self.stage = Stage.RECOVERING
        elif self.stage == Stage.DEPLOYING:
            if all(phase in (Phase.READY, *PARKED, *LEAVING) for phase in phases):
                self.stage, self.boundary = Stage.RUNNING, True
        elif self.stage == Stage.RUNNING:
            self._ticks += 1
            self.slot, into_slot = divmod(self._ticks, self._ticks_per_slot)
            self.boundary = into_slot == 0
            if self.slot == self._slots:
                self.stage = Stage.RECOVERING
