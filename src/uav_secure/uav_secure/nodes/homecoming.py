"""After a first Ctrl-C, a flight on PX4 goes on until our guards have landed what they fly."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from uav_secure.flight.phases import GUIDED, LEAVING, PARKED
from uav_secure.nodes import wire
from uav_secure.nodes.base import FlightNode
from uav_secure_msgs.msg import VehicleStatus
from uav_secure_msgs.srv import Order

# A guard reports once in each second of the flight. One that misses this many is not waited for.
UNHEARD_S = 10.0
# An order that was refused or lost is given again after this long.
RETRY_S = 1.0


class Homecoming:
    """Each process of a flight has one, so that all end together. The recorder's gives the orders."""

    def __init__(self, node: FlightNode, say: Callable[[str], None] | None) -> None:
        """`say` is given only to the one that orders."""
        flight, self._say = node.flight, say
        self._heard: dict[str, tuple[str, float]] = {}
        """Each vehicle's phase, and when it was reported."""
        self._orders: dict[str, tuple[Any, float]] = {}
        """The answer to each vehicle's last order, and when that was given."""
        speed = flight.options.speed
        self._unheard_s = UNHEARD_S / (1.0 if speed == "max" else min(speed, 1.0))
        self._client = node.client("/mission/return", Order) if say else None
        for name in [flight.options.uav] if flight.options.uav else flight.names:
            note = partial(self._note, name)
            node.create_subscription(VehicleStatus, f"{name}/status", note, wire.SUBSCRIBING)

    def _note(self, name: str, status: Any) -> None:
        self._heard[name] = status.phase, time.monotonic()

    def continues(self) -> bool:
        """Orders home what is still out, and returns whether any guard still flies its vehicle."""
        now = time.monotonic()
        flying = {
            name: phase
            for name, (phase, heard_at) in self._heard.items()
            # A spare is stood down, or it would be launched in the others' place.
            if phase in (*GUIDED, *PARKED) and now - heard_at < self._unheard_s
        }
        if flying and self._say:
            self._say(
                f"Bringing home {', '.join(flying)}. A second Ctrl-C leaves them to PX4 at once."
            )
            self._say = None
        for name, phase in flying.items():
            if self._client and phase not in LEAVING and self._needs_order(name, now):
                self._orders[name] = self._client.call_async(Order.Request(vehicle=name)), now
        return bool(flying)

    def _needs_order(self, name: str, now: float) -> bool:
        """One that was taken is not repeated, so that the operator can still hold the vehicle."""
        if name not in self._orders:
            return True
        answer, given_at = self._orders[name]
        return not (answer.done() and answer.result().success) and now - given_at > RETRY_S
