"""The loss between points on a site, from its buildings and trees.

A link is the same in both directions, so beams are traced from whichever end has fewer places. For a
map that is the UAV. In a mission UAVs move and those on the ground hardly do, so beams are traced from
the ground, once for each small cell, and kept.
"""

from functools import lru_cache

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, uncounted
from uav_secure.radio.beams import FIELDS, reflectances, trace
from uav_secure.radio.foliage import foliage_factor
from uav_secure.radio.kept_beams import REACH_M, from_ground, nothing_kept
from uav_secure.radio.path_loss import HELD_M, LIGHT_MPS, free_space_at_1m_db
from uav_secure.radio.paths import Medium, Point, beams_near, gain_at
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.site import Site
from uav_secure.sites.solids import Solids, nearest_open, roofs_m, solids_of

# Through a roof to someone indoors, who is also taken to stand at the nearest window.
ROOF_DB = 15.0
MAP_RAYS, TILE_M = 2880, 12.0
FARTHEST_M = 1e6


@compiled
def _set_aside(ground: Floats, air: Floats) -> Bools:
    """Makes (n, 3) receivers and their (n, options, 3) UAVs safe to trace. Returns the lost links."""
    lost = np.zeros(air.shape[:2], np.bool_)
    for i in range(len(ground)):
        if not abs(ground[i, 0]) + abs(ground[i, 1]) + abs(ground[i, 2]) < FARTHEST_M:
            ground[i], lost[i] = np.nan, True
        for j in range(air.shape[1]):
            if not abs(air[i, j, 0]) + abs(air[i, j, 1]) + abs(air[i, j, 2]) < FARTHEST_M:
                air[i, j], lost[i, j] = 0.0, True
            air[i, j, 2] = max(air[i, j, 2], 0.0)
    return lost


@compiled
def _from_air(
    solids: Solids, medium: Medium, beams: Floats, uav: Floats, points: Floats, tiles: Ints
) -> Floats:
    gains, source = np.empty(len(points)), (uav[0], uav[1], uav[2])
    near, flags = np.empty(beams.shape[::-1], np.float32), np.empty(beams.shape[1], np.bool_)
    for tile in range(len(tiles) - 1):
        begin, end = tiles[tile], tiles[tile + 1]
        x, y, z = points[begin:end, 0], points[begin:end, 1], points[begin:end, 2]
        low, high = (x.min(), y.min(), z.min() - uav[2]), (x.max(), y.max(), z.max() - uav[2])
        count = beams_near(beams, low, high, flags, near, 0)
        _fill(solids, medium, near[:count], source, points[begin:end], gains[begin:end])
    return gains


@uncounted
def _fill(
    solids: Solids, medium: Medium, near: Floats, source: Point, points: Floats, gains: Floats
) -> None:
    for i in range(len(points)):
        point = points[i, 0], points[i, 1], points[i, 2]
        gains[i] = gain_at(solids, medium, near, 0, len(near), source, point)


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
        self._kept = nothing_kept()

    def loss_db(self, uavs: Floats, receivers: Floats) -> Floats:
        """Between (..., 3) points that broadcast. One that is not finite gives NaN."""
        shape = np.broadcast_shapes(uavs.shape, receivers.shape)[:-1]
        receivers = receivers.reshape((1,) * (len(shape) + 1 - receivers.ndim) + receivers.shape)
        # The axes along which only the UAV moves go last, as those places share the receiver's beams.
        order = sorted(range(len(shape)), key=lambda axis: receivers.shape[axis] == 1)
        ground = np.array(receivers.transpose(*order, -1), float, order="C").reshape(-1, 3)
        air = np.broadcast_to(uavs, (*shape, 3)).transpose(*order, -1)
        turned = air.shape[:-1]
        if not air.size:
            return np.empty(shape)
        air = np.array(air, float, order="C").reshape(len(ground), -1, 3)
        lost = _set_aside(ground, air)
        outdoors, indoors, on_roof = self._listening_places(ground)
        gains = from_ground(self._solids, self._medium, self._kept, outdoors, air)
        if len(indoors):
            above = from_ground(self._solids, self._medium, self._kept, on_roof, air[indoors])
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
