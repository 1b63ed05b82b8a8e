"""Logs as people save them give the same readings, or a message that names the cause."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from flight_logs import HEADING, STATION, noisy, plain_db, survey, table_of, write_csv, write_ulog
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs

from uav_secure.calibration import csv_log
from uav_secure.calibration.log import LogOptions
from uav_secure.calibration.reading import read_log, read_logs
from uav_secure.core.errors import BadInput
from uav_secure.radio.measured import Station

AT = Station(latitude_deg=STATION[0], longitude_deg=STATION[1], height_m=STATION[2])
OFFSETS = np.vstack([survey(40, 800)[:10], survey(40, 60)[1:]])
POWER_DB = noisy(plain_db(OFFSETS), 0).round(2)
POWER_DB[20:32] = np.nan
TABLE = table_of(OFFSETS, POWER_DB)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


def read(path, **options):
    return read_log(Path(path), AT, LogOptions(**options))


def assert_same(log):
    offsets, power_db, _ = log.placed()
    np.testing.assert_allclose(offsets, OFFSETS, atol=0.02)
    np.testing.assert_allclose(power_db, POWER_DB, atol=1e-6)


@seeded
@given(
    names=st.tuples(
        st.sampled_from(["time_s", "Timestamp", "tx_power_dbm", "Noise (dBm)", "home_lat"]),
        st.sampled_from(["lat", "Latitude (°)", "GPS.Lat", "latitude_deg"]),
        st.sampled_from(["lon", "LONGITUDE", "gpsLng", "Long"]),
        st.sampled_from(["height_m", "Alt", "RelAlt", "Height (ft)", "altitude_msl"]),
        st.sampled_from(["power_db", "RSSI [dBm]", "rsrp", "Rx Power (dBm)", "rxPowerdBm"]),
    ),
    order=st.permutations(range(5)),
    delimiter=st.sampled_from(",;\t|"),
    decimal_comma=st.booleans(),
    lost=st.sampled_from(["", "NaN", "N/A", "-inf", "-999", "0", "-128"]),
    title=st.sampled_from(["", "# power against height, by latitude\n", "Flight 3\n\n", "sep=;\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_way_of_saving_gives_the_same(
    names, order, delimiter, decimal_comma, lost, title, newline, encoding
):
    table = TABLE.copy()
    table[:, 3] = table[:, 3] / (0.3048 if "ft" in names[3] else 1) + 412 * ("msl" in names[3])

    def cell(value):
        text = lost if np.isnan(value) else f"{value:.8f}"
        return f'"{text.replace(".", ",")}"' if decimal_comma else text

    rows = [names, *([cell(value) for value in row] for row in table)]
    text = title + "\n".join(delimiter.join(row[i] for i in order) for row in rows) + "\n\n"
    Path("log.csv").write_bytes(text.replace("\n", newline).encode(encoding))
    assert_same(read("log.csv"))


@seeded
@given(st.integers(0, 3000), st.integers(0, 200), st.binary(max_size=20) | st.just(b'"\n,1e999'))
def test_a_damaged_file_is_read_or_refused(start, length, rubbish):
    data = write_csv("log.csv", TABLE).read_bytes()
    Path("log.csv").write_bytes(data[:start] + rubbish + data[start + length :])
    with contextlib.suppress(BadInput):
        assert all(np.isfinite(read("log.csv").placed()[0]).ravel())


@pytest.mark.parametrize("sorted_by", [-TABLE[:, 0], TABLE[:, 4]], ids=["newest first", "power"])
def test_courses_follow_the_clock_and_not_the_rows(sorted_by):
    table = TABLE + np.array([60, 0, 0, 0, 0])
    courses = read(write_csv("log.csv", table)).course_deg
    assert np.isnan(courses[:5]).all() and courses[17] == pytest.approx(173, abs=1)
    order = np.argsort(sorted_by)
    np.testing.assert_allclose(read(write_csv("log.csv", table[order])).course_deg, courses[order])


def test_mavlink_units_and_chosen_columns():
    table = TABLE * [1, 1e7, 1e7, 1000, 1]
    assert_same(read(write_csv("log.csv", table, "t,lat,lon,relative_alt,rssi")))
    path = write_csv("log.csv", TABLE + np.array([0, 0, 0, 90, 0]), "t,y,x,z,level")
    columns = {"lat": "y", "lon": "x", "height": "z", "power": "Level"}
    assert_same(read(path, columns=columns, ground_m=90))


def test_rows_without_a_fix_and_a_last_row_that_was_cut_are_left_out():
    path = write_csv("log.csv", np.vstack([[1, 0, 0, 0, -50], TABLE]))
    path.write_text(path.read_text() + HEADING + "\n99,47.4,8.5,3")
    log = read(path)
    assert_same(log)
    assert len(log.rows) == len(TABLE) + 2 and "2 rows have no usable position" in log.notes[0]


@pytest.mark.parametrize(
    ("table", "heading", "cause"),
    [
        (TABLE[:, :4], "time_s,lat,lon,height_m", "no column for received power"),
        (TABLE[:, [0, 4]], "time_s,power_db", "no column for latitude or longitude or height"),
        (TABLE, "time_s,lon,lat,height_m,power_db", "latitude and longitude are swapped"),
        (TABLE * [1, 1, -1, 1, 1], HEADING, "over 50 km away"),
        (TABLE, "rsrp,lat,lon,height_m,rssi", "choose with --column power="),
        (TABLE * [1, 1, 1, 1, -1], "t,lat,lon,height_m,rssi", "--rssi sik"),
        (TABLE[12:], "t,lat,lon,alt_msl,rssi", "--ground"),
        (TABLE * [1, 1, 1, 1000, 1], "t,lat,lon,agl,rssi", "cannot be metres"),
        (TABLE[:0], HEADING, "no rows"),
        (TABLE, HEADING + "\n1,47.4,8.5,3,weak", "line 2: 'weak' under 'power_db'"),
        (TABLE, HEADING + "\n1,47,4,8,5,3,-70", "line 2 has 7 cells"),
    ],
)
def test_refusals_name_the_cause(table, heading, cause):
    with pytest.raises(BadInput, match=f"log.csv: .*{cause}"):
        read(write_csv("log.csv", table, heading))


def test_limits(monkeypatch):
    path = write_csv("log.csv", TABLE)
    with pytest.raises(BadInput, match="same flight"):
        read_logs([path, path], AT, LogOptions())
    monkeypatch.setattr(csv_log, "MOST_BYTES", 1000)
    with pytest.raises(BadInput, match="thin it out"):
        read(path)


def px4_topics():
    """The radio reports half a second after each fix, but for five seconds in which it is silent."""
    times_us = (TABLE[:, 0] * 1e6).astype(int)
    reported = np.r_[0:40, 45 : len(TABLE) - 1]
    return {
        "vehicle_global_position": {
            "timestamp": ("uint64_t", times_us),
            "lat": ("double", TABLE[:, 1]),
            "lon": ("double", TABLE[:, 2]),
            "alt": ("float", TABLE[:, 3] + 488),
        },
        "home_position": {
            "timestamp": ("uint64_t", times_us[[0, 50]]),
            "alt": ("float", [488, 520]),
        },
        "radio_status": {
            "timestamp": ("uint64_t", times_us[reported] + 500_000),
            "rssi": ("uint8_t", np.full(len(reported), 95)),
            "remote_rssi": ("uint8_t", np.where(reported == 7, 0, 114)),
        },
    }


@needs("pyulog")
def test_a_ulog_gives_sik_powers_between_its_fixes():
    path = write_ulog("log.ulg", px4_topics())
    log = read(path)
    np.testing.assert_allclose(log.offsets, (OFFSETS[1:] + OFFSETS[:-1]) / 2, atol=0.02)
    assert np.flatnonzero(np.isnan(log.power_db)).tolist() == [7, 40, 41, 42, 43, 44]
    assert np.nanmax(np.abs(log.power_db + 77)) < 1e-6
    assert read(path, columns={"power": "remote_rssi"}).power_db[0] == pytest.approx(-67)


@needs("pyulog")
def test_a_ulog_without_a_radio_or_cut_short_is_refused():
    topics = px4_topics()
    del topics["radio_status"]
    path = write_ulog("log.ulg", topics)
    with pytest.raises(BadInput, match="has no radio_status"):
        read(path)
    path.write_bytes(path.read_bytes()[:10])
    with pytest.raises(BadInput, match="damaged"):
        read(path)


@needs("pyulog")
@seeded
@given(st.integers(0, 4000), st.integers(0, 200), st.binary(max_size=20))
def test_a_damaged_ulog_is_read_or_refused(start, length, rubbish):
    data = write_ulog("log.ulg", px4_topics()).read_bytes()
    Path("log.ulg").write_bytes(data[:start] + rubbish + data[start + length :])
    with contextlib.suppress(BadInput):
        assert np.isfinite(read("log.ulg").placed()[0]).all()
