"""Where the reported Eves probably are, from all their reports so far.

A report that moves otherwise than its velocity says shows that reports err. Their mean is then the
better estimate, and their scatter says how far off that may be. Exact reports are left as they are.
"""

import math
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats, uncounted
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.sites.ground import moved_to

# A report that is this far from where every track leads begins a new one.
GATE_M = 25.0
# An estimate stays this near to the last report, in case she walks and the reports do not say so.
MOST_OFF_M = 15.0
# The mean is over this long at most, and errors this far apart in time are taken as independent.
MEMORY_S, INDEPENDENT_S = 200.0, 40.0
# Her disc's radius, in root-mean-square errors of the estimate.
DOUBT = 2.0
# Columns of a track: the last report; from it to the estimate; the reports' mean squared distance
# from the estimate; and the time that they span.
X, Y, VX, VY, OFF_X, OFF_Y, SCATTER, AGE = range(8)


@uncounted
def _go_on(old: Floats, new: Floats, east: float, north: float, passed_s: float) -> None:
    """Continues a track with a report that is so many metres from where it led."""
    # Nothing says when she turned, so a jump then is taken as true.
    if abs(east) + abs(north) < 1e-6 or abs(new[VX] - old[VX]) + abs(new[VY] - old[VY]) > 1e-6:
        east = north = 0.0
    east, north = old[OFF_X] - east, old[OFF_Y] - north
    new[AGE] = min(old[AGE] + passed_s, MEMORY_S)
    gain, miss2 = passed_s / (new[AGE] + passed_s), east * east + north * north
    kept = min(1 - gain, MOST_OFF_M / math.sqrt(miss2))
    new[OFF_X], new[OFF_Y] = kept * east, kept * north
    new[SCATTER] = old[SCATTER] + gain * (miss2 - old[SCATTER])


@uncounted
def _follow(before: Floats, after: Floats, passed_s: float, gaps_m: Floats) -> None:
    """Each track goes on to its nearest report, unless another leads nearer to that."""
    for episode in range(len(before)):
        for old in before[episode]:
            x, y = old[X] + old[VX] * passed_s, old[Y] + old[VY] * passed_s
            nearest, least_m = -1, GATE_M
            for eve in range(after.shape[1]):
                gap_m = math.sqrt(
                    (after[episode, eve, X] - x) ** 2 + (after[episode, eve, Y] - y) ** 2
                )
                if gap_m < least_m:
                    nearest, least_m = eve, gap_m
            if nearest >= 0 and least_m < gaps_m[episode, nearest]:
                new, gaps_m[episode, nearest] = after[episode, nearest], least_m
                _go_on(old, new, new[X] - x, new[Y] - y, passed_s)


class Tracker:
    """Follows the reports of one batch of flights, whatever their order."""

    def __init__(self, scenario: SecrecyScenario, view: View) -> None:
        self._scenario, self._slot = scenario, view.slot - 1
        self._tracks = np.empty((len(view.bob), 0, AGE + 1))

    def __call__(self, view: View) -> View:
        """The belief with each Eve at her estimate, and with her disc widened by its doubt."""
        eves, passed_s = view.eves, (view.slot - self._slot) * self._scenario.slot_s
        tracks = np.zeros((*eves.present.shape, AGE + 1))
        tracks[..., :VX] = np.where(eves.present[..., None], eves.positions[..., :2], np.nan)
        tracks[..., VX:OFF_X] = eves.velocities[..., :2]
        _follow(self._tracks, tracks, max(passed_s, 1e-9), np.full(eves.present.shape, GATE_M))
        self._tracks, self._slot = tracks, view.slot
        if not tracks[..., SCATTER].any():
            return view
        spots = eves.positions[..., :2] + tracks[..., OFF_X : OFF_Y + 1]
        positions = moved_to(self._scenario.place, eves.positions, spots)
        doubt_m = DOUBT * np.sqrt(tracks[..., SCATTER] / (1 + tracks[..., AGE] / INDEPENDENT_S))
        return replace(
            view, eves=replace(eves, positions=positions, within_m=eves.within_m + doubt_m)
        )
