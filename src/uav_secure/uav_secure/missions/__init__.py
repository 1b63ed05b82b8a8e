"""The missions. Each folder here is one, with `scenario.SCENARIO` and `mission.MISSION`."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uav_secure.errors import BadInput, suggestion
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import read_document
from uav_secure.scenario.validation import validated

if TYPE_CHECKING:
    from uav_secure.missions.base import Mission

Settings = Iterable[str] | Mapping[str, Any]


def mission_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]


def load_scenario(name: str | Path, *settings: Settings) -> Scenario:
    """A shipped scenario or a file, with `key=value` texts or mappings of dotted keys laid over it."""
    document = read_document(str(name))
    for group in settings:
        document.apply(group)
    mission = document.keys.get("mission")
    if mission not in mission_names():
        remedy = (
            "is missing; begin the file with 'extends: dual_uav' or another shipped scenario"
            if mission is None
            else f"'{mission}' is unknown; {suggestion(str(mission), mission_names())}"
        )
        raise BadInput(f"{document.origin(('mission',))}: mission: {remedy}")
    return validated(document, importlib.import_module(f"{__name__}.{mission}.scenario").SCENARIO)


def mission_of(scenario: Scenario) -> "Mission[Any]":
    return importlib.import_module(f"{__name__}.{scenario.mission}.mission").MISSION
