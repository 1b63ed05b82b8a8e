"""What each network sees. They decide in turn, and each sees the result of those before it.

Levels are in dB relative to the other UEs, since on a shared channel only the balance counts.
"""

import math

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.scenario import CREW

VERSION = 1
_PER_DB = 0.25
_SPREAD = ("mean", "deviation", "above", "below")
_SETS = ("streaming", "dispatched", "dispatched_far")

BS_FEATURES = (
    *(f"{group}.{name}_change" for group in _SETS for name in _SPREAD),
    *(f"{group}.{name}" for group in _SETS[:2] for name in (*_SPREAD, "count")),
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
)
FIRE_FEATURES = (
    "least_rate",
    "soft_least_rate",
    "mean_rate",
    "crew",
    "count",
    "was_streamed",
    "last_utility",
)
_BS_WIDTH, _UE_WIDTH, _FIRE_WIDTH = len(BS_FEATURES), len(UE_FEATURES), len(FIRE_FEATURES)


@inlined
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


@compiled
def bs_features(gains_db: Floats, streaming: Bools, dispatched: Bools, geometry: Floats) -> Floats:
    """`gains_db` is (episodes, moves, sets, UEs), and `geometry` the last two features."""
    episodes, moves = gains_db.shape[:2]
    out, still = np.zeros((episodes, moves, _BS_WIDTH), np.float32), np.empty((len(_SETS), 5))
    for b in range(episodes):
        for move in range(moves):
            for group in range(len(_SETS)):
                among = dispatched[b] if group else streaming[b]
                mean, deviation, least, most, count = _summary(gains_db[b, move, group], among)
                spread = (mean, deviation, most - mean, mean - least)
                for part in range(4):
                    if move == 0:
                        still[group, part], still[group, 4] = spread[part], _count(count)
                    scale = 0.8 if group == 2 else 4.0
                    change = (spread[part] - still[group, part]) * scale
                    out[b, move, 4 * group + part] = min(max(change, -5.0), 5.0)
            for group in range(2):
                at = 12 + 5 * group
                out[b, move, at], out[b, move, at + 4] = still[group, 0] * _PER_DB, still[group, 4]
                for part in range(1, 4):
                    out[b, move, at + part] = still[group, part] * _PER_DB
            out[b, move, 22], out[b, move, 23] = geometry[b, move, 0], geometry[b, move, 1]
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
    middle_dbm: float,
) -> Floats:
    """`step_gains_db` is (episodes, UEs, steps), in the order of `UE_STEPS`."""
    episodes, ues = places.shape
    out = np.zeros((episodes, ues, _UE_WIDTH), np.float32)
    levels, streaming, crew = np.empty(ues), np.empty(ues, np.bool_), np.empty(ues, np.bool_)
    for b in range(episodes):
        gains = step_gains_db[b, :, 0]
        for ue in range(ues):
            levels[ue], streaming[ue] = gains[ue] + powers_dbm[b, ue], places[b, ue] != NONE
        gain, level = _summary(gains, streaming), _summary(levels, streaming)
        planned, least_rate = (
            _summary(dispatched_gains_db[b], dispatched[b]),
            _summary(log_rates[b], streaming)[2],
        )
        count, planned_count = _count(gain[4]), _count(planned[4])
        for place in range(last_utilities.shape[1]):
            for ue in range(ues):
                crew[ue] = places[b, ue] == place
            fire, fire_rate = _summary(levels, crew), _summary(log_rates[b], crew)[2]
            for ue in range(ues):
                if not crew[ue]:
                    continue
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
                )
                for index in range(_UE_WIDTH):
                    out[b, ue, index] = min(max(row[index], -8.0), 8.0)
    return out


@compiled
def fire_features(log_rates: Floats, places: Ints, last_utilities: Floats) -> tuple[Floats, Bools]:
    """With which places are streamed."""
    out = np.zeros((*last_utilities.shape, _FIRE_WIDTH), np.float32)
    watched, crew = np.zeros(last_utilities.shape, np.bool_), np.empty(places.shape[1], np.bool_)
    for b in range(len(places)):
        for place in range(last_utilities.shape[1]):
            streaming, near_least = 0, 0.0
            for ue in range(places.shape[1]):
                crew[ue], streaming = places[b, ue] == place, streaming + (places[b, ue] != NONE)
            mean, _, least, _, count = _summary(log_rates[b], crew)
            if not count:
                continue
            for ue in range(places.shape[1]):
                if crew[ue]:
                    near_least += math.exp(4 * (least - log_rates[b, ue]))
            last, soft_least = last_utilities[b, place], least - math.log(near_least) / 4
            row = (
                _rate(least),
                _rate(soft_least),
                _rate(mean),
                count / CREW - 0.5,
                _count(streaming),
                1.0 if last > 0 else 0.0,
                last - 1.5,
            )
            for index in range(_FIRE_WIDTH):
                out[b, place, index] = row[index]
            watched[b, place] = True
    return out, watched
