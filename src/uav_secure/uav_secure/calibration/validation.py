"""How much of the model the logs support, judged on flights and places that are held out."""

import numpy as np

from uav_secure.calibration.aircraft import AircraftAntenna
from uav_secure.calibration.kriging import BROAD_MAP, MAP, PATTERN, solve
from uav_secure.calibration.posterior import Posterior
from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.radio.measured import LogDistance, distance_db

MODELS = (
    "distance",
    "distance and pattern",
    "distance, pattern and map",
    "distance, both antennas and map",
)
FOLDS = 5
# A model must lower the held-out error of distance alone by this share, and the aircraft's
# antenna that of the model without it.
LEAST_GAIN = 0.01


def _capped(counts: Floats) -> Floats:
    """Minutes of waiting on one spot count for little more than passing through it."""
    return np.minimum(counts, 3 * np.quantile(counts, 0.75))


def _weights(posterior: Posterior) -> Floats:
    return np.minimum(posterior.heard, _capped(posterior.cells.counts))


def log_distance(posterior: Posterior, among: Bools | slice = slice(None)) -> LogDistance:
    """The least-squares line through these cells."""
    distance, means_db = distance_db(posterior.kernels.cells)[among], posterior.means_db[among]
    roots = np.sqrt(_capped(posterior.cells.counts)[among])
    design = np.column_stack([roots, roots * (distance - distance.mean())])
    level, slope = np.linalg.lstsq(design, roots * means_db, rcond=None)[0]
    return LogDistance(
        at_1m_db=posterior.reference.at_1m_db + level - slope * distance.mean(),
        exponent=posterior.reference.exponent - slope,
    )


def _folds(posterior: Posterior) -> dict[str, Ints]:
    """Each cell's fold. A place is held out at every height, since neighbours would give it away."""
    kernels = posterior.kernels
    east, north = np.floor(kernels.cells[:, :2] / (BROAD_MAP * kernels.fine_m)).astype(np.int64).T
    ways = {"places": (east + 2 * north) % FOLDS, "flights": posterior.flights % FOLDS}
    return {way: folds for way, folds in ways.items() if np.ptp(folds)}


def row_shares(posterior: Posterior) -> Floats:
    """(rows,): what each row counts for, in cells."""
    counts = posterior.cells.counts
    return (_weights(posterior) / counts / _capped(counts).mean())[posterior.cells.of_row]


def held_out_errors(posterior: Posterior, antenna: AircraftAntenna) -> dict[str, list[float]]:
    """For held-out `places` and `flights`, the RMS error of a reading in dB under each of MODELS."""
    cells = posterior.kernels.cells
    with_pattern = posterior.trend_across(cells) + posterior.across(PATTERN, cells)
    with_map = with_pattern + posterior.across(MAP, cells)
    errors = {}
    for way, folds in _folds(posterior).items():
        predicted = np.empty((3, len(cells)))
        for fold in np.unique(folds):
            held, kept = folds == fold, folds != fold
            weights = solve(posterior.covariance[np.ix_(kept, kept)], posterior.targets_db[kept])
            line_db = log_distance(posterior, kept).power_db(cells[held])
            predicted[0, held] = line_db - posterior.reference.power_db(cells[held])
            predicted[1, held] = with_pattern[np.ix_(held, kept)] @ weights
            predicted[2, held] = with_map[np.ix_(held, kept)] @ weights
        errors[way] = [reading_error_db(posterior, means_db) for means_db in predicted]
        of_row = posterior.cells.of_row
        gain = antenna.held_out_gain(posterior.rows_db - predicted[2, of_row], folds[of_row])
        errors[way].append(float(np.sqrt(max(errors[way][2] ** 2 - gain, 0))))
    return errors


def reading_error_db(posterior: Posterior, predicted_db: Floats) -> float:
    """The RMS error of single readings, given a prediction of each cell's mean."""
    within = posterior.fading_db**2 * (1 - 1 / posterior.cells.counts)
    squares = (predicted_db - posterior.means_db) ** 2 + within
    return float(np.sqrt(np.average(squares, weights=_weights(posterior))))


def choose(errors: dict[str, list[float]]) -> int:
    """The index in MODELS. One that loses to distance alone in either test is never chosen."""
    if not errors:
        return 0
    table = np.array(list(errors.values()))
    means = table.mean(axis=0)
    better = (table <= table[:, :1]).all(axis=0) & (means < (1 - LEAST_GAIN) * means[0])
    better[-1] &= (table[:, -1] < (1 - LEAST_GAIN) * table[:, -2]).all()
    return int(np.where(better, means, np.inf).argmin()) if better.any() else 0
