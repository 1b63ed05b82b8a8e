"""The guard by itself, flying a point that follows its setpoints with the airframe's lag."""

import math

import numpy as np
import pytest

from uav_secure.errors import BadInput
from uav_secure.flight import fieldwork
from uav_secure.flight.energy import RotorPower
from uav_secure.flight.guard import Guard
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Control, Phase, Sequencer, Stage
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import STILL, Situation
from uav_secure.missions import load_scenario, mission_of
from uav_secure.scenario.airframe import Airframe
from uav_secure.vehicles.kinematic import KinematicWorld

EAST = (2.0, 0.0, 0.0, 0.0)
ORIGIN = {"latitude_deg": 60.17, "longitude_deg": 24.94, "altitude_m": 10}


class Rig:
    """Alice under her guard, with Jammer wherever the test puts it."""

    def __init__(self, real=False, **settings):
        self.scenario = scenario = load_scenario("dual_uav", {"site": "flat", **settings})
        self.vehicles = mission_of(scenario).vehicles(scenario)
        self.world, self.events = KinematicWorld(scenario, self.vehicles), []
        self.guard = Guard(scenario, self.vehicles[0], 0, self._note, real=real)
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
    rig.step(battery_gauge=0.15)
    assert (Phase.RETURN, "its battery is low") in rig.events


def test_rotor_power_is_that_of_the_paper():
    """Zeng, Xu and Zhang give 79.86 W of blade power and 88.63 W induced for their 20 N craft."""
    power = RotorPower(Airframe())
    assert power.watts(0.0) == pytest.approx(79.86 + 88.63, rel=0.005)
    assert power.watts(10.0) < power.watts(0.0) < power.watts(25.0)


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
        # As PX4 v1.15 flies it with COM_OF_LOSS_T at 1 s: 33 m from 10 m/s.
        assert rig.here[0] > 1.6 * closing_mps + closing_mps**2 / 6
    assert rig.here[0] < 1


def test_real_aircraft_return_at_heights_of_their_own():
    rig = Rig(real=True)
    rig.run(30, request=EAST)
    rig.guard.obey(Order.RETURN)
    rig.until(Phase.LAND)
    heights = [fieldwork.return_height_m(rig.scenario, index) for index in (0, 1)]
    assert rig.here[2] == pytest.approx(heights[0], abs=0.3) and heights[1] - heights[0] == 4


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({}, "origin"),
        ({"origin": ORIGIN, "jammer.start": [252, 250]}, "aircraft_apart_m"),
        ({"origin": ORIGIN, "alice.start": [275, 250]}, "off_people_m"),
        ({"origin": ORIGIN, "ceiling_m": 25, "failsafes.return_step_m": 20}, "ceiling_m"),
    ],
)
def test_a_scenario_without_room_for_real_aircraft_is_refused(settings, key):
    scenario = load_scenario("dual_uav", {"site": "flat", **settings})
    mission = mission_of(scenario)
    with pytest.raises(BadInput, match=key):
        fieldwork.require_room(scenario, mission.vehicles(scenario), mission.props(scenario))


def test_a_confirmation_does_not_outlast_a_failed_check():
    sequencer = Sequencer(1, 10, confirmed=False)
    sequencer.confirm()
    sequencer.tick([Phase.CHECKING, Phase.GROUNDED])
    sequencer.tick([Phase.GROUNDED, Phase.GROUNDED])
    assert sequencer.stage == Stage.PREFLIGHT
    sequencer.confirm()
    sequencer.tick([Phase.GROUNDED, Phase.GROUNDED])
    assert sequencer.stage == Stage.DEPLOYING
