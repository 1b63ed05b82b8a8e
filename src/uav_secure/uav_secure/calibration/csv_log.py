"""Reads a log that is a table of text, as loggers and spreadsheets save them."""

import csv
import io
import itertools
import json
import math
import re
from pathlib import Path

import numpy as np

from uav_secure.calibration.columns import (
    ABOVE_SEA,
    ABOVE_TAKE_OFF,
    CLOCKS,
    METRES,
    Column,
    candidates,
    find_columns,
)
from uav_secure.calibration.log import MOST_ROWS, LogOptions, Readings, sik_dbm
from uav_secure.core.arrays import Floats, Ints
from uav_secure.core.errors import BadInput

MOST_BYTES = 100_000_000
HEADING_WITHIN_LINES = 100
# An `alt` that never comes lower than this is hardly a height above take-off.
HIGHEST_START_M = 150.0
_NOTHING = {"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "null", "none", "lost", "\\n"}
_WHOLE = re.compile(r"(?<![\d.,])\d+")
_NUMBER = re.compile(r"'?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*°?\s*(dbm?|deg|[nsewm]|)")


def number(cell: str) -> float | None:
    """NaN for a cell that says that it has no value, and None for one that is not understood."""
    try:
        value = float(cell)
        return value if math.isfinite(value) else math.nan
    except ValueError:
        text = cell.strip().lower()
    if text in _NOTHING:
        return math.nan
    found = _NUMBER.fullmatch(text.replace("−", "-").replace(",", "."))
    if not found:
        return None
    return -abs(float(found[1])) if found[2] in ("s", "w") else float(found[1])


def _find_heading(text: str, options: LogOptions) -> tuple[int, str]:
    """The line and the delimiter that give the most columns of their own to the roles."""
    best = 0, 0, ","
    for index, line in enumerate(itertools.islice(io.StringIO(text), HEADING_WITHIN_LINES)):
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True))
            found = candidates(cells, options.columns).values()
            roles = len({columns[0].index for columns in found if columns})
            if roles > best[0]:
                best = roles, index, delimiter
    return best[1:]


def _took_off_at(values: dict[str, Floats], heights_m: Floats) -> float | None:
    """The height from which the log begins by climbing straight up, or at which it so ends."""
    known = ~np.isnan(heights_m + values["lat"] + values["lon"]) & (values["lat"] != 0)
    track = np.column_stack([values["lat"] * 111e3, values["lon"] * 111e3, heights_m])[known]
    for way in (track, track[::-1]) if len(track) else ():
        aloft = way[way[:, 2] > way[0, 2] + 8]
        if len(aloft) and way[0, 2] < way[:, 2].min() + 5 and math.dist(aloft[0], way[0]) < 20:
            return float(way[0, 2])
    return None


def _above_take_off(
    values: dict[str, Floats], column: Column, options: LogOptions, notes: list[str]
) -> Floats:
    words = column.words
    heights_m = values["height"] * next((METRES[unit] for unit in METRES if unit in words), 1.0)
    if options.ground_m is not None:
        return heights_m - options.ground_m
    above_sea = bool(words & ABOVE_SEA)
    if np.isnan(heights_m).all() or (words & ABOVE_TAKE_OFF and not above_sea):
        return heights_m
    lowest_m, ground_m = np.nanmin(heights_m), _took_off_at(values, heights_m)
    if ground_m is not None and (above_sea or abs(ground_m) > 3):
        notes.append(f"'{column.heading}' is {ground_m:.1f} m at take-off, which is taken off it")
        return heights_m - ground_m
    if above_sea or (lowest_m > HIGHEST_START_M and "height" not in words):
        raise BadInput(
            f"'{column.heading}' seems to be above sea level, and the log shows no take-off; give "
            "the ground's altitude with --ground M, or --ground 0 if it is above take-off"
        )
    if lowest_m > 3 and "height" not in words:
        notes.append(f"'{column.heading}' is taken as above take-off; if it is not, give --ground")
    return heights_m


