"""The loss between points on a site, from its buildings and trees.

A link is the same in both directions, so beams are traced from whichever end has fewer places. For a
map that is the UAV. In a mission UAVs move and those on the ground hardly do, so beams are traced from
the ground, once for each small cell, and kept.
"""

import math
from functools import lru_cache

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.radio.beams import FIELDS, reflectances, trace
from uav_secure.radio.foliage import foliage_factor
from uav_secure.radio.path_loss import HELD_M, LIGHT_MPS, free_space_at_1m_db
from uav_secure.radio.paths import Medium, add_gains
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.site import Site
from uav_secure.sites.solids import Solids, nearest_open, roof_m, roofs_m, solids_of

# Through a roof to someone indoors, who is also taken to stand at the nearest window.
ROOF_DB = 15.0
# A reflection that is weaker than free space over this distance is dropped.
REACH_M = 6000.0
CELL_M, GROUND_RAYS, MAP_RAYS, TILE_M = 2.0, 360, 2880, 12.0
# Beams from the ground are traced up to a whole number of these, so that few kinds are kept.
BAND_M = 64.0
# The room for kept beams doubles from the first size while a table is used less often than this.
FIRST_BYTES, KEPT_BYTES, WORTHWHILE_USES = 125_000_000, 1_000_000_000, 200
FLOATS, TABLES, USES, ROOM = range(4)
MOST_BEAMS = 20_000
FARTHEST_M = 1e6


