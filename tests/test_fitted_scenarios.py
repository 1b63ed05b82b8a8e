"""Scenarios that name a fitted channel."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.radio.measured import MeasuredChannel
from uav_secure.runs.slots import read_slots

# It is 6 dB better than its law of distance at the station. Its spread is 5 dB, of which 3 fades.
FIT = {
    "station": {"latitude_deg": 47.4, "longitude_deg": 8.5, "height_m": 12},
    "frequency_hz": 2.4e9,
    "tx_power_dbm": 10,
    "tx_power_assumed": False,
    "flown_m": (1, 5000),
    "trend": {"at_1m_db": -24, "exponent": 2.4},
    "pattern": None,
    "map": None,
    "aircraft": None,
    "aircraft_spread_db": 0,
    "spread": {"first": (0,) * 3, "last": (1,) * 3, "shape": (2,) * 3, "values_db": (5,) * 8},
    "interval": (-1.6, 1.6),
    "fading_db": 3,
    "correlation_m": 40,
    "elsewhere": {"at_1m_db": -30, "exponent": 2.4},
    "elsewhere_spread_db": 5,
}


def write_scenario(shipped, **changes):
    Path("plans/field").mkdir(parents=True, exist_ok=True)
    Path("plans/field/channel.json").write_text(MeasuredChannel(**FIT | changes).model_dump_json())
    text = f"extends: {shipped}\npolicy: greedy\nslots: 2\nchannel: {{measured: field}}\n"
    Path("plans/mine.yaml").write_text(text)
    return "plans/mine.yaml"


def law_db(table, one, other):
    offsets = [table[f"{one}_{axis}"] - table[f"{other}_{axis}"] for axis in "xyz"]
    return 40 + 24 * np.log10(np.linalg.norm(offsets, axis=0))


@pytest.mark.parametrize(("rician_k", "spread_db"), [(None, 5), (10, 4)])
def test_wildfire_draws_the_fits_spread_and_fades_only_once(rician_k, spread_db):
    settings = {"channel.rician_k": rician_k, "fires": [{"at": [1250, 1700]}]}
    api.simulate(write_scenario("wildfire"), episodes=300, settings=settings, out="run")
    table = read_slots(Path("run"))
    errors_db = np.array(
        [table[f"ue{i}_loss_db"] - law_db(table, f"ue{i}", "bs") for i in range(12)]
    )
    assert np.nanmean(errors_db) == pytest.approx(0, abs=0.4)
    assert np.nanstd(errors_db) == pytest.approx(spread_db, abs=0.3)


@pytest.mark.parametrize(("origin", "better_db"), [(None, 6), ((47.39, 8.49), 0)])
def test_only_a_bob_at_the_station_has_the_whole_fit(origin, better_db):
    place = origin and {"latitude_deg": origin[0], "longitude_deg": origin[1]}
    settings = {"origin": place, "channel.unknown_loss_db": 2, "policy": "loud"}
    api.simulate(write_scenario("dual_uav"), episodes=600, settings=settings, out="run")
    table = read_slots(Path("run"))
    table["bob_z"] = table["bob_z"] + 12 * bool(better_db)
    for uav, far_end, mean_db in (("alice", "bob", 2 - better_db), ("jammer", "eve1", 0)):
        errors_db = table[f"{uav}_{far_end}_loss_db"] - law_db(table, uav, far_end)
        assert (errors_db.mean(), errors_db.std()) == pytest.approx((mean_db, 5), abs=0.4)
    assert ("m from that station" in Path("run/report.html").read_text()) == bool(origin)


def test_a_code_rate_allows_for_the_fits_spread():
    settings = {"secret_rate": {"leak": 0.1}, "policy": "silent", "alice.start": [279, 240]}
    settings["eves"] = [{"at": [400, 250]}]
    api.simulate(write_scenario("dual_uav"), episodes=600, settings=settings, out="run")
    table = read_slots(Path("run"))
    assert np.mean(table["secrecy"] < table["secret_rate"]) == pytest.approx(0.1, abs=0.04)


def test_a_run_keeps_its_channel_and_says_that_it_was_fitted():
    api.simulate(write_scenario("wildfire"), out="run")
    shutil.rmtree("plans")
    Path("run").rename("moved")
    api.simulate("moved/scenario.yaml", out="again")
    assert Path("again/slots.csv").read_text() == Path("moved/slots.csv").read_text()
    assert "The channel was fitted to flights" in Path("again/report.html").read_text()
    stored, copy = load_scenario("moved/scenario.yaml"), load_scenario("again/scenario.yaml")
    assert stored.comparable() == copy.comparable()
    refitted = load_scenario(write_scenario("wildfire", fading_db=1))
    assert refitted.comparable()["channel"] != stored.comparable()["channel"]


@pytest.mark.parametrize("shipped", ["wildfire", "dual_uav"])
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("channel.measured=nowhere", "channel.measured: .*nowhere: No such file"),
        ("channel.measured=plans/mine.yaml", "channel.measured: .*is not a channel file"),
        ("channel.frequency_hz=1e9", "channel.frequency_hz: would do nothing"),
    ],
)
def test_a_file_or_key_that_cannot_act_is_refused(shipped, setting, words):
    with pytest.raises(BadInput, match=words):
        load_scenario(write_scenario(shipped), [setting])


@pytest.mark.parametrize("shipped", ["wildfire", "dual_uav"])
def test_no_policy_is_told_the_unknown_loss(shipped):
    scenario = load_scenario(shipped, ["channel.unknown_loss_db=8"])
    assert scenario.as_briefed().channel == load_scenario(shipped).channel


def test_a_fit_whose_transmit_power_was_assumed_is_refused():
    with pytest.raises(BadInput, match="fit again with --tx-power"):
        load_scenario(write_scenario("dual_uav", tx_power_assumed=True))
