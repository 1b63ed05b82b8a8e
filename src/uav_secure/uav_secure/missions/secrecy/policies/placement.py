"""The best places for a whole team to hover in, found by a pattern search on the expected secrecy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.secrecy.baselines import Greedy
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.policies.forecast import SPOTS, Forecast, Trial
from uav_secure.missions.secrecy.policies.lookahead import (
    ONWARDS,
    UP_AND_DOWN,
    Steps,
    later,
    once_each,
    side_by_side,
)
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.policies.search import GOLDEN_TURN
from uav_secure.missions.secrecy.policies.zones import Zones
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, unit_moves

# A jammer's strides while every first guess is searched, and then while only the best one is.
ROUGH_M, FINE_M = (24.0, 14.0, 8.0, 5.0), tuple(np.geomspace(14.0, 0.5, 12))
# Secrecy is several times more sensitive to Alice's place than to a jammer's.
ALICE_STRIDE, HEADINGS = 0.35, 6
RINGS_M = (25.0, 50.0, 90.0, 180.0)
# For a guess by the Eves: how far Alice backs away from the first, and each jammer stands beyond its own.
BEYOND_M = ((0.0, 0.0), (5.0, 8.0), (9.0, 25.0))
BELOW_ZERO = 0.1
# The planner searches this often, and follows a Bob whose turn is at least this long.
REPLAN_S, TURN_S = 20.0, 30.0


def _guesses(scenario: SecrecyScenario, view: View) -> Floats:
    """(guesses, episodes, UAVs, 3): jammers on rings round the Bobs, or by the nearest Eves."""
    count, eves, centre = scenario.jammer.count, view.eves, view.bob[:, None]
    ring = np.vstack(
        [np.zeros(3), unit_moves(count)[1:] @ [(0.8, 0.6, 0), (-0.6, 0.8, 0), (0, 0, 0)]]
    )
    guesses = [centre + radius_m * ring for radius_m in RINGS_M[: 4 if count else 1]]
    if len(scenario.bobs) > 1:
        guesses.append(view.bobs.mean(axis=1, keepdims=True) + RINGS_M[2] * ring)
    offsets = (eves.positions - centre) * (1, 1, 0) + 1e-6
    range_m = np.linalg.norm(offsets, axis=-1)
    nearest = np.where(eves.present, range_m, np.inf).argsort(axis=1, kind="stable")[
        :, : count or 1
    ]
    chosen = np.arange(len(centre))[:, None], nearest
    outwards, there = (offsets / range_m[..., None])[chosen], eves.present[chosen][..., None]
    for alice_m, jammer_m in BEYOND_M if eves.present.any() else ():
        guess, followed = centre + RINGS_M[1] * ring, slice(JAMMER, JAMMER + nearest.shape[1])
        guess[:, :JAMMER] -= alice_m * outwards[:, :1] * there[:, :1]
        if count:
            beyond = centre + offsets[chosen] + jammer_m * outwards
            guess[:, followed] = np.where(there, beyond, guess[:, followed])
        guesses.append(guess)
    return np.stack(guesses)


class Search:
    """Moves one UAV at a time, while each moment of the mission has its own best powers."""

    def __init__(self, scenario: SecrecyScenario, pilots: Sequence[Pilot]) -> None:
        self._scenario, self._pilots = scenario, pilots

    def best(self, slots_on: Sequence[int], view: View) -> tuple[Floats]:
        """(episodes, UAVs, 3) places with the most secrecy over the slots that are so far on."""
        scenario, episodes = self._scenario, np.arange(len(view.bob))
        moments = [
            replace(later(scenario, view, on), bob=view.bobs[:, scenario.served(view.slot + on)])
            for on in slots_on
        ]
        guesses = _guesses(scenario, moments[0])
        guesses[..., 2] = 0.0
        people = guesses.reshape(-1, *guesses.shape[2:]).swapaxes(0, 1)
        places = np.stack([p.stations(at) for p, at in zip(self._pilots, people, strict=True)])
        places, values = self._climb(moments, places, ROUGH_M, SPOTS)
        best = values.reshape(len(guesses), -1).argmax(axis=0) * len(episodes) + episodes
        return (self._climb(moments, places[:, best], FINE_M, 4 * SPOTS)[0].swapaxes(0, 1),)

    def _climb(
        self, moments: Sequence[View], places: Floats, strides_m: Sequence[float], spots: int
    ) -> tuple[Floats, Floats]:
        """From (UAVs, rows, 3) places to better ones, with each row's value."""
        scenario, rows = self._scenario, np.arange(places.shape[1])
        copies = len(rows) // len(moments[0].bob)
        forecast = Forecast(scenario, side_by_side(moments, copies), spots)
        zones, levels = Zones(scenario, side_by_side(moments[:1], copies)), None
        for turn, stride_m in enumerate(strides_m):
            angles = 2 * np.pi * (np.arange(HEADINGS) / HEADINGS + turn * GOLDEN_TURN)
            ways = np.vstack(
                [np.zeros(3), np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)]
            )
            options = []
            for uav, (pilot, place) in enumerate(zip(self._pilots, places, strict=True)):
                moves = np.vstack([ways, UP_AND_DOWN]) if pilot.high[2] > pilot.low[2] else ways
                moves = moves * stride_m * (ALICE_STRIDE if uav == ALICE else 1.0)
                ends = zones.outside(place + moves[:, None])
                options.append(pilot.after(place, (ends - place) / scenario.slot_s)[0])
            trial = Trial(forecast, [np.tile(x, (1, len(moments), 1)) for x in options], 0, levels)
            for uav, ends in enumerate(options):
                margins = trial.margins(uav, 1 if forecast.hidden else None)
                margins = np.maximum(margins, BELOW_ZERO * margins)  # It shows the way out of zero.
                values = sum(np.split(margins, len(moments), axis=1), np.zeros(ends.shape[:2]))
                values -= 100.0 * (zones.hold(ends) | self._crowded(uav, ends, places))
                taken = values.argmax(axis=0)
                trial.take(uav, np.tile(taken, len(moments)))
                places[uav] = ends[taken, rows]
            levels = trial.levels
        return places, values.max(axis=0)

    def _crowded(self, uav: int, ends: Floats, places: Floats) -> Floats:
        """Which of a UAV's (options, rows, 3) ends are too near another's place."""
        offsets = ends[:, None] - np.delete(places, uav, axis=0)
        offsets[..., 2] *= not self._scenario.in_field
        return (np.linalg.norm(offsets, axis=-1) < self._scenario.kept.apart_m).any(axis=1)


