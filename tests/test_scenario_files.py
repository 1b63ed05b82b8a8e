"""Scenario files as people save and mistype them."""

import re
from pathlib import Path

import pytest
from support import cli

from uav_secure import api
from uav_secure.core import shipped
from uav_secure.core.errors import BadInput
from uav_secure.runs.folder import save_scenario

CLEAN = """extends: dual_uav
slots: 10
bob: [280, 250]
jammer: {powers_dbm: [off, -10, 20]}
channel:
  frequency_hz: 5000000000
"""


def loaded(content):
    Path("mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return api.load_scenario("mine.yaml")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("5000000000", "5e9"),
        CLEAN.replace("5000000000", "5_000_000_000"),
        CLEAN.replace("slots: 10", "slots: '10'").replace("280", '"280"'),
        CLEAN.replace("slots: 10", "slots: 010"),
        CLEAN.replace("off", "'Off'"),
        "---\n# Höyrylaiva\n" + CLEAN.rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert loaded(saved) == loaded(CLEAN)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("slot: 3", "mine.yaml:2: slot: is not a known key; did you mean 'slots'"),
        ("alice: {strat: [1, 1]}", "alice.strat: is not a known key; did you mean 'start'"),
        ("slots: many", "slots: got 'many'; write a whole number"),
        ("slots: 1\nslots: 2", "mine.yaml:3: slots: is given twice"),
        ("slots: 100000000", "slots: got '100000000'; it should be less than or equal to 100000"),
        ("bob: [.nan, 0]", "bob.0: got '.nan'"),
        ("bob: [nan, 0]", "write a finite number"),
        ("slot_s: 1 s", "with no unit"),
        ("slot_s: 0,5", "write a plain number"),
        ("alice: {start: [600, 0]}", "alice.start: (600, 0) is outside the area"),
        ("eves: []", "eves: list at least 1, or set hidden_eves"),
        ("alice:\n\tstart: [1, 1]", "indent with spaces"),
        ("slots:\xa05\nseed: 1", "no-break spaces"),
        ("format: 2", "upgrade uav_secure"),
        ("site: nowhere", "mine.yaml:2: site:"),
    ],
)
def test_a_mistake_is_named_with_file_key_and_remedy(line, message):
    with pytest.raises(api.BadInput, match=re.escape(message)):
        loaded(f"extends: dual_uav\n{line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "must hold keys and values"),
        ("slots: 3", "begin the file with 'extends"),
        ("extends: mine.yaml", "extending itself"),
        ("# Höyry\nextends: dual_uav".encode("cp1252"), "save it as UTF-8"),
        ("#" * 1_000_001, "over the limit"),
        (
            "a: &a [x, x]\n"
            + "".join(
                f"{k}: &{k} [{f'*{j}, ' * 9}]\n" for j, k in zip("abcdefg", "bcdefgh", strict=True)
            ),
            "holds over",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_scenario_is_refused(content, message):
    with pytest.raises(api.BadInput, match=message):
        loaded(content)


@pytest.mark.parametrize("command", ["simulate", "train", "fly"])
def test_commands_exit_2_before_anything_starts(command):
    done = cli(command, "dual_uav", "--set", "slot=3")
    assert (done.returncode, list(Path().iterdir())) == (2, [])
    assert done.stderr == "error: --set slot: slot: is not a known key; did you mean 'slots'?\n"


@pytest.mark.parametrize("name", sorted(shipped.scenarios()))
def test_a_run_repeats_from_its_saved_scenario(name):
    within_reach = ["alice.end=[500, 1297]"] if name == "zhang2019" else []
    api.simulate(name, settings=["slots=4", *within_reach], seed=7, out="first")
    api.simulate("first/scenario.yaml", out="again")
    assert Path("again/slots.csv").read_bytes() == Path("first/slots.csv").read_bytes()


@pytest.mark.parametrize(
    ("base", "line", "key"),
    [
        ("wildfire", "channel: {exponent: 3}", "channel.exponent"),
        ("wildfire_paper", "channel: {frequency_hz: 9e8}", "channel.frequency_hz"),
        ("wildfire", "fires: [{at: [600, 600], start_slot: 5000}]", "fires.0.start_slot"),
        ("dual_uav", "eves: [{at: [280, 290], speed_mps: 2}]", "eves.0.speed_mps"),
        ("dual_uav", "channel: {shadowing_m: 5}", "channel.shadowing_m"),
        ("dual_uav", "faults: [{clear_airspace: {}, start_s: 400}]", "faults.0.start_s"),
    ],
)
def test_a_key_that_cannot_act_is_refused_unless_it_is_inherited(tmp_path, base, line, key):
    (tmp_path / "mine.yaml").write_text(f"extends: {base}\n{line}\n")
    with pytest.raises(BadInput, match=f"mine.yaml:2: {key}: would do nothing"):
        api.load_scenario("mine.yaml")
    with pytest.raises(BadInput, match=f"{key}: would do nothing"):
        api.load_scenario(base, [line.replace(": ", "=", 1)])
    (tmp_path / "heir.yaml").write_text("extends: mine.yaml\n")
    inherited = api.load_scenario("heir.yaml")
    save_scenario(inherited, tmp_path, inherited.policy)
    assert api.load_scenario("scenario.yaml") == inherited


def test_a_flight_may_be_cut_short_of_its_files_faults(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "extends: dual_uav\nfaults: [{clear_airspace: {}, start_s: 99}]"
    )
    assert api.load_scenario("mine.yaml", ["slots=10"]).faults
