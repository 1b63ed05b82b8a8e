"""Flights with autopilots that the product did not start, and which may be real aircraft."""

import itertools
import json
import os
import signal
import time
from pathlib import Path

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
from px4_desk import FIELD, HOLD, OFFBOARD, ORIGIN, PADS, RETURN, free_port

from uav_secure.errors import RunFailure
from uav_secure.flight.phases import Control
from uav_secure.missions import load_scenario, mission_of
from uav_secure.vehicles.px4 import fence
from uav_secure.vehicles.px4 import pilot as pilot_module
from uav_secure.vehicles.px4.connection import Connection
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.sources import sources_of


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
        heights += {m.param_value for m in sent if getattr(m, "param_id", "") == "RTL_RETURN_ALT"}
    assert heights == [4, 6]
    assert max(m.pose.pose.position.z for m in recorded("run", "/truth/alice/odom")) > 4.5


@needs_ros
def test_ctrl_c_hands_over_to_return_but_never_overrules_a_pilot(desk, fly, operator):
    alice, jammer = desk(PADS["alice"]), desk(PADS["jammer"])
    flight = fly(alice.address, jammer.address)
    take_off(flight, operator)
    alice.pilot_selects(HOLD)
    wait_for_event("run", "alice", "released: a pilot or PX4 chose hold mode", flight)
    sent = len(alice.changes())
    assert not operator.call("return", "alice").success
    os.killpg(flight.pid, signal.SIGINT)
    assert flight.wait(60) == 130
    assert (
        wait_for_event("run", "jammer", "PX4 acknowledged Return")
        and "acknowledged Return" in flight.output()
    )
    wait_for(lambda: jammer.mode == RETURN, "Return")
    assert alice.mode == HOLD and len(alice.changes()) == sent
    assert not recorded("run", "/alice/tx_power")[-1].transmitting


@needs_ros
def test_after_a_cut_link_px4_returns_and_is_left_to_it(desk, fly, operator):
    alice = desk(PADS["alice"])
    flight = fly(alice.address, "sih", **{"alice.height_m": 10})
    take_off(flight, operator)
    assert alice.mode == OFFBOARD
    alice.cut = True
    wait_for_event("run", "alice", "released: the link to PX4 is lost", flight)
    wait_for(lambda: alice.mode == RETURN, "PX4's own failsafe")
    sent, alice.cut = len(alice.changes()), False
    time.sleep(2)
    assert alice.mode != OFFBOARD and len(alice.changes()) == sent
    # The hold is due 0.1 s before the release, so one late tick passes over it.
    assert phases_of("run", "alice")[3:] in (
        ["mission", "hold", "released"],
        ["mission", "released"],
    )
    flight.terminate()
    flight.wait(60)


@needs_ros
def test_a_program_that_was_suspended_does_not_take_the_aircraft_back(desk, fly, operator):
    alice = desk(PADS["alice"])
    flight = fly(alice.address, "sih", **{"alice.height_m": 10})
    take_off(flight, operator)
    flight.send_signal(signal.SIGSTOP)
    wait_for(lambda: alice.mode == RETURN, "PX4's own failsafe")
    time.sleep(1)
    flight.send_signal(signal.SIGCONT)
    wait_for_event("run", "alice", "released", flight)
    time.sleep(1.5)
    assert alice.mode != OFFBOARD
    flight.terminate()
    flight.wait(60)


def test_px4s_fence_lies_just_outside_the_sites(tmp_path):
    site = load_scenario("dual_uav", FIELD).place.model_dump()
    square = [(300, 300), (340, 300), (340, 340), (300, 340)]
    site["fences"] = {
        "keep_in": [[(100, 100), (19000, 100), (19000, 400), (100, 400)]],
        "keep_out": [square],
    }
    (tmp_path / "site.json").write_text(json.dumps(site))
    scenario = load_scenario("dual_uav", FIELD | {"site": str(tmp_path)})
    inside, (avoided,) = fence.polygons(scenario, PADS["alice"])
    assert shapely.Polygon(inside).bounds == (98, 98, scenario.extent_m[0] + 2, 402)
    assert shapely.Polygon(avoided).bounds == (302, 302, 338, 338)


@needs_ros
def test_two_autopilots_with_one_system_id_are_refused(desk, fly):
    alice, jammer = (desk(pad, MAV_SYS_ID=7) for pad in PADS.values())
    flight = fly(alice.address, jammer.address)
    assert flight.wait(120) == 1 and "both have system id 7" in summary_of("run")["reason"]
    assert not alice.changes() and not jammer.changes()


def refusal_of(autopilot):
    """Why the checks fail, even with take-off cleared from the start."""
    scenario = load_scenario("dual_uav", FIELD)
    vehicle = mission_of(scenario).vehicles(scenario)[0]
    source = sources_of([autopilot.address], ["alice"], ["alice"])["alice"]
    connection = Connection(source, scenario, vehicle, Path(), step_s=0.01, speed=1.0, watcher=None)
    pilot = pilot_module.Pilot(connection, scenario, vehicle, 0, Path(), 1.0)
    try:
        pilot.clear_for_takeoff()
        wait_for(
            lambda: pilot.observe(0) or not pilot.busy or pilot.control != Control.CHECKING,
            "the checks",
        )
        with pytest.raises(RunFailure) as refusal:
            pilot.check()
    finally:
        pilot.leave()
        pilot.join(10)
        connection.close()
    assert not autopilot.changes()
    return str(refusal.value)


def test_unsafe_failsafe_parameters_are_refused_and_left_alone(desk):
    refusal = refusal_of(desk(PADS["alice"], COM_OBL_RC_ACT=0, GF_ACTION=1))
    assert "COM_OBL_RC_ACT is 0; set it to 3" in refusal and "GF_ACTION is 1" in refusal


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
    monkeypatch.setattr(pilot_module, "ARMABLE_S", 8.0)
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
