"""Lost packets as weak signals.

A reading is normal about its local mean, and is lost with a chance that rises as it falls past the
receiver's threshold. The threshold and its softness are fitted too. A sharp one makes this a Tobit
model; where losses have nothing to do with the signal it comes out so soft that they say nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from uav_secure.core.arrays import Floats

ROWS_FOR_THRESHOLD = 4000
SOFTNESS_DB = 0.2, 1000.0


@dataclass(frozen=True)
class Evidence:
    """What each reading says of its local mean."""

    slope: Floats
    """Of its log-likelihood, per dB."""
    information: Floats
    """The log-likelihood's curvature, per dB²."""
    expected_db: Floats
    """The reading itself, or what a lost one is expected to have been."""
    squared_error: Floats
    """Expected likewise, from the local mean."""


def _threshold(power_db: Floats, mean_db: Floats, fading_db: float) -> tuple[float, float]:
    """By maximum likelihood: the power at which half is lost, and the softness of that edge."""
    lost = np.isnan(power_db)
    lost_means, heard = mean_db[lost], power_db[~lost]
    lost_means = lost_means[:: 1 + len(lost_means) // ROWS_FOR_THRESHOLD]
    # Sorted, so that thinning keeps the weakest, which mark a sharp edge.
    heard = np.sort(heard)[:: 1 + len(heard) // ROWS_FOR_THRESHOLD]
    middle_db = np.quantile(heard, lost.mean() / 4)

    def unpacked(guess: Floats) -> tuple[float, float]:
        softness_db = np.exp(guess[1])
        return middle_db + guess[0] * np.hypot(fading_db, softness_db), softness_db

    def cost(guess: Floats) -> float:
        threshold_db, softness_db = unpacked(guess)
        losing = log_ndtr((threshold_db - lost_means) / np.hypot(fading_db, softness_db))
        hearing = log_ndtr((heard - threshold_db) / softness_db)
        return -lost.sum() * losing.mean() - (~lost).sum() * hearing.mean()

    bounds = [(-10, 10), np.log(SOFTNESS_DB)]
    return unpacked(minimize(cost, [0.0, np.log(5.0)], method="L-BFGS-B", bounds=bounds).x)


def weigh(power_db: Floats, mean_db: Floats, fading_db: float) -> Evidence:
    """Takes (rows,) readings, NaN where lost, their local means and their scatter about those."""
    variance, lost = fading_db**2, np.isnan(power_db)
    slope = (power_db - mean_db) / variance
    information = np.full(len(power_db), 1 / variance)
    if lost.any():
        threshold_db, softness_db = _threshold(power_db, mean_db, fading_db)
        width_db = np.hypot(fading_db, softness_db)
        under = (threshold_db - mean_db[lost]) / width_db
        mills = np.exp(-(under**2) / 2 - log_ndtr(under)) / np.sqrt(2 * np.pi)
        slope[lost] = -mills / width_db
        information[lost] = mills * (mills + under) / width_db**2
    error_db = variance * slope
    unseen = variance * (1 - variance * information)
    return Evidence(slope, information, mean_db + error_db, error_db**2 + unseen)
