"""What buildings do to the links to places where an Eve may be, traced once for each cell of air.

Those places are uncertain by metres, so nearby links may share a trace. The spreading with distance is
not shared, which leaves even a short step its true effect.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.missions.secrecy.belief import View, hidden_places
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import unit_moves
from uav_secure.radio.channel import ChannelModel, LossModel
from uav_secure.radio.kept_beams import key_of, row_of
from uav_secure.radio.units import linear
from uav_secure.sites.ground import above_ground, moved_to, on_ground

CELL_M, CELL_HIGH_M, LATTICE_M = 4.0, 1.0, 4.0
# An Eve who is known only within a disc is tried at these points of it.
PATCH = np.rint(unit_moves(4))
PATCH_SHARE = 0.7
# When a table would hold more rows or more gains than this, it starts afresh.
MOST_ROWS, MOST_GAINS = 500_000, 8_000_000
# From the (options, episodes, 3) places of a UAV to the (receivers, options, episodes)
# signal-to-noise ratios that a milliwatt gives.
Heard = Callable[[Floats], Floats]


@compiled
def _rows_for(index: Ints, known: int, uav: Floats, keys: Ints) -> tuple[Ints, Ints, Floats]:
    """Each link's row, or -1 for a group whose key is 0; and the group and cell of each new row."""
    rows = np.full((len(uav), *keys.shape), -1)
    groups, middles, new = np.empty(rows.size, np.int64), np.empty((rows.size, 3)), 0
    for option, episode in np.ndindex(uav.shape[:2]):
        x, y, z = uav[option, episode, 0], uav[option, episode, 1], uav[option, episode, 2]
        if not np.isfinite(x + y + z):
            continue
        east, north, up = round(x / CELL_M), round(y / CELL_M), round(z / CELL_HIGH_M)
        cell = key_of(east, north, up)
        for group in range(keys.shape[1]):
            key = keys[episode, group]
            if key:
                at = row_of(index, key, cell)
                if not index[at, 0]:
                    index[at, 0], index[at, 1], index[at, 2] = key, cell, known + new
                    groups[new], middles[new, 2] = episode * keys.shape[1] + group, up * CELL_HIGH_M
                    middles[new, 0], middles[new, 1] = east * CELL_M, north * CELL_M
                    new += 1
                rows[option, episode, group] = index[at, 2]
    return rows, groups[:new], middles[:new]


@compiled
def _spread(at_1m: Floats, rows: Ints, uav: Floats, points: Floats, gains: Floats) -> Floats:
    heard = np.zeros((points.shape[2], points.shape[1], *uav.shape[:2]), np.float32)
    for option, episode, group in np.ndindex(rows.shape):
        x, y, z = uav[option, episode, 0], uav[option, episode, 1], uav[option, episode, 2]
        row = rows[option, episode, group]
        for i in range(len(heard) if row >= 0 else 0):
            east, north = points[episode, group, i, 0] - x, points[episode, group, i, 1] - y
            range2 = max(east**2 + north**2 + (points[episode, group, i, 2] - z) ** 2, 1.0)
            heard[i, group, option, episode] = at_1m[row, i] * gains[episode, group] / range2
    return heard


