"""Path loss in dB. Positions are (..., 3) in metres and broadcast against each other."""

import math

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.radio.environments import Environment

LIGHT_MPS = 299_792_458.0
# The far-field formulas would give a gain nearer than this.
NEAREST_M = 1.0


def _squared_offsets(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Horizontal and vertical. Taken axis by axis, as NumPy is slow along an axis of three."""
    east, north, up = (one[..., axis] - other[..., axis] for axis in range(3))
    return east * east + north * north, up * up


def _spreading_db(squared_m2: Floats) -> Floats:
    return 10 * np.log10(np.maximum(squared_m2, NEAREST_M**2))


def free_space_at_1m_db(frequency_hz: float) -> float:
    return 20 * math.log10(4 * math.pi * frequency_hz / LIGHT_MPS)


def power_law_db(one: Floats, other: Floats, at_1m_db: float, exponent: float = 2.0) -> Floats:
    horizontal, vertical = _squared_offsets(one, other)
    return at_1m_db + exponent / 2 * _spreading_db(horizontal + vertical)


def los_probability(elevation_deg: Floats, environment: Environment) -> Floats:
    exponent = np.minimum(environment.b * (environment.a - elevation_deg), 700.0)
    return 1 / (1 + environment.a * np.exp(exponent))


def air_to_ground_db(
    one: Floats, other: Floats, frequency_hz: float, environment: Environment
) -> Floats:
    """Free space plus the excess loss, averaged in dB over the chance of a line of sight."""
    horizontal, vertical = _squared_offsets(one, other)
    elevation_deg = np.arctan2(np.sqrt(vertical), np.sqrt(horizontal)) * (180 / math.pi)
    saved_db = environment.eta_nlos_db - environment.eta_los_db
    blocked_db = free_space_at_1m_db(frequency_hz) + environment.eta_nlos_db
    in_sight = los_probability(elevation_deg, environment)
    return _spreading_db(horizontal + vertical) + (blocked_db - saved_db * in_sight)
