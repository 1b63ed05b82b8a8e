"""The leak to expect from hidden Eves, who may hold any of many spots.

It sorts the spots for every placement that a policy tries, which is most of that policy's work. So
placements go side by side through a sorting network, in loops that are compiled to vector instructions.
"""

from functools import cache

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled, merged, uncounted

# So many placements' spots stay in the processor's nearest cache.
LANES = 128
ONE, NOTHING = np.float32(1), np.float32(0)
# 2 atanh(r) / ln 2 is the logarithm of (1 + r) / (1 - r). These terms are good to single precision.
SERIES = tuple(np.float32(2 / np.log(2) / power) for power in (1, 3, 5, 7))
ROOT_HALF_BITS = np.float32(0.5**0.5).view(np.int32)


@cache
def _comparisons(count: int) -> Ints:
    """(comparisons, 2): Batcher's merge exchange, which sorts any `count` values."""
    pairs, top = [], 1 << (count - 1).bit_length() >> 1
    for stride in (top >> shift for shift in range(top.bit_length())):
        span, bit, gap = top, 0, stride
        while gap:
            pairs += [(i, i + gap) for i in range(count - gap) if i & stride == bit]
            span, bit, gap = span >> 1, stride, span - stride
    return np.array(pairs, np.int64).reshape(-1, 2)


@merged
def _log2(value: np.float32) -> np.float32:
    """Of a value of at least 1. The C library's is not vectorised."""
    bits = np.float32(value).view(np.int32)
    whole = np.int32(bits - ROOT_HALF_BITS) >> np.int32(23)
    part = np.int32(bits - (whole << np.int32(23))).view(np.float32)
    ratio = (part - ONE) / (part + ONE)
    square = ratio * ratio
    series = SERIES[0] + square * (SERIES[1] + square * (SERIES[2] + square * SERIES[3]))
    return np.float32(np.int32(whole)) + ratio * series


@uncounted
def _sort(bits: Floats, comparisons: Ints) -> None:
    """Each lane's values. Floats that are not negative have the order of their bits."""
    for i in range(len(comparisons)):
        low, high = bits[comparisons[i, 0]], bits[comparisons[i, 1]]
        for lane in range(LANES):
            one, other = low[lane], high[lane]
            low[lane], high[lane] = min(one, other), max(one, other)


@uncounted
def _divide(
    signal: Floats, noise: Floats, pairs: Ints, first: int, count: int, sinr: Floats
) -> None:
    """Fills `count` lanes with the placements from `first` on."""
    lane, episodes = 0, signal.shape[2]
    while lane < count:
        pair, episode = divmod(first + lane, episodes)
        run = min(episodes - episode, count - lane)
        for spot in range(len(sinr)):
            above, below = (
                signal[spot, pairs[0, pair], episode:],
                noise[spot, pairs[1, pair], episode:],
            )
            ratios = sinr[spot, lane:]
            for i in range(run):
                ratios[i] = above[i] / below[i]
        lane += run


@uncounted
def _weigh(
    sinr: Floats, listed: Floats, chances: Floats, helpers: int, lower: Floats, leaks: Floats
) -> None:
    for spot in range(len(sinr)):
        own, chance, share = sinr[spot], chances[spot], np.float32(helpers / (spot + 1))
        if helpers < 0:
            for lane in range(len(leaks)):
                leaks[lane] += chance * _log2(ONE + max(own[lane], listed[lane]))
        else:
            for lane in range(len(leaks)):
                lower[lane] += own[lane]
                leaks[lane] += chance * _log2(ONE + own[lane] + listed[lane] + share * lower[lane])


@compiled
def _leaks(
    signal: Floats,
    noise: Floats,
    pairs: Ints,
    listed: Floats,
    chances: Floats,
    helpers: int,
    comparisons: Ints,
) -> Floats:
    sinr, lower = np.zeros((len(signal), LANES), np.float32), np.empty(LANES, np.float32)
    leaks, bits = np.zeros(len(listed), np.float32), sinr.view(np.int32)
    for first in range(0, len(leaks), LANES):
        last, lower[:] = min(first + LANES, len(leaks)), NOTHING
        _divide(signal, noise, pairs, first, last - first, sinr)
        _sort(bits, comparisons)
        _weigh(sinr, listed[first:last], chances, helpers, lower, leaks[first:last])
    return leaks


def ranked_leak(
    signal: Floats, noise: Floats, listed: Floats, chances: Floats, helpers: int | None = None
) -> Floats:
    """(..., episodes) in bit/s/Hz: the mean over the spots that the best of the hidden Eves may hold.

    Args:
        signal: (spots, ..., episodes), as a ratio to the thermal noise.
        noise: Likewise, with the jamming. The middle axes of the two broadcast.
        listed: (..., episodes): the SINR that the reported Eves have.
        chances: (spots,): that she holds the spot which hears least, the next, and so on.
        helpers: If all collude, how many others are hidden at spots that hear less than hers.
            With None, only she or the reported Eves count, whoever hears better.
    """
    parts = [np.ascontiguousarray(part, np.float32) for part in (signal, noise)]
    indices = [np.arange(part[0, ..., 0].size).reshape(part.shape[1:-1]) for part in parts]
    pairs = np.array(np.broadcast_arrays(*indices)).reshape(2, -1)
    signal, noise = (part.reshape(len(part), -1, part.shape[-1]) for part in parts)
    rule = -1 if helpers is None else helpers, _comparisons(len(signal))
    leaks = _leaks(signal, noise, pairs, listed.astype(np.float32).ravel(), chances, *rule)
    return leaks.reshape(listed.shape)
