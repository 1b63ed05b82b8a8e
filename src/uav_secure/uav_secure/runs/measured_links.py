"""links.csv, which a flight has if a radio was measured, and its chart in the report."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from uav_secure.core.errors import BadInput
from uav_secure.missions.spec import Chart

FILE = "links.csv"
COLUMNS = "slot", "vehicle", "measured_loss_db", "model_loss_db", "correction_db"
MOST_PANELS = 4


def append_links(folder: Path, slot: int, links: Mapping[str, Sequence[float]]) -> None:
    """A row for each vehicle, from its three figures in dB."""
    with (folder / FILE).open("a", newline="") as stream:
        writer = csv.writer(stream)
        if not stream.tell():
            writer.writerow(COLUMNS)
        writer.writerows([slot, name, *np.round(row, 2)] for name, row in links.items())


def measured_charts(folder: Path) -> list[Chart]:
    """The links that fell shortest, each beside the model. Empty if none was measured."""
    from matplotlib.figure import Figure

    from uav_secure.missions.drawing import BASELINE_COLOURS, OURS, legend

    file, rows = folder / FILE, dict[str, list[list[float]]]()
    if not file.exists():
        return []
    try:
        with file.open(newline="", encoding="utf-8-sig") as stream:
            for row in csv.DictReader(stream):
                cells = [float(row[key]) for key in COLUMNS if key != "vehicle"]
                rows.setdefault(row["vehicle"], []).append(cells)
    except (KeyError, TypeError, ValueError):
        raise BadInput(f"{file}: is not as the flight wrote it") from None
    links = {name: np.transpose(cells) for name, cells in rows.items()}
    excess_db = {name: np.mean(link[1] - link[2]) for name, link in links.items()}
    names = sorted(links, key=lambda name: -excess_db[name])
    if not (shown := names[:MOST_PANELS]):
        return []
    figure = Figure(figsize=(10, 1.2 + 1.6 * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for name, axes in zip(shown, panels, strict=True):
        slots, measured_db, model_db, correction_db = links[name]
        gaps = np.flatnonzero(np.diff(slots) > 1) + 1
        lines = np.insert([slots, model_db, model_db + correction_db], gaps, np.nan, axis=1)
        axes.plot(slots, measured_db, ".", color=OURS, markersize=4, label="measured")
        axes.plot(*lines[[0, 1]], color=BASELINE_COLOURS[0], linewidth=2.5, label="model")
        axes.plot(*lines[[0, 2]], color=OURS, linewidth=1.1, label="corrected")
        axes.set(ylabel=f"{name}'s loss, dB")
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set(xlabel="slot")
    legend(panels[0])
    means = ", ".join(f"{name} {excess_db[name]:+.1f} dB" for name in names)
    caption = (
        f"The policy acted on the corrected loss. Mean measured loss less the model's: {means}."
    )
    return [Chart("Measured links", caption, figure)]
