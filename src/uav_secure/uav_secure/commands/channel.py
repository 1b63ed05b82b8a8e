"""What `channel fit` and `channel check` do, and the folders that they write."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from uav_secure.calibration import charts, checking
from uav_secure.calibration.fitting import Fit, fit
from uav_secure.calibration.log import Log, LogOptions
from uav_secure.calibration.reading import read_log, read_logs
from uav_secure.calibration.validation import MODELS
from uav_secure.core.errors import BadInput
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.radio.measured import FILE, Station, load_channel
from uav_secure.runs.page import write_page

PAGE, TEMPLATE = "report.html", "calibration/page.html.jinja"
FLIGHTS_DRAWN = 4


@dataclass(frozen=True)
class Written:
    """A command's folder, and what it has to say."""

    folder: Path
    findings: list[str]
    notes: list[str]
    """What was assumed or left out."""

    @property
    def page(self) -> Path:
        """The page of plots."""
        return self.folder / PAGE


@dataclass(frozen=True)
class Fitted(Written):
    """The result of `channel fit`."""

    fit: Fit


@dataclass(frozen=True)
class Checked(Written):
    """The result of `channel check`."""

    score: checking.Score


def _notes(logs: Sequence[Log]) -> list[str]:
    return [f"{log.name}: {note}." for log in logs for note in log.notes]


def _describe(fitted: Fit, logs: Sequence[Log]) -> tuple[list[str], list[str]]:
    channel, powers = fitted.channel, [log.placed()[1] for log in logs]
    rows, lost = sum(map(len, powers)), sum(int(np.isnan(each).sum()) for each in powers)
    findings = [
        f"Fitted {fitted.model} to {rows:,} rows, {lost:,} of them lost, from "
        f"{channel.flown_m[0]:.0f} to {channel.flown_m[1]:.0f} m from the station."
    ]
    for way, errors in fitted.held_out_db.items():
        findings.append(
            f"On held-out {way} the error is {errors[MODELS.index(fitted.model)]:.1f} dB RMS, "
            f"against {errors[0]:.1f} dB for distance alone."
        )
    notes = _notes(logs)
    if len(logs) == 1:
        notes.append("One flight cannot show how another day or height differs. Check on another.")
    if channel.elsewhere.exponent < 0.5:
        notes.append("The power hardly falls with distance. Check --station and the power column.")
    if channel.tx_power_assumed:
        notes.append(
            f"The transmit power is taken as {channel.tx_power_dbm:g} dBm, which makes the best "
            "places free space. Predicted powers do not depend on it, but losses do, so a scenario "
            "needs a fit that was made with --tx-power."
        )
    return findings, notes


def fit_logs(
    paths: Sequence[Path],
    station: Station,
    frequency_hz: float,
    tx_power_dbm: float | None,
    options: LogOptions,
    out: Path | str | None,
) -> Fitted:
    """Writes the channel file and its page. A refusal leaves no folder."""
    if not 1e6 <= frequency_hz <= 3e11:
        raise BadInput(f"--frequency {frequency_hz:g}: give hertz from 1e6 to 3e11, such as 2.4e9")
    if tx_power_dbm is not None and not -50 <= tx_power_dbm <= 90:
        raise BadInput(f"--tx-power {tx_power_dbm:g}: give dBm from -50 to 90")
    logs = read_logs(paths, station, options)
    fitted = fit(logs, station, frequency_hz, tx_power_dbm)
    channel, folder = fitted.channel, claim_folder(out, "channel")
    write_whole(folder / FILE, channel.model_dump_json())
    findings, notes = _describe(fitted, logs)
    drawn = [charts.by_distance(channel, logs)]
    drawn += [charts.by_direction(channel, logs)] if channel.pattern else []
    drawn += [charts.by_aspect(channel.aircraft, logs)] if channel.aircraft else []
    drawn += [charts.maps(channel, logs)]
    drawn += [charts.along_flight(channel, log) for log in logs[:FLIGHTS_DRAWN]]
    write_page(
        folder / PAGE,
        TEMPLATE,
        title=f"Measured channel at {frequency_hz / 1e6:,g} MHz",
        findings=findings,
        notes=notes,
        held_out=fitted.held_out_db,
        models=MODELS,
        model=fitted.model,
        charts=drawn,
    )
    return Fitted(folder, findings, notes, fitted)


def check_log(
    channel_path: Path, path: Path, options: LogOptions, out: Path | str | None
) -> Checked:
    """Writes check.csv, check.json and a page."""
    channel = load_channel(channel_path)
    log = read_log(path, channel.station, options)
    score = checking.score(channel, log)
    folder = claim_folder(out, "channel-check")
    write_whole(folder / "check.csv", checking.table_of(log, checking.predict(channel, log)))
    write_whole(folder / "check.json", json.dumps({"format": 1} | asdict(score), indent=2))
    findings = [
        f"The error is {score.rms_db:.2f} dB RMS over {score.rows - score.lost:,} readings, against "
        f"{score.log_distance_rms_db:.2f} dB for distance alone. {score.lost:,} more were lost.",
        f"The flight was {abs(score.bias_db):.1f} dB {'weaker' if score.bias_db < 0 else 'stronger'} "
        f"than predicted on average, and the 90% interval holds {score.coverage:.1%} of it.",
    ]
    notes = _notes([log])
    if score.coverage < 0.8:
        notes.append("The channel does not describe this flight well. Fit again with it included.")
    write_page(
        folder / PAGE,
        TEMPLATE,
        title=f"Channel check on {log.name}",
        findings=findings,
        notes=notes,
        held_out={},
        charts=[charts.along_flight(channel, log), charts.errors_from_above(channel, log)],
    )
    return Checked(folder, findings, notes, score)
