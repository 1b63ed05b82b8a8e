"""A watch through the ROS graph: in Gazebo, on PX4, and on aircraft that may be real."""

import time
from pathlib import Path

import pytest
from console_support import fly, needs_console, press, start
from support import (
    SMALL_FIRE,
    needs,
    needs_gazebo,
    needs_ros,
    phases_of,
    set_options,
    summary_of,
    wait_for,
    wait_for_event,
)

from uav_secure import api
from uav_secure.missions import load_scenario, mission_of

pytestmark = needs_ros
# One camera at a small fire beside the pads, and a mast. A battery lasts about two minutes.
NEARBY = SMALL_FIRE | {
    "policy": "greedy",
    "slots": 36,
    "crew": 1,
    "ues": {"count": 2, "speed_mps": 8},
    "airframe.battery_wh": 7,
    "watch": {"mast": {"at": [320, 330]}, "battery_change_s": 5, "overlap_s": 5},
}
SORTIE = ["takeoff", "transit", "ready", "mission", "return", "land"]


@needs_gazebo
def test_gazebo_tells_the_same_story_as_the_simulator():
    settings = NEARBY | {"watch": {"battery_change_s": 5, "overlap_s": 5}, "bs.height_m": 10}
    simulated, flown = (
        run("wildfire", settings=settings).summary for run in (api.simulate, api.fly)
    )
    assert flown.status == "complete" and not flown.fence_breaches
    assert flown.mean_score == pytest.approx(simulated.mean_score, abs=0.1)
    for name in simulated.energy:
        theirs, ours = (
            [one for one in run.sorties if one.vehicle == name] for run in (simulated, flown)
        )
        assert [one.launch_s for one in ours] == pytest.approx(
            [one.launch_s for one in theirs], abs=10
        )
        assert flown.energy[name].battery_left == pytest.approx(
            min(one.charge for one in ours), abs=1e-3
        )
    assert [one.vehicle for one in flown.sorties].count("bs0") == 2


@needs_gazebo
@needs("mavsdk")
def test_px4_is_relieved_checked_again_and_relaunched(px4, programs):
    options = set_options(NEARBY | {"watch.open_ended": True})
    flight = programs.start(
        "uav-secure", "fly", "wildfire", "--vehicles=px4", *options, "--out=run"
    )
    assert flight.wait(900) == 0, flight.output()
    first = summary_of("run")["sorties"][0]["vehicle"]
    assert phases_of("run", first)[:9] == [*SORTIE, "swap", "standby", "takeoff"]
    told = [e["text"] for e in summary_of("run")["events"] if e["source"] == first]
    assert "return: it is relieved" in told
    assert any(
        "failsafes checked" in text for text in told[told.index("swap") : told.index("standby")]
    )


@needs("mavsdk")
def test_a_real_aircraft_waits_for_the_crew_and_never_relaunches_after_a_pilot(
    desk, programs, domain, operator
):
    from px4_desk import HOLD, LAND, ORIGIN

    # It flies alone, and its battery sends it home within seconds.
    settings = NEARBY | {"origin": ORIGIN.model_dump(), "slots": 200, "airframe.battery_wh": 2.4}
    settings |= {"ues.count": 1, "watch.battery_change_s": 0, "failsafes.return_step_m": 2}
    scenario = load_scenario("wildfire", settings, {"margins": "field"})
    aircraft = desk(mission_of(scenario).vehicles(scenario)[0].pad)
    options = f"--autopilot=ue0={aircraft.address}", "--domain", domain, "--out=run"
    flight = programs.start("uav-secure", "fly", "wildfire", *set_options(settings), *options)
    wait_for_event("run", "mission", "call /mission/start", flight)
    assert "not waiting for a battery" in operator.call("/watch/swapped", "ue0").message
    wait_for(lambda: operator.call("start").success, "the start to be accepted")
    wait_for_event("run", "mission", "stand clear", flight)
    time.sleep(scenario.slot_s + 1)
    assert phases_of("run", "ue0")[-1] == "swap" and not aircraft.armed
    assert not operator.call("/watch/swapped").success
    assert operator.call("/watch/swapped", "ue0").success
    wait_for(lambda: phases_of("run", "ue0").count("transit") == 2, "its second take-off")
    aircraft.pilot_selects(HOLD)
    wait_for_event("run", "ue0", "released", flight)
    aircraft.pilot_selects(LAND)
    flight.wait(120)
    assert phases_of("run", "ue0")[-2:] == ["released", "landed"] and not aircraft.armed
    assert sorted(file.name for file in Path("run/ulog/ue0").iterdir()) == [
        "flight-2.ulg",
        "flight.ulg",
    ]


@needs_console
def test_the_console_shows_spares_and_return_all_stands_them_down(programs, browse):
    from playwright.sync_api import expect

    settings = NEARBY | {"slots": 200, "ues.count": 3, "watch.battery_change_s": 600}
    process, links = fly(programs, "wildfire", *set_options(settings), "--speed", 15)
    page = browse(links.crew)
    start(page)
    expect(page.locator("#fleet-note")).to_have_text("1 on duty, 2 standing by")
    expect(page.locator("#fleet")).to_contain_text("its battery is being changed")
    press(page, "Return all", agreeing=True)
    assert process.wait(120) == 0, process.output()
    assert "the crew ended it" in summary_of("run")["reason"]
    assert [phases_of("run", f"ue{n}")[-1] for n in range(3)] == ["landed"] * 3
