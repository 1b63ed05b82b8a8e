"""A world without physics, in which vehicles follow setpoints with the airframe's lag."""

from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.fleet import follow
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import TICK_S, Scenario
from uav_secure.vehicles.world import POSITION, REST_HEIGHT_M, VELOCITY, on_pads


class KinematicWorld:
    def __init__(self, scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
        self._lag_s, self._state = scenario.airframe.lag_s, on_pads(vehicles)
        self._yaw_rad = np.zeros(len(vehicles))

    def start(self) -> Floats:
        return self.step(np.zeros((len(self._state), 4)))

    def step(self, setpoints: Floats) -> Floats:
        state = self._state = self._state.copy()
        follow(state[:, POSITION], state[:, VELOCITY], setpoints[:, :3], self._lag_s, TICK_S)
        grounded = state[:, 2] <= REST_HEIGHT_M
        state[grounded, 2], state[grounded, VELOCITY] = REST_HEIGHT_M, 0.0
        self._yaw_rad += setpoints[:, 3] * TICK_S
        state[:, 3], state[:, 6] = np.cos(self._yaw_rad / 2), np.sin(self._yaw_rad / 2)
        state[:, 12] = setpoints[:, 3]
        return state

    def show(self, prop_positions: Floats) -> None:
        """There is nothing to look at."""

    def check(self) -> None:
        """It cannot die by itself."""

    def close(self) -> None:
        """It holds nothing."""
