"""What happened to separation and the fence, and what was touched, measured on true positions."""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined, uncounted
from uav_secure.flight.braking import nearest_on_segment
from uav_secure.flight.frames import Vector
from uav_secure.flight.reasons import Contact
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.terrain import (
    CANOPY,
    GRASS_M,
    GROUND,
    STEP_M,
    Relief,
    ground_m,
    layer_m,
    relief_of,
    sloped,
)
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.scenario.base import Scenario
from uav_secure.sites.geometry import ENDLESS_M
from uav_secure.sites.solids import Solids, highest_m, roof_m, solids_of

# Meeting the ground faster than this, downwards or sideways, is a crash even in a landing.
HARD_LANDING_MPS, SKID_MPS = 2.0, 3.0
# A vehicle this near to its resting height is on the ground.
TOUCHING_M = 0.04
# On steeper ground than this, as rise over run, a vehicle that lands tips over.
TIPPING_SLOPE = math.tan(math.radians(25))


class Surroundings(NamedTuple):
    """What a vehicle can breach or hit."""

    fence_m: Vector
    """The area's width and depth, and the ceiling above the ground."""
    solids: Solids
    """At their mapped heights, with the site's fences."""
    relief: Relief
    body_m: float
    """The radius of a vehicle."""

    @classmethod
    def of(cls, scenario: Scenario) -> "Surroundings":
        solids, relief = (
            solids_of(scenario.place, True),
            relief_of(scenario.place, scenario.kept.beside_m),
        )
        return cls(scenario.fence_m, solids, relief, scenario.airframe.radius_m)


@inlined
def _beyond(world: Surroundings, at: Vector) -> bool:
    (x, y, z), (width_m, depth_m, ceiling_m) = at, world.fence_m
    inside = 0 <= x <= width_m and 0 <= y <= depth_m
    return not (inside and z - ground_m(world.relief, x, y) <= ceiling_m)


@uncounted
def _over_hills(relief: Relief, at: Vector, step: Vector) -> tuple[bool, float, float]:
    """Whether a step enters the forest, and its least and greatest height above the ground."""
    pieces = int(2 * math.sqrt(step[0] * step[0] + step[1] * step[1]) / STEP_M) + 1
    in_trees, least_m, most_m = False, math.inf, -math.inf
    for piece in range(1, pieces + 1):
        x, y = at[0] + step[0] * piece / pieces, at[1] + step[1] * piece / pieces
        height_m = at[2] + step[2] * piece / pieces - layer_m(relief, GROUND, x, y)
        canopy_m = layer_m(relief, CANOPY, x, y)
        in_trees |= canopy_m > GRASS_M and height_m < canopy_m + REST_HEIGHT_M + TOUCHING_M
        least_m, most_m = min(least_m, height_m), max(most_m, height_m)
    return in_trees, least_m, most_m


@uncounted
def _hits(world: Surroundings, at: Vector, step: Vector) -> bool:
    """Whether a straight step touches a building or a tree."""
    (x, y, z), (dx, dy, dz), body_m = at, step, world.body_m
    # A step that climbs or sinks is checked in pieces, each at its lowest.
    pieces = int(abs(dz) / 0.5) + 1
    dx, dy, dz = dx / pieces, dy / pieces, dz / pieces
    for piece in range(pieces):
        top_m = highest_m(world.solids, x + dx * piece, y + dy * piece, dx, dy, body_m, ENDLESS_M)
        if top_m > 0 and z + dz * piece + min(dz, 0.0) < top_m + REST_HEIGHT_M + TOUCHING_M:
            return True
    return False


