"""The vehicles of a batch of episodes: requests pass the safety filter, then a first-order lag."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints, compiled, inlined, uncounted
from uav_secure.flight.audit import NewZones, audit
from uav_secure.flight.obstacles import obstacle_planes, obstacles_of
from uav_secure.flight.safety import HORIZON_S, LAG, SPEED, Envelope, filtered, neighbourhood_m
from uav_secure.scenario.base import Scenario
from uav_secure.sites.solids import Solids


@inlined
def _lagged(
    positions: Floats,
    velocities: Floats,
    commands: Floats,
    lag_s: float,
    decay: float,
    step_s: float,
) -> None:
    for vehicle in range(len(positions)):
        for axis in range(3):
            command = commands[vehicle, axis]
            excess = velocities[vehicle, axis] - command
            positions[vehicle, axis] += command * step_s + excess * lag_s * (1 - decay)
            velocities[vehicle, axis] = command + excess * decay


@inlined
def _decay(lag_s: float, step_s: float) -> float:
    return math.exp(-step_s / lag_s) if lag_s > 0 else 0.0


@compiled
def follow(
    positions: Floats, velocities: Floats, commands: Floats, lag_s: float, step_s: float
) -> None:
    """Moves (vehicles, 3) arrays in place: the exact solution of the lag for a steady command."""
    _lagged(positions, velocities, commands, lag_s, _decay(lag_s, step_s), step_s)


class _Scratch(NamedTuple):
    """For one episode. `order` holds the vehicle of each row of the others."""

    order: Ints
    hindered: Bools
    positions: Floats
    velocities: Floats
    commands: Floats
    before: Floats
    planes: Floats


@inlined
def _swap(rows: _Scratch, one: int, other: int) -> None:
    rows.order[one], rows.order[other] = rows.order[other], rows.order[one]
    for table in (rows.positions, rows.velocities, rows.commands):
        for axis in range(3):
            table[one, axis], table[other, axis] = table[other, axis], table[one, axis]


@uncounted
def _crowd_first(rows: _Scratch, limits: Floats, slot_s: float, least_m: float) -> int:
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
        reach_m = max(neighbourhood_m(mine, HORIZON_S), least_m) + mine[SPEED] * slot_s
        for other in range(crowd, len(here)):
            now_mps = abs(speeds[other, 0]) + abs(speeds[other, 1])
            way_m = max(now_mps, abs(commands[other, 0]) + abs(commands[other, 1])) * slot_s
            east, north = here[me, 0] - here[other, 0], here[me, 1] - here[other, 1]
            if east * east + north * north < (reach_m + way_m) ** 2:
                _swap(rows, other, crowd)
                crowd += 1
        me += 1
    return crowd


@uncounted
def _advance(
    positions: Floats,
    velocities: Floats,
    requests: Floats,
    limits: Floats,
    zones: Floats,
    audited: Floats,
    slot_s: float,
    fence_m: tuple[float, float, float],
    least_m: Floats,
    breaches: Ints,
    solids: Solids | None,
    rows: _Scratch,
) -> None:
    """A slot is one step. For those whom a limit hinders it is cut up, as a guard would act."""
    vehicles, lag_s, parts = positions.shape[1], limits[0, LAG], math.ceil(slot_s / HORIZON_S)
    whole, part = (_decay(lag_s, slot_s), slot_s), (_decay(lag_s, slot_s / parts), slot_s / parts)
    order, hindered, here, speeds, commands, before, planes = rows
    for episode in range(len(positions)):
        for me in range(vehicles):
            order[me] = me
            for axis in range(3):
                here[me, axis] = positions[episode, me, axis]
                speeds[me, axis] = velocities[episode, me, axis]
        keep_out, crowd, walls = zones[episode], 0, 0
        # Step 0 tries the whole slot for all and flies the unhindered. The others fly the crowd.
        for step in range(1 + parts):
            decay, step_s = part if step else whole
            among, horizon_s, anyone = here[: crowd or vehicles], max(step_s, HORIZON_S), False
            for me in range(len(among)):
                asked, mine = requests[episode, order[me]], limits[order[me]]
                ask = (asked[0], asked[1], asked[2])
                if solids is not None:
                    ask, walls = obstacle_planes(
                        solids, ask, here[me], speeds[me], mine, horizon_s, planes
                    )
                commands[me, 0], commands[me, 1], commands[me, 2], hindered[me] = filtered(
                    me, ask, among, speeds, mine, keep_out, horizon_s, planes, walls
                )
                anyone |= hindered[me]
            if anyone and step == 0 and parts > 1:
                crowd = _crowd_first(rows, limits, slot_s, least_m[episode])
            flown = slice(0, crowd) if step else slice(crowd, vehicles)
            for me in range(flown.start, flown.stop):
                before[me, 0], before[me, 1], before[me, 2] = here[me, 0], here[me, 1], here[me, 2]
            _lagged(here[flown], speeds[flown], commands[flown], lag_s, decay, step_s)
            separation_m, new_breaches = audit(
                before[flown], here[flown], fence_m, audited[episode], solids
            )
            least_m[episode] = min(least_m[episode], separation_m)
            breaches[episode] += new_breaches
            if not crowd:
                break
        for me in range(vehicles):
            for axis in range(3):
                positions[episode, order[me], axis] = here[me, axis]
                velocities[episode, order[me], axis] = speeds[me, axis]


class Fleet:
    """Arrays are (episodes, vehicles, 3)."""

    def __init__(self, scenario: Scenario, starts: Floats, envelopes: Sequence[Envelope]) -> None:
        self.positions = np.array(starts, float, order="C")
        self.velocities = np.zeros_like(self.positions)
        self.min_separation_m = np.full(len(starts), math.inf)
        self.fence_breaches = np.zeros(len(starts), np.int64)
        shared = scenario.airframe, scenario.separation_m, scenario.simulated_lag_s
        self._limits = np.array([envelope.limits(*shared) for envelope in envelopes])
        self._slot_s, self._fence_m = scenario.slot_s, scenario.fence_m
        self._no_zones = np.empty((len(starts), 0, 3))
        self._solids, self._new_zones = obstacles_of(scenario), NewZones(scenario.airframe)
        self._time_s = 0.0

    def _audited(self, zones: Floats) -> Floats:
        """For the slot that begins. Call it once a slot."""
        self._time_s += self._slot_s
        return self._new_zones.audited(zones, self._time_s)

    def advance(self, requests: Floats, zones: Floats | None = None) -> None:
        """Flies one slot. The arrays are replaced, so a view of the slot before stays as it was."""
        self.positions, self.velocities = self.positions.copy(), self.velocities.copy()
        zones = self._no_zones if zones is None else zones
        vehicles = self.positions.shape[1]
        walls = len(self._solids.walls) + 1 if self._solids else 0
        here, speeds, commands, before = np.empty((4, vehicles, 3))
        order, hindered = np.empty(vehicles, np.int64), np.empty(vehicles, bool)
        planes = np.empty((walls + vehicles + zones.shape[1], 4))
        _advance(
            self.positions,
            self.velocities,
            np.ascontiguousarray(requests, float),
            self._limits,
            zones,
            self._audited(zones),
            self._slot_s,
            self._fence_m,
            self.min_separation_m,
            self.fence_breaches,
            self._solids,
            _Scratch(order, hindered, here, speeds, commands, before, planes),
        )
