"""The gains from people on the ground to UAVs, along beams that are traced once and kept.

Each small cell of ground has a table of about a thousand beams. Only a few of them reach any one box
of air, so those are kept as well. What is kept changes the time that a gain takes, and never its value.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled, merged, uncounted
from uav_secure.core.draws import mix
from uav_secure.radio.beams import FIELDS, trace
from uav_secure.radio.path_loss import HELD_M
from uav_secure.radio.paths import Medium, Point, beams_near, gain_at
from uav_secure.sites.solids import Solids, roof_m

# A reflection that is weaker than free space over this distance is dropped.
REACH_M = 6000.0
CELL_M, RAYS, MOST_BEAMS = 2.0, 360, 20_000
# Beams are traced up to a whole number of bands, so that few tables are kept. A box is within one.
BAND_M, BOX_M, BOX_HIGH_M = 64.0, 16.0, 4.0
# The room for tables doubles from the first size while a table is used less often than this.
FIRST_BYTES, KEPT_BYTES, WORTHWHILE_USES = 125_000_000, 1_000_000_000, 200
BOXED_BEAMS = 600_000
FLOATS, TABLES, USES, ROOM, BOXED, BOXES = range(6)
CELL, BOX, FIRST, LAST = range(4)


class Kept(NamedTuple):
    """The tables, and the boxes' beams. Each has a hash table, and is emptied when either is full."""

    tables: Floats
    """(FIELDS, beams) arrays, end to end."""
    table_index: Ints
    """Rows of the keys CELL and BOX, and of the FIRST and LAST that they have. A table's BOX is its band."""
    boxed: Floats
    """(beams, FIELDS), box after box."""
    box_index: Ints
    used: Ints
    traced: Floats
    flags: Floats


