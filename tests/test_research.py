import csv
import signal

import numpy as np
import pytest
from support import cli, wait_for

from uav_secure import api
from uav_secure.cli.researching import varied
from uav_secure.commands.support.plots import swept
from uav_secure.core import shipped
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.core.intervals import Estimate
from uav_secure.flight.energy import Rotors, watts
from uav_secure.learning.loops import EpisodeLoop
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import load_scenario
from uav_secure.missions.reproduction import exceeds, one_scenario, settling_episode
from uav_secure.missions.secrecy.ceiling import ceiling
from uav_secure.missions.secrecy.paper import experiments
from uav_secure.policies import load_policy
from uav_secure.rollout import roll_out

RANDOM = {"slots": 15, "random_layout": {}}


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_planner_beats_greedy_and_is_within_two_percent_of_the_ceiling():
    compared = api.compare("dual_uav", ["greedy", "planner", "ceiling"], episodes=1)
    greedy, planner, best = (standing.score.mean for standing in compared.standings)
    assert best == pytest.approx(8.84, abs=0.01)  # As a separate implementation found.
    assert max(greedy, 0.98 * best) < planner < best


@pytest.mark.parametrize("name", ["dual_uav", "dual_uav_paper"])
def test_no_slot_of_the_planner_is_above_the_ceiling(name):
    scenario = load_scenario(name, {"slots": 60, "policy": "planner"})
    flown = roll_out(scenario, load_policy(scenario), Draws.of(0, 0)).scores
    assert (flown <= ceiling(scenario, Draws.of(0, 0)) + 0.02).all()


def test_the_wildfire_planner_is_not_below_greedy():
    assert api.compare("wildfire", ["greedy", "planner"], episodes=30).standings[1].lead.mean > 0


def test_compare_pairs_the_episodes_that_simulate_runs():
    compared = api.compare("dual_uav", ["silent", "greedy"], episodes=20, settings=RANDOM)
    by_episode = rows_of(compared.folder / "episodes.csv")
    silent, greedy = (np.array([float(row[p]) for row in by_episode]) for p in ("silent", "greedy"))
    simulated = api.simulate("dual_uav", policy="greedy", episodes=20, settings=RANDOM)
    ours = compared.standings[1]
    assert ours.score.mean == pytest.approx(simulated.summary.mean_score)
    assert ours.lead.half_width == pytest.approx(
        2.093 * (greedy - silent).std(ddof=1) / 20**0.5, 1e-3
    )
    assert ours.worst_episodes == pytest.approx(np.sort(greedy)[:2].mean())
    assert not compared.all_alike and ours.decision_ms > 0
    assert has_plot(compared.folder, "compare") and has_plot(compared.folder, "episodes")


def has_plot(folder, name):
    pdf, png = ((folder / f"{name}.{kind}").read_bytes() for kind in ("pdf", "png"))
    return pdf.startswith(b"%PDF") and png.startswith(b"\x89PNG")


def test_a_sweep_is_drawn_over_its_numeric_key_or_else_as_rows():
    points = [
        ({"policy": policy, "slots": slots}, Estimate(float(slots) * sign, 1.0))
        for policy, sign in (("_a", 1), ("$b$", -1))
        for slots in ("1000", "10", "100")
    ]
    points[2] = points[2][0], None
    (axes,) = swept("mean", points).axes
    drawn = [curve.lines[0].get_xydata().astype(float) for curve in axes.containers]
    np.testing.assert_array_equal(drawn[0], [[10, 10], [100, np.nan], [1000, 1000]])
    np.testing.assert_array_equal(drawn[1], [[10, -10], [100, -100], [1000, -1000]])
    assert [text.get_text() for text in axes.get_legend().texts] == [" _a", r" \$b\$"]
    assert axes.get_xscale() == "log"
    (axes,) = swept("mean", [({"at": f"[{i}, 0]"}, Estimate(i, np.nan)) for i in range(61)]).axes
    assert axes.get_yticklabels()[0].get_text() == " [60, 0]" and "60 of 61" in axes.get_xlabel()


