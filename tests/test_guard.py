"""The guard by itself, flying a point that follows its setpoints with the airframe's lag."""

import math

import numpy as np
import pytest

from uav_secure.core.errors import BadInput
from uav_secure.flight import state
from uav_secure.flight.bystanders import Unheard
from uav_secure.flight.limits import AutopilotLimits
from uav_secure.flight.margins import return_height_m
from uav_secure.flight.onboard import Guard
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Control, Phase, Sequencer, Stage
from uav_secure.flight.reasons import Contact, Reason
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import STILL, Situation
from uav_secure.missions import load_scenario, mission_of
from uav_secure.vehicles.contacts import ContactSensor
from uav_secure.vehicles.kinematic import KinematicWorld

EAST = (2.0, 0.0, 0.0, 0.0)


class Rig:
    """Alice under her guard, with Jammer wherever the test puts it."""

    def __init__(self, real=False, **settings):
        settings["margins"] = "field" if real else "tight"
        self.scenario = scenario = load_scenario("dual_uav", {"site": "flat", **settings})
        self.vehicles = mission_of(scenario).vehicles(scenario)
        self.world, self.events = KinematicWorld(scenario, self.vehicles), []
        self.guard = Guard(scenario, self.vehicles, 0, self._note)
        self.sensor = ContactSensor(scenario, [0])
        self.state, self.ticks, self.request_s, self.track = self.world.start(), 0, 0.0, []
        self.until(Phase.READY, stage=Stage.DEPLOYING)
        self.until(Phase.MISSION)

    def _note(self, phase, reason):
        self.events.append((phase, reason))

    @property
    def here(self):
        return self.state[0, :3]

    def step(self, request=STILL, stage=Stage.RUNNING, silent=False, **facts):
        self.ticks += 1
        time_s = self.ticks / 10
        self.request_s = self.request_s if silent else time_s
        traffic = self.state[:, :3].copy(), self.state[:, 7:10].copy()
        facts.setdefault("contact", Contact(self.sensor.read(self.state)[0]))
        now = Situation(time_s, *traffic, NO_ZONES, stage, request, self.request_s, **facts)
        self.setpoint = self.guard.step(now)
        self.state = self.world.step(np.array([self.setpoint, STILL]))
        self.track.append(self.here)

    def run(self, seconds, **facts):
        for _ in range(round(10 * seconds)):
            self.step(**facts)

    def until(self, phase, **facts):
        """The seconds that it took."""
        began = self.ticks
        while self.guard.phase != phase:
            assert self.ticks < began + 20_000, f"still {self.guard.phase}"
            self.step(**facts)
        return (self.ticks - began) / 10


