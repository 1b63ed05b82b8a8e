"""What the API's functions share."""

from collections.abc import Callable, Mapping
from pathlib import Path

from uav_secure.missions import Settings, load_scenario
from uav_secure.scenario.base import Scenario

PathLike = Path | str
Progress = Callable[[float, str], None]


def quietly(_done: float, _note: str) -> None:
    """The progress of a caller who wants none."""


def resolve(
    scenario: PathLike, settings: Settings, policy: PathLike | None = None, seed: int | None = None
) -> Scenario:
    options = {"policy": policy and str(policy), "seed": seed}
    return load_scenario(scenario, settings, {k: v for k, v in options.items() if v is not None})


def setting_texts(settings: Settings) -> list[str]:
    """As `--set` takes them."""
    if isinstance(settings, Mapping):
        return [f"{key}={value}" for key, value in settings.items()]
    return list(settings)
