"""The console's page, in Chromium."""

import json
import signal

import pytest
from console_support import (
    PATIENCE_S,
    Client,
    Relay,
    button,
    fly,
    links_of,
    needs_console,
    phase,
    press,
    rewrite_recording,
    stalled_on,
    start,
)
from support import ROOT, SMALL_FIRE, events_of, needs_gazebo, needs_ros, recorded, set_options

pytestmark = [needs_console, needs_ros]
expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
ONE_FIRE = (
    *("--set", "max_fires=1", "--set", "ues.count=2", "--set", "slots=2000", "--set", "slot_s=1"),
    *("--set", "fires=[{at: [1250, 1700], slots: 2000}]"),
)


def test_a_crew_flies_a_mission_and_then_replays_it(programs, browse, tmp_path):
    site = json.loads((ROOT / "worlds/flat/site.json").read_text())
    (tmp_path / "site").mkdir()
    (tmp_path / "site/site.json").write_text(json.dumps(site | {"name": MARKUP, "credit": MARKUP}))
    process, links = fly(programs, "dual_uav", "--set", "site=./site", "--speed", "3")
    page = browse(links.crew)
    expect(page.locator("#credit")).to_have_text(MARKUP)
    expect(page.locator("#subtitle")).to_contain_text(MARKUP)
    expect(page.locator("#faults-panel")).to_be_hidden()
    start(page)
    expect(page.locator("#plots h2").first).to_contain_text("mean")

    button(page, "Hold alice").dblclick()
    expect(phase(page, "alice")).to_have_text("hold")
    expect(phase(page, "jammer")).to_have_text("mission")
    expect(button(page, "Hold alice")).to_be_focused()
    press(page, "Resume all")
    expect(phase(page, "alice")).to_have_text("mission")
    press(page, "Land all")
    press(page, "Cancel")
    press(page, "Return jammer", agreeing=True)
    expect(page.locator("#log")).to_contain_text("return: jammer")
    expect(button(page, "Return jammer")).to_be_focused()

    (server,) = programs.running("console.live")
    for stalled, alarm in ((server, "LINK LOST"), (process, "NO DATA")):
        stalled.send_signal(signal.SIGSTOP)
        try:
            expect(page.locator("#alarm")).to_contain_text(alarm)
            if stalled is server:
                expect(page.get_by_role("button", name="Hold all")).to_be_disabled()
        finally:
            stalled.send_signal(signal.SIGCONT)
        expect(page.locator("#alarm")).to_be_hidden()

    press(page, "Land alice", agreeing=True)
    expect(page.locator("#alarm")).to_contain_text("The flight is over")
    process.wait(PATIENCE_S)
    orders = ["start", "hold: alice", "resume: alice"]
    orders += ["did not resume: jammer (the operator is not holding it)"]
    orders += ["return: jammer", "land: alice"]
    assert events_of("run", "operator")[1:] == orders

    def crash_on_landing(topic, status):
        if topic == "/alice/status" and status.phase == "landed":
            status.phase, status.reason = "crashed", "it hit the ground"

    rewrite_recording(tmp_path / "run/flight.mcap", change=crash_on_landing)
    process = programs.start("uav-secure", "replay", "run")
    links = links_of(process)
    page = browse(links.instructor)
    expect(phase(page, "alice")).to_have_text("grounded")  # No command goes before the first frame.
    page.locator("#moments [title*='alice: hold']").click()
    page.locator("#crowd").get_by_text("alice: hold").click()
    expect(phase(page, "alice")).to_have_text("hold")
    expect(page.get_by_role("button", name="Hold all")).to_be_hidden()
    page.locator("#seek").fill("0")
    expect(page.locator("#log")).not_to_contain_text("hold")
    expect(page.locator("#ending")).to_be_hidden()
    expect(page.locator("#crashes")).to_be_hidden()
    page.locator("#speed").select_option("20")
    press(page, "Play")
    expect(page.locator("#stages .now")).to_have_text("Finished")
    expect(page.locator("#crashes")).to_have_text("CRASHED: alice (it hit the ground)")
    expect(page.locator("#crashes")).to_be_visible()
    expect(button(page, "Play")).to_be_visible()
    expect(page.get_by_role("link", name="Open the report")).to_be_visible()
    page.goto(f"{links.address}#mistyped")
    expect(page.locator("#alarm")).to_contain_text("no valid token")
    process.terminate()
    process.wait(PATIENCE_S)


