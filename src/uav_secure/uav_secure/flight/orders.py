"""The operator's orders, and which vehicles may take them."""

from enum import StrEnum

from uav_secure.flight.phases import GUIDED, Phase


class Order(StrEnum):
    HOLD = "hold"
    RESUME = "resume"
    RETURN = "return"
    LAND = "land"


_NOT_GUIDED: dict[str, str] = {
    Phase.CHECKING: "it has not taken off",
    Phase.GROUNDED: "it has not taken off",
    Phase.LANDED: "it has landed",
    Phase.CRASHED: "it has crashed",
    Phase.RELEASED: "a pilot or PX4 flies it",
    Phase.LOST: "it is lost",
}


def refusal(order: Order, phase: str, last_order: str, recalled: bool = False) -> str:
    """Why a vehicle cannot take an order, or nothing if it can.

    `last_order` is the last that it took, and `recalled` says that a failsafe is bringing it home.
    """
    if phase not in GUIDED:
        return _NOT_GUIDED[phase]
    if order == Order.LAND:
        return ""
    if last_order == Order.LAND:
        return "it was ordered to land, which is for good"
    if order == Order.RETURN:
        return "it is already landing" if phase == Phase.LAND else ""
    if recalled:
        return "a failsafe is bringing it home"
    if order == Order.RESUME and last_order != Order.HOLD:
        return "the operator is not holding it"
    return ""


def can_obey(order: Order, phase: str, last_order: str, recalled: bool = False) -> bool:
    """Whether `refusal` finds nothing against the order."""
    return not refusal(order, phase, last_order, recalled)
