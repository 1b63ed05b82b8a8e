"""Opens logs of either kind, and checks them against the station."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pymap3d import geodetic2ecef

from uav_secure.calibration import ulog
from uav_secure.calibration.aircraft import courses_deg
from uav_secure.calibration.columns import ROLES
from uav_secure.calibration.csv_log import read_csv
from uav_secure.calibration.log import MOST_ROWS, Log, LogOptions, Readings
from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.radio.measured import Station

MOST_LOGS = 50
FARTHEST_M = 50_000.0
HEIGHTS_M = -500.0, 10_000.0
STRONGEST_DB = 100.0


def _within_reach(latitude: Floats, longitude: Floats, station: Station) -> Bools:
    on_earth = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
    places = geodetic2ecef(np.where(on_earth, latitude, 0), np.where(on_earth, longitude, 0), 0)
    antenna = geodetic2ecef(station.latitude_deg, station.longitude_deg, 0)
    return on_earth & (np.linalg.norm(np.transpose(places) - antenna, axis=1) <= FARTHEST_M)


def _offsets(readings: Readings, station: Station) -> Floats:
    latitude, longitude, height_m = readings.latitude_deg, readings.longitude_deg, readings.height_m
    # A receiver with no fix writes zeros.
    fixed = ~np.isnan(latitude + longitude + height_m) & ((latitude != 0) | (longitude != 0))
    if not fixed.any():
        raise BadInput("no row has a latitude, a longitude and a height")
    near = fixed & _within_reach(latitude, longitude, station)
    if near.sum() <= fixed.sum() / 2:
        where = (
            f"the flight is at {np.median(latitude[fixed]):.5f},{np.median(longitude[fixed]):.5f} "
            f"and the station at {station.latitude_deg:.5f},{station.longitude_deg:.5f}"
        )
        if _within_reach(longitude, latitude, station).sum() > fixed.sum() / 2:
            raise BadInput(f"latitude and longitude are swapped, here or in --station: {where}")
        raise BadInput(
            f"{where}, over {FARTHEST_M / 1000:g} km away; check --station and its signs"
        )
    usable = near & (height_m >= HEIGHTS_M[0]) & (height_m <= HEIGHTS_M[1])
    if usable.sum() <= near.sum() / 2:
        raise BadInput(
            f"its heights reach {np.abs(height_m[near]).max():g}, which cannot be metres above "
            "take-off; put the unit in the heading, as in height_mm"
        )
    if not usable.all():
        readings.notes.append(f"{(~usable).sum():,} rows have no usable position and are left out")
    offsets = np.full((len(usable), 3), np.nan)
    offsets[usable] = station.offsets(latitude[usable], longitude[usable], height_m[usable])
    return offsets


def _heard(readings: Readings, options: LogOptions) -> Floats:
    """The powers, with NaN for each of the ways in which loggers mark a lost packet."""
    power_db = readings.power_db.copy()
    power_db[(power_db < options.lost_below_db) | (power_db > STRONGEST_DB)] = np.nan
    levels, counts = np.unique(power_db[~np.isnan(power_db)], return_counts=True)
    if len(levels) < 3:
        return power_db
    marks = [0.0] if levels[-1] == 0 and levels[-2] < -20 else []
    if counts[0] >= max(10, 5 * counts[1:4].max()):
        marks.append(levels[0])
    for mark in marks:
        marked = power_db == mark
        readings.notes.append(f"{marked.sum():,} readings of exactly {mark:g} count as lost")
        power_db[marked] = np.nan
    return power_db


def read_log(path: Path, station: Station, options: LogOptions) -> Log:
    """Reads a CSV file or a ULog, which is known by its first bytes."""
    for role in options.columns.keys() - ROLES.keys():
        raise BadInput(f"--column {role}: {suggestion(role, ROLES)}")
    if options.rssi not in (None, "dbm", "sik"):
        raise BadInput(f"--rssi {options.rssi}: use dbm or sik")
    try:
        with path.open("rb") as file:
            is_ulog = file.read(len(ulog.MAGIC)) == ulog.MAGIC
        readings = (ulog.read_ulog if is_ulog else read_csv)(path, options)
        offsets, power_db = _offsets(readings, station), _heard(readings, options)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    course_deg = courses_deg(offsets, readings.order)
    return Log(
        path.name, offsets, power_db, course_deg, readings.heading, readings.rows, readings.notes
    )


def read_logs(paths: Sequence[Path], station: Station, options: LogOptions) -> list[Log]:
    """The logs of one fit, without the text of their rows."""
    if not 0 < len(paths) <= MOST_LOGS:
        raise BadInput(f"give 1 to {MOST_LOGS} logs, not {len(paths)}")
    logs: list[Log] = []
    for path in paths:
        log = replace(read_log(path, station, options), rows=[])
        for earlier in logs:
            if np.array_equal(log.power_db, earlier.power_db, equal_nan=True):
                raise BadInput(f"{path}: is the same flight as {earlier.name}; give it once")
        logs.append(log)
        if sum(len(each.power_db) for each in logs) > MOST_ROWS:
            raise BadInput(f"the logs have over {MOST_ROWS:,} rows together; thin them out")
    return logs
