"""The secrecy mission's physics. Expected values come from a separate implementation."""

import numpy as np
import pytest

from uav_secure import api
from uav_secure.flight.energy import Rotors, watts
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import channel_of
from uav_secure.missions.secrecy.simulator import score
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.policies import load_policy
from uav_secure.radio.environments import Environment
from uav_secure.radio.path_loss import air_to_ground_db
from uav_secure.rollout import episode_scores
from uav_secure.scenario.airframe import Airframe

STEP = {"channel.environment": {"a": 55, "b": 5}}
AS_PRINTED = STEP | {"channel.jamming_at_bob": "jammer_to_alice"}
SOUTH, FOUR = [(280, 210)], [(280, 210), (280, 290), (220, 215), (367, 200)]
SECOND_START = ["alice.start=[200,200]", "jammer.start=[400,150]"]
OFF = -np.inf


def scored(settings, alice, jammer, eves, jammer_dbm):
    uavs, ground = (
        np.array([[(*alice, 15.0), (*jammer, 20.0)]]),
        np.array([[(*at, 0.0) for at in eves]]),
    )
    listeners = Eves(ground, 0 * ground, np.zeros((1, len(eves))), np.ones((1, len(eves)), bool))
    scenario = api.load_scenario("dual_uav", settings)
    truth = Truth(uavs, 0 * uavs, np.array([[280.0, 250.0, 0.0]]), listeners, channel_of(scenario))
    return score(scenario, truth, np.array([[10.0, jammer_dbm]]))


@pytest.mark.parametrize(
    ("range_m", "a", "b", "expected_db"),
    [(0, 55, 5, 70.949), (10, 55, 5, 73.9319), (40, 55, 5, 99.0398), (40, 9.61, 0.16, 91.9175)],
)
def test_air_to_ground_loss(range_m, a, b, expected_db):
    loss = air_to_ground_db(np.array([range_m, 0, 15.0]), np.zeros(3), 5e9, Environment(a=a, b=b))
    assert loss == pytest.approx(expected_db, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "alice", "jammer", "eves", "jammer_dbm", "bob_rate", "mean_worst_colluding"),
    [
        (AS_PRINTED, (280, 250), (280, 210), SOUTH, 20, 5.84706, [5.84666] * 3),
        (STEP, (280, 250), (280, 210), SOUTH, 20, 6.13731, [6.13691] * 3),
        ({}, (280, 250), (280, 210), SOUTH, 20, 2.55482, [2.55277] * 3),
        (STEP, (280, 250), (0, 0), FOUR, OFF, 11.9762, [9.85186, 9.11786, 7.8997]),
        ({}, (280, 250), (0, 0), FOUR, OFF, 11.9761, [8.52079, 6.92171, 5.82381]),
        ({}, (282, 244), (280, 295), FOUR, -10, 11.2132, [8.50499, 5.03303, 4.90548]),
        (AS_PRINTED, (250, 250), (150, 150), [(100, 210)], 20, 1.33012, [1.2941] * 3),
        (AS_PRINTED, (200, 200), (400, 150), [(100, 210)], 20, 0.42169, [0] * 3),
        ({}, (220, 215), (280, 250), FOUR, 20, 0.000260575, [0] * 3),
    ],
)
def test_secrecy_rate(settings, alice, jammer, eves, jammer_dbm, bob_rate, mean_worst_colluding):
    for rule, expected in zip(("mean", "worst", "colluding"), mean_worst_colluding, strict=True):
        outcome = scored(settings | {"eve_rule": rule}, alice, jammer, eves, jammer_dbm)
        assert outcome.bob_rate[0] == pytest.approx(bob_rate, rel=1e-5)
        assert outcome.score[0] == pytest.approx(expected, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "elevation_deg"),
    [("suburban", 20.34), ("urban", 42.44), ("dense_urban", 54.62), ("high_rise", 75.52)],
)
def test_coverage_is_widest_at_the_published_elevation(name, elevation_deg):
    angles = np.radians(np.arange(1, 89, 0.01))
    at_100_m = 100 * np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    loss_db = air_to_ground_db(at_100_m, np.zeros(3), 2e9, Environment.model_validate(name))
    radius = np.cos(angles) * 10 ** (-loss_db / 20)
    assert np.degrees(angles[radius.argmax()]) == pytest.approx(elevation_deg, abs=0.02)


def test_more_eves_and_collusion_never_add_secrecy():
    random = np.random.default_rng(0)
    for _ in range(20):
        alice, jammer, *eves = random.uniform((240, 210), (320, 290), (7, 2))
        scene = alice, jammer, eves, random.uniform(-20, 20)
        mean, worst, colluding = (
            scored({"eve_rule": rule}, *scene).score[0] for rule in ("mean", "worst", "colluding")
        )
        assert 0 <= colluding <= worst <= mean
        assert worst <= scored({}, alice, jammer, eves[:2], scene[-1]).score[0]


def test_rotor_power_of_the_published_craft():
    speeds = np.arange(0, 20, 0.05)
    power_w = watts(Rotors.of(Airframe()), speeds, 0.0)
    assert power_w[0] == pytest.approx(168.5, abs=0.2)
    assert power_w.min() == pytest.approx(126.0, abs=0.2)
    assert speeds[power_w.argmin()] == pytest.approx(10.2, abs=0.1)


def mean_secrecy(*settings, episodes=1):
    scenario = api.load_scenario("dual_uav", settings)
    return episode_scores(scenario, load_policy(scenario), episodes).mean()


@pytest.mark.parametrize(
    ("policy", "first", "second"),
    [("loud", 2.59, 2.05), ("silent", 6.88, 6.35)],
)
def test_baselines_score_as_the_separate_implementation(policy, first, second):
    settings = f"policy={policy}", "motion=instant"
    assert mean_secrecy(*settings) == pytest.approx(first, abs=0.03)
    assert mean_secrecy(*settings, *SECOND_START) == pytest.approx(second, abs=0.03)


def test_greedy_with_every_lever_beats_a_separate_one_that_leaves_the_jammer_to_follow():
    settings = "policy=greedy", "motion=instant"
    assert mean_secrecy(*settings) > 8.59 + 0.05
    assert mean_secrecy(*settings, *SECOND_START) > 8.01 + 0.05


def test_shipped_policy_from_both_starts_and_on_unseen_layouts():
    assert mean_secrecy() >= 8.5
    assert mean_secrecy(*SECOND_START) >= 7.9
    unseen = [
        mean_secrecy("random_layout={}", f"policy={p}", episodes=40) for p in ("dual_uav", "greedy")
    ]
    assert unseen[0] >= 0.97 * unseen[1]
