"""Power drawn by the rotors (Zeng, Xu and Zhang, 2019), and the battery that gives it."""

import math
from typing import Any

import numpy as np

from uav_secure.scenario.airframe import AIR_KG_M3, Airframe
from uav_secure.scenario.base import TICK_S

PROFILE_DRAG = 0.012
INDUCED_CORRECTION = 1.1
# The way home may lead round zones, and end with a wait over the pad.
DETOUR, SETTLING_S = 1.5, 15.0
AIRBORNE_M = 0.2


class RotorPower:
    def __init__(self, airframe: Airframe) -> None:
        disc, tip = airframe.disc_m2, airframe.tip_speed_mps
        self._tip_mps = tip
        self._weight_n = airframe.weight_n
        self._drag = airframe.drag_n_per_mps2
        self._blade_w = PROFILE_DRAG / 8 * AIR_KG_M3 * airframe.solidity * disc * tip**3
        self._downwash_mps = (airframe.weight_n / (2 * AIR_KG_M3 * disc)) ** 0.5

    def watts(self, speed_mps: Any, climb_mps: Any = 0.0) -> Any:
        """For floats or arrays. A descent gives nothing back."""
        ratio = (speed_mps / self._downwash_mps) ** 2 / 2
        downwash_mps = self._downwash_mps * ((1 + ratio**2) ** 0.5 - ratio) ** 0.5
        return (
            self._blade_w * (1 + 3 * (speed_mps / self._tip_mps) ** 2)
            + INDUCED_CORRECTION * self._weight_n * downwash_mps
            + self._drag * speed_mps**3
            + self._weight_n * climb_mps * (climb_mps > 0)
        )


class Battery:
    """What is left, by the rotor model or by the autopilot's own gauge, whichever says less."""

    def __init__(self, airframe: Airframe, reserve: float) -> None:
        self.fraction = self._share = 1.0
        self._airframe, self._reserve, self._power = airframe, reserve, RotorPower(airframe)
        self.capacity_j = 3600 * (airframe.battery_wh or math.inf)
        self._cruise_w, self._hover_w = map(self._power.watts, (airframe.max_speed_mps, 0.0))

    def drain(self, speed_mps: float, climb_mps: float, seconds: float) -> None:
        used = self._power.watts(speed_mps, climb_mps) * seconds / self.capacity_j
        self.fraction = max(0.0, self.fraction - used)

    def read_gauge(self, fraction: float) -> None:
        if fraction < self.fraction:  # Never so for NaN, which is no gauge.
            self.fraction = fraction

    def weaken(self, share: float) -> None:
        """From now on it holds this share of a sound battery's charge, less what has been used."""
        self.fraction, self._share = max(0.0, self.fraction + share - self._share), share

    def home_share(self, range_m: Any, height_m: Any) -> Any:
        """Of a full charge, what the way home takes. For floats or arrays."""
        cruise_s = DETOUR * range_m / self._airframe.max_speed_mps
        descent_s = height_m / self._airframe.climb_mps + SETTLING_S
        return (cruise_s * self._cruise_w + descent_s * self._hover_w) / self.capacity_j

    def is_low(self, range_m: float, height_m: float) -> bool:
        """Whether flying home from here would eat into the reserve."""
        return self.fraction < self.home_share(range_m, height_m) + self._reserve


class Meter:
    """Adds up a flight's energy, many ticks at a time."""

    def __init__(self, airframe: Airframe, vehicles: int) -> None:
        self._power, self._used_j = RotorPower(airframe), np.zeros(vehicles)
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
            watts = self._power.watts(np.hypot(east, north), up)
            self._used_j += watts.sum(axis=0, where=at[..., 2] > AIRBORNE_M) * TICK_S
            self._ticks.clear()
        return (self._used_j / 3600).tolist()