@compiled
def _anchor(solids: Solids, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The middle of the cell or, if that is indoors, another fixed place in it that is not."""
    x, y = (math.floor(x / CELL_M) + 0.5) * CELL_M, (math.floor(y / CELL_M) + 0.5) * CELL_M
    z = HELD_M + math.ceil(z - HELD_M)
    for turn in range(9):
        east = round(math.cos(turn * math.pi / 4)) * 0.49 * CELL_M * (turn > 0)
        north = round(math.sin(turn * math.pi / 4)) * 0.49 * CELL_M * (turn > 0)
        if roof_m(solids, x + east, y + north) <= z:
            return x + east, y + north, z
    return x, y, z


@compiled
def _from_ground(
    solids: Solids,
    medium: Medium,
    receivers: Floats,
    uavs: Floats,
    pool: Floats,
    index: Ints,
    used: Ints,
) -> Floats:
    """Gains from (n, 3) receivers to their (n, options, 3) UAVs.

    `pool` holds tables of beams end to end. `index` is a hash table of each one's key, start and
    count, and `used` says how full both are. When either is full, both are emptied.
    """
    options = uavs.shape[1]
    points, gains = uavs.reshape(-1, 3), np.zeros(len(receivers) * options)
    traced = np.empty((FIELDS, MOST_BEAMS), np.float32)
    near, flags = np.empty(MOST_BEAMS, np.int64), np.empty(MOST_BEAMS, np.bool_)
    for i in range(len(receivers)):
        x, y, z = receivers[i, 0], receivers[i, 1], receivers[i, 2]
        if math.isnan(x):
            continue
        begin = i * options
        while begin < (i + 1) * options:
            band, end = int(points[begin, 2] // BAND_M), begin + 1
            while end < (i + 1) * options and int(points[end, 2] // BAND_M) == band:
                end += 1
            key = (math.floor(x / CELL_M) % 2**16 << 16) + math.floor(y / CELL_M) % 2**16
            key = 1 + (key << 28) + (math.ceil(z - HELD_M) % 2**14 << 14) + band % 2**14
            row = home = key % len(index)
            while index[row, 0] not in (0, key):
                row = (row + 1) % len(index)
            if index[row, 0] == 0:
                anchor, heights_m = _anchor(solids, x, y, z), (band * BAND_M, (band + 1) * BAND_M)
                count, rays = -1, GROUND_RAYS
                while count < 0:
                    count = trace(solids, medium.shares, anchor, heights_m, rays, REACH_M, traced)
                    rays //= 2
                needed = used[FLOATS] + FIELDS * count
                if needed > used[ROOM] and used[USES] < WORTHWHILE_USES * used[TABLES]:
                    used[ROOM] = min(2 * used[ROOM], len(pool))
                if needed > used[ROOM] or 2 * used[TABLES] > len(index):
                    index[:, 0], used[:ROOM], row = 0, 0, home
                index[row, 0], index[row, 1], index[row, 2] = key, used[FLOATS], count
                for field in range(FIELDS):
                    for beam in range(count):
                        pool[used[FLOATS] + field * count + beam] = traced[field, beam]
                used[FLOATS] += FIELDS * count
                used[TABLES] += 1
            used[USES] += 1
            start, count = index[row, 1], index[row, 2]
            beams = pool[start : start + FIELDS * count].reshape(FIELDS, count)
            add_gains(solids, medium, beams, (x, y, z), points, begin, end, gains, near, flags)
            begin = end
    return gains.reshape(-1, options)


@compiled
def _from_air(
    solids: Solids, medium: Medium, beams: Floats, uav: Floats, points: Floats, tiles: Ints
) -> Floats:
    gains = np.zeros(len(points))
    near, flags = np.empty(beams.shape[1], np.int64), np.empty(beams.shape[1], np.bool_)
    for tile in range(len(tiles) - 1):
        begin, end, source = tiles[tile], tiles[tile + 1], (uav[0], uav[1], uav[2])
        add_gains(solids, medium, beams, source, points, begin, end, gains, near, flags)
    return gains


class SiteChannel:
    """The mean loss among one site's buildings and trees, at one frequency."""

    def __init__(self, site: Site, frequency_hz: float, foliage: bool = True) -> None:
        walled = tuple(building for building in site.buildings if not building.thin)
        self._solids = solids_of(site.model_copy(update={"buildings": walled}))
        self._size_m = site.size_m
        leaves = foliage_factor(frequency_hz) if foliage else 0.0
        self._medium = Medium(
            LIGHT_MPS / frequency_hz, leaves, reflectances(frequency_hz), ground_of(site)
        )
        self._at_1m_db = free_space_at_1m_db(frequency_hz)
        self._mapped: tuple[Floats, tuple[Floats, Ints, Floats]] | None = None
        # Memory is only taken as it is filled. The index has a prime number of rows.
        self._kept = (
            np.empty(KEPT_BYTES // 4, np.float32),
            np.zeros((131_071, 3), np.int64),
            np.array([0, 0, 0, min(FIRST_BYTES, KEPT_BYTES) // 4]),
        )

    def loss_db(self, uavs: Floats, receivers: Floats) -> Floats:
        """Between (..., 3) points that broadcast. One that is not finite gives NaN."""
        shape = np.broadcast_shapes(uavs.shape, receivers.shape)[:-1]
        receivers = receivers.reshape((1,) * (len(shape) + 1 - receivers.ndim) + receivers.shape)
        # The axes along which only the UAV moves go last, as those places share one search for beams.
        order = sorted(range(len(shape)), key=lambda axis: receivers.shape[axis] == 1)
        ground = np.array(receivers.transpose(*order, -1), float, order="C").reshape(-1, 3)
        air = np.broadcast_to(uavs, (*shape, 3)).transpose(*order, -1)
        turned = air.shape[:-1]
        if not air.size:
            return np.empty(shape)
        air = np.array(air, float, order="C").reshape(len(ground), -1, 3)
        ground[~(np.abs(ground).max(axis=1) < FARTHEST_M)] = np.nan
        lost = np.isnan(ground[:, :1])
        if not np.abs(air).max() < FARTHEST_M:
            astray = ~(np.abs(air).max(axis=-1) < FARTHEST_M)
            air[astray], lost = 0.0, lost | astray
        np.maximum(air[..., 2], 0.0, out=air[..., 2])
        outdoors, indoors, on_roof = self._listening_places(ground)
        gains = _from_ground(self._solids, self._medium, outdoors, air, *self._kept)
        if len(indoors):
            above = _from_ground(self._solids, self._medium, on_roof, air[indoors], *self._kept)
            gains[indoors] = np.maximum(gains[indoors], above * 10 ** (-ROOF_DB / 10))
        losses = self._at_1m_db - 10 * np.log10(np.where(lost, np.nan, gains))
        return np.ascontiguousarray(losses.reshape(turned).transpose(np.argsort(order)))

    def map_db(self, uav: Floats, receivers: Floats) -> Floats:
        """From one UAV to many (..., 3) receivers, much faster than `loss_db` would be."""
        # Maps come in series over one grid, and finding its windows takes longer than a map.
        if self._mapped is None or not np.array_equal(self._mapped[0], receivers):
            points = np.array(receivers, float).reshape(-1, 3)
            self._mapped = receivers.copy(), self._listening_places(points)
        outdoors, indoors, on_roof = self._mapped[1]
        uav = np.array(uav, float)
        gains = self._spread(uav, outdoors)
        if len(indoors):
            above = self._spread(uav, on_roof)
            gains[indoors] = np.maximum(gains[indoors], above * 10 ** (-ROOF_DB / 10))
        return (self._at_1m_db - 10 * np.log10(gains)).reshape(receivers.shape[:-1])

    def _listening_places(self, points: Floats) -> tuple[Floats, Ints, Floats]:
        """Each point or its nearest window; and which are indoors, with the roof above those."""
        np.maximum(points[:, 2], heights_at(self._medium.ground, points) + HELD_M, out=points[:, 2])
        roofs = roofs_m(self._solids, points)
        indoors = np.flatnonzero(roofs > points[:, 2])
        on_roof = points[indoors]
        if len(indoors):
            points[indoors] = nearest_open(self._solids, on_roof, 0.0, self._size_m)
            on_roof[:, 2] = roofs[indoors] + 0.1
        return points, indoors, on_roof

    def _spread(self, uav: Floats, points: Floats) -> Floats:
        heights_m, room, count = (points[:, 2].min(), points[:, 2].max()), 50_000, -1
        while count < 0:
            beams, room = np.empty((FIELDS, room), np.float32), 4 * room
            source = tuple(uav.tolist())
            count = trace(
                self._solids, self._medium.shares, source, heights_m, MAP_RAYS, REACH_M, beams
            )
        tile = (points[:, :2] // TILE_M).astype(np.int64) @ np.array([1, 2**20])
        order = np.argsort(tile, kind="stable")
        tiles = np.r_[0, np.flatnonzero(np.diff(tile[order])) + 1, len(points)]
        gains, beams = np.empty(len(points)), beams[:, :count].copy()
        gains[order] = _from_air(self._solids, self._medium, beams, uav, points[order], tiles)
        return gains


@lru_cache(maxsize=2)
def site_channel(site: Site, frequency_hz: float, foliage: bool) -> SiteChannel:
    """Shared, so that beams traced for one episode serve the next."""
    return SiteChannel(site, frequency_hz, foliage)
