"""The one live video: renders the chosen camera and passes its frames through the link."""

import asyncio
import importlib
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uav_secure.console.feed import SECOND_NS, Glimpse
from uav_secure.console.picture import Picture
from uav_secure.flight.frames import yaw_of
from uav_secure.missions.display import Json, Stream
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.site import Site
from uav_secure.vehicles.gazebo.camera import Camera, Lens

if TYPE_CHECKING:
    from uav_secure.console.video import Delivery, Transmission

LENS, FRAMES_PER_S = Lens(640, 360, live=True), 5
# The gimbal keeps the horizon level, and hangs under the rotors.
TILT_RAD, BELOW_M = 0.12, 0.3
COUNTED_FRAMES = 25


class Filming:
    def __init__(self, picture: Picture, log: Path) -> None:
        self._picture, self._log = picture, log
        # One thread for good, as the renderer dies with the thread that started it.
        self._thread = ThreadPoolExecutor(1)
        self._camera: Camera | None = None
        self._transmission: Transmission | None = None
        self._failure, self._rendering = "", False
        self._recent: deque[tuple[float, Delivery]] = deque(maxlen=COUNTED_FRAMES)
        self._stream: Stream | None = None
        self._time_ns, self._take, self._arrival_s = -1, 0, 0.0
        self.chosen, self._why_not = "", ""
        self.jpeg: bytes | None = None
        """What the commander's screen shows."""

    def choose(self, camera: str) -> None:
        """Choosing again gives a renderer that failed another try."""
        self.chosen, self._failure, self._why_not = camera, "", ""
        self.cut()

    def cut(self) -> None:
        """What follows has nothing to do with what came before."""
        self._transmission = self.jpeg = self._stream = None
        self._time_ns, self._take = -1, self._take + 1
        self._recent.clear()

    def status(self) -> Json:
        status: Json = {"camera": self.chosen, "why_not": self._why_no_picture()}
        if self._stream and self._recent:
            stream, (began_s, _), (ended_s, last) = self._stream, self._recent[0], self._recent[-1]
            delays = [delivery.delay_s for _, delivery in self._recent]
            arrived = [delay for delay in delays if delay is not None]
            status |= {
                "rung": stream.lines,
                "lines": last.lines,
                "bitrate_kbps": stream.bitrate_bps / 1e3,
                "rate_kbps": stream.rate_bps / 1e3,
                "frame_bits": np.mean([delivery.bits for _, delivery in self._recent]),
                "delay_ms": 1e3 * arrived[-1] if arrived else None,
                "dropped": 1 - len(arrived) / len(delays),
                "frames_per_s": (len(delays) - 1) / max(ended_s - began_s, 1e-3),
            }
        return status | {"rendered": f"{LENS.height}p at {FRAMES_PER_S} frames/s"}

    def _why_no_picture(self) -> str:
        if not self.chosen:
            return "Choose a camera."
        if self._failure:
            return f"There is no renderer: {self._failure}"
        if self._why_not or self.jpeg:
            return self._why_not
        if not self._rendering:
            return "Gazebo's renderer is starting."
        return "The link is dropping every frame." if self._recent else "Waiting for a frame."

    async def run(self, now_ns: Callable[[], int], watched: Callable[[], bool]) -> None:
        while True:
            began_s = time.monotonic()
            if self.chosen and watched() and not self._failure and now_ns() != self._time_ns:
                self._time_ns = now_ns()
                try:
                    await self._film(self._picture.glimpse("instructor", self._time_ns))
                except Exception as error:  # The console must outlive any fault of its video.
                    self._failure = str(error) or type(error).__name__
                    self.cut()
                    await self._in_thread(self._stop_renderer)
            await asyncio.sleep(max(began_s + 1 / FRAMES_PER_S - time.monotonic(), 0.01))

    async def _film(self, now: Glimpse) -> None:
        picture, name, take = self._picture, self.chosen, self._take
        if not self._rendering:
            # Started at once, so that it is ready, or known to be missing, before take-off.
            await self._in_thread(self._start_renderer)
            self._time_ns = -1
            return
        stream, odometry = picture.display.stream(now, name), now.last(f"/truth/{name}/odom")
        if not (stream and odometry and picture.backhaul_is_up(now.time_ns)):
            self.cut()
            self._why_not = "The backhaul link is down." if stream else f"{name} is not streaming."
            return
        from uav_secure.console.video import Transmission

        self._why_not = ""
        self._transmission = transmission = self._transmission or Transmission()
        scene = _scene(now, odometry.pose.pose, picture.scenario.place, picture.display.sight_m())
        rgb = await self._in_thread(self._shoot, *scene)
        delivery = await self._in_thread(transmission.send, rgb, now.time_ns / SECOND_NS, stream)
        if take == self._take:
            self._stream = stream
            self._recent.append((time.monotonic(), delivery))
            if delivery.jpeg and delivery.delay_s is not None:
                loop = asyncio.get_running_loop()
                # No frame overtakes the one before.
                self._arrival_s = max(loop.time() + delivery.delay_s, self._arrival_s + 1e-3)
                loop.call_at(self._arrival_s, self._arrive, take, delivery)

    def _arrive(self, take: int, delivery: "Delivery") -> None:
        if take == self._take:
            self.jpeg = delivery.jpeg

    async def _in_thread(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def _start_renderer(self) -> None:
        importlib.import_module("av")
        picture = self._picture
        props = picture.mission.props(picture.scenario)
        self._camera = Camera(picture.scenario, picture.vehicles, props, LENS, self._log)
        self._shoot([0.0] * 6, np.zeros((len(picture.names), 6)), np.empty((0, 3)))
        self._rendering = True

    def _shoot(self, *scene: Any) -> Any:
        assert self._camera
        return self._camera.shoot(*scene)

    def _stop_renderer(self) -> None:
        camera, self._camera, self._rendering = self._camera, None, False
        if camera:
            camera.close()

    def close(self) -> None:
        self._stop_renderer()
        # The thread may have been just about to start one.
        self._thread.submit(self._stop_renderer)
        self._thread.shutdown(wait=False)


def _scene(now: Glimpse, pose: Any, site: Site, ahead_m: float) -> tuple[Any, ...]:
    """The camera's pose, the vehicles' and the props' positions: the truth, as a lens sees it."""
    at, turn = pose.position, pose.orientation
    yaw, tilt = yaw_of((turn.w, turn.x, turn.y, turn.z)), TILT_RAD
    if site.terrain:
        ahead = np.array([at.x + ahead_m * math.cos(yaw), at.y + ahead_m * math.sin(yaw)])
        tilt = math.atan2(at.z - float(heights_at(ground_of(site), ahead)), ahead_m) - TILT_RAD
    eye = [at.x, at.y, at.z - BELOW_M, 0.0, tilt, yaw]
    vehicles = np.hstack([np.nan_to_num(now.positions()), np.zeros((now.vehicles, 3))])
    scenery = now.last("/scenery")
    return eye, vehicles, np.array(scenery.positions_m if scenery else ()).reshape(-1, 3)
