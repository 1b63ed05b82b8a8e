"""Fitting a channel to flights through a known one, and the commands that do it."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from flight_logs import STATION, noisy, plain_db, rich_db, survey, table_of, write_csv
from support import cli

from uav_secure import api
from uav_secure.calibration import checking, posterior
from uav_secure.calibration.aircraft import courses_deg
from uav_secure.calibration.fitting import fit
from uav_secure.calibration.log import Log
from uav_secure.core.errors import BadInput
from uav_secure.radio.measured import Station, load_channel
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin

AT = Station(latitude_deg=STATION[0], longitude_deg=STATION[1], height_m=STATION[2])


@pytest.fixture(autouse=True)
def few_cells(monkeypatch):
    monkeypatch.setattr(posterior, "MOST_CELLS", 250)


def log_of(offsets, power_db):
    return Log("flight", offsets, power_db, courses_deg(offsets, np.arange(len(offsets))))


def flight(truth, height_m, seed, **shape):
    offsets = survey(height_m, **shape)
    return log_of(offsets, noisy(truth(offsets), seed))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def rich():
    return fit([flight(rich_db, 30, 1), flight(rich_db, 90, 2, turn_deg=90)], AT, 2.4e9, 20.0)


def test_a_pattern_and_a_shadow_are_found_at_a_height_that_was_not_flown(rich):
    score = checking.score(rich.channel, flight(rich_db, 60, 3, turn_deg=20))
    assert rich.model == "distance, pattern and map"
    assert score.rms_db < 3.4 < 5 < score.log_distance_rms_db
    assert 0.85 < score.coverage < 0.95
    assert rich.channel.fading_db == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_one_flight_through_a_plain_channel_gives_distance_alone(seed):
    fitted = fit([flight(plain_db, 40, seed)], AT, 2.4e9)
    assert fitted.model == "distance"
    assert fitted.channel.trend.exponent == pytest.approx(2.4, abs=0.12)
    higher = survey(110)
    assert rms(fitted.channel.received(higher)[0] - plain_db(higher)) < 0.4


def test_an_aircraft_that_hears_best_ahead():
    def nose_db(offsets):
        forward = np.gradient(offsets, axis=0)
        forward /= np.linalg.norm(forward, axis=1, keepdims=True)
        ahead = -(forward * offsets)[:, :2].sum(axis=1) / np.hypot(*offsets[:, :2].T)
        return plain_db(offsets) + 5 * ahead

    channel = fit([flight(nose_db, 50, 0)], AT, 2.4e9, 20.0).channel
    assert checking.score(channel, flight(nose_db, 60, 1, turn_deg=70)).rms_db < 3.3
    station, east_of_it = np.array([0, 0, 10.0]), np.full((3, 3), [200.0, 0, 50])
    courses = np.array([270, np.nan, 90])
    loss_db, spread_db = channel.loss(east_of_it, station, station, course_deg=courses)
    assert np.diff(loss_db) == pytest.approx([5, 5], abs=0.7)
    assert spread_db[1] > spread_db[0] + 1
    assert channel.loss(east_of_it, station, station)[1] == pytest.approx(spread_db[1])


def test_lost_packets_are_weak_signals():
    log = flight(plain_db, 40, 0)
    log.power_db[log.power_db < -85] = np.nan
    heard = ~np.isnan(log.power_db)
    assert heard.mean() < 0.6
    far = log.offsets[np.linalg.norm(log.offsets, axis=1) > 250]

    def bias_db(log):
        return np.mean(fit([log], AT, 2.4e9).channel.received(far)[0] - plain_db(far))

    assert abs(bias_db(log)) < 0.8
    assert bias_db(log_of(log.offsets[heard], log.power_db[heard])) > 3


def test_losses_that_ignore_the_signal_do_not_weaken_it():
    log = flight(plain_db, 40, 0)
    log.power_db[np.random.default_rng(5).random(len(log.power_db)) < 0.5] = np.nan
    mean_db, _ = fit([log], AT, 2.4e9).channel.received(log.offsets)
    assert rms(mean_db - plain_db(log.offsets)) < 0.5


def test_flights_that_disagree_widen_the_spread():
    weak, strong = flight(plain_db, 40, 0), flight(lambda at: plain_db(at) + 8, 40, 1)
    _, spread_db = fit([weak, strong], AT, 2.4e9).channel.received(weak.offsets)
    assert spread_db.mean() == pytest.approx(np.hypot(3, 4), abs=0.5)


def test_the_interval_holds_where_most_packets_were_lost():
    log = flight(plain_db, 40, 0)
    log.power_db[log.power_db < -81] = np.nan
    assert (
        0.85
        < checking.score(fit([log], AT, 2.4e9).channel, flight(plain_db, 40, 1)).coverage
        < 0.95
    )


def test_the_spread_grows_away_from_the_flights(rich):
    _, spread_db = rich.channel.received(np.array([[100.0, 0, 50], [600, 0, 50], [9000, 0, 50]]))
    assert spread_db[0] + 0.5 < spread_db[1] < spread_db[2] - 2


def test_links_in_a_world_frame(rich):
    channel = rich.channel
    corner = to_geodetic(Origin(latitude_deg=STATION[0], longitude_deg=STATION[1]), -300.0, -200.0)
    station = channel.station.position_m(Origin(latitude_deg=corner[0], longitude_deg=corner[1]))
    assert station == pytest.approx([300, 200, 10], abs=0.05)
    offsets = survey(60, 12).reshape(4, 3, 1, 3)
    elsewhere = station + np.array([0, 80, 0])
    loss_db, spread_db = channel.loss(station + offsets, np.stack([station, elsewhere]), station)
    assert loss_db.shape == spread_db.shape == (4, 3, 2)
    assert rms(loss_db[..., :1] - (20 - rich_db(offsets))) < 2
    assert loss_db[..., 1:] == pytest.approx(
        20 - channel.elsewhere.power_db(station + offsets - elsewhere)
    )
    assert spread_db[..., 1].mean() > spread_db[..., 0].mean() + 1
    back_db, _ = channel.loss(station, station + offsets[1, 1, 0], station, 4.8e9)
    assert back_db == pytest.approx(loss_db[1, 1, 0] + 6.02, abs=0.01)


def test_without_a_transmit_power_the_best_places_are_free_space():
    offsets = survey(40)
    power_db = noisy(14 - 40.05 - 20 * np.log10(np.linalg.norm(offsets, axis=1)), 0, 0.5)
    channel = fit([log_of(offsets, power_db)], AT, 2.4e9).channel
    assert channel.tx_power_assumed and channel.tx_power_dbm == pytest.approx(14, abs=0.6)


def test_the_file_gives_the_channel_back_or_says_what_is_wrong(rich):
    file, content = Path("channel.json"), rich.channel.model_dump()
    file.write_text(rich.channel.model_dump_json())
    assert np.array_equal(load_channel(".").received(survey(60)), rich.channel.received(survey(60)))
    for text, cause in (
        (json.dumps(content | {"format": 2}), "upgrade"),
        (json.dumps(content | {"map": content["pattern"]}), "damaged"),
        (json.dumps(content)[:500], "not a channel file"),
    ):
        file.write_text(text)
        with pytest.raises(BadInput, match=cause):
            load_channel(file)


ANGLES = np.linspace(0, 6, 300)


@pytest.mark.parametrize(
    ("offsets", "cause"),
    [
        (np.random.default_rng(0).normal([60, 0, 30], 1, (300, 3)), "too little spread"),
        (np.c_[100 * np.cos(ANGLES), 100 * np.sin(ANGLES), 30 + 0 * ANGLES], "too little spread"),
        (survey(40, 30), "too few readings"),
    ],
    ids=["hover", "orbit", "short"],
)
def test_a_flight_that_says_too_little_is_refused(offsets, cause):
    log = write_csv("log.csv", table_of(offsets, noisy(plain_db(offsets), 0)))
    with pytest.raises(BadInput, match=cause):
        api.fit_channel(log, station=STATION, frequency_hz=2.4e9, out="out")
    assert not Path("out").exists()


def test_fit_and_check_from_the_command_line():
    first, second = flight(rich_db, 40, 0, rows=600), flight(rich_db, 50, 1, rows=600)
    write_csv("<b>.csv", table_of(first.offsets, first.power_db))
    table = table_of(second.offsets, second.power_db)
    table[5, 4] = table[6, 1] = np.nan
    path = write_csv("second.csv", table)
    path.write_text(path.read_text().replace("\n10.00000000", "\n=1+1"))
    where = "--station", "47.4,8.5,10"
    refused = cli("channel", "fit", "<b>.csv", *where, "--frequency", "2.4")
    assert refused.returncode == 2 and "give hertz" in refused.stderr
    fitted = cli("channel", "fit", "<b>.csv", *where, "--frequency", "2.4GHz", "--out", "fit")
    assert fitted.returncode == 0, fitted.stderr
    assert load_channel("fit").frequency_hz == 2.4e9
    assert "Along &lt;b&gt;.csv" in Path("fit/report.html").read_text()
    checked = cli("channel", "check", "fit", "second.csv", "--out", "check")
    assert checked.returncode == 0, checked.stderr
    rows = list(csv.DictReader(Path("check/check.csv").read_text().splitlines()))
    assert len(rows) == 600 and rows[0]["time_s"] == "'=1+1"
    assert rows[5]["predicted_db"] and not rows[6]["predicted_db"]
    names = "power_db", "predicted_db", "low_db", "high_db"
    power, mean, low, high = np.array([[row[n] for n in names] for row in rows[7:]], float).T
    score = json.loads(Path("check/check.json").read_text())
    assert score["rms_db"] == pytest.approx(rms(power - mean), abs=0.05) and score["rms_db"] < 4
    assert score["coverage"] == pytest.approx(np.mean((low < power) & (power < high)), abs=0.01)
