"""What a mission offers to a learner, and how it is to be trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from uav_secure.arrays import Floats, Ints
from uav_secure.draws import Draws
from uav_secure.learning.network import Chooser, Layers, Network

MAX_ROUNDS = 1_000_000


@dataclass(frozen=True)
class Feedback:
    rewards: Mapping[str, Floats]
    """For each network, shaped like its choices."""
    score: Floats
    """The mission's own measure, one an episode."""


class Task(Protocol):
    def reset(self, draws: Draws) -> None: ...

    def step(self, choose: Chooser) -> Feedback:
        """Runs one slot of every episode, asking each network once."""


class Game(Protocol):
    """A task whose agents choose at once. Lists have an item for each of `networks`."""

    networks: tuple[Network, ...]
    slots: int

    def networks_for(self, family: str) -> tuple[Network, ...]:
        """Those of the rows whose learners are of that family."""

    def reset(self, draws: Draws) -> list[Floats]: ...

    def step(self, choices: Sequence[Ints]) -> tuple[list[Floats], list[Floats], Any]:
        """The next features, the rewards, and an outcome with a `score`."""


class Course(Protocol):
    """A learner at work on a task."""

    rounds: int
    slots_a_round: int

    def round(self, index: int) -> float:
        """Returns the mean score while exploring."""

    def weights(self) -> dict[str, Layers]: ...

    def state(self) -> dict[str, Floats]:
        """Every array that training changes. Copying into them restores a checkpoint."""


@dataclass(frozen=True)
class Recipe:
    """Training goes in rounds: `episodes` side by side for `slots` slots."""

    learner: str
    rounds: int
    episodes: int
    slots: int
    discounts: Mapping[str, float]
    """By the head's name."""
    hidden: tuple[int, ...] = (64, 64)
    learning_rate: float = 2e-3
    final_learning_rate: float = 5e-5
    hasty_learning_rate: float = 0.0
    """For a training of one round. It falls with the root of the rounds, to `learning_rate`."""

    # Q-learning
    double: bool = True
    target_every: int | None = 100
    """Updates between copies to the target network; None for no target network."""
    updates_per_slot: int = 1
    batch: int = 512
    replay: int = 100_000
    exploration: tuple[float, float] = (1.0, 0.1)
    exploration_ends: float = 0.4
    """The share of training over which exploration falls."""

    # Actor-critic
    entropy: Mapping[str, float] | None = None
    """The first weight of each head's entropy bonus, which then fades."""

    @property
    def family(self) -> str:
        """What its policy reads."""
        return "mission"
