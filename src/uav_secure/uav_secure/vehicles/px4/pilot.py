"""Takes one PX4 from pre-flight to disarming, and lets go of it for good when it must.

Requests to PX4 block, so they run on the pilot's own thread. That thread is also the watchdog,
which stops the vehicle if the nodes freeze. In the air we send nothing but setpoints, which PX4
ignores once a pilot has taken over. To hand over is to stop sending them.
"""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from uav_secure.core.errors import RunFailure
from uav_secure.flight.frames import Vector, yaw_of
from uav_secure.flight.phases import Control
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import STALE_S, TICK_S, Scenario
from uav_secure.vehicles.px4 import parameters, preflight
from uav_secure.vehicles.px4.checklist import Checklist
from uav_secure.vehicles.px4.connection import Connection
from uav_secure.vehicles.px4.estimate import Estimate
from uav_secure.vehicles.px4.link import Refused
from uav_secure.vehicles.px4.patience import POLL_S, REQUEST_S, WORLD_S, Cancelled, Patience
from uav_secure.vehicles.px4.settings import Settings
from uav_secure.vehicles.px4.tracking import Tracker

LOG_S = 60.0
STILL = (0.0, 0.0, 0.0)
MODE_EVERY_S = 0.2
# How long after COM_OF_LOSS_T PX4 may take to show that it has taken over.
CONFIRM_S = 1.5
ON_PAD = Control.CHECKING, Control.READY, Control.ARMING