FAULTS = {
    "its agent's cmd_vel is not in the frame 'map'": {"wrong_frame": True},
    "its agent is silent": {"silent": True},
    "its agent's setpoint is not finite": {"request": (math.nan, 0.0, 0.0, 0.0)},
    "its odometry is stale": {"odometry_age_s": 0.5},
    "its link to mission control is lost": {"link_age_s": 0.5},
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_bad_input_holds_then_returns(reason):
    rig = Rig()
    rig.run(10, request=EAST)
    assert rig.until(Phase.HOLD, **FAULTS[reason]) <= 0.5
    assert rig.until(Phase.RETURN, **FAULTS[reason]) == pytest.approx(5, abs=0.11)
    assert rig.events[-2:] == [(Phase.HOLD, reason), (Phase.RETURN, reason)]
    rig.until(Phase.LANDED, request=EAST)
    assert math.dist(rig.here[:2], rig.vehicles[0].pad) < 0.5


@pytest.mark.parametrize("reason", FAULTS)
def test_an_input_that_comes_back_in_time_resumes_the_mission(reason):
    rig = Rig()
    rig.run(3, **FAULTS[reason])
    assert rig.guard.phase == Phase.HOLD
    rig.step(EAST)
    assert (rig.guard.phase, rig.guard.reason, rig.setpoint[0]) == (Phase.MISSION, "", 2)


def test_a_blind_vehicle_is_told_to_stand_still_even_on_its_way_home():
    rig = Rig()
    rig.run(10, request=EAST)
    rig.until(Phase.RETURN, odometry_age_s=1.0)
    assert rig.setpoint == STILL


def test_an_agent_cannot_fly_through_the_fence():
    rig = Rig(**{"alice.start": [20, 250], "alice.speed_mps": 15})
    rig.run(30, request=(-500.0, 0.0, 90.0, 0.0))
    assert 0 < min(x for x, _, _ in rig.track) < 1 and rig.guard.phase == Phase.MISSION


def test_a_vehicle_that_is_blown_outside_the_fence_returns():
    rig = Rig()
    rig.state[0, 0] = -3.0
    rig.step()
    assert rig.events[-1] == (Phase.RETURN, "it is outside the fence") and rig.setpoint[0] > 0


def test_lost_separation_holds_and_backs_away():
    rig = Rig()
    rig.state[1, :3] = rig.here + np.array([1.0, 0, 0])
    rig.step(EAST)
    assert rig.events[-1] == (Phase.HOLD, "it has lost separation") and rig.setpoint[0] < 0
    rig.until(Phase.MISSION, request=EAST)


@pytest.mark.parametrize("battery_wh", [4, 8, 14])
def test_a_low_battery_returns_in_time_to_land_with_the_reserve(battery_wh):
    rig = Rig(**{"airframe.battery_wh": battery_wh, "alice.start": [20, 250]})
    rig.until(Phase.RETURN, request=EAST)
    assert rig.guard.reason == "its battery is low" and rig.here[0] > 40
    rig.until(Phase.LANDED)
    assert 0.15 <= rig.guard.battery_fraction < 0.35


def test_the_autopilots_gauge_counts_if_it_says_less_than_the_model():
    rig = Rig()
    rig.step(battery_gauge=0.9)
    assert (rig.guard.phase, rig.guard.battery_fraction) == (Phase.MISSION, 0.9)
    rig.step(battery_gauge=0.151)
    assert (Phase.RETURN, "its battery is low") in rig.events


def test_an_operators_hold_lasts_until_resume():
    rig = Rig()
    rig.guard.obey(Order.HOLD)
    held_at = rig.here
    rig.run(60, request=EAST)
    assert rig.guard.phase == Phase.HOLD and math.dist(rig.here, held_at) < 0.3
    rig.guard.obey(Order.RESUME)
    assert rig.until(Phase.MISSION) == 0.1


def test_an_operators_hold_ends_in_a_return_once_the_operator_cannot_be_heard():
    rig = Rig()
    rig.guard.obey(Order.HOLD)
    rig.step(link_age_s=6.0)
    assert (Phase.RETURN, "its link to mission control is lost") in rig.events


def test_resume_after_a_hold_on_the_way_home_goes_on_home():
    rig = Rig()
    rig.run(20, request=EAST)
    for order in (Order.RETURN, Order.HOLD, Order.RESUME):
        rig.guard.obey(order)
        rig.step(EAST)
    assert rig.guard.phase == Phase.RETURN and rig.setpoint[0] < 0


def test_land_comes_down_where_it_is():
    rig = Rig()
    rig.run(20, request=EAST)
    rig.guard.obey(Order.LAND)
    rig.until(Phase.LANDED)
    assert rig.here[0] == pytest.approx(289, abs=1) and rig.here[2] < 0.2


def test_a_vehicle_that_a_pilot_took_is_never_flown_again():
    rig = Rig()
    rig.step(EAST, control=Control.RELEASED, control_reason="a pilot")
    for order in Order:
        rig.guard.obey(order)
        rig.step(EAST, control=Control.FLYING)
        assert (rig.guard.phase, rig.setpoint) == (Phase.RELEASED, STILL)


def test_real_aircraft_do_not_pass_over_each_other_or_over_people():
    rig = Rig(real=True)
    rig.state[1, :3] = (270, 250, 40)
    bob = np.array([[300.0, 245.0, 10.0]])
    rig.run(60, request=EAST, people=bob)
    track = np.array(rig.track)[:, :2]
    assert np.hypot(*(track - (270, 250)).T).min() >= 8
    assert 10 <= np.hypot(*(track - bob[0, :2]).T).min() < 12


@pytest.mark.parametrize(("speed_mps", "tilt_deg"), [(2, 35), (10, 35), (15, 45)])
def test_a_real_aircraft_could_always_stop_inside_the_fence_with_its_link_cut(speed_mps, tilt_deg):
    rig = Rig(real=True, **{"alice.speed_mps": speed_mps, "airframe.max_tilt_deg": tilt_deg})
    for _ in range(1500):
        rig.step((-speed_mps, 0.0, 0.0, 0.0))
        closing_mps = max(-rig.state[0, 7], 0)
        # As a stock PX4 flies it.
        assert rig.here[0] > 1.8 * closing_mps + closing_mps**2 / 6
    assert rig.here[0] < 1


def test_real_aircraft_return_at_heights_of_their_own():
    rig = Rig(real=True)
    rig.run(30, request=EAST)
    rig.guard.obey(Order.RETURN)
    rig.until(Phase.LAND)
    heights = [return_height_m(rig.scenario, index) for index in (0, 1)]
    assert rig.here[2] == pytest.approx(heights[0], abs=0.5) and heights[1] - heights[0] == 4


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"margins": "field", "jammer.start": [252, 250]}, "aircraft_apart_m.*move jammer.start"),
        ({"margins": "field", "alice.start": [275, 250]}, "off_people_m.*move alice.start"),
        ({"margins": "field", "ceiling_m": 25, "failsafes.return_step_m": 20}, "ceiling_m"),
        ({"faults": [{"gps": {"error_m": 8}}]}, "alice: it keeps 19.3 m above the ground"),
        ({"faults": [{"gps": {"error_m": 1}}], "ceiling_m": 21}, "ceiling_m: jammer keeps"),
        ({"faults": [{"gps": {"error_m": 40, "vertical_m": 0}}], "area_m": [500, 500]}, "area_m"),
        ({"faults": [{"wind": {"speed_mps": 11}}], "airframe.mass_kg": 0.25}, "max_wind_mps"),
    ],
)
def test_a_scenario_without_room_for_its_margins_is_refused(settings, key):
    scenario = load_scenario("dual_uav", {"site": "flat", **settings})
    with pytest.raises(BadInput, match=key):
        mission_of(scenario).vehicles(scenario)


