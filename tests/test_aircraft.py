"""Flights with autopilots that the product did not start, and which may be real aircraft."""

import contextlib
import dataclasses
import itertools
import json
import math
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import shapely
from support import (
    needs_gazebo,
    needs_ros,
    phases_of,
    recorded,
    set_options,
    summary_of,
    wait_for,
    wait_for_event,
)

pytest.importorskip("mavsdk")
import mavsdk.logging
from px4_desk import FIELD, HOLD, LAND, OFFBOARD, ORIGIN, PADS, SET_MODE, free_port

from uav_secure import api
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.flight.limits import limits_for
from uav_secure.flight.phases import Control
from uav_secure.missions import load_scenario, mission_of
from uav_secure.rehearsal.conditions import in_the_field
from uav_secure.vehicles.px4 import checklist, fence, handover
from uav_secure.vehicles.px4.connection import Connection
from uav_secure.vehicles.px4.limits import Limits
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.pilot import Pilot
from uav_secure.vehicles.px4.sources import sources_of

# An aircraft with a pilot, and set to return as its maker's guide advises.
PILOTED = {"COM_RC_IN_MODE": 1, "COM_RC_OVERRIDE": 3, "COM_OBL_RC_ACT": 3}


@pytest.fixture
def fly(programs, domain):
    def start(alice, jammer, **settings):
        options = f"--autopilot=alice={alice},jammer={jammer}", "--domain", domain, "--out", "run"
        return programs.start(
            "uav-secure", "fly", "dual_uav", *set_options(FIELD | settings), *options
        )

    return start


def take_off(flight, operator):
    wait_for_event("run", "mission", "call /mission/start", flight)
    wait_for(lambda: operator.call("start").success, "the start to be accepted")
    wait_for_event("run", "mission", "running", flight)


@needs_ros
@needs_gazebo
def test_a_board_beside_an_aircraft_flies_only_once_the_operator_confirms(desk, fly, operator):
    board, aircraft = desk(PADS["alice"], board=True), desk(PADS["jammer"])
    flight = fly(board.address, aircraft.address, slots=3)
    wait_for_event("run", "mission", "call /mission/start", flight)
    time.sleep(1)
    for autopilot in (board, aircraft):
        assert autopilot.asked and not autopilot.changes() and not autopilot.armed
    take_off(flight, operator)
    assert flight.wait(300) == 0, flight.output()

    heights = []
    for name, autopilot in (("alice", board), ("jammer", aircraft)):
        assert phases_of("run", name)[-3:] == ["return", "land", "landed"] and not autopilot.armed
        assert Path(f"run/ulog/{name}/flight.ulg").read_bytes().startswith(b"ULog")
        sent = autopilot.changes()
        assert len({(m.x, m.y) for m in sent if m.get_type() == "MISSION_ITEM_INT"}) == 4
        heights.append(autopilot.written()["RTL_RETURN_ALT"])
    assert heights == [[8, 30], [10, 30]]  # Above the mission, and then as they were.
    assert max(m.pose.pose.position.z for m in recorded("run", "/truth/alice/odom")) > 4.5


@needs_ros
def test_a_second_ctrl_c_leaves_them_holding_and_a_pilot_is_never_overruled(desk, fly, operator):
    alice, jammer = (desk(pad, **PILOTED) for pad in PADS.values())
    flight = fly(alice.address, jammer.address)
    take_off(flight, operator)
    alice.pilot_pushes_the_stick()
    wait_for(lambda: alice.mode != OFFBOARD, "the sticks to override offboard mode")
    wait_for_event("run", "alice", "released: a pilot or PX4 chose posctl mode", flight)
    alice.pilot_selects(HOLD)
    sent = len(alice.changes())
    assert not operator.call("return", "alice").success
    os.killpg(flight.pid, signal.SIGINT)
    wait_for_event("run", "jammer", "return: the operator ordered it", flight)
    assert "Bringing home jammer. A second Ctrl-C" in flight.output()
    time.sleep(1)
    os.killpg(flight.pid, signal.SIGINT)
    assert flight.wait(60) == 130 and "PX4 has it in hold mode" in flight.output()
    assert jammer.armed and jammer.mode == HOLD and jammer.written()["COM_OBL_RC_ACT"] == [5]
    assert alice.mode == HOLD and len(alice.changes()) == sent
    for autopilot in (alice, jammer):
        modes = {m.param2 for m in autopilot.changes() if getattr(m, "command", 0) == SET_MODE}
        assert modes == {OFFBOARD[0]}
    assert not recorded("run", "/alice/tx_power")[-1].transmitting


