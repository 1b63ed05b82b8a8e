"""The folder of a study that can be resumed, and the tables in it."""

import contextlib
import csv
import io
import json
import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from uav_secure.core.errors import BadInput
from uav_secure.core.files import claim_folder, write_whole

PLAN = "plan.json"


def study_folder(out: Path | str | None, label: str, plan: Mapping[str, Any], resume: bool) -> Path:
    """A new folder, or with `resume` the one in which the same plan was begun."""
    plan = json.loads(json.dumps({"format": 1, **plan}))
    if not resume:
        folder = claim_folder(out, label)
        write_whole(folder / PLAN, json.dumps(plan, indent=2) + "\n")
        return folder
    try:
        began = dict(json.loads((Path(out or "").expanduser() / PLAN).read_bytes()))
    except (OSError, ValueError, TypeError):
        began = {}
    if out is None or not began:
        raise BadInput("--resume: name the folder of the unfinished work with --out")
    for key, value in plan.items():
        if began.get(key) != value:
            raise BadInput(f"{out}: {key}: differs from when it began; give the same options")
    return Path(out).expanduser().resolve()


@contextlib.contextmanager
def resumable(folder: Path) -> Iterator[str]:
    """Says how to go on after an interruption."""
    again = f"To go on, repeat the command with --resume --out {shlex.quote(str(folder))}"
    try:
        yield again
    except KeyboardInterrupt:
        raise KeyboardInterrupt(again) from None


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.8g}"
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        try:
            float(value)
        except ValueError:
            return f"'{value}"  # A spreadsheet would take it for a formula.
    return value


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    columns, text = list(dict.fromkeys(name for row in rows for name in row)), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    write_whole(path, text.getvalue())
