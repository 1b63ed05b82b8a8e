"""Reads a PX4 ULog: the telemetry radio's reports, placed by the fused position.

PX4 copies MAVLink's RADIO_STATUS into `radio_status` unscaled. `vehicle_global_position` and
`home_position` are in degrees and in metres above sea level. Timestamps are in microseconds.
"""

import contextlib
import io
import struct
from pathlib import Path

import numpy as np

from uav_secure.calibration.log import LogOptions, Readings, sik_dbm
from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput

MAGIC = b"ULog\x01\x125"
MOST_BYTES = 1_000_000_000
# A report is not placed between fixes that are further apart.
LONGEST_GAP_S = 2.0
# A silence of this many of the radio's usual periods is a lost link.
SILENT_PERIODS = 3
UNKNOWN = 255
FIELDS = {
    "radio_status": {"rssi", "remote_rssi"},
    "vehicle_global_position": {"lat", "lon", "alt"},
    "home_position": set(),
}


def _topics(path: Path) -> dict[str, dict[str, Floats]]:
    try:
        from pyulog import ULog
        from pyulog.exceptions import ULogException
    except ImportError:
        raise BadInput('reading a ULog needs pyulog; run: pip install ".[px4]"') from None
    if path.stat().st_size > MOST_BYTES:
        raise BadInput(f"is over {MOST_BYTES // 10**9} GB")
    try:
        with path.open("rb") as file, contextlib.redirect_stdout(io.StringIO()):
            found = ULog(file, list(FIELDS)).data_list
    except (ULogException, struct.error, ValueError, TypeError, LookupError) as error:
        raise BadInput(f"is a damaged ULog ({error})") from None
    topics = {topic.name: topic.data for topic in found if topic.multi_id == 0}
    for name, fields in FIELDS.items():
        if not fields <= topics.get(name, {}).keys():
            source = "a telemetry radio" if name == "radio_status" else "a position fix"
            raise BadInput(f"has no {name}, which PX4 logs only when it has {source}")
    return topics


def _silences(times_s: Floats, end_s: float) -> Floats:
    """The times at which reports were due and did not come, from the first report on."""
    period_s = max(float(np.median(np.diff(times_s))), 0.05) if len(times_s) > 1 else np.inf
    ends_s = np.append(times_s[1:], end_s)
    silent = (ends_s - times_s > SILENT_PERIODS * period_s) & (ends_s - times_s < 3600)
    gaps = zip(times_s[silent], ends_s[silent], strict=True)
    return np.concatenate(
        [[], *(np.arange(a + period_s, b - period_s / 2, period_s) for a, b in gaps)]
    )


def read_ulog(path: Path, options: LogOptions) -> Readings:
    """One row for each report of the radio, and for each that was due in a silence."""
    topics = _topics(path)
    radio, fixes = topics["radio_status"], topics["vehicle_global_position"]
    field = options.columns.get("power", "rssi")
    if field not in FIELDS["radio_status"]:
        raise BadInput(f"a ULog's power is rssi or remote_rssi, not '{field}'")
    known = radio[field] != UNKNOWN
    if not known.any():
        raise BadInput(f"its radio never reported a signal strength: {field} is always {UNKNOWN}")
    if options.rssi == "dbm":
        power_db = np.where(radio[field] > 0, radio[field].astype(np.int8), np.nan)
        notes = [f"{field} is taken as a signed byte in dBm"]
    else:
        power_db = sik_dbm(radio[field])
        notes = [f"{field} is taken on a SiK radio's scale: dBm = count / 1.9 − 127"]
    if (radio["remote_rssi"] % UNKNOWN).any():
        # Out of contact, a SiK radio zeroes the far end's figure and goes on repeating its own.
        power_db[radio["remote_rssi"] == 0] = np.nan

    valid = np.isfinite(fixes["lat"] + fixes["lon"] + fixes["alt"])
    for flag in fixes.keys() & {"lat_lon_valid", "alt_valid"}:
        valid &= fixes[flag] != 0
    if valid.sum() < 2:
        raise BadInput("has no valid position")
    fixes = {name: values[valid] for name, values in fixes.items()}
    fixes_s, reports_s = fixes["timestamp"] / 1e6, radio["timestamp"] / 1e6
    missed_s = _silences(reports_s, fixes_s[-1])
    times_s = np.concatenate([reports_s[known], missed_s])
    order = np.argsort(times_s, kind="stable")
    times_s = times_s[order]
    power_db = np.concatenate([power_db[known], np.full(len(missed_s), np.nan)])[order]
    if len(missed_s):
        notes.append(f"{len(missed_s):,} reports that never came count as lost")

    # The first home, since PX4 moves it when the aircraft lands elsewhere or the pilot says so.
    ground_m = topics.get("home_position", fixes)["alt"][0]
    ground_m = ground_m if options.ground_m is None else options.ground_m
    after = np.searchsorted(fixes_s, times_s).clip(1, len(fixes_s) - 1)
    between = fixes_s[after] - fixes_s[after - 1] <= LONGEST_GAP_S
    latitude, longitude, height_m = (
        np.where(between, np.interp(times_s, fixes_s, values, left=np.nan, right=np.nan), np.nan)
        for values in (fixes["lat"], np.unwrap(fixes["lon"], period=360), fixes["alt"] - ground_m)
    )
    table = np.column_stack([times_s, latitude, longitude, height_m, power_db])
    rows = [
        ["" if np.isnan(v) else f"{v:.{n}f}" for v, n in zip(row, (3, 7, 7, 2, 2), strict=True)]
        for row in table
    ]
    heading = ["time_s", "lat", "lon", "height_m", "power_db"]
    return Readings(
        latitude, longitude, height_m, power_db, heading, rows, notes, np.arange(len(rows))
    )
