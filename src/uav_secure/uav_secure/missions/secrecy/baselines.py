"""Scripted policies to compare with. Alice flies to Bob; Jammer follows the Eve nearest to him."""

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.policies.lookahead import SiteGreedy
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    JAMMER,
    Commands,
    View,
    resting_places,
    unit_moves,
)
from uav_secure.radio.units import SILENT_DBM, levels_dbm

# Farther from Bob than this, the best single step leads away from the Eves and never to him.
GREEDY_WITHIN_M = 25.0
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
                p.heading_for(rest[:, u], p.stations(goals[:, u]))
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


class Greedy(Loud):
    """Each slot, the pair of Alice's step and the jammer's power with the most secrecy."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self._moves = unit_moves(scenario.headings) * scenario.alice.speed_mps

    def __call__(self, view: View) -> Commands:
        scenario, commands = self.scenario, super().__call__(view)
        rest, episodes = resting_places(scenario, view), np.arange(len(view.bob))
        near = np.hypot(*(rest[:, ALICE] - view.bob)[:, :2].T) <= GREEDY_WITHIN_M
        moves = np.where(near[:, None], self._moves[:, None], commands.velocities[:, ALICE])
        alice = rest[:, ALICE] + moves * scenario.slot_s
        jammer = rest[:, JAMMER] + commands.velocities[:, JAMMER] * scenario.slot_s
        links = Listeners(scenario, view.channel, view.bob, view.eves).links(alice, jammer[None])
        levels = self.levels[JAMMER]
        margins = np.stack([links.margin(self.powers_dbm[ALICE], level) for level in levels])
        level, move = np.divmod(margins.reshape(-1, len(episodes)).argmax(axis=0), len(moves))
        commands.velocities[:, ALICE] = moves[move, episodes]
        commands.powers_dbm[:, JAMMER] = levels[level]
        return commands


def greedy(scenario: SecrecyScenario) -> Greedy | SiteGreedy:
    """The baseline that looks one step ahead, among obstacles or in the open."""
    scenario.require_pair("greedy")
    return SiteGreedy(scenario) if scenario.is_site_bound else Greedy(scenario)
