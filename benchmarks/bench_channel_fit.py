"""Fitting a channel. UAV_SECURE_RADIO_LOGS names the folder of AERPAW's lte_{30,70,110}m.csv."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import Figure, best_seconds, run, scratch

from uav_secure.calibration.checking import score
from uav_secure.calibration.fitting import fit
from uav_secure.calibration.log import Log, LogOptions
from uav_secure.calibration.reading import read_log
from uav_secure.radio.measured import Station, distance_db, load_channel

STATION = Station(latitude_deg=35.727451, longitude_deg=-78.695974, height_m=10)
FREQUENCY_HZ = 3.51e9


def write_survey(path: Path, height_m: float, rows: int) -> None:
    """A made-up flight under an antenna that faces north, on which the weakest packets are lost."""
    along = np.linspace(0, 1, rows)
    north, east = 400 * np.sin(40 * along + height_m), 800 * along - 400
    latitude, longitude = STATION.latitude_deg + north / 111e3, STATION.longitude_deg + east / 90e3
    heights_m = np.full(rows, height_m)
    power_db = -40 - 2.2 * distance_db(STATION.offsets(latitude, longitude, heights_m))
    power_db += 5 * north / np.hypot(east, north) + 3 * np.sin(east / 40) * np.sin(north / 60)
    power_db += np.random.default_rng(int(height_m)).normal(0, 4, rows)
    table = np.c_[latitude, longitude, heights_m, np.where(power_db > -105, power_db, np.nan)]
    np.savetxt(path, table, "%.7f", ",", header="lat,lon,height_m,power_db", comments="")


def speed() -> Iterator[Figure]:
    with scratch() as folder:
        logs = [folder / f"{height_m}.csv" for height_m in (30, 60, 90, 120)]
        for log in logs:
            write_survey(log, float(log.stem), 25_000)
        station = f"{STATION.latitude_deg},{STATION.longitude_deg},{STATION.height_m}"
        options = "--station", station, "--frequency", FREQUENCY_HZ, "--out", folder / "fit"
        done = run("uav-secure", "channel", "fit", *logs, *options)
        yield Figure(
            "`channel fit` of 100,000 rows, with its page",
            f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB",
        )
        yield Figure("Loading it", f"{best_seconds(lambda: load_channel(folder / 'fit')):.3f} s")
        channel, antenna = load_channel(folder / "fit"), np.array([0, 0, 10.0])
        uavs = np.random.default_rng(0).uniform([-400, -400, 20], [400, 400, 120], (100_000, 3))
        seconds = best_seconds(lambda: channel.loss(uavs, antenna, antenna))
        yield Figure("Links a second", f"{len(uavs) / seconds:,.0f}")


def accuracy(folder: Path) -> Iterator[Figure]:
    logs = {h: read_log(folder / f"lte_{h}m.csv", STATION, LogOptions()) for h in (30, 70, 110)}
    for seen in (*itertools.combinations(logs, 2), *itertools.combinations(logs, 1)):
        channel = fit([logs[h] for h in seen], STATION, FREQUENCY_HZ).channel
        offsets, power_db, _ = map(
            np.concatenate, zip(*(logs[h].placed() for h in seen), strict=True)
        )
        heard = ~np.isnan(power_db)
        line = np.polyfit(distance_db(offsets[heard]), power_db[heard], 1)
        for height_m in sorted(logs.keys() - set(seen)):
            offsets, power_db, course_deg = logs[height_m].placed()
            cruise = np.abs(offsets[:, 2] + STATION.height_m - height_m) < 3
            scored = score(channel, Log("", offsets[cruise], power_db[cruise], course_deg[cruise]))
            line_errors = (power_db - np.polyval(line, distance_db(offsets)))[cruise]
            yield Figure(
                f"The {height_m} m flight from {' and '.join(map(str, seen))} m",
                f"{scored.rms_db:.2f} dB RMS, {scored.coverage:.1%} in the 90% interval",
                f"{np.sqrt(np.nanmean(line_errors**2)):.2f} dB",
            )


def measure() -> Iterator[Figure]:
    yield from speed()
    if "UAV_SECURE_RADIO_LOGS" in os.environ:
        yield from accuracy(Path(os.environ["UAV_SECURE_RADIO_LOGS"]))
    else:
        yield Figure("Error on real flights", "not run: set UAV_SECURE_RADIO_LOGS")
