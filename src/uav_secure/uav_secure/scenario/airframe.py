"""One description of the multirotor, for its Gazebo model, its lag and its energy use."""

import math
from typing import Annotated, Any

from pydantic import Field, field_validator

from uav_secure.core.schema import Positive, Section

GRAVITY_MPS2 = 9.80665
AIR_KG_M3 = 1.225
# The autopilot flies on this share of the thrust, and keeps the rest for turning the body.
USABLE_THRUST = 0.85
MAX_VERTICAL_MPS2 = 3.5
# The default of PX4's MPC_Z_VEL_MAX_DN.
STOCK_DESCENT_MPS = 1.5
# The time constant with which an autopilot learns how hard the wind pushes it.
WIND_LEARNING_S = 0.5


class Airframe(Section):
    """The defaults are the 20 N craft of Zeng, Xu and Zhang (2019)."""

    mass_kg: Annotated[float, Field(ge=0.2, le=50)] = 2.04
    rotors: int = 4
    """Evenly spaced on a circle, with the nose between two of them."""
    rotor_radius_m: Annotated[float, Field(ge=0.03, le=1)] = 0.2
    thrust_to_weight: Annotated[float, Field(ge=1.5, le=5)] = 2.2
    max_tilt_deg: Annotated[float, Field(ge=15, le=45)] = 35.0
    max_speed_mps: Annotated[float, Field(gt=0, le=20)] = 15.0
    climb_mps: Annotated[float, Field(ge=0.5, le=5)] = 3.0
    descent_mps: Annotated[float, Field(ge=0.5, le=5)] | None = None
    """None is `climb_mps`, but under field margins no more than a stock PX4 allows."""
    max_wind_mps: Annotated[float, Field(gt=0, le=40)] = 12.0
    """In a stronger wind or gust, the vehicles go home."""
    lag_s: Annotated[float, Field(ge=0.4, le=2)] = 0.45
    """Time constant with which the velocity follows a setpoint, delays included."""
    battery_wh: Positive | None = 100.0
    """None for a battery that never runs down."""
    tip_speed_mps: Positive = 120.0
    solidity: Annotated[float, Field(gt=0, le=1)] = 0.05
    drag_ratio: Annotated[float, Field(ge=0, le=5)] = 0.6

    @field_validator("rotors")
    @classmethod
    def _has_a_layout(cls, rotors: int) -> int:
        if rotors not in (4, 6, 8):
            raise ValueError("use 4, 6 or 8")
        return rotors

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_MPS2

    @property
    def disc_m2(self) -> float:
        return self.rotors * math.pi * self.rotor_radius_m**2

    @property
    def arm_m(self) -> float:
        """From the centre to a rotor's axis. Neighbours clear each other by a fifth of a radius."""
        return 1.1 * self.rotor_radius_m / math.sin(math.pi / self.rotors)

    @property
    def rotor_offset_m(self) -> float:
        """The root mean square of the rotors' distances from the roll axis, or the pitch axis."""
        return self.arm_m / math.sqrt(2)

    @property
    def half_width_m(self) -> float:
        """Of the square that holds the rotors. Of six, one stands straight out on each side."""
        sideways = 1.0 if self.rotors == 6 else math.cos(math.pi / self.rotors)
        return sideways * self.arm_m + self.rotor_radius_m

    @property
    def radius_m(self) -> float:
        """Of the circle round the square that holds the rotors."""
        return math.sqrt(2) * self.half_width_m

    @property
    def inertia_kg_m2(self) -> tuple[float, float, float]:
        """With a fifth of the mass at the rotors and the rest in a compact body."""
        roll = 0.27 * self.mass_kg * self.rotor_offset_m**2
        return roll, roll, 1.75 * roll

    @property
    def drag_n_per_mps2(self) -> float:
        return 0.5 * self.drag_ratio * AIR_KG_M3 * self.solidity * self.disc_m2

    @property
    def drag_per_m(self) -> float:
        """Times the airspeed squared, the deceleration by drag."""
        return self.drag_n_per_mps2 / self.mass_kg

    @property
    def max_acceleration_mps2(self) -> float:
        """In level flight, within both the tilt and the thrust."""
        by_thrust = math.sqrt((USABLE_THRUST * self.thrust_to_weight) ** 2 - 1)
        return GRAVITY_MPS2 * min(math.tan(math.radians(self.max_tilt_deg)), by_thrust)

    @property
    def max_vertical_mps2(self) -> float:
        """Half of the spare thrust at most, so that a climb leaves some for steering."""
        spare_mps2 = GRAVITY_MPS2 * (USABLE_THRUST * self.thrust_to_weight - 1)
        return min(MAX_VERTICAL_MPS2, spare_mps2 / 2)

    @property
    def max_airspeed_mps(self) -> float:
        """Past this, drag would leave under 30% of the acceleration for steering."""
        return math.sqrt(0.7 * self.max_acceleration_mps2 / max(self.drag_per_m, 1e-9))

    @property
    def turning_rad_s2(self) -> float:
        """The angular acceleration in roll or pitch that the spare thrust always gives."""
        spare = min((1 - USABLE_THRUST) * self.thrust_to_weight, 0.6)
        # The outermost rotor runs out of thrust first.
        arm_m = self.rotor_offset_m**2 / (self.half_width_m - self.rotor_radius_m)
        return spare * self.weight_n * arm_m / self.inertia_kg_m2[0]

    def spare_mps2(self, wind_mps: float) -> float:
        """The acceleration that is left after holding against a wind. A gale is taken to leave a fifth."""
        most_mps2 = self.max_acceleration_mps2
        return max(most_mps2 - self.drag_per_m * wind_mps**2, 0.2 * most_mps2)

    def stopping_m(self, speed_mps: Any) -> Any:
        """The least way in which it can stop, for floats or arrays."""
        return speed_mps * (self.lag_s + speed_mps / (2 * self.max_acceleration_mps2))
