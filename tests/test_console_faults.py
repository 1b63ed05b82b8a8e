"""What becomes of a fault that is withdrawn, has no room or has no end."""

import numpy as np
import pytest

from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import FADE_S, Schedule
from uav_secure.missions import load_scenario
from uav_secure.missions.wildfire.world.arrivals import FireSource


def drawn_from(name, fault):
    scenario = load_scenario(name, [f"faults=[{fault}]"])
    return Schedule(scenario, Draws.of(0, 0)).faults[0]


def test_a_withdrawn_fault_ends_and_one_that_is_still_due_never_begins():
    acting, due = (drawn_from("dual_uav", f"{{clear_airspace: , start_s: {s}}}") for s in (2, 10))
    for drawn in (acting, due):
        drawn.withdraw(10.0)
    assert [acting.stage(time_s) for time_s in (1, 9, 10)] == ["due", "acting", "over"]
    assert {due.stage(time_s) for time_s in range(20)} == {"over"}


@pytest.mark.parametrize("time_s", [2.0, 30.0])
def test_a_withdrawn_wind_dies_down_from_the_strength_that_it_has(time_s):
    wind = drawn_from("dual_uav", "{wind: {speed_mps: 9}}")
    before = wind.strength(time_s)
    wind.withdraw(time_s)
    after = [wind.strength(time_s + later_s)[0] for later_s in (0, 1, FADE_S)]
    assert after == pytest.approx([before[0], before[0] - 1 / FADE_S, 0])


def test_a_fire_waits_for_room_and_with_no_duration_burns_until_it_is_withdrawn():
    settings = "max_fires=1", "fires=[{at: [1800, 1800], slots: 2}]"
    scenario = load_scenario(
        "wildfire", [*settings, "faults=[{name: spot, fire: {at: [700, 700]}}]"]
    )
    source = FireSource(scenario, Draws.of(0, 0))
    next(source)
    assert source.fault_states() == [("spot", "waiting", "", "max_fires is 1, and that many burn")]
    for _ in range(199):
        fires = next(source)
    assert source.fault_states() == [("spot", "acting", "fire 1", "")]
    np.testing.assert_allclose(fires.tops[0, 0, :2], [700, 700])
    source.schedule.named("spot").withdraw(200 * scenario.slot_s)
    assert not next(source).burning.any() and source.fault_states()[0].stage == "over"
