"""A channel: uav-secure simulate dual_uav --set channel.model=examples/own_channel.py:two_slope"""

import numpy as np

BREAK_M = 30.0


def two_slope(transmitters, receivers, channel):
    """Loss in dB between (..., 3) positions: free space up to a break, and steeper beyond it."""
    range_m = np.maximum(np.linalg.norm(transmitters - receivers, axis=-1), 1.0)
    free_space_db = 20 * np.log10(4 * np.pi * channel.frequency_hz * range_m / 3e8)
    return free_space_db + 15 * np.log10(np.maximum(range_m / BREAK_M, 1.0))
