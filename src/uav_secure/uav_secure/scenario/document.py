"""Reads scenario YAML into plain keys, remembering where each one was written.

Scalars stay text until pydantic gives them their key's type. YAML's own guesses would make `5e9` a
string, `off` a boolean and `010` eight.
"""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from uav_secure.core import shipped
from uav_secure.core.errors import BadInput, suggestion

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 12
# Keys whose value may be a path, which is then relative to the file that names it.
PATH_KEYS = ("site", "policy", "channel.measured", "fires.perimeter")
# A run stores every key, also those that are empty, so these together mark a stored scenario.
STORED_KEYS = {"format", "seed", "episode", "area_m", "origin", "control_station", "airframe"}

Key = tuple[str, ...]


@dataclass
class Document:
    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    origins: dict[Key, str] = field(default_factory=dict)
    own: dict[str, Any] = field(default_factory=dict)
    """The keys that the user wrote in this file: none that it inherits, and none of a stored run."""

    def origin(self, key: Key) -> str:
        """File and line of the key, or of the nearest one above it."""
        while key and key not in self.origins:
            key = key[:-1]
        return self.origins.get(key, self.name)

    def overlaid(self, top: "Document") -> "Document":
        return Document(top.name, _merged(self.keys, top.keys), self.origins | top.origins, top.own)

    def assign(self, dotted: str, value: Any, origin: str) -> None:
        """Sets `a.b.0.c`, where a number picks an item of a list."""
        path = tuple(dotted.strip().split("."))
        holder: Any = self.keys
        for depth, part in enumerate(path, start=1):
            index: Any = part
            if isinstance(holder, list):
                if not (part.isdecimal() and int(part) < len(holder)):
                    raise BadInput(f"{origin}: '{part}' is not an item; use 0 to {len(holder) - 1}")
                index = int(part)
            below = holder[index] if isinstance(holder, list) else holder.get(index)
            if depth == len(path):
                holder[index] = _merged(
                    below, copy.deepcopy(value)
                )  # Later keys must not change the caller's.
            elif not isinstance(below, dict | list):
                holder[index] = {}
            holder = holder[index]
        self.origins = {key: at for key, at in self.origins.items() if key[: len(path)] != path}
        self.origins[path] = origin

    def apply(self, settings: Iterable[str] | Mapping[str, Any]) -> None:
        """Applies `key=value` texts from a command line, or a mapping from Python."""
        if isinstance(settings, Mapping):
            for key, value in settings.items():
                self.assign(key, value, f"setting {key}")
            return
        for setting in settings:
            key, equals, text = setting.partition("=")
            if not (key and equals):
                raise BadInput(f"--set {setting}: write it as key=value, such as slots=100")
            self.assign(key, read_value(text, f"--set {key}"), f"--set {key}")


def _merged(base: Any, top: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    return base | {key: _merged(base.get(key), value) for key, value in top.items()}


def _parse(content: bytes | str, name: str) -> tuple[Any, dict[Key, str]]:
    origins: dict[Key, str] = {}
    values = 0

    def convert(node: yaml.Node, path: Key) -> Any:
        nonlocal values
        values += 1
        if values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise BadInput(f"{name}: holds over {MAX_VALUES:,} values or nests too deeply")
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                origins[(*path, str(index))] = f"{name}:{item.start_mark.line + 1}"
            return [convert(item, (*path, str(index))) for index, item in enumerate(node.value)]
        keys: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, where = str(key_node.value), f"{name}:{key_node.start_mark.line + 1}"
            if key in keys:
                raise BadInput(f"{where}: {'.'.join((*path, key))}: is given twice; keep one")
            origins[(*path, key)] = where
            value = convert(value_node, (*path, key))
            if key == "<<" and isinstance(value, dict):
                inherited |= value
            else:
                keys[key] = value
        return inherited | keys

    try:
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            hint = "; it holds no-break spaces, as text from a web page does; retype them"
        raise BadInput(f"{name}:{line}: is not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise BadInput(f"{name}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise BadInput(f"{name}: nests too deeply") from None
    return (None if root is None else convert(root, ())), origins


def read_value(text: str, name: str) -> Any:
    return _parse(text, name)[0]


def read_document(name: str, folder: Path = Path(), _above: tuple[Path, ...] = ()) -> Document:
    """A shipped scenario or a file, laid over whatever it extends."""
    file = shipped.scenarios().get(name, folder / Path(name).expanduser())
    label = name if name in shipped.scenarios() else str(file)
    blame = f"{_above[-1]}: extends: " if _above else ""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(
            f"{blame}'{label}' is not a shipped scenario or a readable file ({error.strerror}); "
            + suggestion(name, shipped.scenarios())
        ) from None
    if len(content) > MAX_BYTES:
        raise BadInput(f"{label}: is over the limit of {MAX_BYTES:,} bytes for a scenario")
    if file.resolve() in _above:
        raise BadInput(f"{blame}'{label}' ends up extending itself; extend a shipped scenario")

    keys, origins = _parse(content, label)
    if not isinstance(keys, dict):
        raise BadInput(f"{label}: must hold keys and values; begin with 'extends: dual_uav'")
    for dotted in PATH_KEYS:
        section, _, key = dotted.rpartition(".")
        held: Any = keys.get(section) if section else keys
        for holder in held if isinstance(held, list) else [held]:
            value = holder.get(key) if isinstance(holder, dict) else None
            is_shipped = not section and value in (*shipped.sites(), *shipped.policies())
            if isinstance(value, str) and not is_shipped and (file.parent / value).exists():
                holder[key] = str((file.parent / value).resolve())
    ours = name in shipped.scenarios() or ("extends" not in keys and keys.keys() >= STORED_KEYS)
    document = Document(label, keys, origins, {} if ours else copy.deepcopy(keys))
    parent = keys.pop("extends", None)
    if parent is None:
        return document
    if not isinstance(parent, str):
        raise BadInput(f"{document.origin(('extends',))}: extends: name one scenario or file")
    return read_document(parent, file.parent, (*_above, file.resolve())).overlaid(document)
