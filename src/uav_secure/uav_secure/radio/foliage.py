"""Weissberger's model of the loss in leaves, for single trees and for a forest's canopy alike."""

from uav_secure.core.arrays import inlined

# A crown begins at this share of its tree's height.
TRUNK = 0.2


def foliage_factor(frequency_hz: float) -> float:
    """How the loss grows with the frequency."""
    return (frequency_hz / 1e9) ** 0.284


@inlined
def foliage_db(depth_m: float, factor: float) -> float:
    """The loss through that depth of crowns, where `factor` is from `foliage_factor`."""
    return factor * (0.45 * depth_m if depth_m <= 14 else 1.33 * min(depth_m, 400.0) ** 0.588)
