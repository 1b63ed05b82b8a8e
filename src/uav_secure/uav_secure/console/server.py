"""Serves the page, and one WebSocket to each browser that has a token."""

import asyncio
import contextlib
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from aiohttp import WSMsgType, web
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from uav_secure.console.access import Role, Tokens, is_loopback_name, is_own_origin
from uav_secure.console.ending import ending_of
from uav_secure.console.filming import Filming
from uav_secure.console.line import Answer
from uav_secure.console.picture import Bookmark, Picture, to_json
from uav_secure.console.setting import setting_of
from uav_secure.core.errors import suggestion
from uav_secure.missions.display import Json
from uav_secure.runs.summary import Summary

PAGE = Path(__file__).with_name("page")
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    # The report opens from a blob, which inherits this. It has inline styles and images, and no script.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
FRAME_S = 0.1
TOKEN_PATIENCE_S, PING_S, FAREWELL_S = 10.0, 60.0, 4.0
MOST_REQUEST_BYTES = 8192
# The page knows this code.
BAD_TOKEN = 4401
ACKNOWLEDGED = "seen"


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    number: int
    verb: Annotated[str, Field(max_length=40)]
    argument: Annotated[str, Field(max_length=2000)] = ""
    seen_s: float
    """When the flight was last heard, by the frame that the operator had before them."""
    given_s: float | None = None
    """When it was given, by the page's reckoning of the server's clock. None is `seen_s`."""


class Source(ABC):
    """A flight, live or recorded."""

    def __init__(self, folder: Path, picture: Picture, log: Path) -> None:
        self.folder, self.picture, self.filming = folder, picture, Filming(picture, log)
        self.run = {"run": str(folder), "policy": Path(Summary.load(folder).policy).stem}
        self.over = asyncio.Event()

    @abstractmethod
    def now_ns(self) -> int: ...

    @abstractmethod
    def setting(self, role: Role) -> Json:
        """What a page is told once, beside what every source tells."""

    @abstractmethod
    def status(self) -> Json:
        """What every frame carries, beside the picture."""

    @abstractmethod
    def has_ended(self) -> bool:
        """Whether the picture is the flight's last, and the run folder holds its outcome."""

    @abstractmethod
    async def obey(self, role: Role, request: Request) -> Answer: ...

    async def conclude(self) -> None:  # noqa: B027
        """Called once it is over, if any page is open. It may wait for the outcome."""

    def watch(self, camera: str) -> Answer:
        cameras = self.picture.display.cameras()
        if camera and camera not in cameras:
            remedy = suggestion(camera, cameras) if cameras else "this mission has none"
            return Answer(False, f"no camera is named '{camera}'; {remedy}")
        self.filming.choose(camera)
        return Answer(True)


class Viewer:
    """One browser. It gets a frame only once it has seen the last, so none pile up for it."""

    def __init__(self, source: Source, role: Role, line: web.WebSocketResponse) -> None:
        self._source, self._role, self._line = source, role, line
        self._bookmark, self._seen = Bookmark(), asyncio.Event()
        self._jpeg: bytes | None = None
        self._has_ending, self._gone = False, asyncio.Event()

    async def attend(self) -> None:
        source, role = self._source, self._role
        setting = setting_of(source.picture, role) | source.run | source.setting(role)
        await self._send({"setting": setting})
        async with asyncio.TaskGroup() as tasks:
            showing = tasks.create_task(self._show())
            async for message in self._line:
                if message.data == ACKNOWLEDGED:
                    self._seen.set()
                elif message.type == WSMsgType.TEXT:
                    tasks.create_task(self._answer(message.data))
            showing.cancel()
            self._gone.set()

    async def _show(self) -> None:
        while True:
            self._seen.clear()
            await self._send_frame()
            await asyncio.sleep(FRAME_S)
            await self._seen.wait()

    async def _send_frame(self) -> None:
        source = self._source
        frame = source.picture.frame(self._role, source.now_ns(), self._bookmark) | source.status()
        jpeg, frame["video"] = source.filming.jpeg, source.filming.status()
        ended = source.has_ended()
        await self._send({"frame": frame | {"sent_s": time.monotonic(), "ended": ended}})
        if ended and not self._has_ending:
            self._has_ending = True
            await self._send({"ending": ending_of(source.folder)})
        if jpeg and jpeg is not self._jpeg:
            self._jpeg = jpeg
            with contextlib.suppress(ConnectionError):
                await self._line.send_bytes(jpeg)

    async def _answer(self, text: str) -> None:
        try:
            request = Request.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            number, answer = None, Answer(False, " ".join([*map(str, first["loc"]), first["msg"]]))
        else:
            number, answer = request.number, await self._source.obey(self._role, request)
        await self._send({"reply": {"number": number, **answer._asdict()}})

    async def _send(self, message: Json) -> None:
        with contextlib.suppress(ConnectionError):
            await self._line.send_str(to_json(message))

    async def dismiss(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(FAREWELL_S):
                await self._send_frame()
                await self._send({"over": True})
                # The page hangs up. If we did, it could lose what it has not yet read.
                await self._gone.wait()


class Server:
    def __init__(self, source: Source, listener: socket.socket, tokens: Tokens) -> None:
        self._source, self._listener, self._tokens = source, listener, tokens
        self._on_loopback = is_loopback_name(listener.getsockname()[0])
        self._files = {file.name: file.read_bytes() for file in PAGE.iterdir()}
        self._viewers: set[Viewer] = set()

    async def serve(self, ready: Callable[[], None]) -> None:
        """Until the source is over."""
        source, app = self._source, web.Application(middlewares=[self._guard])
        app.router.add_get("/line", self._open_line)
        app.router.add_get("/{name:[a-z.]*}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        film = asyncio.create_task(source.filming.run(source.now_ns, lambda: bool(self._viewers)))
        try:
            ready()
            await source.over.wait()
            if self._viewers:
                film.cancel()
                await source.conclude()
        finally:
            film.cancel()
            await asyncio.gather(*(viewer.dismiss() for viewer in self._viewers))
            source.filming.close()
            await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if self._on_loopback and not is_loopback_name(request.url.host or ""):
            raise web.HTTPForbidden(text="Open the console by the link that was printed.")
        if not is_own_origin(request.headers.get("Origin"), request.host):
            raise web.HTTPForbidden(text="The console answers only its own page.")
        return await handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in self._files:
            raise web.HTTPNotFound
        kind = TYPES[Path(name).suffix]
        return web.Response(
            body=self._files[name], content_type=kind, charset="utf-8", headers=HEADERS
        )

    async def _open_line(self, request: web.Request) -> web.WebSocketResponse:
        line = web.WebSocketResponse(
            max_msg_size=MOST_REQUEST_BYTES, compress=False, heartbeat=PING_S
        )
        await line.prepare(request)
        role = None
        with contextlib.suppress(TimeoutError, TypeError):
            role = self._tokens.role_of(await line.receive_str(timeout=TOKEN_PATIENCE_S))
        if role is None:
            await line.close(code=BAD_TOKEN)
            return line
        viewer = Viewer(self._source, role, line)
        self._viewers.add(viewer)
        try:
            await viewer.attend()
        finally:
            self._viewers.discard(viewer)
        return line
