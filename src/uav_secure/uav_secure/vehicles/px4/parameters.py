"""PX4's parameters: those that we give our own SITL, and those that any autopilot must have."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from uav_secure.scenario.airframe import Airframe
from uav_secure.scenario.base import STALE_S
from uav_secure.vehicles.rotors import TORQUE_ARM, Craft, layout_of

# The bandwidth to which the body-rate loops are tuned, whatever the airframe's size.
TILT_RATE_RAD_S, YAW_RATE_RAD_S = 18.0, 5.0
# Values of COM_OBL_RC_ACT, and of COM_RC_IN_MODE.
RETURN, LAND, HOLD = 3, 4, 5
NO_STICKS = 4
# The value of PWM_MAIN_FUNCn that makes an output the first motor.
FIRST_MOTOR = 101


@dataclass(frozen=True)
class Requirement:
    name: str
    kind: type
    holds: Callable[[float], bool]
    remedy: str


FAILSAFES = (
    Requirement(
        "COM_OBL_RC_ACT",
        int,
        lambda action: action in (RETURN, LAND, HOLD),
        "5 (hold) or 4 (land), for when our setpoints stop",
    ),
    Requirement(
        "COM_OF_LOSS_T", float, lambda delay: STALE_S <= delay <= 1, f"between {STALE_S:g} and 1 s"
    ),
    Requirement(
        "GF_ACTION",
        int,
        lambda action: action in (2, 3, 5),
        "2 (hold), 3 (return) or 5 (land), for a breach of the fence",
    ),
    Requirement(
        "COM_LOW_BAT_ACT",
        int,
        lambda action: action in (2, 3),
        "3 (return) or 2 (land), for a low battery",
    ),
    Requirement(
        "COM_DISARM_LAND", float, lambda delay: delay > 0, "2 s, so that it disarms once down"
    ),
)
# An autopilot has one of these: PX4 1.18 replaced the first with the second.
STICK_OVERRIDES = (
    Requirement(
        "COM_RC_OVERRIDE",
        int,
        lambda modes: modes == 3,
        "3, so that a pilot's sticks override offboard mode and Hold",
    ),
    Requirement(
        "MAN_OVERRIDE_SPD",
        float,
        lambda speed: speed >= 0,
        "1, so that a pilot's sticks override offboard mode and Hold",
    ),
)


def _common(airframe: Airframe) -> dict[str, float]:
    """Speeds, braking and timeouts stay at PX4's defaults, as on an aircraft out of its box."""
    return {
        "COM_OBL_RC_ACT": LAND,
        "COM_LOW_BAT_ACT": 3,
        # Its start-up script would stretch this with the simulation's speed.
        "COM_OF_LOSS_T": 1.0,
        # There is no pilot, and the guard models the battery.
        "COM_RC_IN_MODE": NO_STICKS,
        "GF_ACTION": 5,
        "SIM_BAT_MIN_PCT": 100,
        # MAVSDK's heartbeats keep the wall's time, and so are rare in a fast simulation.
        "COM_OBC_LOSS_T": 60,
        # A level start spares half a minute of settling.
        "EKF2_ANGERR_INIT": 0.01,
        "SDLOG_MODE": 0,
        "SDLOG_PROFILE": 1,
        "MPC_TILTMAX_AIR": max(airframe.max_tilt_deg, 20),
    }


def for_own_simulator(airframe: Airframe, altitude_m: float) -> dict[str, float]:
    """PX4 simulates its own 1 kg quadrotor, whose stock drag would hold it to a crawl."""
    return _common(airframe) | {"SIH_KDV": 0.1, "SIH_LOC_H0": altitude_m}


def for_bridge(airframe: Airframe, step_s: float) -> dict[str, float]:
    """Describes the scenario's airframe to PX4, and tunes the rate loops to it."""
    craft = Craft.of(airframe)
    parameters = _common(airframe) | {
        "CA_ROTOR_COUNT": airframe.rotors,
        "IMU_INTEG_RATE": round(1 / step_s),
        "MPC_THR_HOVER": round(1 / airframe.thrust_to_weight, 3),
    }
    for rotor, (forward, left, spin) in enumerate(layout_of(airframe).tolist()):
        parameters[f"PWM_MAIN_FUNC{rotor + 1}"] = FIRST_MOTOR + rotor
        parameters[f"CA_ROTOR{rotor}_PX"] = round(forward, 4)
        parameters[f"CA_ROTOR{rotor}_PY"] = round(-left, 4)
        parameters[f"CA_ROTOR{rotor}_KM"] = round(-spin * TORQUE_ARM * airframe.rotor_radius_m, 4)
    # PX4's mixer gives the rotors this share of a unit of torque, as a root mean square. It scales
    # roll and pitch alike, by the rotors that can pitch, which are four of a hexarotor's.
    tilting = math.sqrt((4 / 6 if airframe.rotors == 6 else 1) / 2)
    loops = [("ROLL", tilting, TILT_RATE_RAD_S), ("PITCH", tilting, TILT_RATE_RAD_S)]
    for axis, (name, share, bandwidth) in enumerate([*loops, ("YAW", 1.0, YAW_RATE_RAD_S)]):
        torque = airframe.rotors * share * craft.max_rotor_n * craft.arms_m[axis]
        gain = bandwidth * craft.inertia_kg_m2[axis] / torque
        parameters[f"MC_{name}RATE_P"] = round(gain, 4)
        parameters[f"MC_{name}RATE_I"] = round(gain, 4)
        parameters[f"MC_{name}RATE_D"] = round(0.015 * gain * (name != "YAW"), 5)
    return parameters
