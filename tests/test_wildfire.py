"""The wildfire mission in the batched simulator."""

import numpy as np
import pytest
from support import summary_of
from towns import box, saved, site_of

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.flight.audit import NewZones, Surroundings, audit
from uav_secure.missions.wildfire.keys import regions_overlap
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores, roll_out


def outcomes(*settings, name="wildfire", episodes=1):
    scenario, kept = api.load_scenario(name, ("policy=greedy", *settings)), []
    draws = Draws.of(0, 0, episodes)
    return kept, roll_out(scenario, load_policy(scenario), draws, lambda _, one: kept.append(one))


def test_random_fires_keep_the_rules():
    scenario = api.load_scenario("wildfire")
    source = FireSource(scenario, Draws.of(0, 0, 100))
    slots = [next(source) for _ in range(100)]
    assert slots[0].burning.any(axis=1).all()
    for fires in slots[::10]:
        for tops in (
            all_tops[burning] for all_tops, burning in zip(fires.tops, fires.burning, strict=True)
        ):
            assert (tops[:, 2] <= 80).all()
            assert (abs(tops[:, :2] - 1250) <= 1250 - scenario.reach_m).all()
            for one in range(len(tops)):
                assert not any(
                    regions_overlap(*(tops[one] - other)[:2], 300, 400) for other in tops[:one]
                )


def test_arrivals_follow_the_rate_profile():
    settings = "arrivals={per_slot: 0, profile: [[50, 0.02]], lifetime_slots: [1, 1]}"
    source = FireSource(api.load_scenario("wildfire", [settings]), Draws.of(0, 0, 2000))
    counts = np.array([next(source).burning.sum(axis=1).mean() for _ in range(100)])
    assert counts[1:50].max() == 0
    assert counts[50:].mean() == pytest.approx(0.02, rel=0.1)


def test_an_episode_with_no_fire_scores_zero():
    api.simulate("wildfire", settings=["fires=[]", "slots=5"], out="run")
    assert summary_of("run")["mean_qoe"] == 0


def test_a_fire_with_no_free_ues_waits_and_the_report_says_how_long():
    fires = "fires=[{at: [500, 500], slots: 10}, {at: [2000, 2000], start_slot: 4}]"
    run = api.simulate("wildfire", settings=[fires, "ues.count=4", "slots=60"], out="run")
    table = np.genfromtxt("run/slots.csv", delimiter=",", names=True)
    assert table["fire1_crew"][4:11].tolist() == [0] * 6 + [4]
    assert table["streaming_ues"][50] == 4
    assert "fire 1 waited 30 s" in run.report.read_text().lower()


@pytest.mark.parametrize("name", ["wildfire", "wildfire_large"])
def test_nobody_enters_a_zone_or_comes_close(name):
    _, result = outcomes(name=name, episodes=30)
    assert result.fence_breaches.sum() == 0
    assert result.min_separation_m.min() >= 5


def test_a_ue_caught_by_a_new_fire_leaves_by_the_shortest_way():
    fires = "fires=[{at: [500, 500], slots: 2}, {at: [500, 950], start_slot: 2}]"
    kept, result = outcomes(fires, "slots=8", "policy=fixed")
    caught = np.abs(kept[1].positions[0, :, :2] - (500, 850)).sum(axis=1).argmin()
    track = np.array([outcome.positions[0, caught, :2] for outcome in kept])
    assert track[2] == pytest.approx((500, 850 - 15 * (5 - 0.45)), abs=2)
    assert np.linalg.norm(track[5] - (500, 950)) > 300
    assert result.fence_breaches.sum() == 0


@pytest.mark.parametrize(
    ("scheme", "bs_moves", "ues_move"),
    [("resolution", False, False), ("bs", True, False), ("bs_and_ues", True, True)],
)
def test_a_scheme_holds_its_levers_still(scheme, bs_moves, ues_move):
    kept, _ = outcomes(f"scheme={scheme}", "fires=[{at: [500, 500]}]", "slots=10")
    moved = np.linalg.norm(kept[-1].positions - kept[0].positions, axis=-1)[0] > 1
    assert (moved[0], moved[1:].any()) == (bs_moves, ues_move)


