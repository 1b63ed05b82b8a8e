"""How a guard flies its vehicle to a goal, and what the way home takes."""

import math

from uav_secure.arrays import Floats, Record, uncounted
from uav_secure.flight.braking import closing_speed
from uav_secure.flight.energy import Rotors, flight_watts, way_cost
from uav_secure.flight.frames import Vector
from uav_secure.flight.routes import is_passable, next_corner
from uav_secure.flight.routing import towards
from uav_secure.flight.rules import Rules
from uav_secure.flight.state import goal_of
from uav_secure.schema import Point
from uav_secure.sites.solids import highest_m

# The time constant with which a vehicle closes on its goal.
APPROACH_S = 1.5
TOUCHDOWN_MPS = 0.6
# The way home ends with a wait over the pad.
SETTLING_S = 15.0
REPLAN_S = 1.0
# A leg ends this near to its corner, and passes this far over its margin and outside a zone's.
CORNER_M, OVER_M, ROUND_M = 1.5, 0.5, 5.0


@uncounted
def _apart_m(one: Point, other: Point) -> float:
    return math.hypot(one[0] - other[0], one[1] - other[1])


@uncounted
def _plan_leg(rules: Rules, guard: Record, limits: Record, here: Point) -> None:
    """Straight to the goal over all in the way, or else to a corner of the way round."""
    solids, goal, corner = rules.solids, (guard.goal_x, guard.goal_y), (guard.leg_x, guard.leg_y)
    if not rules.grid.open.size or is_passable(solids, limits, here, goal, limits.beside_m):
        corner = goal
    elif (
        guard.planned_s == -math.inf
        or _apart_m(here, corner) < CORNER_M
        or not is_passable(solids, limits, here, corner, 0.0)
    ):
        corner = next_corner(rules.grid, solids, limits, here, goal)
    dx, dy, passable_m = corner[0] - here[0], corner[1] - here[1], limits.high - limits.above_m
    top_m = highest_m(solids, here[0], here[1], dx, dy, limits.beside_m, passable_m + 1e-9)
    guard.leg_m = min(top_m + limits.above_m + OVER_M, limits.high) if top_m else -math.inf
    guard.leg_x, guard.leg_y, guard.planned_s = corner[0], corner[1], guard.time_s


@uncounted
def straight_to(limits: Record, rest: Vector, stop: Vector, zones: Floats) -> Vector:
    """The velocity in m/s that brings a rest point to a stop, round the zones in the way."""
    range_m, rise_m = _apart_m(rest[:2], stop[:2]), stop[2] - rest[2]
    speed_mps = min(limits.speed_mps, closing_speed(range_m, limits.braking_mps2, APPROACH_S))
    climb_mps = closing_speed(abs(rise_m), limits.levelling_mps2, APPROACH_S)
    climb_mps = min(climb_mps, limits.climb_mps if rise_m > 0 else limits.descent_mps)
    return towards(rest, stop, zones, speed_mps, climb_mps, APPROACH_S, limits.edge_m + ROUND_M)


@uncounted
def velocity_to_goal(
    rules: Rules, guard: Record, limits: Record, rest: Vector, zones: Floats
) -> Vector:
    """Like `straight_to` the guard's goal, but over or round the site's obstacles."""
    here, goal = rest[:2], goal_of(guard)
    if _apart_m(here, goal[:2]) < CORNER_M:
        return straight_to(limits, rest, goal, zones)
    if guard.time_s >= guard.planned_s + REPLAN_S - 1e-6:
        _plan_leg(rules, guard, limits, here)
    # It climbs first: pressing on, the safety filter would slow the climb with the rest.
    x, y = here if rest[2] < guard.leg_m - 2 * OVER_M else (guard.leg_x, guard.leg_y)
    return straight_to(limits, rest, (x, y, max(goal[2], guard.leg_m)), zones)


@uncounted
def descent_mps(rules: Rules, limits: Record, rest_height_m: float) -> float:
    """Of a landing, which is slow wherever the ground could be."""
    free_mps = closing_speed(rest_height_m - rules.slow_m, limits.levelling_mps2, APPROACH_S)
    return min(max(free_mps, TOUCHDOWN_MPS), limits.descent_mps)


@uncounted
def _hover_w(rotors: Rotors, wind_mps: Vector) -> float:
    still = (0.0, 0.0, 0.0)
    return max(flight_watts(rotors, still, still), flight_watts(rotors, still, wind_mps))


@uncounted
def landing_cost(
    rules: Rules, limits: Record, height_m: float, wind_mps: Vector
) -> tuple[float, float]:
    """The seconds and joules of settling over a spot, and coming down from that height."""
    seconds = SETTLING_S + max(height_m, 0.0) / limits.descent_mps + rules.slow_m / TOUCHDOWN_MPS
    return seconds, seconds * _hover_w(rules.rotors, wind_mps)


@uncounted
def journey_cost(
    rules: Rules, limits: Record, here: Vector, goal: Vector, wind_mps: Vector
) -> tuple[float, float]:
    """The seconds and joules of flying to a goal against the wind, and of landing there."""
    dx, dy, speeds = goal[0] - here[0], goal[1] - here[1], (limits.speed_mps, rules.airspeed_mps)
    range_m = math.hypot(dx, dy)
    level = way_cost(rules.rotors, dx, dy, wind_mps, *speeds)
    if rules.headwind_mps:
        upwind = way_cost(rules.rotors, range_m, 0.0, (-rules.headwind_mps, 0.0, 0.0), *speeds)
        level = max(level[0], upwind[0]), max(level[1], upwind[1])
    top_m = max(here[2], goal[2], rules.floor_m) if range_m > CORNER_M else here[2]
    climb_s = (top_m - here[2]) / limits.climb_mps
    climb_j = climb_s * _hover_w(rules.rotors, wind_mps) + (top_m - here[2]) * rules.rotors.weight_n
    landing_s, landing_j = landing_cost(rules, limits, top_m, wind_mps)
    return level[0] + climb_s + landing_s, level[1] + climb_j + landing_j
