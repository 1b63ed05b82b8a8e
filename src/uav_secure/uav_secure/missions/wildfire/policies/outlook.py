"""What the BS could receive from the high points of a whole site, and the best routes between them.

The area is cut into blocks, and the highest ground of each is a perch. A link's worth is the utility
of the best bitrate that it would carry, from 0 to 1. It needs no other link, so a perch's worth is a
sum, and the worth of each link from a perch to a cell of the area is worked out once and kept.
"""

import math
from functools import lru_cache

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled
from uav_secure.missions.wildfire.link import channel_on
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.ways import Ways, map_key
from uav_secure.radio.units import linear
from uav_secure.sites.site import Site

BLOCK_M, MOST_BLOCKS = 200.0, 24
CELL_M, MOST_CELLS = 50.0, 128
# Routes are improved until none gains this much in a sweep.
SETTLED = 2e-3
# The share of a mean rate that is counted on.
MARGIN = 0.85
# A fire's best link counts this much more, so that no fire is given up for a little of another.
BEST_LINK_WEIGHT = 0.25
# A block itself, and then its neighbours, as steps north and east.
STEPS = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
PROMINENCE_PLACES = 10


def worth_of(scenario: WildfireScenario, gains_db: Floats) -> Floats:
    """Of links with these gains at full power, each on an equal share of the band."""
    shares, ladder_bps = scenario.crew * scenario.max_fires, scenario.ladder_bps
    snr = shares * linear(gains_db + scenario.ues.powers_dbm[-1])
    rates_bps = MARGIN * scenario.channel.bandwidth_hz / shares * np.log2(1 + snr)
    utilities = np.log1p(np.minimum(rates_bps, ladder_bps[-1]) / REFERENCE_BPS)
    return utilities / math.log1p(ladder_bps[-1] / REFERENCE_BPS)


@compiled
def total_worth(worths: Floats, places: Ints, fires: int, crew: int) -> Floats:
    """(episodes, options), from (episodes, UEs, options) worths and each UE's fire or NONE."""
    totals, best = np.zeros((len(places), worths.shape[2])), np.empty(worths.shape[2])
    for b, fire in np.ndindex(len(places), fires):
        best[:] = 0.0
        for ue in range(places.shape[1]):
            for option in range(len(best) if places[b, ue] == fire else 0):
                totals[b, option] += worths[b, ue, option] / crew
                best[option] = max(best[option], worths[b, ue, option])
        totals[b] += BEST_LINK_WEIGHT * best
    return totals


@compiled
def _best_of(table: Floats, cells: Ints) -> Floats:
    """(episodes, UEs, perches), from the table's rows for (episodes, UEs, spots); -1 is no spot."""
    best = np.zeros((*cells.shape[:2], table.shape[1]), np.float32)
    for b, ue, spot in np.ndindex(cells.shape):
        if cells[b, ue, spot] >= 0:
            mine, row = best[b, ue], table[cells[b, ue, spot]]
            for perch in range(len(row)):
                mine[perch] = max(mine[perch], row[perch])
    return best


@compiled
def _best_routes(values: Floats, neighbours: Ints, kept: Floats) -> Floats:
    """Value iteration, sweeping forwards and backwards in turn. `kept` is each leg's discount.

    `values` are (perches, episodes), so that the inner loops run in SIMD, and -inf where shut.
    """
    (count, episodes), routes = values.shape, np.where(values > -np.inf, values, -1.0)
    best, gained = np.empty(episodes), np.full(episodes, np.inf)
    for sweep in range(MOST_BLOCKS):
        # One that has settled stays as it is, so that it is the same in any batch.
        unsettled = gained >= SETTLED
        if not unsettled.any():
            break
        gained[:] = 0.0
        for index in range(count):
            perch = count - 1 - index if sweep % 2 else index
            value, route = values[perch], routes[perch]
            best[:] = -np.inf
            for step in range(1, neighbours.shape[1]):
                onward, share = neighbours[perch, step], kept[perch, step]
                next_value, next_route = values[onward], routes[onward]
                for b in range(episodes):
                    way = (1 - share) * ((value[b] + next_value[b]) / 2) + share * next_route[b]
                    best[b] = way if way > best[b] else best[b]
            for b in range(episodes):
                was, most = route[b], gained[b]
                now = best[b] if unsettled[b] & (best[b] > was) else was
                route[b], gained[b] = now, now - was if now - was > most else most
    return routes