@needs_ros
def test_px4_holds_one_whose_link_is_cut_and_one_that_loses_gps_comes_down(desk, fly, operator):
    alice, jammer = desk(PADS["alice"], **PILOTED), desk(PADS["jammer"])
    flight = fly(alice.address, jammer.address, **{"alice.height_m": 10})
    take_off(flight, operator)
    assert alice.mode == OFFBOARD
    alice.cut = True
    jammer.set_integer("SIM_GPS_USED", 0)
    wait_for_event("run", "alice", "released: the link to PX4 is lost, so PX4 holds it", flight)
    wait_for(lambda: alice.mode == HOLD, "PX4's own failsafe")
    sent, alice.cut = len(alice.changes()), False
    time.sleep(2)
    assert alice.mode != OFFBOARD and len(alice.changes()) == sent
    # The hold is due 0.1 s before the release, so one late tick passes over it.
    assert phases_of("run", "alice")[3:] in (
        ["mission", "hold", "released"],
        ["mission", "released"],
    )
    for phase in ("hold", "land"):
        wait_for_event("run", "jammer", f"{phase}: it has lost its position", flight)
    flight.terminate()
    flight.wait(60)


@needs_ros
def test_a_program_that_was_suspended_does_not_take_the_aircraft_back(desk, fly, operator):
    alice = desk(PADS["alice"])
    flight = fly(alice.address, "sih", **{"alice.height_m": 10})
    take_off(flight, operator)
    flight.send_signal(signal.SIGSTOP)
    wait_for(lambda: alice.mode == LAND, "PX4's own failsafe")
    time.sleep(1)
    sent = len(alice.changes())
    flight.send_signal(signal.SIGCONT)
    wait_for_event("run", "alice", "released", flight)
    time.sleep(1.5)
    assert alice.mode != OFFBOARD and len(alice.changes()) == sent
    flight.terminate()
    flight.wait(60)


def fenced(folder, **fences):
    site = load_scenario("dual_uav", FIELD).place.model_dump() | {"fences": fences}
    (folder / "site.json").write_text(json.dumps(site))
    return FIELD | {"site": str(folder)}


def square(x, y, side=10):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]


def circle(x, y, radius):
    """As a site stores a ground station's."""
    return np.round(
        shapely.Point(x, y).buffer(radius, quad_segs=8).exterior.coords[:-1], 2
    ).tolist()


def test_px4s_fence_lies_just_outside_the_sites(tmp_path):
    keep_in = [[(100, 100), (19000, 100), (19000, 400), (100, 400)]]
    keep_out = [square(300, 300, 40), square(10, 10)]
    scenario = load_scenario("dual_uav", fenced(tmp_path, keep_in=keep_in, keep_out=keep_out))
    width_m, depth_m = scenario.extent_m
    assert [(s.keep_in, shapely.Polygon(s.points).bounds) for s in fence.shapes(scenario)] == [
        (True, (-2, -2, width_m + 2, depth_m + 2)),
        (True, (98, 98, 19002, 402)),
        (False, (302, 302, 338, 338)),
    ]


