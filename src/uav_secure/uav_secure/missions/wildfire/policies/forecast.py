"""The QoE to expect from mean received powers, at each fire's best rung.

Fading is unseen, so it enters either as a margin on every rate, or as a soft edge to lateness that
stands for the mean over its draws. Baselines steer by this, and training rewards are measured by it.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.missions.wildfire.dispatch import View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.qoe import REFERENCE_BPS, delivered, utility
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.fading import rician_spread
from uav_secure.radio.units import linear
from uav_secure.radio.uplink import ACCESS, fill_sinr


class Model(NamedTuple):
    """The constants of a forecast, as compiled code reads them."""

    access: int
    bandwidth_hz: float
    """Times the margin."""
    softness: float
    """The spread of ln(rate) under fading; 0 for a hard edge."""
    headroom_weight: float
    """Rewards the least rate of each fire, which leads across the flat between two rungs."""
    switching: float
    """How much of a switch's cost counts. It is paid once, and its gain lasts."""
    as_printed: bool
    log_ladder: Floats
    utilities: Floats


def model_of(
    scenario: WildfireScenario,
    *,
    margin: float,
    soft: bool = False,
    headroom_weight: float = 0.0,
    switching: float = 1.0,
) -> Model:
    """`margin` is the share of a rate that is counted on under fading with K = 10."""
    channel, ladder = scenario.channel, np.array(scenario.ladder_bps)
    spread = 0.0 if channel.rician_k is None else rician_spread(channel.rician_k)
    if channel.access == "ofdma":  # Far above the noise, a rate hardly feels fading.
        spread /= 6
    return Model(
        ACCESS[channel.access],
        channel.bandwidth_hz * margin ** (spread / rician_spread(10)),
        max(0.6 * spread, 0.03) if soft else 0.0,
        headroom_weight,
        switching,
        scenario.qoe == "paper",
        np.log(ladder),
        np.log1p(ladder / REFERENCE_BPS),
    )


