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
