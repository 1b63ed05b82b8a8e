"""One autopilot as MAVSDK shows it, in our frames and with our errors."""

import contextlib
import json
import math
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import mavsdk
from mavsdk import logging as mavsdk_logging
from mavsdk.enums import ForwardingOption
from mavsdk.plugins import (
    action,
    geofence,
    info,
    log_files,
    mavlink_direct,
    mission_raw,
    offboard,
    param,
    telemetry,
)
from pymavlink.dialects.v20 import common as mavlink

from uav_secure.core.errors import RunFailure
from uav_secure.flight.frames import (
    Vector,
    flip_body,
    heading_deg,
    swap_attitude,
    swap_world,
    to_world,
)
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.site import Origin
from uav_secure.vehicles.px4.fence import Shape, count_items

ESTIMATE_HZ, ACCURACY_HZ = 20.0, 5.0
OUR_SYSTEM, ONBOARD_COMPUTER = 245, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER
# Beyond this error PX4 gives up the position in its own modes, but not when it is sent velocities.
LOST_BEYOND_M = 5.0
VELOCITY_AND_YAW = (
    mavlink.POSITION_TARGET_TYPEMASK_X_IGNORE
    | mavlink.POSITION_TARGET_TYPEMASK_Y_IGNORE
    | mavlink.POSITION_TARGET_TYPEMASK_Z_IGNORE
    | mavlink.POSITION_TARGET_TYPEMASK_YAW_RATE_IGNORE
)
PLACED = (
    mavlink.ESTIMATOR_POS_HORIZ_ABS
    | mavlink.ESTIMATOR_PRED_POS_HORIZ_ABS
    | mavlink.ESTIMATOR_POS_VERT_ABS
)
# The lists of places that PX4 stores besides a mission, and MAVLink's number for each.
FENCE, RALLY_POINTS = "fence", "rally points"
PLANS = {FENCE: mavlink.MAV_MISSION_TYPE_FENCE, RALLY_POINTS: mavlink.MAV_MISSION_TYPE_RALLY}
# The fields of a MISSION_ITEM_INT that say what and where it is.
Item = dict[str, int | float]
_ITEM_FIELDS = "frame", "command", "param1", "param2", "param3", "param4", "x", "y", "z"
REFUSALS = (
    action.ActionError,
    geofence.GeofenceError,
    info.InfoError,
    log_files.LogFilesError,
    mission_raw.MissionRawError,
    offboard.OffboardError,
    param.ParamError,
    telemetry.TelemetryError,
)
# Else it writes over the progress bar. Only once: a second call frees the first callback, which
# another link's threads may be running.
mavsdk_logging.log_subscribe(lambda *_: True)


class Refused(RunFailure):
    """The autopilot turned a request down, or did not answer it."""


@contextlib.contextmanager
def _asking(what: str) -> Iterator[None]:
    try:
        yield
    except REFUSALS as error:
        raise Refused(f"PX4 did not {what} ({_words(error.result)})") from None


def _words(member: Any) -> str:
    return member.name.lower().replace("_", " ")


