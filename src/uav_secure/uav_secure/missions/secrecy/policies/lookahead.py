"""What each step would do to the expected secrecy. Policies that look ahead choose from this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.policies.forecast import Forecast, Trial
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.policies.search import walked
from uav_secure.missions.secrecy.policies.zones import Zones, station_off_m
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, Commands, resting_places
from uav_secure.sites.ground import on_ground

# The first step follows the way to the UAV's station, and the second is to hover. Others follow.
ONWARDS, HOVER = 0, 1
UP_AND_DOWN = np.array([(0.0, 0.0, 1.0), (0.0, 0.0, -1.0)])
# Jammers with no Eve to follow stand on a ring, this far from the inner to the outer hidden range.
RING_SHARE, RING_M = 0.25, 45.0
EPISODES_AT_ONCE = 64


def later(scenario: SecrecyScenario, view: View, slots: float) -> View:
    """The belief about a moment so many slots on, if the reported Eves keep straight on."""
    return replace(view, eves=walked(scenario, view.eves, slots))


def side_by_side(moments: Sequence[View], copies: int = 1) -> View:
    """One batch of (moments, copies, episodes) rows."""
    views = [view for view in moments for _ in range(copies)]
    parts = zip(*(vars(view.eves).values() for view in views), strict=True)
    bob, bobs = (np.concatenate([getattr(v, name) for v in views]) for name in ("bob", "bobs"))
    return replace(views[0], bob=bob, bobs=bobs, eves=Eves(*map(np.concatenate, parts)))


def once_each(
    work: Callable[..., tuple[Floats, ...]], view: View, *given: Floats
) -> tuple[Floats, ...]:
    """Calls `work(view, *given)` on a few episodes at a time, and once for all that are alike."""
    if len(view.bob) == 1:
        return work(view, *given)
    known = view.positions, view.velocities, view.bob, view.bobs, *vars(view.eves).values(), *given
    table = np.hstack([part.reshape(len(view.bob), -1) for part in known])
    rows = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel()
    _, distinct, copies = np.unique(rows, return_index=True, return_inverse=True)
    few = np.split(distinct, range(EPISODES_AT_ONCE, len(distinct), EPISODES_AT_ONCE))
    results = [work(view.of_episodes(some), *(part[some] for part in given)) for some in few]
    return tuple(np.concatenate(parts)[copies] for parts in zip(*results, strict=True))


def stations_of(
    scenario: SecrecyScenario, pilots: Sequence[Pilot], view: View, rest: Floats
) -> Floats:
    """(episodes, UAVs, 3). Alice's is by Bob, and the jammers' by the Eves who hear that best.

    Any jammers that are left over stand round Bob, evenly from the first one's bearing.
    """
    eves, count = view.eves, scenario.jammer.count
    off_m = station_off_m(scenario)
    by_bob = pilots[ALICE].stations(view.bob, off_m)
    heard_db = Listeners(scenario, view.channel, view.bob, eves).losses_from(by_bob)[1:].T
    threats = np.where(eves.present, heard_db, np.inf).argsort(axis=1, kind="stable")[:, :count]
    rows, followed = np.arange(len(rest))[:, None], threats.shape[1]
    there, posts = eves.present[rows, threats, None], eves.positions[rows, threats]
    if followed < count or not there.all():
        hidden, (east, north, _) = scenario.hidden_eves, (rest[:, 1] - view.bob).T
        radius_m = np.interp(RING_SHARE, (0, 1), hidden.range_m) if hidden else RING_M
        angles = np.arctan2(north, east)[:, None] + 2 * np.pi * np.arange(count) / count
        way = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
        ring = on_ground(scenario.place, view.bob[:, None] * (1, 1, 0) + radius_m * way)
        ring[:, :followed] = np.where(there, posts, ring[:, :followed])
        posts = ring
    pairs = zip(pilots[1:], posts.swapaxes(0, 1), strict=True)
    stations = np.stack([by_bob, *(pilot.stations(post, off_m) for pilot, post in pairs)])
    if scenario.in_field:  # A station inside a zone moves to the side that its UAV comes from.
        nudged = stations + 1e-4 * (rest.swapaxes(0, 1) - stations)
        stations = Zones(scenario, view).outside(nudged)
    return stations.swapaxes(0, 1)


@dataclass(frozen=True)
class Steps:
    """One UAV's options, as (options, episodes, ...)."""

    velocities: Floats
    places: Floats
    barred: Bools
    station: Floats
    """(episodes, 3): where it is heading."""

    @property
    def away_m(self) -> Floats:
        return np.linalg.norm(self.station - self.places[HOVER], axis=-1)


