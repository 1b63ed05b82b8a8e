"""Loading a scenario, and finding the declaration of its mission."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uav_secure import plugins
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import Document, read_document
from uav_secure.scenario.validation import refuse_idle_keys, validated

if TYPE_CHECKING:
    from uav_secure.missions.spec import Mission

Settings = Iterable[str] | Mapping[str, Any]
# Each with its scenario's class, so that a bad file is refused before any compiled code is loaded.
SHIPPED = {"secrecy": "SecrecyScenario", "wildfire": "WildfireScenario"}


def mission_named(name: str) -> "Mission[Any]":
    """A shipped mission, or a user's as `module:object` or by its entry point."""
    if name in SHIPPED:
        return importlib.import_module(f"{__name__}.{name}.mission").MISSION
    from uav_secure.missions.spec import Mission

    return plugins.load("missions", name, Mission)


def mission_of(scenario: Scenario) -> "Mission[Any]":
    """The declaration of the scenario's mission."""
    return mission_named(scenario.mission)


def load_scenario(name: str | Path, *settings: Settings) -> Scenario:
    """Reads and checks a scenario. Its keys are the attributes of the result.

    Args:
        name: The name of a shipped scenario, or the path of a YAML file.
        settings: Each is a mapping from dotted keys, or a list of `key=value` texts. They are laid
            over the scenario in order.
    """
    document = read_document(str(name))
    layers = [[document.own]]
    for group in settings:
        layers.append([])
        group = group if isinstance(group, Mapping) else list(group)
        document.apply(group)
        # What the user set, and so may run, as against what the file said.
        for one in [{k: v} for k, v in group.items()] if isinstance(group, Mapping) else zip(group):
            given = Document("settings")
            given.apply(one)
            plugins.allow(_texts(given.keys))
            layers[-1].append(given.keys)
    scenario = validated(document, _scenario_class(document))
    refuse_idle_keys(scenario, document, layers)
    return scenario


def _scenario_class(document: Document) -> type[Scenario]:
    name, blame = str(document.keys.get("mission")), f"{document.origin(('mission',))}: mission"
    if name in SHIPPED:
        return getattr(importlib.import_module(f"{__name__}.{name}.scenario"), SHIPPED[name])
    if plugins.is_plugin("missions", name):
        return mission_named(name).scenario
    if document.keys.get("mission") is None:
        remedy = "begin the file with 'extends: dual_uav' or another shipped scenario"
        raise BadInput(f"{blame}: is missing; {remedy}")
    raise BadInput(f"{blame}: '{name}' is unknown; {suggestion(name, SHIPPED)}")


def changed(scenario: Scenario, settings: Mapping[str, Any]) -> Scenario:
    """A new scenario, with dotted keys laid over this one's."""
    document = Document("scenario", scenario.model_dump(mode="json"))
    document.apply(settings)
    return validated(document, type(scenario))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _texts(item)
