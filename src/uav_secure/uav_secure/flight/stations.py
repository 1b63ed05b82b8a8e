"""Where each vehicle takes off and where it starts, with room for its margins."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Record, Records, compiled
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.flight.limits import LIMITS, limits_for
from uav_secure.flight.margins import LESS_ERROR, obstacles_on, require_room
from uav_secure.flight.spots import SLACK_M, free_spot
from uav_secure.flight.terrain import Relief, corridor_m, ground_m, relief_of
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import above_ground
from uav_secure.sites.site import Site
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
    solids: Solids, relief: Relief, limits: Records, wishes: Floats, zones: Floats, apart_m: float
) -> Floats:
    """For each of (episodes, vehicles, 3) wishes, the nearest spot that those before it leave.

    A wish has a height above the ground, and a spot is in `map`.
    """
    spots, others = wishes.copy(), np.empty(wishes.shape[1:])
    for episode, me in np.ndindex(wishes.shape[:2]):
        x, y, z = wishes[episode, me]
        mine: Record = limits[me]
        for other in range(me):
            stacked = (
                mine.stacking * abs(spots[episode, other, 2] - ground_m(relief, x, y) - z)
                >= apart_m
            )
            for axis in range(2):
                others[other, axis] = math.nan if stacked else spots[episode, other, axis]
        among = zones[episode], 0.0, others[:me], me, apart_m
        x, y = free_spot(solids, relief, mine, (x, y), z, *among)
        if relief.hilly:
            least_m, most_m = corridor_m(relief, mine, x, y) if z else (-math.inf, math.inf)
            z = min(max(z + ground_m(relief, x, y), least_m), most_m)
        spots[episode, me, 0], spots[episode, me, 1], spots[episode, me, 2] = x, y, z
    return spots


class _PadRoom(NamedTuple):
    """All that the search for pads reads of a scenario, so that its results can be kept."""

    site: Site
    in_field: bool
    limits: bytes
    """One `LIMITS` record."""
    apart_m: float

    @classmethod
    def of(cls, scenario: Scenario, count: int) -> "_PadRoom":
        kept = scenario.kept_with((), PAD_ERRORS_M) if scenario.in_field else scenario.kept
        anywhere = Envelope(0.0, scenario.ceiling_m, scenario.airframe.max_speed_mps)
        spare = PASSAGE if scenario.in_field and count > 2 else PAD_SPARE
        apart_m = max(PAD_SEPARATIONS * scenario.separation_m, spare * kept.apart_m)
        limits = limits_for(scenario, anywhere, kept).tobytes()
        return cls(scenario.place, scenario.in_field, limits, apart_m)


def _pads(room: _PadRoom, wishes: Floats, zones: Floats) -> Floats:
    """The nearest spots to (episodes, vehicles, 2) wishes that have room for a pad, or NaN."""
    limits = np.frombuffer(bytearray(room.limits * wishes.shape[1]), LIMITS)
    site = obstacles_on(room.site, room.in_field), relief_of(room.site, limits["beside_m"][0])
    on_ground = np.ascontiguousarray(np.pad(wishes, ((0, 0), (0, 0), (0, 1))), float)
    return _placed(*site, limits, on_ground, zones, room.apart_m)[..., :2]


@lru_cache(maxsize=64)
def _level_pads(room: _PadRoom, wishes: tuple[Point, ...]) -> tuple[Point, ...]:
    pads = _pads(room, np.array([wishes]), np.empty((1, 0, 3)))[0]
    if np.isnan(pads).any():
        raise BadInput(
            f"site: it has no open ground within 10° of level for {len(wishes)} pads; "
            "import one that takes in a clearing or the valley floor"
        )
    return tuple((x, y) for x, y in pads.tolist())


def level_pads(scenario: Scenario, wishes: Iterable[Point]) -> tuple[Point, ...]:
    """The nearest open, level ground to each wished pad, in `map`. Refuses a site with too little.

    Such ground may be far off, so the search is made once and kept.
    """
    wishes = tuple((x, y) for x, y in wishes)
    return _level_pads(_PadRoom.of(scenario, len(wishes)), wishes)


def place_vehicles(
    scenario: Scenario, envelopes: Sequence[Envelope], pads: Floats, starts: Floats, zones: Floats
) -> Stations:
    """Moves the wished pads and starts that lack room to the nearest spots that have it.

    `pads` broadcast to (episodes, vehicles, 2), `starts` are (episodes, vehicles, 3) in `map`, and
    `zones` are (episodes, zones, 3) rows of x, y and radius. Refuses a scenario that has no such spots.
    """
    require_room(scenario, envelopes)
    solids, kept = obstacles_on(scenario.place, scenario.in_field), scenario.kept
    limits = np.array([limits_for(scenario, envelope) for envelope in envelopes], LIMITS)
    wishes = above_ground(scenario.place, starts)
    relief = relief_of(scenario.place, kept.beside_m)
    wishes[..., 2] = wishes[..., 2].clip(limits["low"], limits["high"])
    starts = _placed(solids, relief, limits, wishes, zones, kept.apart_m + SLACK_M)

    pads = np.broadcast_to(pads, (*starts.shape[:2], 2))
    room = _PadRoom.of(scenario, len(envelopes))
    if relief.hilly:
        pads = np.array([_level_pads(room, tuple(map(tuple, wished))) for wished in pads.tolist()])
    pads = _pads(room, pads, zones)
    for what, spots in (("start", starts), ("pad", pads)):
        for index in np.nonzero(np.isnan(spots[..., 0]))[1][:1]:
            raise BadInput(
                f"area_m: it has no room for {scenario.vehicle_names[index]}'s {what}, "
                f"{kept.beside_m:.1f} m from obstacles and {kept.apart_m:.1f} m from the others; "
                f"widen it, {LESS_ERROR}"
            )
    return Stations(envelopes, pads, starts)
