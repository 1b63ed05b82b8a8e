"""The operator's orders, and which vehicles may take them."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from uav_secure.flight.phases import GUIDED, LEAVING, PARKED, Phase
from uav_secure.flight.reasons import Reason

TOO_LATE = "it reached the flight too late"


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
    if phase not in (*GUIDED, *PARKED):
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


@dataclass(frozen=True)
class Outcome:
    """Who took an order, and the reason of each vehicle that did not."""

    obeyed: list[str]
    refused: dict[str, str]

    @property
    def excuses(self) -> str:
        """Such as `ue0, ue1 (it has landed); ue2 (it is lost)`."""
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in self.refused.items():
            names_by_reason.setdefault(reason, []).append(name)
        return "; ".join(f"{', '.join(names)} ({why})" for why, names in names_by_reason.items())


class OrderBook:
    """Each vehicle's last order and its count of orders, which is all that a guard is told."""

    def __init__(self, names: Sequence[str]) -> None:
        count = len(names)
        self.orders, self.counts = [""] * count, [0] * count
        self._names, self._given_s = names, [-math.inf] * count
        self._phases: Sequence[str] = [Phase.CHECKING] * count
        self._recalled: Sequence[bool] = [False] * count
        # Ordered to return, and not yet seen to have turned for home.
        self._owed_home: set[int] = set()

    def observe(self, phases: Sequence[str], recalled: Sequence[bool]) -> None:
        """Takes what each vehicle's guard last reported."""
        self._phases, self._recalled = phases, recalled
        self._owed_home = {index for index in self._owed_home if phases[index] not in LEAVING}

    def give(
        self, order: Order, vehicles: Iterable[int], given_s: float, shadowed: Container[int] = ()
    ) -> Outcome:
        """Orders those of the vehicles that can obey. No order reaches the `shadowed` ones.

        `given_s` is when the operator gave it, on any one clock. An order that was overtaken on its
        way never replaces the later one.
        """
        outcome = Outcome([], {})
        for index in vehicles:
            reason = refusal(order, self._phases[index], self.orders[index], self._recalled[index])
            if given_s < self._given_s[index]:
                reason = "it has had a later order"
            if index in shadowed and not reason:
                reason = Reason.SHADOWED.text
            if reason:
                outcome.refused[self._names[index]] = reason
            else:
                outcome.obeyed.append(self._names[index])
                self._given_s[index] = given_s
                self._enter(order, index)
        return outcome

    def _enter(self, order: Order, index: int) -> None:
        if self.orders[index] == Order.LAND:
            return  # It keeps the spot that it has chosen.
        if order == Order.RETURN:
            self._owed_home.add(index)
        elif order == Order.RESUME and index in self._owed_home:
            # The hold may have replaced the return before the guard heard of it.
            order = Order.RETURN
        self.orders[index] = order.value
        self.counts[index] += 1
