"""How a guard flies its vehicle to a goal, and what the way home takes."""

import math

from uav_secure.core.arrays import Record, uncounted
from uav_secure.core.schema import Point
from uav_secure.flight.braking import closing_speed
from uav_secure.flight.energy import DETOUR, Rotors, flight_watts, way_cost
from uav_secure.flight.frames import Vector
from uav_secure.flight.routes import is_passable, next_corner
from uav_secure.flight.rules import Rules
from uav_secure.flight.skirting import skirt
from uav_secure.flight.state import Scene, goal_of
from uav_secure.flight.terrain import slopes_on_way
from uav_secure.sites.solids import STANDING, highest_m

# The time constant with which a vehicle closes on its goal.
APPROACH_S = 1.5
TOUCHDOWN_MPS = 0.6
# The way home ends with a wait over the pad.
SETTLING_S = 15.0
REPLAN_S = 1.0
# A leg ends this near to its corner, and passes this far over its margin.
CORNER_M, OVER_M = 1.5, 0.5
DETOUR_REACH_M = 10.0


@uncounted
def _apart_m(one: Point, other: Point) -> float:
    return math.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2)


@uncounted
def _plan_leg(rules: Rules, guard: Record, limits: Record, here: Point, height_m: float) -> None:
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
    guard.leg_x, guard.leg_y, guard.planned_s = corner[0], corner[1], guard.time_s
    if min(height_m, guard.goal_z) >= rules.floor_m - OVER_M and not rules.grid.open.size:
        guard.leg_m = -math.inf  # It is over everything already.
        return
    (x, y), passable_m = here, limits.high - limits.above_m + 1e-9
    dx, dy = corner[0] - x, corner[1] - y
    top_m = highest_m(solids, x, y, dx, dy, limits.beside_m, passable_m, STANDING)
    if guard.side:  # It is off the straight way, so it clears all that is round it too.
        round_m = limits.beside_m + DETOUR_REACH_M
        top_m = max(top_m, highest_m(solids, x, y, 0.0, 0.0, round_m, passable_m, STANDING))
    guard.leg_m = min(top_m + limits.above_m + OVER_M, limits.high) if top_m else -math.inf


@uncounted
def velocity_along(limits: Record, dx: float, dy: float, dz: float) -> Vector:
    """The velocity in m/s that moves a rest point by these metres and stops it there."""
    range_m = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    speed_mps = min(limits.speed_mps, closing_speed(range_m, limits.braking_mps2, APPROACH_S, 0.0))
    climb_mps = closing_speed(abs(dz), limits.levelling_mps2, APPROACH_S, 0.0)
    up = min(climb_mps, limits.climb_mps) if dz > 0 else -min(climb_mps, limits.descent_mps)
    return dx * speed_mps / range_m, dy * speed_mps / range_m, up


@uncounted
def velocity_to_goal(rules: Rules, guard: Record, scene: Scene, limits: Record) -> Vector:
    """In m/s towards the guard's goal, over or round all that is in the way."""
    (x, y, z), goal = scene.rest, goal_of(guard)
    if _apart_m((x, y), goal[:2]) < CORNER_M:
        return velocity_along(limits, goal[0] - x, goal[1] - y, goal[2] - z)
    if guard.time_s >= guard.planned_s + REPLAN_S - 1e-6:
        _plan_leg(rules, guard, limits, (x, y), z)
    rise_m = max(goal[2], guard.leg_m) - z
    if z < guard.leg_m - 2 * OVER_M:  # It climbs first, or the filter would hold it at the wall.
        return velocity_along(limits, 0.0, 0.0, rise_m)
    dx, dy = skirt(guard, scene, limits, guard.leg_x - x, guard.leg_y - y)
    return velocity_along(limits, dx, dy, rise_m)


@uncounted
def descent_mps(rules: Rules, limits: Record, rest_height_m: float) -> float:
    """Of a landing, which is slow wherever the ground could be."""
    free_mps = closing_speed(rest_height_m - rules.slow_m, limits.levelling_mps2, APPROACH_S, 0.0)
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
    """The seconds and joules of flying to a goal against the wind, and of landing there.

    Both places are x, y and a height above the ground.
    """
    dx, dy, speeds = goal[0] - here[0], goal[1] - here[1], (limits.speed_mps, rules.airspeed_mps)
    range_m = math.hypot(dx, dy)
    level = way_cost(rules.rotors, dx, dy, wind_mps, *speeds)
    if rules.headwind_mps:
        upwind = way_cost(rules.rotors, range_m, 0.0, (-rules.headwind_mps, 0.0, 0.0), *speeds)
        level = max(level[0], upwind[0]), max(level[1], upwind[1])
    if rules.relief.hilly and range_m > CORNER_M:
        speed_mps = DETOUR * range_m / level[0]
        more_s, climbed_m = slopes_on_way(rules.relief, limits, here, goal, speed_mps)
        more_j = more_s * _hover_w(rules.rotors, wind_mps) + climbed_m * rules.rotors.weight_n
        level = level[0] + DETOUR * more_s, level[1] + DETOUR * more_j
    top_m = max(here[2], goal[2], rules.floor_m) if range_m > CORNER_M else here[2]
    climb_s = (top_m - here[2]) / limits.climb_mps
    climb_j = climb_s * _hover_w(rules.rotors, wind_mps) + (top_m - here[2]) * rules.rotors.weight_n
    landing_s, landing_j = landing_cost(rules, limits, top_m, wind_mps)
    return level[0] + climb_s + landing_s, level[1] + climb_j + landing_j
