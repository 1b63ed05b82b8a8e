"""The losses to the spots where hidden Eves may stand, traced once for each cell that a UAV tries.

The spots never move, and all the episodes that have the same Bobs share them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.secrecy.belief import View, hidden_places
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.channel import ChannelModel

CELL_M = np.array([2.0, 2.0, 1.0])
# A cell's key holds its scene, and its three indices in 15, 15 and 14 bits.
KEY_STEPS, SCENE_STEP = np.array([2**29, 2**14, 1]), 2**44
# When it holds this many losses, of four bytes each, it starts afresh.
MOST_LOSSES = 16_000_000


class RadioMap:
    """A loss is that from the middle of the UAV's cell, whatever was asked before."""

    def __init__(self, scenario: SecrecyScenario, spots: int) -> None:
        self._scenario, self.spots = scenario, spots
        self._gain_db = scenario.hidden_eves.antenna_gain_db if scenario.hidden_eves else 0.0
        self._scenes: dict[bytes, int] = {}
        self._places = np.empty((0, spots, 3))
        self._rows: dict[int, int] = {}
        self._losses_db = np.empty((0, spots), np.float32)

    def of(self, view: View) -> Callable[[Floats], Floats]:
        """From the (..., episodes, 3) places of a UAV to (spots, ..., episodes) losses in dB."""
        known, bobs = len(self._scenes), view.bobs
        scenes = np.array([self._scenes.setdefault(b.tobytes(), len(self._scenes)) for b in bobs])
        if len(self._scenes) > known:
            distinct, first = np.unique(scenes, return_index=True)
            added = hidden_places(self._scenario, bobs[first[distinct >= known]], self.spots)
            self._places = np.concatenate([self._places, added])
        return partial(self._losses_from, view.channel, scenes)

    def _losses_from(self, channel: ChannelModel, scenes: Ints, uav: Floats) -> Floats:
        cells = np.rint(np.nan_to_num(uav) / CELL_M).clip(0, 2**14 - 1).astype(np.int64)
        keys = cells @ KEY_STEPS + scenes * SCENE_STEP
        distinct, first, copies = np.unique(keys, return_index=True, return_inverse=True)
        if len(self._rows) * self.spots > MOST_LOSSES:
            self._rows.clear()
        known = len(self._rows)
        rows = np.array([self._rows.setdefault(key, len(self._rows)) for key in distinct.tolist()])
        if (new := rows >= known).any():
            middles = cells.reshape(-1, 3)[first[new]] * CELL_M
            traced = channel.loss_db(middles[:, None], self._places[distinct[new] // SCENE_STEP])
            if len(self._rows) > len(self._losses_db):
                self._losses_db = np.resize(self._losses_db, (2 * len(self._rows), self.spots))
            self._losses_db[rows[new]] = traced - self._gain_db
        return np.moveaxis(self._losses_db[rows[copies.reshape(keys.shape)]], -1, 0)
