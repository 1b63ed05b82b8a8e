"""Takes a course through its rounds, with a learning curve and a checkpoint to resume from."""

import csv
import io
import json
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from uav_secure.errors import BadInput, RunFailure
from uav_secure.files import write_whole
from uav_secure.learning.network import Layers
from uav_secure.learning.task import Course

CHECKPOINT = "checkpoint.safetensors"
CURVE = "curve.csv"
TENSORBOARD = "tensorboard"
CURVE_POINTS = 12

Weights = Mapping[str, Layers]
CurvePoint = dict[str, float]


class Trainer:
    def __init__(self, course: Course, folder: Path) -> None:
        self._course, self._folder = course, folder
        self.curve: list[CurvePoint] = []
        if (folder / CHECKPOINT).exists():
            self._restore(folder / CHECKPOINT)

    def run(
        self,
        evaluate: Callable[[Weights], float],
        keep: Callable[[Weights], None],
        on_round: Callable[[int], None],
    ) -> None:
        """At each point of the curve, evaluates the weights, checkpoints and hands them to `keep`."""
        course, last = self._course, self.curve[-1] if self.curve else {"round": 0, "seconds": 0.0}
        began = time.monotonic() - last["seconds"]
        if self.curve:  # It may have been cut off between the checkpoint and the rest.
            self._publish(keep)
        for done in range(int(last["round"]) + 1, course.rounds + 1):
            exploring_score = course.round(done - 1)
            if done * CURVE_POINTS % course.rounds < CURVE_POINTS:
                weights = course.weights()
                if not all(np.isfinite(x).all() for layers in weights.values() for x in layers):
                    raise RunFailure("training diverged: the weights are no longer finite")
                self.curve.append(
                    {
                        "round": done,
                        "slots": done * course.slots_a_round,
                        "seconds": round(time.monotonic() - began, 2),
                        "training_score": exploring_score,
                        "score": evaluate(weights),
                    }
                )
                metadata = {"format": "1", "curve": json.dumps(self.curve)}
                content = safetensors.numpy.save(course.state(), metadata)
                write_whole(self._folder / CHECKPOINT, content)
                self._publish(keep)
            on_round(done)
        (self._folder / CHECKPOINT).unlink()

    def _publish(self, keep: Callable[[Weights], None]) -> None:
        from tensorboardX import SummaryWriter

        keep(self._course.weights())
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

    def _restore(self, path: Path) -> None:
        try:
            with safetensors.safe_open(path, "np") as file:
                if file.metadata()["format"] != "1":
                    raise BadInput(f"{path}: format: is from a later release; upgrade")
                self.curve = json.loads(file.metadata()["curve"])
                for name, array in self._course.state().items():
                    array[...] = file.get_tensor(name).reshape(array.shape)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise BadInput(f"{path}: is damaged ({error}); delete it to start again") from None
