"""The hidden Eves: where they were drawn, and where the hunters among them walk."""

import math

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import HiddenEves
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.places import (
    from_nearest_m,
    hidden_at,
    offsets_m,
    on_streets,
    outdoors,
)
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.channel import ChannelModel
from uav_secure.sites.ground import moved_to

# A hunter tries this many headings, for strides of at most this length.
HEADINGS, STRIDE_M = 8, 3.0
# In a street she makes for the point of it that is nearest to one this far off.
LOOK_M = 5.0
# Her headings turn by this share of their spacing at each stride, so that no direction is left out.
TWIST = (5**0.5 - 1) / 2


class Hidden:
    """The hidden Eves of a batch. Hunters stand until slot 0 ends, as they have heard nothing yet."""

    def __init__(
        self, scenario: SecrecyScenario, keys: HiddenEves, bobs: Floats, draws: Draws
    ) -> None:
        self._scenario, self._keys, self._bobs = scenario, keys, bobs
        self._drawn = hidden_at(scenario, keys, bobs, draws.uniform("hidden eves", keys.count, 3))
        self._from, self._to, self._since_s = self._drawn, self._drawn, 0.0

    def at(self, time_s: float) -> Eves:
        """So many seconds after slot 0 began, up to the end of the slot after the last `hunt`."""
        slot_s, gain_db = self._scenario.slot_s, self._keys.antenna_gain_db
        if time_s <= slot_s:
            return Eves.standing(self._drawn, gain_db)
        way, share = self._to - self._from, min(max((time_s - self._since_s) / slot_s, 0.0), 1.0)
        eves = Eves.standing(self._from + share * way, gain_db)
        eves.velocities[:] = way / slot_s
        return eves

    def hunt(self, channel: ChannelModel, uavs: Floats, powers_dbm: Floats, slot: int) -> None:
        """Sets the next slot's walk by what is heard as this one ends.

        `uavs` are (episodes, UAVs, 3) true positions, and `powers_dbm` is (episodes, UAVs).
        """
        way_m = self._keys.hunt_mps * self._scenario.slot_s
        if not way_m:
            return
        self._from = places = self._to if slot else self._drawn
        strides = math.ceil(way_m / STRIDE_M)
        for stride in range(slot * strides, (slot + 1) * strides):
            options = self._options(places, way_m / strides, stride)
            tried = Eves.standing(options.reshape(len(places), -1, 3), self._keys.antenna_gain_db)
            listeners = Listeners(self._scenario, channel, self._bobs[:, 0], tried)
            sinr = listeners.links(*uavs.swapaxes(0, 1)).sinr(*powers_dbm.T)[1:]
            best = sinr.T.reshape(options.shape[:3]).argmax(axis=2)
            places = np.take_along_axis(options, best[..., None, None], axis=2)[:, :, 0]
        self._to, self._since_s = places, (slot + 1) * self._scenario.slot_s

    def _options(self, places: Floats, stride_m: float, stride: int) -> Floats:
        """(episodes, eves, options, 3). She stays with the first, and with any that is barred."""
        scenario, here = self._scenario, places[:, :, None, :2]
        ways = offsets_m(1.0, (np.arange(HEADINGS) + stride * TWIST) / HEADINGS)
        ends = here + stride_m * ways
        if scenario.place.streets:
            ways = on_streets(scenario, here + LOOK_M * ways) - here
            lengths_m = np.linalg.norm(ways, axis=-1, keepdims=True)
            ends = here + ways * stride_m / np.maximum(lengths_m, stride_m)
        free = from_nearest_m(ends, self._bobs[:, None, None]) >= self._keys.range_m[0]
        if scenario.channel_model == "site" and not scenario.place.streets:
            free &= (outdoors(scenario, ends.reshape(-1, 2)).reshape(ends.shape) == ends).all(-1)
        options = np.repeat(places[:, :, None], 1 + HEADINGS, axis=2)
        ends = np.where(free[..., None], ends, here)
        options[:, :, 1:] = moved_to(scenario.place, places[:, :, None], ends)
        return options
