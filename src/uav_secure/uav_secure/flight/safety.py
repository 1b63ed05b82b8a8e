"""The safety filter: the velocity nearest to a request that keeps every limit.

Each limit bounds the speed towards it by what the vehicle can still brake from. Distances are taken
from the rest point, where the vehicle would stop if told to now. A limit that is not a side of the
vehicle's box is a plane: a row of a unit normal and the least speed along it.
"""

import math

import numpy as np

from uav_secure.core.arrays import Floats, Record, inlined, merged, uncounted
from uav_secure.flight.braking import closing_speed, nearest_on_segment, reach_m
from uav_secure.flight.frames import Vector
from uav_secure.flight.obstacles import obstacle_planes
from uav_secure.flight.terrain import Relief, follow_ground, slowed_for_ground
from uav_secure.sites.solids import Solids

# A vehicle may close its gap to a limit in no less than this.
HORIZON_S = 1.0
NO_ZONES = np.empty((0, 3))


def new_planes(solids: Solids, others: int) -> Floats:
    """Scratch space for `safe_velocity`, among that many vehicles and zones."""
    return np.empty((len(solids.walls) + 1 + others, 4))


@inlined
def _capped(x: float, y: float, z: float, limits: Record) -> Vector:
    if x * x + y * y > limits.speed_mps * limits.speed_mps:
        scale = limits.speed_mps / math.hypot(x, y)
        x, y = x * scale, y * scale
    return x, y, min(max(z, -limits.descent_mps), limits.climb_mps)


@inlined
def _felt(limits: Record, horizon_s: float) -> tuple[float, float]:
    """The most speed there is, and the distance within which a limit can bound it."""
    upright_mps = max(limits.climb_mps, limits.descent_mps)
    fastest = math.sqrt(limits.speed_mps * limits.speed_mps + upright_mps * upright_mps)
    braking_m = reach_m(fastest, limits.braking_mps2, horizon_s, limits.coast_s)
    return fastest, braking_m + limits.lag_s * fastest


@inlined
def neighbourhood_m(limits: Record, horizon_s: float) -> float:
    """The filter takes no notice of a vehicle that is farther off."""
    return limits.apart_m + 2 * _felt(limits, horizon_s)[1]


@merged
def _in_box(
    wanted: Vector, rest: Vector, limits: Record, horizon_s: float, climbs: tuple[float, float]
) -> Vector:
    """`climbs` are the least and the greatest vertical speed."""
    (x, y, z), braking = wanted, limits.braking_mps2
    x = max(x, -closing_speed(rest[0] - limits.west, braking, horizon_s, limits.coast_s))
    y = max(y, -closing_speed(rest[1] - limits.south, braking, horizon_s, limits.coast_s))
    return (
        min(x, closing_speed(limits.east - rest[0], braking, horizon_s, limits.coast_s)),
        min(y, closing_speed(limits.north - rest[1], braking, horizon_s, limits.coast_s)),
        min(max(z, climbs[0]), climbs[1]),
    )


@inlined
def _level_climbs(z: float, limits: Record, horizon_s: float) -> tuple[float, float]:
    """The `climbs` of `_in_box` over level ground."""
    levelling, coast_s = limits.levelling_mps2, limits.coast_s
    return (
        -closing_speed(z - limits.low, levelling, horizon_s, coast_s),
        closing_speed(limits.high - z, levelling, horizon_s, coast_s),
    )


