"""What each network sees. They decide in turn, and each sees the result of those before it.

Levels are in dB relative to the other UEs, since on a shared channel only the balance counts.
"""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined, uncounted
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS
from uav_secure.missions.wildfire.scenario import CREW

VERSION = 1
_PER_DB, _PER_NEPER = 0.25, math.log(10) / 10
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


@uncounted
def _summary(values: Floats, among: Bools) -> tuple[float, float, float, float, int]:
    """Mean, standard deviation, least, most and count."""
    total = squares = 0.0
    least, most, count = np.inf, -np.inf, 0
    for index in range(len(values)):
        if among[index]:
            value = values[index]
            total, squares, count = total + value, squares + value * value, count + 1
            least, most = min(least, value), max(most, value)
    if not count:
        return 0.0, 0.0, 0.0, 0.0, 0
    mean = total / count
    return mean, math.sqrt(max(squares / count - mean * mean, 0.0)), least, most, count


@inlined
def _count(ues: int) -> float:
    return math.log(max(ues, 1) / 6) * 2


@inlined
def _rate(log_rate: float) -> float:
    return max((log_rate - 13.0) * 2, -6.0)


@inlined
def _log_bitrate(utility: float) -> float:
    """A fire that was not streamed counts as being on a low rung."""
    return math.log(REFERENCE_BPS * max(math.expm1(utility), 1.0))


# Common levels that are tried, from that of the weakest UE at full power.
_TARGETS_DB = (-2.5, -1.0, 0.3, 1.6, 3.0, 5.0)


@inlined
def _nearest_level(gain_db: float, target_db: float, levels_dbm: Floats) -> float:
    power_dbm = levels_dbm[0]
    for level in range(1, len(levels_dbm)):
        if levels_dbm[level - 1] + levels_dbm[level] < 2 * (target_db - gain_db):
            power_dbm = levels_dbm[level]
    return gain_db + power_dbm


@uncounted
def _balance(gains_db: Floats, among: Bools, levels_dbm: Floats, balanced: Floats) -> float:
    """Fills in the most even received levels that the power steps allow, and returns their mean."""
    _, _, weakest_db, _, count = _summary(gains_db, among)
    top = weakest_db + levels_dbm[-1]
    best, best_mean, least_spread = top, 0.0, np.inf
    for attempt in range(len(_TARGETS_DB) if count else 0):
        target, total, squares, least = top + _TARGETS_DB[attempt], 0.0, 0.0, np.inf
        for ue in range(len(gains_db)):
            if among[ue]:
                level = _nearest_level(gains_db[ue], target, levels_dbm)
                total, squares, least = total + level, squares + level * level, min(least, level)
        mean = total / count
        spread = math.sqrt(max(squares / count - mean * mean, 0.0)) + mean - least
        if spread < least_spread - 1e-6:
            best, best_mean, least_spread = target, mean, spread
    for ue in range(len(gains_db)):
        balanced[ue] = _nearest_level(gains_db[ue], best, levels_dbm)
    return best_mean


@compiled
def balancing_powers(gains_db: Floats, streaming: Bools, levels_dbm: Floats) -> Floats:
    """(episodes, UEs) in dBm: the levels that make the streaming UEs' signals most even."""
    balanced = np.empty(gains_db.shape)
    for b in range(len(gains_db)):
        _balance(gains_db[b], streaming[b], levels_dbm, balanced[b])
    return balanced - gains_db


@compiled
def bs_features(
    gains_db: Floats, streaming: Bools, dispatched: Bools, geometry: Floats, levels_dbm: Floats
) -> Floats:
    """`gains_db` is (episodes, moves, 3, UEs): to the UEs, to where they are sent, and to there
    from further along the move. `geometry` is the last two features."""
    episodes, moves, _, ues = gains_db.shape
    out, still = np.zeros((episodes, moves, _BS_WIDTH), np.float32), np.empty((len(_SETS), 5))
    balanced, middle_dbm = np.empty(ues), (levels_dbm[0] + levels_dbm[-1]) / 2
    for b in range(episodes):
        # With nobody on the way, those who are sent are those who stream, and where they are.
        all_there = (streaming[b] == dispatched[b]).all()
        for move in range(moves):
            for group in range(len(_SETS)):
                among = dispatched[b] if group else streaming[b]
                if group < 2:
                    if not (group and all_there):
                        _balance(gains_db[b, move, group], among, levels_dbm, balanced)
                    mean, deviation, least, most, count = _summary(balanced, among)
                    spread = (mean - middle_dbm, 2 * deviation, most - mean, 2 * (mean - least))
                else:
                    mean, deviation, least, most, count = _summary(
                        gains_db[b, move, group - 1], among
                    )
                    spread = (mean, deviation, most - mean, mean - least)
                for part in range(4):
                    if move == 0:
                        still[group, part], still[group, 4] = spread[part], _count(count)
                    change = (spread[part] - still[group, part]) * _CHANGE_SCALES[group]
                    out[b, move, 4 * group + part] = min(max(change, -5.0), 5.0)
            for group in range(3):
                at = 4 * len(_SETS) + 5 * group
                out[b, move, at + 4] = still[group, 4]
                for part in range(4):
                    out[b, move, at + part] = still[group, part] * _PER_DB
            out[b, move, -2], out[b, move, -1] = geometry[b, move, 0], geometry[b, move, 1]
    return out


