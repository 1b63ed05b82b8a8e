"""Frame conversions, on seeded random input, against SciPy's rotations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uav_secure.flight import frames
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.site import Origin

RANDOM = np.random.default_rng(0)
CASES = [
    (Rotation.from_quat(RANDOM.normal(size=4)), tuple(RANDOM.normal(size=3))) for _ in range(100)
]


def quaternion(rotation):
    return tuple(np.roll(rotation.as_quat(), 1))


def test_body_and_world_turn_into_each_other():
    for rotation, vector in CASES:
        assert frames.to_world(quaternion(rotation), vector) == pytest.approx(
            rotation.apply(vector)
        )
        assert frames.to_body(quaternion(rotation), vector) == pytest.approx(
            rotation.inv().apply(vector)
        )
        assert frames.yaw_of(quaternion(rotation)) == pytest.approx(rotation.as_euler("ZYX")[0])


def test_an_autopilots_attitude_is_the_same_turn_in_its_own_frames():
    for rotation, vector in CASES:
        theirs = frames.swap_attitude(quaternion(rotation))
        north_east_down = frames.to_world(theirs, frames.flip_body(vector))
        assert frames.swap_world(north_east_down) == pytest.approx(rotation.apply(vector))
        heading_rad = np.radians(frames.heading_deg(frames.yaw_of(quaternion(rotation))))
        assert heading_rad == pytest.approx(frames.yaw_of(theirs))


def test_metres_and_degrees_turn_into_each_other_anywhere():
    for latitude, longitude, x, y in np.random.default_rng(1).uniform(
        (-80, -180, 0, 0), (80, 180, 4000, 4000), (100, 4)
    ):
        origin = Origin(latitude_deg=latitude, longitude_deg=longitude)
        assert to_local(origin, *to_geodetic(origin, x, y)[:2]) == pytest.approx((x, y), abs=0.01)
    equator = Origin(latitude_deg=0, longitude_deg=0)
    assert to_local(equator, 0.001, 0.001) == pytest.approx((111.319, 110.574), abs=0.001)
