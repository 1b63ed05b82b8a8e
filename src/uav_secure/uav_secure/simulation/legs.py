"""The compiled loop of a fleet: guards decide, vehicles move, and the truth is audited."""

from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Ints, Records, uncounted
from uav_secure.flight import state as s
from uav_secure.flight.audit import Surroundings, audit
from uav_secure.flight.frames import Vector
from uav_secure.flight.guard import step_guard
from uav_secure.flight.motion import Dynamics, follow, step_of
from uav_secure.flight.rules import Rules
from uav_secure.flight.terrain import Relief, ground_m
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.scenario.base import TICK_S

DEPLOYING, RUNNING, RECOVERING = range(3)
# Guards act every half second, and more often while a limit presses any of them hard.
FREE_TICKS, PRESSED_TICKS = 5, 2
CHANGE = np.dtype([("time_s", float), ("vehicle", int), ("phase", int), ("reason", int)])


class Bodies(NamedTuple):
    """The state of a batch. Arrays are (episodes, vehicles, ...), and places are true, in `map`."""

    guards: Records
    positions: Floats
    velocities: Floats
    learnt_mps2: Floats
    contacts: Ints
    clock_s: Floats
    """(episodes,), as are the next two."""
    min_separation_m: Floats
    fence_breaches: Ints
    log: Records
    """The first episode's `CHANGE`s of phase, as many as fit."""
    logged: Ints


class Leg(NamedTuple):
    """A stretch of time. What changes smoothly is given at both its ends, along the first axis."""

    stage: int
    ticks: int
    wind_mps: Floats
    """(2, episodes, 3)."""
    errors_m: Floats
    """(2, episodes, vehicles, 3): each estimate less the truth."""
    zones: Floats
    """(2, episodes, zones, 3). The last `people` are round people."""
    people: int
    audited: Floats
    """(episodes, zones, 3): those that it is a breach to enter."""
    requests: Floats
    """(2, episodes, vehicles, 3): before and after `heard_s`, the seconds until messages arrive."""
    heard_s: Floats
    recalls: Ints
    battery_share: Floats
    duties: Ints


class Scratch(NamedTuple):
    """Room for one episode's step."""

    estimates: Floats
    setpoints: Floats
    before: Floats
    was_mps: Floats
    zones: Floats
    planes: Floats


@uncounted
def _blend(first: Floats, last: Floats, share: float, out: Floats) -> None:
    for row in range(len(out)):
        for column in range(3):
            out[row, column] = first[row, column] + share * (last[row, column] - first[row, column])


@uncounted
def _is_done(guards: Records, stage: int) -> bool:
    """Whether all are down or, before the first slot, on station, spare or on their way home."""
    for guard in guards:
        placed = guard.phase == s.READY or s.is_parked(guard.phase) or s.is_leaving(guard.phase)
        if not (placed if stage == DEPLOYING else s.is_over(guard.phase)):
            return False
    return True


@uncounted
def _decide(
    rules: Rules, bodies: Bodies, leg: Leg, episode: int, into_s: float, wind: Vector, room: Scratch
) -> bool:
    """Steps each guard of an episode into `room.setpoints`, and says whether any was pressed."""
    anyone, time_s, velocities = False, bodies.clock_s[episode], bodies.velocities[episode]
    for me in range(len(velocities)):
        guard, asked = bodies.guards[episode, me], leg.requests[0, episode, me]
        if into_s >= leg.heard_s[episode, me] - 1e-6:
            asked = leg.requests[1, episode, me]
        now = s.Inputs(
            time_s,
            leg.stage == DEPLOYING,
            leg.stage == RUNNING,
            leg.stage == RECOVERING,
            (asked[0], asked[1], asked[2]),
            wind,
            leg.recalls[episode, me],
            leg.battery_share[episode, me],
            bodies.contacts[episode, me],
            0,
            0.0,
            s.NO_ORDER,
            np.nan,
            False,
            leg.duties[episode, me],
        )
        changes = guard.changes
        setpoint, pressed = step_guard(
            rules, guard, me, now, room.estimates, velocities, room.zones, leg.people, room.planes
        )
        room.setpoints[me, 0], room.setpoints[me, 1], room.setpoints[me, 2] = setpoint
        anyone |= pressed
        if guard.changes != changes and episode == 0 and bodies.logged[0] < len(bodies.log):
            entry, bodies.logged[0] = bodies.log[bodies.logged[0]], bodies.logged[0] + 1
            entry.time_s, entry.vehicle = time_s, me
            entry.phase, entry.reason = guard.phase, guard.entered_for
    return anyone


@uncounted
def _move(
    dynamics: Dynamics,
    relief: Relief,
    bodies: Bodies,
    episode: int,
    step_s: float,
    wind: Vector,
    room: Scratch,
) -> None:
    positions, velocities = bodies.positions[episode], bodies.velocities[episode]
    step = step_of(dynamics.lag_s, step_s)
    for me in range(len(positions)):
        under_m = ground_m(relief, positions[me, 0], positions[me, 1])
        if bodies.guards[episode, me].phase in (s.CRASHED, s.LANDED, s.SWAP):
            positions[me, 2], velocities[me] = under_m + REST_HEIGHT_M, 0.0
        for axis in range(3):
            room.before[me, axis] = positions[me, axis]
            room.was_mps[me, axis] = velocities[me, axis]
        setpoint = room.setpoints[me, 0], room.setpoints[me, 1], room.setpoints[me, 2]
        learnt_mps2 = bodies.learnt_mps2[episode, me]
        follow(dynamics, step, setpoint, wind, positions[me], velocities[me], learnt_mps2, under_m)
    bodies.clock_s[episode] += step_s


@uncounted
def fly_leg(
    rules: Rules, world: Surroundings, dynamics: Dynamics, bodies: Bodies, leg: Leg, room: Scratch
) -> bool:
    """Flies each episode to the end of the leg or of its stage, and says whether all stages ended."""
    all_done = True
    for episode in range(len(bodies.guards)):
        positions, winds, tick = bodies.positions[episode], leg.wind_mps[:, episode], 0
        while tick < leg.ticks and not _is_done(bodies.guards[episode], leg.stage):
            share = tick / leg.ticks
            wind = (
                winds[0, 0] + share * (winds[1, 0] - winds[0, 0]),
                winds[0, 1] + share * (winds[1, 1] - winds[0, 1]),
                0.0,
            )
            _blend(leg.zones[0, episode], leg.zones[1, episode], share, room.zones)
            _blend(leg.errors_m[0, episode], leg.errors_m[1, episode], share, room.estimates)
            for me in range(len(positions)):
                for axis in range(3):
                    room.estimates[me, axis] += positions[me, axis]
            pressed = _decide(rules, bodies, leg, episode, tick * TICK_S, wind, room)

            ticks = min(PRESSED_TICKS if pressed else FREE_TICKS, leg.ticks - tick)
            for heard_s in leg.heard_s[episode]:
                if heard_s > tick * TICK_S + 1e-6:
                    ticks = min(ticks, int((heard_s - 1e-6) / TICK_S) + 1 - tick)
            _move(dynamics, world.relief, bodies, episode, ticks * TICK_S, wind, room)
            zones, contacts = leg.audited[episode], bodies.contacts[episode]
            least_m, breaches = audit(world, room.before, positions, room.was_mps, zones, contacts)
            bodies.min_separation_m[episode] = min(bodies.min_separation_m[episode], least_m)
            bodies.fence_breaches[episode] += breaches
            tick += ticks
        all_done &= tick < leg.ticks
    return all_done