@inlined
def _zone_planes(
    wanted: Vector,
    here: Vector,
    velocity: Vector,
    limits: Record,
    zones: Floats,
    horizon_s: float,
    planes: Floats,
    count: int,
) -> tuple[Vector, int]:
    """Adds a plane for each zone that is near. One that it is caught in sets the way out instead."""
    (x, y, z), speed, lag_s = wanted, limits.speed_mps, limits.lag_s
    felt_m = _felt(limits, horizon_s)[1]
    for zone in range(len(zones)):
        dx, dy, radius = here[0] - zones[zone, 0], here[1] - zones[zone, 1], zones[zone, 2]
        if not dx * dx + dy * dy < (radius + limits.edge_m + felt_m) ** 2:
            continue
        if dx * dx + dy * dy < radius * radius:
            distance = math.hypot(dx, dy)
            x, y = (speed * dx / distance, speed * dy / distance) if distance else (speed, 0.0)
            continue
        nx, ny, _ = nearest_on_segment(dx, dy, 0.0, lag_s * velocity[0], lag_s * velocity[1], 0.0)
        distance = math.sqrt(nx * nx + ny * ny)
        if distance < radius:  # It is too late to stop short, so it brakes as hard as it can.
            nx, ny = dx * distance / math.hypot(dx, dy), dy * distance / math.hypot(dx, dy)
        gap_m, distance = distance - radius - limits.edge_m, max(distance, 1e-9)
        planes[count, 0], planes[count, 1], planes[count, 2] = nx / distance, ny / distance, 0.0
        planes[count, 3] = -closing_speed(gap_m, limits.braking_mps2, horizon_s, limits.coast_s)
        count += 1
    return (x, y, z), count


@inlined
def _has_company(
    me: int, speed: float, positions: Floats, velocities: Floats, limits: Record, horizon_s: float
) -> bool:
    """Whether any vehicle is near enough to matter at that speed, which is quick to see."""
    ahead_m = reach_m(speed, limits.braking_mps2, horizon_s, limits.coast_s)
    room_m, lag_s = limits.apart_m + 2 * ahead_m, limits.lag_s
    far_m = min(neighbourhood_m(limits, horizon_s), room_m + 4 * lag_s * _felt(limits, 0.0)[0])
    for other in range(len(positions)):
        dx, dy = positions[me, 0] - positions[other, 0], positions[me, 1] - positions[other, 1]
        if other == me or not dx * dx + dy * dy < far_m * far_m:
            continue
        dz, near_m = positions[me, 2] - positions[other, 2], room_m
        for axis in range(3):
            near_m += lag_s * abs(velocities[me, axis] - velocities[other, axis])
        if dx * dx + dy * dy + dz * dz * limits.stacking < near_m * near_m:
            return True
    return False


@inlined
def _vehicle_planes(
    me: int,
    positions: Floats,
    velocities: Floats,
    limits: Record,
    horizon_s: float,
    planes: Floats,
    count: int,
) -> int:
    """Adds a plane for each vehicle that is near."""
    near_m, lag_s, stacking = neighbourhood_m(limits, horizon_s), limits.lag_s, limits.stacking
    for other in range(len(positions)):
        dx, dy = positions[me, 0] - positions[other, 0], positions[me, 1] - positions[other, 1]
        dz = (positions[me, 2] - positions[other, 2]) * stacking
        if other == me or not dx * dx + dy * dy + dz * dz < near_m * near_m:
            continue
        wx, wy = velocities[me, 0] - velocities[other, 0], velocities[me, 1] - velocities[other, 1]
        wz = (velocities[me, 2] - velocities[other, 2]) * stacking
        dx, dy, dz = nearest_on_segment(dx, dy, dz, lag_s * wx, lag_s * wy, lag_s * wz)
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        if distance < 1e-9:
            dx, distance = (1e-9 if me > other else -1e-9), 1e-9
        planes[count, 0], planes[count, 1] = dx / distance, dy / distance
        planes[count, 2] = dz / distance
        braking = limits.braking_mps2
        if abs(dz) * braking > distance * limits.levelling_mps2:
            braking = limits.levelling_mps2
        # Each of the pair may use half of the gap.
        planes[count, 3] = -closing_speed(
            (distance - limits.apart_m) / 2, braking, horizon_s, limits.coast_s
        )
        count += 1
    return count


@inlined
def _along(planes: Floats, plane: int, velocity: Vector) -> float:
    x, y, z = velocity
    return planes[plane, 0] * x + planes[plane, 1] * y + planes[plane, 2] * z


@uncounted
def _slowed(planes: Floats, count: int, velocity: Vector) -> float:
    """The share of a velocity that keeps each of the first planes that standing still keeps."""
    scale = 1.0
    for plane in range(count):
        along, least = _along(planes, plane, velocity), min(planes[plane, 3], 0.0)
        if along < least - 1e-9:
            scale = min(scale, least / along)
    return scale


