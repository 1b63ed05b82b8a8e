"""The report's pictures of a fire that spreads."""

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from shapely.plotting import plot_polygon

from uav_secure.missions.drawing import legend, time_axes
from uav_secure.missions.measuring import Table
from uav_secure.missions.spec import Chart
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.views.perimeters import CAVEAT, Perimeter, truth_of
from uav_secure.missions.wildfire.world.truth import in_words


def draw_fronts(axes: Axes, found: list[Perimeter]) -> None:
    """The burnt ground, shaded by when it burnt, inside each fire's last zone."""
    end_s, last = max(one.time_s for one in found), {one.index: one for one in found}
    named = {found[0].time_s, found[len(found) // 2].time_s, end_s}
    for one in sorted(found, key=lambda one: -one.time_s):
        if one.burnt.area:
            colour = colormaps["inferno"](0.15 + 0.7 * one.time_s / end_s)
            label = f"Burnt by {one.time_s / 60:.0f} min" if one.time_s in named else None
            named.discard(one.time_s)
            style = {"facecolor": colour, "edgecolor": "#ffffff99", "linewidth": 0.4, "zorder": 2}
            plot_polygon(one.burnt, axes, add_points=False, label=label, **style)
    for number, one in enumerate(last.values()):
        x, y = shapely.get_coordinates(shapely.get_exterior_ring(one.keep_out)).T
        axes.plot(x, y, ":", color=COLOURS["fire"], label=None if number else "Last zone")


def growth(scenario: WildfireScenario, table: Table, found: list[Perimeter]) -> Chart:
    figure, axes = time_axes("ha", 2.2)
    places = [p for p in range(scenario.max_fires) if np.isfinite(table[f"fire{p}_area_ha"]).any()]
    area_ha = np.nansum([table[f"fire{place}_area_ha"] for place in places], axis=0)
    axes.fill_between(table["slot"], area_ha, color=COLOURS["fire"], alpha=0.6, label="burnt")
    axes.set_xlim(0, max(len(area_ha) - 1, 1))
    legend(axes)
    gap_m = np.nanmin([table[f"fire{place}_gap_m"] for place in places])
    truth = truth_of(scenario, table)
    return Chart(
        "Burnt area",
        f"The fire spread {in_words(truth.weather(0))}, at {truth.rate_factors[0]:.2f} times the "
        f"model's rate, with flames of up to {max(one.flame_m for one in found):.1f} m. The nearest "
        f"aircraft was {abs(gap_m):.0f} m {'inside' if gap_m < 0 else 'outside'} its keep-out zone. "
        f"{CAVEAT}",
        figure,
    )
