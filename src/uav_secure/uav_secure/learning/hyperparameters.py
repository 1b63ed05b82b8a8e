"""The settings of a learner. Where Stable-Baselines3 has a name for one, it has that name here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

MAX_ROUNDS = 1_000_000


@dataclass(frozen=True)
class Hyperparameters:
    """Training goes in rounds. In each, `n_envs` episodes run side by side for `n_steps` slots."""

    algorithm: Literal["dqn", "actor_critic", "q_learning"]
    rounds: int
    gamma: float | Mapping[str, float]
    """The discount a slot: one number, or one for each head by its name."""
    n_envs: int = 1
    n_steps: int = 0
    family: Literal["mission", "paper", "table"] = "mission"
    """What the policy reads. The last two take one whole episode a round, as the papers do."""
    net_arch: tuple[int, ...] = (64, 64)
    """The widths of the hidden layers."""
    branching: bool = False
    """Whether a network's heads share one reward and one target, and explore all at once."""
    loss: Literal["huber", "mse"] = "huber"
    """Of the temporal-difference error."""

    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 2e-3
    final_learning_rate: float | None = 5e-5
    """The rate falls to this along a cosine; None keeps it constant."""
    one_round_learning_rate: float = 0.0
    """A short training starts from this over the root of its rounds, if that is the higher rate."""
    max_grad_norm: float | None = None
    """The gradient of each perceptron is cut to this length."""

    # DQN. The exploration applies to Q-learning too.
    double_q: bool = True
    target_update_interval: int | None = 100
    """Gradient steps between copies to the target network; None for no target network."""
    gradient_steps: int = 1
    """After each slot."""
    batch_size: int = 512
    buffer_size: int = 100_000
    exploration_eps: tuple[float, float] = (1.0, 0.1)
    """The chance of a random choice, at first and in the end."""
    exploration_fraction: float = 0.4
    """The share of training over which that chance falls."""
    exploration_rounds: int | None = None
    """If given, it falls over this many rounds instead."""

    # Actor-critic
    ent_coef: float | Mapping[str, float] = 0.0
    """The first weight of the entropy bonus: one number, or one for each head by its name."""
    critic_learning_rate: float | None = None
    """None for the actor's."""

    def learning_rate_at(self, round_index: int) -> float:
        """The learning rate in a round, counted from 0."""
        first = max(self.learning_rate, self.one_round_learning_rate / math.sqrt(self.rounds))
        last = first if self.final_learning_rate is None else self.final_learning_rate
        return last + (first - last) * (1 + math.cos(math.pi * (round_index / self.rounds))) / 2

    def epsilon_at(self, round_index: int) -> float:
        """The chance of a random choice in a round, counted from 0."""
        first, last = self.exploration_eps
        if self.exploration_rounds:
            fallen = round_index / self.exploration_rounds
        else:
            fallen = round_index / self.rounds / self.exploration_fraction
        return last + (first - last) * max(0.0, 1 - fallen)


def for_head(setting: float | Mapping[str, float], head: str) -> float:
    """The value for the named head, of a setting that may differ by head."""
    return setting[head] if isinstance(setting, Mapping) else setting
