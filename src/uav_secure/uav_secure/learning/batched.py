"""Our own training loop: hundreds of episodes side by side feed one learner."""

from collections.abc import Sequence

import torch

from uav_secure.arrays import Floats
from uav_secure.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.learning.actor_critic import ActorCritic
from uav_secure.learning.dqn import DeepQ
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.learner import Learner
from uav_secure.learning.network import Layers, Network
from uav_secure.learning.task import Task

LEARNERS: dict[str, type[Learner]] = {"dqn": DeepQ, "actor_critic": ActorCritic}


class BatchedCourse:
    def __init__(
        self, task: Task, networks: Sequence[Network], recipe: Hyperparameters, seed: int
    ) -> None:
        self._task, self._recipe, self._seed = task, recipe, seed
        self._learner = LEARNERS[recipe.algorithm](networks, recipe, seed)
        self.rounds, self.slots_a_round = recipe.rounds, recipe.n_envs * recipe.n_steps

    def round(self, index: int) -> float:
        recipe, total, threads = self._recipe, 0.0, torch.get_num_threads()
        # The networks are too small to gain from threads, and one thread repeats on any machine size.
        torch.set_num_threads(1)
        try:
            self._learner.begin_round(index)
            first = FIRST_TRAINING_EPISODE + index * recipe.n_envs
            self._task.reset(Draws.of(self._seed, first, recipe.n_envs))
            for _ in range(recipe.n_steps):
                feedback = self._task.step(self._learner)
                self._learner.reward(feedback.rewards)
                total += float(feedback.score.mean())
        finally:
            torch.set_num_threads(threads)
        return total / recipe.n_steps

    def weights(self) -> dict[str, Layers]:
        return self._learner.weights()

    def state(self) -> dict[str, Floats]:
        return {name: tensor.numpy() for name, tensor in self._learner.state().items()}
