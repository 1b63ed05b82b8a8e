"""A vehicle as a point that follows velocity setpoints, within what its rotors can do.

This is the built-in autopilot and the airframe together, for worlds with no physics.
"""

import math
from typing import NamedTuple

from uav_secure.core.arrays import Floats, compiled, uncounted
from uav_secure.flight.frames import Vector
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.scenario.airframe import GRAVITY_MPS2, USABLE_THRUST, WIND_LEARNING_S, Airframe


class Dynamics(NamedTuple):
    """An airframe in the form that compiled code reads."""

    lag_s: float
    drag_per_m: float
    tilt_tan: float
    thrust_mps2: float
    """The most that the autopilot asks of the rotors, over the mass."""
    vertical_mps2: float

    @classmethod
    def of(cls, airframe: Airframe) -> "Dynamics":
        return cls(
            airframe.lag_s,
            airframe.drag_per_m,
            math.tan(math.radians(airframe.max_tilt_deg)),
            USABLE_THRUST * airframe.thrust_to_weight * GRAVITY_MPS2,
            airframe.max_vertical_mps2,
        )


@compiled
def thrust_for(dynamics: Dynamics, wanted_mps2: Vector, against_mps2: Vector) -> Vector:
    """The thrust over the mass, in `map`, for an acceleration against gravity and another push.

    Height comes first, and the horizontal gets what the tilt and the thrust leave.
    """
    up = min(max(wanted_mps2[2], -dynamics.vertical_mps2), dynamics.vertical_mps2)
    up = min(max(up + GRAVITY_MPS2 - against_mps2[2], 0.1 * GRAVITY_MPS2), dynamics.thrust_mps2)
    east, north = wanted_mps2[0] - against_mps2[0], wanted_mps2[1] - against_mps2[1]
    most2 = min((up * dynamics.tilt_tan) ** 2, dynamics.thrust_mps2**2 - up * up)
    if east * east + north * north > most2:
        scale = math.sqrt(most2 / (east * east + north * north))
        east, north = east * scale, north * scale
    return east, north, up


@compiled
def drag_mps2(drag_per_m: float, x: float, y: float, z: float) -> Vector:
    """The air's push on a vehicle that moves through it at (x, y, z) m/s, over its mass."""
    scale = -drag_per_m * math.sqrt(x * x + y * y + z * z)
    return scale * x, scale * y, scale * z


class Step(NamedTuple):
    """The factors of a first-order lag over one step, which are worked out once for all vehicles."""

    seconds: float
    gain: float
    """The mean acceleration for each m/s of error."""
    travel: float
    """The way gained for each m/s of that step's change in velocity."""
    learning: float


@compiled
def step_of(lag_s: float, seconds: float) -> Step:
    closed = 1 - math.exp(-seconds / lag_s)
    learning = 1 - math.exp(-seconds / WIND_LEARNING_S)
    return Step(seconds, closed / seconds, seconds / closed - lag_s, learning)


@uncounted
def follow(
    dynamics: Dynamics,
    step: Step,
    setpoint: Vector,
    wind_mps: Vector,
    position: Floats,
    velocity: Floats,
    learnt_mps2: Floats,
    ground_m: float,
) -> None:
    """Moves one vehicle's (3,) position and velocity in place, and stops it at the ground's z.

    `learnt_mps2` is (2,): what its autopilot has learnt of the wind's push east and north.
    """
    vx, vy, vz = velocity[0], velocity[1], velocity[2]
    if position[2] <= ground_m + REST_HEIGHT_M and setpoint[2] <= 0:
        velocity[:] = 0.0
        return
    still = drag_mps2(dynamics.drag_per_m, vx, vy, vz)
    drag = drag_mps2(dynamics.drag_per_m, vx - wind_mps[0], vy - wind_mps[1], vz)
    unlearnt = learnt_mps2[0], learnt_mps2[1]
    for axis in range(2):
        learnt_mps2[axis] += (drag[axis] - still[axis] - learnt_mps2[axis]) * step.learning
    expected = (
        still[0] + (unlearnt[0] + learnt_mps2[0]) / 2,
        still[1] + (unlearnt[1] + learnt_mps2[1]) / 2,
        drag[2],
    )
    gain = step.gain
    wanted = (setpoint[0] - vx) * gain, (setpoint[1] - vy) * gain, (setpoint[2] - vz) * gain
    thrust = thrust_for(dynamics, wanted, expected)
    for axis in range(3):
        gravity = GRAVITY_MPS2 if axis == 2 else 0.0
        # An acceleration that is limited is steady, where that of a lag dies away.
        limited = abs(thrust[axis] + expected[axis] - gravity - wanted[axis]) > 1e-9
        change = (thrust[axis] + drag[axis] - gravity) * step.seconds
        travel_s = step.seconds / 2 if limited else step.travel
        position[axis] += velocity[axis] * step.seconds + change * travel_s
        velocity[axis] += change
    position[2] = max(position[2], ground_m + REST_HEIGHT_M)
