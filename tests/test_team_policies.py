"""The baselines and the team policy, against hidden Eves and with any number of jammers."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hills import hilly, saved

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario, mission_of
from uav_secure.missions.controls import contract_of
from uav_secure.missions.secrecy.belief import hidden_places
from uav_secure.missions.secrecy.policies.forecast import Forecast, Trial
from uav_secure.missions.secrecy.policies.radio_map import CELL_M, RadioMap
from uav_secure.missions.secrecy.policies.ranked_leak import ranked_leak
from uav_secure.missions.secrecy.policies.tracking import MOST_OFF_M, Tracker
from uav_secure.missions.secrecy.simulator import resting_places
from uav_secure.policies import load_policy
from uav_secure.radio.units import decibels
from uav_secure.rollout import play_slots

FAST = {"slots": 30, "alice.speed_mps": 15, "jammer.speed_mps": 15, "motion": "instant"}


def flown(name, policy, episodes, settings):
    """The last slot's outcome."""
    scenario, kept = load_scenario(name, FAST | settings | {"policy": policy}), []
    play_slots(
        scenario,
        load_policy(scenario),
        Draws.of(scenario.seed, 0, episodes),
        lambda _, o: kept.append(o),
    )
    return kept[-1]


@pytest.mark.parametrize("rule", ["worst", "mean", "colluding"])
def test_the_forecast_is_the_mean_of_the_truth(rule):
    keys = {"eve_rule": rule, "eves": [{"at": [280, 320]}], "channel.jamming_cancelled_db": 3}
    scenario = load_scenario("jammer_ring", keys)
    scene = mission_of(scenario).scene(scenario, Draws.of(0, 0, 4000))
    places = np.array(
        [(281, 250, 15), (330, 250, 20), (220, 270, 20), (280, 190, 20), (99, 9, 20.0)]
    )
    view = scene.sense(np.tile(places, (4000, 1, 1)), np.zeros((4000, 5, 3)), 0)
    trial = Trial(Forecast(scenario, view.of_episodes(np.arange(1))), places[:, None, None], 0)
    expected = trial.tune()[0]
    truth = scene.score(view.positions, view.velocities, trial.powers_dbm.repeat(4000, 0), 0)
    assert expected == pytest.approx((truth.bob_rate - truth.eve_rate).mean(), abs=0.06)


@pytest.mark.parametrize(("name", "separately"), [("dual_uav_hidden", 7.29), ("jammer_ring", 8.50)])
def test_the_best_fixed_placement_is_that_of_a_separate_optimisation(name, separately):
    assert flown(name, "placement", 1000, {}).score.mean() > separately - 0.05


@pytest.mark.parametrize("policy", ["greedy", "planner", "team"])
def test_a_flight_does_not_depend_on_where_the_hidden_eves_were_drawn(policy):
    one, other = (flown("jammer_ring", policy, 1, {"seed": s, "slots": 6}).truth for s in (1, 2))
    assert not np.allclose(one.eves.positions, other.eves.positions)
    assert np.array_equal(one.positions, other.positions)


@pytest.mark.parametrize(
    "settings",
    [
        {"jammer.count": 8, "channel.environment": "high_rise"},
        {"jammer.count": 2, "bob": [[280, 250], [300, 250]], "hidden_eves.hunt_mps": 1},
        {"eves": [{"at": [280, 290], "within_m": 9}], "channel.noise_dbm": -120, "slot_s": 10},
    ],
)
def test_every_team_gains_on_silent_jammers(settings):
    silent, *others = (
        flown("dual_uav_hidden", policy, 100, settings | {"slots": 16}).score.mean()
        for policy in ("silent", "planner", "team")
    )
    assert min(others) > silent + 0.3


@pytest.mark.parametrize("policy", ["greedy", "placement", "planner", "team"])
def test_alice_needs_no_jammer(policy):
    outcome = flown("dual_uav_hidden", policy, 200, {"jammer.count": 0, "slots": 8})
    assert outcome.score.mean() == pytest.approx(4.83, abs=0.3)


@pytest.mark.parametrize("policy", ["greedy", "placement", "planner", "team"])
def test_under_field_margins_no_command_leads_into_anyones_zone(policy):
    scenario = load_scenario("dual_uav", {"margins": "field", "policy": policy})
    simulator, decide = (
        mission_of(scenario).simulator(scenario, Draws.of(0, 0)),
        load_policy(scenario),
    )
    nearest_m = []
    for _ in range(25):
        commands = decide(view := simulator.view())
        ends = resting_places(scenario, view) + commands.velocities * scenario.slot_s
        nearest_m.append(np.hypot(*(ends[0, 0] - view.bob[0])[:2]))
        simulator.step(commands)
    kept_m = scenario.failsafes.off_people_m + scenario.kept.edge_m
    assert kept_m <= min(nearest_m) < kept_m + 1


