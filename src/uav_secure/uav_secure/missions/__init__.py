"""The missions. Each folder here is one, with `scenario.SCENARIO` and `mission.MISSION`."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uav_secure import plugins
from uav_secure.errors import BadInput, suggestion
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import Document, read_document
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
        group = group if isinstance(group, Mapping) else list(group)
        document.apply(group)
        # What the user set, and so may run, as against what the file said.
        for one in [{k: v} for k, v in group.items()] if isinstance(group, Mapping) else zip(group):
            given = Document("settings")
            given.apply(one)
            plugins.allow(_texts(given.keys))
    mission = document.keys.get("mission")
    if mission not in mission_names():
        remedy = (
            "is missing; begin the file with 'extends: dual_uav' or another shipped scenario"
            if mission is None
            else f"'{mission}' is unknown; {suggestion(str(mission), mission_names())}"
        )
        raise BadInput(f"{document.origin(('mission',))}: mission: {remedy}")
    return validated(document, importlib.import_module(f"{__name__}.{mission}.scenario").SCENARIO)


def changed(scenario: Scenario, settings: Mapping[str, Any]) -> Scenario:
    """With dotted keys laid over it."""
    document = Document("scenario", scenario.model_dump(mode="json"))
    document.apply(settings)
    return validated(document, type(scenario))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _texts(item)


def mission_of(scenario: Scenario) -> "Mission[Any]":
    return importlib.import_module(f"{__name__}.{scenario.mission}.mission").MISSION


def part_of(mission: str, part: str) -> Any:
    """A module that a mission may lack, such as `planner`. docs/extending.md lists them."""
    name = f"{__name__}.{mission}.{part}"
    if importlib.util.find_spec(name) is None:
        raise BadInput(f"the {mission} mission has no {part}")
    return importlib.import_module(name)
