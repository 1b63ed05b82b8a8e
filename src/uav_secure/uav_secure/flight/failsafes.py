"""What moves a guard from one phase to the next: crashes, orders, failsafes and its own progress."""

import math

from uav_secure.core.arrays import Record, uncounted
from uav_secure.flight import state as s
from uav_secure.flight.frames import Vector
from uav_secure.flight.navigation import journey_cost
from uav_secure.flight.reasons import Contact, Reason
from uav_secure.flight.rules import CRUISING, Rules
from uav_secure.flight.spots import SLACK_M, free_spot
from uav_secure.flight.state import Inputs, Scene

# A vehicle that another keeps from its goal settles for being this many margins off, after this long.
NEAR_MARGINS, NEAR_FOR_S, CLOSING_MPS = 2.0, 15.0, 0.2
# A goal is given up after this many times as long as it should take.
PATIENCE = 3.0
LANDING_TRIES = 6
# A landing that is pushed this far off its spot is given up, for one with room for people to walk.
PUSHED_M, WALKED_M = 4.0, 30.0
# With this share of a landing's charge left, a vehicle stops making for its spot.
LAST_CHANCE = 0.7
NO_REASON = int(Reason.NONE)
# These say nothing against the aircraft itself, so it may fly again with a new battery.
PASSING = tuple(
    int(Reason[name])
    for name in (
        *("NONE", "RELIEVED", "BATTERY_LOW", "WINDY", "CLEARED", "OUT_OF_RANGE"),
        *("SHADOWED", "LINK_LOST", "AGENT_SILENT", "SEPARATION_LOST"),
    )
)
# One that lands farther than this from its pad is not launched again.
ON_PAD_M = 5.0


@uncounted
def enter(guard: Record, phase: int, goal: Vector, reason: int) -> None:
    """A vehicle that is leaving keeps the reason for which it left, until it has another."""
    early = s.is_leaving(phase) and not (guard.has_left or s.is_parked(guard.phase))
    if early and reason and reason != Reason.RELIEVED and not guard.left_why:
        guard.left_s, guard.left_why = guard.time_s, reason
    if s.is_over(phase) or (s.is_leaving(phase) and reason not in PASSING):
        guard.reusable = False
    guard.has_left |= s.is_leaving(phase)
    if reason or not s.is_leaving(phase):
        guard.reason = reason
    guard.phase, guard.entered_for, guard.changes = phase, reason, guard.changes + 1
    guard.goal_x, guard.goal_y, guard.goal_z = goal
    guard.far_s, guard.deadline_s, guard.planned_s = guard.time_s, math.inf, -math.inf
    guard.held_by_operator, guard.descending, guard.side = False, False, 0.0


@uncounted
def _go_home(guard: Record, scene: Scene, reason: int) -> None:
    if not guard.aloft:
        # Still over its pad and under the roofs, it goes straight down.
        return _land_here(guard, scene, reason)
    height_m = guard.return_m or max(scene.rest[2], guard.clear_m)
    enter(guard, s.RETURN, (guard.pad_x, guard.pad_y, height_m), reason)


@uncounted
def _land_here(guard: Record, scene: Scene, reason: int) -> None:
    enter(guard, s.LAND, scene.rest, reason)
    guard.descending = True


@uncounted
def _land_near(
    rules: Rules, guard: Record, scene: Scene, wish: tuple[float, float], reason: int
) -> None:
    """On the nearest open ground that is clear of zones, people and the other vehicles."""
    limits = rules.limits[scene.me, CRUISING]
    others = scene.positions, scene.me, limits.apart_m + SLACK_M
    berth_m = WALKED_M * min(guard.landings_tried, 1)
    x, y = free_spot(rules.solids, rules.relief, limits, wish, 0.0, scene.zones, berth_m, *others)
    if not guard.aloft or math.isnan(x):
        return _land_here(guard, scene, reason)
    enter(guard, s.LAND, (x, y, max(scene.rest[2], guard.clear_m)), reason)


