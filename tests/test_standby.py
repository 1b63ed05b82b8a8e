"""One guard through several sorties: standing by, launched, relieved and given a new battery."""

import math

import pytest
from test_guard import Rig

from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Control, Duty, Phase, Sequencer, Stage
from uav_secure.flight.reasons import Reason


class Spare(Rig):
    """It begins on standby, in a mission that is running."""

    def until(self, phase, **facts):
        if not self.ticks:
            return super().until(Phase.STANDBY, stage=Stage.DEPLOYING, duty=Duty.REST)
        return super().until(phase, **facts) if "duty" in facts else 0.0

    def fly_a_sortie(self, seconds=20):
        self.until(Phase.MISSION, duty=Duty.FLY)
        self.run(seconds, duty=Duty.FLY, request=(1.0, 0.0, 0.0, 0.0))


def test_a_spare_is_launched_relieved_changed_and_launched_again():
    rig = Spare()
    rig.run(5, duty=Duty.REST)
    assert rig.here[2] < 0.1 and rig.guard.battery_fraction == 1
    rig.fly_a_sortie()
    rig.until(Phase.SWAP, duty=Duty.REST)
    assert (Phase.RETURN, "it is relieved") in rig.events
    assert math.dist(rig.here[:2], rig.vehicles[0].pad) < 0.5
    landed_with = rig.guard.battery_fraction
    rig.run(5, duty=Duty.FLY)
    assert rig.guard.phase == Phase.SWAP and landed_with < 1
    rig.until(Phase.STANDBY, duty=Duty.FRESH)
    assert (rig.guard.battery_fraction, rig.guard.record["least_charge"]) == (1, landed_with)
    rig.fly_a_sortie(1)
    rig.until(Phase.LANDED, duty=Duty.FLY, stage=Stage.RECOVERING)
    assert math.isnan(rig.guard.record["left_s"])


@pytest.mark.parametrize(
    "obstacle", [{"recall": Reason.WINDY}, {"recall": Reason.CLEARED}, {"link_age_s": 1.0}]
)
def test_nothing_launches_during_a_recall_or_with_a_bad_input(obstacle):
    rig = Spare()
    rig.run(3, duty=Duty.FLY, **obstacle)
    assert rig.guard.phase == Phase.STANDBY and not rig.guard.record["launchable"]
    assert rig.until(Phase.TAKEOFF, duty=Duty.FLY) == 0.1


def test_a_held_spare_waits_for_the_operator():
    rig = Spare()
    rig.guard.obey(Order.HOLD)
    rig.run(3, duty=Duty.FLY)
    assert rig.guard.phase == Phase.STANDBY
    rig.guard.obey(Order.RESUME)
    assert rig.until(Phase.TAKEOFF, duty=Duty.FLY) == 0.1


@pytest.mark.parametrize("flown", [False, True])
@pytest.mark.parametrize("cause", [Order.RETURN, Order.LAND, Reason.FAILED])
def test_one_that_failed_or_was_ordered_down_never_flies_again(cause, flown):
    rig = Spare()
    if flown:
        rig.fly_a_sortie(5)
        rig.until(Phase.RETURN, duty=Duty.REST)
    if isinstance(cause, Order):
        rig.guard.obey(cause)
    rig.step(duty=Duty.REST, recall=cause if isinstance(cause, Reason) else Reason.NONE)
    rig.until(Phase.LANDED, duty=Duty.REST)
    rig.run(1, duty=Duty.FRESH)
    rig.run(1, duty=Duty.FLY)
    assert rig.guard.phase == Phase.LANDED and not rig.guard.record["reusable"]


def test_one_that_a_pilot_took_over_never_flies_again():
    rig = Spare()
    rig.fly_a_sortie(1)
    rig.step(duty=Duty.FLY, control=Control.RELEASED)
    rig.step(duty=Duty.FRESH, control=Control.DISARMED)
    assert rig.guard.phase == Phase.LANDED and not rig.guard.record["reusable"]


def test_spares_hold_up_neither_the_start_nor_a_wait_for_the_wind():
    sequencer = Sequencer(10, 10)
    for _ in range(2):
        sequencer.tick([Phase.READY, Phase.STANDBY], reusable=True)
    sequencer.tick([Phase.RETURN, Phase.LANDED], reusable=True)
    assert sequencer.stage == Stage.RUNNING
    sequencer.tick([Phase.RETURN, Phase.LANDED])
    assert sequencer.stage == Stage.RECOVERING
