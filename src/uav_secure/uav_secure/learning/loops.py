"""The two ways to feed a learner: many episodes for one run, or one episode for each of many runs."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.core.errors import RunFailure
from uav_secure.learning.actor_critic import ActorCritic
from uav_secure.learning.dqn import DQN
from uav_secure.learning.hyperparameters import MAX_ROUNDS, Hyperparameters
from uav_secure.learning.learner import Learner, Transitions
from uav_secure.learning.network import Layers, Network, spread
from uav_secure.learning.q_learning import QLearning
from uav_secure.learning.randomness import IndependentRuns, OneRun
from uav_secure.learning.task import Game, Task

LEARNERS: dict[str, type[Learner]] = {
    "dqn": DQN,
    "actor_critic": ActorCritic,
    "q_learning": QLearning,
}


@contextlib.contextmanager
def _small_network_mode() -> Iterator[None]:
    """These networks gain nothing from threads, and one thread repeats on a machine of any size.

    Adam's moments for a dead unit decay into denormal numbers, which are very slow unless flushed.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def _require_finite(diverged: Bools) -> None:
    if diverged.any():
        raise RunFailure("training diverged: a loss or a weight is no longer finite")


def _tensor(array: Floats) -> Tensor:
    return torch.from_numpy(array.astype(np.float32, copy=False))


class VectorLoop:
    """A `TrainingLoop` in which `n_envs` episodes of a task, side by side, feed one learner.

    A transition is complete when its network is next asked. The last slot of a round has no next one
    and is dropped, so the time limit is never mistaken for an ending.
    """

    def __init__(
        self, task: Task, networks: Sequence[Network], settings: Hyperparameters, seed: int
    ) -> None:
        self._task, self._seed, self._random = task, seed, OneRun(seed)
        self._learner = LEARNERS[settings.algorithm](networks, settings, self._random)
        self.rounds, self.slots_a_round = settings.rounds, settings.n_envs * settings.n_steps
        self._pending: dict[str, tuple[Tensor, Tensor, Tensor | None]] = {}
        self._rewards: Mapping[str, Floats] = {}

    @_small_network_mode()
    def run_round(self, index: int) -> float:
        settings, total = self._learner.settings, 0.0
        self._random.begin_round(index)
        self._learner.begin_round(index)
        self._pending.clear()
        first = FIRST_TRAINING_EPISODE + index * settings.n_envs
        self._task.reset(Draws.of(self._seed, first, settings.n_envs))
        for _ in range(settings.n_steps):
            feedback = self._task.step(self._choose)
            self._rewards = feedback.rewards
            self._learner.update()
            total += float(feedback.score.mean())
        _require_finite(self._learner.diverged())
        return total / settings.n_steps

    def _choose(self, network: str, features: Floats, active: Bools | None = None) -> Ints:
        spec = self._learner.heads[network].network
        rows = _tensor(features).reshape(-1, *spec.row_shape)
        mask = None if active is None else torch.from_numpy(active).reshape(-1)
        if network in self._pending:
            self._complete(network, rows, torch.ones(len(rows)) if mask is None else mask.float())
        asked = rows if mask is None else rows[mask]
        actions = self._learner.act(network, asked)
        self._pending[network] = asked, actions, mask
        leading = features.shape[: -len(spec.row_shape)]
        return spread(actions.numpy(), active).reshape(*leading, len(spec.heads))

    def _complete(self, network: str, after: Tensor, continues: Tensor) -> None:
        """Stores the network's last decisions, now that their next observations are known."""
        before, actions, mask = self._pending[network]
        rewards = _tensor(self._rewards[network]).reshape(len(after), -1)
        if mask is not None:
            rewards, after, continues = rewards[mask], after[mask], continues[mask]
        if len(before):
            batch = Transitions(before, actions, rewards, after, continues[:, None])
            self._learner.store(network, batch)

    def weights(self) -> dict[str, Layers]:
        layers = self._learner.layers.items()
        return {name: [x.detach().numpy().copy() for x in parts] for name, parts in layers}

    def state(self) -> dict[str, Floats]:
        return {name: tensor.numpy() for name, tensor in self._learner.state().items()}


