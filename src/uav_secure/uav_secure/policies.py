"""From the name in a scenario to a policy that can be called."""

import contextlib
import dataclasses
import hashlib
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uav_secure import plugins
from uav_secure.core import shipped
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.learning.ranges import Range, first_misfit
from uav_secure.missions import load_scenario, mission_of
from uav_secure.missions.controls import (
    chooser_of,
    conditions_of,
    contract_of,
    policy_of,
    ranges_served,
)
from uav_secure.missions.spec import Policy
from uav_secure.scenario.base import Scenario

PLANNER = "planner"


class UnfitPolicy(BadInput):
    """A policy file was not trained for the scenario. Whoever knows how that was named says so.

    `settings` are the `key=value` texts that a command added to the user's own, as a sweep does.
    """

    def __init__(
        self, cause: str, arguments: str = "SCENARIO", settings: Sequence[str] = ()
    ) -> None:
        super().__init__(cause, arguments, settings)  # As given, so that it survives pickling.
        self.cause, self.arguments, self.settings = cause, arguments, settings

    def __str__(self) -> str:
        return (
            f"{self.cause}; train one with `uav-secure train {self.arguments} --out fitted` and "
            "give `--policy fitted`, or name a baseline, such as `--policy greedy`"
        )


def policy_path(scenario: Scenario) -> Path | None:
    """The file behind the scenario's policy; None for one that is code."""
    name, scripted = scenario.policy, [*mission_of(scenario).baselines, PLANNER]
    if name in scripted:
        return None
    path = shipped.policies().get(name, Path(name).expanduser())
    if path.is_dir():
        path /= "policy.safetensors"
    if path.is_file():
        return path
    if plugins.is_plugin("policies", name):
        return None
    remedy = suggestion(name, [*scripted, *shipped.policies(), *plugins.registered("policies")])
    raise BadInput(
        f"policy: '{name}' is not a baseline, a shipped policy, a file or module:object; {remedy}"
    )


def policy_hash(scenario: Scenario) -> str | None:
    path = policy_path(scenario)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path else None


def load_policy(scenario: Scenario) -> Policy:
    """The policy that the scenario names. Refuses a file that is damaged or does not fit it.

    A policy is made from the scenario as briefed, and is then called with the belief alone.
    """
    mission, name, path = mission_of(scenario), scenario.policy, policy_path(scenario)
    if name in mission.baselines:
        return mission.baselines[name](scenario.as_briefed())
    if name == PLANNER:
        return mission.require(mission.planner, PLANNER)(scenario.as_briefed())
    if path is None:
        return UsersPolicy(scenario, plugins.load("policies", name))
    file = PolicyFile.load(path)
    family = file.description.contract.family
    scenario = scenario.as_seen_by(file.description.contract.settings)
    if misfit := first_misfit(trained_for(file, path), conditions_of(scenario, family)):
        raise UnfitPolicy(f"{path}: {misfit}")
    contract = contract_of(scenario, family)
    if misfit := file.breach_of(contract):
        raise UnfitPolicy(f"{path}: {misfit}")
    return policy_of(scenario.as_briefed(), family, chooser_of(file))


def trained_for(file: PolicyFile, path: Path) -> dict[str, Range]:
    """The ranges that a file states; for one that states none, those of the scenario it trained on.

    That is the one in its training folder, or the shipped one that its command names.
    """
    description = file.description
    if description.trained_for is not None:
        return description.trained_for
    named = re.fullmatch(r"uav-secure train (\w+) --algo .*", description.command)
    source: str | Path | None = named[1] if named and named[1] in shipped.scenarios() else None
    if source is None and path.with_name("training.json").is_file():
        source = path.with_name("scenario.yaml")
    with contextlib.suppress(BadInput):  # Its site or its reward may be gone by now.
        if source:
            scenario = load_scenario(source).as_seen_by(description.contract.settings)
            return ranges_served(scenario, description.contract.family)
    logging.getLogger(__name__).warning(
        "%s: does not say what it was trained for, so check its score against `greedy`", path
    )
    return {}


def restart(policy: Policy, episodes: int) -> None:
    """Makes a policy forget all that it has seen, before a batch. Ours do so at slot 0."""
    if isinstance(policy, UsersPolicy):
        policy.restart(episodes)


def _own_copy(value: Any) -> Any:
    """A view's arrays may be the simulator's own, which a user's policy must not be able to change."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value) if field.init)
        return dataclasses.replace(value, **{n: _own_copy(getattr(value, n)) for n in names})
    return value.copy() if isinstance(value, np.ndarray) else value


class UsersPolicy:
    """Checks each answer's shapes, since compiled code would read past the end of a wrong one."""

    def __init__(self, scenario: Scenario, make: Callable[[Scenario], Policy]) -> None:
        self._scenario, self._make, mission = scenario, make, mission_of(scenario)
        view = mission.simulator(scenario, Draws.of(scenario.seed, scenario.episode)).view()
        self._example = next(iter(mission.baselines.values()))(scenario)(view)
        try:  # Tried once now, so that a broken one is refused before anything starts.
            self.restart(1)
            self(view)
        except BadInput:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise BadInput(
                f"policy: '{scenario.policy}' failed on its first slot: {cause}"
            ) from error
        self.restart(1)

    def restart(self, episodes: int) -> None:
        """Made anew for each batch, so that it may remember things within one."""
        self._policy, self._episodes = self._make(self._scenario.as_briefed()), episodes

    def __call__(self, view: Any) -> Any:
        commands, kind, parts = self._policy(_own_copy(view)), type(self._example), {}
        blame = f"policy: '{self._scenario.policy}' must return {kind.__module__}.{kind.__name__}"
        if not isinstance(commands, kind):
            raise BadInput(f"{blame}, not {type(commands).__name__}")
        for name in (field.name for field in dataclasses.fields(kind)):
            example, given = getattr(self._example, name), np.asarray(getattr(commands, name))
            shape = (self._episodes, *example.shape[1:])
            if given.shape not in (shape, shape[1:]):
                raise BadInput(f"{blame} with {name} shaped {shape}, not {given.shape}")
            parts[name] = np.array(np.broadcast_to(given, shape), example.dtype, order="C")
        return kind(**parts)
