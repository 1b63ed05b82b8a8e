"""Rotations. The world is ENU, the body is forward-left-up, and quaternions are w, x, y, z."""

import math

from uav_secure.arrays import compiled

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@compiled
def to_world(attitude: Quaternion, vector: Vector) -> Vector:
    (w, i, j, k), (x, y, z) = attitude, vector
    tx, ty, tz = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz, z + w * tz + i * ty - j * tx


@compiled
def to_body(attitude: Quaternion, vector: Vector) -> Vector:
    return to_world((attitude[0], -attitude[1], -attitude[2], -attitude[3]), vector)


def yaw_of(attitude: Quaternion) -> float:
    w, i, j, k = attitude
    return math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k))
