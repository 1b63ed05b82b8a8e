"""What a mission provides, as one declaration. Everything outside its folder works through this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.flight.vehicle import Vehicle
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.ranges import Conditions
from uav_secure.learning.task import Task
from uav_secure.missions.commitments import Commitment
from uav_secure.missions.measuring import Measures, Table
from uav_secure.missions.sorties import Staffing
from uav_secure.scenario.base import Scenario
from uav_secure.simulation.calm import CalmFleet
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.features import Feature
from uav_secure.sites.props import Prop
from uav_secure.sites.site import Site

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from uav_secure.missions.controls import Controls
    from uav_secure.missions.display import Display
    from uav_secure.missions.reproduction import Paper

Moment = TypeVar("Moment")
S = TypeVar("S", bound=Scenario)
Part = TypeVar("Part")
# From the belief about a batch of episodes, the mission's `View`, to its `Commands` for them.
Policy = Callable[[Any], Any]


class Outcome(Protocol):
    """One scored slot of a batch of episodes."""

    @property
    def score(self) -> Floats:
        """(episodes,), in the mission's unit."""

    def columns(self) -> dict[str, Floats]:
        """The slot's (episodes,) cells of slots.csv after `episode` and `slot`; NaN is empty."""


class Simulator(Protocol):
    """A batch of episodes in flight."""

    @property
    def fleet(self) -> Fleet | CalmFleet:
        """The vehicles."""

    def view(self) -> Any:
        """The belief: all that a policy may know now."""

    def step(self, commands: Any) -> Outcome:
        """Flies one slot, and scores it on the truth."""


class Scene(Protocol):
    """The truth of a batch of episodes, as it was drawn. `missions.steered` has a ready-made one."""

    def simulator(self) -> Simulator:
        """The episodes at the start of slot 0."""

    def vehicles(self) -> list[Vehicle]:
        """The first episode's, in the order of the scenario's `vehicle_names`."""

    def props(self) -> list[Prop]:
        """What else is seen in the world during the first episode."""


@dataclass(frozen=True)
class Chart:
    """A figure of a report."""

    title: str
    caption: str
    figure: "Figure"


@dataclass(frozen=True)
class Learning(Generic[S]):
    """What `train` needs. `controls.learning_of` makes one from a mission's agents."""

    contract: Callable[[S], Contract]
    """The networks, and the scenario's keys that their weights depend on."""
    policy: Callable[[S, Chooser], Policy]
    task: Callable[[S], Task]
    hyperparameters: Callable[[S], Mapping[str, Hyperparameters]]
    """By the name that `--algo` takes; the first is the default."""
    evaluation_episodes: int | Callable[[S], int] = 32
    """How many episodes make a point of the learning curve, which may depend on the scenario."""
    conditions: Callable[[S, str], Conditions] = lambda _scenario, _family: {}
    """What a policy of that family is sensitive to. Its file states the ranges that were served."""


class Ceiling(Protocol):
    """A score that no policy can beat."""

    def require_ceiling(self, scenario: Any) -> None:
        """Raises BadInput if the scenario has none."""

    def ceiling(self, scenario: Any, draws: Draws) -> Floats:
        """(episodes, slots)."""


@dataclass(frozen=True)
class Survey(Generic[Moment]):
    """The coverage maps of one episode, as (north, east) arrays, and what they show."""

    slot: int
    moment: Moment
    """The outcome of that slot."""
    tracks: Floats
    """(slots, vehicles, 3) in `map`."""
    maps: dict[str, Floats]
    figures: dict[str, float]
    findings: list[str]
    caveats: list[str]


class Coverage(Protocol):
    """Maps of one episode's radio over the ground."""

    def survey(
        self, scenario: Any, policy: Policy, slot: int, cell_m: float, progress: Any
    ) -> Survey[Any]:
        """Flies the episode, and maps that slot in cells of `cell_m`."""

    def charts(self, scenario: Any, found: Any) -> Iterable[tuple[str, Chart]]:
        """Each with the name of its picture's file."""


