"""Quality of experience: as delivered to a viewer, and as the paper defines it."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled, inlined
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW

FRAME_S = 1 / 30
REFERENCE_BPS = 80e3
SWITCH_WEIGHT, LATENESS_WEIGHT = 0.5, 4.0
PAPER_DELAY_WEIGHT = 0.5


@inlined
def utility(rate_bps: float) -> float:
    """What a picture of that bitrate is worth to a viewer."""
    return math.log1p(rate_bps / REFERENCE_BPS)


@inlined
def delivered(utilities: float, switch: float, lateness: float) -> float:
    """One fire's QoE from its UEs' summed utilities, its change of utility and ln(bitrate / least rate)."""
    return utilities / CREW - SWITCH_WEIGHT * abs(switch) - LATENESS_WEIGHT * max(lateness, 0.0)


@compiled
def _by_fire(
    places: Ints, rates_bps: Floats, bitrates_bps: Floats, last_bps: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    chosen_bps, least_bps = np.zeros(last_bps.shape), np.full(last_bps.shape, np.inf)
    qoe, switches = np.zeros(last_bps.shape), np.zeros(last_bps.shape)
    for b in range(len(places)):
        for ue in range(places.shape[1]):
            place = places[b, ue]
            if place != NONE:
                chosen_bps[b, place] = max(chosen_bps[b, place], bitrates_bps[b, ue])
                least_bps[b, place] = min(least_bps[b, place], rates_bps[b, ue])
                qoe[b, place] += utility(min(bitrates_bps[b, ue], rates_bps[b, ue]))
        for place in range(last_bps.shape[1]):
            chosen = chosen_bps[b, place]
            if chosen:
                if last_bps[b, place] and last_bps[b, place] != chosen:
                    switches[b, place] = abs(utility(chosen) - utility(last_bps[b, place]))
                lateness = math.log(chosen / least_bps[b, place])
                qoe[b, place] = delivered(qoe[b, place], switches[b, place], lateness)
    return qoe, chosen_bps, FRAME_S * chosen_bps / least_bps, switches


@dataclass(frozen=True)
class Experience:
    """What the viewer got in one slot."""

    qoe: Floats
    """(episodes,)."""
    by_fire: Floats
    """(episodes, places): each fire's part in it, before the mean is taken."""
    frame_time_s: Floats
    """(episodes, places): of each fire's slowest UE; 0 if unwatched."""
    variation: Floats
    """(episodes,): the mean change in quality since the slot before, which smoothness is the lack of."""


class Viewer:
    """Scores slot after slot, remembering the one before."""

    def __init__(self, rule: str, episodes: int, places: int, ues: int) -> None:
        self._rule = rule
        self._fire_ids = np.full((episodes, places), NONE)
        self._last_bps = np.zeros((episodes, places))
        self._watching = np.full((episodes, ues), NONE)
        self._last_quality = np.zeros((episodes, ues))

    def watch(
        self, fire_ids: Ints, places: Ints, rates_bps: Floats, bitrates_bps: Floats
    ) -> Experience:
        """`places` gives each UE's fire, or NONE if it does not stream."""
        last_bps = np.where(fire_ids == self._fire_ids, self._last_bps, 0.0)
        by_fire, self._last_bps, frame_time_s, switches = _by_fire(
            places, rates_bps, bitrates_bps, last_bps
        )
        self._fire_ids = fire_ids
        if self._rule == "paper":
            return self._as_printed(places, rates_bps, bitrates_bps, frame_time_s)
        burning = np.maximum((fire_ids != NONE).sum(axis=1), 1)
        return Experience(
            by_fire.sum(axis=1) / burning, by_fire, frame_time_s, switches.sum(axis=1) / burning
        )

    def _as_printed(
        self, places: Ints, rates_bps: Floats, bitrates_bps: Floats, frame_time_s: Floats
    ) -> Experience:
        """Equations 16 and 17, over the streaming UEs."""
        streaming = places != NONE
        quality = np.log(
            np.divide(rates_bps, bitrates_bps, out=np.ones(places.shape), where=streaming)
        )
        watching = np.where(streaming, np.take_along_axis(self._fire_ids, places, axis=1), NONE)
        change = np.abs(quality - self._last_quality) * (streaming & (watching == self._watching))
        self._watching, self._last_quality = watching, quality
        terms, count = quality - change, np.maximum(streaming.sum(axis=1), 1)
        delay_s = (frame_time_s.max(axis=1) - FRAME_S) * streaming.any(axis=1)
        members = places[:, None] == np.arange(frame_time_s.shape[1])[:, None]
        by_fire = (terms[:, None] * members).sum(axis=2) / CREW - PAPER_DELAY_WEIGHT * frame_time_s
        qoe = terms.sum(axis=1) / count - PAPER_DELAY_WEIGHT * delay_s
        return Experience(qoe, by_fire, frame_time_s, change.sum(axis=1) / count)
