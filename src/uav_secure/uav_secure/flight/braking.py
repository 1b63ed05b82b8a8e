"""The two sums that every limit needs: how near it is, and how fast it may be approached."""

import math

from uav_secure.arrays import compiled


@compiled
def closing_speed(gap_m: float, braking_mps2: float, horizon_s: float) -> float:
    """The most speed allowed towards a limit, in m/s; negative once past it, which pushes back."""
    if gap_m <= 2 * braking_mps2 * horizon_s * horizon_s:
        return gap_m / horizon_s
    return math.sqrt(2 * braking_mps2 * gap_m)


@compiled
def nearest_on_segment(
    x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float, float]:
    """The point nearest the origin on the segment from (x, y, z) along (dx, dy, dz)."""
    length2 = dx * dx + dy * dy + dz * dz
    along = min(max(-(x * dx + y * dy + z * dz) / length2, 0.0), 1.0) if length2 > 0 else 0.0
    return x + along * dx, y + along * dy, z + along * dz
