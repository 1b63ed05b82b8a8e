"""Why a vehicle holds, leaves its mission or crashes."""

from enum import IntEnum, auto


class Reason(IntEnum):
    NONE = 0
    ORDERED = auto()
    RELIEVED = auto()

    ODOMETRY_STALE = auto()
    POSITION_LOST = auto()
    LINK_LOST = auto()
    AGENT_SILENT = auto()
    SETPOINT_NOT_FINITE = auto()
    WRONG_FRAME = auto()
    SEPARATION_LOST = auto()

    OUT_OF_RANGE = auto()
    SHADOWED = auto()
    WINDY = auto()
    CLEARED = auto()
    FAILED = auto()
    BATTERY_LOW = auto()
    BATTERY_CRITICAL = auto()
    OUTSIDE_FENCE = auto()
    CANNOT_CLIMB = auto()
    START_UNREACHED = auto()
    PAD_UNREACHED = auto()
    CANNOT_LAND = auto()

    BATTERY_EMPTY = auto()
    HIT_GROUND = auto()
    HIT_OBSTACLE = auto()
    HIT_VEHICLE = auto()

    @property
    def text(self) -> str:
        """As it stands after the phase in an event, such as `return: its battery is low`."""
        return _TEXTS.get(self, "")


_TEXTS = {
    Reason.ORDERED: "the operator ordered it",
    Reason.RELIEVED: "it is relieved",
    Reason.ODOMETRY_STALE: "its odometry is stale",
    Reason.POSITION_LOST: "it has lost its position",
    Reason.LINK_LOST: "its link to mission control is lost",
    Reason.AGENT_SILENT: "its agent is silent",
    Reason.SETPOINT_NOT_FINITE: "its agent's setpoint is not finite",
    Reason.WRONG_FRAME: "its agent's cmd_vel is not in the frame 'map'",
    Reason.SEPARATION_LOST: "it has lost separation",
    Reason.OUT_OF_RANGE: "it is beyond the command link's range",
    Reason.SHADOWED: "terrain blocks its command link",
    Reason.WINDY: "the wind is over its limit",
    Reason.CLEARED: "the airspace must be cleared",
    Reason.FAILED: "its payload has failed",
    Reason.BATTERY_LOW: "its battery is low",
    Reason.BATTERY_CRITICAL: "its battery will not last to its pad",
    Reason.OUTSIDE_FENCE: "it is outside the fence",
    Reason.CANNOT_CLIMB: "it could not climb",
    Reason.START_UNREACHED: "it could not reach its start",
    Reason.PAD_UNREACHED: "it could not reach its pad",
    Reason.CANNOT_LAND: "it could not come down there",
    Reason.BATTERY_EMPTY: "its battery emptied in the air",
    Reason.HIT_GROUND: "it hit the ground",
    Reason.HIT_OBSTACLE: "it hit an obstacle",
    Reason.HIT_VEHICLE: "it hit another vehicle",
}
BY_TEXT = {reason.text: reason for reason in reversed(Reason)}


class Contact(IntEnum):
    """What a vehicle touches. Only a world with physics knows."""

    NONE = 0
    RESTING = auto()
    """On the ground, and it came down gently."""
    GROUND = auto()
    OBSTACLE = auto()
    VEHICLE = auto()
