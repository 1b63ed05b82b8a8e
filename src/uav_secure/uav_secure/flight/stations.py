"""Where each vehicle takes off and where it starts, with room for its margins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats, Record, Records, compiled
from uav_secure.core.errors import BadInput
from uav_secure.flight.limits import LIMITS, limits_for
from uav_secure.flight.margins import LESS_ERROR, obstacles_on, require_room
from uav_secure.flight.spots import SLACK_M, free_spot
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.solids import Solids

# In the field a pad has room for this GPS error, so that it lies where a rehearsal put it.
PAD_ERRORS_M = (1.0, 0.5)
# Pads are at least this many times `separation_m` apart, and this share more than the margin.
PAD_SEPARATIONS, PAD_SPARE = 3.0, 1.2
# In the field no vehicle flies over another, so in a crowd one must fit between any two pads.
PASSAGE = 2.2


@dataclass(frozen=True)
class Stations:
    envelopes: Sequence[Envelope]
    pads: Floats
    """(episodes, vehicles, 2) in `map`."""
    starts: Floats
    """(episodes, vehicles, 3) in `map`."""

    def vehicles(self, names: Sequence[str], colours: Sequence[str]) -> list[Vehicle]:
        """Those of the first episode."""
        places = self.pads[0].tolist(), self.starts[0].tolist()
        rows = zip(names, *places, self.envelopes, colours, strict=True)
        return [
            Vehicle(name, (*pad,), (*at,), envelope, colour)
            for name, pad, at, envelope, colour in rows
        ]


@compiled
def _placed(
    solids: Solids, limits: Records, wishes: Floats, zones: Floats, apart_m: float
) -> Floats:
    """For each of (episodes, vehicles, 3) wishes, the nearest spot that those before it leave."""
    spots, others = wishes.copy(), np.empty(wishes.shape[1:])
    for episode, me in np.ndindex(wishes.shape[:2]):
        x, y, z = wishes[episode, me]
        mine: Record = limits[me]
        for other in range(me):
            stacked = mine.stacking * abs(spots[episode, other, 2] - z) >= apart_m
            for axis in range(2):
                others[other, axis] = math.nan if stacked else spots[episode, other, axis]
        spot = free_spot(solids, mine, (x, y), z, zones[episode], 0.0, others[:me], me, apart_m)
        spots[episode, me, 0], spots[episode, me, 1] = spot
    return spots


def place_vehicles(
    scenario: Scenario, envelopes: Sequence[Envelope], pads: Floats, starts: Floats, zones: Floats
) -> Stations:
    """Moves the wished pads and starts that lack room to the nearest spots that have it.

    `pads` broadcast to (episodes, vehicles, 2), `starts` are (episodes, vehicles, 3), and `zones` are
    (episodes, zones, 3) rows of x, y and radius. Refuses a scenario that has no such spots.
    """
    require_room(scenario, envelopes)
    solids, kept = obstacles_on(scenario.place, scenario.in_field), scenario.kept
    limits = np.array([limits_for(scenario, envelope) for envelope in envelopes], LIMITS)
    wishes = np.array(starts, float, order="C")
    wishes[..., 2] = wishes[..., 2].clip(limits["low"], limits["high"])
    starts = _placed(solids, limits, wishes, zones, kept.apart_m + SLACK_M)

    if scenario.in_field:
        kept = scenario.kept_with((), PAD_ERRORS_M)
    limits[:] = limits_for(scenario, envelopes[0], kept)
    wishes[..., :2], wishes[..., 2] = pads, 0.0
    crowded = scenario.in_field and len(envelopes) > 2
    apart_m = max(
        PAD_SEPARATIONS * scenario.separation_m, (PASSAGE if crowded else PAD_SPARE) * kept.apart_m
    )
    pads = _placed(solids, limits, wishes, zones, apart_m)[..., :2]
    for what, spots in (("start", starts), ("pad", pads)):
        for index in np.nonzero(np.isnan(spots[..., 0]))[1][:1]:
            raise BadInput(
                f"area_m: it has no room for {scenario.vehicle_names[index]}'s {what}, "
                f"{kept.beside_m:.1f} m from obstacles and {kept.apart_m:.1f} m from the others; "
                f"widen it, {LESS_ERROR}"
            )
    return Stations(envelopes, pads, starts)
