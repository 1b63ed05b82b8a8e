"""What wind does to a vehicle that is told a velocity, where there is no physics to work it out."""

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.scenario.airframe import Airframe
from uav_secure.scenario.base import TICK_S


def drift_mps(airframe: Airframe, velocities: Floats, wind_mps: Floats) -> Floats:
    """The steady error in velocity. The autopilot allows for the drag of still air, and no more."""

    def drag(air: Floats) -> Floats:
        east, north, up = np.moveaxis(air, -1, 0)
        return np.sqrt(east * east + north * north + up * up)[..., None] * air

    response_s = airframe.lag_s - TICK_S
    unexpected_n = airframe.drag_n_per_mps2 * (drag(velocities) - drag(velocities - wind_mps))
    return unexpected_n / airframe.mass_kg * response_s
