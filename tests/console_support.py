"""Starting a console as a user does, and talking to it as a page or in a real browser."""

import json
import queue
import re
import shutil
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


def fly(programs, scenario, *more, **environment):
    process = programs.start(
        *("uav-secure", "fly", scenario, "--console", "--vehicles", "kinematic"),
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
        self.setting, self.close_code, self.over = None, None, False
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

        def open_page(link):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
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
