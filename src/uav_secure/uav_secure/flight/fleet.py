"""The vehicles of a batch of episodes: requests pass the safety filter, then a first-order lag."""

import math
from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Floats, Ints, compiled, inlined, uncounted
from uav_secure.flight.audit import NewZones, audit
from uav_secure.flight.obstacles import obstacle_planes, obstacles_of
from uav_secure.flight.safety import HORIZON_S, LAG, Envelope, filtered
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
    scratch: tuple[Floats, Floats, Floats],
) -> None:
    vehicles, lag_s = positions.shape[1], limits[0, LAG]
    (planes, commands, before), walls = scratch, 0
    parts = math.ceil(slot_s / HORIZON_S)
    whole_decay, part_decay = _decay(lag_s, slot_s), _decay(lag_s, slot_s / parts)
    for episode in range(len(positions)):
        here, speeds, keep_out = positions[episode], velocities[episode], zones[episode]
        # A slot is one step unless a limit interferes; then it is cut up, as a guard would act.
        steps, done = 1, 0
        while done < steps:
            step_s, interfered = slot_s / steps, False
            for me in range(vehicles):
                ask = (requests[episode, me, 0], requests[episode, me, 1], requests[episode, me, 2])
                horizon_s = max(step_s, HORIZON_S)
                if solids is not None:
                    ask, walls = obstacle_planes(
                        solids, ask, here[me], speeds[me], limits[me], horizon_s, planes
                    )
                commands[me, 0], commands[me, 1], commands[me, 2], changed = filtered(
                    me, ask, here, speeds, limits[me], keep_out, horizon_s, planes, walls
                )
                before[me, 0], before[me, 1], before[me, 2] = here[me, 0], here[me, 1], here[me, 2]
                if interfered := changed and steps < parts:
                    break
            if interfered:
                steps = parts
                continue
            _lagged(
                here, speeds, commands, lag_s, whole_decay if steps == 1 else part_decay, step_s
            )
            separation_m, new_breaches = audit(before, here, fence_m, audited[episode], solids)
            least_m[episode] = min(least_m[episode], separation_m)
            breaches[episode] += new_breaches
            done += 1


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
        vehicles, walls = (
            self.positions.shape[1],
            len(self._solids.walls) + 1 if self._solids else 0,
        )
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
            (planes, np.empty((vehicles, 3)), np.empty((vehicles, 3))),
        )
