"""Fits a channel to logs, and turns it into the tables of a channel file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from uav_secure.calibration import aircraft, kriging, validation
from uav_secure.calibration.kriging import BROAD_MAP, MAP, PATTERN
from uav_secure.calibration.log import Log
from uav_secure.calibration.posterior import Posterior, bounds_m, infer
from uav_secure.calibration.scatter import NORMAL_INTERVAL, Scatter
from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.radio.measured import (
    LogDistance,
    MeasuredChannel,
    Station,
    Table,
    distance_db,
    stretched_elevation,
    stretched_height,
)
from uav_secure.radio.path_loss import free_space_at_1m_db

LEAST_READINGS = 50
LEAST_DISTANCE_RATIO, LEAST_DISTANCE_RANGE_M = 1.5, 20.0
# The map reaches this many of its broad correlation lengths past the flights, and fades out there.
MARGIN = 1.5
TOP_M = 500.0


@dataclass(frozen=True)
class Fit:
    """A channel, and why it has the terms that it has."""

    channel: MeasuredChannel
    model: str
    """One of `validation.MODELS`."""
    held_out_db: dict[str, list[float]]
    """For held-out `places` and `flights`, each model's RMS error."""


def _refuse_too_little(offsets: Floats, power_db: Floats) -> None:
    heard = ~np.isnan(power_db)
    if heard.sum() < LEAST_READINGS:
        raise BadInput(
            f"too few readings to fit: {heard.sum()} rows have a position and a received power, "
            f"and {LEAST_READINGS} are needed"
        )
    # By the metre and not by the row, so that a long wait on the ground does not hide the flight.
    distances_m = 10 ** (distance_db(np.unique(offsets[heard].round(), axis=0)) / 10)
    near_m, far_m = np.quantile(distances_m, [0.02, 0.98])
    if far_m < max(LEAST_DISTANCE_RATIO * near_m, near_m + LEAST_DISTANCE_RANGE_M):
        raise BadInput(
            f"too little spread to fit: the readings are all {near_m:.0f} to {far_m:.0f} m from "
            f"the station. The farthest must be {LEAST_DISTANCE_RATIO:g} times as far as the "
            f"nearest, and {LEAST_DISTANCE_RANGE_M:g} m farther; check --station, or fly towards "
            "it and away"
        )
    if np.ptp(power_db[heard]) == 0:
        raise BadInput(f"too little spread to fit: the power is always {power_db[heard][0]:g}")


def _tabulate(values_at: Callable[[Floats], Floats], *axes: Floats) -> Table:
    """`values_at` takes (n, axes) coordinates, a few at a time to bound the memory."""
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
    values = np.concatenate([values_at(part) for part in np.array_split(nodes, 40)])
    return Table(
        first=tuple(axis[0] for axis in axes),
        last=tuple(axis[-1] for axis in axes),
        shape=tuple(len(axis) for axis in axes),
        values_db=values.round(2).tolist(),
    )


def _over_directions(gain_db: Callable[[Floats], Floats], bearings: int) -> Table:
    overhead = stretched_elevation(np.array(90.0))
    return _tabulate(
        gain_db, np.linspace(-180, 180, bearings), np.linspace(-overhead, overhead, 49)
    )


