"""Random numbers keyed by seed, episode, stream and slot.

A draw is a hash of its key, not the next value of a generator, so an episode is the same in any
batch, on any worker and in flight.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled, inlined

# Episodes from here up are for training, so that no evaluation meets one of them.
FIRST_TRAINING_EPISODE = 2**40


@inlined
def mix(key: np.uint64, value: int) -> np.uint64:
    """Folds a value into a key with the SplitMix64 finaliser."""
    bits = key + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def unit(key: np.uint64, index: int) -> float:
    """The key's draw of that index, uniform in the open interval (0, 1)."""
    return (float(mix(key, index) >> np.uint64(12)) + 0.5) / 2.0**52


@inlined
def gaussian(key: np.uint64, index: int) -> float:
    """A standard normal draw, which uses up the key's draws `index` and `index + 1`."""
    radius = math.sqrt(-2 * math.log(unit(key, index)))
    return radius * math.cos(2 * math.pi * unit(key, index + 1))


@compiled
def _keys(seed: int, episodes: Ints, stream: int, slot: int) -> Floats:
    keys = np.empty(len(episodes), np.uint64)
    for row, episode in enumerate(episodes):
        keys[row] = mix(mix(mix(mix(np.uint64(0), seed), episode), stream), slot)
    return keys


@compiled
def _uniform(keys: Floats, count: int) -> Floats:
    values = np.empty((len(keys), count))
    for row, key in enumerate(keys):
        for index in range(count):
            values[row, index] = unit(key, index)
    return values


@dataclass(frozen=True)
class Draws:
    """The random numbers of a batch of episodes."""

    seed: int
    episodes: Ints

    @classmethod
    def of(cls, seed: int, first: int, count: int = 1) -> "Draws":
        return cls(seed, np.arange(first, first + count, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.episodes)

    def keys(self, stream: str, slot: int = 0) -> Floats:
        """One key an episode, for compiled code that draws with `unit`."""
        return _keys(self.seed, self.episodes, zlib.crc32(stream.encode()), slot)

    def uniform(self, stream: str, *shape: int, slot: int = 0) -> Floats:
        """Uniform in (0, 1), of shape (episodes, *shape)."""
        return _uniform(self.keys(stream, slot), math.prod(shape)).reshape(len(self), *shape)
