"""What a flight replaces on an autopilot, kept on this computer until it has been put back.

The flight may end while the aircraft is in the air, when its settings must stay. So they are kept
in a file, from which the next flight or `uav-secure restore` puts them back.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from uav_secure.core.errors import RunFailure
from uav_secure.core.files import write_whole
from uav_secure.vehicles.px4.link import PLANS, Item, Link

# A parameter's value, whose type is the parameter's, or the items of one of `PLANS`.
Value = int | float | list[Item]


class _Change(BaseModel):
    old: Value
    new: Value | None = None
    """As PX4 reported it afterwards. None if the flight never got as far as asking."""


class _File(BaseModel):
    format: Literal[1] = 1
    changes: dict[str, _Change] = {}


class Backup:
    """That of the autopilot on `link`. Each method may be called again if it was `Refused`."""

    def __init__(self, link: Link) -> None:
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        self._link, self.path = link, state / "uav_secure/px4" / f"{link.identity()}.json"
        self.outcome: dict[str, bool] = {}
        """By name, whether `restore` has put it back, or has left the owner's later change."""
        try:
            self._file = _File.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            self._file = _File()
        except ValidationError:
            raise RunFailure(
                f"{self.path}: is damaged, or from a later release. It holds this aircraft's own "
                "settings; set them by hand, and delete it"
            ) from None

    @property
    def names(self) -> list[str]:
        """Of the parameters and plans that are yet to be put back."""
        return list(self._file.changes)

    def keep(self, present: Mapping[str, Value]) -> None:
        """Call it before these are changed. What is kept already is older, and stays."""
        for name, old in present.items():
            self._file.changes.setdefault(name, _Change(old=old))
        self._save()

    def note_changes(self) -> None:
        """Call it after the changes, so that any later one is known to be the owner's."""
        for name, change in self._file.changes.items():
            change.new = self._read(name, change.old)
        self._save()

    def restore(self) -> None:
        """Puts everything back, but for what the owner has changed since."""
        for name, change in list(self._file.changes.items()):
            present = self._read(name, change.old)
            self.outcome[name] = change.new is None or present in (change.old, change.new)
            if self.outcome[name] and present != change.old:
                self._write(name, change.old)
            del self._file.changes[name]
            self._save()

    def _write(self, name: str, value: Value) -> None:
        if isinstance(value, list):
            self._link.store_plan(name, value)
        else:
            self._link.set_parameter(name, value)

    def _read(self, name: str, like: Value) -> Value:
        return self._link.plan(name) if name in PLANS else self._link.parameter(name, type(like))

    def _save(self) -> None:
        try:
            if self._file.changes:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(self.path, self._file.model_dump_json(indent=1))
            else:
                self.path.unlink(missing_ok=True)
        except OSError as error:
            raise RunFailure(
                f"{self.path}: the aircraft's own settings cannot be kept here "
                f"({error.strerror}); name a folder that can be written in XDG_STATE_HOME"
            ) from None
