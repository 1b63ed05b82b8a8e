"""Scripted policies to compare with. Alice flies to Bob, and the jammers to the Eves or round him."""

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.secrecy.policies.forecast import Trial
from uav_secure.missions.secrecy.policies.lookahead import ONWARDS, UP_AND_DOWN, InTurn, Steps
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.policies.zones import station_off_m
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    JAMMER,
    Commands,
    View,
    resting_places,
    unit_moves,
)
from uav_secure.radio.units import SILENT_DBM, levels_dbm

# A jammer with no Eve to follow stands this many inner rings from Bob, or else this far.
RING_SHARE, RING_M = 1.5, 45.0


def nearest_eve(view: View) -> Floats:
    """(episodes, 3): the position of the Eve nearest to Bob."""
    offsets = view.eves.positions - view.bob[:, None]
    squared = np.where(view.eves.present, np.einsum("...i,...i", offsets, offsets), np.inf)
    return view.eves.positions[np.arange(len(squared)), squared.argmin(axis=1)]


def _posts(scenario: SecrecyScenario, view: View) -> Floats:
    """(episodes, jammers, 3): the Eves nearest to Bob, and for any jammers left a ring round him."""
    count, eves, hidden = scenario.jammer.count, view.eves, scenario.hidden_eves
    offsets = eves.positions - view.bob[:, None]
    squared = np.where(eves.present, np.einsum("...i,...i", offsets, offsets), np.inf)
    nearest = squared.argsort(axis=1, kind="stable")[:, :count]
    rows, followed = np.arange(len(nearest))[:, None], nearest.shape[1]
    radius_m = RING_SHARE * hidden.range_m[0] if hidden else RING_M
    posts = view.bob[:, None] + radius_m * unit_moves(count)[1:]
    there = eves.present[rows, nearest, None]
    posts[:, :followed] = np.where(there, eves.positions[rows, nearest], posts[:, :followed])
    return posts


class Loud:
    """Both radios at their highest level."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        self.scenario = scenario
        self.levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]
        self.powers_dbm = np.array([levels.max() for levels in self.levels])
        self.speeds_mps = np.array([uav.speed_mps for uav in scenario.uavs])
        self._pilots = [
            Pilot(scenario, uav.envelope) for uav in scenario.uavs if scenario.needs_pilots
        ]

    def __call__(self, view: View) -> Commands:
        goals = np.concatenate([view.bob[:, None], _posts(self.scenario, view)], axis=1)
        rest = resting_places(self.scenario, view)
        powers_dbm = np.tile(self.powers_dbm, (len(goals), 1))
        if self._pilots:
            led = [
                p.heading_for(rest[:, u], p.stations(goals[:, u], station_off_m(self.scenario)))
                for u, p in enumerate(self._pilots)
            ]
            return Commands(np.stack(led, axis=1), powers_dbm)
        velocities = (goals - rest) / self.scenario.slot_s
        velocities[..., 2] = 0
        speeds = np.hypot(velocities[..., 0], velocities[..., 1])
        velocities *= (self.speeds_mps / np.maximum(speeds, self.speeds_mps))[..., None]
        return Commands(velocities, powers_dbm)


class Silent(Loud):
    """The jammer's radio is off."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self.powers_dbm[JAMMER:] = SILENT_DBM


class Greedy(InTurn):
    """Each UAV flies to its station, and near it takes the step with the most expected secrecy."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        # Alice's and a jammer's. Farther off, the best single step leads to the nearest reflection,
        # or away from the Eves and never to Bob.
        self.within_m = (5.0, 38.0) if scenario.is_site_bound else (25.0, 38.0)

    def moves(self, pilot: Pilot) -> Floats:
        """Where a slot at full speed is a long way, there are shorter steps too."""
        slot_s, headings = self.scenario.slot_s, unit_moves(self.scenario.headings)
        slower = [m / slot_s for m in (1.5, 6.0) if 2 * m <= pilot.speed_mps * slot_s]
        moves = [headings * pilot.speed_mps, *(headings[1:] * speed for speed in slower)]
        if pilot.high[2] > pilot.low[2]:
            moves.append(UP_AND_DOWN * pilot.climb_mps)
        return np.vstack(moves)

    def pick(self, view: View, steps: list[Steps], trial: Trial) -> list[Ints]:
        taken = []
        for uav, options in enumerate(steps):
            margins = np.where(options.barred, -np.inf, trial.margins(uav, self.levels_apart))
            near = options.away_m <= self.within_m[min(uav, 1)]
            taken.append(np.where(near, margins.argmax(axis=0), ONWARDS))
            trial.take(uav, taken[-1])
        trial.tune()
        return taken