def streaming_places(view: View) -> Ints:
    """(episodes, UEs): the place of the fire that each UE streams, or NONE."""
    return np.where(view.streaming, view.posts // CREW, NONE)


@compiled
def expect(
    model: Model, received: Floats, places: Ints, last_rungs: Ints, work: Floats, rungs: Ints
) -> float:
    """One episode's QoE, summed over fires. Fills in `rungs`; `work` is (3, UEs) scratch space."""
    count = len(places)
    band_hz = model.bandwidth_hz * fill_sinr(received, count, model.access, work[0]) / math.log(2)
    for ue in range(count):
        if places[ue] != NONE:
            rate_bps = band_hz * math.log(1 + work[0, ue]) + 1e-3
            work[1, ue], work[2, ue] = math.log(rate_bps), utility(rate_bps)
    total = 0.0
    for place in range(len(rungs)):
        least, crew, log_sum, rungs[place] = np.inf, 0, 0.0, 0
        for ue in range(count):
            if places[ue] == place:
                least, crew, log_sum = min(least, work[1, ue]), crew + 1, log_sum + work[1, ue]
        if not crew:
            continue
        if model.as_printed:  # Equation 17 falls as the rung rises.
            total += (log_sum - crew * model.log_ladder[0]) / CREW
            continue
        total += model.headroom_weight * least
        if model.softness:
            near_least = 0.0
            for ue in range(count):
                if places[ue] == place:
                    near_least += math.exp((least - work[1, ue]) / model.softness)
            least -= model.softness * math.log(near_least)
        best = -np.inf
        for rung in range(len(model.utilities)):
            lateness, utilities = model.log_ladder[rung] - least, 0.0
            if rung and lateness > 0.7:  # Twice too slow is never best.
                break
            if model.softness:
                edge = math.log(1 + math.exp(-abs(lateness) / model.softness))
                lateness = max(lateness, 0.0) + model.softness * edge
            for ue in range(count):
                if places[ue] == place:
                    utilities += min(model.utilities[rung], work[2, ue])
            last = last_rungs[place]
            switch = 0.0 if last == NONE else model.utilities[rung] - model.utilities[last]
            value = delivered(utilities, model.switching * switch, lateness)
            if value > best:
                best, rungs[place] = value, rung
        total += best
    return total


@compiled
def expect_all(
    model: Model, received: Floats, places: Ints, last_rungs: Ints
) -> tuple[Floats, Ints]:
    """The value and the best rungs of each episode."""
    values, rungs = np.empty(len(places)), np.empty(last_rungs.shape, np.int64)
    work = np.empty((3, places.shape[1]))
    for b in range(len(places)):
        values[b] = expect(model, received[b], places[b], last_rungs[b], work, rungs[b])
    return values, rungs


@inlined
def _invert(
    gains: Floats, places: Ints, levels: Floats, target: float, chosen: Ints, received: Floats
) -> None:
    """Gives each UE the level that brings it nearest, in dB, to the target."""
    for ue in range(len(places)):
        level = 0
        while (
            level + 1 < len(levels)
            and gains[ue] ** 2 * levels[level] * levels[level + 1] < target**2
        ):
            level += 1
        chosen[ue], received[ue] = level, gains[ue] * levels[level] * (places[ue] != NONE)


# As shares of the weakest UE's received power at the highest level.
TARGETS = (0.55, 0.8, 1.15, 1.7)


@compiled
def with_inverting_powers(
    model: Model, gains: Floats, places: Ints, last_rungs: Ints, levels: Floats
) -> tuple[Floats, Ints]:
    """For (episodes, options, UEs) gains: the value and levels of the best channel inversion."""
    episodes, options, count = gains.shape
    values, best_levels = np.full((episodes, options), -np.inf), np.zeros(gains.shape, np.int64)
    work, received = np.empty((3, count)), np.empty(count)
    chosen, rungs = np.empty(count, np.int64), np.empty(last_rungs.shape[1], np.int64)
    for b in range(episodes):
        for option in range(options):
            weakest = np.inf
            for ue in range(count):
                if places[b, ue] != NONE:
                    weakest = min(weakest, gains[b, option, ue])
            # An endless target is full power for all, which is best where UEs do not interfere.
            for share in (*TARGETS, np.inf):
                _invert(
                    gains[b, option],
                    places[b],
                    levels,
                    share * weakest * levels[-1],
                    chosen,
                    received,
                )
                value = expect(model, received, places[b], last_rungs[b], work, rungs)
                if value > values[b, option]:
                    values[b, option], best_levels[b, option] = value, chosen
    return values, best_levels


@compiled
def ascend(model: Model, options: Floats, choices: Ints, places: Ints, last_rungs: Ints) -> None:
    """Coordinate ascent in place: each UE in turn takes the best of its options' received powers."""
    count = places.shape[1]
    work = np.empty((3, count))
    received = np.empty(count)
    rungs = np.empty(last_rungs.shape[1], np.int64)
    for b in range(len(places)):
        for ue in range(count):
            received[ue] = options[b, ue, choices[b, ue]] if places[b, ue] != NONE else 0.0
        best = expect(model, received, places[b], last_rungs[b], work, rungs)
        for _sweep in range(3):
            before = best
            for ue in range(count):
                if places[b, ue] == NONE:
                    continue
                for option in range(options.shape[2]):
                    if options[b, ue, option] != options[b, ue, choices[b, ue]]:
                        received[ue] = options[b, ue, option]
                        value = expect(model, received, places[b], last_rungs[b], work, rungs)
                        if value > best + 1e-9:
                            best, choices[b, ue] = value, option
                received[ue] = options[b, ue, choices[b, ue]]
            if best == before:
                break


@compiled
def contributions(
    model: Model, received: Floats, otherwise: Floats, places: Ints, last_rungs: Ints
) -> Floats:
    """For each UE, what the value gains by its received power, against `otherwise` for it alone."""
    gained, work = np.zeros(places.shape), np.empty((3, places.shape[1]))
    rungs = np.empty(last_rungs.shape[1], np.int64)
    for b in range(len(places)):
        row = received[b].copy()
        value = expect(model, row, places[b], last_rungs[b], work, rungs)
        for ue in range(places.shape[1]):
            if places[b, ue] != NONE and otherwise[b, ue] != row[ue]:
                row[ue] = otherwise[b, ue]
                gained[b, ue] = value - expect(model, row, places[b], last_rungs[b], work, rungs)
                row[ue] = received[b, ue]
    return gained


def received_of(gains_db: Floats, powers_dbm: Floats, streaming: Bools) -> Floats:
    """(episodes, UEs) powers at the BS as ratios to its noise; 0 for a UE that does not stream."""
    return np.where(streaming, linear(gains_db + powers_dbm), 0.0)
