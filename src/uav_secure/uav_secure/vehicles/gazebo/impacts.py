"""Stops a fast vehicle at the terrain, whose mesh it would else pass through within one step."""

import math

from uav_secure.core.arrays import Floats, compiled
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.sites.ground import Surface, facet

# Gazebo's own contacts deal with an impact up to this speed.
SLOW_MPS = 3.0
FRICTION = 1.0


@compiled
def add_impacts(
    ground: Surface, state: Floats, mass_kg: float, step_s: float, wrenches: Floats
) -> None:
    """Adds the ground's push to the (vehicles, 6) wrenches of those that strike it in this step."""
    for vehicle in range(len(state)):
        x, y, z = state[vehicle, :3]
        height_m, east, north = facet(ground, x, y)
        up = 1 / math.sqrt(1 + east**2 + north**2)
        normal, velocity = (-east * up, -north * up, up), state[vehicle, 7:10]
        closing_mps = -(normal[0] * velocity[0] + normal[1] * velocity[1] + up * velocity[2])
        gap_m = max((z - height_m) * up - REST_HEIGHT_M, 0.0)
        lost_mps = closing_mps - gap_m / step_s - SLOW_MPS
        if lost_mps <= 0:
            continue
        sliding_mps = math.sqrt(max((velocity**2).sum() - closing_mps**2, 1e-12))
        braked = min(1.0, FRICTION * lost_mps / sliding_mps)
        for axis in range(3):
            along_mps = velocity[axis] + closing_mps * normal[axis]
            change_mps = lost_mps * normal[axis] - braked * along_mps
            wrenches[vehicle, axis] += mass_kg * change_mps / step_s