@inlined
def _projected(
    wanted: Vector,
    rest: Vector,
    limits: Record,
    horizon_s: float,
    climbs: tuple[float, float],
    planes: Floats,
    first_vehicle: int,
    count: int,
) -> Vector:
    """The velocity, pushed to the right side of each plane and of the box in turn."""
    x, y, z = wanted
    for sweep in range(4 if count else 1):
        for plane in range(count):
            nx, ny, nz = planes[plane, 0], planes[plane, 1], planes[plane, 2]
            short = planes[plane, 3] - (nx * x + ny * y + nz * z)
            if short > 0:
                x, y, z = x + short * nx, y + short * ny, z + short * nz
                if sweep == 0 and plane >= first_vehicle:
                    # Both give way to their right, or a head-on pair would stand for ever.
                    x, y = x - 0.5 * short * ny, y + 0.5 * short * nx
        x, y, z = _in_box((x, y, z), rest, limits, horizon_s, climbs)
    x, y, z = _capped(x, y, z, limits)

    # Where the limits still conflict, slowing down meets all those that standing still meets.
    level = _slowed(planes, first_vehicle, (x, y, z))
    x, y = x * level, y * level  # Between two walls, it may still climb out.
    scale = _slowed(planes, count, (x, y, z))
    return x * scale, y * scale, z * scale


@merged
def safe_velocity(
    me: int,
    request: Vector,
    positions: Floats,
    velocities: Floats,
    limits: Record,
    zones: Floats,
    solids: Solids,
    relief: Relief,
    horizon_s: float,
    planes: Floats,
) -> tuple[Vector, bool]:
    """The safe velocity of vehicle `me` in m/s, and whether anything but its speed limit changed it.

    `positions` and `velocities` are (vehicles, 3) in `map`, and `zones` are rows of x, y and radius
    in metres. A row that is NaN is absent. `limits` is a `LIMITS` record, and `planes` comes from
    `new_planes`.
    """
    here = positions[me, 0], positions[me, 1], positions[me, 2]
    velocity, lag_s = (velocities[me, 0], velocities[me, 1], velocities[me, 2]), limits.lag_s
    rest = (
        here[0] + lag_s * velocity[0],
        here[1] + lag_s * velocity[1],
        here[2] + lag_s * velocity[2],
    )
    if not (math.isfinite(request[0]) and math.isfinite(request[1]) and math.isfinite(request[2])):
        request = (0.0, 0.0, 0.0)
    count = 0
    if limits.among_obstacles:
        request, count = obstacle_planes(solids, request, here, rest, limits, horizon_s, planes)
    asked = _capped(request[0], request[1], request[2], limits)
    wanted, count = _zone_planes(asked, here, velocity, limits, zones, horizon_s, planes, count)
    if relief.hilly:
        wanted, climbs = follow_ground(relief, limits, rest, wanted, horizon_s)
    else:
        climbs = _level_climbs(rest[2], limits, horizon_s)

    unhindered = wanted == asked and _in_box(wanted, rest, limits, horizon_s, climbs) == asked
    for plane in range(count):
        unhindered &= _along(planes, plane, wanted) >= planes[plane, 3]
    speed = math.sqrt(asked[0] * asked[0] + asked[1] * asked[1] + asked[2] * asked[2])
    if unhindered and not _has_company(me, speed, positions, velocities, limits, horizon_s):
        return asked, False

    total = _vehicle_planes(me, positions, velocities, limits, horizon_s, planes, count)
    x, y, z = _projected(wanted, rest, limits, horizon_s, climbs, planes, count, total)
    if relief.hilly and abs(x - wanted[0]) + abs(y - wanted[1]) > 1e-9:
        x, y, z = slowed_for_ground(relief, limits, rest, (x, y, z), horizon_s)
    return (x, y, z), abs(x - asked[0]) + abs(y - asked[1]) + abs(z - asked[2]) > 1e-6
