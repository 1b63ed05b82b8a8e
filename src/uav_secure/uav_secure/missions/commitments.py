"""What a vehicle must keep to over the whole mission: where it ends, and its mean power.

The simulator and the guard's node both apply these, so they hold for any policy or agent.
"""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.schema import Point
from uav_secure.flight.situation import Setpoint
from uav_secure.radio.units import decibels, linear
from uav_secure.scenario.base import TICK_S, Scenario


@dataclass(frozen=True)
class Commitment:
    """One vehicle's. Its end or its mean power may be None."""

    end: Point | None
    """Where it must be after the last slot, in `map`."""
    speed_mps: float
    """The horizontal speed at which it can fly there."""
    mean_dbm: float | None
    """The most that its power may be, averaged in watts over all the scenario's slots."""
    within_m: float = 0.0
    """A vehicle that finishes this near its end has reached it."""

    def off_end_m(self, x: Floats, y: Floats) -> Floats:
        """How far those places are from its end, over the ground; NaN if it has none."""
        end_x, end_y = self.end or (math.nan, math.nan)
        return np.hypot(x - end_x, y - end_y)


def towards_end(
    scenario: Scenario,
    commitment: Commitment,
    rest: Floats,
    asked: Floats,
    slot: int,
    step_s: float,
) -> tuple[Floats, Bools]:
    """Velocities straight to the end, and in which episodes the `asked` ones would come too late.

    Args:
        scenario: Gives the time that is left, and the airframe.
        commitment: The vehicle's own, which has an end.
        rest: (episodes, 2) places where it would stop, in `map`.
        asked: (episodes, 2) in m/s. One that is not finite is a hover.
        slot: The one that is being flown.
        step_s: What is left of that slot.
    """
    speed_mps, to_end = commitment.speed_mps, np.subtract(commitment.end or np.nan, rest)

    def flyable(velocities: Floats) -> Floats:
        return velocities * (speed_mps / np.maximum(np.hypot(*velocities.T), speed_mps))[:, None]

    asked = np.where(np.isfinite(asked).all(axis=1, keepdims=True), asked, 0.0)
    left_s = (scenario.slots - slot - 1) * scenario.slot_s
    if lag_s := scenario.simulated_lag_s:  # It trails its rest point, and takes time to turn.
        left_s -= lag_s + speed_mps / scenario.airframe.max_acceleration_mps2
    late = np.hypot(*(to_end - flyable(asked) * step_s).T) > speed_mps * max(left_s, 0.0)
    return flyable(to_end / step_s), late


class PowerBudget:
    """What is left of a radio's mean power, in each episode of a batch.

    A slot costs the most that was sent in it, so a short burst is no cheaper than a whole slot.
    """

    def __init__(self, mean_dbm: float | None, slots: int, episodes: int) -> None:
        self.whole_mw = math.inf if mean_dbm is None else float(linear(mean_dbm)) * slots
        """The sum over all slots that is allowed."""
        self._before_mw, self._now_mw = np.full(episodes, self.whole_mw), np.zeros(episodes)
        self._slot = 0

    @property
    def left_mw(self) -> Floats:
        """(episodes,): the sum of the powers that later slots may have."""
        left_mw = self._before_mw - self._now_mw
        # What rounding leaves over is no transmission.
        return np.where(left_mw < 1e-12 * self.whole_mw, 0.0, left_mw)

    def spend(self, slot: int, asked_dbm: Floats) -> Floats:
        """The (episodes,) powers that may be sent in that slot, of those that are asked for."""
        if slot != self._slot:
            self._slot, self._before_mw, self._now_mw = slot, self.left_mw, 0 * self._now_mw
        sent_dbm = np.minimum(asked_dbm, decibels(self._before_mw))
        self._now_mw = np.maximum(self._now_mw, linear(sent_dbm))
        return sent_dbm


class OnBoard:
    """One vehicle's commitment in a flight, where requests come at every tick and not once a slot."""

    def __init__(self, scenario: Scenario, commitment: Commitment) -> None:
        self._scenario = scenario.model_copy(update={"motion": "lagged"})
        self._commitment = commitment
        self._budget = PowerBudget(commitment.mean_dbm, scenario.slots, 1)
        self._slot, self._began_s, self._step_s = -1, 0.0, scenario.slot_s
        self._to_end: list[float] = []

    def at(self, slot: int, time_s: float) -> None:
        """Says at each tick of the mission which slot it is."""
        if slot != self._slot:
            self._slot, self._began_s, self._to_end = slot, time_s, []
        self._step_s = max(self._began_s + self._scenario.slot_s - time_s, TICK_S)

    def request(self, asked: Setpoint, position: Floats, velocity: Floats) -> Setpoint:
        """What its agent asked for or, for the rest of a slot that has no time for that, the end."""
        if self._slot < 0 or not self._commitment.end or not np.isfinite(asked).all():
            return asked
        if not self._to_end:
            rest = (position + self._scenario.airframe.lag_s * velocity)[None, :2]
            now = rest, np.array([asked[:2]]), self._slot, self._step_s
            to_end, late = towards_end(self._scenario, self._commitment, *now)
            self._to_end = to_end[0].tolist() if late[0] else []
        east, north = self._to_end or asked[:2]
        return east, north, asked[2], asked[3]

    def power_dbm(self, asked_dbm: float) -> float:
        """As much of it as the mean power still allows."""
        return float(self._budget.spend(self._slot, np.array([asked_dbm]))[0])