def test_a_fence_that_px4_cannot_store_is_refused_before_anything_starts(tmp_path):
    settings = fenced(tmp_path, keep_out=[square(20 + 25 * n, 20) for n in range(16)])
    with pytest.raises(BadInput, match="need 68 corners and circles, and PX4 stores 64"):
        api.fly("dual_uav", settings=settings, autopilots=["sih"], out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(("name", "room"), [("dual_uav", True), ("wildfire", False)])
def test_px4_may_return_by_itself_only_where_its_levels_fit_above_the_mission(name, room):
    scenario = load_scenario(name)
    vehicles = mission_of(scenario).vehicles(scenario)
    levels_m = [handover.return_level_m(scenario, vehicles, i) for i in range(len(vehicles))]
    assert min(np.diff(levels_m)) >= 4 and levels_m[-1] < scenario.ceiling_m
    assert (max(v.start[2] for v in vehicles) + 4 <= levels_m[0]) == room
    assert handover.may_return(scenario, vehicles) == room


@needs_ros
def test_pads_that_are_not_level_are_refused(desk, fly):
    alice, jammer = desk(PADS["alice"], above_m=8), desk(PADS["jammer"])
    assert fly(alice.address, jammer.address).wait(120) == 1
    assert re.search(r"alice stands [6-9]\.\d m higher than jammer", summary_of("run")["reason"])
    assert not alice.changes() and not jammer.changes()


@needs_ros
def test_two_autopilots_with_one_system_id_are_refused(desk, fly):
    alice, jammer = (desk(pad, MAV_SYS_ID=7) for pad in PADS.values())
    flight = fly(alice.address, jammer.address)
    assert flight.wait(120) == 1 and "both have system id 7" in summary_of("run")["reason"]
    assert not alice.changes() and not jammer.changes()


@contextlib.contextmanager
def piloting(autopilot, settings=FIELD):
    """Alice's pilot, with no flight round it, and a function that ticks it until something holds."""
    scenario = load_scenario("dual_uav", settings)
    vehicles = mission_of(scenario).vehicles(scenario)
    source = sources_of([autopilot.address], ["alice"], ["alice"])["alice"]
    connection = Connection(
        source, scenario, vehicles[0], Path(), step_s=0.01, speed=1.0, watcher=None
    )
    pilot = Pilot(connection, scenario, vehicles, 0, Path(), 1.0)

    def ticked(condition):
        pilot.observe(time.monotonic())
        pilot.fly((0.0, 0.0, 1.0, 0.0), time.monotonic())
        pilot.check()
        return condition()

    try:
        yield pilot, lambda condition: wait_for(lambda: ticked(condition), "the pilot")
    finally:
        pilot.leave()
        pilot.join(10)
        connection.close()


def refusal_of(autopilot):
    """Why the checks fail, even with take-off cleared from the start."""
    with piloting(autopilot) as (pilot, tick_until), pytest.raises(RunFailure) as refusal:
        pilot.clear_for_takeoff()
        tick_until(lambda: pilot.control != Control.CHECKING)
    assert not autopilot.changes()
    return str(refusal.value)


def test_what_is_stored_is_replaced_and_its_limits_and_accuracy_are_read(desk, tmp_path):
    stored = {"RTL_TYPE": 3, "MPC_XY_VEL_MAX": 4, "MPC_ACC_HOR": 2, "MPC_JERK_AUTO": 1}
    alice = desk(PADS["alice"], **PILOTED, **stored, PEER_GPS_ERROR=0.9)
    wait_for(lambda: "HOME_POSITION" in alice.heard, "PX4 to start")
    alice.store_rally_point((300, 250))
    settings = fenced(tmp_path, keep_in=[circle(250, 250, 200)], keep_out=[circle(350, 250, 30)])
    with piloting(alice, settings | {"alice.speed_mps": 10}) as (pilot, tick_until):
        tick_until(lambda: pilot.control == Control.READY)
        told = " ".join(text for text, _ in pilot.notes)
        assert "RTL_TYPE from 3 to 0" in told and "remove its rally points at 47.40224" in told
        assert "MPC_XY_VEL_MAX holds it to 4 m/s" in told and "hears no transmitter" in told
        assert dataclasses.astuple(pilot.settings.limits) == pytest.approx(
            (4, 3, 1.5, 1 + 0.2 + 1, 2)
        )
        assert not alice.changes()

        pilot.clear_for_takeoff()
        tick_until(lambda: pilot.estimate.state[2] > 2)
        assert not pilot.link.plan("rally points")
        expected = {"RTL_TYPE": [0], "NAV_RCL_ACT": [1], "COM_LOW_BAT_ACT": [2]}
        assert {name: alice.written()[name] for name in expected} == expected
        items = {m.seq: m for m in alice.changes() if m.get_type() == "MISSION_ITEM_INT"}
        assert [(m.command, round(m.param1)) for m in items.values()] == [(5003, 202), (5004, 28)]
        assert pilot.estimate.errors_m == pytest.approx((0.9, 1.8), abs=0.05)
        above_home_m = alice.heard["GLOBAL_POSITION_INT"].relative_alt / 1000
        assert pilot.estimate.state[2] == pytest.approx(above_home_m, abs=0.4)

        alice.set_integer("SIM_GPS_USED", 0)
        tick_until(lambda: pilot.estimate.errors_m == (math.inf, math.inf))


OWNED = PILOTED | {"RTL_TYPE": 3, "RTL_RETURN_ALT": 47.5}


def stored_on(autopilot):
    """Its parameters that a flight changes, its fence and its rally points."""
    link = Link(autopilot.address, ORIGIN, None)
    try:
        wait_for(link.find_autopilot, "the autopilot")
        kinds = {"RTL_TYPE": int, "COM_OBL_RC_ACT": int, "RTL_RETURN_ALT": float}
        values = {name: link.parameter(name, kind) for name, kind in kinds.items()}
        return values | {name: link.plan(name) for name in ("fence", "rally points")}
    finally:
        link.close()


def owned_aircraft(desk):
    alice = desk(PADS["alice"], **OWNED)
    wait_for(lambda: "HOME_POSITION" in alice.heard, "PX4 to start")
    alice.store_rally_point((300, 250))
    link = Link(alice.address, ORIGIN, None)
    wait_for(link.find_autopilot, "the autopilot")
    link.upload_fence(
        [fence.Shape(True, tuple(square(0, 0, 900))), fence.Shape(False, ((9, 9),), 5)]
    )
    link.close()
    return alice, stored_on(alice)


def leave_in_the_air(alice):
    with piloting(alice) as (pilot, tick_until):
        pilot.clear_for_takeoff()
        tick_until(lambda: pilot.estimate.state and pilot.estimate.state[2] > 2)
    assert f"`uav-secure restore {alice.address}`" in pilot.notes[-1][0]


def land(alice):
    alice.pilot_selects(LAND)
    wait_for(lambda: not alice.armed, "the landing")


def test_restore_puts_back_what_a_flight_that_ended_in_the_air_had_changed(desk):
    alice, before = owned_aircraft(desk)
    assert len(before["fence"]) == 5 and len(before["rally points"]) == 1
    leave_in_the_air(alice)
    with pytest.raises(RunFailure, match="land and disarm it first"):
        api.restore(alice.address)
    assert all(value != before[name] for name, value in stored_on(alice).items())
    land(alice)
    alice.set_integer("RTL_TYPE", 1)
    outcome = api.restore(alice.address)
    assert [name for name, restored in outcome.items() if not restored] == ["RTL_TYPE"]
    assert stored_on(alice) == before | {"RTL_TYPE": 1}
    assert api.restore(alice.address) == {}


def test_the_next_flight_puts_back_what_the_last_one_could_not(desk):
    alice, before = owned_aircraft(desk)
    leave_in_the_air(alice)
    land(alice)
    alice.pilot_selects(HOLD)
    with piloting(alice) as (pilot, tick_until):
        pilot.clear_for_takeoff()
        tick_until(lambda: pilot.estimate.state and pilot.estimate.state[2] > 2)
        assert any("an earlier flight left its" in text for text, _ in pilot.notes)
        alice.pilot_selects(LAND)
        tick_until(lambda: not pilot.busy)
    assert stored_on(alice) == before and not list(Path("state").rglob("*.json"))


def test_an_aircraft_whose_pilot_could_not_take_over_is_refused(desk):
    deaf = PILOTED | {"COM_RC_OVERRIDE": 1, "MAN_OVERRIDE_SPD": -1}
    assert "so that a pilot's sticks override" in refusal_of(desk(PADS["alice"], **deaf))


def test_a_rehearsal_asks_no_more_of_an_aircraft_than_a_stock_px4_allows():
    stock, scenario = Limits(12, 3, 1.5), in_the_field(load_scenario("dual_uav"))
    assert limits_for(scenario, scenario.alice.envelope).descent_mps == 1.5
    assert not stock.shortfalls(scenario.alice.speed_mps, scenario)
    quick = in_the_field(load_scenario("dual_uav", {"airframe.descent_mps": 3}))
    assert stock.shortfalls(2, quick) == [
        "MPC_Z_VEL_MAX_DN holds it to 1.5 m/s, and the scenario has 3"
    ]


def test_a_missing_ground_station_is_named(desk, monkeypatch):
    monkeypatch.setattr(checklist, "ARMABLE_S", 6.0)
    assert "or set NAV_DLL_ACT to 0" in refusal_of(desk(PADS["alice"], NAV_DLL_ACT=2))


@pytest.mark.parametrize("px4", ["peer"], indirect=True)
def test_a_poor_fix_is_refused(desk, monkeypatch):
    monkeypatch.setattr(checklist, "ARMABLE_S", 3.0)
    refusal = refusal_of(desk(PADS["alice"], PEER_GPS_ERROR=2.4))
    assert "good to 2.4 m and its height to 4.8 m, and take-off needs 2 and 3 m" in refusal


@pytest.mark.parametrize("px4", ["peer"], indirect=True)
def test_a_board_with_too_little_room_for_the_fence_is_not_armed(desk, tmp_path):
    alice = desk(PADS["alice"], PEER_FENCE_ITEMS=16)
    settings = fenced(tmp_path, keep_out=[square(20 + 25 * n, 20) for n in range(4)])
    refused = pytest.raises(RunFailure, match="cannot store the fence's 20 corners")
    with piloting(alice, settings) as (pilot, tick_until), refused:
        pilot.clear_for_takeoff()
        tick_until(lambda: alice.armed)


def test_unsafe_failsafe_parameters_are_refused_and_left_alone(desk):
    refusal = refusal_of(desk(PADS["alice"], COM_OBL_RC_ACT=0, GF_ACTION=1))
    assert "COM_OBL_RC_ACT is 0; set it to 5" in refusal and "GF_ACTION is 1" in refusal


def test_an_aircraft_far_from_its_pad_is_refused(desk):
    assert "40 m from its pad at (250, 250)" in refusal_of(desk((250, 290)))


def test_the_checks_outlast_a_spell_with_no_answers(desk, monkeypatch):
    autopilot, ask, tries = desk((270, 250)), Link.ask_for_estimates, itertools.count()

    def unheard_at_first(link):
        autopilot.cut = next(tries) == 0
        ask(link)

    monkeypatch.setattr(Link, "ask_for_estimates", unheard_at_first)
    assert "20 m from its pad" in refusal_of(autopilot) and next(tries) > 1


def test_a_refusal_to_arm_quotes_px4(desk, monkeypatch):
    monkeypatch.setattr(checklist, "ARMABLE_S", 8.0)
    assert '"Preflight Fail: Vehicle is in safety configuration"' in refusal_of(
        desk(PADS["alice"], COM_ARMABLE=0)
    )


@pytest.mark.parametrize(
    ("other_id", "words"), [(7, "two autopilots answer here"), (8, "share this address")]
)
def test_two_autopilots_at_one_address_are_refused(desk, other_id, words):
    port = free_port()
    other = desk((252, 250), port=port, MAV_SYS_ID=other_id)
    wait_for(lambda: other.mode, "the first to start")
    time.sleep(0.5)
    alice = desk(PADS["alice"], port=port, MAV_SYS_ID=7)
    wait_for(lambda: alice.mode, "the second to start")
    assert words in refusal_of(alice)


def test_a_further_link_leaves_the_log_callback_that_others_may_be_running():
    callback = mavsdk.logging._log_callback_ref
    Link(f"udpin://127.0.0.1:{free_port()}", ORIGIN, None).close()
    assert callback is not None and mavsdk.logging._log_callback_ref is callback
