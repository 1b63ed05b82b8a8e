"""The planner among a site's buildings, where secrecy jumps at every corner and has no slope to climb.

It weighs free places near Bob and near the Eves, where they will be, against the time to get there.
If no pair is worth the flight it takes the best single steps.
"""

import math
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.baselines import Greedy
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.policies.search import walked
from uav_secure.missions.secrecy.policies.zones import Zones
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    JAMMER,
    Commands,
    View,
    resting_places,
    unit_moves,
)
from uav_secure.radio.units import levels_dbm

AROUND_BOB_M = 8.0 * unit_moves(8)
THREATS, SLOTS_AHEAD, DISCOUNT, WORTH_BITS = 4, 3, 0.995, 0.2


class SitePlanner(Greedy):
    """As `Greedy`, but it flies to a better pair of places where that is worth the time."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self.within_m = (math.inf, math.inf)
        self.levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]
        self._loudest_dbm = self.levels[ALICE].max()

    def _margins(self, listeners: Listeners, alice: Floats, jammer: Floats) -> Floats:
        """(levels, ..., episodes)."""
        links = listeners.links(alice, jammer)
        return np.stack([links.margin(self._loudest_dbm, dbm) for dbm in self.levels[JAMMER]])

    def _places(self, view: View, rest: Floats, eves: Floats) -> list[Floats]:
        """Each UAV's (places, episodes, 3), of which the first is where it is."""
        range_m = np.linalg.norm(eves - view.bob[:, None], axis=-1)
        nearest = np.where(view.eves.present, range_m, np.inf).argsort(axis=1, kind="stable")
        people = view.bob + AROUND_BOB_M[:, None], eves[np.arange(len(eves)), nearest.T[:THREATS]]
        zones, places = Zones(self.scenario, view), []
        for uav, (pilot, at) in enumerate(zip(self.pilots, people, strict=True)):
            stations = pilot.stations(zones.outside(at).reshape(-1, 3)).reshape(at.shape)
            places.append(np.concatenate([rest[None, :, uav], zones.outside(stations)]))
        return places

    def __call__(self, view: View) -> Commands:
        scenario, commands = self.scenario, super().__call__(view)
        rest, episodes = resting_places(scenario, view), np.arange(len(view.bob))
        later = walked(scenario, view.eves, SLOTS_AHEAD)
        places = self._places(view, rest, later.positions)
        listeners = Listeners(scenario, view.channel, view.bob, later)
        values = self._margins(listeners, places[ALICE][:, None], places[JAMMER][None]).max(axis=0)
        flights = [
            np.linalg.norm(at - at[0], axis=-1) / (pilot.speed_mps * scenario.slot_s)
            for at, pilot in zip(places, self.pilots, strict=True)
        ]
        slots = flights[ALICE][:, None] + flights[JAMMER][None]
        gains = ((values - values[0, 0] - WORTH_BITS) * DISCOUNT**slots).reshape(-1, len(rest))
        best = np.where(gains.max(axis=0) > 0, gains.argmax(axis=0), 0)
        for uav, place in enumerate(np.unravel_index(best, slots.shape[:2])):
            way = self.pilots[uav].heading_for(rest[:, uav], places[uav][place, episodes])
            commands.velocities[place > 0, uav] = way[place > 0]

        ends = rest + commands.velocities * scenario.slot_s
        listeners = Listeners(scenario, view.channel, view.bob, walked(scenario, view.eves, 1))
        level = self._margins(listeners, ends[:, ALICE], ends[:, JAMMER]).argmax(axis=0)
        powers_dbm = np.stack(
            [np.full(len(rest), self._loudest_dbm), self.levels[JAMMER][level]], 1
        )
        return replace(commands, powers_dbm=powers_dbm)