@uncounted
def _rally_point(rules: Rules, scene: Scene) -> tuple[float, float]:
    """The nearest, or where the vehicle is if the site has none."""
    (x, y, _), least_m, nearest = scene.rest, math.inf, scene.rest[:2]
    for row in range(len(rules.rally_points)):
        point = rules.rally_points[row, 0], rules.rally_points[row, 1]
        if math.hypot(point[0] - x, point[1] - y) < least_m:
            least_m, nearest = math.hypot(point[0] - x, point[1] - y), point
    return nearest


@uncounted
def _hold(guard: Record, scene: Scene, reason: int) -> None:
    if guard.phase != s.HOLD:
        guard.held_phase, guard.held_reason = guard.phase, guard.reason
        guard.held_x, guard.held_y, guard.held_z = s.goal_of(guard)
        enter(guard, s.HOLD, scene.rest, reason)


@uncounted
def _resume(guard: Record, scene: Scene) -> None:
    guard.reason = guard.held_reason
    enter(guard, guard.held_phase, (guard.held_x, guard.held_y, guard.held_z), NO_REASON)
    guard.descending = guard.phase == s.LAND and not guard.aloft


@uncounted
def check_for_crash(guard: Record, scene: Scene, now: Inputs) -> None:
    """Only a vehicle that is landing, or has not yet climbed out, may touch the ground."""
    reason = Reason.NONE
    strayed = now.contact == Contact.RESTING and guard.aloft and not guard.descending
    if now.contact == Contact.OBSTACLE:
        reason = Reason.HIT_OBSTACLE
    elif now.contact == Contact.VEHICLE:
        reason = Reason.HIT_VEHICLE
    elif now.contact == Contact.GROUND or (strayed and guard.phase != s.RELEASED):
        reason = Reason.HIT_GROUND
    elif guard.charge <= 0 and now.contact != Contact.RESTING and s.is_guided(guard.phase):
        if not now.disarms:
            reason = Reason.BATTERY_EMPTY
        elif guard.reason != Reason.BATTERY_EMPTY:
            # A real battery may hold more than we know, so the aircraft is flown to the ground.
            _land_here(guard, scene, Reason.BATTERY_EMPTY.value)
    if reason != Reason.NONE:
        enter(guard, s.CRASHED, scene.here, reason.value)


@uncounted
def obey(rules: Rules, guard: Record, scene: Scene, order: int) -> None:
    """An operator's order, which `orders.refusal` has let pass."""
    ordered = Reason.ORDERED.value
    guard.reusable &= order != s.RETURN_ORDER and order != s.LAND_ORDER
    if order == s.HOLD_ORDER:
        _hold(guard, scene, ordered)
        guard.held_by_operator = True
    elif order == s.RESUME_ORDER:
        guard.held_by_operator = False  # The failsafes resume it, unless they hold it too.
    elif order == s.LAND_ORDER and not guard.descending:
        _land_near(rules, guard, scene, _rally_point(rules, scene), ordered)
    elif order == s.RETURN_ORDER and guard.phase != s.RETURN:
        _go_home(guard, scene, ordered)


