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
    """Fits a channel to CSV logs or PX4 ULogs, each of one flight.

    `station` is the antenna's latitude and longitude in degrees, and its height above take-off in
    metres. `columns` gives the headings of `lat`, `lon`, `height` or `power`. `ground_m` is what
    the height column reads at take-off, and `rssi` is the power's scale: `dbm` or `sik`.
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
    """Scores a channel file, or the folder that holds it, on a log that is read as for a fit."""
    from uav_secure.calibration.log import LogOptions
    from uav_secure.commands.channel import check_log

    options = LogOptions(columns or {}, ground_m, rssi, lost_below_db)
    return check_log(Path(channel), Path(log).expanduser(), options, out)
