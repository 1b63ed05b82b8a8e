"""How readings scatter about the fitted mean: more in some places, and further down than up."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from uav_secure.calibration.posterior import Posterior
from uav_secure.core.arrays import Floats
from uav_secure.radio.measured import direction_deg, stretched_elevation

NORMAL_INTERVAL = -1.645, 1.645
LEAST_ROWS_FOR_INTERVAL = 1000
# A cell's scatter is seen only where at least this share of its rows was received.
MOSTLY_HEARD = 0.8


class Scatter:
    """The logarithm of the variance is linear in the mean power and the stretched elevation.

    Weak and low links are those on which reflections rival the direct ray.
    """

    def __init__(self, posterior: Posterior, mean_db: Callable[[Floats], Floats]) -> None:
        """`mean_db` gives the fitted power at (n, 3) offsets."""
        cells, middles = posterior.cells, posterior.kernels.cells
        self._mean_db = mean_db
        fitted_db = mean_db(middles) - posterior.reference.power_db(middles)
        errors_db = posterior.rows_db - fitted_db[cells.of_row]
        seen = posterior.received_share >= min(MOSTLY_HEARD, np.median(posterior.received_share))
        traits = self._traits(middles)[seen]
        self._middle, self._range = traits.mean(axis=0), np.quantile(traits, [0.02, 0.98], axis=0)
        self._units = traits.std(axis=0) + 1e-3
        design = self._design(middles)[seen]
        squares = cells.mean(errors_db**2)[seen] + 1e-6
        # Flights that disagree in one place scatter more than the processes expect.
        self._overall = max(posterior.one_flight_variance, squares.mean())
        squares /= squares.mean()

        def cost(slopes: Floats) -> float:
            logs = design @ slopes
            return np.sum(logs + squares * np.exp(-logs)) + 10 * slopes[1:] @ slopes[1:]

        self._slopes = minimize(cost, np.zeros(3), bounds=[(-1, 1)] * 3).x
        standard = errors_db / np.sqrt(self.variance(middles))[cells.of_row]
        standard = standard[(posterior.received_share >= MOSTLY_HEARD)[cells.of_row]]
        self.interval: tuple[float, float] = NORMAL_INTERVAL
        """The ends of the 90% interval, in standard deviations from the mean."""
        if len(standard) >= LEAST_ROWS_FOR_INTERVAL and standard.std() > 0.2:
            low, high = np.quantile(standard - standard.mean(), [0.05, 0.95]) / standard.std()
            self.interval = min(low, -1.0), max(high, 1.0)

    def _traits(self, offsets: Floats) -> Floats:
        elevation = stretched_elevation(direction_deg(offsets)[1])
        return np.column_stack([self._mean_db(offsets), elevation])

    def _design(self, offsets: Floats) -> Floats:
        traits = (np.clip(self._traits(offsets), *self._range) - self._middle) / self._units
        return np.column_stack([np.ones(len(offsets)), traits])

    def variance(self, offsets: Floats) -> Floats:
        """(n,): in dB², of a reading at (n, 3) offsets about a mean that is known exactly."""
        return self._overall * np.exp(self._design(offsets) @ self._slopes)