class Lookahead(ABC):
    """A policy that lays out each UAV's steps. A subclass decides among them."""

    foresight_slots = 1

    def __init__(self, scenario: SecrecyScenario) -> None:
        self.scenario = scenario
        self.pilots = [Pilot(scenario, uav.envelope) for uav in scenario.uavs]
        self._moves = [self.moves(pilot) for pilot in self.pilots]
        # Trying every power with every step costs too much against hidden Eves, and gains little.
        self.levels_apart = 0 if scenario.hidden_eves else None

    @abstractmethod
    def moves(self, pilot: Pilot) -> Floats:
        """(moves, 3) velocities, of which the first is to hover."""

    def stations(self, view: View, rest: Floats) -> Floats:
        """(episodes, UAVs, 3): where they are heading, from where they are."""
        return stations_of(self.scenario, self.pilots, view, rest)

    def steps(self, view: View, stations: Floats) -> list[Steps]:
        """Each UAV's options."""
        scenario, zones, steps = self.scenario, Zones(self.scenario, view), []
        rest = resting_places(scenario, view)
        waypoints = zones.detours(rest, stations)
        for uav, (pilot, moves) in enumerate(zip(self.pilots, self._moves, strict=True)):
            place, velocities = rest[:, uav], np.empty((1 + len(moves), len(rest), 3))
            velocities[ONWARDS] = pilot.heading_for(place, np.ascontiguousarray(waypoints[:, uav]))
            velocities[HOVER:] = moves[:, None]
            if scenario.in_field:  # A step into a zone slides along its edge.
                ends = zones.outside(place + velocities * scenario.slot_s)
                velocities = (ends - place) / scenario.slot_s
            places, barred = pilot.after(place, velocities)
            steps.append(Steps(velocities, places, barred | zones.hold(places), stations[:, uav]))
        return steps

    @abstractmethod
    def decide(self, view: View, stations: Floats) -> tuple[Floats, Floats]:
        """The velocities and powers, for a belief whose Eves have already walked on."""

    def __call__(self, view: View) -> Commands:
        scenario = self.scenario
        stations = self.stations(view, resting_places(scenario, view))
        view = later(scenario, view, self.foresight_slots) if self.foresight_slots else view
        if scenario.hidden_eves:
            return Commands(*once_each(self.decide, view, stations))
        return Commands(*self.decide(view, stations))


class InTurn(Lookahead):
    """Decides each UAV's step, each jammer's power and Alice's power, each knowing those before it."""

    @abstractmethod
    def pick(self, view: View, steps: list[Steps], trial: Trial) -> list[Ints]:
        """Each UAV's (episodes,) steps. It leaves the trial at those, with the powers to send."""

    def decide(self, view: View, stations: Floats) -> tuple[Floats, Floats]:
        steps, episodes = self.steps(view, stations), np.arange(len(view.bob))
        trial = Trial(Forecast(self.scenario, view), [each.places for each in steps], HOVER)
        taken = zip(steps, self.pick(view, steps, trial), strict=True)
        return np.stack([s.velocities[at, episodes] for s, at in taken], axis=1), trial.powers_dbm
