"""`rehearse`: the verdict, its causes and its folder."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import cli

from uav_secure import api
from uav_secure.missions.measuring import spells
from uav_secure.rehearsal.verdict import lower_bound

SHORT = "slots=40", "policy=greedy"
SPY = "{name: <b>spy</b>, eve: {at: [280, 250]}, chance: 0.3, start_s: 20, duration_s: 12}"


def rehearse(*settings, episodes=400, name="dual_uav", out="run"):
    return api.rehearse(name, episodes=episodes, settings=(*SHORT, *settings), workers=1, out=out)


def test_the_bound_is_clopper_and_pearsons():
    assert lower_bound(10, 10) == pytest.approx(0.025**0.1)
    assert lower_bound(81, 263) == pytest.approx(0.2527, abs=1e-4)
    assert lower_bound(0, 10) == lower_bound(0, 0) == 0
    assert lower_bound(367, 367) < 0.99 < lower_bound(368, 368)
    assert lower_bound(71, 71) < 0.95 < lower_bound(72, 72)


def test_spells_count_slots_in_a_row():
    holds, restarts = np.array([1, 1, 0, 1, 1, 1], bool), np.arange(6) == 4
    assert spells(holds).tolist() == [1, 2, 0, 1, 2, 3]
    assert spells(holds, restarts).tolist() == [1, 2, 0, 1, 1, 2]


@pytest.mark.parametrize(("episodes", "status", "word"), [(400, 0, "GO"), (20, 3, "NO-GO")])
def test_a_flawless_mission_is_a_go_only_with_enough_episodes(episodes, status, word):
    done = cli("rehearse", "dual_uav", "--set", "slots=40", "--episodes", episodes, "--workers", 1)
    assert (done.returncode, done.stdout.split()[-1]) == (status, word)
    assert ("unproven" in done.stdout) == bool(status)
    assert "Terrain" in done.stdout
    assert "buildings" in done.stdout


def test_it_names_the_fault_that_breaks_the_mission_and_the_worst_episode():
    result = rehearse(f"faults=[{{wind: {{speed_mps: 4}}}}, {SPY}, {{gps: {{error_m: 0.3}}}}]")
    verdict = result.verdict
    assert not verdict.go
    assert [finding.key for finding in verdict.findings if not finding.passed] == ["secrecy"]
    assert verdict.findings[0].share == pytest.approx(1 - 0.3 * 12 / 40, abs=0.02)
    assert verdict.breaker == "Without <b>spy</b>, 48 of the 48 worst episodes pass."
    assert [blame.rescued for blame in verdict.blames] == [48, 0, 0]
    assert list(verdict.extremes.values()) == ["12 s"]

    with Path("run/episodes.csv").open() as file:
        worst = list(csv.DictReader(file))[verdict.worst_episode]
    _, _, scenario, _, episode = shlex.split(verdict.worst_command)
    again = api.simulate(scenario, settings=[episode], out="again")
    assert again.summary.mean_score == pytest.approx(float(worst["score"]))
    assert float(worst["start_s.<b>spy</b>"]) == 20

    page = result.report.read_text()
    assert "&lt;b&gt;spy" in page
    assert "<b>spy" not in page
    result.report.unlink()
    assert api.report("run").read_text() == page


def test_it_blames_no_fault_for_what_fails_without_any():
    verdict = rehearse(
        "requirements.secrecy.at_least=20", "faults=[{gps: {error_m: 1}}]", episodes=30
    ).verdict
    assert verdict.breaker == "No fault: 30 of the 30 worst episodes fail without any."


def test_it_uses_the_crews_airframe():
    verdict = rehearse("airframe={mass_kg: 8, battery_wh: 12}", episodes=5).verdict
    assert verdict.findings[0].share < 0.5
    assert not verdict.go


def test_wildfire_measures_each_fire():
    fires = "fires=[{at: [600, 600], slots: 30}, {at: [1900, 1900], start_slot: 10}]"
    verdict = rehearse(fires, "ues.count=4", name="wildfire", episodes=3).verdict
    seen, unwatched = verdict.findings[:2]
    assert (seen.share, unwatched.share) == (0.5, 0.5)
    assert unwatched.worst == "150 s"


def test_a_scenario_with_no_requirements_is_refused():
    dropped = "requirements={secrecy: , battery_left: , separation_m: , fence_breaches: }"
    with pytest.raises(api.BadInput, match="requirements: there are none"):
        rehearse(dropped)
    assert not Path("run").exists()
