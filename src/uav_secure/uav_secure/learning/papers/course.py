"""The papers' training loop, for a batch whose rows are learners of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.errors import RunFailure
from uav_secure.learning.network import Layers
from uav_secure.learning.papers.method import Method
from uav_secure.learning.papers.populations import POPULATIONS
from uav_secure.learning.task import MAX_ROUNDS, Game


class PaperCourse:
    """The rows are `seeds` members for each method in turn. Members of one number meet the same
    episodes and start from the same weights, so methods are compared in pairs."""

    def __init__(self, game: Game, methods: Sequence[Method], seed: int, seeds: int = 1) -> None:
        self._game, self._seed, self._seeds = game, seed, seeds
        self.rounds, self.slots_a_round = methods[0].rounds, game.slots
        self._members = np.tile(np.arange(seeds), len(methods))
        # Neighbours with the same method share a population, and so one call a slot.
        firsts = [i for i, method in enumerate(methods) if not i or method != methods[i - 1]]
        self._groups = []
        for first, end in zip(firsts, [*firsts[1:], len(methods)], strict=True):
            rows, method = slice(first * seeds, end * seeds), methods[first]
            members, kind = Draws(seed, self._members[rows]), POPULATIONS[method.learner]
            networks = game.networks_for(method.family)
            self._groups.append((rows, [kind(network, method, members) for network in networks]))

    def episode(
        self, index: int, on_slot: Callable[[Any], None] | None = None
    ) -> tuple[Floats, Floats]:
        """Each row's mean reward, over slots and agents, and its mean score."""
        game, groups = self._game, self._groups
        episodes = FIRST_TRAINING_EPISODE + self._members * MAX_ROUNDS + index
        seen = game.reset(Draws(self._seed, episodes))
        choices = [np.empty((len(episodes), len(n.heads)), np.int64) for n in game.networks]
        earned, scored = np.zeros((2, len(episodes)))
        for step in range(index * game.slots + 1, (index + 1) * game.slots + 1):
            for rows, agents in groups:
                for a, agent in enumerate(agents):
                    choices[a][rows] = agent.choose(seen[a][rows], index, step)
            after, rewards, outcome = game.step(choices)
            for rows, agents in groups:
                for a, agent in enumerate(agents):
                    slot = seen[a][rows], choices[a][rows], rewards[a][rows], after[a][rows]
                    agent.learn(*slot, step)
            earned += sum(rewards)
            scored += outcome.score
            seen = after
            if on_slot:
                on_slot(outcome)
        return earned / (game.slots * len(choices)), scored / game.slots

    def round(self, index: int) -> float:
        score = float(self.episode(index)[1].mean())
        if self.diverged().any():
            raise RunFailure("training diverged: a reward or a weight is no longer finite")
        return score

    def diverged(self) -> Bools:
        by_group = [np.any([a.diverged() for a in agents], axis=0) for _, agents in self._groups]
        return np.concatenate(by_group)

    def weights(self, row: int = 0) -> dict[str, Layers]:
        rows, agents = next(group for group in self._groups if row < group[0].stop)
        networks = zip(self._game.networks, agents, strict=True)
        return {network.name: agent.layers(row - rows.start) for network, agent in networks}

    def state(self) -> dict[str, Floats]:
        return {
            f"{name}.{group}.{number}": part
            for group, (_, agents) in enumerate(self._groups)
            for number, agent in enumerate(agents)
            for name, part in agent.state().items()
        }