@compiled
def ue_features(
    step_gains_db: Floats,
    dispatched_gains_db: Floats,
    powers_dbm: Floats,
    log_rates: Floats,
    places: Ints,
    dispatched: Bools,
    last_utilities: Floats,
    levels_dbm: Floats,
) -> Floats:
    """`step_gains_db` is (episodes, UEs, steps), in the order of `UE_STEPS`."""
    episodes, ues = places.shape
    out = np.zeros((episodes, ues, _UE_WIDTH), np.float32)
    levels, streaming, crew = np.empty(ues), np.empty(ues, np.bool_), np.empty(ues, np.bool_)
    balanced, middle_dbm = np.empty(ues), (levels_dbm[0] + levels_dbm[-1]) / 2
    headrooms, bitrates = np.empty(last_utilities.shape[1]), np.empty(ues)
    for b in range(episodes):
        gains = step_gains_db[b, :, 0]
        for ue in range(ues):
            levels[ue], streaming[ue] = gains[ue] + powers_dbm[b, ue], places[b, ue] != NONE
        gain, level = _summary(gains, streaming), _summary(levels, streaming)
        planned = _summary(dispatched_gains_db[b], dispatched[b])
        least_rate = _summary(log_rates[b], streaming)[2]
        total = 0.0
        for place in range(last_utilities.shape[1]):
            headrooms[place] = np.inf
        for ue in range(ues):
            if streaming[ue]:
                total += math.exp(levels[ue] * _PER_NEPER)
                bitrates[ue] = _log_bitrate(last_utilities[b, places[b, ue]])
                headroom = log_rates[b, ue] - bitrates[ue]
                headrooms[places[b, ue]] = min(headrooms[places[b, ue]], headroom)
        even = _balance(gains, streaming, levels_dbm, balanced)
        count, planned_count = _count(gain[4]), _count(planned[4])
        for place in range(last_utilities.shape[1]):
            for ue in range(ues):
                crew[ue] = places[b, ue] == place
            fire, fire_rate = _summary(levels, crew), _summary(log_rates[b], crew)[2]
            least_headroom, tightness = 1.5, 0.0
            for other, headroom in enumerate(headrooms):
                if other != place and headroom < np.inf:
                    least_headroom = min(least_headroom, headroom)
                    tightness += 1 / (1 + math.exp(4 * headroom - 2))
            for ue in range(ues):
                if not crew[ue]:
                    continue
                crew[ue] = False
                mates_rate, crew[ue] = _summary(log_rates[b], crew)[2], True
                row = (
                    (gains[ue] - gain[0]) * _PER_DB,
                    (gains[ue] - gain[2]) * _PER_DB - 1,
                    (gains[ue] - gain[3]) * _PER_DB + 1,
                    (gains[ue] - planned[0]) * _PER_DB,
                    (powers_dbm[b, ue] - middle_dbm) * _PER_DB,
                    (levels[ue] - level[0]) * 2 * _PER_DB,
                    (levels[ue] - level[2]) * 2 * _PER_DB - 1,
                    (levels[ue] - level[3]) * 2 * _PER_DB + 1,
                    (levels[ue] - fire[0]) * 4 * _PER_DB,
                    (levels[ue] - fire[2]) * 2 * _PER_DB,
                    _rate(log_rates[b, ue]),
                    _rate(fire_rate),
                    _rate(least_rate),
                    last_utilities[b, place] - 1.5,
                    fire[4] / CREW - 0.5,
                    (level[0] - gain[0] - middle_dbm) * _PER_DB,
                    (level[0] - 25) * _PER_DB / 2,
                    count,
                    planned_count,
                    min((step_gains_db[b, ue, 1] - gains[ue]) * 3, 5.0),
                    max((step_gains_db[b, ue, -1] - gains[ue]) * 3, -5.0),
                    (even - gains[ue] - middle_dbm) * _PER_DB,
                    min(log_rates[b, ue] - bitrates[ue], 2.0) * 4 - 2,
                    min(headrooms[place], 2.0) * 4 - 2,
                    least_headroom * 3 - 2,
                    2 * tightness - 1,
                    6 * math.exp(levels[ue] * _PER_NEPER) / total - 1,
                    _rate(mates_rate),
                )
                for index in range(_UE_WIDTH):
                    out[b, ue, index] = min(max(row[index], -8.0), 8.0)
    return out


@compiled
def rung_features(
    log_rates: Floats, places: Ints, dispatched: Bools, last_utilities: Floats, utilities: Floats
) -> tuple[Floats, Bools]:
    """(episodes, places, rungs, features), and which places are streamed."""
    out = np.zeros((*last_utilities.shape, len(utilities), _RUNG_WIDTH), np.float32)
    watched, crew = np.zeros(last_utilities.shape, np.bool_), np.empty(places.shape[1], np.bool_)
    log_bitrates = np.array([_log_bitrate(utility) for utility in utilities])
    for b in range(len(places)):
        for place in range(last_utilities.shape[1]):
            streaming, sent, near_least = 0, 0, 0.0
            for ue in range(places.shape[1]):
                crew[ue] = places[b, ue] == place
                streaming, sent = streaming + (places[b, ue] != NONE), sent + dispatched[b, ue]
            mean, _, least, _, count = _summary(log_rates[b], crew)
            if not count:
                continue
            for ue in range(places.shape[1]):
                if crew[ue]:
                    near_least += math.exp(4 * (least - log_rates[b, ue]))
            last, soft_least = last_utilities[b, place], least - math.log(near_least) / 4
            for rung, utility in enumerate(utilities):
                row = (
                    2 * (least - log_bitrates[rung]),
                    2 * (soft_least - log_bitrates[rung]),
                    2 * (mean - log_bitrates[rung]),
                    utility - 2,
                    abs(utility - last) if last else 0.0,
                    2 * count / CREW - 1,
                    _count(streaming),
                    _count(sent),
                )
                for index in range(_RUNG_WIDTH):
                    out[b, place, rung, index] = min(max(row[index], -8.0), 4.0)
            watched[b, place] = True
    return out, watched
