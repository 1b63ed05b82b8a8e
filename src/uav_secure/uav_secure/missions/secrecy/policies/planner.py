"""A receding-horizon planner: each slot it picks the best pair of flights, and flies their first step.

It knows the channel, and of the Eves only where they are and how they move now.
"""

import math
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.policies.lookahead import side_by_side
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
EPISODES_AT_ONCE = 16


def _outside(zones: Zones, pairs: Floats) -> Floats:
    return zones.outside(pairs.swapaxes(-2, -3)).swapaxes(-2, -3)


class Planner:
    """In the open, where secrecy has a slope that a pattern search can climb."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario = scenario
        self._step_m = np.array([uav.speed_mps for uav in scenario.uavs]) * scenario.slot_s

    def _scene(self, view: View, *slots: float) -> Secrecy:
        """A batch of (moments, episodes) rows, at which the Eves have walked for those slots."""
        moments = [replace(view, eves=walked(self._scenario, view.eves, on)) for on in slots]
        view = side_by_side(moments)
        return Secrecy(self._scenario, view.channel, view.bob, view.eves)

    def _goals(self, view: View, rest: Floats, likely: Floats) -> Floats:
        flown, walks, weights = zip(*MOMENTS, strict=True)
        secrecy, zones = self._scene(view, *walks), Zones(self._scenario, view)
        reach_m = np.multiply.outer(flown, self._step_m)[:, None]

        def judge(goals: Floats) -> tuple[Floats, Floats]:
            goals = _outside(zones, np.clip(goals, 0, self._scenario.extent_m))
            pairs = _outside(zones, towards(rest, goals[..., None, :, :, :], reach_m))
            margins = secrecy(pairs.reshape(*pairs.shape[:-4], -1, 2, 2)).reshape(pairs.shape[:-2])
            values = np.maximum(margins, BELOW_ZERO * margins)
            return goals, (values * np.array(weights)[:, None]).sum(axis=-2)

        afresh = best_of(*judge(likely))[0]
        return climb(judge, np.stack([rest, afresh]), LENGTHS_M, HEADINGS)[0]

    def __call__(self, view: View) -> Commands:
        scenario, rest = self._scenario, resting_places(self._scenario, view)[..., :2]
        likely, goals = likely_pairs(view.bob, view.eves, THREATS), np.empty(rest.shape)
        for first in range(0, len(rest), EPISODES_AT_ONCE):  # So that the search stays in cache.
            some = np.arange(first, min(first + EPISODES_AT_ONCE, len(rest)))
            goals[some] = self._goals(view.of_episodes(some), rest[some], likely[:, some])
        stops = _outside(Zones(scenario, view), towards(rest, goals, self._step_m))
        velocities = np.zeros(view.velocities.shape)
        velocities[..., :2] = (stops - rest) / scenario.slot_s

        # Power is chosen for where the lag will have left the UAVs when the slot is scored.
        lag_s = scenario.simulated_lag_s
        fading = math.exp(-scenario.slot_s / lag_s) if lag_s else 0.0
        final = velocities + (view.velocities - velocities) * fading
        secrecy = self._scene(view, 1)
        level = secrecy.by_level(stops - lag_s * final[..., :2]).argmax(axis=0)
        powers_dbm = np.stack([np.full(len(rest), secrecy.alice_dbm), secrecy.jammer_dbm[level]], 1)
        return Commands(velocities, powers_dbm)


def planner(scenario: SecrecyScenario) -> Planner | SitePlanner | TeamPlanner:
    """The planner that suits the scenario's team, belief, site and channel."""
    doubted = scenario.hidden_eves or any(eve.within_m for eve in scenario.eves)
    if doubted or scenario.jammer.count != 1 or len(scenario.bobs) > 1:
        return TeamPlanner(scenario)
    return SitePlanner(scenario) if scenario.is_site_bound else Planner(scenario)
