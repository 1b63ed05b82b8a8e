"""A wildfire drill on a tablet and a phone: faults, a recall of 13 vehicles, and its replay."""

import itertools
import re

import pytest
from console_support import PATIENCE_S, Client, button, fly, links_of, needs_console, press, start
from support import events_of, needs_ros, set_options

pytestmark = [needs_console, needs_ros]
expect = pytest.importorskip("playwright.sync_api").expect
DRILL = {"slots": 2000, "slot_s": 1, "fires": [{"at": [1250, 1700], "slots": 2000}]}
DRILL |= {"faults": [{"gps": {"error_m": 0.1}, "name": name} for name in "abcde"]}
FINGER_PX = 44
# Whether a finger at the button's middle would touch it.
IN_REACH = """(button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) === button;
}"""
# What is written on the map in its next drawing, with the box of each.
WRITING = """() => new Promise((resolve) => {
    const pen = document.getElementById("map").getContext("2d"), written = [];
    pen.strokeText = (text, x, y) => written.push([text, x, y - 6, x + pen.measureText(text).width, y + 6]);
    document.getElementById("fit-mission").click();
    delete pen.strokeText;
    resolve(written);
})"""


def overlap(one, other):
    return all(one[axis] < other[axis + 2] and other[axis] < one[axis + 2] for axis in (0, 1))


def assert_orders_in_reach(page, vehicle):
    for scroll_px in (0, 10_000):
        page.evaluate(f"scrollTo(0, {scroll_px})")
        for order, whom in itertools.product(
            ("Hold", "Resume", "Return", "Land"), ("all", vehicle)
        ):
            one = button(page, f"{order} {whom}")
            box = one.bounding_box()
            assert one.evaluate(IN_REACH) and min(box["width"], box["height"]) >= FINGER_PX
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_faults_wait_end_and_are_withdrawn_and_a_recall_cannot_be_held(programs, browse):
    process, links = fly(programs, "wildfire", *set_options(DRILL), "--speed", 12)
    page, crew = browse(links.instructor, 1024, 768), Client(links.crew)
    chips = page.locator("#conditions span")
    start(page)
    expect(chips).to_have_text(list("abcde"))
    page.locator("[data-vehicle=ue0] .name").click()
    assert_orders_in_reach(page, "ue0")

    instructor = Client(links.instructor)
    for _ in range(2):
        assert instructor.command("inject", "{fire: {at: [600, 700]}}")["success"]
    expect(chips).to_have_text([*"abcde", "fire 1", "fire at (600, 700) 2 waits"])
    expect(page.locator("#fault-list")).to_contain_text("waits: it is too near fire 1")
    button(page, "Withdraw fire at (600, 700)").dblclick()
    expect(chips).to_have_text([*"abcde", "fire 2"])
    labels = [mark["label"] for mark in crew.until(lambda f: True, "a frame")["marks"]]
    assert [label[:6] for label in labels if label] == ["fire 0", "fire 2"]
    for name, cause in (("fire at (600, 700)", "withdrawn already"), ("wnd", "no fault is named")):
        assert cause in instructor.command("withdraw", name)["text"]

    # Two of these winds would be over the limit.
    page.locator("#fault-kind").select_option("wind")
    page.get_by_label("Gusts, m/s").fill("0")
    button(page, "Inject").dblclick()
    expect(chips.last).to_have_text("8 m/s from 270°")
    button(page, "Withdraw wind").focus()
    page.keyboard.down("Enter")
    expect(chips).to_have_text([*"abcde", "fire 2"])
    button(page, "Inject").focus()
    page.keyboard.down("Enter")  # The key is still held, so this is its repeat.
    page.keyboard.up("Enter")

    assert instructor.command("inject", "{failure: {vehicle: ue0}}")["success"]
    expect(button(page, "Hold ue0")).to_be_disabled()
    press(page, "Hold all")
    expect(page.locator("#toast.partly")).to_contain_text("; not ue0 (")
    assert instructor.command("inject", "{name: gale, wind: {speed_mps: 14}}")["success"]
    expect(page.locator("#log")).to_contain_text(re.compile(r"ue\d+–ue\d+return: the wind"))
    press(page, "Hold all")
    expect(page.locator("#toast.refused")).to_contain_text("(a failsafe is bringing it home)")

    page.set_viewport_size({"width": 390, "height": 844})
    assert_orders_in_reach(page, "ue0")
    process.terminate()
    process.wait(PATIENCE_S)
    expect(page.locator("#ending")).to_be_visible()
    assert_orders_in_reach(page, "ue0")
    faults = events_of("run", "faults")
    assert [text for text in faults if text.startswith("wind")] == [
        *("wind is injected", "wind begins", "wind is withdrawn", "wind ends")
    ]
    assert sum(text.endswith("is withdrawn") for text in faults) == 2

    process = programs.start("uav-secure", "replay", "run")
    page = browse(links_of(process).instructor, 390, 844)
    page.locator("#moments [title*='c begins']").click()
    expect(page.locator("#crowd button", has_text=re.compile(" [a-e] begins"))).to_have_count(5)
    page.locator("#crowd").get_by_text("c begins").click()
    expect(page.locator("#conditions")).to_contain_text("abcde")
    assert all(mark.evaluate(IN_REACH) for mark in page.locator("#moments button").all())
    page.locator("#seek").fill("1")
    expect(page.locator("#clock")).to_have_text("0:01")
    written = page.evaluate(WRITING)
    assert any("ue0–ue" in text for text, *_ in written)
    assert not any(overlap(a[1:], b[1:]) for a, b in itertools.combinations(written, 2))
    process.terminate()
    process.wait(PATIENCE_S)
