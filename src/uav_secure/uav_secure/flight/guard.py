"""The guard: one step of one vehicle's battery, phase, failsafes and safety filter.

A flight's guard node calls this at each tick. The batched simulator calls it for every vehicle of
every episode, so what is trained and rehearsed is what is flown.
"""

import math

from uav_secure.core.arrays import Floats, Record, uncounted
from uav_secure.flight import state as s
from uav_secure.flight.energy import flight_watts, ground_speed_mps
from uav_secure.flight.failsafes import (
    apply_failsafes,
    check_for_crash,
    is_last_chance,
    obey,
    progress,
)
from uav_secure.flight.frames import Vector
from uav_secure.flight.navigation import (
    descent_mps,
    journey_cost,
    landing_cost,
    velocity_along,
    velocity_to_goal,
)
from uav_secure.flight.reasons import Reason
from uav_secure.flight.rules import CRUISING, NEAR_GROUND, ON_MISSION, Rules
from uav_secure.flight.safety import HORIZON_S, safe_velocity
from uav_secure.flight.standby import stand_by
from uav_secure.flight.state import Inputs, Scene
from uav_secure.flight.terrain import ground_m

RECOST_S = 1.0
# Where the ground may be near, a vehicle moves sideways no faster than this.
CREEP_MPS = 1.5
# A vehicle that the filter holds to less than the first speed tries again at the second.
WEDGED_MPS, SQUEEZE_MPS = 1.0, 2.0


