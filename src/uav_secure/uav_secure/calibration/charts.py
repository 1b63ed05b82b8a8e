"""The plots of a fit and of a check."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from uav_secure.calibration.checking import predict
from uav_secure.calibration.log import Log
from uav_secure.core.arrays import Floats
from uav_secure.missions.drawing import OURS, legend, time_axes
from uav_secure.missions.spec import Chart
from uav_secure.radio.measured import (
    MeasuredChannel,
    Table,
    direction_deg,
    distance_db,
    stretched_elevation,
)

MOST_DOTS = 8000
LOST = "#d7263d"
DOTS: dict[str, Any] = {"s": 3, "linewidths": 0, "rasterized": True, "color": "#8a909a"}


def _sample(logs: Sequence[Log]) -> tuple[Floats, ...]:
    columns = list(map(np.concatenate, zip(*(log.placed() for log in logs), strict=True)))
    step = 1 + len(columns[0]) // MOST_DOTS
    return tuple(column[::step] for column in columns)


def _mark_lost(axes: Axes, where: Floats) -> None:
    if len(where):
        style: dict[str, Any] = {
            "transform": axes.get_xaxis_transform(),
            "rasterized": True,
            "alpha": 0.4,
        }
        axes.plot(where, np.full(len(where), 0.02), "|", color=LOST, label="lost", **style)


def _ground_axes(axes: Axes) -> None:
    axes.plot(0, 0, "^", color="black", markeredgecolor="white", markersize=10)
    axes.set(aspect="equal", xlabel="east of the station, m", ylabel="north, m")


def by_distance(channel: MeasuredChannel, logs: Sequence[Log]) -> Chart:
    """Readings and the log-distance line."""
    offsets, power_db, _ = _sample(logs)
    distances_m = 10 ** (distance_db(offsets) / 10)
    figure, axes = time_axes("received power, dB", 3.6)
    axes.scatter(distances_m, power_db, label="logged", **DOTS)
    ends = [distances_m.argmin(), distances_m.argmax()]
    line_db = channel.elsewhere.power_db(offsets[ends])
    axes.plot(distances_m[ends], line_db, color=OURS, label="distance alone")
    _mark_lost(axes, distances_m[np.isnan(power_db)])
    axes.set(xscale="log", xlabel="distance from the station, m")
    axes.xaxis.set_major_formatter(LogFormatter())
    axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    legend(axes)
    caption = f"Distance alone gives a path-loss exponent of {channel.elsewhere.exponent:.2f}."
    return Chart("Distance", caption, figure)


def by_direction(channel: MeasuredChannel, logs: Sequence[Log]) -> Chart:
    """What distance leaves, against bearing and elevation."""
    offsets, power_db, _ = _sample(logs)
    left_db, pattern_db = power_db - channel.trend.power_db(offsets), channel.pattern_db(offsets)
    bearing, elevation = direction_deg(offsets)
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    angles = {"bearing from the station, °": bearing % 360, "elevation, °": elevation}
    for axes, (label, angle) in zip(panels, angles.items(), strict=True):
        axes.scatter(angle, left_db, **DOTS)
        axes.scatter(angle, pattern_db, **(DOTS | {"color": OURS}))
        axes.set(xlabel=label)
    panels[0].set(ylabel="gain, dB")
    caption = "Grey is what distance leaves of each reading, and blue is the fitted pattern there."
    return Chart("The station's antenna", caption, figure)


def by_aspect(antenna: Table, logs: Sequence[Log]) -> Chart:
    """The aircraft's antenna, at three of the elevations flown."""
    relative_deg = np.linspace(-180, 180, 73)
    figure, axes = time_axes("gain, dB")
    for elevation in np.quantile(direction_deg(_sample(logs)[0])[1], [0.1, 0.5, 0.9]):
        gain_db = antenna.at(relative_deg, stretched_elevation(np.full(73, elevation)))
        axes.plot(relative_deg, gain_db, label=f"{elevation:.0f}° up")
    axes.set(xlabel="the station is")
    axes.set_xticks(
        range(-180, 181, 90), ["behind", "to the left", "ahead", "to the right", "behind"]
    )
    legend(axes)
    caption = "Its gain by where the station lies from the aircraft's course."
    return Chart("The aircraft's antenna", caption, figure)