@uncounted
def _recall(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> int:
    """Why it must go home, whatever else it is doing."""
    (x, y, z), (width_m, depth_m, ceiling_m) = scene.here, rules.fence_m
    if now.recall:
        return now.recall
    if guard.charge < guard.home_charge + rules.reserve:
        return Reason.BATTERY_LOW.value
    if guard.aloft and (x < 0 or x > width_m or y < 0 or y > depth_m or z > ceiling_m):
        return Reason.OUTSIDE_FENCE.value
    return NO_REASON


@uncounted
def _fault(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> int:
    """Why it must hold."""
    if now.fault or not guard.aloft:
        return now.fault
    others, stacking = scene.positions, rules.limits[scene.me, 0].stacking
    x, y, z = others[scene.me, 0], others[scene.me, 1], others[scene.me, 2]
    for other in range(len(others)):
        dx, dy, dz = x - others[other, 0], y - others[other, 1], z - others[other, 2]
        if other != scene.me and dx * dx + dy * dy + stacking * dz * dz < rules.too_near_m**2:
            return Reason.SEPARATION_LOST.value
    return NO_REASON


@uncounted
def is_last_chance(guard: Record) -> bool:
    """Whether a landing has only just the charge to come straight down."""
    return guard.phase == s.LAND and guard.charge < LAST_CHANCE * guard.landing_charge


@uncounted
def apply_failsafes(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> None:
    recall, fault = _recall(rules, guard, scene, now), _fault(rules, guard, scene, now)
    guard.recalled |= recall != NO_REASON
    guard.reusable &= recall != Reason.FAILED and not now.recovering
    guard.fault_s = min(guard.fault_s, now.time_s) if fault else math.inf
    overdue = now.time_s - guard.fault_s >= rules.hold_s - 1e-6
    if fault == Reason.POSITION_LOST and overdue:
        if not guard.descending:  # It cannot find its way home.
            _land_here(guard, scene, fault)
    elif guard.phase == s.RETURN and guard.charge < guard.landing_charge:
        _land_near(rules, guard, scene, scene.rest[:2], Reason.BATTERY_CRITICAL.value)
    elif is_last_chance(guard):
        guard.descending = True  # Wherever it is. The safety filter keeps it off any roof.
    elif s.is_leaving(guard.phase):
        return
    elif recall:
        _go_home(guard, scene, recall)
    elif guard.phase == s.HOLD:
        _end_hold(rules, guard, scene, now, fault, overdue)
    elif now.recovering:
        _go_home(guard, scene, NO_REASON)
    elif now.duty == s.REST:
        _go_home(guard, scene, Reason.RELIEVED.value)
    elif fault:
        _hold(guard, scene, fault)


@uncounted
def _end_hold(
    rules: Rules, guard: Record, scene: Scene, now: Inputs, fault: int, overdue: bool
) -> None:
    if guard.held_by_operator:
        # It waits for as long as the operator can still be heard to end the hold.
        if fault and now.link_age_s > rules.hold_s:
            _go_home(guard, scene, fault)
    elif s.is_leaving(guard.held_phase) or not (fault or now.recovering):
        _resume(guard, scene)
    elif now.recovering:
        guard.reason = NO_REASON
        _go_home(guard, scene, NO_REASON)
    elif overdue:
        _go_home(guard, scene, fault)


@uncounted
def _has_arrived(rules: Rules, guard: Record, scene: Scene, level: bool) -> bool:
    """It is at its goal, or has been kept just short of it for long. `level` ignores the height."""
    goal, away_m2, closing = s.goal_of(guard), 0.0, 0.0
    for at in (scene.here, scene.rest):
        rise_m = 0.0 if level else goal[2] - at[2]
        away_m2 = max(away_m2, (goal[0] - at[0]) ** 2 + (goal[1] - at[1]) ** 2 + rise_m**2)
    for axis in range(2 if level else 3):
        closing += (goal[axis] - scene.here[axis]) * scene.velocities[scene.me, axis]
    if away_m2 > (NEAR_MARGINS * rules.limits[scene.me, CRUISING].apart_m) ** 2:
        guard.far_s = guard.time_s
    elif closing > CLOSING_MPS * math.sqrt(away_m2):  # It is still on its way.
        guard.far_s = max(guard.far_s, guard.time_s - NEAR_FOR_S + 2)
    return away_m2 < rules.arrived_m**2 or guard.time_s - guard.far_s > NEAR_FOR_S


@uncounted
def _is_shut_out(rules: Rules, guard: Record, scene: Scene) -> bool:
    """Whether a zone lies deep over its pad, as a fire's may, and it has come to the rim of any."""
    limits, zones, covered, at_rim = rules.limits[scene.me, CRUISING], scene.zones, False, False
    for zone in range(len(zones)):
        x, y, radius_m = zones[zone, 0], zones[zone, 1], zones[zone, 2]
        covered |= math.hypot(guard.pad_x - x, guard.pad_y - y) < radius_m - limits.apart_m
        at_rim |= math.hypot(scene.here[0] - x, scene.here[1] - y) < radius_m + WALKED_M
    return covered and at_rim


@uncounted
def _start_within(limits: Record, guard: Record) -> Vector:
    """Its start, or as near to it as margins allow that have grown since that was placed."""
    return (
        min(max(guard.start_x, limits.west), limits.east),
        min(max(guard.start_y, limits.south), limits.north),
        min(max(guard.start_z, limits.low), limits.high),
    )


@uncounted
def progress(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> None:
    """Goes on to the next phase once this one's goal is reached or given up."""
    phase, start = guard.phase, _start_within(rules.limits[scene.me, CRUISING], guard)
    if guard.deadline_s == math.inf:
        limits = rules.limits[scene.me, CRUISING]
        seconds, _ = journey_cost(rules, limits, scene.here, s.goal_of(guard), now.wind_mps)
        guard.deadline_s = now.time_s + PATIENCE * (seconds + guard.goal_z / limits.climb_mps)
    late = now.time_s > guard.deadline_s
    if phase == s.GROUNDED and now.duty == s.REST:
        enter(guard, s.STANDBY, scene.here, NO_REASON)
    elif phase == s.GROUNDED and now.cleared:
        enter(guard, s.TAKEOFF, (guard.pad_x, guard.pad_y, start[2]), NO_REASON)
    elif phase == s.TAKEOFF and scene.here[2] > guard.clear_m - 1:
        guard.aloft = True
        enter(guard, s.TRANSIT, start, NO_REASON)
    elif phase == s.TRANSIT and _has_arrived(rules, guard, scene, False):
        enter(guard, s.READY, start, NO_REASON)
    elif phase in (s.TAKEOFF, s.TRANSIT) and late:
        reason = Reason.START_UNREACHED if guard.aloft else Reason.CANNOT_CLIMB
        _go_home(guard, scene, reason.value)
    elif phase == s.READY and now.running:
        enter(guard, s.MISSION, start, NO_REASON)
    elif phase == s.RETURN and _has_arrived(rules, guard, scene, True):
        _land_near(rules, guard, scene, (guard.pad_x, guard.pad_y), NO_REASON)
    elif phase == s.RETURN and _is_shut_out(rules, guard, scene):
        _land_near(rules, guard, scene, (guard.pad_x, guard.pad_y), Reason.PAD_UNREACHED.value)
    elif phase == s.RETURN and late:
        _land_near(rules, guard, scene, _rally_point(rules, scene), Reason.PAD_UNREACHED.value)
    elif phase == s.LAND:
        _come_down(rules, guard, scene, now, late)


@uncounted
def touch_down(guard: Record, here: Vector) -> None:
    """Ends a landing: for a new battery if it may fly again, and else for good."""
    on_pad = math.hypot(here[0] - guard.pad_x, here[1] - guard.pad_y) <= ON_PAD_M
    enter(guard, s.SWAP if guard.reusable and on_pad else s.LANDED, here, NO_REASON)


@uncounted
def _come_down(rules: Rules, guard: Record, scene: Scene, now: Inputs, late: bool) -> None:
    off_m = math.hypot(guard.goal_x - scene.rest[0], guard.goal_y - scene.rest[1])
    high = guard.aloft and scene.here[2] > guard.clear_m and not is_last_chance(guard)
    pushed = guard.descending and high and off_m > PUSHED_M and guard.reason != Reason.BATTERY_EMPTY
    # One that may be on the ground already never takes off again to try elsewhere.
    late = late and not (guard.descending and scene.here[2] < rules.slow_m)
    if now.contact == Contact.RESTING:
        if not now.disarms:
            touch_down(guard, scene.here)
    elif late or (pushed and guard.landings_tried < LANDING_TRIES // 2):
        guard.landings_tried += 1
        if guard.landings_tried < LANDING_TRIES:
            _land_near(rules, guard, scene, scene.rest[:2], Reason.CANNOT_LAND.value)
        else:
            enter(guard, s.LOST, scene.here, Reason.CANNOT_LAND.value)
    elif not guard.descending:
        guard.descending = _has_arrived(rules, guard, scene, True)
