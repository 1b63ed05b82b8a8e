"""A policy as one safetensors file: weights, and a description of what they fit."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from uav_secure.core.errors import BadInput
from uav_secure.core.files import write_whole
from uav_secure.learning.network import Layers, Network
from uav_secure.learning.ranges import Range

METADATA_KEY = "uav_secure"
MAX_BYTES = 200_000_000
# The shipped policies', an environment's with many agents or one, and the papers' two.
FAMILIES = (
    "mission",
    *(who + actions for who in ("agents", "joint") for actions in ("", "_3d", "_continuous")),
    "paper",
    "table",
)


@dataclass(frozen=True)
class Contract:
    """What a scenario asks of a policy. A file must agree with it in every part."""

    mission: str
    observation_version: int
    networks: tuple[Network, ...]
    settings: dict[str, Any]
    """The scenario's keys that give the options their meaning, such as the power levels."""
    family: str = "mission"
    """Whose features and options these are: one of FAMILIES."""


class Description(BaseModel):
    """The metadata of a policy file."""

    format: Literal[1] = 1
    contract: Contract
    algorithm: str
    command: str
    """The command that trains these weights again."""
    trained_for: dict[str, Range] | None = None
    """Outside these ranges the policy is refused. None in a file that does not say."""
    tanh: bool = False
    """Whether continuous actions are the hyperbolic tangent of the outputs, and not those clipped."""
    weights_sha256: str = ""


@dataclass(frozen=True)
class PolicyFile:
    """A description, and each network's layers by its name."""

    description: Description
    weights: Mapping[str, Layers]

    def save(self, path: Path) -> None:
        """Writes the file whole, with the checksum of its weights."""
        tensors = _tensors(self.weights)
        description = self.description.model_copy(update={"weights_sha256": _digest(tensors)})
        metadata = {METADATA_KEY: description.model_dump_json()}
        write_whole(path, safetensors.numpy.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "PolicyFile":
        """Reads a file. One that is damaged or from a later release raises `BadInput`."""

        def damaged(cause: object) -> BadInput:
            return BadInput(f"{path}: is damaged or is no policy ({cause}); copy or train it again")

        try:
            if path.stat().st_size > MAX_BYTES:
                raise damaged(f"over {MAX_BYTES:,} bytes")
            with safetensors.safe_open(path, "np") as file:
                text = (file.metadata() or {}).get(METADATA_KEY, "{}")
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            description = Description.model_validate_json(text)
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("format",):
                raise BadInput(f"{path}: format: is from a later release; upgrade") from None
            raise damaged("its description is missing or unreadable") from None
        except (OSError, TypeError, safetensors.SafetensorError) as error:
            raise damaged(error) from None
        if description.contract.family not in FAMILIES:
            raise BadInput(f"{path}: family: is from a later release; upgrade")
        if _digest(tensors) != description.weights_sha256:
            raise damaged("its weights do not match their checksum")
        weights = {}
        for network in description.contract.networks:
            count = sum(name.startswith(f"{network.name}.") for name in tensors)
            layers = [tensors.get(f"{network.name}.{index}") for index in range(count)]
            if not well_formed(layers, network):
                raise damaged(f"network '{network.name}' is misshapen or not finite")
            weights[network.name] = layers
        return cls(description, weights)

    def breach_of(self, wanted: Contract) -> str | None:
        """Says in which key the policy's contract differs from the `wanted` one, if it does."""
        mine = self.description.contract
        pairs: list[tuple[str, Any, Any]] = [("mission", mine.mission, wanted.mission)]
        pairs += [(key, mine.settings.get(key), value) for key, value in wanted.settings.items()]
        pairs += [("observation_version", mine.observation_version, wanted.observation_version)]
        for key, have, want in pairs:
            if json.dumps(have) != json.dumps(want):
                return f"{key}: the policy was trained with {have} and the scenario has {want}"
        if mine.networks != wanted.networks:
            return "networks: read other features than this release's"
        return None


def _tensors(weights: Mapping[str, Layers]) -> dict[str, np.ndarray]:
    return {
        f"{name}.{index}": np.ascontiguousarray(layer, np.float32)
        for name, layers in weights.items()
        for index, layer in enumerate(layers)
    }


def _digest(tensors: Mapping[str, np.ndarray]) -> str:
    return hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()


def well_formed(layers: Layers, network: Network) -> bool:
    """Whether the layers are finite, and lead from the network's features to its outputs."""
    if not layers or any(x is None or not np.isfinite(x).all() for x in layers):
        return False
    if network.cells or len(layers) % 2:
        return [layer.shape for layer in layers] == [(network.cells, network.outputs)]
    width = len(network.features)
    for weight, bias in zip(layers[::2], layers[1::2], strict=True):
        if weight.shape != (width, bias.size) or bias.shape != (1, bias.size):
            return False
        width = bias.size
    return width == network.outputs
