"""The report's charts of a secrecy episode."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from uav_secure.core.arrays import Floats
from uav_secure.missions.drawing import draw_site, draw_track, legend, score_chart, time_axes
from uav_secure.missions.measuring import Table
from uav_secure.missions.secrecy.keys import COLOURS, colour_of
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.spec import Chart

CLOSE_UP_M = 70


def _label(uav: str) -> str:
    """The jammers have one colour, and so one entry in a legend."""
    return "" if uav[-1].isdigit() else uav.title()


def trajectory_map(scenario: SecrecyScenario, table: Table) -> Figure:
    """Everyone's track over the whole area, and again round Bob."""
    figure = Figure(figsize=(10, 4.4))
    whole, close = (figure.add_axes((left, 0.11, 0.37, 0.86)) for left in (0.06, 0.5))
    eves = [c[:-2] for c in table if c.startswith("eve") and c.endswith("_x")]
    bobs = np.unique(np.column_stack([table["bob_x"], table["bob_y"]]), axis=0)
    x, y = bobs.mean(axis=0)
    for axes in (whole, close):
        draw_site(axes, scenario)
        for name in scenario.vehicle_names:
            draw_track(axes, table, name, colour_of(name), _label(name))
        for name in eves:
            draw_track(axes, table, name, COLOURS["eve"], "Eves" if name == "eve0" else "", 1.1)
        axes.plot(*bobs.T, "*", color=COLOURS["bob"], markersize=13, label="Bob", zorder=3)
    close.set(
        xlim=(x - CLOSE_UP_M, x + CLOSE_UP_M), ylim=(y - CLOSE_UP_M, y + CLOSE_UP_M), ylabel=""
    )
    legend(close)
    return figure


def charts(
    scenario: SecrecyScenario, table: Table, baselines: Mapping[str, Floats]
) -> Iterator[Chart]:
    """From one episode's (slots,) columns, and each baseline's secrecy in that episode."""
    yield Chart(
        "Trajectories",
        "The whole area, and round Bob. A track runs from a hollow dot to a filled one.",
        trajectory_map(scenario, table),
    )
    yield Chart(
        "Secrecy rate",
        "Baselines are simulated on the same episode.",
        score_chart("bit/s/Hz", table["secrecy"], baselines),
    )
    if "secret_rate" in table:
        figure, axes = time_axes("bit/s/Hz")
        slots, secrecy, rate = table["slot"], table["secrecy"], table["secret_rate"]
        axes.plot(slots, secrecy, color=COLOURS["alice"], label="True secrecy")
        axes.step(slots, rate, where="mid", color=COLOURS["bob"], label="Sent as secret")
        leaks = np.where(secrecy < rate, rate, np.nan)
        axes.plot(slots, leaks, ".", color=COLOURS["eve"], label="Leaked")
        legend(axes)
        yield Chart("Code rate", "A slot leaks if its true secrecy is less than the rate.", figure)

    figure, axes = time_axes("dBm")
    for name in scenario.vehicle_names:
        axes.step(table["slot"], table[f"{name}_dbm"], color=colour_of(name), label=_label(name))
    legend(axes)
    yield Chart("Transmit power", "A gap is a silent radio.", figure)

    figure, axes = time_axes("m")
    for name in scenario.vehicle_names:
        offsets = (table[f"{name}_{axis}"] - table[f"bob_{axis}"] for axis in "xy")
        axes.plot(np.hypot(*offsets), color=colour_of(name), label=_label(name))
    legend(axes)
    yield Chart("Distance from Bob", "Over the ground, from the Bob who is served.", figure)

    # On terrain, every report has such a chart.
    if any(uav.height_range_m for uav in scenario.uavs) and not scenario.place.terrain:
        figure, axes = time_axes("m")
        for name in scenario.vehicle_names:
            axes.plot(table[f"{name}_z"], color=colour_of(name), label=_label(name))
        legend(axes)
        yield Chart("Height", "Above the ground.", figure)
