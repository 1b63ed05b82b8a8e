"""What a world offers, and the layout of the state that it reports."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.frames import Vector
from uav_secure.flight.vehicle import REST_HEIGHT_M, Vehicle
from uav_secure.sites.ground import on_ground
from uav_secure.sites.site import Site

# A row of state, all in `map`. The quaternion is w, x, y, z.
POSITION, ATTITUDE, VELOCITY, SPIN = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
STATE_WIDTH = 13


class World(Protocol):
    def start(self) -> Floats:
        """The true state of every vehicle, once the world is up."""

    def step(self, setpoints: Floats) -> Floats:
        """The state one tick later, from a row of velocity and yaw rate for each vehicle.

        A row of NaN is a wreck, whose rotors have stopped.
        """

    def blow(self, wind_mps: Vector) -> None:
        """From the next step on."""

    def show(self, prop_positions: Floats) -> None: ...

    def check(self) -> None:
        """Raises RunFailure if the world has died."""

    def close(self) -> None: ...


def on_pads(site: Site, vehicles: Sequence[Vehicle]) -> Floats:
    state = np.zeros((len(vehicles), STATE_WIDTH))
    state[:, POSITION] = on_ground(site, np.array([(*one.pad, REST_HEIGHT_M) for one in vehicles]))
    state[:, ATTITUDE] = (1, 0, 0, 0)
    return state
