"""What happened to separation and the fence, measured on true positions."""

import math

import numpy as np

from uav_secure.arrays import Floats, compiled, inlined, uncounted
from uav_secure.flight.safety import NO_ZONES, nearest_on_segment
from uav_secure.scenario.airframe import Airframe
from uav_secure.sites.geometry import ENDLESS_M
from uav_secure.sites.solids import Solids, highest_m, roof_m, unblocked

# From a vehicle's centre to the tips of its rotors.
BODY_M = 0.5


@compiled
def _touches(solids: Solids, x: float, y: float, z: float) -> bool:
    """A fence is broken by a vehicle's centre, as the area's own edge is."""
    top_m = highest_m(solids, x, y, 0.0, 0.0, BODY_M, ENDLESS_M)
    return (top_m > 0 and z < top_m + BODY_M) or roof_m(solids, x, y) == ENDLESS_M


@inlined
def _beyond(x: float, y: float, z: float, fence_m: tuple[float, float, float]) -> bool:
    return not (0 <= x <= fence_m[0] and 0 <= y <= fence_m[1] and z <= fence_m[2])


@uncounted
def audit(
    before: Floats,
    after: Floats,
    fence_m: tuple[float, float, float],
    zones: Floats,
    solids: Solids | None = None,
) -> tuple[float, int]:
    """The least separation over a straight step of (vehicles, 3) positions, and its new breaches.

    `fence_m` is the area's width and depth and the ceiling. A vehicle over which a zone appears was
    in it before the step too, so it is no breach. Touching one of the `solids` is a breach.
    """
    least_m2, breaches, step_m2 = math.inf, 0, 0.0
    for one in range(len(before)):
        dx, dy, dz = (
            after[one, 0] - before[one, 0],
            after[one, 1] - before[one, 1],
            after[one, 2] - before[one, 2],
        )
        step_m2 = max(step_m2, dx * dx + dy * dy + dz * dz)
    for one in range(len(before)):
        x, y, z = before[one, 0], before[one, 1], before[one, 2]
        dx, dy, dz = after[one, 0] - x, after[one, 1] - y, after[one, 2] - z
        if _beyond(x + dx, y + dy, z + dz, fence_m) and not _beyond(x, y, z, fence_m):
            breaches += 1
        if solids is not None:
            hit = _touches(solids, x + dx, y + dy, z + dz) or not unblocked(
                solids, x, y, z, dx, dy, dz
            )
            if hit and math.isfinite(dx + dy + dz) and not _touches(solids, x, y, z):
                breaches += 1
        for zone in range(len(zones)):
            east, north, radius = x - zones[zone, 0], y - zones[zone, 1], zones[zone, 2]
            if not east**2 + north**2 < (radius + abs(dx) + abs(dy)) ** 2:
                continue
            near = nearest_on_segment(east, north, 0.0, dx, dy, 0.0)
            if near[0] ** 2 + near[1] ** 2 < radius**2 <= east**2 + north**2:
                breaches += 1
        for other in range(one):
            ox, oy, oz = before[other, 0], before[other, 1], before[other, 2]
            if (x - ox) ** 2 + (y - oy) ** 2 > 2 * (least_m2 + 4 * step_m2):
                continue  # They cannot have come nearer than another pair did.
            wx, wy, wz = after[other, 0] - ox, after[other, 1] - oy, after[other, 2] - oz
            near = nearest_on_segment(x - ox, y - oy, z - oz, dx - wx, dy - wy, dz - wz)
            least_m2 = min(least_m2, near[0] ** 2 + near[1] ** 2 + near[2] ** 2)
    return math.sqrt(least_m2), breaches


class NewZones:
    """A zone may appear too near ahead of a vehicle for it to stop. That is being caught, too."""

    def __init__(self, airframe: Airframe) -> None:
        self._stopping_m = airframe.stopping_m(airframe.max_speed_mps)
        self._stopping_s = airframe.lag_s + airframe.max_speed_mps / airframe.max_acceleration_mps2
        self._zones = NO_ZONES
        self._since_s: Floats = np.empty(0)

    def audited(self, zones: Floats, time_s: float) -> Floats:
        """(..., zones, 3), each less the way to stop until there has been time to."""
        if not zones.size:
            self._zones = zones
            return zones
        since_s = np.full(zones.shape[:-1], time_s)
        for old in range(self._zones.shape[-2]):
            same = zones[..., 0] == self._zones[..., old, None, 0]
            same &= zones[..., 1] == self._zones[..., old, None, 1]
            since_s = np.where(same, self._since_s[..., old, None], since_s)
        self._zones, self._since_s, audited = zones, since_s, zones.copy()
        audited[..., 2] -= self._stopping_m * (time_s - since_s < self._stopping_s)
        return audited.clip(0)
