"""What each network sees. They decide in turn, and each sees the result of those before it.

Levels are in dB relative to the other UEs, since on a shared channel only the balance counts.
"""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.policies.balance import Levels, Spread, balanced, spread_of
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS

VERSION = 1
_PER_DB = 0.25
_SPREAD = ("mean", "deviation", "above", "below")
_SETS = ("streaming_balanced", "dispatched_balanced", "dispatched", "dispatched_far")
_CHANGE_SCALES = (2.0, 2.0, 4.0, 0.8)

BS_FEATURES = (
    *(f"{group}.{name}_change" for group in _SETS for name in _SPREAD),
    *(f"{group}.{name}" for group in _SETS[:3] for name in (*_SPREAD, "count")),
    "step_length",
    "outwards",
)
UE_FEATURES = (
    "gain.from_mean",
    "gain.from_least",
    "gain.from_most",
    "gain.from_dispatched_mean",
    "power",
    "level.from_mean",
    "level.from_least",
    "level.from_most",
    "level.from_fire_mean",
    "level.from_fire_least",
    "rate",
    "fire.least_rate",
    "least_rate",
    "fire.last_utility",
    "fire.crew",
    "mean_power",
    "mean_level",
    "count",
    "dispatched",
    "gain_if_nearer",
    "gain_if_farther",
    "power_to_balance",
    "headroom",
    "fire.headroom",
    "others.least_headroom",
    "others.tightness",
    "share",
    "fire.others_least_rate",
)
RUNG_FEATURES = (
    "least_headroom",
    "soft_least_headroom",
    "mean_headroom",
    "utility",
    "switch",
    "crew",
    "count",
    "dispatched",
)
_BS_WIDTH, _UE_WIDTH, _RUNG_WIDTH = len(BS_FEATURES), len(UE_FEATURES), len(RUNG_FEATURES)


@inlined
def _count(ues: float) -> float:
    return math.log(max(ues, 1) / 6) * 2


@inlined
def _rate(log_rate: float) -> float:
    return max((log_rate - 13.0) * 2, -6.0)


@inlined
def _log_bitrate(utility: float) -> float:
    """A fire that was not streamed counts as being on a low rung."""
    return math.log(REFERENCE_BPS * max(math.expm1(utility), 1.0))


