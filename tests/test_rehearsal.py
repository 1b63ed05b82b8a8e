"""`rehearse`: the verdict, its causes, the flights that check it and its folder."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import cli, needs_gazebo, needs_ros, summary_of

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.faults.conditions import wind_mps
from uav_secure.faults.schedule import Schedule
from uav_secure.missions import load_scenario
from uav_secure.missions.measuring import spells
from uav_secure.rehearsal import confirming
from uav_secure.rehearsal.conditions import in_the_field
from uav_secure.rehearsal.episodes import run_episodes
from uav_secure.rehearsal.findings import findings_of, lower_bound, risks_of, worst_first

SHORT = "slots=40", "policy=greedy"
SPY = "{name: <b>spy</b>, eve: {at: [280, 250], antenna_gain_db: 30}, start_s: 20, duration_s: 12"
NONE_REQUIRED = (
    "requirements={secrecy: , exposure_s: , battery_left: , separation_m: , fence_breaches: }"
)
ONE_FIRE = "max_fires=1", "fires=[{at: [800, 1250], slots: 40}]"


def rehearse(*settings, episodes=400, name="dual_uav", out="run", confirm=0):
    settings = *SHORT, *settings
    return api.rehearse(
        name, episodes=episodes, confirm=confirm, settings=settings, workers=1, out=out
    )


def by_key(verdict):
    return {finding.key: finding for finding in verdict.findings}


def episodes_of(folder):
    with Path(folder, "episodes.csv").open() as file:
        return list(csv.DictReader(file))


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


@pytest.mark.parametrize(("episodes", "status", "word"), [(400, 0, "GO."), (20, 3, "NO-GO:")])
def test_a_flawless_mission_is_a_go_only_with_enough_episodes(episodes, status, word):
    options = "--episodes", episodes, "--workers", 1, "--confirm", 0
    done = cli("rehearse", "dual_uav", "--set", "slots=40", *options)
    line = done.stdout.splitlines()[-1]
    assert (done.returncode, line.split()[0]) == (status, word)
    assert ("too few episodes" in line) == ("--episodes 3" in done.stdout) == bool(status)
    assert "missed" not in done.stdout
    for part in ("Terrain", "buildings", "ordinary wind: 0 to 5 m/s", "Nothing was flown"):
        assert part in done.stdout


def test_ordinary_conditions_fill_in_what_the_scenario_leaves_out():
    own = ["faults=[{gps: {error_m: 0.2}}]", "airframe.max_wind_mps=3", "slot_s=0.1"]
    scenario = in_the_field(load_scenario("dual_uav_paper", own))
    assert (scenario.margins, scenario.motion) == ("field", "lagged")
    assert [fault.name for fault in scenario.faults] == [
        None,
        "ordinary wind",
        "ordinary message loss",
    ]
    assert in_the_field(scenario) == scenario
    schedule = Schedule(scenario, Draws.of(0, 0, 2000))
    assert 1.5 < max(np.linalg.norm(wind_mps(schedule, t), axis=1).max() for t in range(400)) < 3
    assert in_the_field(load_scenario("wildfire_paper")).dispatch == "fly"


@pytest.mark.parametrize(
    "own",
    [
        {"gps": {"error_m": 3}, "chance": 0.01},
        {"gps": {"error_m": 3}, "start_s": [0, 60]},
        {"gps": {"error_m": 3}, "duration_s": 30},
        {"gps": {"error_m": 3, "vehicle": "jammer"}},
    ],
)
def test_a_rare_brief_or_aimed_fault_does_not_make_the_day_easier(own):
    scenario = in_the_field(load_scenario("dual_uav", {"faults": [own]}))
    assert "ordinary GPS error" in [fault.name for fault in scenario.faults]
    assert in_the_field(scenario) == scenario


def test_identical_episodes_are_no_evidence():
    calm = "faults=[{wind: {speed_mps: 0}}, {gps: {error_m: 1e-30}}, {messages: {loss: 0}}]"
    verdict = rehearse(calm).verdict
    assert (verdict.go, verdict.distinct) == (False, 1)
    assert "too few episodes differ" in verdict.line


def test_it_names_the_fault_that_breaks_the_mission_and_the_worst_episode():
    result = rehearse(f"faults=[{{wind: {{speed_mps: 4}}}}, {SPY}, chance: 0.3}}]")
    verdict = result.verdict
    assert [one.key for one in verdict.findings if one.missed] == ["secrecy", "exposure_s"]
    assert verdict.findings[0].share == pytest.approx(1 - 0.3 * 12 / 40, abs=0.02)
    assert verdict.breaker == "The cause is <b>spy</b>: without it, the verdict is GO."
    assert [blame.verdict for blame in verdict.blames] == ["GO", "NO-GO", "NO-GO", "NO-GO"]
    assert list(verdict.extremes.values()) == ["12 s"]

    worst = episodes_of("run")[verdict.worst_episode]
    _, _, scenario, _, episode = shlex.split(verdict.worst_command)
    again = api.simulate(scenario, settings=[episode], out="again")
    assert again.summary.mean_score == pytest.approx(float(worst["score"]))
    assert float(worst["start_s.<b>spy</b>"]) == 20

    page = result.report.read_text()
    assert "&lt;b&gt;spy" in page
    assert "<b>spy" not in page
    result.report.unlink()
    assert api.report("run").read_text() == page


def test_it_blames_what_decides_the_verdict_and_not_what_makes_the_worst_episodes():
    faults = f"faults=[{{clear_airspace: , chance: 0.13, start_s: 2}}, {SPY}, chance: 0.7}}]"
    verdict = rehearse(faults, "requirements={secrecy: {share: 0.8}, exposure_s: }").verdict
    outcomes = [(blame.cause, blame.verdict, blame.exact) for blame in verdict.blames[:2]]
    assert outcomes == [("<b>spy</b>", "GO", True), ("clear airspace", "NO-GO", True)]
    assert "spy" in verdict.advice[0]


def test_a_go_states_the_worst_risk_that_it_accepts():
    verdict = rehearse(f"faults=[{SPY}, chance: 0.01}}]", "requirements.secrecy=null").verdict
    assert verdict.line.startswith("GO.")
    assert "transmitting with no secrecy is 12 s" in verdict.line


@pytest.mark.parametrize(
    ("setting", "cause", "key"),
    [
        ("airframe.battery_wh=3", "the batteries", "airframe.battery_wh"),
        (
            "control_station={at: [230, 230], backhaul_range_m: 20}",
            "the backhaul range",
            "backhaul_range_m",
        ),
        (
            "control_station={at: [150, 150], command_range_m: 100}",
            "the command range",
            "command_range_m",
        ),
    ],
)
def test_it_names_causes_that_are_no_fault(setting, cause, key):
    verdict = rehearse(setting, episodes=20).verdict
    assert verdict.line.startswith("NO-GO: missed")
    assert verdict.breaker.startswith(f"The cause is the limit of {cause}")
    assert key in verdict.advice[0]


def test_it_blames_no_fault_for_what_fails_without_any():
    verdict = rehearse(
        "requirements.secrecy.at_least=20", "faults=[{gps: {error_m: 1}}]", episodes=30
    ).verdict
    assert (
        "30 of a sample of 30 fail in ordinary conditions alone, mostly as Bob heard"
        in verdict.breaker
    )
    assert not any(blame.decisive for blame in verdict.blames)


def test_one_crash_is_a_no_go_whatever_is_required():
    scenario = in_the_field(
        load_scenario("dual_uav", [*SHORT, "requirements.crashes={at_most: 5, share: 0.5}"])
    )
    results = run_episodes(scenario, np.arange(400))
    assert all(finding.passed for finding in findings_of(scenario, results))
    results["share.crashes"][7], results["worst.crashes"][7] = 0, 1
    findings = findings_of(scenario, results)
    assert [finding.key for finding in findings if finding.missed] == ["crashes"]
    assert worst_first(findings, results)[0] == 7
    assert risks_of(scenario, results)[0][0].startswith("Crashes is 1 in episode 7")


def test_wildfire_measures_each_fire():
    fires = "fires=[{at: [600, 600], slots: 30}, {at: [1900, 1900], start_slot: 10}]"
    verdict = rehearse(fires, "ues.count=4", name="wildfire", episodes=3).verdict
    video, unwatched = verdict.findings[:2]
    assert (video.share, unwatched.share) == (0.5, 0.5)
    assert unwatched.worst == "150 s"
    assert "ues.count" in verdict.advice[0]


def test_one_good_slot_is_not_usable_video():
    weak = "ladder_bps=[300e3, 700e3]", "channel={noise_dbm: -47, rician_k: 0}"
    settings = *ONE_FIRE, *weak, "requirements.seen_bps={share: 0.5}"
    verdict = rehearse(*settings, name="wildfire", episodes=30).verdict
    assert by_key(verdict)["seen_bps"].passed
    assert by_key(verdict)["video_share"].missed
    assert "the radio link" in verdict.breaker
    assert all(float(row["worst.qoe"]) < float(row["score"]) for row in episodes_of("run"))


@pytest.mark.parametrize(
    ("setting", "confirm", "message"),
    [
        (NONE_REQUIRED, 0, "requirements: there are none"),
        ("seed=1", -1, "--confirm: use 0 to"),
    ],
)
def test_what_cannot_be_rehearsed_is_refused(setting, confirm, message):
    with pytest.raises(api.BadInput, match=message):
        rehearse(setting, confirm=confirm)
    assert not Path("run").exists()


def test_without_gazebo_it_says_that_nothing_was_flown(monkeypatch):
    monkeypatch.setattr("uav_secure.vehicles.gazebo.bindings.RELEASES", {})
    verdict = rehearse(episodes=2, confirm=3).verdict
    assert (verdict.flights, verdict.unflown) == ([], "Gazebo is not installed")


@needs_ros
@needs_gazebo
def test_a_flight_that_contradicts_the_rehearsal_is_a_no_go():
    # This policy falls silent in flight, in the typical episode alone.
    Path("shy.py").write_text(
        "import sys\n"
        "import numpy as np\n"
        "from uav_secure.missions.secrecy.simulator import Commands\n"
        "def policy(scenario):\n"
        "    shy = 'fly' in sys.argv and scenario.episode == int(open('shy.txt').read())\n"
        "    return lambda view: Commands(np.zeros((2, 3)), [-np.inf if shy else 10, -5])\n"
    )
    Path("shy.txt").write_text("-1")
    lenient = "requirements.secrecy={at_least: 0.5, share: 0.5}"
    settings = "slots=10", "policy=shy.py:policy", NONE_REQUIRED, lenient
    assert rehearse(*settings, episodes=21).verdict.go
    scores = [float(row["score"]) for row in episodes_of("run")]
    Path("shy.txt").write_text(str(np.argsort(scores)[10]))

    options = {"episodes": 21, "confirm": 2, "settings": settings, "out": "run", "resume": True}
    verdict = api.rehearse("dual_uav", **options).verdict
    worst, typical = verdict.flights
    assert (worst.episode, worst.contradictions) == (verdict.worst_episode, [])
    assert worst.score == pytest.approx(worst.predicted_score, rel=0.05)
    assert summary_of(Path("run", worst.folder))["vehicles"] == "gazebo"
    assert typical.contradictions[0].startswith("it missed Secrecy")
    assert verdict.line.startswith(f"NO-GO: the flight of episode {typical.episode} contradicts")
    assert "policy=shy.py:policy" in verdict.worst_command


@pytest.mark.parametrize(("policy", "explained"), [("Steady", False), ("Fickle", True)])
def test_a_lower_score_in_flight_passes_only_if_the_simulator_explains_it(policy, explained):
    Path("mine.py").write_text(
        "import numpy as np\n"
        "from uav_secure.missions.secrecy.simulator import Commands\n"
        "def Steady(scenario, jammer_dbm=-np.inf):\n"
        "    return lambda view: Commands(np.zeros((2, 3)), [10, jammer_dbm])\n"
        "def Fickle(scenario):\n"
        "    return Steady(scenario, 20 if scenario.airframe.lag_s > 0.46 else -np.inf)\n"
    )
    settings = {"slots": 5, "policy": f"mine.py:{policy}", "alice.start": [265, 250]}
    run = api.simulate("dual_uav", settings=settings)
    rehearsed = run.summary.mean_score
    results = {"episode": [0, 1], "score": [rehearsed, 0], "worst.battery_left": [0, 0]}
    results = {key: np.array(values) for key, values in results.items()}
    scenario, flown = load_scenario("dual_uav", settings), run.summary
    flown.requirements = []
    flown.add_scores(0.8 * rehearsed * 5, 5)  # Its mean is now 10% less.
    flown.save(run.folder)
    flight = confirming.compared(scenario, results, 0, "the worst", run.folder)
    assert flight.diverged and (flight.contradictions == []) == explained