class _Table:
    """For each cell of air and each group of `width` points, their gains as if they were 1 m apart."""

    def __init__(self, width: int) -> None:
        self._at_1m, self._known = np.empty((0, width), np.float32), 0

    def _make_room(self, rows: int) -> None:
        if self._known + rows > len(self._at_1m):
            width = self._at_1m.shape[1]
            rows = max(rows, min(MOST_ROWS, MOST_GAINS // width))
            self._at_1m, self._known = np.empty((rows, width), np.float32), 0
            self._index = np.zeros((1 << (2 * rows).bit_length(), 3), np.int64)

    def heard(
        self,
        channel: ChannelModel,
        keys: Ints,
        traced: Floats,
        points: Floats,
        gain_db: Floats,
        uav: Floats,
    ) -> Floats:
        """A `Heard` whose receivers are the first point of each group, then the second, and so on.

        Args:
            channel: Traces what is not yet known.
            keys: (episodes, groups), equal where `traced` is. A group whose key is 0 hears nothing.
            traced: (episodes, groups, width, 3): the points to which rays are traced.
            points: Likewise: the points nearby for which they stand.
            gain_db: (episodes, groups) of the antennas.
            uav: (options, episodes, 3).
        """
        self._make_room(len(uav) * keys.size)
        uav, known = np.array(uav, order="C"), self._known
        rows, groups, middles = _rows_for(self._index, known, uav, keys)
        if len(groups):
            ends = middles[:, None], traced[np.divmod(groups, keys.shape[1])]
            range2 = np.maximum(np.square(ends[0] - ends[1]).sum(axis=-1), 1.0)
            # If tracing is interrupted, the index names rows that were never filled.
            self._known = len(self._at_1m)
            self._at_1m[known : known + len(groups)] = linear(-channel.loss_db(*ends)) * range2
            self._known = known + len(groups)
        heard = _spread(self._at_1m, rows, uav, points, linear(gain_db - channel.noise_dbm))
        return heard.reshape(-1, *uav.shape[:2])


@lru_cache(maxsize=4)
def _table_of(_channel: LossModel | None, width: int) -> _Table:
    """Shared, so that what was traced for one batch serves the next."""
    return _Table(width)


@compiled
def _patch_keys(centres: Ints, steps: Ints) -> Ints:
    keys = np.zeros(steps.shape, np.int64)
    for episode, eve in np.ndindex(keys.shape):
        east, north, up = centres[episode, eve]
        if steps[episode, eve]:
            keys[episode, eve] = key_of(east, north, up * 1024 + steps[episode, eve])
    return keys


class RadioMap:
    """For a channel that traces rays. An answer does not depend on what was asked before."""

    def __init__(self, scenario: SecrecyScenario, spots: int) -> None:
        self._scenario, self.spots = scenario, spots
        self._places: dict[bytes, tuple[int, Floats]] = {}

    def _spots_of(self, bobs: Floats) -> tuple[Ints, Floats]:
        """The (episodes,) keys and (episodes, spots, 3) places for (episodes, Bobs, 3) Bobs."""
        names = [each.tobytes() for each in (bobs[:1] if (bobs == bobs[0]).all() else bobs)]
        if new := [row for row, name in enumerate(names) if name not in self._places]:
            added = hidden_places(self._scenario, bobs[new], self.spots)
            for row, places in zip(new, added, strict=True):
                self._places[names[row]] = hash(places.tobytes()) | 1, places
        keys, places = zip(*(self._places[name] for name in names), strict=True)
        copies = len(bobs) // len(names)
        return np.repeat(keys, copies), np.repeat(places, copies, axis=0)

    def to_spots(self, view: View, gain_db: float) -> Heard:
        """The links to the spots where hidden Eves with such antennas may stand."""
        keys, places = (part[:, None] for part in self._spots_of(view.bobs))
        keys, places = np.array(keys, order="C"), np.array(places, order="C")
        table, gains_db = _table_of(view.channel.map_db, self.spots), np.full(keys.shape, gain_db)
        return partial(table.heard, view.channel, keys, places, places, gains_db)

    def to_patches(self, view: View) -> Heard:
        """The links to the PATCH of each reported Eve who has a disc. The others hear nothing."""
        site, eves, reach_m = self._scenario.place, view.eves, PATCH_SHARE * view.eves.within_m
        reports = eves.positions[:, :, None]
        points = moved_to(site, reports, reports[..., :2] + reach_m[..., None, None] * PATCH[:, :2])
        steps = np.where(eves.present, np.ceil(reach_m / LATTICE_M), 0).astype(np.int64)
        spacing_m = np.array([LATTICE_M, LATTICE_M, CELL_HIGH_M])
        centres = np.rint(above_ground(site, eves.positions) / spacing_m).astype(np.int64)
        traced = centres[:, :, None] + steps[..., None, None] * PATCH
        traced = on_ground(site, traced * spacing_m)
        table, keys = _table_of(view.channel.map_db, len(PATCH)), _patch_keys(centres, steps)
        return partial(table.heard, view.channel, keys, traced, points, eves.gain_db)
