"""The search for good pairs of places, which the planner and the ceiling share.

A pair is (..., episodes, 2, 2): Alice's x and y, then Jammer's. The channel is only ever called, so
any model serves.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.units import levels_dbm, linear
from uav_secure.sites.ground import LEVEL, above_ground, ground_of, heights_at, on_ground

# From (candidates, starts, episodes, 2, 2) pairs to those pairs made lawful, and their values.
Judge = Callable[[Floats], tuple[Floats, Floats]]
GOLDEN_TURN = (5**0.5 - 1) / 2


class Secrecy:
    """The secrecy of pairs in a scene. Where it is positive, Alice's highest level is her best."""

    def __init__(
        self, scenario: SecrecyScenario, channel: ChannelModel, bob: Floats, eves: Eves
    ) -> None:
        self._listeners = Listeners(scenario, channel, bob, eves)
        self._ground = ground_of(scenario.place)
        self._heights = [uav.height_m for uav in scenario.uavs]
        self.alice_dbm = levels_dbm(scenario.alice.powers_dbm).max()
        self.jammer_dbm = levels_dbm(scenario.jammer.powers_dbm)

    def by_level(self, pairs: Floats) -> Floats:
        """(levels, ..., episodes), not clipped at zero."""
        places = np.empty((2, 3, *pairs.shape[:-2]))
        places[:, :2] = np.moveaxis(pairs, (-2, -1), (0, 1))
        places[ALICE, 2], places[JAMMER, 2] = self._heights
        if self._ground is not LEVEL:
            places[:, 2] += np.moveaxis(heights_at(self._ground, pairs), -1, 0)
        links = self._listeners.links(*np.moveaxis(places, 1, -1))
        signal = linear(self.alice_dbm - links.noise_dbm - links.alice_db)
        jamming = linear(-links.noise_dbm - links.jammer_db)
        rates = (links.rates(signal / (1 + mw * jamming)) for mw in linear(self.jammer_dbm))
        return np.stack([bob - leaked for bob, leaked in rates])

    def __call__(self, pairs: Floats) -> Floats:
        return self.by_level(pairs).max(axis=0)


def walked(scenario: SecrecyScenario, eves: Eves, slots: float) -> Eves:
    """Where the Eves will be if they keep straight on."""
    positions = eves.positions + eves.velocities * slots * scenario.slot_s
    positions[..., :2] = np.clip(positions[..., :2], 0, scenario.extent_m)
    if scenario.place.terrain:  # They keep their heights above the ground.
        positions[..., 2] = above_ground(scenario.place, eves.positions)[..., 2]
        positions = on_ground(scenario.place, positions)
    return replace(eves, positions=positions)


def towards(origins: Floats, goals: Floats, reach_m: Floats) -> Floats:
    """The points nearest to the goals within reach, which has an axis less."""
    offsets = goals - origins
    range_m = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) + 1e-9
    return origins + offsets * np.minimum(1.0, reach_m / range_m)[..., None]


def likely_pairs(bob: Floats, eves: Eves, threats: int) -> Floats:
    """Alice over Bob or away from an Eve; Jammer over that Eve, beyond her, or between two."""
    offsets = (eves.positions - bob[:, None])[..., :2]
    range_m = np.where(eves.present, np.hypot(offsets[..., 0], offsets[..., 1]), np.inf)
    # With fewer Eves than threats, the farthest stands in again.
    ranks = np.minimum(np.arange(threats), eves.present.sum(axis=1)[:, None] - 1).clip(0)
    nearest = np.take_along_axis(range_m.argsort(axis=1, kind="stable"), ranks, axis=1)
    spots = offsets[np.arange(len(bob)), nearest.T] + 1e-6
    spots = np.concatenate([spots, (spots[:1] + spots[1:]) / 2])
    outwards = spots / np.linalg.norm(spots, axis=-1, keepdims=True)
    pairs = [
        np.stack([-alice_m * outwards, spots + jammer_m * outwards], axis=-2)
        for alice_m, jammer_m in ((0, 0), (5, 8), (9, 25), (2, 150))
    ]
    return np.concatenate(pairs) + bob[:, None, :2]


def _steps(count: int, turn: float) -> Floats:
    """(1 + 3 * count, 2, 2): stay; Alice alone; Jammer alone; both, to follow a ridge."""

    def ring(stride: int, offset: float) -> Floats:
        angles = 2 * np.pi * (stride * np.arange(count) / count + offset)
        return np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    one, still = ring(1, turn), np.zeros((count, 2))
    # Secrecy is several times more sensitive to Alice's place than to Jammer's.
    pairs = (one, still), (still, 2 * one), (0.5 * one, 2 * ring(-1, turn * 7))
    return np.concatenate([np.zeros((1, 2, 2)), *(np.stack(pair, axis=1) for pair in pairs)])


def best_of(pairs: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The pairs of the highest value along the first axis, and those values."""
    best = values.argmax(axis=0)[None]
    return np.take_along_axis(pairs, best[..., None, None], axis=0)[0], values.max(axis=0)


def climb(
    judge: Judge, pairs: Floats, lengths_m: Iterable[float], headings: int
) -> tuple[Floats, Floats]:
    """Pattern search from (starts, episodes, 2, 2) pairs; the best pair and value of each episode."""
    for index, length_m in enumerate(lengths_m):
        steps = length_m * _steps(headings, index * GOLDEN_TURN)
        pairs, values = best_of(*judge(pairs + steps[:, None, None]))
    return best_of(pairs, values)
