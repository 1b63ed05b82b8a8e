"""From what was trained in an environment to a policy that `simulate` and `fly` take."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.errors import BadInput
from uav_secure.environments.episodes import ScenarioLike, checked, resolved
from uav_secure.learning.policy_file import Description, PolicyFile, well_formed
from uav_secure.missions.controls import contract_of, controls_of, family_of, ranges_served
from uav_secure.missions.spec import Policy

Predict = Callable[[Floats], Any]
# For each layer, its (outputs, inputs) weights and its biases, as PyTorch keeps them.
Perceptron = Sequence[tuple[Any, Any]]


def as_policy(
    scenario: ScenarioLike, predict: Predict | Mapping[str, Predict], actions: str = "discrete"
) -> Policy:
    """Makes a policy of a function from observations to actions.

    Args:
        scenario: The one that it was trained on.
        predict: A function from (episodes, features) observations, as Gymnasium gives them, to
            (episodes, heads) actions. A mapping has one for each PettingZoo agent.
        actions: What the environment was made with.
    """
    by_name = {"joint": predict} if callable(predict) else predict
    controls = controls_of(resolved(scenario), family_of(callable(predict), actions))
    networks = {network.name: network for network in controls.networks}

    def choose(network: str, features: Floats, active: Bools | None = None) -> Ints:
        action = np.reshape(by_name[network](features), (len(features), -1))
        return checked(networks[network], action, len(features), controls.continuous)

    return controls.policy(choose)


def save_policy(
    path: Path | str,
    scenario: ScenarioLike,
    layers: Perceptron | Mapping[str, Perceptron],
    algorithm: str = "your own",
    actions: str = "discrete",
    tanh: bool = False,
) -> Path:
    """Writes a ReLU perceptron, or one for each PettingZoo agent, as a policy file.

    Args:
        path: The file to write, which is also returned.
        scenario: The one that it was trained on.
        layers: Each layer's (outputs, inputs) weights and (outputs,) biases. The last one scores
            the options of each part of the action in turn, and the best is taken. For continuous
            actions it gives each part's value.
        algorithm: A name to keep in the file.
        actions: What the environment was made with.
        tanh: Whether continuous values are squashed by tanh, as SAC's are, and not clipped.
    """
    by_name = layers if isinstance(layers, Mapping) else {"joint": layers}
    family = family_of(not isinstance(layers, Mapping), actions)
    contract, weights, path = contract_of(resolved(scenario), family), {}, Path(path).expanduser()
    for network in contract.networks:
        pairs = ((np.array(w).T, np.array(b)[None]) for w, b in by_name.get(network.name, ()))
        weights[network.name] = [part for pair in pairs for part in pair]
        if not well_formed(weights[network.name], network):
            shape = f"{len(network.features)} inputs to {network.outputs} outputs"
            raise BadInput(f"layers of '{network.name}': must be finite, and lead from {shape}")
    path.parent.mkdir(parents=True, exist_ok=True)
    served = ranges_served(resolved(scenario), family)
    description = Description(
        contract=contract, algorithm=algorithm, command="", trained_for=served, tanh=tanh
    )
    PolicyFile(description, weights).save(path)
    return path
