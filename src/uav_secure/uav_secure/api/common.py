"""What the API's functions share."""

import functools
import inspect
import json
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ParamSpec, TypeVar

from uav_secure.missions import Settings, load_scenario
from uav_secure.policies import UnfitPolicy
from uav_secure.scenario.base import Scenario

PathLike = Path | str
Progress = Callable[[float, str], None]
P = ParamSpec("P")
Result = TypeVar("Result")


def quietly(_done: float, _note: str) -> None:
    """The progress of a caller who wants none."""


def resolve(
    scenario: PathLike, settings: Settings, policy: PathLike | None = None, seed: int | None = None
) -> Scenario:
    options = {"policy": policy and str(policy), "seed": seed}
    return load_scenario(scenario, settings, {k: v for k, v in options.items() if v is not None})


def _as_typed(value: object) -> str:
    """Python prints None and tuples in ways that YAML reads as text."""
    return (
        json.dumps(value, default=str)
        if isinstance(value, tuple | list | dict | None)
        else str(value)
    )


def setting_texts(settings: Settings) -> list[str]:
    """As `--set` takes them."""
    if isinstance(settings, Mapping):
        return [f"{key}={_as_typed(value)}" for key, value in settings.items()]
    return list(settings)


def scenario_arguments(scenario: PathLike, settings: Settings) -> list[str]:
    """The words that name the scenario on a command line."""
    return [str(scenario), *(word for text in setting_texts(settings) for word in ("--set", text))]


def runs_policy(function: Callable[P, Result]) -> Callable[P, Result]:
    """Puts the function's `scenario` and `settings` into the command that a refusal suggests."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except UnfitPolicy as refusal:
            given = inspect.signature(function).bind(*args, **kwargs).arguments
            texts = [*setting_texts(given.get("settings", ())), *refusal.settings]
            words = scenario_arguments(given["scenario"], texts)
            raise UnfitPolicy(refusal.cause, shlex.join(words)) from None

    return run
