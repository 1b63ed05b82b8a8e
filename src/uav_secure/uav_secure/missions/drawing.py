"""Plot furniture that the missions' charts share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from uav_secure.core.arrays import Floats
from uav_secure.core.schema import Point
from uav_secure.scenario.base import OBSTACLE_CLEARANCE_M, Scenario
from uav_secure.sites import relief_map
from uav_secure.sites.ground import above_ground
from uav_secure.sites.meshes import plan_of
from uav_secure.sites.site import CROWN, Building, Site

MAP_COVERS = {"grass": "#e4efdc", "paving": "#f4f3ef", "water": "#cfe3f3", "soil": "#e9e2d3"}
BASELINE_COLOURS = ("#9aa0a6", "#b07aa1", "#59a14f", "#e15759", "#9c755f")
OURS = "#1f6fd0"
LABELLED_FROM_M, MOST_LABELS = 25.0, 15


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


def _plan(building: Building) -> Path:
    """With its courtyards as holes."""
    plan = plan_of(building)
    rings = (plan.exterior, *plan.interiors)
    return Path.make_compound_path(*(Path(np.array(ring.coords), closed=True) for ring in rings))


def height_chart(
    scenario: Scenario, table: Mapping[str, Floats], colours: Mapping[str, str]
) -> Figure:
    """Each vehicle's height above the ground. Those of one colour share an entry in the legend."""
    figure, axes = time_axes("m above the ground")
    for name, colour in colours.items():
        track = np.column_stack([table[f"{name}_{axis}"] for axis in "xyz"])
        first, *more = (other for other in colours if colours[other] == colour)
        label = (f"{first} to {more[-1]}" if more else first) if name == first else None
        heights_m = above_ground(scenario.place, track)[:, 2]
        axes.plot(heights_m, color=colour, linewidth=0.7 if more else 1.5, label=label)
    axes.axhline(scenario.ceiling_m, color="#d7263d", linewidth=1, linestyle="--", label="ceiling")
    axes.axhline(scenario.lowest_m, color="#555555", linewidth=1, linestyle=":", label="floor")
    axes.set_ylim(bottom=0)
    legend(axes)
    return figure


def _draw_terrain(axes: Axes, site: Site) -> None:
    if terrain := site.terrain:
        width, depth = terrain.size_m
        axes.imshow(relief_map.shaded(terrain), extent=(0, width, 0, depth), zorder=0)
        lines = relief_map.contours(terrain, site.origin.altitude_m if site.origin else 0.0)
        style = {"colors": relief_map.CONTOUR_COLOUR, "linewidths": 0.4, "alpha": 0.5}
        axes.add_collection(LineCollection(lines, rasterized=True, zorder=1.1, **style))


def _draw_ground(axes: Axes, site: Site, extent_m: Point) -> None:
    width, depth = extent_m
    _draw_terrain(axes, site)
    axes.set(xlim=(0, width), ylim=(0, depth), aspect="equal", xlabel="east, m", ylabel="north, m")
    axes.set_facecolor(MAP_COVERS[site.ground])
    covers = [MAP_COVERS[area.cover] for area in site.areas]
    areas = PolyCollection([area.outline for area in site.areas], facecolors=covers)
    areas.set_alpha(0.6 if site.terrain else None)
    axes.add_collection(areas)
    streets = [street.points for street in site.streets]
    widths = [min(street.width_m, 9) * 0.45 for street in site.streets]
    axes.add_collection(LineCollection(streets, colors="#dddcd8", linewidths=widths, zorder=1))
    trees = np.array(site.trees).reshape(-1, 3)
    size = 2 * CROWN * trees[:, 2]
    crowns = EllipseCollection(
        size, size, 0, units="xy", offsets=trees[:, :2], offset_transform=axes.transData
    )
    crowns.set(facecolor="#b3d1a4", rasterized=True)
    axes.add_collection(crowns)
    for rings, colour in ((site.fences.keep_in, "#1a9850"), (site.fences.keep_out, "#d7263d")):
        fences = PolyCollection(rings, facecolors="none", edgecolors=colour, linestyles="--")
        fences.set_zorder(3)
        axes.add_collection(fences)
    for x, y in site.rally_points:
        axes.plot(x, y, marker="$R$", color="#1d2330", markersize=9, zorder=3)
    if site.credit:
        paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.5}
        credit = axes.text(0.995, 0.005, site.credit, ha="right", va="bottom", size=7, bbox=paper)
        credit.set(transform=axes.transAxes, parse_math=False, zorder=9, clip_on=True)


