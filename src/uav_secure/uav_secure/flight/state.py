"""What a guard remembers and what it is told, in the form that compiled code reads."""

from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Record, compiled
from uav_secure.flight.frames import Vector
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Duty, Phase

# Compiled code knows a phase, an order or a duty by its index here.
PHASES, ORDERS, DUTIES = tuple(Phase), (None, *Order), (None, *Duty)
CHECKING, GROUNDED, SWAP, STANDBY, TAKEOFF, TRANSIT, READY, MISSION, HOLD = range(9)
RETURN, LAND, LANDED, CRASHED, RELEASED, LOST = range(9, len(PHASES))
NO_ORDER, HOLD_ORDER, RESUME_ORDER, RETURN_ORDER, LAND_ORDER = range(len(ORDERS))
NO_DUTY, FLY, REST, FRESH = range(len(DUTIES))


def _fields(kind: type, *names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names]


# Places are in `map`, but their heights are above the ground. Times are on the flight's clock.
GUARD = np.dtype(
    [
        *_fields(float, "pad_x", "pad_y", "start_x", "start_y", "start_z"),
        # The heights at which it may leave the column over its pad, and at which it flies home.
        *_fields(float, "clear_m", "return_m"),
        # Its `Reason`, the one for which it entered this phase, and how many phases it has entered.
        *_fields(np.int64, "phase", "reason", "entered_for", "changes"),
        *_fields(float, "goal_x", "goal_y", "goal_z"),
        # When it gives up on its goal, when it was last far from it, and since when an input is bad.
        *_fields(float, "time_s", "deadline_s", "far_s", "fault_s"),
        # What a hold has interrupted.
        *_fields(np.int64, "held_phase", "held_reason"),
        *_fields(float, "held_x", "held_y", "held_z"),
        # The leg that it is flying: its end, the height that it needs, and when it was planned.
        *_fields(float, "leg_x", "leg_y", "leg_m", "planned_s"),
        # The side on which it is passing what is in its way: 1 left, -1 right, 0 if nothing is.
        ("side", float),
        # As shares of a full battery: what is left, what the battery can hold,
        # and what it takes to get home or to land where it is.
        *_fields(float, "charge", "share", "home_charge", "landing_charge"),
        *_fields(float, "used_j", "costed_s"),
        # The least charge of the batteries that have been taken out of it.
        ("least_charge", float),
        # Whether it may fly again after a landing, and whether it would take off now if asked to.
        *_fields(bool, "reusable", "launchable"),
        # When and why it first left the mission early.
        ("left_s", float),
        *_fields(np.int64, "left_why", "landings_tried"),
        *_fields(bool, "aloft", "has_left", "descending", "held_by_operator", "recalled"),
    ],
    align=True,
)


class Inputs(NamedTuple):
    """What a guard is told at one step, besides where everything is."""

    time_s: float
    cleared: bool
    """It may take off."""
    running: bool
    recovering: bool
    request: Vector
    """Its agent's velocity, in m/s in `map`."""
    wind_mps: Vector
    recall: int
    """The `Reason` for which it must go home, whatever else it is doing."""
    battery_share: float
    contact: int
    """The `Contact` of its last step."""
    fault: int
    """The `Reason` for which its inputs cannot be trusted."""
    link_age_s: float
    order: int
    battery_gauge: float
    """NaN if there is none."""
    disarms: bool
    """It has an autopilot of its own, which says when it is down."""
    duty: int
    """`NO_DUTY` in a mission without relief."""


class Scene(NamedTuple):
    """One guard's picture of a step. Positions are estimates in `map`.

    The third value of `here` and `rest` is a height above the ground.
    """

    me: int
    here: Vector
    rest: Vector
    """Where it would stop if told to now."""
    positions: Floats
    velocities: Floats
    zones: Floats


@compiled
def is_guided(phase: int) -> bool:
    """Whether its guard is flying it."""
    return TAKEOFF <= phase <= LAND


@compiled
def is_parked(phase: int) -> bool:
    return SWAP <= phase <= STANDBY


@compiled
def is_leaving(phase: int) -> bool:
    return phase >= RETURN


@compiled
def is_over(phase: int) -> bool:
    return phase >= LANDED and phase != RELEASED


@compiled
def goal_of(guard: Record) -> Vector:
    return guard.goal_x, guard.goal_y, guard.goal_z
