"""One-step actor-critic, with an optional entropy bonus.

Sutton and Barto, "Reinforcement Learning: An Introduction" (2018), section 13.5.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from uav_secure.learning.hyperparameters import Hyperparameters, for_head
from uav_secure.learning.learner import GradientLearner, Transitions
from uav_secure.learning.network import Network, forward
from uav_secure.learning.randomness import Randomness

# The entropy bonus would fade to nothing by this share of training, but keeps this share of itself.
ENTROPY_FADES, LAST_ENTROPY = 0.7, 0.6


class ActorCritic(GradientLearner):
    """Makes one update a slot, on that slot's transitions.

    Each network has an actor, with a softmax for each head, and a critic with a value for each reward.
    """

    def __init__(
        self, networks: Sequence[Network], settings: Hyperparameters, random: Randomness
    ) -> None:
        super().__init__(networks, settings, random)
        self.layers = self.perceptrons("actor", {n.name: n.outputs for n in networks})
        self._critics = self.perceptrons("critic", {n: len(h.gamma) for n, h in self.heads.items()})
        critic_rate = settings.critic_learning_rate or settings.learning_rate
        self.optimize((self.layers, 1.0), (self._critics, critic_rate / settings.learning_rate))
        self._newest: dict[str, Transitions] = {}

    @torch.no_grad()
    def act(self, name: str, observations: Tensor) -> Tensor:
        heads = self.heads[name]
        logits = heads.outputs(self.layers[name], observations)
        # The best option after Gumbel noise is a draw from the softmax.
        return heads.best(logits + self.random.gumbel(heads.network, logits.shape[-2]))

    def store(self, name: str, transitions: Transitions) -> None:
        self._newest[name] = transitions

    def update(self) -> None:
        losses = []
        for name, batch in self._newest.items():
            error = self._td_error(name, batch)
            losses += [self._actor_loss(name, batch, error.detach()), self._critic_loss(error)]
        self._newest.clear()
        if losses:
            self.gradient_step(losses)

    def _td_error(self, name: str, batch: Transitions) -> Tensor:
        """Shaped like the rewards. The critic of a per-option network reads the first option."""
        heads, target = self.heads[name], batch.rewards

        def value(rows: Tensor) -> Tensor:
            return forward(
                self._critics[name], rows[..., 0, :] if heads.network.per_option else rows
            )

        if heads.looks_ahead:
            with torch.no_grad():
                target = heads.td_target(batch, value(batch.next_observations))
        return target - value(batch.observations)

    def _critic_loss(self, error: Tensor) -> Tensor:
        if self.settings.loss == "mse":
            return error.square() / 2
        return functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=2.0)

    def _actor_loss(self, name: str, batch: Transitions, advantages: Tensor) -> Tensor:
        """(rows, 1): the policy gradient's loss less the entropy bonus, summed over heads."""
        heads, settings = self.heads[name], self.settings
        logits = heads.by_head(heads.outputs(self.layers[name], batch.observations))
        log_probs = logits.log_softmax(-1)
        loss = log_probs.gather(-1, batch.actions.unsqueeze(-1)).squeeze(-1) * -advantages
        if settings.ent_coef:
            fade = max(LAST_ENTROPY, 1 - self.round_index / settings.rounds / ENTROPY_FADES)
            bonus = [fade * for_head(settings.ent_coef, head.name) for head in heads.network.heads]
            loss = loss + torch.tensor(bonus) * (log_probs.exp() * log_probs).sum(-1)
        return loss.sum(-1, keepdim=True)
