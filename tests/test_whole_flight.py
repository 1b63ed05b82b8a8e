import csv

import numpy as np
import pytest
from scipy.optimize import minimize

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.missions.commitments import Commitment, OnBoard
from uav_secure.missions.secrecy.link import channel_of
from uav_secure.missions.secrecy.policies import whole_flight
from uav_secure.missions.secrecy.policies.trajectory import best_powers
from uav_secure.missions.secrecy.simulator import Commands
from uav_secure.policies import load_policy
from uav_secure.rollout import play_slots

SHORT = {"slots": 40, "alice.height_m": 20, "alice.start": [410, 715], "alice.end": [410, 685]}
SHORT["motion"] = "lagged"
UNPACED = "uav_secure.missions.secrecy.baselines:Loud"


def played(scenario, policy=None, first=0, episodes=1):
    """The mean score, mean power in dBm and last place of each episode."""
    sent = []
    scores, simulator = play_slots(
        scenario,
        policy or load_policy(scenario),
        Draws.of(0, first, episodes),
        lambda _, outcome: sent.append(10 ** (outcome.powers_dbm[:, 0] / 10)),
    )
    return scores.mean(1), 10 * np.log10(np.mean(sent, 0)), simulator.fleet.positions[:, 0, :2]


def test_the_channel_is_the_papers():
    gain_db = channel_of(load_scenario("zhang2019")).gain_db
    emitters = np.array([[0, 0, 1.0], [0, 0, 100], [600, 800, 0]])
    assert gain_db(emitters, np.zeros((1, 3))) + 30 == pytest.approx([80, 40, 20], abs=1e-4)


@pytest.mark.parametrize(("mean_dbm", "least", "steady"), [(5, 1.207, 1.049), (-5, 0.793, 0.621)])
def test_the_planner_reaches_the_benchmarks_optimum(mean_dbm, least, steady):
    scenario = load_scenario("zhang2019", {"alice.mean_dbm": mean_dbm})
    score, spent_dbm, last = played(scenario)
    assert score >= least and spent_dbm <= mean_dbm + 1e-9
    assert last[0] == pytest.approx([500, 100], abs=1)
    benchmark = played(scenario, whole_flight.FlyHoverFlySteady(scenario))[0]
    assert benchmark == pytest.approx(steady, abs=0.002)


def test_water_filling_is_what_a_general_solver_finds():
    bob, eve = np.array([9, 4, 2, 1, 0.3, 3.0]), np.array([1, 0, 1.5, 2, 0.1, 0.2])
    found = minimize(
        lambda mw: np.sum(np.log1p(eve * mw) - np.log1p(bob * mw)),
        np.ones(6),
        bounds=[(0, 2)] * 6,
        constraints={"type": "ineq", "fun": lambda mw: 1 - mw.mean()},
        tol=1e-12,
    )
    assert best_powers(bob, eve, 1.0, 2.0) == pytest.approx(found.x, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {"eves": [{"at": [430, 700]}, {"at": [400, 660]}], "eve_rule": "colluding"},
        {"eves": [{"path": [[420, 700], [420, 720]], "speed_mps": 3, "within_m": 5}]},
        {"bob": [[400, 700], [400, 690]], "eves": [{"at": [425, 700]}], "alice.end": None},
    ],
)
def test_the_planner_beats_fly_hover_fly_elsewhere(settings):
    scenario = load_scenario("zhang2019", SHORT | settings)
    assert played(scenario)[0] > played(scenario, whole_flight.FlyHoverFly(scenario))[0] * 1.02


def test_a_plan_does_not_depend_on_the_batch():
    settings = SHORT | {"alice.end": None, "random_layout.start_range_m": [10, 30]}
    scenario = load_scenario("zhang2019", settings)
    policy = load_policy(scenario)
    assert played(scenario, policy, 0, 3)[0][2] == played(scenario, policy, 2)[0][0]


@pytest.mark.parametrize("policy", ["planner", "silent"])
def test_a_stepwise_policy_spreads_the_mean_power(policy):
    scenario = load_scenario("zhang2019", SHORT | {"jammer.count": 1, "policy": policy})
    scores, _ = play_slots(scenario, load_policy(scenario), Draws.of(0, 0))
    assert scores[0, -1] > 1


@pytest.mark.parametrize("asked_mps", [0, 1e6, np.nan])
@pytest.mark.parametrize("speed_mps", [3, 15])
def test_no_policy_can_overspend_or_stay_away(asked_mps, speed_mps):
    scenario = load_scenario("zhang2019", SHORT | {"alice.speed_mps": speed_mps})
    commands = Commands(np.array([[[asked_mps, asked_mps, 0.0]]]), np.array([[99.0]]))
    _, spent_dbm, last = played(scenario, lambda view: commands)
    assert spent_dbm == pytest.approx(5) and last[0] == pytest.approx([410, 685], abs=2)


def test_a_burst_at_the_end_of_a_slot_costs_the_whole_slot():
    on_board = OnBoard(load_scenario("zhang2019", SHORT), Commitment(None, 3, 0.0))
    sent = []
    for tick in range(200):
        on_board.at(tick // 5, tick / 10)
        sent.append(on_board.power_dbm(10.0 if tick % 5 == 4 else -np.inf))
    assert sent[4::5] == pytest.approx([10] * 4 + [-np.inf] * 36)


def test_a_missed_end_is_reported():
    settings = SHORT | {"faults": [{"failure": {"vehicle": "alice"}, "start_s": 2}]}
    run = api.simulate("zhang2019", settings=settings)
    (row,) = (row for row in run.summary.requirements if row.key == "end_m")
    assert row.outcome == "missed" and row.worst_value > 10
    compared = api.compare("zhang2019", ["planner", "loud"], episodes=2, settings=settings)
    assert "With loud, the end was missed in 2 of 2 episodes" in compared.conclusion
    assert "Infinity" not in (compared.folder / "compare.json").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slots": 700}, "alice.end.*1200 m.*800 slots"),
        ({"alice.end": [500, -1]}, "alice.end.*outside"),
        ({"alice.mean_dbm": None, "alice.peak_to_mean": 2}, "peak_to_mean.*mean_dbm"),
        ({"jammer.mean_dbm": 3}, "jammer.mean_dbm"),
    ],
)
def test_an_impossible_commitment_is_refused(settings, message):
    with pytest.raises(BadInput, match=message):
        load_scenario("zhang2019", settings)


def test_the_guard_holds_a_flown_policy_to_both():
    flown = api.fly("zhang2019", policy=UNPACED, vehicles="kinematic", settings=SHORT)
    with (flown.folder / "slots.csv").open() as file:
        rows = list(csv.DictReader(file))
    sent_mw = [10 ** (float(row["alice_dbm"] or "-inf") / 10) for row in rows]
    assert max(sent_mw) == pytest.approx(4 * 10**0.5, 1e-4)
    assert np.mean(sent_mw) == pytest.approx(10**0.5, 1e-4)
    assert [float(rows[-1][f"alice_{axis}"]) for axis in "xy"] == pytest.approx([410, 685], abs=2)
    simulated = api.simulate("zhang2019", policy=UNPACED, settings=SHORT)
    assert flown.summary.mean_score == pytest.approx(simulated.summary.mean_score, rel=0.02)
    assert [row.outcome for row in flown.summary.requirements] == ["met", "met"]
    assert simulated.summary.min_separation_m is None
