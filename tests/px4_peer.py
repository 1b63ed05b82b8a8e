"""A small MAVLink peer that is started like PX4's SITL, and behaves as v1.15.0 was seen to.

That includes the habits that matter for safety: it takes any setpoint in offboard mode, and after
losing them it goes back to offboard mode by itself as soon as they return. It tells its mode once a
second, and its objections only to a ground station.
"""

import contextlib
import json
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
HOLD, RETURN, LAND, OFFBOARD, POSITION = (4, 3), (4, 5), (4, 6), (6, 0), (3, 0)
LOSS_MODES = {3: RETURN, 4: LAND, 5: HOLD}
INTEGERS = {"COM_OBL_RC_ACT": 0, "GF_ACTION": 2, "COM_LOW_BAT_ACT": 0, "SYS_HITL": 0}
INTEGERS |= {"COM_ARMABLE": 1, "MAV_SYS_ID": 1, "COM_RC_IN_MODE": 3, "COM_RC_OVERRIDE": 1}
INTEGERS |= {
    "NAV_DLL_ACT": 0,
    "NAV_RCL_ACT": 2,
    "RTL_TYPE": 0,
    "RTL_CONE_ANG": 45,
    "SIM_GPS_USED": 10,
}
DEFAULTS = INTEGERS | {"COM_DISARM_LAND": 2, "GF_MAX_VER_DIST": 0, "COM_OF_LOSS_T": 1}
DEFAULTS |= {"RTL_RETURN_ALT": 30, "RTL_DESCEND_ALT": 10, "MPC_ACC_HOR": 3, "MPC_JERK_AUTO": 4}
DEFAULTS |= {"MPC_XY_VEL_MAX": 12, "MPC_Z_VEL_MAX_UP": 3, "MPC_Z_VEL_MAX_DN": 1.5}
# What only a real board or receiver can be made to do.
DEFAULTS |= {"PEER_FENCE_ITEMS": 64, "PEER_GPS_ERROR": 0.2}
VERSION = 1 << 24 | 15 << 16
LOG = b"ULog\x01\x12\x35\x01" + bytes(250)
ACCEPTED, REJECTED = mavlink.MAV_RESULT_ACCEPTED, mavlink.MAV_RESULT_TEMPORARILY_REJECTED


def sender_of(message):
    return message.get_srcSystem(), message.get_srcComponent()


