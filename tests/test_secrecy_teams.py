"""Eves who are not reported exactly, teams of jammers and Bobs, and the code rate."""

import json

import numpy as np
import pytest
import shapely
from support import cli, needs_ros, recorded, set_options, summary_of

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import changed, load_scenario
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.secrecy.world import hidden, truth
from uav_secure.policies import load_policy
from uav_secure.rollout import play_slots
from uav_secure.runs.slots import read_slots

BOBS = [[280, 250], [260, 275], [300, 270]]
QUIET_RING = {"policy": "loud", "jammer.powers_dbm": [0]}


def flown(name, settings, episodes=1):
    """The columns of slots.csv, as (episodes, slots)."""
    scenario, rows = load_scenario(name, settings), []
    draws = Draws.of(scenario.seed, 0, episodes)
    play_slots(scenario, load_policy(scenario), draws, lambda _, out: rows.append(out.columns()))
    return {key: np.array([row[key] for row in rows]).T for key in rows[0]}


def track(table, name):
    return np.stack([table[f"{name}_x"], table[f"{name}_y"]], axis=-1)


def range_m(one, other):
    return np.linalg.norm(np.subtract(one, other), axis=-1)


def true_eves(name, settings, episodes):
    scene = SecrecyScene(load_scenario(name, settings), Draws.of(0, 0, episodes))
    return scene.true_eves.at(0.0).positions[..., :2], scene.reports(0.0)


def test_hidden_eves_are_uniform_in_range_and_bearing_and_never_reported():
    places, reports = true_eves("dual_uav_hidden", {}, 1000)
    east, north = (places - (280, 250)).reshape(-1, 2).T
    quartiles = np.linspace(0, 1, 5)
    assert np.quantile(np.hypot(east, north), quartiles) == pytest.approx(
        30 + 120 * quartiles, abs=4
    )
    assert np.quantile(np.arctan2(north, east) / np.pi, quartiles) == pytest.approx(
        2 * quartiles - 1, abs=0.06
    )
    assert not reports.present.any() and not reports.positions.any()


def test_no_hidden_eve_is_inside_the_inner_ring_of_any_bob():
    places, _ = true_eves("dual_uav_hidden", {"bob": BOBS}, 500)
    nearest_m = range_m(places[:, :, None], BOBS).min(axis=-1)
    assert nearest_m.min() >= 30 and nearest_m.max() <= 150


def test_an_eve_is_anywhere_in_her_disc_and_reported_at_its_centre():
    places, reports = true_eves("dual_uav", {"eves.1.within_m": 20}, 1000)
    off_m = range_m(places[:, 1], (280, 290))
    assert off_m.max() <= 20 and (off_m < 10).mean() == pytest.approx(0.25, abs=0.04)
    assert (reports.positions[:, 1] == (280, 290, 0)).all()
    assert (reports.within_m == (0, 20, 0, 0)).all()


@pytest.mark.parametrize("site", ["urban", "flat"])
def test_hunters_hear_more_and_keep_to_their_speed_the_ring_and_the_streets(site):
    settings = {"site": site, "area_m": [500, 500], "policy": "silent", "slots": 80}
    still = flown("dual_uav_hidden", settings, 8)
    hunted = flown("dual_uav_hidden", settings | {"hidden_eves.hunt_mps": 2}, 8)
    walks = np.stack([track(hunted, f"eve{index}") for index in range(4)])
    assert range_m(walks[:, :, 1:], walks[:, :, :-1]).max() <= 2 + 1e-9
    assert range_m(walks, (280, 250)).min() >= 30 - 1e-9
    assert hunted["secrecy"][:, -1].mean() < still["secrecy"][:, -1].mean() - 1
    if streets := load_scenario("dual_uav_hidden", settings).place.streets:
        lines = shapely.MultiLineString([street.points for street in streets])
        assert shapely.distance(shapely.points(walks), lines).max() < 4.5
    else:
        assert range_m(walks[:, :, -1], (280, 250)).max() < 33


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("jammer_ring", {"margins": "field", "hidden_eves.range_m": [1, 40]}),
        ("dual_uav_hidden", {"policy": "greedy", "hidden_eves.hunt_mps": 2}),
        ("dual_uav", {"policy": "greedy", "margins": "field", "eves.1.within_m": 40}),
    ],
)
def test_a_flight_does_not_depend_on_where_the_eves_were_drawn(name, settings, monkeypatch):
    settings = settings | {"slots": 12, "secret_rate": {"leak": 0.1}}

    def everything():
        scene = SecrecyScene(load_scenario(name, settings), Draws.of(0, 0))
        return flown(name, settings), scene.vehicles(), scene.props()

    first, *known = everything()
    hidden_at, in_disc = hidden.hidden_at, truth.in_disc
    monkeypatch.setattr(hidden, "hidden_at", lambda *given: hidden_at(*given[:3], 1 - given[3]))
    monkeypatch.setattr(truth, "in_disc", lambda radius_m, shares: in_disc(radius_m, 1 - shares))
    second, *also_known = everything()
    assert known == also_known
    assert range_m(track(first, "eve1"), track(second, "eve1"))[0, 0] > 1
    for key in first:
        if not key.startswith(("eve", "secrecy")):
            np.testing.assert_array_equal(first[key], second[key], key)