def test_margins_grow_with_gps_error_wind_and_lag():
    def edge_m(fault, lag_s=0.45):
        return load_scenario("dual_uav", {"faults": [fault], "airframe.lag_s": lag_s}).kept.edge_m

    wind = {"wind": {"speed_mps": 10}}
    assert edge_m({"messages": {}}) == 0.5 and edge_m({"gps": {"error_m": 2}}) == 9.5
    assert 0.5 < edge_m({"wind": {"speed_mps": 5}}) < edge_m(wind) < edge_m(wind, 2)


def test_compiled_code_numbers_phases_and_orders_as_python_does():
    assert [getattr(state, phase.name) for phase in Phase] == list(range(len(Phase)))
    assert [state.ORDERS[getattr(state, f"{order.name}_ORDER")] for order in Order] == list(Order)


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"contact": Contact.RESTING}, "it hit the ground"),
        ({"contact": Contact.OBSTACLE}, "it hit an obstacle"),
        ({"contact": Contact.VEHICLE}, "it hit another vehicle"),
        ({"battery_share": 0.0}, "its battery emptied in the air"),
    ],
)
def test_a_crash_ends_the_flight_and_silences_the_radio(facts, reason):
    rig = Rig()
    assert (rig.guard.power_dbm(40.0), rig.guard.power_dbm(3.0)) == (10, 3)
    rig.step(EAST, **facts)
    rig.guard.obey(Order.RETURN)
    rig.step(EAST)
    assert rig.events[-1] == (Phase.CRASHED, reason) and rig.setpoint == STILL
    assert rig.guard.power_dbm(3.0) == -math.inf