class Placement(Greedy):
    """Flies to the best fixed places for the whole mission and stays. Powers are chosen each slot."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self._search, self._places = Search(scenario, self.pilots), np.empty(0)

    def moves(self, pilot: Pilot) -> Floats:
        return np.zeros((1, 3))

    def is_due(self, view: View) -> bool:
        """Whether to search anew in this slot."""
        return view.slot == 0

    def horizon_slots(self, view: View) -> int:
        """For how long the places are to serve."""
        return self.scenario.slots

    def _slots_on(self, view: View) -> list[int]:
        """A few slots that are spread over the horizon, and fairly over the Bobs whom it serves."""
        scenario, horizon = self.scenario, self.horizon_slots(view)
        by_bob: dict[int, list[int]] = {}
        for on in range(horizon):
            by_bob.setdefault(scenario.served(view.slot + on), []).append(on)
        walkers = view.eves.present.any()
        shares = (0.15, 0.5, 0.85) if walkers and len(by_bob) == 1 else (0.5,)
        return [turns[int(share * len(turns))] for turns in by_bob.values() for share in shares]

    def stations(self, view: View, rest: Floats) -> Floats:
        if self.is_due(view) or len(self._places) != len(rest):
            # The search does not look at the UAVs, so episodes that differ only in those share it.
            scene = replace(view, positions=0 * rest, velocities=0 * rest)
            (places,) = once_each(partial(self._search.best, self._slots_on(view)), scene)
            if self.scenario.jammer.count > 1:
                for jammers, found in zip(rest[:, JAMMER:], places[:, JAMMER:], strict=True):
                    squared_m2 = ((jammers[:, None] - found) ** 2).sum(axis=-1)
                    found[:] = found[scipy.optimize.linear_sum_assignment(squared_m2)[1]]
            self._places = places
        return self._places

    def pick(self, view: View, steps: list[Steps], trial: Trial) -> list[Ints]:
        onwards = np.full(len(view.bob), ONWARDS)
        for uav in range(len(steps)):
            trial.move(uav, onwards)
        trial.tune()
        return [onwards] * len(steps)


class TeamPlanner(Placement):
    """Searches again as the Eves walk and the Bobs take turns, and near its places is `Greedy`.

    With nobody reported and one Bob the belief never changes, and it flies as `Placement` does.
    """

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self.within_m = (8.0, 12.0)
        self._long_turns = (
            len(scenario.bobs) > 1 and scenario.turn_slots * scenario.slot_s >= TURN_S
        )
        self._replan_slots = math.ceil(REPLAN_S / scenario.slot_s)

    def moves(self, pilot: Pilot) -> Floats:
        return Greedy.moves(self, pilot) if self._adjusts else super().moves(pilot)

    @property
    def _adjusts(self) -> bool:
        """Against hidden Eves alone the search is finer than a step's forecast."""
        return bool(self.scenario.eves) or not self.scenario.hidden_eves

    def is_due(self, view: View) -> bool:
        new_turn = self._long_turns and view.slot % self.scenario.turn_slots == 0
        stale = view.eves.present.any() and view.slot % self._replan_slots == 0
        return view.slot == 0 or new_turn or bool(stale)

    def horizon_slots(self, view: View) -> int:
        scenario = self.scenario
        if self._long_turns:
            return min(self._replan_slots, scenario.turn_slots - view.slot % scenario.turn_slots)
        return max(
            self._replan_slots, (len(scenario.bobs) > 1) * len(scenario.bobs) * scenario.turn_slots
        )

    def pick(self, view: View, steps: list[Steps], trial: Trial) -> list[Ints]:
        return (Greedy if self._adjusts else Placement).pick(self, view, steps, trial)
