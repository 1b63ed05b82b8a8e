"""One vehicle's guard: its flight phase, its failsafes and the safety filter."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from uav_secure.arrays import Floats
from uav_secure.flight.energy import RotorPower
from uav_secure.flight.navigator import APPROACH_S, Navigator
from uav_secure.flight.phases import LEAVING, Phase, Stage
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import STALE_S, Scenario

# Velocity in `map`, then yaw rate.
Setpoint = tuple[float, float, float, float]
STILL: Setpoint = (0.0, 0.0, 0.0, 0.0)

MAX_YAW_RATE = 1.0
ARRIVED_M = 0.3
TOUCHDOWN_MPS = 0.6
DOWN_BELOW_M = 0.2
# A vehicle that another keeps from its goal settles for being this near, after this long.
NEAR_SEPARATIONS, NEAR_FOR_S = 2.0, 15.0
# The way home may lead round zones.
DETOUR = 1.5


@dataclass(slots=True)
class Situation:
    """What the guard knows at one tick. Rows of `positions` and `velocities` follow the scenario."""

    time_s: float
    positions: Floats
    velocities: Floats
    zones: Floats
    stage: str
    request: Setpoint | None
    """The agent's latest; None until it first speaks."""
    request_s: float


class Guard:
    def __init__(
        self,
        scenario: Scenario,
        vehicle: Vehicle,
        index: int,
        announce: Callable[[Phase, str], None],
        patient: bool = False,
    ) -> None:
        """A `patient` guard waits on station for an agent that has not yet spoken."""
        self.phase, self.reason = Phase.GROUNDED, ""
        self._scenario, self._me, self._announce, self._patient = scenario, index, announce, patient
        airframe = self._airframe = scenario.airframe
        self._power, self._navigator = RotorPower(airframe), Navigator(scenario, vehicle, index)
        self._start, self._pad = self._navigator.start, vehicle.pad
        self._goal = (*vehicle.pad, self._start[2])
        self._held_from = Phase.GROUNDED
        self._now_s = self._since_s = self._deadline_s = self._far_s = self._used_j = 0.0
        self._capacity_j = 3600 * (airframe.battery_wh or math.inf)
        self._here, self._speed_mps, self._climb_mps = (*vehicle.pad, 0.0), 0.0, 0.0

    @property
    def battery_fraction(self) -> float:
        return max(0.0, 1 - self._used_j / self._capacity_j)

    def step(self, now: Situation) -> Setpoint:
        x, y, z = now.positions[self._me].tolist()
        vx, vy, self._climb_mps = now.velocities[self._me].tolist()
        self._here, self._speed_mps = (x, y, z), math.hypot(vx, vy)
        if self.phase not in (Phase.GROUNDED, Phase.LANDED):
            watts = self._power.watts(self._speed_mps, self._climb_mps)
            self._used_j += watts * (now.time_s - self._now_s)
        self._now_s = now.time_s
        self._apply_failsafes(now)
        self._progress(now)
        if self.phase in (Phase.GROUNDED, Phase.LANDED):
            return STILL
        traffic = now.positions, now.velocities, now.zones
        if self.phase == Phase.MISSION and now.request:
            yaw_rate = min(max(now.request[3], -MAX_YAW_RATE), MAX_YAW_RATE)
            return (*self._navigator.safe_request(now.request[:3], *traffic), yaw_rate)
        east, north, up = self._navigator.velocity_to(self._here, self._goal, now.zones)
        landing = self.phase == Phase.LAND
        if landing:
            up = -min(max((z - 1) / APPROACH_S, TOUCHDOWN_MPS), self._airframe.climb_mps)
        return (*self._navigator.safe_transit((east, north, up), *traffic, landing), 0.0)

    def _fault(self, now: Situation) -> str:
        if now.request is None and self._patient:
            return ""
        if now.time_s - now.request_s > STALE_S - 1e-6:
            return "its agent is silent"
        if now.request and not all(map(math.isfinite, now.request)):
            return "its agent's setpoint is not finite"
        return ""

    def _apply_failsafes(self, now: Situation) -> None:
        if self.phase in LEAVING or self.phase == Phase.GROUNDED:
            return
        fault = self._fault(now)
        if now.stage in (Stage.RECOVERING, Stage.FINISHED):
            self._go_home("")
        elif self._capacity_j < math.inf and self._battery_is_low():
            self._go_home("its battery is low")
        elif self.phase == Phase.HOLD:
            if not fault:
                self._enter(self._held_from, self._start if self._clear() else self._above_pad())
            elif now.time_s - self._since_s >= self._scenario.failsafes.hold_s:
                self._go_home(fault)
        elif fault:
            self._held_from = self.phase
            self._enter(Phase.HOLD, self._here, fault)

    def _battery_is_low(self) -> bool:
        airframe = self._airframe
        cruise_s = DETOUR * math.dist(self._here[:2], self._pad) / airframe.max_speed_mps
        descent_s = self._here[2] / airframe.climb_mps + NEAR_FOR_S
        home_j = cruise_s * self._power.watts(
            airframe.max_speed_mps
        ) + descent_s * self._power.watts(0.0)
        reserve_j = self._scenario.failsafes.battery_reserve * self._capacity_j
        return self._capacity_j - self._used_j < home_j + reserve_j

    def _progress(self, now: Situation) -> None:
        if self.phase == Phase.GROUNDED:
            if now.stage == Stage.DEPLOYING:
                self._enter(Phase.TAKEOFF, self._above_pad())
        elif self.phase == Phase.TAKEOFF:
            if self._clear():
                self._enter(Phase.TRANSIT, self._start)
            elif now.time_s > self._deadline_s:
                self._go_home("it could not climb")
        elif self.phase == Phase.TRANSIT:
            if self._arrived():
                if now.request is not None:
                    self._enter(Phase.READY, self._start)
            elif now.time_s > self._deadline_s:
                self._go_home("it could not reach its start")
        elif self.phase == Phase.READY:
            if now.stage == Stage.RUNNING:
                self._enter(Phase.MISSION, self._start)
        elif self.phase == Phase.RETURN:
            if self._arrived():
                self._enter(Phase.LAND, self._goal)
            elif now.time_s > self._deadline_s:
                self._enter(Phase.LAND, self._here, "it could not reach its pad")
        elif self.phase == Phase.LAND:
            resting = abs(self._climb_mps) < 0.1
            if resting and (self._here[2] < DOWN_BELOW_M or now.time_s > self._deadline_s):
                self._enter(Phase.LANDED, self._here)

    def _clear(self) -> bool:
        return self._navigator.is_clear(self._here)

    def _above_pad(self) -> tuple[float, float, float]:
        return (*self._pad, self._start[2])

    def _arrived(self) -> bool:
        away_m = math.dist(self._here, self._goal)
        if away_m > NEAR_SEPARATIONS * self._scenario.separation_m:
            self._far_s = self._now_s
        settled = away_m < ARRIVED_M and self._speed_mps < ARRIVED_M
        return settled or self._now_s - self._far_s > NEAR_FOR_S

    def _go_home(self, reason: str) -> None:
        phase = Phase.RETURN if self._clear() else Phase.LAND
        self._enter(phase, (*self._pad, self._navigator.cruise_height_m(self._here)), reason)

    def _enter(self, phase: Phase, goal: tuple[float, ...], reason: str = "") -> None:
        self.phase, self._goal = phase, (goal[0], goal[1], goal[2])
        if reason or phase not in LEAVING:
            self.reason = reason
        airframe = self._airframe
        direct_s = math.dist(self._here[:2], goal[:2]) / airframe.max_speed_mps
        climb_s = max(self._here[2], goal[2]) / airframe.climb_mps
        self._since_s = self._far_s = self._now_s
        self._deadline_s = self._now_s + 60 + 3 * (direct_s + climb_s)
        self._announce(phase, reason)
