"""What the MAVLink peer flies. Positions are east, north and up from its home."""

import socket
import time

import numpy as np
from pymavlink.dialects.v20 import common as mavlink
from transforms3d.quaternions import mat2quat, qexp, qmult, quat2mat

from uav_secure.scenario.airframe import GRAVITY_MPS2, Airframe
from uav_secure.sites.geodesy import to_local

# The peer converts frames by itself, so that a mistake in the product's conversions shows.
NED_FROM_ENU, FLU_FROM_FRD = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), np.diag([1, -1, -1])


class Body:
    LAG_S = 0.35

    def __init__(self):
        self.position, self.velocity, self.time_s = np.zeros(3), np.zeros(3), 0.0
        self.turn = np.array([1.0, 0, 0, 0])

    @property
    def attitude(self):
        return mat2quat(NED_FROM_ENU @ quat2mat(self.turn) @ FLU_FROM_FRD)


class SelfSimulated(Body):
    """A lag, on its own clock."""

    STEP_S = 0.025

    def __init__(self, speed):
        super().__init__()
        self._speed, self._began = speed, time.monotonic()

    def step(self, velocity):
        self.time_s += self.STEP_S
        time.sleep(max(0, self._began + self.time_s / self._speed - time.monotonic()))
        if velocity is None or (self.position[2] <= 0 and velocity[2] <= 0):
            self.velocity[:] = 0
        else:
            self.velocity += (velocity - self.velocity) * self.STEP_S / self.LAG_S
            self.position += self.velocity * self.STEP_S


class Bridged(Body):
    """Dead reckoning from the HIL sensors, whose messages are its clock, and motor commands back."""

    def __init__(self, instance, home):
        # The compiled loops take a second to load, and most peers never need them.
        from uav_secure.vehicles.rotors import Craft

        super().__init__()
        self._home, self._craft, self._motors = home, Craft.of(Airframe()), np.zeros((1, 4))
        self._steer(np.zeros(3), np.zeros(3))  # Compiled before the clock starts.
        self._line = socket.create_connection(("127.0.0.1", 4560 + instance))
        self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._protocol, self._last_us = mavlink.MAVLink(None), None

    def step(self, velocity):
        if not (data := self._line.recv(65536)):
            raise SystemExit
        for message in self._protocol.parse_buffer(data) or ():
            if message.get_type() == "HIL_GPS":
                self.position[:2] = to_local(self._home, message.lat / 1e7, message.lon / 1e7)
                self.position[2] = message.alt / 1000 - self._home.altitude_m
                self.velocity[:] = message.ve / 100, message.vn / 100, -message.vd / 100
            else:
                self._fly(message, velocity)

    def _steer(self, velocity, spin):
        """With the built-in autopilot's loops, which are told of no ground and learn no wind."""
        from uav_secure.sites.ground import LEVEL
        from uav_secure.vehicles.autopilot import new_memory, steer

        state = np.array([[0, 0, 100, *self.turn, *self.velocity, *spin]])
        setpoints, memory = np.array([[*velocity, 0.0]]), new_memory(1)
        memory[0, 0] = self.velocity[:2]
        steer(
            self._craft,
            LEVEL,
            state,
            setpoints,
            np.zeros((1, 4)),
            self.LAG_S,
            0.01,
            memory,
            self._motors,
        )

    def _fly(self, imu, velocity):
        step_s = (imu.time_usec - (self._last_us or imu.time_usec)) / 1e6
        self._last_us, self.time_s = imu.time_usec, self.time_s + step_s
        spin = np.array([imu.xgyro, -imu.ygyro, -imu.zgyro])
        self.turn = qmult(self.turn, qexp([0, *spin * step_s / 2]))
        turn = quat2mat(self.turn)
        self.velocity += (turn @ [imu.xacc, -imu.yacc, -imu.zacc] - [0, 0, GRAVITY_MPS2]) * step_s
        self.position += self.velocity * step_s
        armed = velocity is not None
        if armed:
            self._steer(velocity, turn @ spin)
        controls = [*self._motors[0], *[0] * 12]
        mode = armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        answer = mavlink.MAVLink_hil_actuator_controls_message(imu.time_usec, controls, mode, 1)
        self._line.sendall(answer.pack(self._protocol))