def _draw_buildings(axes: Axes, buildings: Iterable[Building], **style: Any) -> PathCollection:
    plans = PathCollection([_plan(building) for building in buildings], rasterized=True, **style)
    axes.add_collection(plans)
    return plans


def _by_height(site: Site) -> list[Building]:
    return sorted(site.buildings, key=lambda building: building.height_m)


def _opacities(buildings: list[Building]) -> list[float] | None:
    """What lies under a wire or a rotor shows through it."""
    return [0.5 if building.thin else 1.0 for building in buildings] or None


def _label_tallest(axes: Axes, site: Site) -> None:
    """A mast is a speck on a map, so the tallest obstacles are named."""
    tall = [b for b in _by_height(site) if b.height_m >= LABELLED_FROM_M]
    for obstacle in [b for b in tall if b.kind not in ("building", "pylon")][-MOST_LABELS:]:
        spot = plan_of(obstacle).representative_point()
        text = f"{obstacle.kind}, {obstacle.height_m:.0f} m"
        label = axes.annotate(text, (spot.x, spot.y), (6, 6), textcoords="offset points", size=8)
        label.set(
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}, zorder=8
        )


def draw_site(axes: Axes, scenario: Scenario) -> None:
    """Buildings that reach up to where the mission flies are darker."""
    _draw_ground(axes, scenario.place, scenario.extent_m)
    buildings, under_m = _by_height(scenario.place), scenario.lowest_m - OBSTACLE_CLEARANCE_M
    shades = ["#aaa59c" if b.height_m > under_m + 1e-6 else "#cbc7c0" for b in buildings]
    _draw_buildings(axes, buildings, facecolors=shades, alpha=_opacities(buildings))


def draw_outlines(axes: Axes, site: Site) -> None:
    """Buildings, over a map that would hide them."""
    veil = {"facecolors": (0.6, 0.6, 0.6, 0.3), "edgecolors": "#444444", "linewidths": 0.5}
    _draw_buildings(axes, (b for b in site.buildings if not b.thin), zorder=3, **veil)


def site_preview(site: Site) -> Figure:
    figure = Figure(figsize=(10, 8.6))
    axes = figure.add_axes((0.07, 0.06, 0.78, 0.89))
    _draw_ground(axes, site, site.size_m)
    buildings = _by_height(site)
    rims = ["#d7263d" if building.guessed else "#444444" for building in buildings]
    plans = _draw_buildings(axes, buildings, linewidths=0, cmap="YlGnBu")
    plans.set_array([building.height_m for building in buildings])
    plans.set_alpha(_opacities(buildings))
    _draw_buildings(axes, buildings, facecolors="none", edgecolors=rims, linewidths=0.6)
    _label_tallest(axes, site)
    plans.set_clim(0, max(site.tallest_m, 10))
    keys = []
    if site.terrain:
        keys.append(f"contours are {relief_map.contour_step_m(site.terrain)} m apart")
    if buildings or not site.terrain:
        figure.colorbar(plans, figure.add_axes((0.88, 0.06, 0.025, 0.89)), label="height, m")
        keys.append("a red outline is a guessed height")
    axes.set_title(f"{site.name}: {'; '.join(keys)}", parse_math=False)
    return figure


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