def test_secrecy_is_recomputed_from_a_teams_columns():
    settings = {"jammer.count": 8, "bob": BOBS, "turn_slots": 2, "slots": 12, "policy": "loud"}
    settings |= {"channel.jamming_cancelled_db": 20, "channel.shadowing_db": 3}
    table = flown("jammer_ring", settings, 3)
    assert table["served"][0].tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert track(table, "bob")[0, ::2].tolist() == BOBS * 2
    jammers = ["jammer", *(f"jammer{index}" for index in range(1, 8))]

    def rate(receiver, gain_db, cancelled_db):
        def mw(uav):
            return 10 ** ((table[f"{uav}_dbm"] - table[f"{uav}_{receiver}_loss_db"] + gain_db) / 10)

        jamming = sum(map(mw, jammers)) / 10 ** (cancelled_db / 10)
        return np.log2(1 + mw("alice") / (jamming + 10**-9.7))

    expected = rate("bob", 0, 20) - np.max([rate(f"eve{i}", 10, 0) for i in range(4)], axis=0)
    assert expected.max() > 1
    np.testing.assert_allclose(table["secrecy"], np.maximum(expected, 0), atol=1e-9)


def test_no_jammer_scores_as_a_silent_one():
    settings = {"policy": "silent", "slots": 20}
    alone = flown("dual_uav_hidden", settings | {"jammer.count": 0}, 3)
    assert "jammer_x" not in alone
    np.testing.assert_allclose(alone["secrecy"], flown("dual_uav_hidden", settings, 3)["secrecy"])


@pytest.mark.parametrize("drawn", [None, {"start_range_m": [1, 4]}])
def test_a_team_starts_apart(drawn):
    scenario = load_scenario("jammer_ring", {"jammer.count": 8, "random_layout": drawn})
    starts = SecrecyScene(scenario, Draws.of(0, 0, 50)).starts
    assert (range_m(starts[:, :, None], starts[:, None]) + 99 * np.eye(9)).min() >= 3


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("jammer_ring", QUIET_RING | {"jammer.start": [280, 215]}),
        ("dual_uav_hidden", {"policy": "silent", "eve_rule": "colluding"}),
        ("dual_uav", {"policy": "silent", "eves.1.within_m": 15, "channel.rician_k": 10}),
        ("dual_uav", {"policy": "silent", "faults": [{"gps": {"error_m": 2}}]}),
    ],
)
def test_the_leak_share_is_the_risk_that_was_asked_for(name, settings):
    settings = settings | {"secret_rate": {"leak": 0.1}, "slots": 2, "alice.start": [280, 250]}
    table = flown(name, settings, 2000)
    assert table["secret_rate"].min() > 0
    assert (table["secrecy"] < table["secret_rate"]).mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    "settings", [{}, {"hidden_eves": {"hunt_mps": 10}, "site": "flat", "area_m": [500, 500]}]
)
def test_nothing_leaks_to_exact_reports_or_to_hunters(settings):
    settings = settings | {"policy": "silent", "secret_rate": {"leak": 0.01}, "slots": 30}
    table = flown("dual_uav", settings, 4)
    assert (table["secrecy"] >= table["secret_rate"]).all()
    assert (table["secrecy"] - table["secret_rate"])[:, -1].max() < 0.3


