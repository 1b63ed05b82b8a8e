"""Starting a console as a user does, and talking to it as a page or in a real browser."""

import contextlib
import json
import queue
import re
import select
import shutil
import socket
import threading
from dataclasses import dataclass

import pytest
from support import needs, wait_for

needs_console = needs("aiohttp")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_S = 240
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@dataclass
class Links:
    crew: str
    instructor: str

    @property
    def address(self):
        return self.crew.partition("#")[0]


def links_of(process):
    def printed():
        assert process.poll() is None, process.output()
        links = re.findall(r"console: +(http://\S+)\n", process.output())
        return links if len(links) == 2 else None

    return Links(*wait_for(printed, "the console's links", PATIENCE_S))


def fly(programs, scenario, *more, vehicles="kinematic", **environment):
    process = programs.start(
        *("uav-secure", "fly", scenario, "--console", "--vehicles", vehicles),
        *("--policy", "greedy", "--out", "run", *more),
        **environment,
    )
    return process, links_of(process)


class Client:
    """Speaks the page's protocol, and keeps all that it is sent."""

    def __init__(self, link, origin=None, acknowledging=True):
        import asyncio

        import aiohttp

        self.texts, self.frames, self.events, self.readings, self.pictures = [], [], [], [], []
        self.setting, self.close_code, self.ending, self.over = None, None, None, False
        self._replies, self._acknowledging = queue.Queue(), acknowledging
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run = lambda work: asyncio.run_coroutine_threadsafe(work, self._loop)
        address, _, token = link.partition("#")

        async def connect():
            self._session = aiohttp.ClientSession()
            try:
                self._line = await self._session.ws_connect(f"{address}line", origin=origin)
            except aiohttp.ClientError:
                await self._session.close()
                raise
            await self._line.send_str(token)

        self._run(connect()).result(PATIENCE_S)
        self._run(self._listen())

    async def _listen(self):
        async for message in self._line:
            if isinstance(message.data, bytes):
                self.pictures.append(message.data)
                continue
            self.texts.append(message.data)
            ((kind, body),) = json.loads(message.data).items()
            if kind == "frame":
                if body["afresh"]:
                    self.events, self.readings = [], []
                self.events += body["events"]
                self.readings += body["readings"]
                self.frames.append(body)
                if self._acknowledging and not self._line.closed:
                    await self._line.send_str("seen")
            elif kind == "reply":
                self._replies.put(body)
            else:
                setattr(self, kind, body)
            if self.over:
                await self._line.close()
        self.close_code = self._line.close_code
        await self._session.close()

    def until(self, condition, what):
        """The first frame from now on that meets the condition."""
        known = len(self.frames)

        def met():
            found = next(filter(condition, self.frames[known:]), None)
            assert found or self.close_code is None, f"the console closed before {what}"
            return found

        return wait_for(met, what, PATIENCE_S)

    def say(self, text):
        self._run(self._line.send_str(text)).result(PATIENCE_S)
        return self._replies.get(timeout=PATIENCE_S)

    def command(self, verb, argument="", age_s=0):
        seen_s = wait_for(lambda: self.frames, "a frame")[-1]["sent_s"] - age_s
        request = {"number": 1, "verb": verb, "argument": str(argument), "seen_s": seen_s}
        return self.say(json.dumps(request))

    def start(self):
        self.until(lambda f: {v["phase"] for v in f["vehicles"]} == {"grounded"}, "the checks")
        self.until(lambda f: f["time_s"] > 0.3, "the clock")
        reply = self.command("start", "\n".join(self.setting["checklist"]))
        assert reply["success"], reply

    def close(self):
        self._run(self._line.close()).result(PATIENCE_S)


class Relay:
    """A network between one page and the console. While it is stalled it keeps what it is sent."""

    def __init__(self, link):
        port = re.search(r":(\d+)/", link)[1]
        self._console, self._door = ("127.0.0.1", int(port)), socket.create_server(("127.0.0.1", 0))
        self.link = link.replace(f":{port}/", f":{self._door.getsockname()[1]}/")
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._admit, daemon=True).start()

    @contextlib.contextmanager
    def stalled(self):
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _admit(self):
        with self._door, contextlib.suppress(OSError):
            while select.select([self._door], [], [], PATIENCE_S)[0]:
                ends = self._door.accept()[0], socket.create_connection(self._console)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
            self._flowing.wait()
            sink.shutdown(socket.SHUT_WR)


def rewrite_recording(file, dropped=(), change=lambda topic, message: None):
    """Writes our own types' topics again, less the `dropped` fields and with what `change` does."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    from uav_secure.runs.recording import Recording, recorded_messages

    with file.open("rb") as stream:
        messages = list(recorded_messages(stream))
    file.unlink()
    recording, channels = Recording(file), {}
    old, new = get_typestore(Stores.EMPTY), get_typestore(Stores.EMPTY)
    for topic, time_ns, data in messages:
        if not topic.type_name.startswith("uav_secure_msgs"):
            continue
        if topic.name not in channels:
            definition = topic.definition
            for field in dropped:
                definition = re.sub(rf"(?m)^[^#\s]+ {field}\b.*$", "", definition)
            old.register(get_types_from_msg(topic.definition, topic.type_name))
            new.register(get_types_from_msg(definition, topic.type_name))
            channels[topic.name] = recording.add_topic(topic.name, topic.type_name, definition)
        message = old.deserialize_cdr(data, topic.type_name)
        change(topic.name, message)
        recording.write(
            channels[topic.name], time_ns, bytes(new.serialize_cdr(message, topic.type_name))
        )
    recording.close()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name, agreeing=False):
    button(page, name).click()
    if agreeing:
        page.locator("#agree").click()


def start(page):
    """Ticks the checklist and presses Start twice in a row, as people do."""
    from playwright.sync_api import expect

    expect(page.locator("#checks .passed")).to_have_count(3)
    for box in page.locator("#checklist input").all():
        expect(page.locator("#start")).to_be_disabled()
        box.check()
    page.locator("#start").dblclick()


def phase(page, name):
    return page.locator(f"[data-vehicle={name}] .phase")


@contextlib.contextmanager
def stalled_on(page, relay, script):
    """Runs a script just as the page's link stalls, before the page can have noticed."""
    # Its clock stands still meanwhile, so that a busy machine cannot spoil the moment.
    page.evaluate("() => { const now = performance.now(); performance.now = () => now; }")
    page.locator("#alarm").wait_for(state="hidden")
    with relay.stalled():
        page.evaluate(f"() => {{ {script}; delete performance.now; }}")
        yield


def phases(frame):
    return [vehicle["phase"] for vehicle in frame["vehicles"]]


def browser_pages():
    """Opens links in Chromium, and fails the test on any error or request to elsewhere."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=PATIENCE_S * 1000)
    problems = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)

        def open_page(link, width=1440, height=900):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.set_default_timeout(PATIENCE_S * 1000)
            home = link.partition("#")[0]
            page.on("pageerror", problems.append)
            page.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
            page.on("request", lambda r: home in r.url or problems.append(r.url))
            page.goto(link)
            return page

        yield open_page
        browser.close()
    assert not problems