class Outlook:
    """The perches of a scenario's site, under the channel that the scenario tells a policy of."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self._scenario, self._ways = scenario, Ways(scenario, bs=True)
        self._channel, sides_m = (
            channel_on(scenario.place, scenario.channel),
            np.array(scenario.extent_m),
        )
        self._blocks = np.ceil(sides_m / max(BLOCK_M, sides_m.max() / MOST_BLOCKS)).astype(np.int64)
        self._cells = np.ceil(sides_m / max(CELL_M, sides_m.max() / MOST_CELLS)).astype(np.int64)
        self.perches = self._highest_points()
        """(perches, 3) in `map`, row after row of blocks, at the cruise's height."""
        self._in_reach = self._ways.in_reach(self.perches)
        columns, rows = self._blocks
        row, column = np.divmod(np.arange(rows * columns), columns)
        row, column = row[:, None] + STEPS[:, 0], column[:, None] + STEPS[:, 1]
        self.neighbours = row.clip(0, rows - 1) * columns + column.clip(0, columns - 1)
        """(perches, STEPS)."""
        self._legs_s = self.travel_s(self.perches[:, None], self.perches[self.neighbours])
        # Memory is only taken as it is filled.
        self._table = np.empty((self._cells.prod(), len(self.perches)), np.float32)
        self._filled = np.zeros(len(self._table), bool)
        evenly = (np.indices((PROMINENCE_PLACES,) * 2).reshape(2, -1).T + 1) / (
            PROMINENCE_PLACES + 1
        )
        self.prominence = self._table[self._rows(evenly * sides_m)].mean(axis=0).astype(float)
        """(perches,): the mean worth of a link from anywhere, and so for a fire that is yet to come."""

    def travel_s(self, one: Floats, other: Floats) -> Floats:
        """How long the BS takes between (..., 3) points, by its speed or by its climb."""
        scenario, way = self._scenario, other - one
        airframe, across_m = scenario.airframe, np.hypot(way[..., 0], way[..., 1])
        sinking_s = -way[..., 2] / scenario.descent_mps
        upright_s = np.maximum(way[..., 2] / airframe.climb_mps, sinking_s)
        return np.maximum(across_m / scenario.bs.speed_mps, upright_s)

    def block_of(self, points: Floats) -> Ints:
        """The number of the perch in whose block each of (..., 3) points is."""
        return self._numbered(points, self._blocks)

    def worths(self, spots: Floats, usable: Bools) -> Floats:
        """(episodes, UEs, perches): that of each UE's best, of its (episodes, UEs, spots, 3) spots."""
        cells = np.full(usable.shape, -1)
        cells[usable] = self._rows(spots[usable])
        return _best_of(self._table, cells)

    def open_perches(self, zones: Floats) -> Bools:
        """(episodes, perches): those in the control station's reach, and outside the fires' zones."""
        east, north = (self.perches[:, axis] - zones[..., axis, None] for axis in range(2))
        return self._in_reach & ~(east * east + north * north < zones[..., 2, None] ** 2).any(
            axis=1
        )

    def routes(self, values: Floats, open_: Bools, horizon_s: float) -> Floats:
        """For (episodes, perches) values: the mean along the best route from each, or -1 if it is shut.

        What comes `horizon_s` later counts 1/e as much.
        """
        values = np.ascontiguousarray(np.where(open_, values, -np.inf).T)
        return _best_routes(values, self.neighbours, np.exp(-self._legs_s / horizon_s)).T

    def _highest_points(self) -> Floats:
        blocks = np.indices(self._blocks[::-1]).reshape(2, -1).T[:, None, ::-1]
        within = (np.indices((6, 6)).reshape(2, -1).T + 1) / 7
        points = self._ways.cruising((blocks + within) * self._scenario.extent_m / self._blocks)
        best = (points[..., 2] + 1e5 * self._ways.in_reach(points)).argmax(axis=1)
        return points[np.arange(len(best)), best]

    def _numbered(self, points: Floats, counts: Ints) -> Ints:
        at = np.clip(points[..., :2] / self._scenario.extent_m * counts, 0, counts - 1).astype(
            np.int64
        )
        return at[..., 1] * counts[0] + at[..., 0]

    def _rows(self, points: Floats) -> Ints:
        """The table's rows for (n, 2) or (n, 3) points, filled in where they are new."""
        cells = self._numbered(points, self._cells)
        if len(new := np.unique(cells[~self._filled[cells]])):
            middles = np.column_stack(np.divmod(new, self._cells[0])[::-1]) + 0.5
            ues = self._ways.cruising(middles * self._scenario.extent_m / self._cells)
            gains_db = self._channel.gain_db(ues[:, None], self.perches)
            self._table[new], self._filled[new] = worth_of(self._scenario, gains_db), True
        return cells


@lru_cache(maxsize=4)
def _outlook(_site: Site, scenario: WildfireScenario) -> Outlook:
    return Outlook(scenario)


def outlook_of(scenario: WildfireScenario) -> Outlook:
    """Shared, so that links worked out for one episode serve the next."""
    return _outlook(*map_key(scenario))
