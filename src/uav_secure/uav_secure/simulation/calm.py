"""A batch of flights in which no failsafe can act, so that a slot needs the safety filter alone.

These are the papers' vehicles: each follows its filtered request with a first-order lag, and starts
exactly on station. Their way there and home is flown by `Fleet`, when the landing is asked for.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, Records, inlined, uncounted
from uav_secure.flight.audit import NewZones, Surroundings, audit
from uav_secure.flight.energy import Rotors, flight_watts, watts
from uav_secure.flight.navigation import journey_cost
from uav_secure.flight.rules import CRUISING, ON_MISSION, rules_for
from uav_secure.flight.safety import HORIZON_S, neighbourhood_m, new_planes, safe_velocity
from uav_secure.flight.vehicle import Envelope
from uav_secure.scenario.base import Scenario
from uav_secure.simulation.fleet import Fleet, Landing

NO_WIND = (0.0, 0.0, 0.0)


def is_calm(scenario: Scenario, envelopes: Sequence[Envelope]) -> bool:
    """Whether nothing but the safety filter can come between a policy and its vehicles."""
    airframe = scenario.airframe
    if scenario.in_field or scenario.faults or scenario.control_station:
        return False
    if airframe.max_speed_mps > airframe.max_airspeed_mps:
        return False
    rules = rules_for(scenario, envelopes[:1])
    power_w = max(watts(rules.rotors, speed, 0.0) for speed in (0.0, airframe.max_speed_mps))
    _, across_j = journey_cost(rules, rules.limits[0, CRUISING], NO_WIND, scenario.fence_m, NO_WIND)
    most_j = power_w * scenario.slots * scenario.slot_s + 2 * across_j
    return most_j / rules.capacity_j + rules.reserve <= 1


class _Rows(NamedTuple):
    """For one episode. `order` holds the vehicle of each row of the others."""

    order: Ints
    hindered: Bools
    contacts: Ints
    positions: Floats
    velocities: Floats
    commands: Floats
    before: Floats
    planes: Floats


class _Batch(NamedTuple):
    """Arrays lead with the episodes."""

    positions: Floats
    velocities: Floats
    used_j: Floats
    min_separation_m: Floats
    fence_breaches: Ints


@inlined
def _swap(rows: _Rows, one: int, other: int) -> None:
    rows.order[one], rows.order[other] = rows.order[other], rows.order[one]
    for table in (rows.positions, rows.velocities, rows.commands):
        for axis in range(3):
            table[one, axis], table[other, axis] = table[other, axis], table[one, axis]


@uncounted
def _crowd_first(rows: _Rows, limits: Records, slot_s: float, least_m: float) -> int:
    """Moves to the top the hindered vehicles and all that they could meet, and counts them.

    To meet is to be felt by the safety filter, or to come nearer than `least_m`.
    """
    here, speeds, commands, crowd = rows.positions, rows.velocities, rows.commands, 0
    for row in range(len(here)):
        if rows.hindered[row]:
            _swap(rows, row, crowd)
            crowd += 1
    me = 0
    while me < crowd:
        mine = limits[rows.order[me]]
        reach_m = max(neighbourhood_m(mine, HORIZON_S), least_m) + mine.speed_mps * slot_s
        for other in range(crowd, len(here)):
            now_mps = abs(speeds[other, 0]) + abs(speeds[other, 1])
            way_m = max(now_mps, abs(commands[other, 0]) + abs(commands[other, 1])) * slot_s
            east, north = here[me, 0] - here[other, 0], here[me, 1] - here[other, 1]
            if east * east + north * north < (reach_m + way_m) ** 2:
                _swap(rows, other, crowd)
                crowd += 1
        me += 1
    return crowd


@inlined
def _filter(
    world: Surroundings,
    rows: _Rows,
    count: int,
    requests: Floats,
    limits: Records,
    zones: Floats,
    horizon_s: float,
) -> bool:
    """Fills in the commands of the first `count` rows, and says whether any was hindered."""
    among, commands, anyone = rows.positions[:count], rows.commands, False
    for me in range(count):
        asked, mine = requests[rows.order[me]], limits[rows.order[me]]
        (commands[me, 0], commands[me, 1], commands[me, 2]), rows.hindered[me] = safe_velocity(
            me,
            (asked[0], asked[1], asked[2]),
            among,
            rows.velocities,
            mine,
            zones,
            world.solids,
            world.relief,
            horizon_s,
            rows.planes,
        )
        anyone |= rows.hindered[me]
    return anyone


@inlined
def _follow(rows: _Rows, me: int, lag_s: float, decay: float, step_s: float) -> None:
    """The exact solution of the lag, for a steady command."""
    for axis in range(3):
        command, rows.before[me, axis] = rows.commands[me, axis], rows.positions[me, axis]
        excess = rows.velocities[me, axis] - command
        rows.positions[me, axis] += command * step_s + excess * lag_s * (1 - decay)
        rows.velocities[me, axis] = command + excess * decay


@uncounted
def _fly_slot(
    world: Surroundings,
    rotors: Rotors,
    limits: Records,
    batch: _Batch,
    requests: Floats,
    zones: Floats,
    audited: Floats,
    slot_s: float,
    rows: _Rows,
) -> None:
    """A slot is one step. For those whom a limit hinders it is cut up, as a guard would act."""
    vehicles, lag_s, parts = len(limits), limits[0].lag_s, math.ceil(slot_s / HORIZON_S)
    here, speeds = rows.positions, rows.velocities
    for episode in range(len(batch.positions)):
        for me in range(vehicles):
            rows.order[me] = me
            for axis in range(3):
                here[me, axis] = batch.positions[episode, me, axis]
                speeds[me, axis] = batch.velocities[episode, me, axis]
        crowd = 0
        # Step 0 tries the whole slot for all and flies the unhindered. The others fly the crowd.
        for step in range(1 + parts):
            step_s = slot_s / parts if step else slot_s
            count, horizon_s = crowd or vehicles, max(step_s, HORIZON_S)
            anyone = _filter(
                world, rows, count, requests[episode], limits, zones[episode], horizon_s
            )
            if anyone and step == 0 and parts > 1:
                crowd = _crowd_first(rows, limits, slot_s, batch.min_separation_m[episode])
            flown = slice(0, crowd) if step else slice(crowd, vehicles)
            decay = math.exp(-step_s / lag_s) if lag_s > 0 else 0.0
            for me in range(flown.start, flown.stop):
                _follow(rows, me, lag_s, decay, step_s)
                power_w = flight_watts(
                    rotors, (speeds[me, 0], speeds[me, 1], speeds[me, 2]), NO_WIND
                )
                batch.used_j[episode, rows.order[me]] += power_w * step_s
            least_m, breaches = audit(
                world,
                rows.before[flown],
                here[flown],
                speeds[flown],
                audited[episode],
                rows.contacts,
            )
            batch.min_separation_m[episode] = min(batch.min_separation_m[episode], least_m)
            batch.fence_breaches[episode] += breaches
            if not crowd:
                break
        for me in range(vehicles):
            for axis in range(3):
                batch.positions[episode, rows.order[me], axis] = here[me, axis]
                batch.velocities[episode, rows.order[me], axis] = speeds[me, axis]


class CalmFleet:
    """Offers what `Fleet` does. `take_off` makes the `Fleet` of the same episodes."""

    conditions = None

    def __init__(
        self,
        scenario: Scenario,
        starts: Floats,
        envelopes: Sequence[Envelope],
        take_off: Callable[[], Fleet],
    ) -> None:
        self.positions = np.array(starts, float, order="C")
        self.velocities, shape = np.zeros_like(self.positions), self.positions.shape[:2]
        self.in_mission, self._used_j = np.ones(shape, bool), np.zeros(shape)
        self.min_separation_m = np.full(len(starts), math.inf)
        self.fence_breaches = np.zeros(len(starts), np.int64)
        rules = rules_for(scenario, envelopes)
        self._limits, self._rotors = rules.limits[:, ON_MISSION].copy(), rules.rotors
        self._limits["lag_s"] = scenario.simulated_lag_s
        self._world, self._new_zones = Surroundings.of(scenario), NewZones(scenario)
        self._take_off, self._slot_s, self._slots = take_off, scenario.slot_s, 0
        self._zones = np.empty((len(starts), 0, 3))

    @property
    def estimates(self) -> Floats:
        return self.positions

    def advance(self, requests: Floats, zones: Floats | None = None) -> None:
        """Flies one slot. The arrays are replaced, so a view of the slot before stays as it was."""
        self.positions, self.velocities = self.positions.copy(), self.velocities.copy()
        zones = self._zones = self._zones if zones is None else zones
        count, self._slots = len(self._limits), self._slots + 1
        here, speeds, commands, before = np.empty((4, count, 3))
        order, contacts = np.zeros((2, count), np.int64)
        planes = new_planes(self._world.solids, count + zones.shape[1])
        totals = self._used_j, self.min_separation_m, self.fence_breaches
        _fly_slot(
            self._world,
            self._rotors,
            self._limits,
            _Batch(self.positions, self.velocities, *totals),
            np.ascontiguousarray(requests, float),
            zones,
            self._new_zones.audited(zones, self._slots * self._slot_s, self.positions),
            self._slot_s,
            _Rows(order, np.empty(count, bool), contacts, here, speeds, commands, before, planes),
        )
        self.fence_breaches += self._new_zones.overtaken

    def land(self) -> Landing:
        """Flies the way to the stations, and from the last slot's end to the ground."""
        fleet = self._take_off()
        fleet.skip(self._slots, self.positions, self.velocities, self._used_j, self._zones)
        landing = fleet.land()
        np.minimum(self.min_separation_m, fleet.min_separation_m, out=self.min_separation_m)
        self.fence_breaches += fleet.fence_breaches
        return landing
