"""Runs a training loop, with a learning curve and a checkpoint to resume from."""

import csv
import io
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from uav_secure.core.files import write_whole
from uav_secure.learning.checkpoint import Curve, restore_checkpoint, save_checkpoint
from uav_secure.learning.network import Layers
from uav_secure.learning.task import TrainingLoop

CHECKPOINT = "checkpoint.safetensors"
CURVE = "curve.csv"
TENSORBOARD = "tensorboard"
CURVE_POINTS = 12

Weights = Mapping[str, Layers]


class Trainer:
    """Trains into `folder`, and goes on from the checkpoint there if it finds one."""

    def __init__(self, loop: TrainingLoop, folder: Path) -> None:
        self._loop, self._folder = loop, folder
        self.curve: Curve = []
        if (folder / CHECKPOINT).exists():
            self.curve = restore_checkpoint(folder / CHECKPOINT, loop.state())

    def run(
        self,
        evaluate: Callable[[Weights], float],
        keep: Callable[[Weights], None],
        on_round: Callable[[int], None],
    ) -> None:
        """Runs the remaining rounds, with a checkpoint at each point of the learning curve.

        Args:
            evaluate: Gives the weights' score for a point of the curve.
            keep: Saves the weights of that point.
            on_round: Is told how many rounds are done, after each.
        """
        loop, last = self._loop, self.curve[-1] if self.curve else {"round": 0, "seconds": 0.0}
        began = time.monotonic() - last["seconds"]
        if self.curve:  # It may have been cut off between the checkpoint and the rest.
            self._publish(keep)
        for done in range(int(last["round"]) + 1, loop.rounds + 1):
            exploring_score = loop.run_round(done - 1)
            if done * CURVE_POINTS % loop.rounds < CURVE_POINTS:
                self.curve.append(
                    {
                        "round": done,
                        "slots": done * loop.slots_a_round,
                        "seconds": round(time.monotonic() - began, 2),
                        "training_score": exploring_score,
                        "score": evaluate(loop.weights()),
                    }
                )
                save_checkpoint(self._folder / CHECKPOINT, loop.state(), self.curve)
                self._publish(keep)
            on_round(done)
        (self._folder / CHECKPOINT).unlink()

    def _publish(self, keep: Callable[[Weights], None]) -> None:
        from tensorboardX import SummaryWriter

        keep(self._loop.weights())
        table = io.StringIO()
        writer = csv.DictWriter(table, list(self.curve[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.curve)
        write_whole(self._folder / CURVE, table.getvalue())
        # Written afresh, so that a resumed training has each point once.
        shutil.rmtree(self._folder / TENSORBOARD, ignore_errors=True)
        began = time.time() - self.curve[-1]["seconds"]
        with SummaryWriter(str(self._folder / TENSORBOARD)) as events:
            for point in self.curve:
                for name in ("score", "training_score"):
                    at = int(point["slots"]), began + point["seconds"]
                    events.add_scalar(name, point[name], *at)
