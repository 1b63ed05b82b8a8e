"""What the console shows of a mission. Each mission's `display.DISPLAY` is a `Display`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol

from uav_secure.core.arrays import Floats
from uav_secure.missions.spec import S

Json = dict[str, Any]


class Moment(Protocol):
    """What one link may know of a flight at one time."""

    @property
    def truth(self) -> bool:
        """The instructor's link. The crew's cannot read the topics that reveal the truth."""

    def last(self, topic: str, ticks_ago: int = 0) -> Any:
        """The topic's latest message, or None."""

    def corrections(self, slot_s: float) -> Any:
        """The LinkCorrections of the last slot, or None if no link was measured in it."""

    def fresh(self, topic: str, ticks_ago: int = 0) -> Any:
        """The same, unless it is stale."""

    def positions(self) -> Floats:
        """(vehicles, 3), true or estimated. NaN until a vehicle is heard."""


@dataclass(frozen=True)
class Curve:
    """One line of a plot, which shows the value of that key in each `Reading`."""

    key: str
    label: str
    colour: str


@dataclass(frozen=True)
class Plot:
    """A chart on the console, slot by slot."""

    title: str
    unit: str
    curves: Sequence[Curve]
    optional: bool = False
    """Hidden until it has a value."""


@dataclass(frozen=True)
class Reading:
    """The radio at the end of one slot."""

    slot: int
    values: Mapping[str, float]
    """By `Curve.key`. The score's key is the mission's metric."""
    sinr_db: Mapping[str, float]
    """By whichever end tells the links apart."""


@dataclass(frozen=True)
class Mark:
    """Something on the map. `at` is one point, a line's ends, or the corners of an outline or an area."""

    shape: Literal["person", "mast", "disc", "ring", "outline", "area", "line"]
    at: Sequence[Sequence[float]]
    colour: str
    label: str = ""
    radius_m: float = 0.0
    faint: bool = False
    """Hollow or dashed."""


@dataclass(frozen=True)
class Entry:
    """One input of a fault's form."""

    key: str
    label: str
    default: float | bool | str
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class FaultForm:
    """A fault that the instructor can give, with the values that the page asks for."""

    kind: str
    label: str
    entries: Sequence[Entry] = field(default_factory=tuple)
    placed: bool = False
    """A click on the map gives its `at`."""


@dataclass(frozen=True)
class Stream:
    """A camera's uplink."""

    bitrate_bps: float
    rate_bps: float
    frame_s: float
    lines: int
    """The picture's height at that bitrate."""


class Display(ABC, Generic[S]):
    """What the console shows of one mission."""

    slot_topic: str
    """Has a message at the end of each slot."""
    checklist: tuple[str, ...] = ()
    """What the crew confirms for this mission, beside what it does for any."""

    def __init__(self, scenario: S, names: Sequence[str]) -> None:
        self.scenario, self.names = scenario, names

    @abstractmethod
    def known_topics(self) -> list[str]:
        """Those that a real crew would have."""

    def truth_topics(self) -> list[str]:
        return []

    @abstractmethod
    def plots(self, truth: bool) -> list[Plot]:
        """The first shows the score."""

    @abstractmethod
    def reading(self, moment: Moment) -> Reading | None:
        """Called at each message of `slot_topic`."""

    @abstractmethod
    def marks(self, moment: Moment, reading: Reading | None) -> list[Mark]:
        """`reading` is the last one, for as long as the mission runs."""

    @abstractmethod
    def radios(self, moment: Moment) -> dict[str, str]:
        """A few words on the radio of each vehicle that is in the mission."""

    @abstractmethod
    def fault_forms(self) -> list[FaultForm]:
        """The faults that only this mission has."""

    def warm_up(self) -> None:
        """Compiles what `reading` needs, so that no command has to wait for it."""

    def cameras(self) -> list[str]:
        return []

    def sight_m(self) -> float:
        """On terrain a camera tilts to the ground this far ahead, which is about where its subject is."""
        return 350.0

    def stream(self, moment: Moment, camera: str) -> Stream | None:
        return None


def xy(point: Any) -> tuple[float, float]:
    """East and north of a message's point."""
    return point.x, point.y
