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


def swap_world(vector: Vector) -> Vector:
    """From east-north-up to an autopilot's north-east-down, or back."""
    return vector[1], vector[0], -vector[2]


def flip_body(vector: Vector) -> Vector:
    """From forward-left-up to an autopilot's forward-right-down, or back."""
    return vector[0], -vector[1], -vector[2]


def swap_attitude(attitude: Quaternion) -> Quaternion:
    """From an autopilot's world and body frames to ours, or back."""
    (w, i, j, k), half = attitude, math.sqrt(0.5)
    return half * (w + k), half * (i + j), half * (i - j), half * (w - k)


def heading_deg(yaw_rad: float) -> float:
    """Clockwise from north, within ±180."""
    return math.remainder(90 - math.degrees(yaw_rad), 360)