@uncounted
def _drain_battery(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> None:
    """By the rotor model or by the autopilot's own gauge, whichever says less."""
    me, velocities = scene.me, scene.velocities
    if s.is_guided(guard.phase) or guard.phase == s.RELEASED:
        velocity = velocities[me, 0], velocities[me, 1], velocities[me, 2]
        used_j = flight_watts(rules.rotors, velocity, now.wind_mps) * (now.time_s - guard.time_s)
        guard.used_j += used_j
        guard.charge -= used_j / rules.capacity_j
    if not s.is_over(guard.phase):
        guard.charge = max(guard.charge + now.battery_share - guard.share, 0.0)
        guard.share = now.battery_share
    if now.battery_gauge < guard.charge:  # Never so for NaN, which is no gauge.
        guard.charge = now.battery_gauge
    guard.time_s = now.time_s
    if s.is_guided(guard.phase) and now.time_s >= guard.costed_s + RECOST_S - 1e-6:
        limits, home = rules.limits[me, CRUISING], (guard.pad_x, guard.pad_y, guard.return_m)
        home_j = journey_cost(rules, limits, scene.rest, home, now.wind_mps)[1]
        landing_j = landing_cost(rules, limits, scene.here[2], now.wind_mps)[1]
        guard.home_charge, guard.landing_charge = (
            home_j / rules.capacity_j,
            landing_j / rules.capacity_j,
        )
        guard.costed_s = now.time_s


@uncounted
def _within_airspeed(rules: Rules, limits: Record, wanted: Vector, wind_mps: Vector) -> Vector:
    """Slowed where the drag would leave too little tilt to steer with."""
    x, y, z = wanted
    if limits.speed_mps + abs(wind_mps[0]) + abs(wind_mps[1]) > rules.airspeed_mps and (x or y):
        speed_mps = math.hypot(x, y)
        most_mps = ground_speed_mps(x / speed_mps, y / speed_mps, wind_mps, rules.airspeed_mps)
        x, y = x * min(most_mps / speed_mps, 1.0), y * min(most_mps / speed_mps, 1.0)
    return x, y, z


@uncounted
def _way(velocity: Vector, wanted: Vector) -> float:
    """The horizontal speed in the direction that is wanted."""
    along = velocity[0] * wanted[0] + velocity[1] * wanted[1]
    return along / math.sqrt(wanted[0] * wanted[0] + wanted[1] * wanted[1] + 1e-18)


@uncounted
def _safely(
    rules: Rules, scene: Scene, limits: Record, wanted: Vector, zones: Floats, planes: Floats
) -> tuple[Vector, bool]:
    """The safety filter, for a vehicle whose tilt is limited.

    One that is told to change its velocity by more than it can goes only part of the way at first,
    and that part must be safe too. If it is not, the braking gets the tilt. It also says whether a
    limit is making the vehicle brake or swerve hard.
    """
    me, velocities = scene.me, scene.velocities
    among = (
        scene.positions,
        velocities,
        limits,
        zones,
        rules.solids,
        rules.relief,
        HORIZON_S,
        planes,
    )
    safe, hindered = safe_velocity(me, wanted, *among)
    if hindered and _way(wanted, wanted) > SQUEEZE_MPS and _way(safe, wanted) < WEDGED_MPS:
        # Between two limits the filter may stop a fast vehicle where it would let a slow one pass.
        share = SQUEEZE_MPS / max(math.hypot(wanted[0], wanted[1]), SQUEEZE_MPS)
        slowly, _ = safe_velocity(me, (share * wanted[0], share * wanted[1], wanted[2]), *among)
        safe = slowly if _way(slowly, wanted) > _way(safe, wanted) + 0.05 else safe
    east, north = safe[0] - velocities[me, 0], safe[1] - velocities[me, 1]
    if east * east + north * north > limits.agility_mps**2:
        share = limits.agility_mps / math.hypot(east, north)
        part = velocities[me, 0] + share * east, velocities[me, 1] + share * north, safe[2]
        safe_part, part_hindered = safe_velocity(me, part, *among)
        if part_hindered:
            return safe_part, True
    return safe, hindered and east * east + north * north > limits.agility_mps**2 / 4


@uncounted
def _own_setpoint(
    rules: Rules, guard: Record, scene: Scene, now: Inputs, zones: Floats, planes: Floats
) -> tuple[Vector, bool]:
    """Towards the goal of a phase in which the guard flies the vehicle."""
    low = guard.descending or not guard.aloft
    limits = rules.limits[scene.me, NEAR_GROUND if low else CRUISING]
    if low or guard.phase in (s.HOLD, s.READY):
        x, y, z = scene.rest
        east, north, up = velocity_along(
            limits, guard.goal_x - x, guard.goal_y - y, guard.goal_z - z
        )
    else:
        east, north, up = velocity_to_goal(rules, guard, scene, limits)
    if guard.descending:
        up = -descent_mps(rules, limits, scene.rest[2])
    wanted = _within_airspeed(rules, limits, (east, north, up), now.wind_mps)
    (east, north, safe_up), hindered = _safely(rules, scene, limits, wanted, zones, planes)
    if abs(safe_up - up) > 0.01:
        # Giving way to one at another height moves it off its own. Asking again for that height
        # puts the avoidance into the horizontal, wherever the horizontal can take it.
        (east, north, safe_up), _ = _safely(rules, scene, limits, (east, north, up), zones, planes)
    if low and scene.rest[2] < rules.slow_m:
        share = CREEP_MPS / max(math.hypot(east, north), CREEP_MPS)
        east, north = east * share, north * share
    return (east, north, safe_up), hindered


@uncounted
def step_guard(
    rules: Rules,
    guard: Record,
    me: int,
    now: Inputs,
    positions: Floats,
    velocities: Floats,
    zones: Floats,
    people: int,
    planes: Floats,
) -> tuple[Vector, bool]:
    """Vehicle `me`'s velocity setpoint in m/s in `map`, and whether a limit is pressing it hard.

    `guard` is its `GUARD` record, which is updated. `positions` and `velocities` are (vehicles, 3)
    estimates, in which a row of NaN is absent. `zones` are rows of x, y and radius in metres, of
    which the last `people` are round people. `planes` comes from `safety.new_planes`.
    """
    x, y, z, lag_s = positions[me, 0], positions[me, 1], positions[me, 2], rules.lag_s
    rest_x, rest_y = x + lag_s * velocities[me, 0], y + lag_s * velocities[me, 1]
    rest = rest_x, rest_y, z + lag_s * velocities[me, 2] - ground_m(rules.relief, rest_x, rest_y)
    z -= ground_m(rules.relief, x, y)
    scene, changes = Scene(me, (x, y, z), rest, positions, velocities, zones), guard.changes
    _drain_battery(rules, guard, scene, now)
    if s.is_parked(guard.phase):
        stand_by(rules, guard, scene, now)
        return (0.0, 0.0, 0.0), False
    if guard.phase <= s.GROUNDED:
        guard.reusable = now.duty != s.NO_DUTY
    if s.is_guided(guard.phase) or guard.phase == s.RELEASED:
        check_for_crash(guard, scene, now)
    if s.is_guided(guard.phase) and now.order:
        obey(rules, guard, scene, now.order)
    if s.is_guided(guard.phase):
        apply_failsafes(rules, guard, scene, now)
    blind = now.fault == Reason.ODOMETRY_STALE or now.fault == Reason.POSITION_LOST
    if guard.changes == changes and not blind:
        progress(rules, guard, scene, now)

    if blind or not s.is_guided(guard.phase):
        sinking = now.fault == Reason.POSITION_LOST and guard.descending
        return (0.0, 0.0, -descent_mps(rules, rules.limits[me, 0], z) if sinking else 0.0), False
    # Under the roofs or on its last charge, swerving from a person would be the greater danger.
    zones = zones[: len(zones) - people * (z <= guard.clear_m - 1 or is_last_chance(guard))]
    if guard.phase != s.MISSION:
        return _own_setpoint(rules, guard, scene, now, zones, planes)
    limits = rules.limits[me, ON_MISSION]
    wanted = _within_airspeed(rules, limits, now.request, now.wind_mps)
    return _safely(rules, scene, limits, wanted, zones, planes)