def nothing_kept() -> Kept:
    """Memory is only taken as it is filled."""
    return Kept(
        np.empty(KEPT_BYTES // 4, np.float32),
        np.zeros((2**17, 4), np.int64),
        np.empty((BOXED_BEAMS + MOST_BEAMS, FIELDS), np.float32),
        np.zeros((2**17, 4), np.int64),
        np.array([0, 0, 0, min(FIRST_BYTES, KEPT_BYTES) // 4, 0, 0]),
        np.empty((FIELDS, MOST_BEAMS), np.float32),
        np.empty(MOST_BEAMS, np.bool_),
    )


@merged
def row_of(index: Ints, one: int, other: int) -> int:
    """The row that starts with two keys, or else a free one. The rows number a power of two.

    A row is free if its first key is zero.
    """
    row = int(np.int64(mix(mix(np.uint64(0), one), other))) & (len(index) - 1)
    while index[row, 0] and (index[row, 0] != one or index[row, 1] != other):
        row = (row + 1) & (len(index) - 1)
    return row


@merged
def key_of(east: int, north: int, up: int) -> int:
    """Never zero, and different for all indices within a million of zero."""
    return 1 + (east % 2**21 << 41) + (north % 2**21 << 20) + up % 2**20


@compiled
def _anchor(solids: Solids, x: float, y: float, z: float) -> Point:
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
def _table(
    solids: Solids, medium: Medium, kept: Kept, cell: int, source: Point, band: int
) -> Floats:
    """The (FIELDS, beams) from the source's cell to a band of heights."""
    pool, index, used = kept.tables, kept.table_index, kept.used
    row = row_of(index, cell, band)
    if not index[row, CELL]:
        anchor, heights_m = _anchor(solids, *source), (band * BAND_M, (band + 1) * BAND_M)
        count, rays = -1, RAYS
        while count < 0:
            count = trace(solids, medium.shares, anchor, heights_m, rays, REACH_M, kept.traced)
            rays //= 2
        needed = used[FLOATS] + FIELDS * count
        if needed > used[ROOM] and used[USES] < WORTHWHILE_USES * used[TABLES]:
            used[ROOM] = min(2 * used[ROOM], len(pool))
        if needed > used[ROOM] or 2 * used[TABLES] > len(index):
            index[:, CELL], used[:ROOM] = 0, 0
            row = row_of(index, cell, band)
        index[row, CELL], index[row, BOX], index[row, FIRST] = cell, band, used[FLOATS]
        for field in range(FIELDS):
            for beam in range(count):
                pool[used[FLOATS] + field * count + beam] = kept.traced[field, beam]
        used[FLOATS] += FIELDS * count
        used[TABLES] += 1
        index[row, LAST] = used[FLOATS]
    count = (index[row, LAST] - index[row, FIRST]) // FIELDS
    return pool[index[row, FIRST] : index[row, LAST]].reshape(FIELDS, count)


@compiled
def _keep_box(
    solids: Solids, medium: Medium, kept: Kept, cell: int, source: Point, box: tuple[int, int, int]
) -> None:
    index, used, (east, north, up) = kept.box_index, kept.used, box
    table = _table(solids, medium, kept, cell, source, int(up * BOX_HIGH_M // BAND_M))
    if used[BOXED] + table.shape[1] > len(kept.boxed) or 2 * used[BOXES] > len(index):
        index[:, CELL], used[BOXED:] = 0, 0
    # The source may be anywhere in the metre of height that its cell has.
    top_m = HELD_M + math.ceil(source[2] - HELD_M)
    low = east * BOX_M, north * BOX_M, up * BOX_HIGH_M - top_m
    high = low[0] + BOX_M, low[1] + BOX_M, low[2] + BOX_HIGH_M + 1
    row = row_of(index, cell, key_of(east, north, up))
    index[row, CELL], index[row, BOX], index[row, FIRST] = (
        cell,
        key_of(east, north, up),
        used[BOXED],
    )
    index[row, LAST] = beams_near(table, low, high, kept.flags, kept.boxed, used[BOXED])
    used[BOXED] = index[row, LAST]
    used[BOXES] += 1


@merged
def _cell_of(receivers: Floats, i: int) -> int:
    east, north = math.floor(receivers[i, 0] / CELL_M), math.floor(receivers[i, 1] / CELL_M)
    return key_of(east, north, math.ceil(receivers[i, 2] - HELD_M))


@merged
def _box_of(uavs: Floats, i: int, option: int) -> tuple[int, int, int]:
    x, y, z = uavs[i, option, 0], uavs[i, option, 1], uavs[i, option, 2]
    return math.floor(x / BOX_M), math.floor(y / BOX_M), math.floor(z / BOX_HIGH_M)


@uncounted
def _while_kept(
    solids: Solids,
    medium: Medium,
    kept: Kept,
    receivers: Floats,
    uavs: Floats,
    gains: Floats,
    link: int,
) -> int:
    """Fills in the gains from that link on, and returns the first whose box is not kept."""
    index, options = kept.box_index, uavs.shape[1]
    for i in range(link // options, len(receivers)):
        source = receivers[i, 0], receivers[i, 1], receivers[i, 2]
        if math.isnan(source[0]):
            continue
        cell = _cell_of(receivers, i)
        for option in range(max(link - i * options, 0), options):
            east, north, up = _box_of(uavs, i, option)
            row = row_of(index, cell, key_of(east, north, up))
            if not index[row, CELL]:
                return i * options + option
            uav = uavs[i, option, 0], uavs[i, option, 1], uavs[i, option, 2]
            first, last = index[row, FIRST], index[row, LAST]
            gains[i, option] = gain_at(solids, medium, kept.boxed, first, last, source, uav)
        kept.used[USES] += 1
    return gains.size


@compiled
def from_ground(
    solids: Solids, medium: Medium, kept: Kept, receivers: Floats, uavs: Floats
) -> Floats:
    """The (n, options) gains from (n, 3) receivers to their (n, options, 3) UAVs; 0 from NaN."""
    # A literal 0 would have `_while_kept` compiled twice.
    gains, link = np.zeros(uavs.shape[:2]), int(np.int64(0))
    while True:
        link = _while_kept(solids, medium, kept, receivers, uavs, gains, link)
        if link == gains.size:
            return gains
        i, option = divmod(link, uavs.shape[1])
        source = receivers[i, 0], receivers[i, 1], receivers[i, 2]
        _keep_box(solids, medium, kept, _cell_of(receivers, i), source, _box_of(uavs, i, option))
