"""The rules for the operator's orders, and the services that take them over ROS."""

from pathlib import Path

import numpy as np
import pytest
from support import events_of, needs_ros, recorded, summary_of, wait_for_event, wait_for_slots

from uav_secure.flight.orders import Order, OrderBook, refusal
from uav_secure.flight.phases import GUIDED, PARKED, Phase
from uav_secure.runs.slots import read_slots

ENDLESS = "--set", "slots=100000", "--set", "airframe.battery_wh=null"


def book_of(*phases, recalled=()):
    names = [f"ue{index}" for index in range(len(phases))]
    book = OrderBook(names)
    book.observe(phases, [name in recalled for name in names])
    return book


@pytest.mark.parametrize("phase", sorted(set(Phase) - {*GUIDED, *PARKED}))
def test_a_vehicle_that_we_do_not_fly_takes_no_order(phase):
    assert all(refusal(order, phase, Order.HOLD) for order in Order)


@pytest.mark.parametrize("order", list(Order))
def test_no_order_changes_an_ordered_land_even_before_the_guard_has_heard_of_it(order):
    book = book_of("mission")
    book.give(Order.LAND, [0], 1.0)
    assert bool(book.give(order, [0], 2.0).obeyed) == (order == Order.LAND)
    assert (book.orders, book.counts) == (["land"], [1])


def test_an_order_to_all_says_who_obeyed_and_why_the_rest_did_not():
    book = book_of("mission", "return", "return", "land", "crashed", recalled=("ue1", "ue2"))
    held = book.give(Order.HOLD, range(5), 1.0)
    assert held.obeyed == ["ue0", "ue3"] and book.orders == ["hold", "", "", "hold", ""]
    assert held.excuses == "ue1, ue2 (a failsafe is bringing it home); ue4 (it has crashed)"
    assert book.give(Order.RETURN, [3], 2.0).refused == {"ue3": "it is already landing"}
    assert book.give(Order.LAND, range(5), 3.0).obeyed == ["ue0", "ue1", "ue2", "ue3"]


@pytest.mark.parametrize("early", list(Order))
@pytest.mark.parametrize("late", [Order.HOLD, Order.RETURN, Order.LAND])
def test_an_order_that_was_overtaken_reaches_only_those_who_had_no_later_one(early, late):
    book = book_of("mission", "mission")
    book.give(Order.HOLD, [0, 1], 0.0)
    book.give(late, [0], 2.0)
    assert book.give(early, [0, 1], 1.0).refused == {"ue0": "it has had a later order"}
    assert book.orders == [late, early]


@pytest.mark.parametrize(("heard", "resumed_as"), [("mission", "return"), ("return", "resume")])
def test_a_return_survives_a_hold_that_replaced_it_before_the_guard_heard(heard, resumed_as):
    book = book_of("mission")
    book.give(Order.RETURN, [0], 1.0)
    book.observe([heard], [False])
    book.give(Order.HOLD, [0], 2.0)
    book.observe(["hold"], [False])
    book.give(Order.RESUME, [0], 3.0)
    assert book.orders == [resumed_as]


@needs_ros
def test_start_hold_resume_land_and_return(programs, domain, operator):
    options = "--vehicles", "kinematic", "--wait", "--speed", 30, "--domain", domain, "--out", "run"
    flight = programs.start("uav-secure", "fly", "dual_uav", *ENDLESS, *options)
    asked = wait_for_event("run", "mission", "call /mission/start", flight)
    assert "alice, jammer (it has not taken off)" in operator.call("hold").message
    assert not events_of("run", "alice")
    assert operator.call("start").success
    wait_for_slots("run")
    assert not operator.call("start").success and not operator.call("resume").success
    assert "did you mean 'alice'" in operator.call("hold", "alise").message

    assert operator.call("hold", "alice").message == "hold: alice"
    held = wait_for_event("run", "alice", "hold: the operator ordered it", flight)
    assert held["time_s"] - wait_for_event("run", "operator", "hold")["time_s"] < 0.11
    wait_for_slots("run", summary_of("run")["scored_slots"] + 10)
    assert operator.call("resume").obeyed == ["alice"]
    wait_for_slots("run", summary_of("run")["scored_slots"] + 30)
    assert operator.call("land", "jammer").success
    wait_for_event("run", "jammer", "landed", flight)
    returned = operator.call("return")
    assert returned.message == "return: alice; not jammer (it has landed)"
    assert (returned.refused, returned.reasons) == (["jammer"], ["it has landed"])

    assert flight.wait(120) == 0 and "the crew ended it" in summary_of("run")["reason"]
    phases = [text.partition(":")[0] for text in events_of("run", "alice")]
    assert phases[3:] == ["mission", "hold", "mission", "return", "land", "landed"]
    assert asked["time_s"] < wait_for_event("run", "alice", "takeoff")["time_s"]
    slot = int(held["time_s"] - summary_of("run")["mission_start_s"]) + 2
    assert np.isnan(read_slots(Path("run"))["alice_dbm"][slot : slot + 5]).all()
    assert not recorded("run", "/alice/tx_power")[round(10 * held["time_s"]) + 1].transmitting
    assert "land: jammer" in Path("run/report.html").read_text()
