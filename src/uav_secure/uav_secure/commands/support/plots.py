"""The plots of `compare` and `sweep`, and their files."""

import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from uav_secure.core.arrays import Floats
from uav_secure.core.files import write_whole
from uav_secure.core.intervals import Estimate
from uav_secure.missions.drawing import legend, time_axes
from uav_secure.missions.spec import Mission

LONGEST_NAME = 40
# More curves or rows than these cannot be told apart.
MOST_CURVES, MOST_ROWS = 20, 60
# Values that span this ratio get a logarithmic axis.
LOGARITHMIC_FROM = 100
MARKERS = "osD^v"
# One value of each varied key, and its score, which is None if every trial failed.
Points = Sequence[tuple[Mapping[str, str], Estimate | None]]


def save_plot(figure: Figure, folder: Path, name: str) -> None:
    """Writes `name.pdf` and `name.png`."""
    for kind, metadata in (("pdf", {"CreationDate": None}), ("png", None)):
        stream = io.BytesIO()
        # Journals refuse the default Type 3 fonts.
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            figure.savefig(stream, format=kind, dpi=150, metadata=metadata, bbox_inches="tight")
        write_whole(folder / f"{name}.{kind}", stream.getvalue())


def score_label(mission: Mission[Any]) -> str:
    """The name of an axis of mean scores."""
    return ", ".join(filter(None, [f"mean {mission.metric}", mission.unit]))


def _plain(name: str) -> str:
    """A leading space and escaped dollars keep any name from being hidden or typeset."""
    short = name if len(name) <= LONGEST_NAME else "…" + name[-LONGEST_NAME:]
    return " " + short.replace("$", r"\$")


def distributions(label: str, scores: Mapping[str, Floats]) -> Figure:
    """The empirical distribution of each policy's (episodes,) scores."""
    figure, axes = time_axes("share of episodes", 3.6)
    axes.set_position((0.07, 0.14, 0.63, 0.83))
    for name, values in scores.items():
        axes.ecdf(values, label=_plain(name))
    axes.set(xlabel=label, xmargin=0.03)
    legend(axes)
    return figure


def means(label: str, rows: Sequence[tuple[str, Estimate]]) -> Figure:
    """A row for each name, with its mean and its interval."""
    height = 0.9 + 0.3 * len(rows)
    figure = Figure(figsize=(10, height))
    axes = figure.add_axes((0.3, 0.55 / height, 0.66, 1 - 0.65 / height))
    for row, (_, score) in enumerate(rows):
        spread = np.nan_to_num(score.half_width)
        axes.errorbar(score.mean, row, xerr=spread, fmt="o", color="C0", capsize=3)
        at, beside = (score.mean + spread, row), (7, 0)
        axes.annotate(f"{score.mean:.3f}", at, beside, textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [_plain(name) for name, _ in rows])
    axes.set(xlabel=label, xmargin=0.12, ylim=(len(rows) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", color="#e6e6e6", linewidth=0.6)
    return figure


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _named(values: Mapping[str, str]) -> str:
    alone = len(values) == 1 and not math.isfinite(_number(*values.values()))
    return ", ".join(text if alone else f"{key}={text}" for key, text in values.items())


def swept(label: str, points: Points) -> Figure:
    """Curves over the numeric key that has most values; with no such key, a row for each point."""
    taken = {key: {values[key] for values, _ in points} for key in points[0][0]}
    numeric = [
        key
        for key, texts in taken.items()
        if len(texts) > 1 and all(math.isfinite(_number(text)) for text in texts)
    ]
    across = max(numeric, key=lambda key: len(taken[key]), default=None)
    if across and len(points) <= MOST_CURVES * len(taken[across]):
        return _curves(label, points, across)
    rows = [(_named(values) or "all seeds", score) for values, score in points if score]
    if len(rows) > MOST_ROWS:
        label += f", the best {MOST_ROWS} of {len(rows):,}"
        rows = sorted(rows, key=lambda row: -row[1].mean)[:MOST_ROWS]
    return means(label, rows)


def _curves(label: str, points: Points, across: str) -> Figure:
    curves = defaultdict(list)
    for values, score in points:
        others = tuple((key, text) for key, text in values.items() if key != across)
        figures = (score.mean, score.half_width) if score else (math.nan, math.nan)
        curves[others].append((float(values[across]), *figures))
    figure, axes = time_axes(label, 4.0)
    for index, (others, rows) in enumerate(curves.items()):
        x, mean, spread = np.array(sorted(rows)).T
        style = MARKERS[index % len(MARKERS)] + ("-" if index < 10 else "--")
        name = _plain(_named(dict(others)))
        axes.errorbar(x, mean, np.nan_to_num(spread), fmt=style, capsize=3, label=name)
    wide = x[0] > 0 and x[-1] >= LOGARITHMIC_FROM * x[0]
    axes.set(xlabel=_plain(across), xscale="log" if wide else "linear", xmargin=0.03)
    if len(curves) > 1:
        legend(axes)
    return figure
