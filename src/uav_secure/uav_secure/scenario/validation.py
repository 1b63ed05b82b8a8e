"""Turns a document into a typed scenario, or into a message naming file, key and remedy."""

import typing
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.schema import KeyProblem
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.document import Document

Model = TypeVar("Model", bound=BaseModel)
MAX_PROBLEMS_SHOWN = 8
REMEDIES = {
    "float_parsing": "write a plain number, such as 2.5, with no unit",
    "float_type": "write a number",
    "finite_number": "write a finite number",
    "int_parsing": "write a whole number",
    "int_type": "write a whole number",
    "tuple_type": "write a list, such as [1, 2]",
    "model_type": "write keys and values, such as {key: 1}",
}


def validated(document: Document, model: type[Model]) -> Model:
    try:
        return model.model_validate(document.keys)
    except ValidationError as error:
        details = error.errors()
    # A list whose items were refused is also reported as too short, which would mislead.
    parents = {detail["loc"][:depth] for detail in details for depth in range(len(detail["loc"]))}
    problems = [_describe(d, document, model) for d in details if d["loc"] not in parents]
    raise BadInput("\n".join(problems[:MAX_PROBLEMS_SHOWN]))


def refuse_idle_keys(
    scenario: Scenario, document: Document, layers: Sequence[Sequence[Any]]
) -> None:
    """Refuses a key that the user set and that cannot act.

    Args:
        scenario: What the document became.
        document: Says where each key was written.
        layers: The user's nested keys, in groups in the order in which they were laid. A key that
            only a later group made idle, as `--set slots=10` may a file's fault, is inherited.
    """

    def last_to_set(key: str) -> int:
        path = key.split(".")
        setting = (i for i, group in enumerate(layers) if any(_holds(one, path) for one in group))
        return max(setting, default=-1)

    for key, cause, remedy in scenario.idle_keys():
        if last_to_set(key) >= max(0, last_to_set(cause)):
            origin = document.origin(tuple(key.split(".")))
            raise BadInput(f"{origin}: {key}: would do nothing: {remedy}, or leave it out")


def _holds(keys: Any, path: Sequence[str]) -> bool:
    for part in path:
        if isinstance(keys, list | tuple):
            keys = {str(index): item for index, item in enumerate(keys)}
        if not (isinstance(keys, dict) and part in keys):
            return False
        keys = keys[part]
    return True


def _describe(detail: ErrorDetails, document: Document, model: type[BaseModel]) -> str:
    key, kind, context = tuple(map(str, detail["loc"])), detail["type"], detail.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, KeyProblem):
        key += tuple(cause.key.split("."))
    if kind == "extra_forbidden":
        text = f"is not a known key; {suggestion(key[-1], _keys_at(model, key[:-1]))}"
    elif kind == "missing":
        text = "is missing; add it" + (", or extend a shipped scenario" if len(key) == 1 else "")
    elif kind == "too_short":
        text = f"has {context['actual_length']} items; list at least {context['min_length']}"
    elif kind == "too_long":
        text = f"has too many items; list at most {context['max_length']}"
    elif isinstance(cause, ValueError):
        text = str(cause)
    else:
        given = "nothing" if detail["input"] is None else repr(detail["input"])[:60]
        text = f"got {given}; {REMEDIES.get(kind, detail['msg'].replace('Input', 'it', 1))}"
    return f"{document.origin(key)}: {'.'.join(key)}: {text}"


def _keys_at(model: type[BaseModel], path: tuple[str, ...]) -> list[str]:
    section: Any = model
    for part in path:
        if not part.isdecimal():
            section = _section_in(section.model_fields[part].annotation)
    return [*section.model_fields, *(() if path else ("extends",))]


def _section_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)
