"""A receding-horizon planner: each slot it picks the best pair of flights, and flies their first step.

It knows the channel, and of the Eves only where they are and how they move now.
"""

import math

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.policies.placement import TeamPlanner
from uav_secure.missions.secrecy.policies.search import (
    Secrecy,
    best_of,
    climb,
    likely_pairs,
    towards,
    walked,
)
from uav_secure.missions.secrecy.policies.site_planner import SitePlanner
from uav_secure.missions.secrecy.policies.zones import Zones
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, View, resting_places

# A flight is judged at these moments: slots flown, slots that the Eves have walked, and weight.
MOMENTS = ((1, 1, 1.0), (8, 8, 1.0), (math.inf, 12, 1.0))
LENGTHS_M = (5.0, 2.0, 0.7)
HEADINGS, THREATS = 5, 3
# Secrecy below zero scores nothing, yet shows the way out.
BELOW_ZERO = 0.1
EPISODES_AT_ONCE = 32


def _outside(zones: Zones, pairs: Floats) -> Floats:
    return zones.outside(pairs.swapaxes(-2, -3)).swapaxes(-2, -3)


class Planner:
    """In the open, where secrecy has a slope that a pattern search can climb."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario = scenario
        self._step_m = np.array([uav.speed_mps for uav in scenario.uavs]) * scenario.slot_s

    def _scene(self, view: View, some: slice, slots: float) -> Secrecy:
        eves = Eves(**{name: values[some] for name, values in vars(view.eves).items()})
        return Secrecy(
            self._scenario, view.channel, view.bob[some], walked(self._scenario, eves, slots)
        )

    def _goals(self, view: View, some: slice, rest: Floats, likely: Floats) -> Floats:
        scenes = [self._scene(view, some, slots) for _, slots, _ in MOMENTS]
        zones = Zones(self._scenario, view.of_episodes(np.arange(len(view.bob))[some]))

        def judge(goals: Floats) -> tuple[Floats, Floats]:
            goals = _outside(zones, np.clip(goals, 0, self._scenario.extent_m))
            values = np.zeros(goals.shape[:-2])
            for secrecy, (flown, _, weight) in zip(scenes, MOMENTS, strict=True):
                margin = secrecy(_outside(zones, towards(rest, goals, flown * self._step_m)))
                values += weight * np.maximum(margin, BELOW_ZERO * margin)
            return goals, values

        afresh = best_of(*judge(likely))[0]
        return climb(judge, np.stack([rest, afresh]), LENGTHS_M, HEADINGS)[0]

    def __call__(self, view: View) -> Commands:
        scenario, rest = self._scenario, resting_places(self._scenario, view)[..., :2]
        likely, goals = likely_pairs(view.bob, view.eves, THREATS), np.empty(rest.shape)
        for first in range(0, len(rest), EPISODES_AT_ONCE):  # So that the search stays in cache.
            some = slice(first, first + EPISODES_AT_ONCE)
            goals[some] = self._goals(view, some, rest[some], likely[:, some])
        stops = _outside(Zones(scenario, view), towards(rest, goals, self._step_m))
        velocities = np.zeros(view.velocities.shape)
        velocities[..., :2] = (stops - rest) / scenario.slot_s

        # Power is chosen for where the lag will have left the UAVs when the slot is scored.
        lag_s = scenario.simulated_lag_s
        fading = math.exp(-scenario.slot_s / lag_s) if lag_s else 0.0
        final = velocities + (view.velocities - velocities) * fading
        secrecy = self._scene(view, slice(None), 1)
        level = secrecy.by_level(stops - lag_s * final[..., :2]).argmax(axis=0)
        powers_dbm = np.stack([np.full(len(rest), secrecy.alice_dbm), secrecy.jammer_dbm[level]], 1)
        return Commands(velocities, powers_dbm)


def planner(scenario: SecrecyScenario) -> Planner | SitePlanner | TeamPlanner:
    """The planner that suits the scenario's team, belief, site and channel."""
    doubted = scenario.hidden_eves or any(eve.within_m for eve in scenario.eves)
    if doubted or scenario.jammer.count != 1 or len(scenario.bobs) > 1:
        return TeamPlanner(scenario)
    return SitePlanner(scenario) if scenario.is_site_bound else Planner(scenario)
