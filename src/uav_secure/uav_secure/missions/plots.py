"""The two kinds of figure that both papers use: curves with bands, and bars with intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from uav_secure.core.arrays import Floats
from uav_secure.core.intervals import half_width
from uav_secure.missions.drawing import legend, time_axes
from uav_secure.missions.reproduction import CONFIDENCE, over_seeds

COLOURS = ("#1f6fd0", "#e8590c", "#1a9850", "#7b3fb8", "#c99a06", "#d7263d", "#17a2b8")
DASHES = ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (9, 3)), (0, (1, 4)))
# A figure, and the rows of the table that holds its numbers.
Plot = tuple[Figure, list[dict[str, Any]]]


def bands(
    curves: Mapping[str, Floats],
    x_label: str,
    y_label: str,
    levels: Mapping[str, float] | None = None,
    xs: Mapping[str, Floats] | None = None,
) -> Plot:
    """Mean curves in bands of their interval over seeds.

    Args:
        curves: (seeds, points) values, by their label.
        x_label: Names the horizontal axis, and its column in the table.
        y_label: Names the vertical axis.
        levels: Values that are drawn as flat lines, by their label.
        xs: The (points,) abscissae of those curves that are not at 1, 2, and so on.
    """
    figure, axes = time_axes(y_label, 3.4)
    axes.set_position((0.07, 0.15, 0.7, 0.82))
    axes.set_xlabel(x_label)
    rows = []
    for (name, samples), colour in zip(curves.items(), COLOURS, strict=False):
        x = (xs or {}).get(name, np.arange(1, samples.shape[1] + 1))
        mean, spread = samples.mean(axis=0), half_width(samples, CONFIDENCE)
        axes.plot(x, mean, color=colour, linewidth=1.4, label=name)
        axes.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.16, linewidth=0)
        rows += [
            {"series": name, x_label: at, "mean": y, "low": y - half, "high": y + half}
            for at, y, half in zip(x, mean, spread, strict=True)
        ]
    for (name, level), dashes in zip((levels or {}).items(), DASHES, strict=False):
        axes.axhline(level, color="#444", linewidth=0.9, linestyle=dashes, label=name)
        rows.append({"series": name, "mean": level})
    legend(axes)
    return figure, rows


def bars(values: Mapping[str, Floats], label: str) -> Plot:
    """A bar with its interval for each of the (seeds,) `values`, on an axis named `label`."""
    height = 0.8 + 0.28 * len(values)
    figure = Figure(figsize=(10, height))
    axes = figure.add_axes((0.27, 0.55 / height, 0.7, 1 - 0.65 / height))
    estimates = [over_seeds(samples) for samples in values.values()]
    means, spreads = [e.mean for e in estimates], np.nan_to_num([e.half_width for e in estimates])
    colours = [COLOURS[0] if len(samples) > 1 else "#9aa0a6" for samples in values.values()]
    drawn = axes.barh(list(values), means, 0.65, xerr=spreads, color=colours, capsize=3)
    axes.bar_label(drawn, [f"{mean:.2f}" for mean in means], padding=4, fontsize=9)
    axes.set(xlabel=label, xmargin=0.08)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    rows = [
        {
            "series": name,
            "mean": e.mean,
            "low": e.mean - e.half_width,
            "high": e.mean + e.half_width,
        }
        for name, e in zip(values, estimates, strict=True)
    ]
    return figure, rows
