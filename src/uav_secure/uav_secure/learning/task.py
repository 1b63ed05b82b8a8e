"""The two forms in which a problem is given to a learner, and the loop that either becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from uav_secure.core.arrays import Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.learning.network import Chooser, Layers, Network


@dataclass(frozen=True)
class Feedback:
    """What one slot of a `Task` gave."""

    rewards: Mapping[str, Floats]
    """For each network, shaped like its choices."""
    score: Floats
    """(episodes,): the mission's own measure."""


class Task(Protocol):
    """A batch of episodes that asks for its decisions, so that one may depend on another."""

    def reset(self, draws: Draws) -> None:
        """Begins the episodes that `draws` names."""

    def step(self, choose: Chooser) -> Feedback:
        """Runs one slot of every episode, asking each network once."""


class Game(Protocol):
    """A batch of episodes whose agents choose at once. Lists have an item for each of `networks`."""

    networks: tuple[Network, ...]
    slots: int

    def reset(self, draws: Draws) -> list[Floats]:
        """Begins the episodes that `draws` names, and returns (episodes, features) observations."""

    def step(self, choices: Sequence[Ints]) -> tuple[list[Floats], list[Floats], Any]:
        """Takes (episodes, heads) choices.

        Returns the next observations, (episodes,) rewards, and an outcome with a `score`.
        """


class TrainingLoop(Protocol):
    """A learner together with the episodes that it learns from."""

    rounds: int
    slots_a_round: int

    def run_round(self, index: int) -> float:
        """Trains for one round, counted from 0, and returns the mean score while exploring.

        Raises `RunFailure` if a loss or a weight is no longer finite.
        """

    def weights(self) -> dict[str, Layers]:
        """A copy of the policy's layers, by network."""

    def state(self) -> dict[str, Floats]:
        """Every array that training changes. Copying into them restores a checkpoint."""