@dataclass(frozen=True, kw_only=True)
class Mission(Generic[S]):
    """A mission. Each part after `baselines` may be left out, and adds the feature that it names."""

    name: str
    """One word, for folders and policy files."""
    title: str
    """The heading of its reports."""
    metric: str
    """The score's column in slots.csv; the summary has `mean_<metric>`."""
    unit: str
    """The score's unit, which may be empty."""
    scenario: type[S]
    """The subclass of `Scenario` that has its keys."""
    scene: Callable[[S, Draws], Scene]
    """Makes the truth of a batch of episodes from their random draws."""
    baselines: Mapping[str, Callable[[S], Policy]]
    """At least one scripted policy, by the name that `--policy` takes. The strongest is last."""

    learning: Learning[S] | None = None
    """For `train`, and for policy files."""
    agents: Mapping[str, Callable[[S], "Controls"]] = field(default_factory=dict)
    """By family: `agents` for the environments, `paper` and `table` for `paper_algorithms`."""
    paper_algorithms: Mapping[str, Hyperparameters] = field(default_factory=dict)
    commitments: Callable[[S], Mapping[str, Commitment]] = lambda _: {}
    """By vehicle, its end and its mean power. A `SteeredScene` and the guards enforce them."""
    planner: Callable[[S], Policy] | None = None
    """For `--policy planner`."""
    ceiling: Ceiling | None = None
    """For `ceiling` in `compare`."""
    measures: Measures = field(default_factory=Measures)
    """For requirements of its own, beside those of safety."""
    charts: Callable[[S, Table, Mapping[str, Floats]], Iterable[Chart]] | None = None
    """The report's charts, from one episode's columns and each baseline's (slots,) scores."""
    caveats: Callable[[S], list[str]] = lambda _: []
    """What a reader of a report must not conclude from it."""
    display: Callable[[S, Any], "Display[S]"] | None = None
    """For the console, from the scenario and the vehicles' names."""
    starters: Mapping[str, Callable[[Site], str]] = field(default_factory=dict)
    """For `site import`: by file name, the YAML of a scenario that fits a site."""
    features: Callable[[S, Table], Iterable[Feature]] = lambda _scenario, _table: ()
    """For `site pack`: its own things on the crew's maps, and the zones that plans go round."""
    exports: Callable[[S, Table], Mapping[str, str]] = lambda _scenario, _table: {}
    """Further files of a run folder, from its first episode's columns: the text of each by name."""
    coverage: Callable[[], Coverage] | None = None
    """For `site coverage`. It is loaded on use, as `paper` is, since Matplotlib is slow to import."""
    paper: Callable[[], "Paper"] | None = None
    """For `reproduce`."""
    staffing: Callable[[S], Staffing] | None = None
    """For a mission with relief, whose simulator has a `logbook`: `rehearse` then says what it needs."""
    nodes: str | None = None
    """The module whose `graph(flight)` lists its ROS nodes and topics. A `SteeredScene` needs none."""

    def simulator(self, scenario: S, draws: Draws) -> Simulator:
        """The episodes that `draws` names, at the start of slot 0."""
        return self.scene(scenario, draws).simulator()

    def vehicles(self, scenario: S) -> list[Vehicle]:
        """Those of the episode that is flown. Refuses a scenario that has no room for them."""
        return self.scene(scenario, flown_draws(scenario)).vehicles()

    def props(self, scenario: S) -> list[Prop]:
        """What else is seen in the world during the episode that is flown."""
        return self.scene(scenario, flown_draws(scenario)).props()

    def require(self, part: Part | None, what: str) -> Part:
        """One of its optional parts, or a refusal that calls it `what`."""
        if part is None:
            raise BadInput(f"the {self.name} mission has no {what}")
        return part


def flown_draws(scenario: Scenario) -> Draws:
    """The random draws of the one episode that is flown."""
    return Draws.of(scenario.seed, scenario.episode)


def position_columns(name: str, positions: Floats) -> dict[str, Floats]:
    """The cells `name_x`, `name_y` and `name_z`, from (episodes, 3) positions."""
    return {f"{name}_{axis}": positions[..., index] for index, axis in enumerate("xyz")}