class EpisodeLoop:
    """A `TrainingLoop` as in the papers: a round is one whole episode, with one update a slot.

    Each row of the game is an independent run. Runs with the same seed number meet the same episodes
    and start from the same weights, so that settings are compared in pairs.

    Args:
        game: Has `len(settings) * seeds` rows.
        settings: The hyperparameters of each block of `seeds` rows in turn, alike in `rounds` and `family`.
        seed: Keys all the episodes and draws.
        seeds: How many runs each block has.
    """

    def __init__(
        self, game: Game, settings: Sequence[Hyperparameters], seed: int, seeds: int = 1
    ) -> None:
        self._game, self._seed = game, seed
        self.rounds, self.slots_a_round = settings[0].rounds, game.slots
        self._numbers = np.tile(np.arange(seeds), len(settings))
        # Neighbouring blocks with equal settings are stacked in one learner.
        self._stacks: list[tuple[slice, Learner, IndependentRuns]] = []
        rows = slice(0, 0)
        for shared, blocks in itertools.groupby(settings):
            rows = slice(rows.stop, rows.stop + seeds * len(list(blocks)))
            random = IndependentRuns(game.networks, Draws(seed, self._numbers[rows]))
            learner = LEARNERS[shared.algorithm](game.networks, shared, random)
            self._stacks.append((rows, learner, random))

    @_small_network_mode()
    def run_episode(self, index: int) -> tuple[Floats, Floats]:
        """Returns each run's mean reward, over slots and agents, and its mean score."""
        game, names = self._game, [network.name for network in self._game.networks]
        episodes = FIRST_TRAINING_EPISODE + self._numbers * MAX_ROUNDS + index
        seen = [np.asarray(x[:, None], np.float32) for x in game.reset(Draws(self._seed, episodes))]
        continues = np.ones((len(episodes), 1, 1), np.float32)  # The last slot bootstraps too.
        total_reward, total_score = np.zeros((2, len(episodes)))
        for _, learner, random in self._stacks:
            learner.begin_round(index)
            random.step = index * game.slots
        for _ in range(game.slots):
            for _, _, random in self._stacks:
                random.step += 1
            actions = [
                np.concatenate(
                    [
                        one.act(name, torch.from_numpy(x[rows])).numpy()
                        for rows, one, _ in self._stacks
                    ]
                )
                for name, x in zip(names, seen, strict=True)
            ]
            observations, rewards, outcome = game.step([x[:, 0] for x in actions])
            after = [np.asarray(x[:, None], np.float32) for x in observations]
            for agent, name in enumerate(names):
                reward = np.asarray(rewards[agent][:, None, None], np.float32)
                slot = seen[agent], actions[agent], reward, after[agent], continues
                for rows, learner, _ in self._stacks:
                    learner.store(name, Transitions(*(torch.from_numpy(x[rows]) for x in slot)))
            for _, learner, _ in self._stacks:
                learner.update()
            total_reward += sum(rewards)
            total_score += outcome.score
            seen = after
        return total_reward / (game.slots * len(names)), total_score / game.slots

    def run_round(self, index: int) -> float:
        scores = self.run_episode(index)[1]
        _require_finite(self.diverged())
        return float(scores.mean())

    def diverged(self) -> Bools:
        """For each run, whether a loss or a weight is no longer finite. It spoils no other run."""
        return np.concatenate([learner.diverged() for _, learner, _ in self._stacks])

    def weights(self, run: int = 0) -> dict[str, Layers]:
        rows, learner, _ = next(stack for stack in self._stacks if run < stack[0].stop)
        at, layers = run - rows.start, learner.layers.items()
        return {name: [x[at].detach().numpy().copy() for x in parts] for name, parts in layers}

    def state(self) -> dict[str, Floats]:
        ((_, learner, _),) = self._stacks  # Only `train` checkpoints, and it has one learner.
        return {name: tensor.numpy() for name, tensor in learner.state().items()}