@inlined
def _breaches(world: Surroundings, at: Vector, step: Vector, most_m: float, zones: Floats) -> int:
    """Of the fences and the zones, which a vehicle breaks with its centre. `most_m` is its top height."""
    (x, y, z), (dx, dy, dz), solids = at, step, world.solids
    outside = most_m > world.fence_m[2] or _beyond(world, (x + dx, y + dy, z + dz))
    count = int(outside and not _beyond(world, at))
    if solids.tallest_m == ENDLESS_M and roof_m(solids, x, y) < ENDLESS_M:
        count += int(highest_m(solids, x, y, dx, dy, 0.0, math.inf) == ENDLESS_M)
    for zone in range(len(zones)):
        east, north, radius = x - zones[zone, 0], y - zones[zone, 1], zones[zone, 2]
        if east**2 + north**2 < (radius + abs(dx) + abs(dy)) ** 2:
            near = nearest_on_segment(east, north, 0.0, dx, dy, 0.0)
            count += int(near[0] ** 2 + near[1] ** 2 < radius**2 <= east**2 + north**2)
    return count


@inlined
def _step(before: Floats, after: Floats, one: int) -> Vector:
    return (
        after[one, 0] - before[one, 0],
        after[one, 1] - before[one, 1],
        after[one, 2] - before[one, 2],
    )


@uncounted
def audit(
    world: Surroundings,
    before: Floats,
    after: Floats,
    velocities: Floats,
    zones: Floats,
    contacts: Ints,
) -> tuple[float, int]:
    """The least separation in metres over a straight step, and the number of its new breaches.

    `before`, `after` and the `velocities` before it are (vehicles, 3) in `map`. `contacts` holds each
    vehicle's `Contact` of the step before, and gets that of this one. Hitting an obstacle is a breach
    too. A vehicle over which a zone appears was in it before the step, so that is none.
    """
    least_m2, breaches, longest_m2 = math.inf, 0, 0.0
    for one in range(len(before)):
        at, step = (before[one, 0], before[one, 1], before[one, 2]), _step(before, after, one)
        (dx, dy, dz), was = step, contacts[one]
        contacts[one] = Contact.NONE
        if not math.isfinite(dx + dy + dz):
            continue
        longest_m2 = max(longest_m2, dx * dx + dy * dy + dz * dz)
        in_trees, least_m, most_m, slope = False, after[one, 2], after[one, 2], 0.0
        if world.relief.hilly:
            in_trees, least_m, most_m = _over_hills(world.relief, at, step)
            slope = sloped(world.relief, GROUND, after[one, 0], after[one, 1])[1]
        breaches += _breaches(world, at, step, most_m, zones)
        low = min(at[2], after[one, 2]) < world.solids.tallest_m + 1
        if in_trees or (low and _hits(world, at, step)):
            contacts[one] = Contact.OBSTACLE
            breaches += int(was != Contact.OBSTACLE)
        elif least_m < REST_HEIGHT_M + TOUCHING_M + slope * world.body_m:
            skid_mps = math.hypot(velocities[one, 0], velocities[one, 1])
            hard = -velocities[one, 2] > HARD_LANDING_MPS or skid_mps > SKID_MPS
            contacts[one] = Contact.GROUND if hard or slope > TIPPING_SLOPE else Contact.RESTING

    touching_m2, longest_m = (2 * world.body_m) ** 2, math.sqrt(longest_m2)
    for one in range(len(before)):
        dx, dy, dz = _step(before, after, one)
        # One that is farther off cannot have touched it, or come nearer than another pair did.
        far_m = math.sqrt(max(least_m2, touching_m2)) + math.sqrt(dx * dx + dy * dy) + longest_m
        for other in range(one):
            x, y = before[one, 0] - before[other, 0], before[one, 1] - before[other, 1]
            if x * x + y * y > far_m * far_m:
                continue
            z, (wx, wy, wz) = before[one, 2] - before[other, 2], _step(before, after, other)
            x, y, z = nearest_on_segment(x, y, z, dx - wx, dy - wy, dz - wz)
            least_m2 = min(least_m2, x * x + y * y + z * z)
            if x * x + y * y + 4 * z * z < touching_m2:  # A body is half as high as it is wide.
                contacts[one] = contacts[other] = Contact.VEHICLE
    return math.sqrt(least_m2), breaches


