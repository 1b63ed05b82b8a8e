"""Fitting a channel to flight logs, and checking it on another flight."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from uav_secure.api.common import PathLike
from uav_secure.core.errors import BadInput

if TYPE_CHECKING:
    from uav_secure.commands.channel import Checked, Fitted


def fit_channel(
    logs: PathLike | Sequence[PathLike],
    *,
    station: tuple[float, float, float],
    frequency_hz: float,
    tx_power_dbm: float | None = None,
    columns: Mapping[str, str] | None = None,
    ground_m: float | None = None,
    rssi: str | None = None,
    lost_below_db: float = -140.0,
    out: PathLike | None = None,
) -> "Fitted":
    """Fits a channel to logs of position and received power.

    Args:
        logs: CSV logs or PX4 ULogs, one for each flight.
        station: The ground antenna's latitude and longitude in degrees (WGS 84), and its height in
            metres above the take-off point.
        frequency_hz: The carrier frequency.
        tx_power_dbm: The power that was sent. Without it, the strongest places are taken to have
            the loss of free space.
        columns: The log's headings for any of the roles `lat`, `lon`, `height` and `power`.
        ground_m: What the log's height reads on the ground at take-off.
        rssi: The scale of the power column: `dbm`, or `sik` for a SiK radio's counts.
        lost_below_db: A weaker reading counts as a lost packet.
        out: A new or empty folder to write. By default one is made under `runs/`.
    """
    latitude, longitude, height_m = station
    if not (abs(latitude) <= 85 and abs(longitude) <= 180):
        hint = "; they seem to be swapped" if abs(longitude) <= 85 < abs(latitude) <= 180 else ""
        raise BadInput(f"--station: the latitude is within ±85 and the longitude ±180{hint}")
    if not -500 <= height_m <= 5000:
        raise BadInput("--station: the height is in metres above take-off, from -500 to 5000")
    from uav_secure.calibration.log import LogOptions
    from uav_secure.commands.channel import fit_logs
    from uav_secure.radio.measured import Station

    paths = [logs] if isinstance(logs, str | Path) else logs
    return fit_logs(
        [Path(path).expanduser() for path in paths],
        Station(latitude_deg=latitude, longitude_deg=longitude, height_m=height_m),
        frequency_hz,
        tx_power_dbm,
        LogOptions(columns or {}, ground_m, rssi, lost_below_db),
        out,
    )


def check_channel(
    channel: PathLike,
    log: PathLike,
    *,
    columns: Mapping[str, str] | None = None,
    ground_m: float | None = None,
    rssi: str | None = None,
    lost_below_db: float = -140.0,
    out: PathLike | None = None,
) -> "Checked":
    """Scores a fitted channel on a flight that the fit has not seen.

    Args:
        channel: The folder that `fit_channel` wrote, or its `channel.json`.
        log: A CSV log or a PX4 ULog.
        columns: The log's headings for any of the roles `lat`, `lon`, `height` and `power`.
        ground_m: What the log's height reads on the ground at take-off.
        rssi: The scale of the power column: `dbm`, or `sik` for a SiK radio's counts.
        lost_below_db: A weaker reading counts as a lost packet.
        out: A new or empty folder to write. By default one is made under `runs/`.
    """
    from uav_secure.calibration.log import LogOptions
    from uav_secure.commands.channel import check_log

    options = LogOptions(columns or {}, ground_m, rssi, lost_below_db)
    return check_log(Path(channel), Path(log).expanduser(), options, out)
