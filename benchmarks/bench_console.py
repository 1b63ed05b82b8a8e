"""The console in a real browser: how soon a hold acts, and what it and its video cost a flight."""

import contextlib
import os
import random
import re
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rclpy
from geometry_msgs.msg import TwistStamped
from measuring import Figure, scratch
from playwright.sync_api import expect, sync_playwright

from uav_secure.nodes.network import dds_environment, private_domain
from uav_secure_msgs.msg import VehicleStatus

HOLDS = 20
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# Every UE streams from the first slot, which is the most work that the mission can be.
BURNING = "fires=[{at: [1250, 1800]}, {at: [700, 800]}, {at: [1800, 800]}]"
COUNT_PICTURES = "() => { window.shown = 0; document.images.video.onload = () => shown++; }"
# The wall's time and the flight's, as the page's clock turns to its next second.
NEXT_SECOND = """() => new Promise((resolve) => new MutationObserver(([{target}]) => {
    const [minutes, seconds] = target.textContent.split(":").map(Number);
    resolve([Date.now() / 1000, 60 * minutes + seconds]);
}).observe(document.getElementById("clock"), {childList: true}))"""
# A click made in the page, so that none of the driver's time is counted.
CLICK_HOLD = "document.querySelector('#everyone .hold').click(), Date.now() / 1000"


@contextlib.contextmanager
def started(browser: Any, folder: Path, *arguments: str) -> Iterator[Any]:
    """The crew's page of a Gazebo flight that has been told to start."""
    command = ["uav-secure", "fly", *arguments, "--console", "--policy", "greedy", "--out", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as flight:
        try:
            link = next(
                m[1] for line in flight.stdout if (m := re.match(r"Crew.* (http\S+)", line))
            )
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(link)
            expect(page.locator("#checks .passed")).to_have_count(3)
            for box in page.locator("#checklist input").all():
                box.check()
            page.locator("#start").click()
            yield page
            page.close()
        finally:
            flight.send_signal(signal.SIGINT)
            flight.communicate()


def hold_delays_s(page: Any, domain: int, vehicle: str) -> list[float]:
    """From the click to the guard's first setpoint as a holding vehicle, heard in this process."""
    rclpy.init(domain_id=domain)
    node, held_at, setpoints_s = rclpy.create_node("stopwatch"), [], {}

    def tick_of(message: Any) -> tuple[int, int]:
        return message.header.stamp.sec, message.header.stamp.nanosec

    def on_status(message: Any) -> None:
        held_at.extend([tick_of(message)] * (message.phase == "hold"))

    def on_setpoint(message: Any) -> None:
        setpoints_s[tick_of(message)] = time.time()

    node.create_subscription(VehicleStatus, f"/{vehicle}/status", on_status, 100)
    node.create_subscription(TwistStamped, f"/{vehicle}/cmd_vel_safe", on_setpoint, 100)

    def listen(seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            rclpy.spin_once(node, timeout_sec=0.01)

    while not setpoints_s:
        listen(1.0)
    delays_s = []
    for _ in range(HOLDS):
        expect(page.locator("#everyone .hold")).to_be_enabled()
        listen(0.3 + 0.1 * random.random())  # At any point of the tick.
        held_at.clear()
        clicked_s = page.evaluate(CLICK_HOLD)
        while not (held_at and held_at[0] in setpoints_s):
            if time.time() > clicked_s + 30:
                raise RuntimeError("a hold was never obeyed")
            listen(0.01)
        delays_s.append(setpoints_s[held_at[0]] - clicked_s)
        page.locator("#everyone .resume").click()
        expect(page.locator(f"[data-vehicle={vehicle}] .phase")).not_to_have_text("hold")
    rclpy.shutdown()
    return delays_s


def hold_figure(name: str, delays_s: list[float]) -> Figure:
    measured = (
        f"median {1e3 * statistics.median(delays_s):.0f} ms, worst {1e3 * max(delays_s):.0f} ms"
    )
    return Figure(f"Hold, click to setpoint, {HOLDS} times: {name}", measured)


def pace_with_video(page: Any, watched_s: float) -> str:
    page.locator("#camera").select_option("ue0")
    expect(page.locator("#video")).to_be_visible()
    began_s, flown_from_s = page.evaluate(NEXT_SECOND)
    page.evaluate(COUNT_PICTURES)
    time.sleep(watched_s)
    ended_s, flown_to_s = page.evaluate(NEXT_SECOND)
    pace, pictures = (
        x / (ended_s - began_s) for x in (flown_to_s - flown_from_s, page.evaluate("shown"))
    )
    return f"{pace:.2f}× real time, {pictures:.1f} pictures/s shown"


def measure() -> Iterator[Figure]:
    os.environ.update(dds_environment(False, os.environ.get("RMW_IMPLEMENTATION")))
    expect.set_options(timeout=600_000)
    with scratch() as folder, private_domain() as domain, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        on_domain = "--domain", str(domain)
        with started(browser, folder / "secrecy", "dual_uav", *on_domain) as page:
            expect(page.locator("#stages .now")).to_have_text("On station")
            yield hold_figure("`dual_uav`", hold_delays_s(page, domain, "jammer"))

        wildfire = "wildfire", "--set", BURNING, *on_domain
        with started(browser, folder / "paced", *wildfire) as page:
            name = "`wildfire` with the console and one video"
            yield Figure(name, pace_with_video(page, 30))
            yield hold_figure("`wildfire` with video", hold_delays_s(page, domain, "ue11"))
        with started(browser, folder / "unpaced", *wildfire, "--speed", "max") as page:
            yield Figure("The same with `--speed max`", pace_with_video(page, 10))
        browser.close()
