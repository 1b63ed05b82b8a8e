"""slots.csv: a row for each scored slot of each episode."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats, compiled
from uav_secure.core.files import write_whole

FILE = "slots.csv"
DECIMALS = 6
_SCALE = 10**DECIMALS
_CELL_BYTES = 21
_LARGEST = 9e12
_ROWS_AT_ONCE = 8192


@compiled
def _csv(rows: Floats) -> Floats:
    """Fixed-point text, empty where not finite. Library writers take ten times the simulation."""
    text, at = np.empty(rows.size * (_CELL_BYTES + 1), np.uint8), 0
    for row in rows:
        for value in row:
            if abs(value) < _LARGEST:
                units, decimals = int(abs(value) * _SCALE + 0.5), DECIMALS
                if value < 0 and units:
                    text[at], at = ord("-"), at + 1
                while decimals and units % 10 == 0:
                    units, decimals = units // 10, decimals - 1
                digits, rest = 1, units // 10
                while rest or digits <= decimals:
                    digits, rest = digits + 1, rest // 10
                at += digits + (decimals > 0)
                place = at - 1
                for digit in range(digits):
                    if decimals and digit == decimals:
                        text[place], place = ord("."), place - 1
                    text[place], place, units = ord("0") + units % 10, place - 1, units // 10
            text[at], at = ord(","), at + 1
        text[at - 1] = ord("\n")
    return text[:at]


class SlotsWriter:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._path.write_bytes(b"")
        self._columns: list[str] = []
        _csv(np.zeros((1, 1)))  # Compiled now, so that no tick has to wait for it.

    def append(self, columns: Sequence[str], rows: Floats) -> None:
        """Rows begin with the episode and the slot, which `columns` leaves out.

        Columns may come and go, as when an Eve turns up in flight. New ones go at the end.
        """
        names = ["episode", "slot", *columns]
        if new := [name for name in names if name not in self._columns]:
            self._widen(new)
        if names != self._columns:
            given, rows = rows, np.full((len(rows), len(self._columns)), np.nan)
            rows[:, [self._columns.index(name) for name in names]] = given
        with self._path.open("ab") as file:
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                file.write(_csv(np.ascontiguousarray(rows[first : first + _ROWS_AT_ONCE])).data)

    def _widen(self, new: list[str]) -> None:
        self._columns += new
        rows = self._path.read_bytes().partition(b"\n")[2].replace(b"\n", b"," * len(new) + b"\n")
        write_whole(self._path, ",".join(self._columns).encode() + b"\n" + rows)


def read_slots(folder: Path, most_rows: int | None = None) -> dict[str, Floats]:
    """By column; empty if no slot was scored. A last line that was cut short is left out."""
    with (folder / FILE).open(encoding="utf-8-sig") as file:
        columns = file.readline().strip().split(",")
        lines = [line for line in itertools.islice(file, most_rows) if line.endswith("\n")]
    if not lines:
        return {}
    rows = np.loadtxt(lines, delimiter=",", ndmin=2, converters=lambda cell: float(cell or "nan"))
    return dict(zip(columns, rows.T, strict=True))
