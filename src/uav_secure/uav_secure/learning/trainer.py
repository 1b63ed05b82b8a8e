"""The training loop: rounds of episodes, a learning curve, and a checkpoint to resume from."""

import csv
import io
import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from uav_secure.draws import FIRST_TRAINING_EPISODE, Draws
from uav_secure.errors import BadInput
from uav_secure.files import write_whole
from uav_secure.learning.actor_critic import ActorCritic
from uav_secure.learning.dqn import DeepQ
from uav_secure.learning.learner import Learner
from uav_secure.learning.network import Layers, Network
from uav_secure.learning.task import Recipe, Task

LEARNERS: dict[str, type[Learner]] = {"q": DeepQ, "actor_critic": ActorCritic}
CHECKPOINT = "checkpoint.safetensors"
CURVE = "curve.csv"
CURVE_POINTS = 12

Weights = Mapping[str, Layers]
CurvePoint = dict[str, float]


class Trainer:
    def __init__(
        self, task: Task, networks: Sequence[Network], recipe: Recipe, seed: int, folder: Path
    ) -> None:
        self._task, self._recipe, self._seed, self._folder = task, recipe, seed, folder
        self._learner = LEARNERS[recipe.learner](networks, recipe, seed)
        self.curve: list[CurvePoint] = []
        if (folder / CHECKPOINT).exists():
            self._restore(folder / CHECKPOINT)

    def run(
        self,
        evaluate: Callable[[Weights], float],
        keep: Callable[[Weights], None],
        on_round: Callable[[int], None],
    ) -> None:
        """At each point of the curve, evaluates the weights, hands them to `keep` and checkpoints."""
        recipe, last = self._recipe, self.curve[-1] if self.curve else {"round": 0, "seconds": 0.0}
        began = time.monotonic() - last["seconds"]
        threads = torch.get_num_threads()
        # The networks are too small to gain from threads, and one thread repeats on any machine size.
        torch.set_num_threads(1)
        try:
            for done in range(int(last["round"]) + 1, recipe.rounds + 1):
                exploring_score = self._round(done - 1)
                if done * CURVE_POINTS % recipe.rounds < CURVE_POINTS:
                    weights = self._learner.weights()
                    self.curve.append(
                        {
                            "round": done,
                            "slots": done * recipe.episodes * recipe.slots,
                            "seconds": round(time.monotonic() - began, 2),
                            "training_score": exploring_score,
                            "score": evaluate(weights),
                        }
                    )
                    keep(weights)
                    self._checkpoint()
                on_round(done)
        finally:
            torch.set_num_threads(threads)
        (self._folder / CHECKPOINT).unlink()

    def _round(self, index: int) -> float:
        recipe = self._recipe
        self._learner.begin_round(index)
        first = FIRST_TRAINING_EPISODE + index * recipe.episodes
        self._task.reset(Draws.of(self._seed, first, recipe.episodes))
        total = 0.0
        for _ in range(recipe.slots):
            feedback = self._task.step(self._learner)
            self._learner.reward(feedback.rewards)
            total += float(feedback.score.mean())
        return total / recipe.slots

    def _checkpoint(self) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, list(self.curve[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.curve)
        write_whole(self._folder / CURVE, table.getvalue())
        metadata = {"format": "1", "curve": json.dumps(self.curve)}
        content = safetensors.torch.save(self._learner.state(), metadata)
        write_whole(self._folder / CHECKPOINT, content)

    def _restore(self, path: Path) -> None:
        try:
            with safetensors.safe_open(path, "pt") as file:
                self.curve = json.loads(file.metadata()["curve"])
                for name, tensor in self._learner.state().items():
                    tensor.copy_(file.get_tensor(name))
        except (safetensors.SafetensorError, KeyError, RuntimeError) as error:
            raise BadInput(f"{path}: is damaged ({error}); delete it to start again") from None