def _in_decibels(power: Floats, column: Column, options: LogOptions) -> Floats:
    if options.rssi == "sik":
        return sik_dbm(power)
    stated = options.rssi == "dbm" or column.words & {"db", "dbm"}
    if not stated and (power > 0).sum() > (power < 0).sum():
        raise BadInput(
            f"'{column.heading}' is positive, so it may not be in decibels; give --rssi sik for "
            "the counts of a SiK radio, or --rssi dbm if it is"
        )
    return power


def _time_order(heading: list[str], rows: list[list[str]]) -> Ints:
    """The file's own order, unless a column of times shows that it was sorted by something else."""
    clocks = [index for index, text in enumerate(heading) if Column(index, text).words & CLOCKS]
    # Zeros in front make the digits of numbers and of ISO dates sort as text.
    stamps = [
        _WHOLE.sub(lambda n: n[0].zfill(20), " ".join(row[i].strip() for i in clocks))
        for row in rows
    ]
    ranks = np.unique(np.array(stamps, dtype=object), return_inverse=True)[1]
    steps = np.diff(ranks)
    # A clock that is set back now and then, as at a restart, is no disorder.
    in_order = (steps < 0).sum() <= 0.3 * (steps > 0).sum()
    return np.arange(len(rows)) if in_order else np.argsort(ranks, kind="stable")


def read_csv(path: Path, options: LogOptions) -> Readings:
    """Every row under the heading is kept, but for blank ones, comments and repeated headings."""
    if path.stat().st_size > MOST_BYTES:
        raise BadInput(f"is over {MOST_BYTES // 10**6} MB; thin it out, or drop unused columns")
    data = path.read_bytes()
    text = io.StringIO(data.decode(json.detect_encoding(data), "replace"), newline=None).read()
    if not text.strip():
        raise BadInput("is empty")
    if "\0" in text[:1000]:
        raise BadInput("is neither CSV nor a PX4 ULog; save it as CSV")
    if text.count("\n") > MOST_ROWS + HEADING_WITHIN_LINES:
        raise BadInput(f"has over {MOST_ROWS:,} rows; thin it out")
    above, delimiter = _find_heading(text, options)
    lines = itertools.islice(io.StringIO(text), above, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    unfinished_line = text.count("\n") + 1
    rows, numbers, notes = [], [], []
    try:
        heading = next(reader)
        columns = find_columns(heading, options.columns)
        indices = [column.index for column in columns.values()]
        for row in reader:
            line = above + reader.line_num
            if not "".join(row).strip() or row[0].startswith("#") or row[1:] == heading[1:]:
                continue
            if "".join(row[len(heading) :]).strip():
                raise BadInput(f"line {line} has {len(row)} cells under {len(heading)} headings")
            cut_off = line == unfinished_line and len(row) < len(heading)
            row = (row + [""] * len(heading))[: len(heading)]
            parsed = [math.nan if cut_off else number(row[index]) for index in indices]
            if None in parsed:
                if any(value is not None and not math.isnan(value) for value in parsed[:2]):
                    column = list(columns.values())[parsed.index(None)]
                    cell = row[column.index][:40]
                    raise BadInput(
                        f"line {line}: {cell!r} under '{column.heading}' is not a number"
                    )
                parsed = [math.nan] * len(indices)  # A line of units, or a total.
            rows.append(row)
            numbers.append(parsed)
    except csv.Error as error:
        raise BadInput(f"line {above + reader.line_num}: {error}") from None
    if not rows:
        raise BadInput("has a heading but no rows")
    values = dict(zip(columns, np.array(numbers, dtype=float).T, strict=True))
    if (np.abs(values["lat"]) + np.abs(values["lon"]) > 1e5).mean() > 0.5:
        notes.append("positions are taken as MAVLink's degrees × 10⁷")
        values["lat"] /= 1e7
        values["lon"] /= 1e7
        if not columns["height"].words & METRES.keys() and (values["height"] > 2000).any():
            notes.append("heights are taken as MAVLink's millimetres")
            values["height"] /= 1000
    heights_m = _above_take_off(values, columns["height"], options, notes)
    power_db = _in_decibels(values["power"], columns["power"], options)
    return Readings(
        values["lat"],
        values["lon"],
        heights_m,
        power_db,
        heading,
        rows,
        notes,
        _time_order(heading, rows),
    )