def test_an_aircraft_whose_battery_reads_empty_is_still_flown_to_the_ground():
    rig = Rig()
    rig.run(2, battery_gauge=0.0, control=Control.FLYING)
    assert rig.guard.phase == Phase.LAND and rig.setpoint[2] < -1
    rig.step(control=Control.DISARMED)
    assert rig.events[-1] == (Phase.CRASHED, "its battery emptied in the air")


def test_a_battery_that_will_not_last_to_the_pad_lands_on_the_way():
    rig = Rig(**{"alice.speed_mps": 15})
    rig.run(100, request=(15.0, 0.0, 0.0, 0.0))
    rig.until(Phase.LANDED, battery_share=0.08)
    assert (Phase.LAND, Reason.BATTERY_CRITICAL.text) in rig.events
    assert rig.guard.battery_fraction > 0 and 500 < rig.here[0] < 1500


def test_a_lost_position_holds_and_then_lands():
    rig = Rig()
    assert rig.until(Phase.HOLD, position_lost=True) == 0.1 and rig.setpoint == STILL
    assert rig.until(Phase.LAND, position_lost=True) == pytest.approx(5)
    assert rig.setpoint[:2] == (0, 0) and rig.setpoint[2] < 0


def test_land_is_for_good_and_a_recall_cannot_be_held():
    rig, recalled = Rig(), Rig()
    recalled.run(20, request=EAST)
    for order in (Order.LAND, Order.RETURN, Order.HOLD):
        rig.guard.obey(order)
        rig.run(1)
    recalled.step(recall=Reason.WINDY)
    recalled.guard.obey(Order.HOLD)
    recalled.step()
    assert (rig.guard.phase, recalled.guard.phase) == (Phase.LAND, Phase.RETURN)


def test_a_guard_keeps_to_its_autopilots_accuracy_and_limits():
    rig = Rig(**{"alice.start": [200, 250], "alice.speed_mps": 15})
    rig.guard.keep(rig.scenario.kept_with((), (2.0, 1.0)), AutopilotLimits(speed_mps=12))
    rig.run(40, request=(-15.0, 0.0, 0.0, 0.0))
    steps_m = -np.diff(np.array(rig.track)[:, 0])
    assert rig.here[0] == pytest.approx(9.5, abs=0.1) and steps_m.max() == pytest.approx(1.2, 0.01)


def test_an_unheard_aircraft_is_avoided_along_its_stopping_way():
    unheard, limits = Unheard(load_scenario("dual_uav"), 2), AutopilotLimits()
    positions, velocities = np.zeros((2, 3)), np.array([[0, 0, 0], [6.0, 0, 0]])
    assert not len(unheard.stops(0, positions, velocities, np.zeros(2), limits))
    (zone,) = unheard.stops(0, positions, 0 * velocities, np.array([0, 600.0]), limits)
    assert zone == pytest.approx((16.8 / 2, 0, 16.8 / 2 + 3))


def test_a_confirmation_does_not_outlast_a_failed_check():
    sequencer = Sequencer(1, 10, confirmed=False)
    sequencer.confirm()
    sequencer.tick([Phase.CHECKING, Phase.GROUNDED])
    sequencer.tick([Phase.GROUNDED, Phase.GROUNDED])
    assert sequencer.stage == Stage.PREFLIGHT
    sequencer.confirm()
    sequencer.tick([Phase.GROUNDED, Phase.GROUNDED])
    assert sequencer.stage == Stage.DEPLOYING
