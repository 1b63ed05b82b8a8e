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
    offboard,
    param,
    telemetry,
)

from uav_secure.errors import RunFailure
from uav_secure.flight.frames import (
    Vector,
    flip_body,
    heading_deg,
    swap_attitude,
    swap_world,
    to_world,
)
from uav_secure.schema import Point
from uav_secure.sites.geodesy import to_geodetic, to_local
from uav_secure.sites.site import Origin

ESTIMATE_HZ = 20.0
OUR_SYSTEM, ONBOARD_COMPUTER, GROUND_STATION_TYPE, RUN_PREARM_CHECKS = 245, 191, 6, 401
REFUSALS = (
    action.ActionError,
    geofence.GeofenceError,
    info.InfoError,
    log_files.LogFilesError,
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
        self._offboard: Any = None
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
            self._param, self._offboard = param.Param(system), offboard.Offboard(system)
            self._direct = mavlink_direct.MavlinkDirect(system)
            self._telemetry.subscribe_status_text(self._hear)
            self.system_id = system.get_system_id()
        return bool(systems)

    def _hear(self, status: Any, _: object) -> None:
        self.said.append((status.type >= telemetry.StatusTextType.WARNING, status.text.strip()))

    def ask_for_estimates(self) -> None:
        with _asking("send its position"):
            self._telemetry.set_rate_position(ESTIMATE_HZ)
            self._telemetry.set_rate_position_velocity_ned(ESTIMATE_HZ)
            self._telemetry.set_rate_attitude_quaternion(ESTIMATE_HZ / 2)

    def version(self) -> str:
        with contextlib.suppress(*REFUSALS):
            it = info.Info(self._system).get_version()
            return f"v{it.flight_sw_major}.{it.flight_sw_minor}.{it.flight_sw_patch}"
        return "of unknown version"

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
        """A row of state, but with the altitude above sea level for a height.

        PX4's local frame starts at its first fix and can jump. Its global position, which is that
        frame put through its global origin, is the one that all vehicles share.
        """
        at, turn = self._telemetry.position(), self._telemetry.attitude_quaternion()
        rates = self._telemetry.attitude_angular_velocity_body()
        attitude = swap_attitude((turn.w, turn.x, turn.y, turn.z))
        spin = flip_body((rates.roll_rad_s, rates.pitch_rad_s, rates.yaw_rad_s))
        rest = [at.absolute_altitude_m, *attitude, *swap_world((motion[0], motion[1], motion[2]))]
        if not math.isfinite(sum((at.latitude_deg, at.longitude_deg, *rest, *spin))):
            return None
        east, north = to_local(self._origin, at.latitude_deg, at.longitude_deg)
        return [float(east), float(north), *rest, *to_world(attitude, spin)]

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

    def objections(self) -> str:
        """Why PX4 will not arm, in its own words. It tells only a ground station, so we pose as one."""
        heartbeat = {"type": GROUND_STATION_TYPE, "autopilot": 8, "mavlink_version": 3}
        checks = {
            "command": RUN_PREARM_CHECKS,
            "target_system": self.system_id,
            "target_component": 1,
        }
        for _ in range(5):
            for name, fields in (("HEARTBEAT", heartbeat), ("COMMAND_LONG", checks)):
                message = mavlink_direct.MavlinkMessage(
                    name, OUR_SYSTEM, ONBOARD_COMPUTER, 0, 0, json.dumps(fields)
                )
                self._direct.send_message(message)
            time.sleep(0.5)
        texts = dict.fromkeys(text for warning, text in list(self.said) if warning)
        return "; ".join(f'"{text}"' for text in texts) or "it gave no reason"

    def parameter(self, name: str, kind: type) -> float:
        with _asking(f"report {name}"):
            read = self._param.get_param_int if kind is int else self._param.get_param_float
            return read(name)

    def set_parameter(self, name: str, value: float) -> None:
        with _asking(f"take {name} = {value:g}"):
            self._param.set_param_float(name, value)

    def upload_fence(self, inside: Sequence[Point], outside: Sequence[Sequence[Point]]) -> None:
        def polygon(corners: Sequence[Point], kind: Any) -> Any:
            places = (to_geodetic(self._origin, *corner) for corner in corners)
            return geofence.Polygon([geofence.Point(*map(float, at)) for at in places], kind)

        polygons = [polygon(inside, geofence.FenceType.INCLUSION)]
        polygons += [polygon(corners, geofence.FenceType.EXCLUSION) for corners in outside]
        with _asking("take the fence"):
            geofence.Geofence(self._system).upload_geofence(geofence.GeofenceData(polygons, []))

    def send_setpoint(self, velocity: Vector, acceleration: Vector, yaw_rad: float) -> None:
        """MAVSDK repeats it at 20 Hz until the next, or until `stop_setpoints`."""
        yaw_deg = heading_deg(yaw_rad)
        self._offboard.set_position_velocity_acceleration_ned(
            offboard.PositionNedYaw(math.nan, math.nan, math.nan, yaw_deg),
            offboard.VelocityNedYaw(*swap_world(velocity), yaw_deg),
            offboard.AccelerationNed(*swap_world(acceleration)),
        )

    def stop_setpoints(self) -> None:
        """For good, and with no change of mode: MAVSDK's own `stop` would overrule a pilot."""
        if self._offboard:
            self._offboard.destroy()

    def enter_offboard(self) -> None:
        with _asking("enter offboard mode"):
            self._offboard.start()

    def arm(self) -> None:
        with _asking("arm"):
            self._action.arm()

    def disarm(self) -> None:
        """PX4 refuses this in the air."""
        with _asking("disarm"):
            self._action.disarm()

    def return_home(self) -> None:
        with _asking("acknowledge Return"):
            self._action.return_to_launch()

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