def test_compare_meters_energy_and_keeps_names_as_text(tmp_path):
    name = "=<b>$x.py:still"
    (tmp_path / "=<b>$x.py").write_text(
        "from uav_secure.missions.secrecy.simulator import Commands\n"
        "still = lambda scenario: lambda view: Commands(0 * view.positions, [10, 0])"
    )
    compared = api.compare("dual_uav", [name, "loud"], episodes=2, settings={"slots": 36})
    hover_w = watts(Rotors.of(load_scenario("dual_uav").airframe), 0.0, 0.0)
    # Two UAVs hover for 36 s, and each takes about 23 s to climb and to come down.
    assert compared.standings[0].energy_wh == pytest.approx(2 * hover_w * 59 / 3600, rel=0.05)
    assert rows_of(compared.folder / "compare.csv")[0]["policy"] == f"'{name}"
    assert "=&lt;b&gt;$x.py" in compared.report.read_text() and compared.all_alike


@pytest.mark.parametrize(
    ("scenario", "policies", "message"),
    [
        ("dual_uav", ["greedy"], "name 2 to"),
        ("dual_uav", ["greedy", "greedy"], "twice"),
        ("dual_uav", ["greedy", "planer"], "did you mean 'planner'"),
        ("wildfire", ["greedy", "ceiling"], "has no ceiling"),
    ],
)
def test_a_bad_comparison_is_refused_before_any_work(tmp_path, scenario, policies, message):
    with pytest.raises(BadInput, match=message):
        api.compare(scenario, policies)
    assert not any(tmp_path.iterdir())


