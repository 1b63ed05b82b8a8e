"""Where one vehicle may fly, and how it finds its way when its guard is flying it."""

import math

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.frames import Vector
from uav_secure.flight.routing import towards
from uav_secure.flight.safety import HIGH, LOW, NO_ZONES, Envelope, safe_velocity
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario

APPROACH_S = 1.5


class Navigator:
    def __init__(
        self, scenario: Scenario, vehicle: Vehicle, index: int, stacking: bool = True
    ) -> None:
        """Without `stacking`, separation is horizontal: no vehicle passes over another."""
        self._me, self._airframe, self._floor_m = index, scenario.airframe, scenario.floor_m
        shared = scenario.airframe, scenario.separation_m, scenario.airframe.lag_s, stacking
        fence_m, fastest_mps = scenario.fence_m, scenario.airframe.max_speed_mps
        self._on_mission = vehicle.envelope.limits(*shared)
        self._in_transit = Envelope((0, 0, self._floor_m - 1), fence_m, fastest_mps).limits(*shared)
        self._near_ground = Envelope((0, 0, -100), fence_m, fastest_mps).limits(*shared)
        box = self._on_mission[LOW : LOW + 3], self._on_mission[HIGH : HIGH + 3]
        x, y, z = np.clip(vehicle.start, *box).tolist()
        self.start = (x, y, z)
        """As near to the vehicle's start as its limits allow."""
        # Compiled now, so that no tick has to wait for it.
        alone = np.zeros((1, 3))
        safe_velocity(0, self.start, alone, alone, self._on_mission, NO_ZONES)
        self.velocity_to(self.start, self.start, NO_ZONES)

    def is_clear(self, here: Vector) -> bool:
        """Whether it is high enough to leave the column above its pad."""
        return here[2] > self._floor_m - 1

    def cruise_height_m(self, here: Vector) -> float:
        """The least height at which to fly home from here."""
        return max(here[2], self._floor_m)

    def velocity_to(self, here: Vector, goal: Vector, zones: Floats) -> Vector:
        airframe, range_m = self._airframe, math.dist(here[:2], goal[:2])
        speed_mps = min(airframe.max_speed_mps, math.sqrt(2 * airframe.braking_mps2 * range_m))
        return towards(here, goal, zones, speed_mps, airframe.climb_mps, APPROACH_S)

    def safe_request(
        self, wanted: Vector, positions: Floats, velocities: Floats, zones: Floats
    ) -> Vector:
        """An agent's request, within the mission's limits."""
        return safe_velocity(self._me, wanted, positions, velocities, self._on_mission, zones)

    def safe_transit(
        self, wanted: Vector, positions: Floats, velocities: Floats, zones: Floats, landing: bool
    ) -> Vector:
        """The guard's own velocity, within the airframe's limits."""
        low = landing or positions[self._me, 2] < self._floor_m
        limits = self._near_ground if low else self._in_transit
        return safe_velocity(self._me, wanted, positions, velocities, limits, zones)
