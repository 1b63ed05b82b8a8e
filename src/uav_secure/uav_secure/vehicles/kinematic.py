"""A world without physics, in which vehicles follow setpoints with the airframe's lag."""

from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.fleet import follow
from uav_secure.flight.frames import Vector
from uav_secure.flight.vehicle import Vehicle
from uav_secure.flight.wind import drift_mps
from uav_secure.scenario.base import TICK_S, Scenario
from uav_secure.vehicles.world import POSITION, REST_HEIGHT_M, VELOCITY, on_pads


class KinematicWorld:
    def __init__(self, scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
        self._lag_s, self._state = scenario.airframe.lag_s, on_pads(vehicles)
        self._yaw_rad, self._airframe = np.zeros(len(vehicles)), scenario.airframe
        self._wind_mps = np.zeros(3)

    def start(self) -> Floats:
        return self.step(np.zeros((len(self._state), 4)))

    def step(self, setpoints: Floats) -> Floats:
        state = self._state = self._state.copy()
        wanted = setpoints[:, :3].copy()
        if self._wind_mps.any():
            wanted += drift_mps(self._airframe, state[:, VELOCITY], self._wind_mps)
            wanted[(state[:, 2] <= REST_HEIGHT_M) & (setpoints[:, 2] <= 0)] = 0.0
        follow(state[:, POSITION], state[:, VELOCITY], wanted, self._lag_s, TICK_S)
        grounded = state[:, 2] <= REST_HEIGHT_M
        state[grounded, 2], state[grounded, VELOCITY] = REST_HEIGHT_M, 0.0
        self._yaw_rad += setpoints[:, 3] * TICK_S
        state[:, 3], state[:, 6] = np.cos(self._yaw_rad / 2), np.sin(self._yaw_rad / 2)
        state[:, 12] = setpoints[:, 3]
        return state

    def blow(self, wind_mps: Vector) -> None:
        self._wind_mps = np.array(wind_mps)

    def show(self, prop_positions: Floats) -> None:
        """There is nothing to look at."""

    def check(self) -> None:
        """It cannot die by itself."""

    def close(self) -> None:
        """It holds nothing."""
