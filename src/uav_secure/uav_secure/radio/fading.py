"""Small-scale fading."""

import math

import numpy as np

from uav_secure.core.arrays import Floats


def rician_power(k_factor: float, uniform: Floats) -> Floats:
    """Unit-mean power gains, each from two uniform draws on the last axis."""
    direct = math.sqrt(k_factor / (k_factor + 1))
    scattered = np.sqrt(np.log(uniform[..., 0]) / -(k_factor + 1))
    # Single precision is ample for a random phase, and its cosine is several times faster.
    phase = np.cos((2 * math.pi * uniform[..., 1]).astype(np.float32))
    return np.maximum(direct**2 + scattered * (scattered + 2 * direct * phase), 1e-12)


def rician_spread(k_factor: float) -> float:
    """The standard deviation of that gain."""
    return math.sqrt(2 * k_factor + 1) / (k_factor + 1)
