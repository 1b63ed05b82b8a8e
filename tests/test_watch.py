"""A long watch in the batched simulator, and what its rehearsal says that it needs."""

import itertools
import json

import numpy as np
import pytest

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.policies import load_policy
from uav_secure.rehearsal.conditions import in_the_field
from uav_secure.rehearsal.excerpt import excerpt_of
from uav_secure.rollout import roll_out
from uav_secure.runs.slots import read_slots

# Fourteen minutes on batteries that last for seven.
SMALL = {
    "site": "flat",
    "policy": "greedy",
    "slots": 170,
    "max_fires": 1,
    "crew": 2,
    "fire_radius_m": 30,
    "safe_distance_m": 20,
    "region_depth_m": 60,
    "ues.count": 3,
    "bs": {"height_m": 25, "start": [150, 250]},
    "airframe.battery_wh": 24,
    "channel.access": "ofdma",
    "fires": [{"at": [380, 250], "height_m": 10, "slots": 1000}],
}
WATCH = SMALL | {"watch": {"battery_change_s": 20, "overlap_s": 10}}


def watch(episodes=1, field=True, **settings):
    """The rollout, and its (episodes, slots) columns."""
    scenario, rows = load_scenario("wildfire", WATCH, settings), []
    scenario = in_the_field(scenario) if field else scenario
    draws, policy = Draws.of(0, 0, episodes), load_policy(scenario)
    flown = roll_out(scenario, policy, draws, lambda _, outcome: rows.append(outcome.columns()))
    return flown, {key: np.stack([row[key] for row in rows], axis=1) for key in rows[0]}


def test_posts_and_the_bs_are_handed_over_without_a_gap_or_a_conflict():
    flown, table = watch(4, faults=[{"messages": {"loss": 0}}])
    # The policy's own crowding may nudge one UE out of its region for a slot.
    assert table["streaming_ues"].min() > 0 and table["streaming_ues"].mean() > 1.99
    assert set(table["receiver"][0]) == {0, 1}
    assert np.isnan(flown.landing.left_s).all() and not flown.logbook.unrelieved.any()
    assert flown.landing.landed.all() and flown.min_separation_m.min() > 8
    sorties = flown.logbook.sorties[0]
    assert flown.battery_left[0] == min(one.charge for one in sorties) > 0.15
    own = [one for one in sorties if one.vehicle == "bs0"]
    first, second = own[:2]
    assert first.launch_s < 0 == first.on_station_s < first.relieved_s < first.landing_s
    assert first.landing_s + 20 <= first.changed_s <= second.launch_s < second.on_station_s


def test_a_watch_without_spares_has_gaps_but_flies_again():
    flown, table = watch(**{"ues.count": 2, "watch.bs_aircraft": 1})
    seen = table["fire0_seen_bps"][0] > 0
    assert 0.4 < seen.mean() < 0.9 and seen[120:].any() and not flown.abandoned[0]


def test_a_failed_aircraft_is_replaced_at_once_and_never_flies_again():
    flown, _ = watch(
        field=False,
        slots=120,
        faults=[{"failure": {"vehicle": "bs0"}, "start_s": 20, "duration_s": 5}],
    )
    sorties = [one for one in flown.logbook.sorties[0] if one.vehicle.startswith("bs")]
    assert [one.vehicle for one in sorties].count("bs0") == 1
    assert (sorties[1].vehicle, sorties[1].launch_s) == ("bs1", pytest.approx(25))


def test_nothing_launches_while_the_airspace_is_cleared_and_the_watch_then_goes_on():
    flown, table = watch(
        slots=80, faults=[{"clear_airspace": {}, "start_s": 20, "duration_s": 200}]
    )
    assert not [one for one in flown.logbook.sorties[0] if 20 <= one.launch_s < 220]
    assert table["streaming_ues"][0, -1] == 2 and not table["streaming_ues"][0, 5:44].any()


def test_few_batteries_run_out_unless_they_are_charged():
    dry, _ = watch(**{"watch.batteries": 7})
    assert len(dry.logbook.sorties[0]) == 7
    charged, _ = watch(**{"watch.batteries": 7, "watch.charge_s": 300})
    sorties = sorted(charged.logbook.sorties[0], key=lambda one: (one.battery, one.launch_s))
    assert len(sorties) > 7 and sorties[-1].battery == 7
    for one, later in itertools.pairwise(sorties):
        if one.battery == later.battery:
            assert later.launch_s >= one.landing_s + 300 * (1 - one.charge) + 20


def test_a_mast_receives_in_place_of_the_bs_and_is_kept_clear_of():
    mast = {"bs": {"start": [150, 250]}, "watch.mast": {"at": [240, 250], "height_m": 30}}
    run = api.simulate("wildfire", settings=WATCH | mast | {"slots": 120})
    table = read_slots(run.folder)
    assert list(run.summary.energy) == ["ue0", "ue1", "ue2"] and (table["bs_z"] == 30).all()
    assert (table["streaming_ues"] == 2).all() and not run.summary.fence_breaches
    assert (
        min(np.hypot(table[f"ue{n}_x"] - 240, table[f"ue{n}_y"] - 250).min() for n in range(3)) > 5
    )
    page = run.report.read_text()
    assert 'class="swap"' in page and f"The {len(run.summary.sorties)} sorties" in page


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"watch.batteries": 4}, "raise it to 5"),
        ({"watch.mast": {"at": [-5, 9]}}, "watch.mast.at"),
        ({"watch.mast": {}, "watch.bs_aircraft": 3}, "no BS flies beside a mast"),
        ({"dispatch": "instant"}, "every aircraft flies to its post"),
    ],
)
def test_keys_that_cannot_act_are_refused(settings, words):
    with pytest.raises(BadInput, match=words):
        load_scenario("wildfire", WATCH | settings)


def test_a_rehearsal_says_what_a_mission_without_relief_would_need_and_that_is_the_least():
    settings = SMALL | {"ues.count": 2, "slots": 160}
    result = api.rehearse("wildfire", episodes=4, confirm=0, workers=1, settings=settings)
    needs = json.loads((result.folder / "rehearsal.json").read_text())["needs"]
    keys = {one["key"]: one["needed"] for one in (*needs["aircraft"], needs["batteries"])}
    assert result.verdict.needs.text in result.report.read_text()
    assert f"ues.count to {keys['ues.count']}" in result.verdict.advice[0]
    usual = {"slots": 160, "watch.battery_change_s": 120, "watch.overlap_s": 30}
    assert not watch(4, **usual, **keys)[0].logbook.unrelieved.any()
    for key in ("ues.count", "watch.bs_aircraft"):
        assert watch(4, **usual, **keys | {key: keys[key] - 1})[0].logbook.unrelieved.any()


def test_an_excerpt_begins_as_the_whole_watch_does_and_leaves_out_later_faults():
    late = [{"failure": {"vehicle": "ue0"}, "start_s": 1000}]
    whole = in_the_field(load_scenario("wildfire", WATCH | {"slots": 300, "faults": late}))

    def scores_and_relief_s(scenario):
        flown = roll_out(scenario, load_policy(scenario), Draws.of(0, 0))
        return flown.scores[0], np.nanmin([one.relieved_s for one in flown.logbook.sorties[0]])

    scores, relief_s = scores_and_relief_s(whole)
    short = excerpt_of(whole, np.array([relief_s]))
    again, again_s = scores_and_relief_s(short)
    assert again_s == relief_s and again.tolist() == scores[: short.slots].tolist()
    assert short.slots < 100 and not any(fault.failure for fault in short.faults)