def test_shipped_policies_close_the_gap_from_fixed_to_greedy():
    def qoe(policy):
        scenario = api.load_scenario("wildfire", {"policy": policy})
        return episode_scores(scenario, load_policy(scenario), 60).mean()

    fixed, greedy = qoe("fixed"), qoe("greedy")
    assert fixed < qoe("fractional") < greedy
    assert qoe("wildfire") - fixed >= 0.95 * (greedy - fixed)
    assert qoe("wildfire_dqn") - fixed >= 0.95 * (greedy - fixed)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (
            "fires=[{at: [500, 500]}, {at: [900, 500]}]",
            "fires.0.at: its regions overlap those of fires.1",
        ),
        ("fires=[{at: [500, 500], height_m: 120}]", "fires.0.height_m: no UAV could fly above"),
        ("fires=[{at: [100, 500]}]", "its regions leave the area"),
        ("fires=[{at: [1300, 1300]}]", "covers the pads"),
        ("area_m=[1200, 1200]", "max_fires: an area of 1200 by 1200 m has room"),
        ("max_fires=1000", "max_fires"),
    ],
)
def test_an_impossible_scene_is_refused_with_its_cause(setting, cause):
    with pytest.raises(api.BadInput, match=cause):
        api.load_scenario("wildfire", [setting])


@pytest.mark.parametrize(
    ("age_s", "to_m", "breaches"), [(1, 290, 0), (1, 270, 1), (3, 299, 1), (3, 301, 0)]
)
def test_a_new_zone_is_breached_only_past_where_a_vehicle_could_stop(age_s, to_m, breaches):
    scenario, far = api.load_scenario("wildfire"), np.zeros((1, 3))
    zones, old, new = NewZones(scenario), (2000.0, 2000.0, 300.0), (1000.0, 1000.0, 300.0)
    zones.audited(np.array([old]), 0.0, far)
    zones.audited(np.array([old, new]), 50.0, far)
    audited = zones.audited(np.array([new]), 50.0 + age_s, far)
    step = (np.array([[1000.0 + range_m, 1000.0, 50.0]]) for range_m in (305, to_m))
    world = Surroundings.of(scenario)
    assert audit(world, *step, np.zeros((1, 3)), audited, np.zeros(1, int))[1] == breaches


def fenced_site(*keep_out):
    return saved(site_of(size_m=2500, fences={"keep_out": keep_out}), "site")


RING = [(1250 + 150 * np.sin(a), 1500 + 150 * np.cos(a)) for a in np.arange(64) * np.pi / 32]
# A dead end that opens towards the pads, and a wall whose gap is too narrow for a vehicle.
POCKET = [box(1000, 1500, 1500, 1520), box(1000, 1350, 1020, 1520), box(1480, 1350, 1500, 1520)]
SLIT = [box(900, 1400, 1248.5, 1450), box(1251.5, 1400, 1600, 1450)]
LATE_FIRE = "fires=[{at: [1250, 2080], start_slot: 1, slots: 40}]"


@pytest.mark.parametrize("keep_out", [[RING], POCKET, SLIT])
def test_ues_fly_round_a_fence_to_their_fire_and_back(keep_out):
    kept, rollout = outcomes(f"site={fenced_site(*keep_out)}", LATE_FIRE, "slots=80")
    assert (kept[35].places >= 0).sum() == 4
    assert np.linalg.norm(kept[-1].positions[0, 1:, :2] - 1250, axis=1).max() < 60
    assert rollout.fence_breaches.sum() == 0


def test_a_ue_whose_region_is_fenced_off_stays_out():
    site = fenced_site(box(900, 1650, 1600, 1790))
    kept, rollout = outcomes(f"site={site}", LATE_FIRE, "slots=40")
    assert (kept[-1].places >= 0).sum() == 3
    assert rollout.fence_breaches.sum() == 0
