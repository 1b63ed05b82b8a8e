"""The hardware-in-the-loop bridge: sensors go out to each autopilot, and motor commands come back."""

import contextlib
import os
import select
import socket
import time
from collections.abc import Sequence

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import RunFailure
from uav_secure.vehicles.px4.handoff import BridgePlan, Reception
from uav_secure.vehicles.px4.sensors import Sensors

# PX4 takes a time near zero for no time at all.
FIRST_US = 10_000_000
# How long a step waits for a SITL's motors. One that is booting answers only now and then.
BOOTING_S, DISARMED_S, ARMED_S = 0.003, 0.05, 4.0
# A board that has said nothing for this long has stopped its motors.
BOARD_SILENT_US = 500_000
# HIL_ACTUATOR_CONTROLS has this many outputs, of which the first are the motors.
OFF = (0.0,) * 16


class Port:
    """The line to one autopilot."""

    def __init__(self) -> None:
        self.motors: Sequence[float] = OFF
        self._armed, self._answered_us = False, 0
        self._parser = mavlink.MAVLink(None)
        self._parser.robust_parsing = True

    def send(self, sensors: bytes) -> None:
        raise NotImplementedError

    def receive(self, time_us: int) -> None:
        """Brings `motors` up to date."""
        raise NotImplementedError

    def _take(self, data: bytes) -> list[mavlink.MAVLink_message]:
        """Reads motor commands, and returns the other messages."""
        others = []
        for message in self._parser.parse_buffer(data) or ():
            if message.get_msgId() == mavlink.MAVLINK_MSG_ID_HIL_ACTUATOR_CONTROLS:
                self._armed = bool(message.mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self._answered_us = message.time_usec
                # NaN is a stopped motor.
                asked = [part if part > 0 else 0.0 for part in message.controls]
                self.motors = asked if self._armed else OFF
            elif message.get_msgId() != mavlink.MAVLINK_MSG_ID_BAD_DATA:
                others.append(message)
        return others


class SitlPort(Port):
    """Lockstep over TCP: our sensors move PX4's clock, and each step waits for its answer."""

    def __init__(self, name: str, descriptor: int) -> None:
        super().__init__()
        self._name, self._line = name, socket.socket(fileno=descriptor)
        self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._line.setblocking(True)

    def send(self, sensors: bytes) -> None:
        self._line.sendall(sensors)

    def receive(self, time_us: int) -> None:
        patience_s = ARMED_S if self._armed else DISARMED_S if self._answered_us else BOOTING_S
        while self._answered_us < time_us:
            if not select.select([self._line], [], [], patience_s)[0]:
                if self._armed:
                    raise RunFailure(f"{self._name}'s PX4 gave no answer for {ARMED_S:g} s")
                return
            if not (data := self._line.recv(65536)):
                raise ConnectionResetError
            self._take(data)


class BoardPort(Port):
    """Free-running over one serial port, which also carries the vehicle's offboard link."""

    def __init__(self, serial: int, link: int) -> None:
        super().__init__()
        self._serial, self._link = serial, socket.socket(fileno=link)
        os.set_blocking(serial, False)
        self._unsent, self._heard_us = b"", 0

    def send(self, sensors: bytes) -> None:
        # A line that is behind loses sensor readings, never a command or half a message.
        self._unsent = self._unsent or sensors
        with contextlib.suppress(BlockingIOError):
            while command := self._link.recv(4096, socket.MSG_DONTWAIT):
                self._unsent += command
        with contextlib.suppress(BlockingIOError):
            self._unsent = self._unsent[os.write(self._serial, self._unsent) :]

    def receive(self, time_us: int) -> None:
        answered_us = self._answered_us
        with contextlib.suppress(BlockingIOError):
            others = self._take(os.read(self._serial, 65536))
            if others:
                self._link.send(b"".join(m.get_msgbuf() for m in others), socket.MSG_DONTWAIT)
        if self._answered_us != answered_us:
            self._heard_us = time_us
        elif time_us - self._heard_us > BOARD_SILENT_US:
            self.motors = OFF


class Bridge:
    def __init__(self, plan: BridgePlan, names: Sequence[str], step_s: float) -> None:
        self._names, self._step_s, self._speed = list(names), step_s, plan.speed
        self._sensors = [Sensors(plan.origin, step_s, plan.seed, i) for i in range(len(names))]
        self.gps_faults_m = np.zeros((len(names), 3))
        """What a `gps` fault adds to each receiver's position, in `map`."""
        for sensors in self._sensors:  # Compiled now, so that no step has to wait for it.
            sensors.read(0, (0.0, 0.0, 0.0, 1.0, *[0.0] * 9), np.zeros(3))
        self._reception = Reception(plan.meeting_place)
        self._ports: dict[int, Port] = {}
        self._time_us, self._due_s = FIRST_US, 0.0

    def step(self, state: Floats, motors: Floats) -> None:
        """Fills in the motor commands. All are sent to first, so that they work side by side."""
        self._admit()
        self._keep_pace()
        self._time_us += round(self._step_s * 1e6)
        rows = state.tolist()
        for index, port in list(self._ports.items()):
            try:
                fault_m = self.gps_faults_m[index]
                port.send(self._sensors[index].read(self._time_us, rows[index], fault_m))
            except OSError:
                self._drop(index, motors)
        for index, port in list(self._ports.items()):
            try:
                port.receive(self._time_us)
                motors[index] = port.motors[: motors.shape[1]]
            except OSError:
                self._drop(index, motors)

    def _drop(self, index: int, motors: Floats) -> None:
        """The vehicle falls. Its link knows why its autopilot has gone, and says so."""
        del self._ports[index]
        motors[index] = 0.0

    def _admit(self) -> None:
        if len(self._ports) == len(self._names):
            return
        if offer := self._reception.take():
            name, descriptors = offer
            port = (
                SitlPort(name, *descriptors) if len(descriptors) == 1 else BoardPort(*descriptors)
            )
            self._ports[self._names.index(name)] = port
        elif not self._speed:
            time.sleep(self._step_s)

    def _keep_pace(self) -> None:
        if self._speed:
            now_s = time.monotonic()
            # After a stall it catches up a little, not in one burst that would swamp a board.
            self._due_s = max(self._due_s + self._step_s / self._speed, now_s - 0.1)
            time.sleep(max(self._due_s - now_s, 0.0))
