"""A small MAVLink peer that is started like PX4's SITL, and behaves as v1.15.0 was seen to.

That includes the habits that matter for safety: it takes any setpoint in offboard mode, and after
losing them it goes back to offboard mode by itself as soon as they return.
"""

import contextlib
import math
import os
import select
import socket
import struct
import sys
import time
from pathlib import Path

import numpy as np
from px4_airframes import Bridged, SelfSimulated
from pymavlink.dialects.v20 import common as mavlink

from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin

# PX4's main mode and sub-mode.
HOLD, RETURN, OFFBOARD = (4, 3), (4, 5), (6, 0)
INTEGERS = {
    "COM_OBL_RC_ACT",
    "GF_ACTION",
    "COM_LOW_BAT_ACT",
    "SYS_HITL",
    "COM_ARMABLE",
    "MAV_SYS_ID",
}
DEFAULTS = {"COM_DISARM_LAND": 2, "SYS_HITL": 0, "COM_ARMABLE": 1, "GF_MAX_VER_DIST": 0}
DEFAULTS |= {"RTL_RETURN_ALT": 30, "RTL_DESCEND_ALT": 10}
LOG = b"ULog\x01\x12\x35\x01" + bytes(250)
ACCEPTED, REJECTED = mavlink.MAV_RESULT_ACCEPTED, mavlink.MAV_RESULT_TEMPORARILY_REJECTED