def test_runs_comparisons_and_requirements_give_the_codes_figures(tmp_path):
    settings = {"policy": "silent", "secret_rate": 4, "slots": 20, "bob": BOBS[:2]}
    settings |= {"requirements.leak_share": {"at_most": 0.01}}
    api.simulate("dual_uav_hidden", settings=settings, episodes=6, out=tmp_path / "run")
    summary, table = summary_of(tmp_path / "run"), read_slots(tmp_path / "run")
    leaked = (table["secrecy"] < 4).mean()
    assert 0 < leaked < 1
    assert summary["leak_share"] == summary["secrecy_outage"] == pytest.approx(leaked)
    assert summary["secret_throughput"] == pytest.approx(4 * (1 - leaked))
    joules = 3600 * sum(use["used_wh"] for use in summary["energy"].values())
    assert summary["secret_bits_per_joule"] == pytest.approx(4 * (1 - leaked) * 20 * 1e7 / joules)
    by_bob = table["secrecy"].reshape(6, 10, 2).mean(axis=1)
    assert summary["worst_bob_secrecy"] == pytest.approx(by_bob.min(axis=1).mean())
    assert {r["key"]: r["outcome"] for r in summary["requirements"]}["leak_share"] == "missed"

    out = tmp_path / "compared"
    api.compare("dual_uav_hidden", ["silent", "loud"], settings=settings, episodes=6, out=out)
    silent = json.loads((out / "compare.json").read_text())["policies"][0]
    for key in ("leak_share", "secret_throughput", "secret_bits_per_joule", "worst_bob_secrecy"):
        assert silent[key] == pytest.approx(summary[key])
    assert "Leak share" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"jammer.count": 9}, "jammer.count: got 9"),
        ({"bob": [[9, 9]] * 9}, "bob: has too many items; list at most 8"),
        ({"bob": [[9, 9], [900, 9]]}, "bob.1: .* is outside the area"),
        ({"bob": BOBS, "turn_slots": 150}, "turn_slots: .* equal turns"),
        ({"hidden_eves": None}, "eves: list at least 1, or set hidden_eves"),
        ({"hidden_eves.range_m": [90, 30]}, "hidden_eves.range_m: write the least first"),
        ({"secret_rate": {"leek": 0.1}}, "secret_rate.leek: is not a known key"),
        ({"secret_rate": "fast"}, "secret_rate: got 'fast'"),
        ({"requirements.leak_share.at_most": 0.1}, "leak_share: set secret_rate"),
    ],
)
def test_bad_keys_are_refused(settings, words):
    with pytest.raises(BadInput, match=words):
        load_scenario("jammer_ring", settings)


@pytest.mark.parametrize("count", [0, 4])
def test_a_policy_for_one_jammer_is_refused_for_another_team(count):
    scenario = load_scenario("jammer_ring", {"jammer.count": count, "policy": "dual_uav"})
    with pytest.raises(BadInput, match=r"jammer\.count"):
        load_policy(scenario)


def test_a_scenario_with_a_team_is_stored_whole():
    scenario = load_scenario("jammer_ring", {"bob": BOBS, "secret_rate": {"leak": 0.01}})
    assert changed(scenario, {}) == scenario


@needs_ros
def test_a_team_flies_as_it_simulates_and_the_crew_hears_of_no_hidden_eve(tmp_path):
    settings = QUIET_RING | {"jammer.count": 2, "bob": BOBS[:2], "turn_slots": 4, "slots": 8}
    settings |= {"hidden_eves.hunt_mps": 2, "secret_rate": {"leak": 0.1}, "margins": "field"}
    settings |= {"eves": [{"at": [330, 290], "within_m": 20}], "jammer.start": [240, 220]}
    options = ["--vehicles=kinematic", "--out", tmp_path / "run", *set_options(settings)]
    result = cli("fly", "jammer_ring", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    table, simulated = read_slots(tmp_path / "run"), flown("jammer_ring", settings)
    assert max(range_m(*track(table, f"eve{i}")[[0, -1]]) for i in range(1, 5)) > 8
    for key in ("secrecy", "secret_rate", "served", "jammer1_x", "eve0_x", "eve2_x", "eve3_y"):
        np.testing.assert_allclose(table[key], simulated[key][0], atol=0.6, err_msg=key)
    assert summary_of(tmp_path / "run")["secret_throughput"] > 0
    for message in recorded(tmp_path / "run", "/eves"):
        assert [(e.position.x, e.position.y, e.within_m) for e in message.eves] == [(330, 290, 20)]
    for message in recorded(tmp_path / "run", "/scenery"):
        assert message.positions_m.reshape(-1, 3)[:, :2].tolist() == [*BOBS[:2], [330, 290]]