def maps(channel: MeasuredChannel, logs: Sequence[Log]) -> Chart:
    """The mean, the map and the spread, at the median height flown."""
    offsets = _sample(logs)[0]
    up_m = float(np.median(offsets[:, 2]))
    east, north = map(np.linspace, channel.spread.first[:2], channel.spread.last[:2], (120, 120))
    grid = np.stack(np.broadcast_arrays(east, north[:, None], up_m), axis=-1)
    mean_db, spread_db = channel.received(grid)
    layers: list[tuple[str, Floats, dict[str, Any]]] = [
        ("mean power, dB", mean_db, {"cmap": "viridis"})
    ]
    if channel.map:
        map_db = channel.map_db(grid)
        most = np.abs(map_db).max()
        layers.append(("the map's part, dB", map_db, {"cmap": "RdBu", "vmin": -most, "vmax": most}))
    layers.append(("spread, dB", spread_db, {"cmap": "YlOrBr"}))
    figure = Figure(figsize=(10, 5), layout="constrained")
    for axes, (label, values, style) in zip(figure.subplots(1, len(layers)), layers, strict=True):
        mesh = axes.pcolormesh(east, north, values, rasterized=True, **style)
        axes.scatter(offsets[:, 0], offsets[:, 1], **(DOTS | {"color": "black", "s": 0.3}))
        figure.colorbar(mesh, location="top", label=label, shrink=0.9)
        _ground_axes(axes)
        axes.set(xlim=east[[0, -1]], ylim=north[[0, -1]])
        axes.label_outer()
    caption = (
        f"At {up_m + channel.station.height_m:.0f} m above take-off, with the tracks in black. The "
        "triangle is the station. The spread is the standard deviation of one reading."
    )
    return Chart("The channel from above", caption, figure)


def along_flight(channel: MeasuredChannel, log: Log) -> Chart:
    """Readings and their predictions, row by row."""
    rows = np.arange(0, len(log.power_db), 1 + len(log.power_db) // MOST_DOTS)
    mean_db, low_db, high_db = predict(channel, log)[rows].T
    figure, axes = time_axes("received power, dB", 3.2)
    band: dict[str, Any] = {"color": OURS, "alpha": 0.2, "linewidth": 0, "rasterized": True}
    axes.fill_between(rows, low_db, high_db, label="90% interval", **band)
    axes.scatter(rows, log.power_db[rows], label="logged", **DOTS)
    axes.plot(rows, mean_db, color=OURS, linewidth=1.2, label="predicted", rasterized=True)
    _mark_lost(axes, rows[np.isnan(log.power_db[rows]) & ~np.isnan(mean_db)])
    axes.set(xlabel="row")
    legend(axes)
    return Chart(f"Along {log.name}", "Each reading beside the channel's prediction.", figure)


def errors_from_above(channel: MeasuredChannel, log: Log) -> Chart:
    """Where a flight was stronger or weaker than predicted."""
    offsets, power_db, course_deg = _sample([log])
    figure = Figure(figsize=(10, 5.5), layout="compressed")
    axes = figure.subplots()
    colours: dict[str, Any] = {
        "cmap": "coolwarm_r",
        "vmin": -15,
        "vmax": 15,
        "s": 9,
        "rasterized": True,
    }
    dots = axes.scatter(
        offsets[:, 0],
        offsets[:, 1],
        c=power_db - channel.received(offsets, course_deg)[0],
        **colours,
    )
    figure.colorbar(dots, label="logged less predicted, dB", extend="both")
    _ground_axes(axes)
    caption = "Red is weaker than predicted. The triangle is the station."
    return Chart("Errors from above", caption, figure)