class Peer:
    def __init__(self, instance, folder):
        given = {
            k.removeprefix("PX4_PARAM_"): json.loads(v)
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
        self.reports, self.flown, self.home_m, self.station_s = 0, False, 0.0, -math.inf
        self.stored, self.expected = {}, 0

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
        unwatched = self.parameters["NAV_DLL_ACT"] and not self.watched
        unled = self.chosen == OFFBOARD and not self.streaming
        return self.body.time_s > 1 and self.parameters["COM_ARMABLE"] and not (unwatched or unled)

    @property
    def watched(self):
        return self.body.time_s - self.station_s < 10

    @property
    def height(self):
        return self.body.position[2] - self.home_m

    def supervise(self):
        lost = self.chosen == OFFBOARD and not self.streaming
        failsafe = LOSS_MODES.get(self.parameters["COM_OBL_RC_ACT"])
        self.mode, now_s = failsafe if lost and self.armed else self.chosen, self.body.time_s
        self.flown |= self.armed and self.height > 1
        resting = self.flown and self.velocity()[2] < -0.3 and abs(self.body.velocity[2]) < 0.2
        self.down_s = min(self.down_s, now_s) if resting else math.inf
        if self.armed and now_s - self.down_s > self.parameters["COM_DISARM_LAND"]:
            self.armed = self.flown = False
            (self.folder / "log" / "flight.ulg").write_bytes(LOG)

    def velocity(self):
        if self.mode == LAND:
            return np.array([0, 0, -1.5])
        if self.mode != RETURN:
            return self.setpoint * (self.mode == OFFBOARD)
        (east, north, _), height = self.body.position, self.height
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
        out.global_position_int_send(
            time_ms, *place, altitude_mm, round(1000 * self.height), 0, 0, 0, 0
        )
        out.attitude_quaternion_send(time_ms, *self.body.attitude, 0, 0, 0)
        out.local_position_ned_send(time_ms, y, x, -z, vy, vx, -vz)
        self.reports += 1
        if self.reports % 4 == 0:
            error_m, fixed = self.parameters["PEER_GPS_ERROR"], self.parameters["SIM_GPS_USED"] >= 4
            errors_mm = round(1000 * error_m), round(2000 * error_m)
            out.gps_raw_int_send(
                0, 3 * fixed, *place, altitude_mm, 70, 110, 0, 0, 10, 0, *errors_mm
            )
            out.estimator_status_send(0, 831, 0, 0, 0, 0, 0, 0, 0.2, 0.3)
            present = mavlink.MAV_SYS_STATUS_SENSOR_GPS | mavlink.MAV_SYS_STATUS_PREARM_CHECK
            healthy = present if self.armable else mavlink.MAV_SYS_STATUS_SENSOR_GPS
            out.sys_status_send(present, present, healthy, 0, 16000, 100, 100, 0, 0, 0, 0, 0, 0)
            out.home_position_send(*place, altitude_mm, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)

        if self.reports % 20 == 1:
            self.tell_mode()

    def tell_mode(self):
        flags = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
        flags |= self.armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        mode = self.mode[0] << 16 | self.mode[1] << 24
        self.out.heartbeat_send(
            mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, flags, mode, 3
        )

    def heartbeat(self, beat):
        if beat.type == mavlink.MAV_TYPE_GCS:
            self.station_s = self.body.time_s

    def manual_control(self, sticks):
        overrides = self.parameters["COM_RC_OVERRIDE"] & (2 if self.mode == OFFBOARD else 1)
        if self.armed and sticks.x and overrides and self.parameters["COM_RC_IN_MODE"] != 4:
            self.chosen = POSITION

    def command_long(self, request):
        result, command = ACCEPTED, request.command
        if command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            allowed = self.armable if request.param1 else not self.flown
            self.home_m = self.home_m if self.armed else self.body.position[2]
            self.armed, result = (
                (bool(request.param1), ACCEPTED) if allowed else (self.armed, REJECTED)
            )
        elif command == mavlink.MAV_CMD_DO_SET_MODE:
            mode = round(request.param2), round(request.param3)
            allowed = mode != OFFBOARD or self.streaming
            self.chosen, result = (mode, ACCEPTED) if allowed else (self.chosen, REJECTED)
        elif command == mavlink.MAV_CMD_RUN_PREARM_CHECKS:
            if self.watched and not self.parameters["COM_ARMABLE"]:
                text = b"Preflight Fail: Vehicle is in safety configuration"
                self.out.statustext_send(mavlink.MAV_SEVERITY_CRITICAL, text)
        elif command == mavlink.MAV_CMD_REQUEST_MESSAGE and request.param1 == 0:
            self.tell_mode()
        elif (
            command == mavlink.MAV_CMD_REQUEST_MESSAGE
            and request.param1 == mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION
        ):
            able = (
                mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_INT
                | mavlink.MAV_PROTOCOL_CAPABILITY_MAVLINK2
            )
            self.out.autopilot_version_send(
                able, VERSION, 0, 0, 0, bytes(8), bytes(8), bytes(8), 0, 0, 1
            )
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
        value = request.param_value
        if request.param_id in INTEGERS:
            (value,) = struct.unpack("<i", struct.pack("<f", value))
        self.parameters[request.param_id] = value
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
        if request.count > self.parameters["PEER_FENCE_ITEMS"]:
            return self.acknowledge(request, mavlink.MAV_MISSION_NO_SPACE)
        self.stored[request.mission_type], self.expected = [], request.count
        self.ask_for_item(request)

    def mission_item_int(self, item):
        self.stored[item.mission_type][item.seq :] = [item]
        self.ask_for_item(item)

    def ask_for_item(self, request):
        if (number := len(self.stored[request.mission_type])) < self.expected:
            self.out.mission_request_int_send(*sender_of(request), number, request.mission_type)
        else:
            self.acknowledge(request)

    def acknowledge(self, request, result=mavlink.MAV_MISSION_ACCEPTED):
        self.out.mission_ack_send(*sender_of(request), result, request.mission_type)

    def mission_clear_all(self, request):
        self.stored[request.mission_type] = []
        self.acknowledge(request)

    def mission_request_list(self, request):
        count = len(self.stored.get(request.mission_type, ()))
        self.out.mission_count_send(*sender_of(request), count, request.mission_type)

    def mission_request_int(self, request):
        item = self.stored[request.mission_type][request.seq]
        item.target_system, item.target_component = sender_of(request)
        self.out.send(item)

    def log_request_list(self, _request):
        self.out.log_entry_send(0, 1, 0, int(time.time()), len(LOG))

    def log_request_data(self, request):
        for at in range(request.ofs, min(len(LOG), request.ofs + request.count), 90):
            part = LOG[at : at + 90]
            self.out.log_data_send(0, at, len(part), part.ljust(90, b"\0"))


if __name__ == "__main__":
    Peer(int(sys.argv[sys.argv.index("-i") + 1]), Path(sys.argv[sys.argv.index("-w") + 1])).run()
