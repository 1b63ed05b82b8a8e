"""The settings of a paper's learner."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Method:
    learner: Literal["table", "q", "actor_critic"]
    rounds: int
    """Episodes."""
    discount: float
    learning_rate: float
    hidden: tuple[int, ...] = ()

    double: bool = False
    target_every: int | None = 100
    """Updates between copies to the target network; None for no target network."""
    batch: int = 32
    replay: int = 10_000
    exploration: tuple[float, float] = (1.0, 0.1)
    exploration_episodes: int = 30

    critic_learning_rate: float = 0.1

    def __post_init__(self) -> None:
        if self.learner == "q" and any(size % 16 for size in (self.batch, *self.hidden)):
            raise ValueError("the batch and each hidden layer must be a multiple of 16")

    @property
    def family(self) -> str:
        """What its policy reads."""
        return "table" if self.learner == "table" else "paper"

    def exploration_rate(self, episode: int) -> float:
        first, last = self.exploration
        return last + (first - last) * max(0.0, 1 - episode / self.exploration_episodes)


def paper_methods(dqn: Method, table_rate: float) -> dict[str, Method]:
    """Every learner of both papers, by the name that `--algo` takes, round a mission's DQN."""
    return {
        "q-learning": replace(dqn, learner="table", hidden=(), learning_rate=table_rate),
        "paper-dqn": dqn,
        "paper-dqn-no-target": replace(dqn, target_every=None),
        "paper-ddqn": replace(dqn, double=True),
        "paper-actor-critic": replace(
            dqn, learner="actor_critic", hidden=(128, 128), learning_rate=0.01
        ),
    }