@pytest.mark.parametrize(
    ("name", "key"), [("dual_uav_hidden", "hidden_eves"), ("jammer_ring", "jammer")]
)
def test_the_policy_that_sees_only_reported_eves_and_one_jammer_is_refused(name, key):
    with pytest.raises(BadInput, match=f"{key}.count: the policy was trained for"):
        api.simulate(name, policy="dual_uav")


def test_long_slots_train_the_team_policy_which_then_serves_another_team():
    settings = ["slots=3", "slot_s=20", "alice.speed_mps=15"]
    trained = api.train("dual_uav", rounds=1, settings=settings).policy
    assert flown("jammer_ring", str(trained), 1, {"slots": 2, "slot_s": 20}).powers_dbm.shape == (
        1,
        5,
    )


@pytest.mark.parametrize("policy", ["greedy", "placement", "planner", "team"])
def test_a_policy_scores_on_a_plateau_as_on_flat_ground(policy, tmp_path):
    plateau = hilly(lambda x, y: np.interp(x, (540, 570), (200, 0)), size_m=600.0)
    level = {"slots": 16, "jammer.start": [230, 200]}
    flat, high = (
        flown("dual_uav", policy, 1, level | keys)
        for keys in ({}, {"site": saved(plateau, tmp_path / "plateau")})
    )
    assert high.truth.positions[0, :, 2] == pytest.approx([215, 220], abs=0.5)
    assert high.score == pytest.approx(flat.score, abs=0.15)


def test_the_team_policy_is_no_worse_than_silence_where_jamming_gains_nothing():
    radio = {"noise_dbm": -85, "frequency_hz": 6e9, "environment": "high_rise"}
    keys = {"channel": radio, "slot_s": 10, "slots": 8, "random_layout": {}}
    silent, ours = (flown("dual_uav", p, 12, keys).score.mean() for p in ("silent", "team"))
    assert ours >= silent


def test_among_buildings_the_team_policy_finds_places_that_single_steps_do_not():
    climbs = {f"{uav}.height_range_m": [10, 60] for uav in ("alice", "jammer")}
    keys = climbs | {"channel.model": "site", "margins": "field", "random_layout": {}}
    greedy, ours = (flown("dual_uav", p, 12, keys).score.mean() for p in ("greedy", "team"))
    assert ours > greedy + 0.5


def test_the_radio_map_answers_alike_whatever_it_was_asked_before():
    scenario = load_scenario("dual_uav_drill", {"random_layout": {}})
    scene = mission_of(scenario).scene(scenario, Draws.of(0, 0, 3))
    view = scene.sense(scene.starts, 0 * scene.starts, 0)
    places, used = np.round(scene.starts.swapaxes(0, 1) / CELL_M) * CELL_M, RadioMap(scenario, 8)
    used.to_spots(view.of_episodes(np.array([2])), 0.0)(places[:1, 2:] + 0.4)
    spots = hidden_places(scenario, view.bobs, 8).swapaxes(0, 1)
    traced_db = -view.channel.noise_dbm - view.channel.matrix_db(places, spots)
    assert decibels(used.to_spots(view, 0.0)(places)) == pytest.approx(traced_db, abs=1e-3)


def test_the_radio_map_is_near_the_traced_links_to_an_eve_who_has_a_disc():
    scenario = load_scenario("dual_uav_drill")
    scene = mission_of(scenario).scene(scenario, Draws.of(0, 0, 20))
    view, random = scene.sense(scene.starts, 0 * scene.starts, 0), np.random.default_rng(0)
    within_m = np.tile([5.0, 5.0, 5.0, 0.0], (20, 1))
    view = replace(view, eves=replace(view.eves, within_m=within_m))
    places = random.uniform((240, 210, 15), (320, 290, 30), (6, 20, 3))
    heard = RadioMap(scenario, 8).to_patches(view)(places)
    traced_db = view.channel.gain_db(places, view.eves.positions.swapaxes(0, 1)[:3, None])
    assert np.median(np.abs(decibels(heard[:3]) - traced_db)) < 0.5
    assert not heard[3::4].any()


