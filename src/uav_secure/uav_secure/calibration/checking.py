"""Scores a channel on a log."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from uav_secure.calibration.csv_log import number
from uav_secure.calibration.log import Log
from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.radio.measured import MeasuredChannel

ADDED = ["predicted_db", "low_db", "high_db"]


@dataclass(frozen=True)
class Score:
    """Errors are logged less predicted power, over the rows that were received."""

    rows: int
    lost: int
    rms_db: float
    bias_db: float
    log_distance_rms_db: float
    coverage: float
    """The share of them that lie within the 90% interval."""


def predict(channel: MeasuredChannel, log: Log) -> Floats:
    """(rows, 3): the mean power and the ends of its 90% interval, or NaN with no position."""
    predicted = np.full((len(log.power_db), 3), np.nan)
    offsets, _, course_deg = log.placed()
    mean_db, spread_db = channel.received(offsets, course_deg)
    ends_db = np.outer(spread_db, [0, *channel.interval])
    predicted[~np.isnan(log.offsets[:, 0])] = mean_db[:, None] + ends_db
    return predicted


def score(channel: MeasuredChannel, log: Log) -> Score:
    """Beside the fit of distance alone to the same flights."""
    offsets, power_db, course_deg = log.placed()
    heard = ~np.isnan(power_db)
    if not heard.any():
        raise BadInput(f"{log.name}: no row has both a position and a received power to check")
    mean_db, spread_db = channel.received(offsets[heard], course_deg[heard])
    errors_db = power_db[heard] - mean_db
    line_errors_db = power_db[heard] - channel.elsewhere.power_db(offsets[heard])
    low, high = channel.interval
    return Score(
        rows=len(power_db),
        lost=int((~heard).sum()),
        rms_db=float(np.sqrt(np.mean(errors_db**2))),
        bias_db=float(errors_db.mean()),
        log_distance_rms_db=float(np.sqrt(np.mean(line_errors_db**2))),
        coverage=float(np.mean((low * spread_db <= errors_db) & (errors_db <= high * spread_db))),
    )


def _as_text(cell: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) and number(cell) is None
    return f"'{cell}" if risky else cell


def table_of(log: Log, predicted: Floats) -> str:
    """The log's rows as CSV, each with its prediction in place of any that it had."""
    kept = [index for index, name in enumerate(log.heading) if name not in ADDED]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([_as_text(log.heading[index]) for index in kept] + ADDED)
    for row, values in zip(log.rows, predicted.tolist(), strict=True):
        added = ["" if np.isnan(value) else f"{value:.2f}" for value in values]
        writer.writerow([_as_text(row[index]) for index in kept] + added)
    return text.getvalue()
