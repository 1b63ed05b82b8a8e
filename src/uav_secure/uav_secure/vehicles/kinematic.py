"""A world without physics, whose vehicles are the batched simulator's."""

from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.frames import Vector
from uav_secure.flight.motion import Dynamics, follow, step_of
from uav_secure.flight.vehicle import REST_HEIGHT_M, Vehicle
from uav_secure.scenario.base import TICK_S, Scenario
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.vehicles.world import POSITION, VELOCITY, on_pads


class KinematicWorld:
    def __init__(self, scenario: Scenario, vehicles: Sequence[Vehicle]) -> None:
        self._model = Dynamics.of(scenario.airframe), step_of(scenario.airframe.lag_s, TICK_S)
        self._state, self._yaw_rad = on_pads(scenario.place, vehicles), np.zeros(len(vehicles))
        self._ground = ground_of(scenario.place)
        self._learnt_mps2, self._wind_mps = np.zeros((len(vehicles), 2)), (0.0, 0.0, 0.0)

    def start(self) -> Floats:
        return self.step(np.zeros((len(self._state), 4)))

    def step(self, setpoints: Floats) -> Floats:
        state = self._state = self._state.copy()
        under_m, wrecks = heights_at(self._ground, state[:, POSITION]), np.isnan(setpoints[:, 0])
        state[wrecks, 2] = under_m[wrecks] + REST_HEIGHT_M
        setpoints = np.nan_to_num(setpoints)
        for row, learnt_mps2, (x, y, z, _), ground_m in zip(
            state, self._learnt_mps2, setpoints.tolist(), under_m.tolist(), strict=True
        ):
            body = row[POSITION], row[VELOCITY], learnt_mps2
            follow(*self._model, (x, y, z), self._wind_mps, *body, ground_m)
        self._yaw_rad += setpoints[:, 3] * TICK_S
        state[:, 3], state[:, 6] = np.cos(self._yaw_rad / 2), np.sin(self._yaw_rad / 2)
        state[:, 12] = setpoints[:, 3]
        return state

    def blow(self, wind_mps: Vector) -> None:
        self._wind_mps = wind_mps

    def show(self, prop_positions: Floats) -> None:
        """There is nothing to look at."""

    def check(self) -> None:
        """It cannot die by itself."""

    def close(self) -> None:
        """It holds nothing."""