@compiled
def _shapes(gains_db: Floats, streaming: Bools, dispatched: Bools, levels_dbm: Levels) -> Floats:
    """(episodes, sets × parts of `_SPREAD`), from one move's near and far (UEs, episodes) gains."""
    shapes = np.empty((streaming.shape[1], 4 * len(_SETS)))
    for group in range(len(_SETS)):
        among, values = dispatched if group else streaming, gains_db[group // 3]
        offset_db, weight = 0.0, 1.0
        if group < 2:
            values = balanced(values, among, levels_dbm)
            offset_db, weight = (levels_dbm[0] + levels_dbm[-1]) / 2, 2.0
        mean, deviation, least, most, _ = spread_of(values, among)
        for b in range(len(shapes)):
            shapes[b, 4 * group] = mean[b] - offset_db
            shapes[b, 4 * group + 1] = weight * deviation[b]
            shapes[b, 4 * group + 2] = most[b] - mean[b]
            shapes[b, 4 * group + 3] = weight * (mean[b] - least[b])
    return shapes


@compiled
def bs_features(
    gains_db: Floats,
    streaming: Bools,
    dispatched: Bools,
    bs: Floats,
    options: Floats,
    extent_m: tuple[float, float],
    levels_dbm: Levels,
) -> Floats:
    """(episodes, moves, features). The first move is to stay still.

    `gains_db` is (moves, 2, UEs, episodes): to where each UE streams or is sent, from the move's end
    and from further along it. The two sets are (UEs, episodes). The BS is at (episodes, 3) `bs`,
    and (episodes, 2 × moves, 3) `options` are those two places for each move in turn.
    """
    moves, episodes = len(gains_db), len(bs)
    still, shared = (
        _shapes(gains_db[0], streaming, dispatched, levels_dbm),
        np.empty((episodes, 15)),
    )
    for group in range(3):
        sizes = spread_of(gains_db[0, 0], dispatched if group else streaming).size
        for b in range(episodes):
            shared[b, 5 * group + 4] = _count(sizes[b])
            for part in range(4):
                shared[b, 5 * group + part] = still[b, 4 * group + part] * _PER_DB
    out = np.empty((episodes, moves, _BS_WIDTH), np.float32)
    for move in range(moves):
        moved = _shapes(gains_db[move], streaming, dispatched, levels_dbm) if move else still
        for b in range(episodes):
            for group in range(len(_SETS)):
                for index in range(4 * group, 4 * group + 4):
                    change = (moved[b, index] - still[b, index]) * _CHANGE_SCALES[group]
                    out[b, move, index] = min(max(change, -5.0), 5.0)
            for index in range(15):
                out[b, move, 4 * len(_SETS) + index] = shared[b, index]
            (x, y, z), end = (bs[b, 0], bs[b, 1], bs[b, 2]), 2 * move
            east, north, up = options[b, end, 0] - x, options[b, end, 1] - y, options[b, end, 2] - z
            outwards = east * (x / extent_m[0] - 0.5) + north * (y / extent_m[1] - 0.5)
            out[b, move, -2] = math.sqrt(east * east + north * north + up * up) / 50
            out[b, move, -1] = outwards / 20
    return out


@compiled
def _by_fire(values: Floats, places: Ints, fires: int) -> tuple[Floats, Floats, Floats, Floats]:
    """(episodes, places) each: the crew's size, and the mean, least and next least of its values."""
    crew, total = np.zeros((len(places), fires)), np.zeros((len(places), fires))
    least, second = np.full(crew.shape, np.inf), np.full(crew.shape, np.inf)
    for b in range(len(places)):
        for ue in range(places.shape[1]):
            place, value = places[b, ue], values[b, ue]
            if place != NONE:
                crew[b, place] += 1
                total[b, place] += value
                second[b, place] = min(second[b, place], max(least[b, place], value))
                least[b, place] = min(least[b, place], value)
    return crew, total / crew, least, second


@compiled
def ue_features(
    step_gains_db: Floats,
    powers_dbm: Floats,
    received: Floats,
    log_rates: Floats,
    places: Ints,
    last_utilities: Floats,
    spreads: tuple[Spread, Spread, Spread, Spread],
    levels_dbm: Levels,
) -> Floats:
    """(episodes, UEs, features), which are 0 for a UE that does not stream.

    `step_gains_db` is (episodes, UEs, steps), in the order of `UE_STEPS`. The `spreads` are of the
    streaming UEs' gains, of their levels at these powers and once balanced, and of the gains to where
    the dispatched UEs are sent.
    """
    (episodes, ues), fires = places.shape, last_utilities.shape[1]
    out = np.zeros((episodes, ues, _UE_WIDTH), np.float32)
    (gain, level, even, planned), middle_dbm = spreads, (levels_dbm[0] + levels_dbm[-1]) / 2
    levels = step_gains_db[:, :, 0] + powers_dbm
    crew, fire_mean, fire_least, _ = _by_fire(levels, places, fires)
    _, _, fire_rate, next_rate = _by_fire(log_rates, places, fires)
    bitrates, headrooms, tight = np.empty(fires), np.empty(fires), np.empty(fires)
    others_headroom, tightness = np.empty(fires), np.empty(fires)
    for b in range(episodes):
        total, least_rate = 0.0, np.inf
        for ue in range(ues):
            total += received[b, ue]
        for place in range(fires):
            headrooms[place], tight[place] = np.inf, 0.0
            if crew[b, place]:
                bitrates[place] = _log_bitrate(last_utilities[b, place])
                headrooms[place] = fire_rate[b, place] - bitrates[place]
                tight[place] = 1 / (1 + math.exp(4 * headrooms[place] - 2))
                least_rate = min(least_rate, fire_rate[b, place])
        for place in range(fires):
            others_headroom[place], tightness[place] = 1.5, 0.0
            for other in range(fires):
                if other != place:
                    others_headroom[place] = min(others_headroom[place], headrooms[other])
                    tightness[place] += tight[other]
        count, planned_count = _count(gain.size[b]), _count(planned.size[b])
        for ue in range(ues):
            place, own_db, own_rate = places[b, ue], step_gains_db[b, ue, 0], log_rates[b, ue]
            if place == NONE:
                continue
            slowest = own_rate == fire_rate[b, place]
            mates_rate = next_rate[b, place] if slowest else fire_rate[b, place]
            row = (
                (own_db - gain.mean[b]) * _PER_DB,
                (own_db - gain.least[b]) * _PER_DB - 1,
                (own_db - gain.most[b]) * _PER_DB + 1,
                (own_db - planned.mean[b]) * _PER_DB,
                (powers_dbm[b, ue] - middle_dbm) * _PER_DB,
                (levels[b, ue] - level.mean[b]) * 2 * _PER_DB,
                (levels[b, ue] - level.least[b]) * 2 * _PER_DB - 1,
                (levels[b, ue] - level.most[b]) * 2 * _PER_DB + 1,
                (levels[b, ue] - fire_mean[b, place]) * 4 * _PER_DB,
                (levels[b, ue] - fire_least[b, place]) * 2 * _PER_DB,
                _rate(own_rate),
                _rate(fire_rate[b, place]),
                _rate(least_rate),
                last_utilities[b, place] - 1.5,
                crew[b, place] / CREW - 0.5,
                (level.mean[b] - gain.mean[b] - middle_dbm) * _PER_DB,
                (level.mean[b] - 25) * _PER_DB / 2,
                count,
                planned_count,
                min((step_gains_db[b, ue, 1] - own_db) * 3, 5.0),
                max((step_gains_db[b, ue, -1] - own_db) * 3, -5.0),
                (even.mean[b] - own_db - middle_dbm) * _PER_DB,
                min(own_rate - bitrates[place], 2.0) * 4 - 2,
                min(headrooms[place], 2.0) * 4 - 2,
                others_headroom[place] * 3 - 2,
                2 * tightness[place] - 1,
                6 * received[b, ue] / total - 1,
                _rate(mates_rate if crew[b, place] > 1 else 0.0),
            )
            for index in range(_UE_WIDTH):
                out[b, ue, index] = row[index]
    return _clipped(out, 8.0)


@compiled
def _clipped(features: Floats, most: float) -> Floats:
    """In place, and in one long loop."""
    flat, low, high = features.reshape(-1), np.float32(-8.0), np.float32(most)
    for index in range(len(flat)):
        flat[index] = min(max(flat[index], low), high)
    return features


@compiled
def rung_features(
    log_rates: Floats, places: Ints, dispatched: Floats, last_utilities: Floats, utilities: Floats
) -> tuple[Floats, Bools]:
    """(episodes, places, rungs, features), and which are streamed. `dispatched` counts UEs."""
    out = np.zeros((*last_utilities.shape, len(utilities), _RUNG_WIDTH), np.float32)
    crew, mean, least, _ = _by_fire(log_rates, places, last_utilities.shape[1])
    log_bitrates = np.array([_log_bitrate(utility) for utility in utilities])
    near_least = np.empty(crew.shape[1])
    for b in range(len(places)):
        near_least[:], streaming = 0.0, 0
        for ue in range(places.shape[1]):
            place = places[b, ue]
            if place != NONE:
                near_least[place] += math.exp(4 * (least[b, place] - log_rates[b, ue]))
                streaming += 1
        count, sent = _count(streaming), _count(dispatched[b])
        for place in range(crew.shape[1]):
            if not crew[b, place]:
                continue
            last = last_utilities[b, place]
            soft_least = least[b, place] - math.log(near_least[place]) / 4
            for rung in range(len(utilities)):
                row = (
                    2 * (least[b, place] - log_bitrates[rung]),
                    2 * (soft_least - log_bitrates[rung]),
                    2 * (mean[b, place] - log_bitrates[rung]),
                    utilities[rung] - 2,
                    abs(utilities[rung] - last) if last else 0.0,
                    2 * crew[b, place] / CREW - 1,
                    count,
                    sent,
                )
                for index in range(_RUNG_WIDTH):
                    out[b, place, rung, index] = row[index]
    return _clipped(out, 4.0), crew > 0
