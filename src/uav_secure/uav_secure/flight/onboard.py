"""The guard as one vehicle carries it in a flight, with an operator, an autopilot and a radio."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from uav_secure.core.arrays import Record
from uav_secure.flight import state as s
from uav_secure.flight.failsafes import touch_down
from uav_secure.flight.guard import step_guard
from uav_secure.flight.limits import AutopilotLimits
from uav_secure.flight.orders import Order, can_obey
from uav_secure.flight.phases import OVER, PARKED, WAITING, Control, Duty, Phase, Stage
from uav_secure.flight.reasons import Reason
from uav_secure.flight.rules import new_guards, rules_for
from uav_secure.flight.safety import NO_ZONES, new_planes
from uav_secure.flight.situation import STILL, Setpoint, Situation
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.margins import Margins

MAX_YAW_RATE = 1.0


class Guard:
    """`announce` is called with each phase that is entered, and with the reason if there is a new one."""

    def __init__(
        self,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        index: int,
        announce: Callable[[Phase, str], None],
        awaited: Sequence[str] = (),
    ) -> None:
        """`awaited` names the user's nodes without which this vehicle's agent cannot speak."""
        self._scenario, self._me, self._announce = scenario, index, announce
        self._envelopes, self._awaited = [vehicle.envelope for vehicle in vehicles], awaited
        self._rules = rules = rules_for(scenario, self._envelopes)
        pads, starts = np.array([v.pad for v in vehicles]), np.array([v.start for v in vehicles])
        self._guards = new_guards(scenario, rules, pads, starts).view(np.recarray)
        self._guard, self._planes = self._guards[index], new_planes(rules.solids, len(vehicles))
        self.phase, self.reason, self.recalled = Phase.GROUNDED, "", False
        self._changes = 0
        self._order: Order | None = None
        self._last_order = ""
        # Compiled now, so that no tick has to wait for it.
        self._step(Situation(0.0, starts, 0 * starts, NO_ZONES, "", STILL, 0.0), Reason.NONE)
        touch_down(self._guards.copy()[index], (0.0, 0.0, 0.0))

    @property
    def battery_fraction(self) -> float:
        return float(self._guard["charge"])

    @property
    def record(self) -> Record:
        """Its `GUARD` record, for reading."""
        return self._guard

    def keep(self, margins: Margins, autopilot: AutopilotLimits | None = None) -> None:
        """Flies within these from now on, in place of the scenario's."""
        self._rules = rules_for(self._scenario, self._envelopes, margins, autopilot)

    def obey(self, order: Order) -> None:
        """Takes an operator's order at the next step, unless it must be refused."""
        if can_obey(order, self.phase, self._last_order, self.recalled):
            self._order, self._last_order = order, order

    def step(self, now: Situation) -> Setpoint:
        """The setpoint to fly until the next tick."""
        fault = now.input_fault()
        if self.phase in WAITING:
            self._check(now, fault)
        elif now.control and self.phase not in OVER:
            self._follow_autopilot(now)
        east, north, up = self._step(now, fault)
        changes, self.recalled = self._guard["changes"], bool(self._guard["recalled"])
        if changes != self._changes:
            self._changes, self.phase = changes, s.PHASES[self._guard["phase"]]
            self.reason = Reason(self._guard["reason"]).text
            self._announce(self.phase, Reason(self._guard["entered_for"]).text)
        if self.phase != Phase.MISSION or fault or not now.request:
            return east, north, up, 0.0
        return east, north, up, min(max(now.request[3], -MAX_YAW_RATE), MAX_YAW_RATE)

    def power_dbm(self, asked_dbm: float) -> float:
        """What its radio may send: no more than its highest level, and nothing outside the mission."""
        most_dbm = self._envelopes[self._me].power_dbm
        if self.phase != Phase.MISSION or most_dbm is None or not math.isfinite(asked_dbm):
            return -math.inf
        return min(asked_dbm, most_dbm)

    def _step(self, now: Situation, fault: Reason) -> tuple[float, float, float]:
        zones = now.zones if now.people is None else np.concatenate([now.zones, now.people])
        if len(self._planes) <= len(self._rules.solids.walls) + len(now.positions) + len(zones):
            self._planes = new_planes(self._rules.solids, len(now.positions) + len(zones))
        order, self._order = s.ORDERS.index(self._order), None
        # With a new battery, an autopilot must pass its pre-flight checks again.
        unchecked = now.duty == Duty.FRESH and now.control not in (None, Control.READY)
        inputs = s.Inputs(
            time_s=now.time_s,
            cleared=now.control == Control.FLYING if now.control else now.stage == Stage.DEPLOYING,
            running=now.stage == Stage.RUNNING,
            recovering=now.stage in (Stage.RECOVERING, Stage.FINISHED),
            request=(now.request or STILL)[:3],
            wind_mps=now.wind_mps,
            recall=int(now.recall),
            battery_share=now.battery_share,
            contact=int(now.contact),
            fault=int(fault),
            link_age_s=now.link_age_s,
            order=order,
            battery_gauge=now.battery_gauge,
            disarms=now.control is not None,
            duty=s.DUTIES.index(Duty.REST if unchecked else now.duty),
        )
        traffic = now.positions, now.velocities, zones, len(zones) - len(now.zones)
        return step_guard(self._rules, self._guard, self._me, inputs, *traffic, self._planes)[0]

    def _check(self, now: Situation, fault: Reason) -> None:
        """On the ground, it is ready once its autopilot is and its inputs are sound."""
        if now.control in (Control.DISARMED, Control.RELEASED):
            return self._follow_autopilot(now)
        lack = now.control_reason if now.control == Control.CHECKING else fault.text
        if fault == Reason.AGENT_SILENT and self._awaited and now.control != Control.CHECKING:
            lack = f"it waits on the ground for your node {' and '.join(self._awaited)}"
        # Once the others are leaving the ground it goes too, and its failsafes take over.
        held_back = bool(lack or now.control == Control.CHECKING)
        held_back &= now.stage != Stage.DEPLOYING or now.control is not None
        phase, reason = (Phase.CHECKING, lack) if held_back else (Phase.GROUNDED, "")
        if (phase, reason) != (self.phase, self.reason):
            self._enter(phase, reason)

    def _follow_autopilot(self, now: Situation) -> None:
        if now.control == Control.DISARMED and self.phase in PARKED:
            if now.control_reason:  # It failed its checks, or would not arm.
                self._enter(Phase.LANDED, now.control_reason)
        elif now.control == Control.DISARMED:
            if self._guard["reason"] == Reason.BATTERY_EMPTY:
                return self._enter(Phase.CRASHED, Reason.BATTERY_EMPTY.text)
            if self.phase == Phase.LAND and self._guard["reusable"]:
                return touch_down(self._guard, tuple(now.positions[self._me].tolist()))
            expected = self.phase in (Phase.LAND, Phase.RELEASED)
            self._enter(Phase.LANDED, "" if expected else "PX4 disarmed")
        elif now.control == Control.RELEASED:
            if self.phase != Phase.RELEASED:
                self._enter(Phase.RELEASED, now.control_reason)
            elif now.odometry_age_s > self._scenario.failsafes.lost_s:
                self._enter(Phase.LOST, "PX4 has not been heard again")

    def _enter(self, phase: Phase, reason: str) -> None:
        """A phase in which the guard does not fly the vehicle."""
        self.phase, self._guard["phase"] = phase, s.PHASES.index(phase)
        self._guard["reusable"] = self._guard["launchable"] = False
        self.reason = reason if reason or phase in WAITING else self.reason
        self._announce(phase, reason)
