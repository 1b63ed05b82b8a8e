"""Rotations. The world is ENU, the body is forward-left-up, and quaternions are w, x, y, z."""

import math

from transforms3d.euler import quat2euler
from transforms3d.quaternions import qmult

from uav_secure.core.arrays import compiled

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
# Half turns: about the line between east and north, and about the forward axis.
_SWAP_WORLD, _FLIP_BODY = (0.0, math.sqrt(0.5), math.sqrt(0.5), 0.0), (0.0, -1.0, 0.0, 0.0)


@compiled
def to_world(attitude: Quaternion, vector: Vector) -> Vector:
    """Written out, since the physics' compiled loops call it and cannot call transforms3d."""
    (w, i, j, k), (x, y, z) = attitude, vector
    tx, ty, tz = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz, z + w * tz + i * ty - j * tx


@compiled
def to_body(attitude: Quaternion, vector: Vector) -> Vector:
    return to_world((attitude[0], -attitude[1], -attitude[2], -attitude[3]), vector)


def yaw_of(attitude: Quaternion) -> float:
    """In radians, anticlockwise from east."""
    return quat2euler(attitude, "rzyx")[0]


def swap_world(vector: Vector) -> Vector:
    """From east-north-up to an autopilot's north-east-down, or back."""
    return vector[1], vector[0], -vector[2]


def flip_body(vector: Vector) -> Vector:
    """From forward-left-up to an autopilot's forward-right-down, or back."""
    return vector[0], -vector[1], -vector[2]


def swap_attitude(attitude: Quaternion) -> Quaternion:
    """From an autopilot's world and body frames to ours, or back."""
    w, i, j, k = map(float, qmult(qmult(_SWAP_WORLD, attitude), _FLIP_BODY))
    return w, i, j, k


def heading_deg(yaw_rad: float) -> float:
    """Clockwise from north, within ±180."""
    return math.remainder(90 - math.degrees(yaw_rad), 360)
