"""What an autopilot's IMU, magnetometer, barometer and GPS would read, as MAVLink HIL messages."""

import math
from collections.abc import Sequence

import numpy as np
from pymavlink import mavextra
from pymavlink.dialects.v20 import common as mavlink

from uav_secure.core.arrays import Floats
from uav_secure.flight.frames import Vector, flip_body, swap_world, to_body
from uav_secure.scenario.airframe import GRAVITY_MPS2
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin

SLOW_SENSORS_US, GPS_US = 20_000, 100_000
IMU_FIELDS, ALL_BUT_AIRSPEED = 0b111111, 0b1101111111111
# PX4's simulated accelerometer wraps round at 16 g, which a touchdown can reach.
MAX_ACCELERATION_MPS2 = 15 * GRAVITY_MPS2
# Standard deviations. PX4 takes a sensor with no noise for a stuck one.
NOISE = np.array(
    [0.03] * 3  # Accelerometer, m/s².
    + [0.002] * 3  # Gyroscope, rad/s.
    + [0.002] * 3  # Magnetometer, gauss.
    + [0.05]  # Barometer, m.
    + [0.03] * 3  # GPS position, m.
    + [0.02] * 3  # GPS velocity, m/s.
)
# The slow errors in metres, of GPS east, north and up and of the barometer, and how long they last.
DRIFT_M, DRIFT_MEMORY_S = np.array([0.7, 0.7, 1.0, 0.5]), np.array([120.0, 120.0, 120.0, 300.0])
# Aircraft on one site have the same satellites and weather, and so this share of the variance.
SHARED = 0.8
# A receiver owns up to a fault's error late, and never to so much that PX4 would stop using it.
ADMISSION_S, MOST_ADMITTED_M = 10.0, (2.5, 4.0)


def magnetic_field_gauss(origin: Origin) -> Vector:
    """The Earth's, in `map`. PX4 checks it against its own tables."""
    declination, inclination, strength = mavextra.get_mag_field_ef(
        origin.latitude_deg, origin.longitude_deg
    )
    east_of_north, dip = math.radians(declination), math.radians(inclination)
    level = strength * math.cos(dip)
    return (
        level * math.sin(east_of_north),
        level * math.cos(east_of_north),
        -strength * math.sin(dip),
    )


def _pressure_hpa(altitude_m: float) -> float:
    """In the standard atmosphere."""
    return 1013.25 * (1 - 2.25577e-5 * altitude_m) ** 5.25588


class Drift:
    """A receiver's and a barometer's errors, as first-order Gauss-Markov processes."""

    def __init__(self, seed: int, index: int) -> None:
        self._randoms = np.random.default_rng((seed, 0, 1)), np.random.default_rng((seed, index, 2))
        self._kept = np.exp(-GPS_US / 1e6 / DRIFT_MEMORY_S)
        self._slow_m, self._fault_m2 = self._draw(), np.zeros(3)
        self.errors_m: list[float] = self._slow_m.tolist()
        """East, north and up, and then the barometer's."""

    def _draw(self) -> Floats:
        shared, own = (random.standard_normal(4) for random in self._randoms)
        return DRIFT_M * (math.sqrt(SHARED) * shared + math.sqrt(1 - SHARED) * own)

    def step(self, fault_m: Floats) -> None:
        """Moves on by one fix, to which a `gps` fault adds `fault_m` east, north and up."""
        self._slow_m = self._kept * self._slow_m + np.sqrt(1 - self._kept**2) * self._draw()
        self._fault_m2 += (fault_m**2 - self._fault_m2) * GPS_US / 1e6 / ADMISSION_S
        self.errors_m = (self._slow_m + np.append(fault_m, 0.0)).tolist()

    @property
    def claimed_m(self) -> tuple[float, float]:
        """The accuracy that the receiver reports, across and up."""
        east, north, up = DRIFT_M[:3] ** 2 + self._fault_m2
        across_m, up_m = math.sqrt((east + north) / 2), math.sqrt(up)
        return min(across_m, MOST_ADMITTED_M[0]), min(up_m, MOST_ADMITTED_M[1])


class Sensors:
    def __init__(self, origin: Origin, step_s: float, seed: int, index: int) -> None:
        self._origin, self._step_s, self._field = origin, step_s, magnetic_field_gauss(origin)
        self._random, self._drift = np.random.default_rng((seed, index)), Drift(seed, index)
        self._protocol = mavlink.MAVLink(None, 1, mavlink.MAV_COMP_ID_PERIPHERAL)
        self._velocity: Sequence[float] = (0.0, 0.0, 0.0)

    def read(self, time_us: int, row: Sequence[float], gps_fault_m: Floats) -> bytes:
        """The messages that are due, from one row of true state. Call it at every step."""
        if not time_us % GPS_US:
            self._drift.step(gps_fault_m)
        noise = (NOISE * self._random.standard_normal(len(NOISE))).tolist()
        attitude, velocity = (row[3], row[4], row[5], row[6]), row[7:10]
        ax, ay, az = (
            (v - was) / self._step_s for v, was in zip(velocity, self._velocity, strict=True)
        )
        self._velocity = velocity
        limit = MAX_ACCELERATION_MPS2
        felt = flip_body(to_body(attitude, (ax, ay, az + GRAVITY_MPS2)))
        exact = (
            *(min(max(part, -limit), limit) for part in felt),
            *flip_body(to_body(attitude, (row[10], row[11], row[12]))),
            *flip_body(to_body(attitude, self._field)),
        )
        altitude_m = self._origin.altitude_m + row[2] + noise[9] + self._drift.errors_m[3]
        imu = mavlink.MAVLink_hil_sensor_message(
            time_us,
            *(value + error for value, error in zip(exact, noise, strict=False)),
            _pressure_hpa(altitude_m),
            0.0,
            altitude_m,
            15.0,
            IMU_FIELDS if time_us % SLOW_SENSORS_US else ALL_BUT_AIRSPEED,
        )
        # The IMU comes last, as it is what moves PX4's clock.
        fix = b"" if time_us % GPS_US else self._packed(self._fix(time_us, row, noise[10:]))
        return fix + self._packed(imu)

    def _fix(self, time_us: int, row: Sequence[float], noise: Sequence[float]) -> object:
        x, y, z, vx, vy, vz = (a + b for a, b in zip((*row[:3], *row[7:10]), noise, strict=True))
        east_m, north_m, up_m, _ = self._drift.errors_m
        latitude, longitude = to_geodetic(self._origin, x + east_m, y + north_m)
        return mavlink.MAVLink_hil_gps_message(
            time_us,
            mavlink.GPS_FIX_TYPE_3D_FIX,
            round(latitude * 1e7),
            round(longitude * 1e7),
            round((self._origin.altitude_m + z + up_m) * 1000),
            *(round(100 * error_m) for error_m in self._drift.claimed_m),
            round(100 * math.hypot(vx, vy)),
            *(round(100 * part) for part in swap_world((vx, vy, vz))),
            round(100 * math.degrees(math.atan2(vx, vy))) % 36000,
            14,  # Satellites.
        )

    def _packed(self, message: mavlink.MAVLink_message) -> bytes:
        self._protocol.seq = (self._protocol.seq + 1) % 256
        return message.pack(self._protocol)