class _Tables:
    """The posterior's terms on grids, which are quick to read where the processes are not."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.kernels = posterior, posterior.kernels
        self.precision, _ = kriging.inverse(posterior.covariance)
        self.weights = self.precision @ posterior.targets_db
        self.margin_m = MARGIN * BROAD_MAP * self.kernels.fine_m
        self.low_m, self.high_m = bounds_m(self.kernels.cells) + self.margin_m * np.c_[[-1, 1]]

    def _axes(self, step_m: float) -> list[Floats]:
        counts = np.ceil((self.high_m - self.low_m) / step_m).astype(int) + 1
        top_m = max(TOP_M, self.kernels.cells[:, 2].max() + self.kernels.station_height_m)
        heights = np.linspace(0, stretched_height(np.array(top_m)), 11)
        return [*map(np.linspace, self.low_m, self.high_m, counts), heights]

    def _offsets(self, nodes: Floats) -> Floats:
        heights_m = 10 * np.expm1(nodes[:, 2])
        return np.column_stack([nodes[:, :2], heights_m - self.kernels.station_height_m])

    def trend(self) -> LogDistance:
        at_1m_and_10m = np.array([[1.0, 0, 0], [10.0, 0, 0]])
        near, far = self.posterior.trend_across(at_1m_and_10m) @ self.weights
        reference = self.posterior.reference
        return LogDistance(
            at_1m_db=reference.at_1m_db + near, exponent=reference.exponent + (near - far) / 10
        )

    def pattern(self) -> Table:
        def gain_db(nodes: Floats) -> Floats:
            bearing, elevation = np.radians(nodes[:, 0]), np.radians(5 * np.sinh(nodes[:, 1]))
            level = np.cos(elevation)
            towards = [level * np.sin(bearing), level * np.cos(bearing), np.sin(elevation)]
            return self.posterior.across(PATTERN, np.column_stack(towards)) @ self.weights

        return _over_directions(gain_db, 121)

    def map(self) -> Table:
        def gain_db(nodes: Floats) -> Floats:
            inside_m = np.minimum(nodes[:, :2] - self.low_m, self.high_m - nodes[:, :2]).min(axis=1)
            fade = np.clip(2 * inside_m / self.margin_m, 0, 1)
            return fade * (self.posterior.across(MAP, self._offsets(nodes)) @ self.weights)

        return _tabulate(gain_db, *self._axes(self.kernels.fine_m / 2))

    def spread(self, mean_db: Callable[[Floats], Floats], scatter: Scatter) -> Table:
        """About the chosen mean, so a term that was left out is counted as spread."""
        posterior = self.posterior
        prior = sum(posterior.sizes_db[term] ** 2 for term in PATTERN + MAP)

        def spread_db(nodes: Floats) -> Floats:
            offsets = self._offsets(nodes)
            across = posterior.trend_across(offsets) + posterior.across(PATTERN + MAP, offsets)
            doubt = prior + (self.kernels.trend_basis(offsets) ** 2).sum(axis=1)
            doubt -= ((across @ self.precision) * across).sum(axis=1)
            whole_db = posterior.reference.power_db(offsets) + across @ self.weights
            left_out = (whole_db - mean_db(offsets)) ** 2
            return np.sqrt(scatter.variance(offsets) + np.maximum(doubt, 0) + left_out)

        return _tabulate(spread_db, *self._axes(1.5 * self.kernels.fine_m))


def fit(
    logs: Sequence[Log], station: Station, frequency_hz: float, tx_power_dbm: float | None = None
) -> Fit:
    """Each log is one flight.

    Without `tx_power_dbm`, the strongest twentieth of the places flown is taken to be free space.
    """
    placed = [log.placed() for log in logs]
    offsets, power_db, course_deg = map(np.concatenate, zip(*placed, strict=True))
    _refuse_too_little(offsets, power_db)
    flights = np.repeat(np.arange(len(logs)), [len(columns[0]) for columns in placed])
    posterior = infer(offsets, power_db, flights, station.height_m)
    antenna = aircraft.AircraftAntenna(offsets, course_deg, validation.row_shares(posterior))
    errors = validation.held_out_errors(posterior, antenna)
    model = validation.choose(errors)

    cells, reference = posterior.kernels.cells, posterior.reference
    line = validation.log_distance(posterior)
    line_db = line.power_db(cells) - reference.power_db(cells)
    line_spread_db = validation.reading_error_db(posterior, line_db)
    strongest_db = reference.at_1m_db + np.quantile(posterior.means_db, 0.95)
    free_space_dbm = round(strongest_db + free_space_at_1m_db(frequency_hz), 1)
    distances_m = 10 ** (distance_db(cells) / 10)
    aircraft_table, aircraft_db = None, np.zeros(1)
    if model >= 3:
        # In turns, or the map would keep the stripes of legs that were flown to and fro.
        for _ in range(2):
            shared = posterior.trend_across(cells) + posterior.across(PATTERN + MAP, cells)
            shared_db = shared @ kriging.solve(posterior.covariance, posterior.targets_db)
            left_db = posterior.rows_db + aircraft_db - shared_db[posterior.cells.of_row]
            weights = antenna.weights(left_db)
            aircraft_db = antenna.design @ weights
            posterior = infer(offsets, power_db, flights, station.height_m, aircraft_db)
        aircraft_table = _over_directions(lambda nodes: aircraft.basis(*nodes.T) @ weights, 37)
    tables = _Tables(posterior)
    channel = MeasuredChannel(
        station=station,
        frequency_hz=frequency_hz,
        tx_power_dbm=free_space_dbm if tx_power_dbm is None else tx_power_dbm,
        tx_power_assumed=tx_power_dbm is None,
        flown_m=(distances_m.min(), distances_m.max()),
        trend=tables.trend() if model else line,
        pattern=tables.pattern() if model >= 1 else None,
        map=tables.map() if model >= 2 else None,
        aircraft=aircraft_table,
        aircraft_spread_db=aircraft_db.std(),
        # These two depend on the mean, so they are filled in below.
        interval=NORMAL_INTERVAL,
        spread=Table(first=(0, 0, 0), last=(1, 1, 1), shape=(2, 2, 2), values_db=(0,) * 8),
        fading_db=posterior.fading_db,
        correlation_m=posterior.kernels.fine_m,
        elsewhere=line,
        elsewhere_spread_db=line_spread_db,
    )

    def mean_db(offsets: Floats) -> Floats:
        return channel.received(offsets)[0]

    scatter = Scatter(posterior, mean_db)
    about_mean = {"spread": tables.spread(mean_db, scatter), "interval": scatter.interval}
    return Fit(channel.model_copy(update=about_mean), validation.MODELS[model], errors)
