"""Path loss in dB. Positions are (..., 3) in metres and broadcast against each other."""

import math

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined, uncounted
from uav_secure.radio.environments import Environment

LIGHT_MPS = 299_792_458.0
# The far-field formulas would give a gain nearer than this.
NEAREST_M = 1.0
# Nobody's antenna is lower than this.
HELD_M = 1.5
# atan(x) / x from 0 to 1, by falling powers of x² (Abramowitz and Stegun, 4.4.49).
_ARCTANGENT = (
    0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
    -0.1420889944, 0.1999355085, -0.3333314528, 1.0,
)  # fmt: skip


def _squared_offsets(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Horizontal and vertical. Taken axis by axis, as NumPy is slow along an axis of three."""
    east, north, up = (one[..., axis] - other[..., axis] for axis in range(3))
    east *= east
    north *= north
    east += north
    up *= up
    return east, up


def _spreading_db(horizontal_m2: Floats, vertical_m2: Floats) -> Floats:
    """Worked in place, as a new array for each step would cost as much as the logarithm."""
    loss_db = np.asarray(horizontal_m2 + vertical_m2, float)
    np.log(np.maximum(loss_db, NEAREST_M**2, out=loss_db), out=loss_db)  # Twice as fast as log10.
    loss_db *= 10 / math.log(10)
    return loss_db


def free_space_at_1m_db(frequency_hz: float) -> float:
    """Friis's loss between isotropic antennas that are a metre apart."""
    return 20 * math.log10(4 * math.pi * frequency_hz / LIGHT_MPS)


@inlined
def _squared_range(one: Floats, other: Floats, k: int, m: int, at: tuple[int, ...]) -> float:
    east = one[0, at[0], at[1], k] - other[0, at[2], at[3], m]
    north = one[1, at[0], at[1], k] - other[1, at[2], at[3], m]
    up = one[2, at[0], at[1], k] - other[2, at[2], at[3], m]
    total = east * east + north * north + up * up
    return NEAREST_M**2 if total < NEAREST_M**2 else total


@uncounted
def _squared_ranges(one: Floats, other: Floats, out: Floats) -> None:
    """Between (3, ...) points, whose other three axes broadcast to those of `out`."""
    (_, rows, columns, first), (_, their_rows, their_columns, second) = one.shape, other.shape
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            at = i * (rows > 1), j * (columns > 1), i * (their_rows > 1), j * (their_columns > 1)
            if first == second:  # This loop runs in SIMD.
                for k in range(first):
                    out[i, j, k] = _squared_range(one, other, k, k, at)
            else:
                for k in range(out.shape[2]):
                    out[i, j, k] = _squared_range(one, other, k * (first > 1), k * (second > 1), at)


def power_law_db(one: Floats, other: Floats, at_1m_db: float, exponent: float = 2.0) -> Floats:
    """A loss that grows from `at_1m_db` by 10 × `exponent` dB for each tenfold range."""
    loss_db = np.empty(np.broadcast(one[..., 0], other[..., 0]).shape)
    if loss_db.ndim > 3:
        return _spreading_db(*_squared_offsets(one, other)) * (exponent / 2) + at_1m_db
    one, other = (
        np.array(end[(None,) * (4 - end.ndim)].transpose(3, 0, 1, 2), float, order="C")
        for end in (one, other)
    )
    out = loss_db[(None,) * (3 - loss_db.ndim)]
    _squared_ranges(one, other, out)
    np.log(out, out=out)
    out *= 5 * exponent / math.log(10)
    out += at_1m_db
    return loss_db[()]


def los_probability(elevation_deg: Floats, environment: Environment) -> Floats:
    """The chance of a line of sight at that elevation, by Al-Hourani's logistic fit."""
    exponent = np.minimum(environment.b * (environment.a - elevation_deg), 700.0)
    return 1 / (1 + environment.a * np.exp(exponent))


@compiled
def _elevation_deg(horizontal_m2: Floats, vertical_m2: Floats) -> Floats:
    """To 1e-6°. The series runs in SIMD, ten times as fast as the library's arctangent."""
    degrees = np.empty(len(horizontal_m2))
    for index in range(len(degrees)):
        across, up = horizontal_m2[index] + 1e-300, vertical_m2[index]
        steep = up > across
        squared = (across if steep else up) / (up if steep else across)
        series = 0.0
        for term in _ARCTANGENT:
            series = series * squared + term
        angle = series * math.sqrt(squared) * (180 / math.pi)
        degrees[index] = 90 - angle if steep else angle
    return degrees


def air_to_ground_db(
    one: Floats, other: Floats, frequency_hz: float, environment: Environment
) -> Floats:
    """Free space plus the excess loss, averaged in dB over the chance of a line of sight."""
    horizontal, vertical = _squared_offsets(one, other)
    elevation_deg = _elevation_deg(np.ravel(horizontal), np.ravel(vertical)).reshape(
        horizontal.shape
    )
    saved_db = environment.eta_nlos_db - environment.eta_los_db
    blocked_db = free_space_at_1m_db(frequency_hz) + environment.eta_nlos_db
    in_sight = los_probability(elevation_deg, environment)
    return _spreading_db(horizontal, vertical) + (blocked_db - saved_db * in_sight)
