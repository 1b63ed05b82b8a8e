"""An autopilot that the product did not start, behind a UDP port or a pseudo-terminal of our own."""

import collections
import contextlib
import os
import select
import socket
import struct
import sys
import threading
import time
import tty
from pathlib import Path

from pymavlink.dialects.v20 import common as mavlink
from support import wait_for

from uav_secure.scenario.airframe import Airframe
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin
from uav_secure.vehicles.px4 import parameters
from uav_secure.vehicles.px4.sitl import Sitl

ORIGIN = Origin(latitude_deg=47.4, longitude_deg=8.5, altitude_m=450)
# Low and short, as a flight on the wall clock cannot be hurried.
FIELD = {"site": "flat", "origin": ORIGIN.model_dump(), "alice.height_m": 5, "jammer.height_m": 6}
FIELD |= {"failsafes.return_step_m": 2, "failsafes.hold_s": 2, "policy": "greedy"}
PADS = {"alice": (250, 250), "jammer": (150, 150)}
HOLD, RETURN, LAND, OFFBOARD = (4, 3), (4, 5), (4, 6), (6, 0)
SET_MODE = mavlink.MAV_CMD_DO_SET_MODE


def install_peer(folder):
    """Lays the peer out as PX4 is installed, and returns its program."""
    for name in ("etc/init.d-posix/rcS", "bin/px4-simulator_mavlink", "bin/px4"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o755)
    peer = Path(__file__).with_name("px4_peer.py")
    (folder / "bin/px4").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{peer}" "$@"\n')
    return folder / "bin/px4"


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class DeskAutopilot:
    """`asked` is what the product sent it. `mode` and `armed` are what it last reported."""

    def __init__(self, folder, pad, board=False, port=None, above_m=0, **changes):
        (folder / "logs").mkdir(parents=True)
        altitude_m = ORIGIN.altitude_m + above_m
        if board:
            settings = parameters.for_bridge(Airframe(), 0.004) | {"SYS_HITL": 1}
        else:
            settings = parameters.for_own_simulator(Airframe(), altitude_m)
        home = (*to_geodetic(ORIGIN, *pad), altitude_m)
        self._sitl = Sitl("desk", folder, settings | changes, home, None if board else 1.0)
        self.asked, self.mode, self.armed, self.system_id, self.cut = [], None, False, 0, False
        self.heard, self._station = {}, mavlink.MAVLink(None, 255, 190)
        self._held, self._simulator = contextlib.ExitStack(), None
        if board:
            self._line, terminal = os.openpty()
            tty.setraw(terminal)
            os.set_blocking(self._line, False)
            self._held.callback(os.close, terminal)
            self.address = f"hil://{os.ttyname(terminal)}:921600"
            self._sitl.sensors.settimeout(60)
            self._simulator = self._held.enter_context(self._sitl.sensors.accept()[0])
            self._simulator.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            port, line = port or free_port(), socket.socket(type=socket.SOCK_DGRAM)
            line.connect(("127.0.0.1", port))
            self._line, self.address = line.detach(), f"udpin://127.0.0.1:{port}"
        self._held.callback(os.close, self._line)
        self._open, self._thread = True, threading.Thread(target=self._relay, daemon=True)
        self._thread.start()

    def _relay(self):
        commands = self._sitl.commands
        lines = [line for line in (self._line, commands, self._simulator) if line]
        parsers = {line: mavlink.MAVLink(None) for line in lines}
        while self._open:
            for line in select.select(lines, [], [], 0.1)[0]:
                with contextlib.suppress(OSError):
                    data = os.read(line, 65536) if line is self._line else line.recv(65536)
                    for message in parsers[line].parse_buffer(data) or ():
                        (self._to_autopilot if line is self._line else self._to_product)(message)

    def _to_autopilot(self, message):
        if message.get_type() in ("HIL_SENSOR", "HIL_GPS"):
            self._simulator.sendall(message.get_msgbuf())
        elif not self.cut:
            self.asked.append(message)
            self._sitl.commands.send(message.get_msgbuf())

    def _to_product(self, message):
        if message.get_type() == "HEARTBEAT" and message.autopilot == mavlink.MAV_AUTOPILOT_PX4:
            self.mode = message.custom_mode >> 16 & 255, message.custom_mode >> 24
            self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
            self.system_id = message.get_srcSystem()
        self.heard[message.get_type().replace("REQUEST_INT", "REQUEST")] = message
        if not self.cut:
            os.write(self._line, message.get_msgbuf())

    def _from_station(self, message):
        self._sitl.commands.send(message.pack(self._station))

    def pilot_selects(self, mode):
        fields = self.system_id, 1, SET_MODE, 0, 1, *mode, 0, 0, 0, 0
        self._from_station(mavlink.MAVLink_command_long_message(*fields))

    def pilot_pushes_the_stick(self):
        for forward in [0] * 25 + list(range(0, 1000, 50)) + [0]:
            sticks = self.system_id, forward, 0, 500, 0, 0
            self._from_station(mavlink.MAVLink_manual_control_message(*sticks))
            time.sleep(0.02)

    def set_integer(self, name, value):
        (packed,) = struct.unpack("<f", struct.pack("<i", value))
        fields = self.system_id, 1, name.encode(), packed, mavlink.MAV_PARAM_TYPE_INT32
        self._from_station(mavlink.MAVLink_param_set_message(*fields))

    def store_rally_point(self, point):
        to, rally = (self.system_id, 1), mavlink.MAV_MISSION_TYPE_RALLY
        place = [round(1e7 * degrees) for degrees in to_geodetic(ORIGIN, *point)]
        kind = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, mavlink.MAV_CMD_NAV_RALLY_POINT
        item = mavlink.MAVLink_mission_item_int_message(*to, 0, *kind, *[0] * 6, *place, 0, rally)
        self._ask(mavlink.MAVLink_mission_count_message(*to, 1, rally), "MISSION_REQUEST")
        assert self._ask(item, "MISSION_ACK").type == mavlink.MAV_MISSION_ACCEPTED

    def _ask(self, message, answer):
        self.heard.pop(answer, None)
        self._from_station(message)
        return wait_for(lambda: self.heard.get(answer), answer)

    def written(self):
        """The values that the product gave each parameter, in order."""
        values = collections.defaultdict(list)
        for message in self.changes():
            if message.get_type() == "PARAM_SET":
                whole = message.param_type == mavlink.MAV_PARAM_TYPE_INT32
                packed = struct.pack("<f", message.param_value)
                values[message.param_id] += struct.unpack("<i" if whole else "<f", packed)
        return values

    def changes(self):
        """What the product sent that could change the autopilot or move the aircraft."""
        reading = {
            "HEARTBEAT",
            "PARAM_REQUEST_READ",
            "PING",
            "MISSION_REQUEST_LIST",
            "MISSION_REQUEST_INT",
            "MISSION_ACK",
            "TIMESYNC",
            "LOG_REQUEST_LIST",
            "LOG_REQUEST_DATA",
            "LOG_REQUEST_END",
        }
        streams = (
            mavlink.MAV_CMD_SET_MESSAGE_INTERVAL,
            mavlink.MAV_CMD_REQUEST_MESSAGE,
            mavlink.MAV_CMD_RUN_PREARM_CHECKS,
        )
        return [
            m
            for m in list(self.asked)
            if m.get_type() not in reading and getattr(m, "command", None) not in streams
        ]

    def close(self):
        self._open = False
        self._thread.join()
        self._sitl.close()
        self._held.close()
