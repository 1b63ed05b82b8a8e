"""DQN and double DQN (van Hasselt, Guez and Silver, 2016), with a value for each head."""

from collections.abc import Sequence

import torch
from torch import Tensor

from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import Learner, Transitions
from uav_secure.learning.network import Layers, Network


def q_loss(
    network: Network,
    online: Layers,
    target: Layers,
    batch: Transitions,
    discounts: Tensor,
    double: bool,
) -> Tensor:
    """The Huber loss of each transition and head."""
    values = network.scores(online, batch.features)
    taken = torch.cat([q.gather(-1, batch.choices[..., h, None]) for h, q in enumerate(values)], -1)
    goal = batch.rewards
    if discounts.any():
        with torch.no_grad():
            judged = network.scores(target, batch.next_features)
            picking = network.scores(online, batch.next_features) if double else judged
            best = [q.gather(-1, p.max(-1, True)[1]) for q, p in zip(judged, picking, strict=True)]
            goal = goal + discounts * batch.continues * torch.cat(best, -1)
    return torch.nn.functional.smooth_l1_loss(taken, goal, reduction="none")


def exploration_rate(recipe: Hyperparameters, progress: float) -> float:
    first, last = recipe.exploration_eps
    return last + (first - last) * max(0.0, 1 - progress / recipe.exploration_fraction)


def epsilon_greedy(scores: Sequence[Tensor], rate: float, generator: torch.Generator) -> Tensor:
    """Each head explores by itself."""
    choices = []
    for head in scores:
        best = head.max(-1)[1]
        random = torch.randint(head.shape[-1], best.shape, generator=generator)
        choices.append(
            torch.where(torch.rand(best.shape, generator=generator) < rate, random, best)
        )
    return torch.stack(choices, -1)


class Replay:
    """A ring of transitions, each packed into one row so that a sample is one gather."""

    def __init__(self, network: Network, capacity: int) -> None:
        self._row_shape = network.row_shape
        features, heads = torch.Size(network.row_shape).numel(), len(network.heads)
        self._widths = [features, heads, heads, features, 1]
        self.rows = torch.zeros(capacity, sum(self._widths))
        self.added = torch.zeros((), dtype=torch.int64)

    def __len__(self) -> int:
        return min(int(self.added), len(self.rows))

    def add(self, transitions: Transitions) -> None:
        packed = torch.cat([part.flatten(1).float() for part in transitions], 1)[-len(self.rows) :]
        self.rows[(self.added + torch.arange(len(packed))) % len(self.rows)] = packed
        self.added += len(packed)

    def take(self, indices: Tensor) -> Transitions:
        packed = self.rows.index_select(0, indices.flatten()).view(*indices.shape, -1)
        features, choices, rewards, after, continues = packed.split(self._widths, -1)
        features, after = (part.unflatten(-1, self._row_shape) for part in (features, after))
        return Transitions(features, choices.long(), rewards, after, continues)


class DeepQ(Learner):
    """Each network has its own replay buffer and target."""

    def __init__(self, networks: Sequence[Network], recipe: Hyperparameters, seed: int) -> None:
        super().__init__(networks, recipe, seed)
        # A row of a per-option network is that many times larger, and so is the work on it.
        self._shrink = {n.name: n.heads[0].options // 2 if n.per_option else 1 for n in networks}
        self._replays = {
            n.name: Replay(n, recipe.buffer_size // self._shrink[n.name]) for n in networks
        }
        self._updates = torch.zeros((), dtype=torch.int64)
        self._targets = {
            name: [
                layer.detach().clone() if recipe.target_update_interval else layer
                for layer in layers
            ]
            for name, layers in self.layers.items()
        }

    def explore(self, network: Network, features: Tensor) -> Tensor:
        scores = network.scores(self.layers[network.name], features)
        return epsilon_greedy(scores, exploration_rate(self.recipe, self.progress), self.generator)

    def remember(self, network: Network, transitions: Transitions) -> None:
        self._replays[network.name].add(transitions)

    def learn(self) -> None:
        recipe = self.recipe
        ready = [name for name, replay in self._replays.items() if len(replay)]
        for _ in range(recipe.gradient_steps if ready else 0):
            self.descend(torch.stack([self._loss(name) for name in ready]).sum())
            self._updates += 1
            if (
                recipe.target_update_interval
                and int(self._updates) % recipe.target_update_interval == 0
            ):
                for name, layers in self.layers.items():
                    for target, layer in zip(self._targets[name], layers, strict=True):
                        target.copy_(layer.detach())

    def _loss(self, name: str) -> Tensor:
        replay, size = self._replays[name], self.recipe.batch_size // self._shrink[name]
        batch = replay.take(torch.randint(len(replay), (size,), generator=self.generator))
        layers = self.layers[name], self._targets[name]
        losses = q_loss(
            self.networks[name], *layers, batch, self.discounts[name], self.recipe.double_q
        )
        return losses.mean()

    def state(self) -> dict[str, Tensor]:
        tensors = super().state() | {"updates": self._updates}
        for name, replay in self._replays.items():
            tensors |= {f"replay.{name}": replay.rows, f"added.{name}": replay.added}
            if self.recipe.target_update_interval:
                tensors |= {f"target.{name}.{i}": t for i, t in enumerate(self._targets[name])}
        return tensors
