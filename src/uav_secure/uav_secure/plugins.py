"""A user's own policy, channel, reward or mission, named as `module:object` or `file.py:object`.

Loading one runs code, so a file alone never can. The user must have named it to this program, on
the command line or through the API, or have installed it as an entry point.
"""

import functools
import hashlib
import importlib
import importlib.metadata
import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import AfterValidator

from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.exiting import note_users_code

Kind = Literal["policies", "channels", "rewards", "missions"]
# In the environment, so that workers and nodes inherit what their parent was told.
ALLOWED = "UAV_SECURE_PLUGINS"
_REFERENCE = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<object>[^\W\d][\w.]*)")


def is_reference(name: str) -> bool:
    return _REFERENCE.fullmatch(name) is not None


def allowed() -> list[str]:
    return [name.strip() for name in os.environ.get(ALLOWED, "").split(",") if name.strip()]


def allow(names: Iterable[str]) -> None:
    """Records that the user, and not a file, gave these names."""
    if new := [name for name in names if is_reference(name) and name not in allowed()]:
        os.environ[ALLOWED] = ",".join([*allowed(), *new])


@functools.cache
def registered(kind: Kind) -> dict[str, importlib.metadata.EntryPoint]:
    return {e.name: e for e in importlib.metadata.entry_points(group=f"uav_secure.{kind}")}


def is_plugin(kind: Kind, name: str) -> bool:
    return is_reference(name) or name in registered(kind)


def load(kind: Kind, name: str, expected: type | None = None) -> Any:
    """The object of that name: an instance of `expected`, or by default a function or a class."""
    if name in registered(kind):
        name = f"{registered(kind)[name].module}:{registered(kind)[name].attr}"
    elif not is_reference(name):
        raise BadInput(f"'{name}' is not installed; name your own as module:object")
    elif name not in allowed():
        raise BadInput(
            f"'{name}' would run code, which a file alone may not; if you trust it, name it on "
            f"the command line, or set {ALLOWED}={json.dumps(name)}"
        )
    note_users_code()
    module, _, path = name.rpartition(":")
    try:
        found: Any = functools.reduce(getattr, path.split("."), _imported(module))
    except Exception as error:
        raise BadInput(f"'{name}' could not be loaded: {type(error).__name__}: {error}") from error
    if expected and not isinstance(found, expected):
        raise BadInput(f"'{name}' is not a {expected.__module__}.{expected.__name__}")
    if not (expected or callable(found)):
        raise BadInput(f"'{name}' is not a function or a class")
    return found


def _imported(module: str) -> ModuleType:
    if not module.endswith(".py"):
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # Last, so that it hides no installed package.
        return importlib.import_module(module)
    path = Path(module).expanduser().absolute()
    name = f"uav_secure_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def or_plugin(kind: Kind, *built_in: str) -> AfterValidator:
    """For a scenario key of type `str` that takes one of our names or a plug-in."""

    def check(name: str) -> str:
        if name in built_in:
            return name
        if not is_plugin(kind, name):
            remedy = suggestion(name, [*built_in, *registered(kind)])
            raise ValueError(f"'{name}' is unknown and is no module:object; {remedy}")
        # Only training needs the reward, so a trained folder can be simulated without it.
        if kind != "rewards":
            try:
                load(kind, name)
            except BadInput as error:
                raise ValueError(str(error)) from None
        return name

    return AfterValidator(check)
