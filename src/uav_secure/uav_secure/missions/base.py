"""What a mission provides. Everything outside its folder works through this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.flight.vehicle import Vehicle
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Task
from uav_secure.scenario.base import Scenario
from uav_secure.simulation.calm import CalmFleet
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.props import Prop

if TYPE_CHECKING:
    from matplotlib.figure import Figure

S = TypeVar("S", bound=Scenario)

# From the mission's view of a batch of episodes to its commands for them.
Policy = Callable[[Any], Any]
# slots.csv by column, for one episode.
Table = Mapping[str, Floats]


class Outcome(Protocol):
    """One scored slot of a batch of episodes."""

    @property
    def score(self) -> Floats: ...

    def columns(self) -> dict[str, Floats]:
        """The slot's cells of slots.csv after `episode` and `slot`; NaN is an empty one."""


class Simulator(Protocol):
    fleet: Fleet | CalmFleet

    def view(self) -> Any:
        """What policies may know now."""

    def step(self, commands: Any) -> Outcome: ...


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: "Figure"


class Mission(ABC, Generic[S]):
    title: str
    metric: str
    """The score's column in slots.csv; the summary has `mean_<metric>`."""
    unit: str
    baselines: ClassVar[Mapping[str, Callable[[Any], Policy]]]
    evaluation_episodes: int
    """How many episodes make a point of the learning curve."""

    @abstractmethod
    def simulator(self, scenario: S, draws: Draws) -> Simulator: ...

    @abstractmethod
    def vehicles(self, scenario: S) -> list[Vehicle]:
        """Those of the episode that is flown, in the simulator's order."""

    @abstractmethod
    def props(self, scenario: S) -> list[Prop]:
        """What else is seen in the world during that episode."""

    @abstractmethod
    def contract(self, scenario: S) -> Contract: ...

    @abstractmethod
    def learned(self, scenario: S, choose: Chooser) -> Policy: ...

    @abstractmethod
    def task(self, scenario: S) -> Task: ...

    @abstractmethod
    def hyperparameters(self, scenario: S) -> Mapping[str, Hyperparameters]:
        """By the name that `--algo` takes; the first is the default."""

    @abstractmethod
    def charts(self, scenario: S, table: Table, baselines: Mapping[str, Floats]) -> Iterator[Chart]:
        """The report's charts of one episode, given each baseline's score slot by slot."""

    def caveats(self, scenario: S) -> list[str]:
        """What a reader of the report must not conclude from it."""
        return []


def position_columns(name: str, positions: Floats) -> dict[str, Floats]:
    return {f"{name}_{axis}": positions[..., index] for index, axis in enumerate("xyz")}
