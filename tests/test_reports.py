"""Reports and printed results agree with their data, and can be read on a phone."""

import html
import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from console_support import browser_pages
from support import ROOT, cli, needs_ros, summary_of

from uav_secure import api
from uav_secure.commands.compare import conclusion_of
from uav_secure.missions import load_scenario
from uav_secure.runs.summary import Event, Summary

RELEASED = ROOT / "tests" / "data" / "released"
THREE_FIRES = (
    "fires=[{at: [600, 600], slots: 30}, {at: [1900, 1900], start_slot: 10},"
    " {at: [600, 1900], start_slot: 35}]"
)
open_page = pytest.fixture(browser_pages)


def released(name):
    return Path(shutil.copytree(RELEASED / name, name))


def words(page):
    """The page's text from its heading on."""
    body = Path(page).read_text().partition("<h1>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def as_flown(run, slots, forfeited):
    """Turns a simulated run into the folder of a flight that ended after so many slots."""
    summary, file = run.summary, run.folder / "slots.csv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[: 1 + slots]))
    summary.vehicles, summary.requirements = "kinematic", []
    summary.scored_slots, summary.forfeited_slots = slots + forfeited, forfeited
    left_s = summary.mission_start_s + slots * load_scenario(run.folder / "scenario.yaml").slot_s
    summary.events = [
        Event(
            time_s=left_s, level="warning", source=name, text="return: the wind is over its limit"
        )
        for name in summary.energy
    ]
    summary.save(run.folder)
    return words(api.report(run.folder))


def test_a_released_rehearsal_opens():
    page = words(api.report(released("rehearsal")))
    for part in (
        "NO-GO: missed Secrecy",
        "57.0%",
        "release 0.1.0",
        "spy",
        "0 of 20",
        "secrecy 87%",
    ):
        assert part in page


def test_a_released_flight_opens_with_its_own_requirements():
    page = words(api.report(released("flight")))
    assert "met A fire's best picture ≥ 300,000 bit/s" in page
    assert "met Least charge on landing" in page
    assert "not tested Crashes" in page


def test_a_flight_that_was_stopped_in_the_air_did_not_test_its_landing():
    folder = released("stopped")
    summary, page = Summary.load(folder), words(api.report(folder))
    assert "not tested Least charge on landing" in page
    assert f"cover only the {summary.scored_slots} slots that were flown" in page
    assert f"The {summary.mission_start_s + summary.scored_slots:.0f} s of the flight" in page
    assert "wind begins" not in page.partition("Requirements")[0]


@pytest.mark.parametrize(
    ("forfeited", "rule", "tally"),
    [
        (0, "cover only the 10 slots", "10 of 10 slots"),
        (30, "The other 30 count", "10 of 40 slots"),
    ],
)
def test_the_rule_that_is_stated_is_the_one_that_was_used(forfeited, rule, tally):
    page = as_flown(api.simulate("dual_uav", settings=["slots=40"]), 10, forfeited)
    assert rule in page
    assert tally in page
    assert ("for 30 s Alice had left the mission" in page) == bool(forfeited)


@needs_ros
def test_simulate_and_fly_print_and_keep_the_same_requirements():
    settings = "--set", "slots=20", "--set", "faults=[{clear_airspace: , start_s: 5}]"
    simulated = cli("simulate", "dual_uav", *settings, "--out", "simulated")
    flown = cli("fly", "dual_uav", *settings, "--vehicles", "kinematic", "--out", "flown")
    for done in (simulated, flown):
        assert re.search(r"missed +Secrecy ≥ 2 bit/s/Hz .* 5 of 20 slots", done.stdout)
        assert "for 15 s Alice had left the mission" in done.stdout
        assert "0 crashes" in done.stdout
    kept = [
        [(row["key"], row["outcome"], row["held"], row["remarks"]) for row in rows]
        for rows in (summary_of(name)["requirements"] for name in ("simulated", "flown"))
    ]
    assert kept[0] == kept[1]


def test_simulate_judges_all_its_episodes():
    faults = "faults=[{clear_airspace: , start_s: 5, chance: 0.5}]"
    summary = api.simulate("dual_uav", episodes=1100, settings=["slots=10", faults]).summary
    secrecy = summary.requirements[0]
    assert 500 < summary.abandoned_episodes < 600
    assert (secrecy.counted, secrecy.held) == (11_000, 11_000 - 5 * summary.abandoned_episodes)


def test_a_miss_comes_first_and_says_which_fire_when_and_why():
    run = api.simulate(
        "wildfire", policy="greedy", settings=["slots=40", "ues.count=4", THREE_FIRES]
    )
    page = as_flown(run, 40, 0)
    assert page.startswith("Wildfire streaming Missed: ")
    assert (
        "Fire 1 went unwatched for 150 s, from 50 to 200 s into the mission (slots 10–39): "
        "for 100 s no UE was free for it"
    ) in page
    assert "1 of 2 fires" in page
    assert (
        "Not counted, as they burnt for under 120 s of the mission: 1 of the 3 fires (fire 2)"
        in page
    )
    # A fire that would have started after the vehicles left counts as it does in a simulation.
    assert "Fire 1 went unwatched for 150 s" in as_flown(run, 5, 35)


def test_a_crowded_report_can_be_read_on_a_phone(open_page):
    folder = released("flight")
    summary = Summary.load(folder)
    crowd = [("warning", f"ue{n}", "return: the airspace must be cleared") for n in range(13)]
    crowd += [("warning", "faults", f"<i>fault</i> {n} begins") for n in range(5)]
    summary.events += [Event(time_s=200, level=a, source=b, text=c) for a, b, c in crowd]
    summary.save(folder)
    for report in (api.report(released("rehearsal")), api.report(folder)):
        page = open_page(report.resolve().as_uri())
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        verdict = page.locator("#requirements td").first
        assert verdict.inner_text() in ("met", "missed")
        assert verdict.bounding_box()["x"] + verdict.bounding_box()["width"] <= 390
    labels = page.locator(".moment:has(i) > span:first-child").all()
    assert (
        labels[0].inner_text()
        == "200 s · ue0, ue1, ue2 and 10 more: return: the airspace must be cleared"
    )
    boxes = [label.bounding_box() for label in labels]
    assert len(boxes) == 6
    assert all(a["y"] + a["height"] <= b["y"] for a, b in itertools.pairwise(boxes))


def test_compare_names_its_scenario_and_its_winner():
    compared = api.compare("dual_uav", ["loud", "greedy"], episodes=2, settings=["slots=20"])
    best = max(compared.standings, key=lambda standing: standing.score.mean).policy
    page = words(compared.report)
    assert "Scenario dual_uav --set slots=20" in page
    assert f"The winner is {best}" in page
    assert json.loads((compared.folder / "compare.json").read_text())["best"] == [best]


def test_compare_calls_a_lead_within_its_interval_a_tie():
    a, noise = np.arange(20.0), np.tile([1.0, -0.9], 10)
    best, text = conclusion_of({"a": a, "b": a + noise, "c": a - 5, "ceiling": a + 9})
    assert best == ["b", "a"]
    assert text.startswith("A tie between b and a")
    assert conclusion_of({"a": a, "b": a + 0.01})[0] == ["b"]
