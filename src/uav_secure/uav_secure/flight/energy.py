"""Power drawn by the rotors (Zeng, Xu and Zhang, 2019)."""

from typing import Any

from uav_secure.scenario.airframe import AIR_KG_M3, Airframe

PROFILE_DRAG = 0.012
INDUCED_CORRECTION = 1.1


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
