"""The two sums that every limit needs: how near it is, and how fast it may be approached."""

import math

from uav_secure.core.arrays import compiled


@compiled
def closing_speed(gap_m: float, braking_mps2: float, horizon_s: float, coast_s: float) -> float:
    """The most speed allowed towards a limit, in m/s; negative once past it, which pushes back.

    It leaves room to fly on for `coast_s` and then to brake, and takes `horizon_s` more to arrive.
    """
    if gap_m <= 0:
        return gap_m / horizon_s
    speed = gap_m / (horizon_s + coast_s)
    if speed <= 2 * braking_mps2 * horizon_s:
        return speed
    lost = braking_mps2 * coast_s
    return math.sqrt(lost * lost + 2 * braking_mps2 * gap_m) - lost


@compiled
def reach_m(speed_mps: float, braking_mps2: float, horizon_s: float, coast_s: float) -> float:
    """The gap at which `closing_speed` is that speed."""
    return speed_mps * (coast_s + max(horizon_s, speed_mps / (2 * braking_mps2)))


@compiled
def nearest_on_segment(
    x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float, float]:
    """The point nearest the origin on the segment from (x, y, z) along (dx, dy, dz)."""
    length2 = dx * dx + dy * dy + dz * dz
    along = min(max(-(x * dx + y * dy + z * dz) / length2, 0.0), 1.0) if length2 > 0 else 0.0
    return x + along * dx, y + along * dy, z + along * dz
