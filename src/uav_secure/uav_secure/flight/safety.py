"""The safety filter: the velocity nearest to a request that keeps every limit.

Each limit bounds the speed towards it by what the vehicle can still brake from. Distances are taken
from the rest point, where the vehicle would stop if told to now.
"""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Floats, compiled, inlined
from uav_secure.scenario.airframe import Airframe

# Kept from every limit, for the error with which a real vehicle follows its setpoint.
MARGIN_M = 0.5
# A vehicle may close its gap to a limit in no less than this.
HORIZON_S = 1.0
NO_ZONES, NO_WALLS = np.empty((0, 3)), np.empty((0, 4))

LOW, HIGH, SPEED, CLIMB, LAG, BRAKING, SEPARATION, STACKING = 0, 3, 6, 7, 8, 9, 10, 11


@dataclass(frozen=True)
class Envelope:
    """The box that a vehicle stays in, and its horizontal speed. A flat box fixes the height."""

    low_m: tuple[float, float, float]
    high_m: tuple[float, float, float]
    speed_mps: float

    def limits(
        self, airframe: Airframe, separation_m: float, lag_s: float, stacking: bool = True
    ) -> Floats:
        """The row of numbers that the compiled filter reads. `stacking` lets height separate."""
        low, high = np.array(self.low_m, float), np.array(self.high_m, float)
        margin = np.minimum(MARGIN_M, (high - low) / 2)
        dynamics = (self.speed_mps, airframe.climb_mps, lag_s, airframe.braking_mps2)
        return np.array(
            [*(low + margin), *(high - margin), *dynamics, separation_m + MARGIN_M, stacking]
        )


@inlined
def closing_speed(gap_m: float, braking_mps2: float, horizon_s: float) -> float:
    """The most speed allowed towards a limit; negative once past it, which pushes back."""
    if gap_m <= 0:
        return gap_m / horizon_s
    return min(gap_m / horizon_s, math.sqrt(2 * braking_mps2 * gap_m))


@inlined
def _capped(x: float, y: float, z: float, speed: float, climb: float) -> tuple[float, float, float]:
    if x * x + y * y > speed * speed:
        scale = speed / math.hypot(x, y)
        x, y = x * scale, y * scale
    return x, y, min(max(z, -climb), climb)


@inlined
def nearest_on_segment(
    x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float, float]:
    """The point nearest the origin on the segment from (x, y, z) along (dx, dy, dz)."""
    length2 = dx * dx + dy * dy + dz * dz
    along = min(max(-(x * dx + y * dy + z * dz) / length2, 0.0), 1.0) if length2 > 0 else 0.0
    return x + along * dx, y + along * dy, z + along * dz


@inlined
def _felt(limits: Floats, horizon_s: float) -> tuple[float, float]:
    """The most speed there is, and the distance within which a limit can bound it."""
    fastest = math.sqrt(limits[SPEED] * limits[SPEED] + limits[CLIMB] * limits[CLIMB])
    braking_m = max(fastest * horizon_s, fastest * fastest / (2 * limits[BRAKING]))
    return fastest, braking_m + limits[LAG] * fastest


@inlined
def neighbourhood_m(limits: Floats, horizon_s: float) -> float:
    """The filter takes no notice of a vehicle that is farther off."""
    return limits[SEPARATION] + 2 * _felt(limits, horizon_s)[1]


