"""What each step and each power would do to secrecy on a site. Site-aware policies choose from this.

Decisions are taken in turn, each knowing those before it: Alice's step, Jammer's step, Jammer's
power, Alice's power.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.missions.secrecy.link import Listeners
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
from uav_secure.radio.units import levels_dbm

# The first step follows the way to the UAV's station, and the second is to hover. Headings follow,
# then up and down.
ONWARDS, HOVER, OTHER_STEPS = 0, 1, 4


@dataclass(frozen=True)
class Steps:
    """One UAV's options, as (options, episodes, ...)."""

    velocities: Floats
    places: Floats
    barred: Bools
    losses_db: Floats
    """With Bob and the Eves as a first axis."""
    station: Floats
    """(episodes, 3): Alice's is by Bob, and Jammer's by the Eve who would hear her best."""

    @property
    def away_m(self) -> Floats:
        return np.linalg.norm(self.station - self.places[HOVER], axis=-1)


class Lookahead(ABC):
    """A policy that lays out each decision's options. A subclass picks among them."""

    def __init__(self, scenario: SecrecyScenario, headings: int) -> None:
        self.scenario = scenario
        self.pilots = [Pilot(scenario, uav.envelope) for uav in scenario.uavs]
        self.levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]
        self._moves = [
            np.vstack([unit_moves(headings) * p.speed_mps, np.outer((1, -1), (0, 0, p.climb_mps))])
            for p in self.pilots
        ]

    @abstractmethod
    def step(self, uav: int, view: View, steps: Steps, margins: Floats) -> Ints:
        """`margins` is (options, episodes): secrecy before clipping, at the best powers."""

    @abstractmethod
    def level(self, uav: int, bob_rates: Floats, leaked: Floats) -> Ints:
        """From (levels, episodes) rates."""

    def _steps(self, uav: int, listeners: Listeners, place: Floats, station: Floats) -> Steps:
        pilot, moves = self.pilots[uav], self._moves[uav]
        velocities = np.empty((1 + len(moves), *place.shape))
        velocities[ONWARDS], velocities[HOVER:] = pilot.heading_for(place, station), moves[:, None]
        places, barred = pilot.after(place, velocities)
        return Steps(velocities, places, barred, listeners.losses_from(places), station)

    def __call__(self, view: View) -> Commands:
        scenario, episodes = self.scenario, np.arange(len(view.bob))
        listeners = Listeners(scenario, view.channel, view.bob, view.eves)
        rest = resting_places(scenario, view)
        by_bob = self.pilots[ALICE].stations(view.bob)
        heard_db = np.where(view.eves.present.T, listeners.losses_from(by_bob)[1:], np.inf)
        by_eve = self.pilots[JAMMER].stations(
            view.eves.positions[episodes, heard_db.argmin(axis=0)]
        )
        steps = [self._steps(u, listeners, rest[:, u], at) for u, at in enumerate((by_bob, by_eve))]

        losses = [each.losses_db[:, HOVER, None] for each in steps]
        velocities, powers_dbm = np.empty((len(rest), 2, 3)), np.empty((len(rest), 2))
        loudest = self.levels[ALICE].max()
        for uav, options in enumerate(steps):
            losses[uav] = options.losses_db
            tried = listeners.wiretap(losses).for_options()
            margins = tried.margin(loudest, self.levels[JAMMER][:, None, None]).max(axis=0)
            taken = self.step(uav, view, options, margins)
            velocities[:, uav] = options.velocities[taken, episodes]
            losses[uav] = options.losses_db[:, None, taken, episodes]
        links = listeners.wiretap(losses)
        rates = links.rates(links.sinr(loudest, self.levels[JAMMER][:, None]))
        powers_dbm[:, JAMMER] = self.levels[JAMMER][self.level(JAMMER, *rates)]
        rates = links.rates(links.sinr(self.levels[ALICE][:, None], powers_dbm[:, JAMMER]))
        powers_dbm[:, ALICE] = self.levels[ALICE][self.level(ALICE, *rates)]
        return Commands(velocities, powers_dbm)


class SiteGreedy(Lookahead):
    """Each UAV flies to its station, and near it takes the step with the most secrecy."""

    # Alice's and Jammer's. Farther off, the best single step leads to the nearest reflection.
    within_m = (5.0, 38.0)

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario, scenario.headings)

    def step(self, uav: int, view: View, steps: Steps, margins: Floats) -> Ints:
        best = np.where(steps.barred, -np.inf, margins).argmax(axis=0)
        return np.where(steps.away_m <= self.within_m[uav], best, ONWARDS)

    def level(self, uav: int, bob_rates: Floats, leaked: Floats) -> Ints:
        return (bob_rates - leaked).argmax(axis=0)
