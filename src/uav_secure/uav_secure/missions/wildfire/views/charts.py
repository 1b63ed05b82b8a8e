"""The report's charts of a wildfire episode."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from uav_secure.core.arrays import Floats
from uav_secure.missions.drawing import OURS, draw_site, draw_track, legend, score_chart, time_axes
from uav_secure.missions.measuring import Table
from uav_secure.missions.spec import Chart
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.qoe import FRAME_S
from uav_secure.missions.wildfire.regions import Shape, box
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.views.fronts import draw_fronts, growth
from uav_secure.missions.wildfire.views.perimeters import Perimeter, perimeters

STATES = {"waiting for UEs": "#d7263d", "on the way": "#f2b134", "streamed": "#1a9850"}
MOST_FIRES_NAMED = 12
# The greatest width and height of a fire's label, as shares of the map's longer side.
LABEL_SIZE = np.array([0.2, 0.028])


@dataclass(frozen=True)
class Burn:
    """One fire's life. `states` indexes STATES for each of its `slots`."""

    number: int
    top: Floats
    slots: Floats
    states: Floats
    spreads: bool
    """If so, `top` is where its head first was."""


def by_ue(table: Table, quantity: str) -> Floats:
    """(UEs, ...) cells, NaN unless the UE streams."""
    return np.array(
        [v for name, v in table.items() if name.startswith("ue") and name.endswith(f"_{quantity}")]
    )


def mean_over_ues(table: Table, quantity: str) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # A slot with no stream has no mean.
        return np.nanmean(by_ue(table, quantity), axis=0)


def burns(scenario: WildfireScenario, table: Table) -> list[Burn]:
    found, watching = [], by_ue(table, "fire")
    for place in range(scenario.max_fires):
        ids, streamed = table[f"fire{place}_id"], (watching == place).any(axis=0)
        states = np.where(streamed, 2, table[f"fire{place}_crew"] > 0)
        for number in np.unique(ids[~np.isnan(ids)]):
            slots = np.flatnonzero(ids == number)
            top = np.array(
                [table[f"fire{place}_{part}"][slots[0]] for part in ("x", "y", "height_m")]
            )
            spreads = np.isfinite(table.get(f"fire{place}_area_ha", np.nan * ids)[slots[0]])
            found.append(Burn(int(number), top, slots, states[slots], spreads))
    return sorted(found, key=lambda burn: burn.number)


def _label_fires(axes: Axes, fires: list[Burn], side_m: float) -> None:
    """Each at its fire's centre, or as many lines under that as it takes to be clear of the others."""
    size_m, taken = side_m * LABEL_SIZE, np.empty((0, 2))
    paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1.5}
    for burn in fires:
        at = burn.top[:2].copy()
        while (abs(taken - at) < size_m).all(axis=1).any():
            at[1] -= size_m[1] / 2
        taken = np.vstack([taken, at])
        text = f"fire {burn.number}: slots {burn.slots[0]}–{burn.slots[-1]}"
        axes.text(at[0], at[1], text, ha="center", va="center", size=8, zorder=6, bbox=paper)


def _map(
    scenario: WildfireScenario, table: Table, fires: list[Burn], fronts: list[Perimeter]
) -> Figure:
    figure = Figure(figsize=(10, 7))
    axes = figure.add_axes((0.08, 0.08, 0.75, 0.9))
    draw_site(axes, scenario)
    if fronts:
        draw_fronts(axes, fronts)
    fires = [burn for burn in fires if not burn.spreads]
    for burn in fires:
        centre, label = tuple(burn.top[:2]), "Fires" if burn is fires[0] else None
        axes.add_patch(
            Circle(centre, scenario.fire_radius_m, color=COLOURS["fire"], alpha=0.3, label=label)
        )
        axes.add_patch(
            Circle(centre, scenario.zone_m, fill=False, color=COLOURS["fire"], linestyle=":")
        )
        for post in range(scenario.crew):
            x, y, half_x, half_y, _ = box(Shape.of(scenario), burn.top[None, None], 0, post)
            corner = x - half_x, y - half_y
            axes.add_patch(
                Rectangle(corner, 2 * half_x, 2 * half_y, fill=False, color="#555", linewidth=0.5)
            )
    _label_fires(axes, fires, max(scenario.extent_m))
    for ue in range(scenario.ue_count):
        draw_track(axes, table, f"ue{ue}", COLOURS["ue"], "" if ue else "UEs", 0.6)
    draw_track(axes, table, "bs", COLOURS["bs"], "BS", 2.2)
    legend(axes)
    return figure