@inlined
def filtered(
    me: int,
    request: tuple[float, float, float],
    positions: Floats,
    velocities: Floats,
    limits: Floats,
    zones: Floats,
    horizon_s: float,
    planes: Floats,
    count: int,
) -> tuple[float, float, float, bool]:
    """The safe velocity of vehicle `me`, and whether anything but its speed limit changed it.

    `zones` are rows of x, y and radius. A NaN row there or in `positions` is absent. `planes` is
    scratch space with a row for each vehicle and zone: a unit normal, and the least speed along it.
    Its first `count` rows come from `obstacles.obstacle_planes`.
    """
    speed, climb, lag, braking = limits[SPEED], limits[CLIMB], limits[LAG], limits[BRAKING]
    x, y, z = request
    if not (math.isfinite(x) and math.isfinite(y) and math.isfinite(z)):
        x = y = z = 0.0
    x, y, z = _capped(x, y, z, speed, climb)
    asked = (x, y, z)
    px, py, pz = positions[me, 0], positions[me, 1], positions[me, 2]
    vx, vy, vz = velocities[me, 0], velocities[me, 1], velocities[me, 2]
    rest = (px + lag * vx, py + lag * vy, pz + lag * vz)
    fastest, felt_m = _felt(limits, horizon_s)

    for zone in range(len(zones)):
        dx, dy, radius = px - zones[zone, 0], py - zones[zone, 1], zones[zone, 2]
        if not dx * dx + dy * dy < (radius + MARGIN_M + felt_m) ** 2:
            continue
        if dx * dx + dy * dy < radius * radius:  # Caught inside: leave by the shortest way.
            distance = math.hypot(dx, dy)
            x, y = (speed * dx / distance, speed * dy / distance) if distance else (speed, 0.0)
            continue
        dx, dy, _ = nearest_on_segment(dx, dy, 0.0, lag * vx, lag * vy, 0.0)
        distance = math.sqrt(dx * dx + dy * dy)
        planes[count, 0], planes[count, 1], planes[count, 2] = dx / distance, dy / distance, 0.0
        planes[count, 3] = -closing_speed(distance - radius - MARGIN_M, braking, horizon_s)
        count += 1
    first_vehicle_plane = count

    # Most of the time nothing is near enough to matter at the speed asked for, and that is quick to see.
    asked_mps = math.sqrt(x * x + y * y + z * z)
    ahead_m = max(asked_mps * horizon_s, asked_mps * asked_mps / (2 * braking))
    in_box = (
        _within_box(x, rest[0], limits[LOW], limits[HIGH], braking, horizon_s),
        _within_box(y, rest[1], limits[LOW + 1], limits[HIGH + 1], braking, horizon_s),
        _within_box(z, rest[2], limits[LOW + 2], limits[HIGH + 2], braking, horizon_s),
    )
    unhindered = in_box == asked and (x, y, z) == asked
    for plane in range(count):
        unhindered &= (
            planes[plane, 0] * x + planes[plane, 1] * y + planes[plane, 2] * z >= planes[plane, 3]
        )
    room_m = limits[SEPARATION] + 2 * ahead_m
    neighbourhood = neighbourhood_m(limits, horizon_s)
    far_m2 = min(neighbourhood, room_m + 4 * lag * fastest) ** 2
    for other in range(len(positions) if unhindered else 0):
        dx, dy = px - positions[other, 0], py - positions[other, 1]
        if not dx * dx + dy * dy < far_m2:
            continue
        dz = pz - positions[other, 2]
        wx, wy, wz = vx - velocities[other, 0], vy - velocities[other, 1], vz - velocities[other, 2]
        reach_m = room_m + lag * (abs(wx) + abs(wy) + abs(wz))
        near = dx * dx + dy * dy + dz * dz * limits[STACKING] < reach_m * reach_m
        unhindered &= other == me or not near
    if unhindered:
        return x, y, z, False

    for other in range(len(positions)):
        dx, dy, dz = px - positions[other, 0], py - positions[other, 1], pz - positions[other, 2]
        dz *= limits[STACKING]
        if other == me or not dx * dx + dy * dy + dz * dz < neighbourhood * neighbourhood:
            continue
        wx, wy, wz = vx - velocities[other, 0], vy - velocities[other, 1], vz - velocities[other, 2]
        dx, dy, dz = nearest_on_segment(dx, dy, dz, lag * wx, lag * wy, lag * wz * limits[STACKING])
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        if distance < 1e-9:
            dx, distance = (1e-9 if me > other else -1e-9), 1e-9
        planes[count, 0], planes[count, 1] = dx / distance, dy / distance
        planes[count, 2] = dz / distance
        # Each of the pair may use half of the gap.
        planes[count, 3] = -closing_speed((distance - limits[SEPARATION]) / 2, braking, horizon_s)
        count += 1

    for sweep in range(4 if count else 1):
        for plane in range(count):
            nx, ny, nz = planes[plane, 0], planes[plane, 1], planes[plane, 2]
            short = planes[plane, 3] - (nx * x + ny * y + nz * z)
            if short > 0:
                x, y, z = x + short * nx, y + short * ny, z + short * nz
                if sweep == 0 and plane >= first_vehicle_plane:
                    # Both give way to their right, or a head-on pair would stand for ever.
                    x, y = x - 0.5 * short * ny, y + 0.5 * short * nx
        x = _within_box(x, rest[0], limits[LOW], limits[HIGH], braking, horizon_s)
        y = _within_box(y, rest[1], limits[LOW + 1], limits[HIGH + 1], braking, horizon_s)
        z = _within_box(z, rest[2], limits[LOW + 2], limits[HIGH + 2], braking, horizon_s)
    x, y, z = _capped(x, y, z, speed, climb)

    # Where the limits still conflict, slowing down meets all those that standing still meets.
    scale = 1.0
    for plane in range(count):
        along = planes[plane, 0] * x + planes[plane, 1] * y + planes[plane, 2] * z
        least = min(planes[plane, 3], 0.0)
        if along < least - 1e-9:
            scale = min(scale, least / along)
    x, y, z = x * scale, y * scale, z * scale
    return x, y, z, abs(x - asked[0]) + abs(y - asked[1]) + abs(z - asked[2]) > 1e-6


@inlined
def _within_box(
    velocity: float, rest: float, low: float, high: float, braking: float, horizon_s: float
) -> float:
    velocity = max(velocity, -closing_speed(rest - low, braking, horizon_s))
    return min(velocity, closing_speed(high - rest, braking, horizon_s))


@compiled
def safe_velocity(
    me: int,
    request: tuple[float, float, float],
    positions: Floats,
    velocities: Floats,
    limits: Floats,
    zones: Floats,
    walls: Floats,
) -> tuple[float, float, float]:
    """`filtered` for one vehicle in flight. `walls` are the planes of its obstacles."""
    count = len(walls)
    planes = np.concatenate((walls, np.empty((len(positions) + len(zones), 4))))
    x, y, z, _ = filtered(
        me, request, positions, velocities, limits, zones, HORIZON_S, planes, count
    )
    return x, y, z
