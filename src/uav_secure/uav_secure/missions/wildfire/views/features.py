"""What a crew's maps show of a wildfire episode: its fires, and the zones round them."""

import math
from collections.abc import Iterator

import shapely

from uav_secure.missions.measuring import Table
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.views.charts import burns
from uav_secure.missions.wildfire.views.perimeters import perimeters
from uav_secure.sites.features import Feature


def features(scenario: WildfireScenario, table: Table) -> Iterator[Feature]:
    if not scenario.bs_count:
        mast = shapely.Point(table["bs_x"][0], table["bs_y"][0])
        yield Feature("stations", "receiver's mast", mast, COLOURS["bs"])
    end_s = len(table["slot"]) * scenario.slot_s
    for one in perimeters(scenario, table):
        name = f"spreading fire {one.index} at {one.time_s / 60:.0f} min"
        told = (
            COLOURS["fire"],
            one.time_s or -math.inf,
            math.inf if one.time_s == end_s else one.until_s,
        )
        if one.burnt.area:
            yield Feature("fire", name, one.burnt, *told)
        yield Feature("fences", f"{name} zone", one.keep_out, *told, True)
    for burn in burns(scenario, table):
        if burn.spreads:
            continue
        first, last, centre = burn.slots[0], burn.slots[-1], shapely.Point(burn.top[:2])
        # One that burns in the first or the last slot does so while the aircraft come or go.
        from_s = first * scenario.slot_s if first else -math.inf
        until_s = (last + 1) * scenario.slot_s if last + 1 < len(table["slot"]) else math.inf
        name, told = f"fire {burn.number}", (COLOURS["fire"], from_s, until_s)
        yield Feature("fire", name, centre.buffer(scenario.fire_radius_m), *told)
        yield Feature("fences", f"{name} zone", centre.buffer(scenario.zone_m), *told, True)
