"""Fires coming and going, slot by slot."""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.core.draws import Draws, gaussian, mix, unit
from uav_secure.faults.schedule import DrawnFault, FaultStage, FaultState, Schedule
from uav_secure.missions.wildfire.fires import NONE, Fires
from uav_secure.missions.wildfire.keys import regions_overlap
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.room import gaps_m
from uav_secure.missions.wildfire.world.truth import Front, Truth

ENDLESS_SLOTS = 2**40
# No place holds this id.
NEVER_LIT = NONE - 1
# A fire that finds no room in this many tries does not start. The first fire tries for longer.
TRIES, FIRST_TRIES = 200, 100_000
_overlap = inlined(regions_overlap)


class _Rules(NamedTuple):
    extent_m: tuple[float, float]
    base: tuple[float, float]
    fire_free_m: float
    zone_m: float
    reach_m: float
    lifetime_slots: tuple[int, int]
    median_height_m: float
    log_height_spread: float
    max_height_m: float


@inlined
def _poisson(draw: float, mean: float, most: int) -> int:
    count, chance = 0, math.exp(-mean)
    while draw > chance and count < most:
        count += 1
        draw, chance = draw - chance, chance * mean / count
    return count


@compiled
def _arrive(
    rules: _Rules,
    keys: Floats,
    slot: int,
    mean: float,
    ids: Ints,
    tops: Floats,
    ends: Ints,
    counts: Ints,
) -> None:
    places, (shortest, longest) = ids.shape[1], rules.lifetime_slots
    for b in range(len(keys)):
        arrivals = _poisson(unit(keys[b], 0), mean, places)
        for arrival in range(max(arrivals, 1) if slot == 0 else arrivals):
            key, place = mix(keys[b], 1 + arrival), np.argmin(ids[b])
            if ids[b, place] != NONE:
                break
            for attempt in range(TRIES if counts[b] else FIRST_TRIES):
                x = rules.reach_m + unit(key, 4 + 2 * attempt) * (
                    rules.extent_m[0] - 2 * rules.reach_m
                )
                y = rules.reach_m + unit(key, 5 + 2 * attempt) * (
                    rules.extent_m[1] - 2 * rules.reach_m
                )
                free = math.hypot(x - rules.base[0], y - rules.base[1]) >= rules.fire_free_m
                for other in range(places):
                    east, north = x - tops[b, other, 0], y - tops[b, other, 1]
                    if ids[b, other] != NONE and _overlap(east, north, rules.zone_m, rules.reach_m):
                        free = False
                if free:
                    height_m = rules.median_height_m * math.exp(
                        rules.log_height_spread * gaussian(key, 0)
                    )
                    life = shortest + int(unit(key, 2) * (longest - shortest + 1))
                    if slot == 0 and arrival > 0:  # It has been burning for a while already.
                        life = math.ceil(life * unit(key, 3))
                    tops[b, place, 0], tops[b, place, 1] = x, y
                    tops[b, place, 2] = min(height_m, rules.max_height_m)
                    ids[b, place], ends[b, place] = counts[b], slot + life
                    counts[b] += 1
                    break