@compiled
def _births(zones: Floats, was: Floats, known: Floats, positions: Floats, time_s: float) -> Floats:
    """(episodes, zones, 2), as `known` is for the zones that there `was`."""
    births = np.full((len(zones), zones.shape[1], 2), np.nan)
    for b in range(len(zones)):
        for zone in range(zones.shape[1]):
            x, y, radius_m = zones[b, zone, 0], zones[b, zone, 1], zones[b, zone, 2]
            if not math.isfinite(x):
                continue
            for old in range(was.shape[1]):
                # One that follows a front is not new: it has changed its size, and moved a little.
                moved_m2, old_m = (
                    (x - was[b, old, 0]) ** 2 + (y - was[b, old, 1]) ** 2,
                    was[b, old, 2],
                )
                if moved_m2 == 0 or (moved_m2 < old_m * old_m and radius_m != old_m):
                    births[b, zone, 0], births[b, zone, 1] = known[b, old, 0], known[b, old, 1]
            if math.isnan(births[b, zone, 0]):
                nearest_m = np.hypot(positions[b, :, 0] - x, positions[b, :, 1] - y).min()
                births[b, zone, 0], births[b, zone, 1] = time_s, max(radius_m - nearest_m, 0.0)
    return births


@uncounted
def _is_inside(zone: Floats, position: Floats) -> bool:
    return (position[0] - zone[0]) ** 2 + (position[1] - zone[1]) ** 2 < zone[2] ** 2


@compiled
def _overtaken(zones: Floats, was: Floats, old: Bools, positions: Floats) -> Ints:
    """(episodes,): the vehicles that were in no zone, and are in one of the `old` ones now."""
    counts = np.zeros(len(zones), np.int64)
    for b, vehicle in np.ndindex(positions.shape[:2]):
        inside, at = False, positions[b, vehicle]
        for zone in range(zones.shape[1]):
            inside |= old[b, zone] and _is_inside(zones[b, zone], at)
        for zone in range(was.shape[1] * inside):
            inside &= not _is_inside(was[b, zone], at)
        counts[b] += inside
    return counts


class NewZones:
    """A zone may appear over a vehicle, or too near ahead for it to stop. That is being caught.

    To be overtaken by a zone that was there already is a breach.
    """

    def __init__(self, scenario: Scenario) -> None:
        airframe, speed_mps = scenario.airframe, scenario.airframe.max_speed_mps
        braking_s = speed_mps / airframe.spare_mps2(scenario.kept.wind_mps)
        self._stopping_s = airframe.lag_s + braking_s
        self._stopping_m = speed_mps * (airframe.lag_s + braking_s / 2)
        self._zones = NO_ZONES
        # For each zone, when it appeared and how deep in it a vehicle then was.
        self._births: Floats = np.empty((0, 0, 2))
        self.overtaken: Ints = np.zeros(1, np.int64)
        """(episodes,): the vehicles that a zone grew over, between the last two calls."""

    def audited(self, zones: Floats, time_s: float, positions: Floats) -> Floats:
        """The (..., zones, 3) that it is a breach to enter, for (..., vehicles, 3) true positions.

        Until there has been time to stop, a new zone is smaller by the way that this takes.
        """
        if not zones.size:
            self._zones, self.overtaken = zones, np.zeros(1, np.int64)
            return zones
        now, was, vehicles = (
            np.ascontiguousarray(rows, float).reshape(math.prod(zones.shape[:-2]), *rows.shape[-2:])
            for rows in (zones, self._zones, positions)
        )
        self._births = _births(now, was, self._births, vehicles, float(time_s))
        self.overtaken = _overtaken(now, was, self._births[..., 0] < time_s, vehicles)
        self._zones, audited = zones, zones.copy()
        births = self._births.reshape(*zones.shape[:-1], 2)
        young = time_s - births[..., 0] < self._stopping_s
        audited[..., 2] -= np.where(young, self._stopping_m + births[..., 1], 0.0)
        return audited.clip(0)
