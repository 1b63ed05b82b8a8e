"""Power drawn by the rotors (Zeng, Xu and Zhang, 2019), and what the way home takes."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from uav_secure.core.arrays import compiled
from uav_secure.flight.frames import Vector
from uav_secure.scenario.airframe import AIR_KG_M3, Airframe
from uav_secure.sites.ground import above_ground
from uav_secure.sites.site import Site

PROFILE_DRAG = 0.012
INDUCED_CORRECTION = 1.1
# The way home may lead round zones.
DETOUR = 1.5
# Even in a gale, a way is taken to be flown at this speed.
CRAWL_MPS = 0.5
AIRBORNE_M = 0.2


class Rotors(NamedTuple):
    """An airframe's constants in the power model."""

    blade_w: float
    tip_mps: float
    weight_n: float
    downwash_mps: float
    drag_n_per_mps2: float

    @classmethod
    def of(cls, airframe: Airframe) -> "Rotors":
        disc, tip = airframe.disc_m2, airframe.tip_speed_mps
        blade_w = PROFILE_DRAG / 8 * AIR_KG_M3 * airframe.solidity * disc * tip**3
        downwash_mps = (airframe.weight_n / (2 * AIR_KG_M3 * disc)) ** 0.5
        return cls(blade_w, tip, airframe.weight_n, downwash_mps, airframe.drag_n_per_mps2)


@register_jitable
def watts(rotors: Rotors, airspeed_mps: Any, climb_mps: Any) -> Any:
    """At a horizontal airspeed, for floats or arrays. A descent gives nothing back."""
    ratio = (airspeed_mps / rotors.downwash_mps) ** 2 / 2
    downwash_mps = rotors.downwash_mps * np.sqrt(np.sqrt(1 + ratio**2) - ratio)
    return (
        rotors.blade_w * (1 + 3 * (airspeed_mps / rotors.tip_mps) ** 2)
        + INDUCED_CORRECTION * rotors.weight_n * downwash_mps
        + rotors.drag_n_per_mps2 * airspeed_mps**3
        + rotors.weight_n * climb_mps * (climb_mps > 0)
    )


@compiled
def flight_watts(rotors: Rotors, velocity: Vector, wind_mps: Vector) -> float:
    """At a velocity over the ground."""
    east, north = velocity[0] - wind_mps[0], velocity[1] - wind_mps[1]
    return watts(rotors, math.sqrt(east * east + north * north), velocity[2])


@compiled
def ground_speed_mps(east: float, north: float, wind_mps: Vector, airspeed_mps: float) -> float:
    """The fastest that an airspeed carries a vehicle along a unit direction."""
    along = wind_mps[0] * east + wind_mps[1] * north
    across = wind_mps[0] * north - wind_mps[1] * east
    return max(along + math.sqrt(max(airspeed_mps**2 - across**2, 0.0)), CRAWL_MPS)


@compiled
def way_cost(
    rotors: Rotors, dx: float, dy: float, wind_mps: Vector, speed_mps: float, airspeed_mps: float
) -> tuple[float, float]:
    """The seconds and joules of a level way of (dx, dy) metres, within both speeds, with detours."""
    length_m = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    east, north = dx / length_m, dy / length_m
    speed_mps = min(speed_mps, ground_speed_mps(east, north, wind_mps, airspeed_mps))
    seconds = DETOUR * length_m / speed_mps
    velocity = (east * speed_mps, north * speed_mps, 0.0)
    return seconds, seconds * flight_watts(rotors, velocity, wind_mps)


class Meter:
    """Adds up a flight's energy, many ticks at a time."""

    def __init__(self, airframe: Airframe, site: Site, vehicles: int, tick_s: float) -> None:
        self._site = site
        self._rotors, self._used_j, self._tick_s = Rotors.of(airframe), np.zeros(vehicles), tick_s
        self._ticks: list[tuple[Any, Any, Any]] = []
        self.wind_mps: Any = (0.0, 0.0, 0.0)

    def note(self, positions: Any, velocities: Any) -> None:
        self._ticks.append((positions, velocities, self.wind_mps))

    def used_wh(self) -> list[float]:
        if self._ticks:
            shape = len(self._ticks), -1, 3
            at, velocities, wind = (
                np.reshape(part, shape) for part in zip(*self._ticks, strict=True)
            )
            east, north, up = (velocities - wind).transpose(2, 0, 1)
            power_w = watts(self._rotors, np.hypot(east, north), up)
            airborne = above_ground(self._site, at)[..., 2] > AIRBORNE_M
            self._used_j += power_w.sum(axis=0, where=airborne) * self._tick_s
            self._ticks.clear()
        return (self._used_j / 3600).tolist()
