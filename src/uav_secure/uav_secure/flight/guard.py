"""One vehicle's guard: its flight phase, its failsafes and the safety filter."""

import math
from collections.abc import Callable

import numpy as np

from uav_secure.flight import fieldwork
from uav_secure.flight.energy import Battery
from uav_secure.flight.frames import Vector
from uav_secure.flight.navigator import APPROACH_S, Navigator
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import GUIDED, LEAVING, OVER, WAITING, Control, Phase, Stage
from uav_secure.flight.situation import STILL, Setpoint, Situation, is_stale, nearest_other_m
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario

MAX_YAW_RATE = 1.0
ARRIVED_M = 0.3
OVER_SPOT_M = 2.0
TOUCHDOWN_MPS = 0.6
DOWN_BELOW_M = 0.2
# A vehicle that another keeps from its goal settles for being this near, after this long.
NEAR_SEPARATIONS, NEAR_FOR_S = 2.0, 15.0
# Separation counts as lost below this share of it, which leaves room for the estimates' error.
SEPARATION_LOST = 0.9
ORDERED = "the operator ordered it"


class Guard:
    def __init__(
        self,
        scenario: Scenario,
        vehicle: Vehicle,
        index: int,
        announce: Callable[[Phase, str], None],
        patient: bool = False,
        real: bool = False,
    ) -> None:
        """A `patient` guard waits on station for an agent that has not yet spoken.

        Among `real` aircraft it keeps apart horizontally, and returns at a height of its own.
        """
        if real:
            scenario = scenario.model_copy(update={"separation_m": fieldwork.apart_m(scenario)})
        self.phase, self.reason = Phase.GROUNDED, ""
        self._scenario, self._me, self._announce, self._patient = scenario, index, announce, patient
        self._airframe, self._fence_m, self._real = scenario.airframe, scenario.fence_m, real
        self._battery = Battery(scenario.airframe, scenario.failsafes.battery_reserve)
        self._navigator = Navigator(scenario, vehicle, index, real)
        self._start, self._pad = self._navigator.start, vehicle.pad
        self._goal = (*vehicle.pad, self._start[2])
        self._held_from, self._held_goal, self._held_reason = Phase.GROUNDED, self._goal, ""
        self._held_by_operator, self._fault_s, self.recalled = False, math.inf, False
        self._now_s = self._deadline_s = self._far_s = 0.0
        self._here, self._speed_mps, self._climb_mps = (*vehicle.pad, 0.0), 0.0, 0.0
        nearest_other_m(0, np.zeros((1, 3)), real)  # Compiled now, so that no tick waits for it.

    @property
    def battery_fraction(self) -> float:
        return self._battery.fraction

    def obey(self, order: Order) -> None:
        """An operator's order. Only a vehicle that we are flying takes one."""
        if self.phase not in GUIDED:
            return
        if order == Order.HOLD:
            self._hold(ORDERED)
            self._held_by_operator = True
        elif order == Order.RESUME:
            # The next step resumes, unless a failsafe holds it too.
            self._held_by_operator = False
        elif order == Order.LAND:
            self._land_nearby(ORDERED)
        elif self.phase != Phase.RETURN:
            self._go_home(ORDERED)

    def step(self, now: Situation) -> Setpoint:
        self._sense(now)
        if now.control:
            self._follow_autopilot(now)
        if self.phase in GUIDED:
            self._apply_failsafes(now)
        blind = is_stale(now.odometry_age_s)
        if not blind:
            self._progress(now)
        if blind or self.phase not in GUIDED:
            return STILL
        zones = now.zones
        if now.people is not None and self._clear():
            zones = np.concatenate([zones, now.people])
        traffic = now.positions, now.velocities, zones
        if self.phase == Phase.MISSION and now.request:
            yaw_rate = min(max(now.request[3], -MAX_YAW_RATE), MAX_YAW_RATE)
            return (*self._navigator.safe_request(now.request[:3], *traffic), yaw_rate)
        east, north, up = self._navigator.velocity_to(self._here, self._goal, zones)
        landing = self.phase == Phase.LAND and (
            math.dist(self._here[:2], self._goal[:2]) < OVER_SPOT_M
            or not self._clear()
            or now.time_s > self._deadline_s
        )
        if landing:
            up = -min(
                max((self._here[2] - 1) / APPROACH_S, TOUCHDOWN_MPS), self._airframe.climb_mps
            )
        safe = self._navigator.safe_transit((east, north, up), *traffic, landing)
        if abs(safe[2] - up) > 0.01:
            # Giving way to one at another height moves it off its own. Asking again for that height
            # puts the avoidance into the horizontal, wherever the horizontal can take it.
            safe = self._navigator.safe_transit((safe[0], safe[1], up), *traffic, landing)
        return (*safe, 0.0)

    def _sense(self, now: Situation) -> None:
        x, y, z = now.positions[self._me].tolist()
        vx, vy, self._climb_mps = now.velocities[self._me].tolist()
        self._here, self._speed_mps = (x, y, z), math.hypot(vx, vy)
        if self.phase in GUIDED or self.phase == Phase.RELEASED:
            airspeed_mps = math.hypot(vx - now.wind_mps[0], vy - now.wind_mps[1])
            self._battery.drain(airspeed_mps, self._climb_mps, now.time_s - self._now_s)
        self._battery.weaken(now.battery_share)
        self._battery.read_gauge(now.battery_gauge)
        self._now_s = now.time_s

    def _follow_autopilot(self, now: Situation) -> None:
        if self.phase in OVER:
            return
        if now.control == Control.DISARMED:
            expected = self.phase in (Phase.LAND, Phase.RELEASED)
            self._enter(Phase.LANDED, self._here, "" if expected else "PX4 disarmed")
        elif now.control == Control.RELEASED:
            if self.phase != Phase.RELEASED:
                self._enter(Phase.RELEASED, self._here, now.control_reason)
            elif now.odometry_age_s > self._scenario.failsafes.lost_s:
                self._enter(Phase.LOST, self._here, "PX4 has not been heard again")
        elif self.phase in WAITING:
            checking = now.control == Control.CHECKING
            lack = now.control_reason if checking else now.input_fault(self._patient)
            phase = Phase.CHECKING if checking or lack else Phase.GROUNDED
            if (phase, lack) != (self.phase, self.reason):
                self._enter(phase, self._here, lack)

    def _fault(self, now: Situation) -> str:
        if fault := now.input_fault(self._patient):
            return fault
        nearest_m = nearest_other_m(self._me, now.positions, not self._real)
        if nearest_m < SEPARATION_LOST * self._scenario.separation_m and self._clear():
            return "it has lost separation"
        return ""

    def _apply_failsafes(self, now: Situation) -> None:
        if self.phase in LEAVING:
            return
        fault, (x, y, z), fence_m = self._fault(now), self._here, self._fence_m
        self._fault_s = min(self._fault_s, now.time_s) if fault else math.inf
        held = self.phase == Phase.HOLD
        self.recalled = bool(now.recall) or self._battery.is_low(math.dist((x, y), self._pad), z)
        if now.recall:
            self._go_home(now.recall)
        elif self._battery.is_low(math.dist((x, y), self._pad), z):
            self._go_home("its battery is low")
        elif (
            not (0 <= x <= fence_m[0] and 0 <= y <= fence_m[1] and z <= fence_m[2])
            and self._clear()
        ):
            self._go_home("it is outside the fence")
        elif held and self._held_by_operator:
            # It waits for as long as the operator can still be heard to end the hold.
            if now.link_age_s > self._scenario.failsafes.hold_s and is_stale(now.link_age_s):
                self._go_home(fault)
        elif held and self._held_from in LEAVING:
            self._enter(self._held_from, self._held_goal, self._held_reason)
        elif now.stage in (Stage.RECOVERING, Stage.FINISHED):
            self._go_home("")
        elif held and not fault:
            self._enter(self._held_from, self._start if self._clear() else self._above_pad())
        elif held and now.time_s - self._fault_s >= self._scenario.failsafes.hold_s:
            self._go_home(fault)
        elif fault:
            self._hold(fault)

    def _hold(self, reason: str) -> None:
        if self.phase != Phase.HOLD:
            self._held_from, self._held_goal, self._held_reason = (
                self.phase,
                self._goal,
                self.reason,
            )
            self._enter(Phase.HOLD, self._here, reason)

    def _progress(self, now: Situation) -> None:
        if self.phase == Phase.GROUNDED:
            if now.control == Control.FLYING if now.control else now.stage == Stage.DEPLOYING:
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
                self._land_nearby("it could not reach its pad")
        elif self.phase == Phase.LAND and not now.control:  # PX4 knows best when it is down.
            resting = abs(self._climb_mps) < 0.1
            if resting and (self._here[2] < DOWN_BELOW_M or now.time_s > self._deadline_s):
                self._enter(Phase.LANDED, self._here)

    def _clear(self) -> bool:
        return self._navigator.is_clear(self._here)

    def _above_pad(self) -> Vector:
        return (*self._pad, self._start[2])

    def _arrived(self) -> bool:
        away_m = math.dist(self._here, self._goal)
        if away_m > NEAR_SEPARATIONS * self._scenario.separation_m:
            self._far_s = self._now_s
        settled = away_m < ARRIVED_M and self._speed_mps < ARRIVED_M
        return settled or self._now_s - self._far_s > NEAR_FOR_S

    def _go_home(self, reason: str) -> None:
        if not self._clear():
            # Under the roofs it goes straight down: the way to its pad may lead through a wall.
            return self._enter(Phase.LAND, self._here, reason)
        height_m = min(self._navigator.cruise_height_m(self._here), self._fence_m[2] - 0.5)
        if self._real:
            height_m = fieldwork.return_height_m(self._scenario, self._me)
        self._enter(Phase.RETURN, (*self._pad, height_m), reason)

    def _land_nearby(self, reason: str) -> None:
        spot = self._navigator.landing_spot(self._here) if self._clear() else self._here[:2]
        self._enter(Phase.LAND, (*spot, self._here[2]), reason)

    def _enter(self, phase: Phase, goal: tuple[float, ...], reason: str = "") -> None:
        self.phase, self._goal = phase, (goal[0], goal[1], goal[2])
        self._held_by_operator = False
        if reason or phase not in LEAVING:
            self.reason = reason
        airframe = self._airframe
        direct_s = math.dist(self._here[:2], goal[:2]) / airframe.max_speed_mps
        climb_s = max(self._here[2], goal[2]) / airframe.climb_mps
        self._far_s = self._now_s
        self._deadline_s = self._now_s + 60 + 3 * (direct_s + climb_s)
        self._announce(phase, reason)
