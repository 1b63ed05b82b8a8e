"""Jinja templates that lie beside their modules. Every value is escaped, so text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2


def _rgb(colour: str) -> str:
    return " ".join(f"{byte / 255:.3f}" for byte in bytes.fromhex(colour[1:]))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["rgb"] = _rgb
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(**values)
