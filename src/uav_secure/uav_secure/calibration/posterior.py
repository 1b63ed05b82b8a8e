"""From rows of logs to the processes that explain them, by way of cells that pool the rows."""

from dataclasses import dataclass

import numpy as np

from uav_secure.calibration import kriging
from uav_secure.calibration.censoring import weigh
from uav_secure.calibration.kriging import MAP, ONE_FLIGHT, PATTERN, Kernels
from uav_secure.core.arrays import Floats, Ints
from uav_secure.radio.measured import LogDistance, distance_db

# The work grows with the cube of this, and hardly with the number of rows.
MOST_CELLS = 750
LEAST_ROWS_A_CELL = 4
FINE_LENGTHS_ACROSS = 24
LEAST_FADING_DB = 0.3


@dataclass(frozen=True)
class Cells:
    """Boxes along each flight, a third as high as they are wide."""

    of_row: Ints
    counts: Ints
    width_m: float

    @classmethod
    def pooling(cls, offsets: Floats, flights: Ints) -> "Cells":
        """The smallest cells that are few enough."""
        most = max(min(MOST_CELLS, len(offsets) // LEAST_ROWS_A_CELL), 8 * (flights.max() + 1))
        width_m = 2.0
        while True:
            boxes = np.floor(offsets / [width_m, width_m, width_m / 3]).astype(np.int64)
            keys = np.vstack([flights, (boxes - boxes.min(axis=0)).T])
            flat = np.ravel_multi_index(tuple(keys), tuple(keys.max(axis=1) + 1))
            _, of_row, counts = np.unique(flat, return_inverse=True, return_counts=True)
            if len(counts) <= most:
                return cls(of_row, counts, width_m)
            width_m *= max(1.05, (len(counts) / most) ** (1 / 3))

    def total(self, values: Floats) -> Floats:
        """From (rows,) to (cells,)."""
        return np.bincount(self.of_row, values)

    def mean(self, values: Floats) -> Floats:
        """From (rows,) to (cells,)."""
        return self.total(values) / self.counts


@dataclass(frozen=True)
class Posterior:
    """Arrays are over cells. Values are in dB above `reference`, which falls as in free space."""

    kernels: Kernels
    reference: LogDistance
    sizes_db: dict[str, float]
    fading_db: float
    flights: Ints
    cells: Cells
    received_share: Floats
    heard: Floats
    """How many received rows a cell is worth, with what its lost ones tell."""
    rows_db: Floats
    """(rows,), with lost ones at their expected power."""
    means_db: Floats
    targets_db: Floats
    covariance: Floats
    """Of `targets_db`, which the processes are conditioned on."""

    def across(self, terms: tuple[str, ...], offsets: Floats) -> Floats:
        """(n, cells): the covariance of these terms at (n, 3) offsets with the cells."""
        total = np.zeros((len(offsets), len(self.flights)))
        for term in terms:
            total += self.sizes_db[term] ** 2 * self.kernels.of(term, offsets)
        return total

    def trend_across(self, offsets: Floats) -> Floats:
        """Likewise of the level and the exponent."""
        return self.kernels.trend_basis(offsets) @ self.kernels.trend_basis(self.kernels.cells).T

    @property
    def one_flight_variance(self) -> float:
        """In dB²: what no log can tell of a reading on the next flight."""
        return self.fading_db**2 + sum(self.sizes_db[term] ** 2 for term in ONE_FLIGHT)


def bounds_m(cells: Floats) -> Floats:
    """(2, 2): the south-west and north-east corners of what was flown, less stray fixes."""
    return np.quantile(cells[:, :2], [0.01, 0.99], axis=0)


def infer(
    offsets: Floats,
    power_db: Floats,
    flights: Ints,
    station_height_m: float,
    known_db: Floats | float = 0.0,
) -> Posterior:
    """Takes (rows, 3) offsets from the station, powers that are NaN where lost, and flight numbers.

    `known_db` is a part of each row's power that is already explained, and is set aside.

    It alternates between the terms' sizes and Newton steps on the cells' means, so lost packets
    are treated by Laplace's approximation. Without any, each step is exact.
    """
    cells = Cells.pooling(offsets, flights)
    middles = np.column_stack([cells.mean(axis) for axis in offsets.T])
    across_m = float(np.linalg.norm(np.ptp(bounds_m(middles), axis=0)))
    kernels = Kernels(middles, station_height_m, max(across_m / FINE_LENGTHS_ACROSS, cells.width_m))
    cell_flights = np.rint(cells.mean(flights)).astype(np.int64)
    terms = {term: kernels.of(term, middles) for term in PATTERN + MAP}
    terms |= kernels.of_one_flight(cell_flights)
    trend = kernels.trend_basis(middles) @ kernels.trend_basis(middles).T

    level_db = float(np.nanmean(power_db + 2 * distance_db(offsets)))
    reference = LogDistance(at_1m_db=level_db, exponent=2.0)
    reference_db = reference.power_db(offsets) + known_db
    fading_db = max(float(np.nanstd(power_db - reference_db)), LEAST_FADING_DB)
    sizes_db = {term: kriging.PRIORS[term][0] for term in terms}
    local_db = np.zeros(len(middles))
    for step in range(20 if np.isnan(power_db).any() else 10):
        evidence = weigh(power_db, reference_db + local_db[cells.of_row], fading_db)
        information = cells.total(evidence.information) + 1e-4
        targets_db = local_db + cells.total(evidence.slope) / information
        fixed = trend + np.diag(1 / information)
        if step in (3, 8, 14):
            sizes_db = kriging.likeliest_sizes(terms, fixed, targets_db, sizes_db)
        covariance = fixed + sum(sizes_db[term] ** 2 * terms[term] for term in terms)
        precision, _ = kriging.inverse(covariance)
        local_db = targets_db - precision @ targets_db / information
        # A cell that was never heard has no scatter to measure.
        doubt = (1 - np.diag(precision) / information) / information
        doubt *= information * fading_db**2 / cells.counts
        scatter = evidence.squared_error.mean() + np.average(doubt, weights=cells.counts)
        heard = information * fading_db**2
        fading_db = max(float(np.sqrt(scatter)), LEAST_FADING_DB)
    return Posterior(
        kernels=kernels,
        reference=reference,
        sizes_db=sizes_db,
        fading_db=fading_db,
        flights=cell_flights,
        cells=cells,
        received_share=cells.mean(~np.isnan(power_db)),
        rows_db=evidence.expected_db - reference_db,
        heard=heard,
        means_db=cells.mean(evidence.expected_db - reference_db),
        targets_db=targets_db,
        covariance=covariance,
    )