class FireSource:
    """An iterator over the slots' fires: listed ones or Poisson arrivals, and those of faults."""

    def __init__(self, scenario: WildfireScenario, draws: Draws) -> None:
        self._scenario, self._draws, self._slot = scenario, draws, 0
        self._fires = Fires.none(len(draws), scenario.max_fires, bool(scenario.spreading))
        self._truth = Truth(scenario, draws) if scenario.spreading else None
        # By a spreading fire's index in the scenario: the id that it got in each episode.
        self._spreading: dict[int, Ints] = {}
        self._ends, self._counts = np.zeros_like(self._fires.ids), np.zeros(len(draws), np.int64)
        self.schedule = Schedule(scenario, draws)
        # By fault: the id that its fire got in each episode.
        self._lit: dict[str, Ints] = {}
        arrivals = scenario.arrivals
        self._rules = _Rules(
            scenario.extent_m,
            scenario.base,
            scenario.fire_free_m,
            scenario.zone_m,
            scenario.reach_m,
            arrivals.lifetime_slots,
            arrivals.median_height_m,
            arrivals.log_height_spread,
            arrivals.max_height_m,
        )

    def __next__(self) -> Fires:
        scenario, slot = self._scenario, self._slot
        ids, tops = self._fires.ids.copy(), self._fires.layout.copy()
        over = self._ends <= slot
        for drawn in self.schedule.of_kind("fire"):
            if drawn.name in self._lit and self._has_come(drawn.withdrawn_s):
                over |= ids == self._lit[drawn.name][:, None]
        ids[over], tops[over] = NONE, np.nan
        for index, fire in enumerate(scenario.listed):
            if fire.start_slot != slot:
                continue
            if fire.at and not fire.spreads:
                self._light(ids, tops, True, (*fire.at, fire.height_m), fire.slots)
            elif self._truth and slot < scenario.slots:
                lights = self._light(ids, tops, True, (math.nan,) * 3, fire.slots)
                self._spreading[index] = np.where(lights, self._counts - 1, NEVER_LIT)
        for index, numbers in self._spreading.items():
            assert self._truth
            episodes, places = np.nonzero(ids == numbers[:, None])
            tops[episodes, places] = self._truth.briefed(index, slot)[episodes]
        for drawn in self.schedule.of_kind("fire"):
            self._light_fault(ids, tops, drawn)
        if scenario.fires is None:
            mean = scenario.arrivals.rate_at(slot)
            if slot == 0:  # As many as would be burning after a long time at this rate.
                mean *= sum(scenario.arrivals.lifetime_slots) / 2
            keys = self._draws.keys("fires", slot)
            _arrive(self._rules, keys, slot, mean, ids, tops, self._ends, self._counts)
        self._fires, self._slot = Fires(ids, tops), slot + 1
        return self._fires

    def fronts(self) -> dict[int, Front]:
        """By id, those of the last slot's spreading fires, in the batch's first episode."""
        burning = {
            i: int(ids[0]) for i, ids in self._spreading.items() if ids[0] in self._fires.ids[0]
        }
        truth, slot = self._truth, self._slot - 1
        return {number: truth.front(i, slot) for i, number in burning.items()} if truth else {}

    def fault_states(self) -> list[FaultState]:
        """How far each fault's fire is in the last slot, in the batch's first episode."""
        return [self._state_of(drawn) for drawn in self.schedule.of_kind("fire")]

    def _state_of(self, drawn: DrawnFault) -> FaultState:
        ids, number = self._fires.ids[0], self._lit[drawn.name][0]
        if number != NONE and number in ids:
            return FaultState(drawn.name, FaultStage.ACTING, label=f"fire {number}")
        began_s = (self._slot - 1) * self._scenario.slot_s + 1e-6
        if number != NONE or drawn.withdrawn_s <= began_s or math.isinf(drawn.start_s[0]):
            return FaultState(drawn.name, FaultStage.OVER)
        if drawn.start_s[0] > began_s:
            return FaultState(drawn.name, FaultStage.DUE)
        near = ids[self._crowding(self._fires.tops, drawn.effect.at)[0]]
        reason = f"max_fires is {len(ids)}, and that many burn"
        if self._in_path(drawn.effect.at)[0]:
            reason = "it is in the path of a fire that spreads"
        elif len(near):
            reason = f"it is too near fire {near[0]}"
        return FaultState(drawn.name, FaultStage.WAITING, reason=reason)

    def _has_come(self, time_s: Floats | float) -> Bools:
        return np.less_equal(time_s, self._slot * self._scenario.slot_s + 1e-6)

    def _light_fault(self, ids: Ints, tops: Floats, drawn: DrawnFault) -> None:
        fire, lit = drawn.effect, self._lit.setdefault(drawn.name, np.full(len(ids), NONE))
        due = self._has_come(drawn.start_s) & ~self._has_come(drawn.withdrawn_s) & (lit == NONE)
        if due.any():
            due &= ~self._in_path(fire.at)
        slots = np.full(len(ids), ENDLESS_SLOTS)
        if drawn.fault.duration_s:
            slots[due] = np.rint((drawn.end_s[due] - drawn.start_s[due]) / self._scenario.slot_s)
        lights = self._light(ids, tops, due, (*fire.at, fire.height_m), slots)
        lit[lights] = self._counts[lights] - 1

    def _crowding(self, tops: Floats, at: tuple[float, ...]) -> Bools:
        """(episodes, places): the fires whose regions would overlap those of one at that spot."""
        east, north = (tops[..., :2] - at[:2]).transpose(2, 0, 1)
        return regions_overlap(east, north, self._rules.zone_m, self._rules.reach_m)

    def _in_path(self, at: tuple[float, ...]) -> Bools:
        """(episodes,): whether a spreading fire will come to need the ground of one at that spot."""
        if not self._truth:
            return np.zeros(len(self._counts), bool)
        spot = np.array([(*at[:2], self._scenario.corner_m)])
        return gaps_m(self._truth.ground_taken(), spot) < 0

    def _light(
        self, ids: Ints, tops: Floats, due: Bools | bool, top: tuple[float, ...], slots: Ints | int
    ) -> Bools:
        """In the episodes where it is due and has room, which it returns."""
        lights = due & (ids == NONE).any(axis=1) & ~self._crowding(tops, top).any(axis=1)
        at = np.flatnonzero(lights), ids[lights].argmin(axis=1)
        ids[at], tops[*at, :3] = self._counts[lights], top
        self._ends[at] = self._slot + np.broadcast_to(slots, lights.shape)[lights]
        self._counts += lights
        return lights