class Link:
    """`line` is a MAVSDK address, or a socket that carries MAVLink. Requests block until answered."""

    def __init__(self, line: str | socket.socket, origin: Origin, watcher: str | None) -> None:
        configuration = mavsdk.Configuration.create_manual(OUR_SYSTEM, ONBOARD_COMPUTER, True)
        self._sdk, self._origin = mavsdk.Mavsdk(configuration), origin
        self.said: deque[tuple[bool, str]] = deque(maxlen=100)
        """PX4's own messages, each with whether it is a warning."""
        self.system_id = 0
        self._closing, self._pump = threading.Event(), None
        self._estimator: Any = None
        addresses = [line if isinstance(line, str) else "raw://"]
        addresses += [f"udpout://{watcher}"] if watcher else []
        forwarding = ForwardingOption.ON if watcher else ForwardingOption.OFF
        for address in addresses:
            try:
                self._sdk.add_any_connection_with_handle_and_forwarding(address, forwarding)
            except mavsdk.exceptions.ConnectionError:
                self._sdk.destroy()
                raise RunFailure(
                    f"{address} cannot be opened: it is busy, or not on this computer"
                ) from None
        if isinstance(line, socket.socket):
            self._sdk.subscribe_raw_bytes_to_be_sent(lambda data: self._send(line, data))
            self._pump = threading.Thread(target=self._receive, args=(line,), daemon=True)
            self._pump.start()

    @staticmethod
    def _send(line: socket.socket, data: bytes) -> None:
        with contextlib.suppress(OSError):  # PX4 is not up yet, or has gone; silence says so.
            line.send(data, socket.MSG_DONTWAIT)

    def _receive(self, line: socket.socket) -> None:
        while not self._closing.is_set():
            select.select([line], [], [], 0.1)
            data = b""
            with contextlib.suppress(OSError):
                while more := line.recv(65536, socket.MSG_DONTWAIT):
                    data += more
            if data:
                self._sdk.pass_received_raw_bytes(data)

    def find_autopilot(self) -> bool:
        systems = [system for system in self._sdk.get_systems() if system.has_autopilot()]
        if len(systems) > 1:
            ids = " and ".join(str(system.get_system_id()) for system in systems)
            raise RunFailure(f"systems {ids} share this address; give each autopilot its own")
        if systems and not self.system_id:
            system = self._system = systems[0]
            self._telemetry, self._action = telemetry.Telemetry(system), action.Action(system)
            self._param, self._direct = param.Param(system), mavlink_direct.MavlinkDirect(system)
            self._direct.subscribe_message("ESTIMATOR_STATUS", self._note_estimator)
            self._telemetry.subscribe_status_text(self._hear)
            self.system_id = system.get_system_id()
        return bool(systems)

    def _hear(self, status: Any, _: object) -> None:
        self.said.append((status.type >= telemetry.StatusTextType.WARNING, status.text.strip()))

    def _note_estimator(self, message: Any, _: object) -> None:
        self._estimator = json.loads(message.fields_json)

    def _tell(self, name: str, **fields: float) -> None:
        """Sends one message, and waits for no answer."""
        message = mavlink_direct.MavlinkMessage(
            name, OUR_SYSTEM, ONBOARD_COMPUTER, 0, 0, json.dumps(fields)
        )
        self._direct.send_message(message)

    def _command(self, command: int, **parameters: float) -> None:
        to = {"target_system": self.system_id, "target_component": 1}
        self._tell("COMMAND_LONG", command=command, **to, **parameters)

    def ask_for_mode(self) -> None:
        """It comes in the heartbeat, which PX4 sends once a second and will not send faster."""
        self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, param1=mavlink.MAVLINK_MSG_ID_HEARTBEAT)

    def ask_for_estimates(self) -> None:
        with _asking("send its position"):
            self._telemetry.set_rate_position(ESTIMATE_HZ)
            self._telemetry.set_rate_position_velocity_ned(ESTIMATE_HZ)
            self._telemetry.set_rate_attitude_quaternion(ESTIMATE_HZ / 2)
            self._telemetry.set_rate_gps_info(ACCURACY_HZ)
        self._command(
            mavlink.MAV_CMD_SET_MESSAGE_INTERVAL,
            param1=mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS,
            param2=1e6 / ACCURACY_HZ,
        )

    def version(self) -> tuple[int, int, int]:
        with _asking("report its version"):
            it = info.Info(self._system).get_version()
        return it.flight_sw_major, it.flight_sw_minor, it.flight_sw_patch

    def identity(self) -> str:
        """The board's serial number, and its system id, since all SITLs have the same number."""
        with _asking("report its serial number"):
            return f"{info.Info(self._system).get_identification().legacy_uid:x}-{self.system_id}"

    def clock_readings_ms(self, seconds: float) -> list[int]:
        """The time since boot in each attitude message that comes meanwhile."""
        heard: list[Any] = []
        handle = self._direct.subscribe_message(
            "ATTITUDE_QUATERNION", lambda it, _: heard.append(it)
        )
        time.sleep(seconds)
        self._direct.unsubscribe_message(handle)
        return [json.loads(message.fields_json)["time_boot_ms"] for message in list(heard)]

    def motion(self) -> tuple[float, ...]:
        """In PX4's own frame. A live estimator never repeats it, so it tells a silent one."""
        now = self._telemetry.position_velocity_ned()
        speed = now.velocity
        return speed.north_m_s, speed.east_m_s, speed.down_m_s, now.position.down_m

    def estimate(self, motion: Sequence[float]) -> list[float] | None:
        """A row of state, with PX4's own height above its home, to which its limits refer.

        PX4's local frame starts at its first fix and can jump. Its global position, which is that
        frame put through its global origin, is the one that all vehicles share.
        """
        at, turn = self._telemetry.position(), self._telemetry.attitude_quaternion()
        rates = self._telemetry.attitude_angular_velocity_body()
        attitude = swap_attitude((turn.w, turn.x, turn.y, turn.z))
        spin = flip_body((rates.roll_rad_s, rates.pitch_rad_s, rates.yaw_rad_s))
        rest = [at.relative_altitude_m, *attitude, *swap_world((motion[0], motion[1], motion[2]))]
        if not math.isfinite(sum((at.latitude_deg, at.longitude_deg, *rest, *spin))):
            return None
        east, north = to_local(self._origin, at.latitude_deg, at.longitude_deg)
        return [float(east), float(north), *rest, *to_world(attitude, spin)]

    def errors_m(self) -> tuple[float, float] | None:
        """The position's standard deviation along a horizontal axis and in height, once reported.

        The estimator takes the receiver's slow drift for noise that averages out, and claims
        decimetres. So the receiver's own figure counts if it is worse. Both are radii, which leaves
        a factor of √2 in hand for their optimism. They are infinite if the position is lost.
        """
        estimator, receiver = self._estimator, self._telemetry.raw_gps()
        if not estimator:
            return None
        fixed = self._telemetry.gps_info().fix_type >= telemetry.FixType.FIX_3D
        # JSON has no infinity, so one arrives as null.
        across_m = estimator["pos_horiz_accuracy"], receiver.horizontal_uncertainty_m
        up_m = estimator["pos_vert_accuracy"], receiver.vertical_uncertainty_m
        placed = fixed and estimator["flags"] & PLACED == PLACED and None not in across_m + up_m
        if not placed or max(across_m) > LOST_BEYOND_M:
            return math.inf, math.inf
        return max(across_m), max(up_m)

    @property
    def altitude_m(self) -> float:
        """Above sea level."""
        return self._telemetry.position().absolute_altitude_m

    @property
    def hears_sticks(self) -> bool:
        return self._telemetry.rc_status().is_available

    @property
    def mode(self) -> str:
        return self._telemetry.flight_mode().name.lower()

    @property
    def armed(self) -> bool:
        return self._telemetry.armed()

    @property
    def armable(self) -> bool:
        health = self._telemetry.health()
        return health.is_armable and health.is_global_position_ok and health.is_home_position_ok

    @property
    def battery_fraction(self) -> float:
        percent = self._telemetry.battery().remaining_percent
        return percent / 100 if 0 <= percent <= 100 else math.nan

    def objections(self) -> list[str]:
        """Why PX4 will not arm, in its own words. It tells only a ground station, so we pose as one."""
        self.said.clear()
        for _ in range(5):
            kinds = {"type": mavlink.MAV_TYPE_GCS, "autopilot": mavlink.MAV_AUTOPILOT_INVALID}
            self._tell("HEARTBEAT", **kinds, mavlink_version=3)
            self._command(mavlink.MAV_CMD_RUN_PREARM_CHECKS)
            time.sleep(0.5)
        return list(dict.fromkeys(text for warning, text in list(self.said) if warning))

    def parameter(self, name: str, kind: type) -> float:
        with _asking(f"report {name}"):
            read = self._param.get_param_int if kind is int else self._param.get_param_float
            return read(name)

    def set_parameter(self, name: str, value: float) -> None:
        """The value's type must be the parameter's."""
        with _asking(f"take {name} = {value:g}"):
            whole = isinstance(value, int)
            (self._param.set_param_int if whole else self._param.set_param_float)(name, value)

    def upload_fence(self, shapes: list[Shape]) -> None:
        """In place of the one that is stored."""
        polygons, circles = [], []
        for shape in shapes:
            kind = geofence.FenceType.INCLUSION if shape.keep_in else geofence.FenceType.EXCLUSION
            places = (to_geodetic(self._origin, *point) for point in shape.points)
            points = [geofence.Point(*map(float, place)) for place in places]
            if shape.radius_m:
                circles.append(geofence.Circle(points[0], shape.radius_m, kind))
            else:
                polygons.append(geofence.Polygon(points, kind))
        with _asking("take the fence"):
            try:
                fence = geofence.GeofenceData(polygons, circles)
                geofence.Geofence(self._system).upload_geofence(fence)
            except geofence.GeofenceError as error:
                if error.result != geofence.GeofenceResult.TOO_MANY_GEOFENCE_ITEMS:
                    raise
                raise RunFailure(
                    f"this board cannot store the fence's {count_items(shapes)} corners and "
                    "circles; redraw the site's fences with 16 or fewer"
                ) from None

    def plan(self, name: str) -> list[Item]:
        """The stored items of one of `PLANS`. Their `x` and `y` are in 1e-7 degrees."""
        plugin = mission_raw.MissionRaw(self._system)
        with _asking(f"list its {name}"):
            items = plugin.download_geofence() if name == FENCE else plugin.download_rallypoints()
        fields = ({key: getattr(item, key) for key in _ITEM_FIELDS} for item in items)
        # A field that is not used may be NaN, which JSON cannot hold.
        return [{key: x if math.isfinite(x) else 0.0 for key, x in item.items()} for item in fields]

    def store_plan(self, name: str, items: Sequence[Item]) -> None:
        """In place of the one that is stored."""
        if not items:
            to = {"target_system": self.system_id, "target_component": 1}
            self._tell("MISSION_CLEAR_ALL", **to, mission_type=PLANS[name])
            if self.plan(name):
                raise Refused(f"PX4 did not clear its {name}")
            return
        plugin = mission_raw.MissionRaw(self._system)
        numbered = [
            mission_raw.MissionItem(seq, current=int(seq == 0), mission_type=PLANS[name], **item)
            for seq, item in enumerate(items)
        ]
        with _asking(f"take its {name}"):
            (plugin.upload_geofence if name == FENCE else plugin.upload_rally_points)(numbered)

    def send_setpoint(self, velocity: Vector, acceleration: Vector, yaw_rad: float) -> None:
        """Once. MAVSDK's offboard plugin would repeat it, even after this program had frozen."""
        motion = *swap_world(velocity), *swap_world(acceleration)
        self._tell(
            "SET_POSITION_TARGET_LOCAL_NED",
            target_system=self.system_id,
            target_component=1,
            coordinate_frame=mavlink.MAV_FRAME_LOCAL_NED,
            type_mask=VELOCITY_AND_YAW,
            yaw=math.radians(heading_deg(yaw_rad)),
            **dict(zip(("vx", "vy", "vz", "afx", "afy", "afz"), motion, strict=True)),
        )

    def enter_offboard(self, yaw_rad: float) -> None:
        """On the ground. We ask for no mode in the air, so we cannot overrule a pilot."""
        plugin = offboard.Offboard(self._system)
        with _asking("enter offboard mode"), contextlib.ExitStack() as held:
            held.callback(plugin.destroy)
            plugin.set_velocity_ned(offboard.VelocityNedYaw(0.0, 0.0, 0.0, heading_deg(yaw_rad)))
            plugin.start()

    def leave_offboard(self) -> None:
        """For one that we have landed. In offboard mode without setpoints, PX4 fails its checks."""
        if self.mode == "offboard" and not self.armed:
            with _asking("leave offboard mode"):
                self._action.hold()

    def arm(self) -> None:
        with _asking("arm"):
            self._action.arm()

    def disarm(self) -> None:
        """PX4 refuses this in the air."""
        with _asking("disarm"):
            self._action.disarm()

    def fetch_last_log(self, file: Path, patience_s: float) -> None:
        logs, over, results = log_files.LogFiles(self._system), threading.Event(), []

        def note(result: Any, *_: object) -> None:
            if result != log_files.LogFilesResult.NEXT:
                results.append(result)
                over.set()

        with _asking("list its logs"):
            entry = max(logs.get_entries(), key=lambda entry: (entry.date, entry.id))
        file.parent.mkdir(parents=True, exist_ok=True)
        logs.download_log_file_async(entry, str(file), note)
        over.wait(patience_s)
        logs.destroy()
        if results != [log_files.LogFilesResult.SUCCESS]:
            file.unlink(missing_ok=True)
            raise Refused("PX4 did not send its log in time; take it from its card")

    def close(self) -> None:
        self._closing.set()
        if self._pump:
            self._pump.join()
        self._sdk.destroy()
