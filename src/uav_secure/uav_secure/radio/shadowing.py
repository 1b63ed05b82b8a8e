"""Log-normal shadowing that is a smooth function of where a link's two ends are."""

import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled
from uav_secure.core.draws import gaussian, unit

WAVES = 16


@compiled
def shadowing(keys: Floats, uavs: Floats, receivers: Floats, correlation_m: float) -> Floats:
    """(episodes, UAVs, receivers) of zero mean and unit variance, one field for each key.

    It is a sum of random waves. Moving either end by d leaves a correlation of exp(-(d/correlation_m)²).
    """
    values = np.zeros((len(keys), uavs.shape[1], receivers.shape[1]))
    scale, phases = math.sqrt(2) / correlation_m, np.empty(receivers.shape[1])
    wave = np.empty(6)
    for episode, key in enumerate(keys):
        for index in range(0, 13 * WAVES, 13):
            for axis in range(6):
                wave[axis] = scale * gaussian(key, index + 2 * axis)
            for r in range(len(phases)):
                x, y, z = receivers[episode, r]
                phases[r] = (
                    2 * math.pi * unit(key, index + 12) + wave[3] * x + wave[4] * y + wave[5] * z
                )
            for u in range(uavs.shape[1]):
                x, y, z = uavs[episode, u]
                for r in range(len(phases)):
                    values[episode, u, r] += math.cos(
                        phases[r] + wave[0] * x + wave[1] * y + wave[2] * z
                    )
    return values * math.sqrt(2 / WAVES)
