"""The console in front of PX4: orders, lost links and the report, in Chromium."""

import re
import signal

import numpy as np
import pytest
from console_support import (
    PATIENCE_S,
    Relay,
    button,
    fly,
    needs_console,
    phase,
    press,
    stalled_on,
    start,
)
from support import events_of, needs_gazebo, needs_ros, phases_of, recorded, set_options, summary_of

pytestmark = [needs_console, needs_ros, needs_gazebo]
expect = pytest.importorskip("playwright.sync_api").expect
FIELD = {"site": "flat", "alice.height_m": 12, "jammer.height_m": 14, "slots": 100_000}
FIELD |= {"airframe.battery_wh": None, "requirements.secrecy": {"at_least": 99}}
HOLD_ALL = "document.querySelector('#everyone .hold').click()"


def test_orders_hold_across_lost_links_and_the_flight_ends_with_its_report(px4, programs, browse):
    process, links = fly(programs, "dual_uav", *set_options(FIELD), "--speed", 5, vehicles="px4")
    relay = Relay(links.crew)
    far, near = browse(relay.link), browse(links.crew)
    start(near)
    expect(near.locator("#fleet .phase")).to_have_text(["mission", "mission"])

    process.send_signal(signal.SIGSTOP)
    try:
        expect(near.locator("#alarm")).to_contain_text(re.compile(r"NO DATA.* ([6-9]|\d\d+) s"))
        press(near, "Return all", agreeing=True)
        expect(near.locator("#toast.refused")).to_contain_text("out of date")
    finally:
        process.send_signal(signal.SIGCONT)
    expect(near.locator("#alarm")).to_be_hidden()
    expect(near.locator("#fleet .phase")).to_have_text(["mission", "mission"])

    # The hold is given first and arrives last.
    with stalled_on(far, relay, HOLD_ALL):
        expect(far.locator("#alarm")).to_contain_text("LINK LOST")
        expect(button(far, "Hold all")).to_be_disabled()
        press(near, "Land alice", agreeing=True)
        expect(near.locator("#log")).to_contain_text("land: alice")
    expect(far.locator("#log")).to_contain_text("did not hold: alice (it has had a later order)")
    expect(phase(far, "jammer")).to_have_text("hold")
    press(far, "Return all", agreeing=True)
    expect(far.locator("#toast.partly")).to_contain_text("return: jammer; not alice")

    process.wait(PATIENCE_S)
    summary = summary_of("run")
    for page in (far, near):
        expect(page.locator("#outcome")).to_contain_text(summary["status"])
        expect(page.locator("#outcome")).to_contain_text(summary["reason"])
        expect(page.locator("#ending.bad .missed").first).to_contain_text("99")
    with far.expect_popup() as opened:
        far.get_by_role("link", name="Open the report").click()
    report = opened.value
    expect(report.locator("body")).to_contain_text("land: alice")
    expect(report.locator("body")).to_have_css("max-width", "1000px")
    report.wait_for_function("() => document.images[0].naturalWidth > 0")

    orders = [
        text for text in events_of("run", "operator") if not text.startswith(("did not", "refused"))
    ]
    assert orders[1:] == ["start", "land: alice", "hold: jammer", "return: jammer"]
    assert phases_of("run", "alice")[-3:] == ["mission", "land", "landed"]
    assert phases_of("run", "jammer")[-4:] == ["hold", "return", "land", "landed"]
    landing_s = next(e["time_s"] for e in summary["events"] if e["text"] == "land: alice")
    track = recorded("run", "/truth/alice/odom")[round(10 * landing_s) :]
    heights_m = np.array([message.pose.pose.position.z for message in track])
    assert (heights_m - np.minimum.accumulate(heights_m)).max() < 1 and heights_m[-1] < 0.5
    for name in ("alice", "jammer"):
        assert recorded("run", f"/{name}/autopilot")[-1].control == "disarmed"