@needs_gazebo
def test_the_chosen_camera_shows_its_fire(programs, browse):
    process, links = fly(programs, "wildfire", *ONE_FIRE, "--speed", "15")
    relay = Relay(links.crew)
    page = browse(relay.link)
    page.locator("#camera").select_option("ue1")
    expect(page.locator("#no-video")).to_have_text("ue1 is not streaming.")
    start(page)
    expect(page.locator("#video-facts")).to_contain_text("kb/s link")
    expect(page.locator("#video-label")).to_contain_text("360p at 5 frames/s")
    flames = """() => {
        const pen = new OffscreenCanvas(64, 36).getContext("2d"), video = document.images.video;
        if (!video.naturalWidth || video.hidden) return false;
        pen.drawImage(video, 0, 0, 64, 36);
        const rgb = pen.getImageData(0, 0, 64, 36).data;
        return rgb.filter((red, i) => i % 4 === 0 && red > 200 && rgb[i + 2] < 110).length > 100;
    }"""
    page.wait_for_function(flames, polling=300)

    choose = "camera.value = 'ue0'; camera.dispatchEvent(new Event('change'))"
    with stalled_on(page, relay, choose):
        expect(page.locator("#alarm")).to_contain_text("LINK LOST")
        expect(page.locator("#camera")).to_have_value("ue1")
        expect(page.locator("#shown-camera")).to_have_text("ue1")
    expect(page.locator("#alarm")).to_be_hidden()
    page.locator("#camera").select_option("ue0")
    expect(page.locator("#shown-camera")).to_have_text("ue0")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    expect(page.locator("#alarm")).to_contain_text("The flight was stopped")
    expect(page.locator("#outcome")).to_contain_text("interrupted: stopped by the user")
    assert "watch: ue1" in events_of("run", "operator")


@needs_gazebo
def test_without_a_renderer_the_mission_flies_and_the_page_says_why(programs, browse):
    no_opengl = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json", "DISPLAY": ""}
    options = set_options(
        SMALL_FIRE | {"bs.height_m": 15, "ues.count": 2, "slots": 2000, "slot_s": 1}
    )
    process, links = fly(programs, "wildfire", *options, "--speed", "15", **no_opengl)
    page = browse(links.crew)
    page.locator("#camera").select_option("ue0")
    expect(page.locator("#no-video")).to_contain_text("There is no renderer")
    start(page)
    expect(page.locator("#plots h2").first).to_contain_text("mean")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    assert recorded("run", "/channel/qoe")


def test_the_instructor_drops_an_eve_of_whom_the_crew_is_told_nothing(programs, browse):
    process, links = fly(programs, "dual_uav", "--speed", "3")
    page, crew, instructor = browse(links.instructor), Client(links.crew), Client(links.instructor)
    start(page)
    page.locator("#fault-kind").select_option("gps")
    page.get_by_label("Error, m").fill("-1")
    press(page, "Inject")
    expect(page.locator("#toast.refused")).to_contain_text("error_m")
    page.get_by_label("Error, m").fill("0.5")
    expect(page.locator("#stages .now")).to_have_text("On station")
    press(page, "Inject")
    expect(page.locator("#conditions")).to_contain_text("gps")

    page.locator("#fault-kind").select_option("eve")
    press(page, "Site")
    press(page, "Place on the map")
    # The site's middle is the map's, and Bob is 30 m east of it.
    page.locator("#map").click()

    def people(frame):
        return [mark["at"][0] for mark in frame["marks"] if mark["shape"] == "person"]

    dropped = instructor.until(lambda f: len(people(f)) == 6, "the new Eve")
    assert people(dropped)[-1] == pytest.approx([250, 250], abs=1.5)
    unaware = crew.until(lambda f: f["slot"] > dropped["slot"] + 5, "some slots")

    def names(frame):
        return [m["label"].partition(":")[0] for m in frame["marks"] if m["shape"] == "person"]

    assert instructor.command("inject", "{eve: {at: [200, 200], detected: true}}")["success"]
    known = ["bob", "eve0", "eve1", "eve2", "eve3"]
    assert names(crew.until(lambda f: len(people(f)) == 6, "the report")) == [*known, "eve A"]
    assert names(instructor.until(lambda f: True, "a frame")) == [*known, "eve4", "eve A"]
    expect(page.locator("#conditions span")).to_have_text(["gps", "eve4", "eve A"])
    press(page, "Withdraw eve at (200, 200)")
    expect(page.locator("#conditions span")).to_have_text(["gps", "eve4"])
    crew.until(lambda f: names(f) == known, "her to leave")
    told = list(crew.texts)
    process.send_signal(signal.SIGINT)
    process.wait(PATIENCE_S)

    estimates, truth = (recorded("run", topic) for topic in ("/traffic", "/truth/traffic"))
    assert abs(estimates[-1].positions_m - truth[len(estimates) - 1].positions_m).max() > 0.02
    for client, traffic in ((crew, estimates), (instructor, truth)):
        frame = next(f for f in client.frames if f["slot"] > dropped["slot"] + 2)
        tick = round(frame["time_s"] * 10)
        shown = [axis for vehicle in frame["vehicles"] for axis in vehicle["at"]]
        candidates = [pytest.approx(m.positions_m, abs=0.006) for m in traffic[tick - 1 : tick + 1]]
        assert shown in candidates
    assert {
        len(people(frame)) for frame in crew.frames if 0 < frame["slot"] <= unaware["slot"]
    } == {5}
    assert not any(word in text for text in told for word in ('"faults"', "gps", "wind_mps"))
    believed, true = (dict(c.readings)[unaware["slot"] - 2] for c in (crew, instructor))
    assert believed["secrecy"] == true["believed"] > true["secrecy"] + 0.1