def test_values_are_split_outside_brackets():
    assert varied(["a.b=[1, 2], [3,4]", " c = x,{d: 1, e: 2}"]) == {
        "a.b": ["[1, 2]", "[3,4]"],
        "c": ["x", "{d: 1, e: 2}"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"alice.speed": ["1", "2"]}}, "--vary alice.speed: .*did you mean 'speed_mps'"),
        ({"vary": {"alice.speed_mps": [1, 2, 999]}}, "lower it"),
        ({"vary": {"algo": ["ddqn", "dqqn"]}}, "there is no 'dqqn'"),
        ({"vary": {"headings": [16, 8]}}, "was trained with"),
        ({"vary": {"slots": [5, 5]}}, "each value once"),
        ({"vary": {"slots": range(1, 200)}, "seeds": 100}, "at most 10,000"),
        ({"policy": "greedy", "train": True}, "trains its own"),
        ({"resume": True}, "name the folder"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        api.sweep("dual_uav", **options)
    assert not any(tmp_path.iterdir())


def test_trials_are_run_folders_that_do_not_depend_on_the_worker_count():
    vary = {"algo": ["q-learning", "paper-ddqn"], "eve_rule": ["worst", "mean"]}
    options = {"seeds": 2, "rounds": 2, "episodes": 3, "settings": RANDOM}
    one, two = (api.sweep("dual_uav", vary, workers=count, **options) for count in (1, 2))
    slots = [
        [p.read_text() for p in sorted(s.folder.glob("trials/*/slots.csv"))] for s in (one, two)
    ]
    assert slots[0] == slots[1] and len(slots[0]) == 8 and len(set(slots[0])) >= 4
    assert [point.trials for point in two.points] == [2] * 4 and has_plot(two.folder, "sweep")
    trial = two.folder / "trials/0007"
    assert api.report(trial).exists() and (trial / "curve.csv").exists()
    again = api.simulate(trial / "scenario.yaml", episodes=3)
    assert (again.folder / "slots.csv").read_text() == slots[0][7]


MOODY = """
import pathlib, time
from uav_secure.missions.secrecy.baselines import Silent
from uav_secure.missions import load_scenario
def told(seed):
    return load_scenario("dual_uav", {"seed": seed}).as_briefed().seed
class Moody(Silent):
    def __call__(self, view):
        if len(view.bob) > 1 and pathlib.Path("bad mood").exists():
            assert self.scenario.seed != told(1), "not on this seed"
            time.sleep(600 * (self.scenario.seed == told(3)) * pathlib.Path("sleepy").exists())
        return super().__call__(view)
"""


def test_a_sweep_survives_a_failed_trial_and_an_interruption(tmp_path, programs):
    (tmp_path / "moody.py").write_text(MOODY)
    for mood in ("bad mood", "sleepy"):
        (tmp_path / mood).touch()
    command = "sweep", "dual_uav", "--policy", "moody.py:Moody", "--set", "slots=5", "--out", "out"
    first = programs.start("uav-secure", *command, "--seeds", 4, "--workers", 2)
    done = [tmp_path / f"out/trials/{name}/result.npz" for name in ("0000", "0002")]
    wait_for(lambda: all(path.exists() for path in done), "two trials")
    first.send_signal(signal.SIGINT)
    assert first.wait(60) == 130 and "--resume --out" in first.output()
    written = [path.stat().st_mtime_ns for path in done]

    (tmp_path / "sleepy").unlink()
    second = cli(*command, "--seeds", 4, "--workers", 1, "--resume")
    assert second.returncode == 1 and "not on this seed" in second.stderr
    statuses = [row["status"] for row in rows_of(tmp_path / "out/trials.csv")]
    assert statuses == ["complete", "failed", "complete", "complete"]

    (tmp_path / "bad mood").unlink()
    options = {"policy": "moody.py:Moody", "seeds": 4, "out": "out", "resume": True, "workers": 1}
    with pytest.raises(BadInput, match="differs from when it began"):
        api.sweep("dual_uav", settings={"slots": 6}, **options)
    assert api.sweep("dual_uav", settings={"slots": 5}, **options).points[0].trials == 4
    assert [path.stat().st_mtime_ns for path in done] == written


def test_a_sweep_resumes_only_with_the_policy_file_and_seed_that_it_began_with(tmp_path):
    policy = tmp_path / "mine.safetensors"
    policy.write_bytes(shipped.policies()["dual_uav"].read_bytes())
    options = {"policy": policy, "seeds": 2, "settings": {"slots": 5}, "out": "out", "workers": 1}
    assert api.sweep("dual_uav", **options) == api.sweep("dual_uav", resume=True, **options)
    with pytest.raises(BadInput, match="differs from when it began"):
        api.sweep("dual_uav", resume=True, seed=1, **options)
    stored = PolicyFile.load(policy)
    PolicyFile(stored.description, {n: [-x for x in xs] for n, xs in stored.weights.items()}).save(
        policy
    )
    with pytest.raises(BadInput, match="differs from when it began"):
        api.sweep("dual_uav", resume=True, **options)


def test_settling_and_verdicts_follow_the_numbers():
    ramp = np.minimum(np.arange(300), 100.0)
    assert settling_episode(np.stack([ramp, -ramp]), window=1).tolist() == [92, 300]
    assert exceeds(np.array([3.0, 4.1, 5.0]), np.array([2.0, 3.0, 4.1]))
    assert not exceeds(np.array([1.0, 9.0, 2.0]), 3.0)


def test_variants_side_by_side_learn_what_each_would_alone():
    group = experiments.plan(0, quick=True).groups[0]
    labels = "step 1", "step 9", "three moving Eves"
    variants = [variant for variant in group.variants if variant.label in labels]

    def rewards(game, variants):
        return EpisodeLoop(game(variants, 1), [v.hyperparameters for v in variants], 0).run_episode(
            0
        )[0]

    alone = [rewards(one_scenario, [variant])[0] for variant in variants]
    np.testing.assert_allclose(rewards(group.game, variants), alone)


@pytest.mark.parametrize(("paper", "figures"), [("secrecy", 8), ("wildfire", 7)])
def test_a_quick_reproduction_writes_every_figure_and_judges_nothing(monkeypatch, paper, figures):
    monkeypatch.setattr(f"uav_secure.missions.{paper}.paper.experiments.QUICK_EPISODES", 1)
    result = api.reproduce(paper, quick=True, workers=1)
    pdfs = list(result.folder.glob("*.pdf"))
    assert len(pdfs) == result.report.read_text().count("<img") == figures
    assert all(
        pdf.read_bytes().startswith(b"%PDF") and rows_of(pdf.with_suffix(".csv")) for pdf in pdfs
    )
    claims = rows_of(result.folder / "claims.csv")
    assert len(claims) > 10 and {claim["verdict"] for claim in claims} == {"not judged"}
    assert not any("nan" in claim["measured"] for claim in claims)