class Peer:
    def __init__(self, instance, folder):
        given = {
            k.removeprefix("PX4_PARAM_"): float(v)
            for k, v in os.environ.items()
            if k.startswith("PX4_PARAM_")
        }
        self.parameters, self.folder = DEFAULTS | {"MAV_SYS_ID": instance + 1} | given, folder
        latitude, longitude, altitude = (
            float(os.environ[f"PX4_HOME_{key}"]) for key in ("LAT", "LON", "ALT")
        )
        self.home = Origin(latitude_deg=latitude, longitude_deg=longitude, altitude_m=altitude)
        self.line = socket.socket(type=socket.SOCK_DGRAM)
        self.line.bind(("127.0.0.1", 14580 + instance))
        self.line.connect(("127.0.0.1", int(os.environ["OUR_PORT"])))
        self.out = mavlink.MAVLink(self, int(self.parameters["MAV_SYS_ID"]), 1)
        self.parser = mavlink.MAVLink(None)
        if os.environ["PX4_SIM_MODEL"] == "none_iris":
            self.body = Bridged(instance, self.home)
        else:
            self.body = SelfSimulated(float(os.environ["PX4_SIM_SPEED_FACTOR"]))
        self.armed, self.chosen, self.mode = False, HOLD, HOLD
        self.setpoint, self.setpoint_s, self.down_s, self.told_s = (
            np.zeros(3),
            -math.inf,
            math.inf,
            0.0,
        )
        self.reports, self.flown, self.fence_size = 0, False, 0

    def write(self, data):
        with contextlib.suppress(ConnectionRefusedError):
            self.line.send(data)

    def run(self):
        while True:
            while select.select([self.line], [], [], 0)[0]:
                with contextlib.suppress(ConnectionRefusedError):
                    for message in self.parser.parse_buffer(self.line.recv(65536)) or ():
                        getattr(self, message.get_type().lower(), lambda _: None)(message)
            self.supervise()
            self.body.step(self.velocity() if self.armed else None)
            if self.body.time_s - self.told_s > 0.0499:
                self.told_s = self.body.time_s
                self.report()

    @property
    def streaming(self):
        return self.body.time_s - self.setpoint_s < self.parameters["COM_OF_LOSS_T"]

    @property
    def armable(self):
        return self.body.time_s > 1 and self.parameters["COM_ARMABLE"]

    def supervise(self):
        lost = self.chosen == OFFBOARD and not self.streaming
        self.mode = RETURN if lost and self.armed else self.chosen
        height, now_s = self.body.position[2], self.body.time_s
        self.flown |= height > 1
        self.down_s = min(self.down_s, now_s) if self.flown and height < 0.25 else math.inf
        if self.armed and now_s - self.down_s > self.parameters["COM_DISARM_LAND"]:
            self.armed = False
            (self.folder / "log" / "flight.ulg").write_bytes(LOG)

    def velocity(self):
        if self.mode != RETURN:
            return self.setpoint * (self.mode == OFFBOARD)
        east, north, height = self.body.position
        away = math.hypot(east, north)
        if away < 0.5:
            return np.array([-east, -north, -1.5])
        climb = np.clip(self.parameters["RTL_RETURN_ALT"] - height, 0, 3)
        return np.array([-east, -north, 0]) * min(1, 5 / away) + [0, 0, climb]

    def report(self):
        out, time_ms = self.out, round(1000 * self.body.time_s)
        (x, y, z), (vx, vy, vz) = (
            self.body.position,
            self.body.velocity + np.random.default_rng().normal(0, 1e-3, 3),
        )
        place = [round(1e7 * degrees) for degrees in to_geodetic(self.home, x, y)]
        altitude_mm = round(1000 * (self.home.altitude_m + z))
        out.global_position_int_send(time_ms, *place, altitude_mm, round(1000 * z), 0, 0, 0, 0)
        out.attitude_quaternion_send(time_ms, *self.body.attitude, 0, 0, 0)
        out.local_position_ned_send(time_ms, y, x, -z, vy, vx, -vz)
        self.reports += 1
        if self.reports % 4 == 0:
            flags = (
                mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
                | self.armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
            )
            mode = self.mode[0] << 16 | self.mode[1] << 24
            out.heartbeat_send(
                mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, flags, mode, 3
            )
            present = mavlink.MAV_SYS_STATUS_SENSOR_GPS | mavlink.MAV_SYS_STATUS_PREARM_CHECK
            healthy = present if self.armable else mavlink.MAV_SYS_STATUS_SENSOR_GPS
            out.sys_status_send(present, present, healthy, 0, 16000, 100, 100, 0, 0, 0, 0, 0, 0)
            out.home_position_send(*place, altitude_mm, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)

    def command_long(self, request):
        result, command = ACCEPTED, request.command
        if command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            allowed = self.armable if request.param1 else self.body.position[2] < 0.25
            self.armed, result = (
                (bool(request.param1), ACCEPTED) if allowed else (self.armed, REJECTED)
            )
        elif command == mavlink.MAV_CMD_DO_SET_MODE:
            mode = round(request.param2), round(request.param3)
            allowed = mode != OFFBOARD or self.streaming
            self.chosen, result = (mode, ACCEPTED) if allowed else (self.chosen, REJECTED)
        elif command == mavlink.MAV_CMD_RUN_PREARM_CHECKS and not self.armable:
            self.out.statustext_send(
                mavlink.MAV_SEVERITY_CRITICAL, b"Preflight Fail: Vehicle is in safety configuration"
            )
        elif (
            command == mavlink.MAV_CMD_REQUEST_MESSAGE
            and request.param1 == mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION
        ):
            able = (
                mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_INT
                | mavlink.MAV_PROTOCOL_CAPABILITY_MAVLINK2
            )
            self.out.autopilot_version_send(able, 0, 0, 0, 0, bytes(8), bytes(8), bytes(8), 0, 0, 1)
        self.out.command_ack_send(
            command, result, 0, 0, request.get_srcSystem(), request.get_srcComponent()
        )

    def set_position_target_local_ned(self, target):
        velocity, feed = (
            np.array([target.vy, target.vx, -target.vz]),
            np.array([target.afy, target.afx, -target.afz]),
        )
        self.setpoint, self.setpoint_s = velocity + self.body.LAG_S * feed, self.body.time_s

    def param_set(self, request):
        self.parameters[request.param_id] = request.param_value
        self.param_request_read(request)

    def param_request_read(self, request):
        name = request.param_id
        value, kind = self.parameters[name], mavlink.MAV_PARAM_TYPE_REAL32
        if name in INTEGERS:  # PX4 puts an integer's bytes in the float.
            (value,), kind = (
                struct.unpack("<f", struct.pack("<i", int(value))),
                mavlink.MAV_PARAM_TYPE_INT32,
            )
        self.out.param_value_send(name.encode(), value, kind, len(self.parameters), 0)

    def mission_count(self, request):
        self.fence_size = request.count
        self.ask_for_item(request, 0)

    def mission_item_int(self, item):
        self.ask_for_item(item, item.seq + 1)

    def ask_for_item(self, request, number):
        sender = request.get_srcSystem(), request.get_srcComponent()
        if number < self.fence_size:
            self.out.mission_request_int_send(*sender, number, request.mission_type)
        else:
            self.out.mission_ack_send(*sender, mavlink.MAV_MISSION_ACCEPTED, request.mission_type)

    def log_request_list(self, _request):
        self.out.log_entry_send(0, 1, 0, int(time.time()), len(LOG))

    def log_request_data(self, request):
        for at in range(request.ofs, min(len(LOG), request.ofs + request.count), 90):
            part = LOG[at : at + 90]
            self.out.log_data_send(0, at, len(part), part.ljust(90, b"\0"))


if __name__ == "__main__":
    Peer(int(sys.argv[sys.argv.index("-i") + 1]), Path(sys.argv[sys.argv.index("-w") + 1])).run()
