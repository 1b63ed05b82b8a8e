"""Plot furniture that the missions' charts share."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure

from uav_secure.arrays import Floats
from uav_secure.scenario.base import Scenario
from uav_secure.sites.site import CROWN

MAP_COVERS = {"grass": "#e4efdc", "paving": "#f4f3ef", "water": "#cfe3f3", "soil": "#e9e2d3"}
BASELINE_COLOURS = ("#9aa0a6", "#b07aa1", "#59a14f", "#e15759")
OURS = "#1f6fd0"


def time_axes(label: str, height: float = 2.7) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(10, height))
    axes = figure.add_axes((0.07, 0.5 / height, 0.78, 1 - 0.6 / height))
    axes.set(xlabel="slot", ylabel=label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.margins(x=0)
    return figure, axes


def legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)


def score_chart(label: str, scores: Floats, baselines: Mapping[str, Floats]) -> Figure:
    figure, axes = time_axes(label, 3.2)
    axes.plot(scores, color=OURS, linewidth=1.8, label="this run", zorder=3)
    for (name, curve), colour in zip(baselines.items(), BASELINE_COLOURS, strict=False):
        axes.plot(curve, color=colour, linewidth=1, label=name)
    legend(axes)
    return figure


def draw_site(axes: Axes, scenario: Scenario) -> None:
    site, (width, depth) = scenario.place, scenario.extent_m
    axes.set(xlim=(0, width), ylim=(0, depth), aspect="equal", xlabel="east, m", ylabel="north, m")
    axes.set_facecolor(MAP_COVERS[site.ground])
    covers = [MAP_COVERS[area.cover] for area in site.areas]
    axes.add_collection(PolyCollection([area.outline for area in site.areas], facecolors=covers))
    streets = [street.points for street in site.streets]
    axes.add_collection(LineCollection(streets, colors="#dddcd8", linewidths=4, zorder=1))
    footprints = [building.footprint for building in site.buildings]
    axes.add_collection(PolyCollection(footprints, facecolors="#cbc7c0", rasterized=True))
    trees = np.array(site.trees).reshape(-1, 3)
    size = 2 * CROWN * trees[:, 2]
    crowns = EllipseCollection(
        size, size, 0, units="xy", offsets=trees[:, :2], offset_transform=axes.transData
    )
    crowns.set(facecolor="#b3d1a4", rasterized=True)
    axes.add_collection(crowns)


def draw_track(
    axes: Axes,
    table: Mapping[str, Floats],
    name: str,
    colour: str,
    label: str = "",
    width: float = 1.6,
) -> None:
    """A line from a hollow start to a filled end."""
    x, y = table[f"{name}_x"], table[f"{name}_y"]
    axes.plot(x, y, color=colour, linewidth=width, label=label or None, zorder=4)
    axes.plot(
        x[0], y[0], "o", color=colour, markerfacecolor="white", markersize=3 * width + 1, zorder=5
    )
    axes.plot(x[-1], y[-1], "o", color=colour, markersize=3 * width + 1, zorder=5)