def _requests(scenario: WildfireScenario, table: Table, fires: list[Burn]) -> Chart:
    figure, axes = time_axes("fire")
    for state, (label, colour) in enumerate(STATES.items()):
        cells = [(slot, burn.number) for burn in fires for slot in burn.slots[burn.states == state]]
        if cells:
            slots, numbers = np.transpose(cells)
            axes.barh(
                numbers, 1.02, 0.6, slots, color=colour, label=label, linewidth=0, rasterized=True
            )
    axes.set_xlim(0, len(table["slot"]))
    axes.locator_params("y", integer=True)
    if fires:
        legend(axes)
    waits = [(burn.number, (burn.states == 0).sum() * scenario.slot_s) for burn in fires]
    named = [
        f"Fire {number} waited {wait_s:g} s for free UEs." for number, wait_s in waits if wait_s
    ]
    unwatched_s = table["unwatched_fires"].sum() * scenario.slot_s
    waited = " ".join(named[:MOST_FIRES_NAMED]) or "No fire waited for free UEs."
    return Chart(
        "Fire requests",
        f"{waited} Unwatched fire-seconds, travel included: {unwatched_s:g}.",
        figure,
    )


def _curve(label: str, values: Floats, limit: float | None = None) -> Figure:
    figure, axes = time_axes(label, 2.2)
    axes.step(np.arange(len(values)), values, where="mid", color=OURS)
    axes.set_xlim(0, max(len(values) - 1, 1))
    if limit:
        axes.axhline(limit, color="#d7263d", linewidth=1, linestyle="--", label="deadline")
        legend(axes)
    return figure


def charts(
    scenario: WildfireScenario, table: Table, baselines: Mapping[str, Floats]
) -> Iterator[Chart]:
    """From one episode's (slots,) columns, and each baseline's QoE in that episode."""
    fires, fronts = burns(scenario, table), list(perimeters(scenario, table))
    yield Chart(
        "Map",
        "Every fire of the episode, with its safety zone and, if it stays put, its regions. "
        "A track runs from a hollow dot to a filled one.",
        _map(scenario, table, fires, fronts),
    )
    if fronts:
        yield growth(scenario, table, fronts)
    yield Chart(
        "QoE",
        "Baselines are simulated on the same episode.",
        score_chart("QoE", table["qoe"], baselines),
    )
    yield _requests(scenario, table, fires)
    yield Chart("Power", "The mean over streaming UEs.", _curve("dBm", mean_over_ues(table, "dbm")))
    yield Chart(
        "Resolution",
        "The mean bitrate of streaming UEs. The shipped ladder runs from 144p at 80 kb/s through "
        "240p at 300, 360p at 700, 480p at 1,000 and 720p at 2,000 to 1080p at 3,000.",
        _curve("kb/s", mean_over_ues(table, "bitrate_bps") / 1e3),
    )
    late = table["late_fires"].sum() / max(sum((burn.states == 2).sum() for burn in fires), 1)
    yield Chart(
        "Latency",
        f"The time to send the slowest UE's frame. {late:.1%} of the fires' frames were late.",
        _curve("ms", table["frame_time_s"] * 1e3, FRAME_S * 1e3),
    )
    yield Chart(
        "Smoothness",
        "The change in quality from the slot before; 0 is smooth.",
        _curve("change", table["variation"]),
    )
    outage = table["outage_ues"].sum() / max(table["streaming_ues"].sum(), 1)
    figure, axes = time_axes("UEs", 2.2)
    axes.fill_between(
        table["slot"], table["streaming_ues"], step="mid", color="#cfdff5", label="streaming"
    )
    axes.fill_between(
        table["slot"], table["outage_ues"], step="mid", color="#d7263d", label="in outage"
    )
    legend(axes)
    yield Chart(
        "Outage",
        f"A UE's rate was below its bitrate in {outage:.1%} of its streaming slots.",
        figure,
    )