@pytest.mark.parametrize("spots", [1, 2, 13, 48, 97])
@pytest.mark.parametrize("helpers", [None, 2])
def test_the_ranked_leak_is_that_of_a_plain_sort(spots, helpers):
    random = np.random.default_rng(spots)
    signal, noise = (
        10 ** random.uniform(-3, 6, (spots, 1, 5, 37)),
        1 + random.random((spots, 3, 1, 37)),
    )
    listed, chances = 10 ** random.uniform(-3, 6, (3, 5, 37)), random.random(spots).astype("f4")
    ranked = np.sort(signal / noise, axis=0)
    lower = (ranked.cumsum(axis=0).T / np.arange(1, spots + 1)).T
    sinr = ranked + listed + helpers * lower if helpers else np.maximum(ranked, listed)
    expected = np.tensordot(chances, np.log2(1 + sinr), 1)
    leak = ranked_leak(signal, noise, listed, chances, helpers)
    assert leak == pytest.approx(expected, rel=1e-5, abs=1e-6)


def tracked(scenario, episodes, slots, change=lambda view: view):
    """The scene, and each slot's reported and tracked beliefs."""
    scene = mission_of(scenario).scene(scenario, Draws.of(0, 0, episodes))
    views = [change(scene.sense(scene.starts, 0 * scene.starts, slot)) for slot in range(slots)]
    return scene, views, list(map(Tracker(scenario, views[0]), views))


def test_tracking_leaves_exact_reports_as_they_are():
    eves = [{"path": [[100, 210], [113.3, 210], [113.3, 215]], "speed_mps": 2}, {"at": [108, 211]}]
    _, views, beliefs = tracked(load_scenario("dual_uav", {"eves": eves}), 1, 40)
    assert all(belief is view for belief, view in zip(beliefs, views, strict=True))


def test_tracking_halves_the_error_of_reports_in_any_order_and_its_disc_holds_most_eves():
    def shuffled(view):
        return replace(view, eves=view.eves.taken(np.roll(np.arange(4), view.slot), axis=1))

    scene, views, beliefs = tracked(load_scenario("dual_uav_drill"), 100, 301, shuffled)
    truth = scene.layout.eves_at(300.0).positions
    raw_m, ours_m = (
        np.linalg.norm(x[-1].eves.positions - truth, axis=-1) for x in (views, beliefs)
    )
    assert ours_m.mean() < raw_m.mean() / 2
    assert (ours_m < beliefs[-1].eves.within_m).mean() > 0.75


def test_an_eve_who_walks_unannounced_is_never_far_from_her_track():
    def still(view):
        return replace(view, eves=replace(view.eves, velocities=0 * view.eves.velocities))

    _, views, beliefs = tracked(load_scenario("dual_uav"), 1, 200, still)
    assert np.abs(beliefs[-1].eves.positions - views[-1].eves.positions).max() <= MOST_OFF_M + 1e-9


def test_a_drill_episode_is_the_same_alone_as_in_a_batch():
    scenario = load_scenario("dual_uav_drill").model_copy(update={"slots": 30})
    batch, alone = (
        play_slots(scenario, load_policy(scenario), Draws.of(0, *which))[0]
        for which in ((0, 7), (5, 1))
    )
    assert np.array_equal(batch[5], alone[0])


def test_the_released_site_policy_runs_and_its_kind_now_trains_the_team_policy():
    keys = {"hidden_eves": None, "faults": [], "observation": "site", "slots": 12}
    keys["margins"] = "tight"  # As it was trained.
    silent, stored = (
        flown("dual_uav_drill", p, 1, keys).score for p in ("silent", "dual_uav_drill")
    )
    assert stored > silent
    assert contract_of(load_scenario("dual_uav_drill", keys), "mission").settings == {
        "observation": "team"
    }


def test_training_is_refused_for_an_alice_who_must_plan_her_whole_flight():
    with pytest.raises(BadInput, match="use `--policy planner`"):
        api.train("zhang2019")


def test_a_report_names_the_strongest_baseline():
    run = api.simulate("dual_uav", policy="silent", settings={"slots": 40})
    page = (run.folder / "report.html").read_text()
    means = dict(re.findall(r"<tr><td>(\w+)</td><td>([\d.]+)</td><td>[-+−]", page))
    assert means.keys() == {"loud", "silent", "greedy", "placement", "planner"}
    assert f"The strongest is <b>{max(means, key=lambda name: float(means[name]))}</b>" in page