class Pilot:
    def __init__(
        self,
        connection: Connection,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        index: int,
        run: Path,
        speed: float | None,
        relaunches: bool = False,
    ) -> None:
        """`speed` is that of the flight's clock against the wall's; None in lockstep.

        With `relaunches` it waits after a landing of ours, for `check_again` or `retire`.
        """
        self.control, self.reason, self.mode = Control.CHECKING, "its autopilot is not heard", ""
        self.battery_fraction = math.nan
        self.notes: deque[tuple[str, str]] = deque()
        """Text and level of events that are yet to be published."""
        self._connection, self.link, self._source = connection, connection.link, connection.source
        self.settings = Settings(self.link, self._source, scenario, vehicles, index)
        self._scenario, self._vehicle = scenario, vehicles[index]
        self._run, self._speed = run, speed
        self.estimate, self._patience = Estimate(self.link, scenario, self._vehicle), Patience()
        known = self.link, self._source, scenario, self._vehicle, self.settings, self.estimate
        self._checklist = Checklist(*known, self._patience, self.notes)
        self._mode_asked_s = -math.inf
        self._tracker: Tracker | None = None
        self._flown_s = self._commanded_at = self._sent_at = 0.0
        self._failure: Exception | None = None
        self._cleared = threading.Event()
        self._spare = False
        """Whether it belongs to a watch, and has passed its first checks."""
        self._relaunches, self._refitted, self._sorties = relaunches, threading.Event(), 0
        # Held to send a setpoint and to let go, so that no setpoint follows the letting go.
        self._stick = threading.RLock()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def check(self) -> None:
        if self._connection.sitl:
            self._connection.sitl.check()
        if self._failure:
            raise self._failure

    def clear_for_takeoff(self) -> None:
        """Nothing on the autopilot is changed before this."""
        self._cleared.set()

    def check_again(self) -> None:
        """It has a new battery, so the pre-flight checks begin anew."""
        if self.control == Control.DISARMED:
            self._refitted.set()

    def retire(self) -> None:
        """It will not be launched again."""
        self._relaunches = False
        if self.control in ON_PAD:
            self.leave()

    def leave(self) -> None:
        """The flight is over. A vehicle that we still fly is left to PX4."""
        self._patience.ended.set()

    @property
    def busy(self) -> bool:
        return self._thread.is_alive()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def observe(self, time_s: float) -> None:
        """Brings the estimate and `control` up to date. Call it at every tick."""
        link = self.link
        if not link.system_id:
            return
        self.estimate.update(
            time.monotonic() * self._speed if self._speed else time_s,
            on_pad=self.control in ON_PAD,
            awaits_news=not self._speed and self.control == Control.FLYING,
        )
        # Read before the mode, so that a mode that we set meanwhile is not taken for another's.
        control = self.control
        self.mode, armed, self.battery_fraction = link.mode, link.armed, link.battery_fraction
        due = time_s - self._mode_asked_s > MODE_EVERY_S - 1e-6
        if due and control in (Control.ARMING, Control.FLYING):
            self._mode_asked_s = time_s
            link.ask_for_mode()
        if control in (Control.FLYING, Control.RELEASED):
            while link.said:
                warning, text = link.said.popleft()
                self.notes.append((f"PX4 says: {text}", "warning" if warning else "info"))
            if not armed:
                self._let_go("", Control.DISARMED)
            elif self.estimate.age_s >= self.settings.lost_after_s - 1e-6:
                self._let_go(f"the link to PX4 is lost, so {self._left_alone}")
            elif self.mode != "offboard":
                self._let_go(f"a pilot or PX4 chose {self.mode.replace('_', ' ')} mode")

    @property
    def _left_alone(self) -> str:
        holds = self.settings.loss_action == parameters.HOLD
        return "PX4 holds it for its pilot" if holds else "PX4 lands it where it is"

    def fly(self, setpoint: Sequence[float], time_s: float) -> Sequence[float] | None:
        """Takes the guard's setpoint for this tick, and returns what it sent PX4, if it flies."""
        step_s = min(max(time_s - self._flown_s, TICK_S), STALE_S)
        self._flown_s, self._commanded_at = time_s, time.monotonic()
        with self._stick:
            if not (self._tracker and self.estimate.state):
                return None
            if self.control == Control.FLYING and all(map(math.isfinite, setpoint)):
                position = self.estimate.state[:3] if self.estimate.age_s < 2 * TICK_S else None
                motion = self._tracker.step(setpoint, position, step_s)
                return (*motion[0], setpoint[3]) if self._send(*motion) else None
            if self.control in (Control.ARMING, Control.FLYING):
                self._send(STILL, STILL)
        return None

    def _send(self, velocity: Vector, acceleration: Vector) -> bool:
        """With the stick held. After a gap, PX4 would take a setpoint as a call to leave its failsafe."""
        assert self._tracker
        now = time.monotonic()
        gap_s = (now - self._sent_at) * (self._speed or 0)
        if self.control == Control.FLYING and gap_s > self.settings.lost_after_s:
            self._let_go(f"this program was held up, so {self._left_alone}")
            return False
        self._sent_at = now
        self.link.send_setpoint(velocity, acceleration, self._tracker.yaw_rad)
        return True

    def _stand_still(self) -> None:
        with self._stick:
            if self.control in (Control.ARMING, Control.FLYING) and self._tracker:
                self._tracker.stop()
                self._send(STILL, STILL)

    def _let_go(self, reason: str, control: Control = Control.RELEASED) -> bool:
        """Whether it was ours until now."""
        with self._stick:
            was_ours = self.control in (Control.ARMING, Control.FLYING)
            if was_ours:
                self.reason = reason
            # Once anybody else has flown it, we never arm it again.
            self._relaunches &= control == Control.DISARMED
            if was_ours or control == Control.DISARMED:
                self.control = control
        return was_ours

    def _work(self) -> None:
        try:
            if not self._patience.wait_for(self._connection.join_world, WORLD_S):
                raise RunFailure("its PX4 and Gazebo never met; see the logs of both")
            self._check()
            self._fly_sortie()
            while self._await_battery():
                self._patience.repeat(self.link.leave_offboard, WORLD_S)
                self._check()
                self._fly_sortie()
        except Cancelled:
            pass
        except Exception as error:
            if self._spare and self.control != Control.FLYING:
                self._stand_down(str(error))
            else:
                self._failure = error
                self._let_go("its link failed")

    def _fly_sortie(self) -> None:
        self._spare = self._relaunches
        while not self._cleared.wait(POLL_S):
            self._patience.pause(0)
            if self._spare:
                preflight.require_disarmed(self.link)
        self._sorties += 1
        try:
            self._take_off()
            self._watch()
        finally:
            self._restore_settings()
        if self.control == Control.DISARMED and not self._source.ours:
            self._fetch_log()

    def _await_battery(self) -> bool:
        """Whether it is to be made ready for another sortie."""
        while self._relaunches and not self._refitted.is_set():
            self._patience.pause()
        if self._relaunches:
            self.control, self._tracker = Control.CHECKING, None
            self.reason = "it is being checked again"
            self._cleared.clear()
            self._refitted.clear()
        return self._relaunches

    def _stand_down(self, why: str) -> None:
        """One aircraft that cannot be launched must not end the flight of the others."""
        self.reason, self._relaunches = why, False
        self.control = Control.RELEASED if self.link.armed else Control.DISARMED

    def _check(self) -> None:
        for awaited in self._checklist.steps(rebooted=self._sorties > 0):
            self.reason = awaited
        self.control, self.reason = Control.READY, ""

    def _restore_settings(self) -> None:
        """In the air, the failsafes that keep it apart from the others must stay."""
        if not self.link.armed:
            with contextlib.suppress(Refused):
                # This is tried even though the flight is over, but then only once.
                over = self._patience.ended.is_set()
                Patience().repeat(self.settings.restore, 0.0 if over else REQUEST_S)
        if reminder := self.settings.reminder:
            self.notes.append((reminder, "warning"))

    def _take_off(self) -> None:
        link, scenario = self.link, self._scenario
        # Again, as the operator may have taken minutes to confirm.
        self._checklist.require_fit()
        self._patience.repeat(self.settings.read)
        self._patience.repeat(self.settings.write)
        assert self.estimate.state
        x, y, z, w, i, j, k = self.estimate.state[:7]
        yaw_rad = yaw_of((w, i, j, k))
        self._tracker = Tracker(scenario.airframe, (x, y, z), yaw_rad)
        self.control = Control.ARMING
        try:
            self._insist(lambda: link.enter_offboard(yaw_rad), lambda: link.mode == "offboard")
            self._insist(self._arm, lambda: link.armed)
        except (Cancelled, RunFailure):
            self._let_go("it did not take off")
            with contextlib.suppress(Refused):
                link.disarm()
            raise
        self._commanded_at = self._sent_at = time.monotonic()
        self.control = Control.FLYING

    def _arm(self) -> None:
        if self.link.mode != "offboard":
            raise RunFailure(f"a pilot or PX4 chose {self.link.mode} mode, so it was not armed")
        self.link.arm()

    def _insist(self, request: Callable[[], None], granted: Callable[[], bool]) -> None:
        """PX4 turns requests down for a moment after a new fence or a first setpoint."""
        try:
            self._patience.repeat(request)
        except Refused as refusal:
            raise RunFailure(f"{refusal}: {preflight.why_not_armable(self.link)}") from None
        # What it accepted is not asked for twice, as a pilot may have undone it.
        if not self._patience.wait_for(granted, REQUEST_S):
            raise RunFailure(f"PX4 agreed, but stayed in {self.link.mode} mode or disarmed")

    def _watch(self) -> None:
        while self.control != Control.DISARMED:
            if self._patience.ended.wait(POLL_S):
                return self._hand_over("the flight was stopped")
            silent_s = (time.monotonic() - self._commanded_at) * (self._speed or 0)
            if silent_s > STALE_S:
                self._stand_still()
            if silent_s > STALE_S + self._scenario.failsafes.hold_s:
                self._hand_over("its guard is silent")

    def _hand_over(self, why: str) -> None:
        self._stand_still()
        # A SITL in lockstep stops with the world, and could not answer.
        if not (self._let_go(f"{why}, so {self._left_alone}") and self._speed):
            return
        deadline = time.monotonic() + self.settings.lost_after_s / self._speed + CONFIRM_S
        while self.link.mode == "offboard" and time.monotonic() < deadline:
            self.link.ask_for_mode()
            time.sleep(2 * POLL_S)
        if (mode := self.link.mode) == "offboard":
            self.notes.append((f"{why}; PX4 was not heard to take over: fly it by hand", "error"))
        else:
            self.notes.append((f"{why}; PX4 has it in {mode.replace('_', ' ')} mode", "warning"))

    def _fetch_log(self) -> None:
        name = "flight.ulg" if self._sorties == 1 else f"flight-{self._sorties}.ulg"
        file = self._run / "ulog" / self._vehicle.name / name
        try:
            self.link.fetch_last_log(file, LOG_S)
        except Refused as refusal:
            self.notes.append((f"no ULog: {refusal}", "info"))
