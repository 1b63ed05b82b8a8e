"""The `channel` commands."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from uav_secure.cli import options as o
from uav_secure.cli.output import say
from uav_secure.cli.sites import parse_center
from uav_secure.core.errors import BadInput

Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="The heading of lat, lon, height or power."),
]
Ground = Annotated[
    float | None, Option(metavar="M", help="What the log's height reads on the ground at take-off.")
]
Rssi = Annotated[
    str | None, Option(metavar="dbm|sik", help="The power's scale. A ULog's is sik by default.")
]
LostBelow = Annotated[float, Option(metavar="DB", help="A weaker reading is a lost packet.")]


def _station(text: str) -> tuple[float, float, float]:
    found = re.fullmatch(r"(.+?)\s*[,; ]\s*(-?\d+(?:\.\d*)?)\s*m?", text.strip())
    try:
        if found:
            return *parse_center(found[1]), float(found[2])
    except BadInput:
        pass
    raise BadInput("--station: write latitude,longitude,height, as 35.72745,-78.69597,10")


def _hertz(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d*)?(?:e\+?\d\d?)?)\s*([kmg]?)(?:hz)?", text.strip().lower())
    if not found:
        raise BadInput("--frequency: write hertz, as 2.4e9, or a unit, as 915MHz")
    return float(found[1]) * {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[found[2]]


def _headings(columns: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in columns or ()]
    if not all(name for _, _, name in pairs):
        raise BadInput("--column: write a role and a heading, as power=RSRP")
    return {role.strip(): name.strip() for role, _, name in pairs}


def fit(
    logs: Annotated[
        list[Path], Argument(metavar="LOG...", help="CSV logs or PX4 ULogs, one for each flight.")
    ],
    station: Annotated[
        str,
        Option(metavar="LAT,LON,HEIGHT", help="The ground antenna; its height is above take-off."),
    ],
    frequency: Annotated[str, Option(metavar="HZ", help="Such as 2.4e9 or 915MHz.")],
    tx_power: Annotated[
        float | None, Option(metavar="DBM", help="What was sent, to turn powers into losses.")
    ] = None,
    columns: Columns = None,
    ground: Ground = None,
    rssi: Rssi = None,
    lost_below: LostBelow = -140.0,
    out: o.Out = None,
) -> None:
    """Learn a channel from logs of position and received power."""
    from uav_secure.api.channel import fit_channel

    fitted = fit_channel(
        logs,
        station=_station(station),
        frequency_hz=_hertz(frequency),
        tx_power_dbm=tx_power,
        columns=_headings(columns),
        ground_m=ground,
        rssi=rssi,
        lost_below_db=lost_below,
        out=out,
    )
    for line in fitted.findings + fitted.notes:
        say(line)
    say(f"Channel: {fitted.folder / 'channel.json'}")
    say(f"Plots: {fitted.page}")


def check(
    channel: Annotated[Path, Argument(metavar="DIR", help="What `channel fit` wrote.")],
    log: Annotated[Path, Argument(help="A flight that the fit has not seen.")],
    columns: Columns = None,
    ground: Ground = None,
    rssi: Rssi = None,
    lost_below: LostBelow = -140.0,
    out: o.Out = None,
) -> None:
    """Score a fitted channel on another flight."""
    from uav_secure.api.channel import check_channel

    checked = check_channel(
        channel,
        log,
        columns=_headings(columns),
        ground_m=ground,
        rssi=rssi,
        lost_below_db=lost_below,
        out=out,
    )
    for line in checked.findings + checked.notes:
        say(line)
    say(f"Rows: {checked.folder / 'check.csv'}")
    say(f"Plots: {checked.page}")


COMMANDS: dict[str, Callable[..., None]] = {"fit": fit, "check": check}
