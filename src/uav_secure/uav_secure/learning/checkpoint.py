"""A training loop's state and learning curve, as one safetensors file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.files import write_whole

FORMAT = "2"
State = Mapping[str, Floats]
Curve = list[dict[str, float]]


def save_checkpoint(path: Path, state: State, curve: Curve) -> None:
    """Replaces the file whole, so that an interruption leaves the last one."""
    metadata = {"format": FORMAT, "curve": json.dumps(curve)}
    write_whole(path, safetensors.numpy.save(dict(state), metadata))


def restore_checkpoint(path: Path, state: State) -> Curve:
    """Copies the file into the arrays of `state`, and returns the learning curve so far."""
    try:
        with safetensors.safe_open(path, "np") as file:
            if file.metadata()["format"] not in ("1", FORMAT):
                raise BadInput(f"{path}: format: is from a later release; upgrade")
            curve = json.loads(file.metadata()["curve"])
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if "weights.0.0" in stored:
            stored = _from_format_1(stored, state, curve[-1]["slots"])
        for name, array in state.items():
            array[...] = stored[name].reshape(array.shape)
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise BadInput(f"{path}: is damaged ({error}); delete it to start again") from None
    return curve


def _from_format_1(old: State, wanted: State, steps: int) -> dict[str, Floats]:
    """Format 1 differs only for the papers' learners: `KIND.0.AGENT` held a perceptron end to end."""
    flats = [old[key] for kind in ("weights", "critics") for key in sorted(old) if kind in key]
    shapes = [array.shape[1:] for name, array in wanted.items() if name.startswith("parameter.")]
    names = [name.removeprefix("replay.") for name in wanted if name.startswith("replay.")]
    depth, count = len(shapes) // len(flats), np.array(steps)
    new = {"updates": count} | {f"step.{index}": count for index in range(len(shapes))}
    for agent, flat in enumerate(flats):
        first, kinds = agent * depth, {"parameter": flat}
        mine = shapes[first : first + depth]
        if names:
            kinds["exp_avg"], kinds["exp_avg_sq"] = old[f"moments.0.{agent}"][0]
            target = _layers(old.get(f"targets.0.{agent}", flat), mine, padded=True)
            new |= {f"target.{names[agent]}.{i}": layer for i, layer in enumerate(target)}
            ends = mine[0][0], 2 * mine[0][0]
            before, after, choices_and_reward = np.split(old[f"replay.0.{agent}"], ends, -1)
            row = before, choices_and_reward, after, np.ones_like(before[..., :1])
            new[f"replay.{names[agent]}"] = np.concatenate(row, -1)
            new[f"added.{names[agent]}"] = count
        for kind, values in kinds.items():
            layers = _layers(values, mine, padded=bool(names))
            new |= {f"{kind}.{first + i}": layer for i, layer in enumerate(layers)}
    return new


def _layers(flat: Floats, shapes: Sequence[tuple[int, ...]], padded: bool) -> list[Floats]:
    """A DQN was `padded` with unused inputs to a multiple of 4, and outputs to a multiple of 16."""
    layers, rest = [], flat.ravel()
    for index, (rows, columns) in enumerate(shapes):
        height = rows + (-rows % 4 if padded and index == 0 else 0)
        width = columns + (-columns % 16 if padded else 0)
        layer, rest = np.split(rest, [height * width])
        layers.append(layer.reshape(height, width)[:rows, :columns])
    return layers
