"""One-step actor-critic: each head's policy follows its own temporal-difference error."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from uav_secure.learning.hyperparameters import Hyperparameters, for_head
from uav_secure.learning.learner import Learner, Transitions
from uav_secure.learning.network import Layers, Network, forward

# The entropy bonus fades to this share of itself, by this share of training.
LAST_ENTROPY, ENTROPY_FADES = 0.6, 0.7


def sample(scores: Sequence[Tensor], generator: torch.Generator) -> Tensor:
    """A draw from each head's softmax, by the Gumbel trick."""
    noisy = (
        head - torch.empty_like(head).exponential_(generator=generator).log_() for head in scores
    )
    return torch.stack([head.max(-1)[1] for head in noisy], -1)


def errors(network: Network, critic: Layers, batch: Transitions, discounts: Tensor) -> Tensor:
    """(..., heads). The critic of a per-option network reads the first option."""

    def value(features: Tensor) -> Tensor:
        return forward(critic, features[..., 0, :] if network.per_option else features)

    goal = batch.rewards
    if discounts.any():
        with torch.no_grad():
            goal = goal + discounts * batch.continues * value(batch.next_features)
    return goal - value(batch.features)


def actor_loss(
    network: Network,
    actor: Layers,
    batch: Transitions,
    advantages: Tensor,
    bonuses: Sequence[float],
) -> Tensor:
    """Of each transition, summed over heads."""
    losses = []
    for index, scores in enumerate(network.scores(actor, batch.features)):
        logs = scores.log_softmax(-1)
        taken = logs.gather(-1, batch.choices[..., index, None])[..., 0]
        losses.append(bonuses[index] * (logs.exp() * logs).sum(-1) - taken * advantages[..., index])
    return torch.stack(losses).sum(0)


class ActorCritic(Learner):
    """One update a slot, on that slot's transitions from every episode."""

    def __init__(self, networks: Sequence[Network], recipe: Hyperparameters, seed: int) -> None:
        self._critics: dict[str, list[Tensor]] = {}
        super().__init__(networks, recipe, seed)
        self._critics = {n.name: self.make_layers(n, len(n.heads)) for n in networks}
        self.optimiser.add_param_group({"params": list(itertools.chain(*self._critics.values()))})
        self._fresh: dict[str, Transitions] = {}

    def parameters(self) -> list[Tensor]:
        return [*super().parameters(), *itertools.chain(*self._critics.values())]

    def explore(self, network: Network, features: Tensor) -> Tensor:
        return sample(network.scores(self.layers[network.name], features), self.generator)

    def remember(self, network: Network, transitions: Transitions) -> None:
        self._fresh[network.name] = transitions

    def learn(self) -> None:
        fade = max(LAST_ENTROPY, 1 - self.progress / ENTROPY_FADES)
        losses = []
        for name, batch in self._fresh.items():
            network = self.networks[name]
            error = errors(network, self._critics[name], batch, self.discounts[name])
            bonuses = [fade * for_head(self.recipe.ent_coef, head.name) for head in network.heads]
            losses.append(
                actor_loss(network, self.layers[name], batch, error.detach(), bonuses).mean()
            )
            losses.append(
                torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=2.0)
            )
        self._fresh.clear()
        if losses:
            self.descend(torch.stack(losses).sum())
