"""Received power as a sum of Gaussian processes (Rasmussen and Williams, chapters 2, 3 and 5).

The terms are distance, the antenna's pattern, a map, and what belongs to one flight alone. Each is
shrunk towards nothing where the logs say little, and its size is set by the marginal likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from uav_secure.core.arrays import Floats, Ints
from uav_secure.radio.measured import (
    EXPONENT_SPREAD,
    direction_deg,
    distance_db,
    stretched_elevation,
    stretched_height,
)

PATTERN = "elevation", "bearing", "lobes", "fine lobes"
MAP = "map", "fine map"
# These do not carry over to another flight, so they are spread and never mean.
ONE_FLIGHT = "level", "track", "cell"
BROAD_MAP = 4
LEVEL_SPREAD_DB = 30.0
# The log-normal prior of a term's size: its median in dB, and the spread of its logarithm. A few
# flights cannot tell their own levels from the effect of their heights, so a difference between
# them is put down to where they flew unless they differ in the same place.
PRIORS = dict.fromkeys(PATTERN + MAP + ONE_FLIGHT, (2.0, 1.0)) | {"level": (0.3, 0.25)}


def _matern(one: Floats, other: Floats) -> Floats:
    apart = np.sqrt(3) * cdist(one, other)
    return (1 + apart) * np.exp(-apart)


def inverse(covariance: Floats) -> tuple[Floats, float]:
    """Its inverse, and the logarithm of its determinant."""
    factor, _ = cho_factor(covariance, lower=True, check_finite=False)
    lower = np.tril(dpotri(factor, lower=True)[0])
    return lower + np.tril(lower, -1).T, 2 * np.log(np.diag(factor)).sum()


def solve(covariance: Floats, values: Floats) -> Floats:
    """The weights with which a process passes through noisy values."""
    return cho_solve(cho_factor(covariance, check_finite=False), values, check_finite=False)


@dataclass(frozen=True)
class Kernels:
    """Correlations of any (n, 3) offsets with the cells that were flown through."""

    cells: Floats
    station_height_m: float
    fine_m: float
    """The correlation length of the fine map."""

    def _coordinates(self, term: str, offsets: Floats) -> Floats:
        """In correlation lengths."""
        if term in MAP:
            length_m = self.fine_m * (BROAD_MAP if term == "map" else 1)
            height = stretched_height(offsets[:, 2] + self.station_height_m)
            return np.column_stack([offsets[:, :2] / length_m, height / 0.7])
        bearing, elevation = direction_deg(offsets)
        up = stretched_elevation(elevation)
        if term == "elevation":
            return up[:, None] / 1.5
        # On a circle that closes overhead, where a bearing means nothing.
        radius_deg = np.degrees(np.cos(np.radians(elevation)))
        around = radius_deg * np.stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
        if term == "bearing":
            return around.T / 45
        return np.column_stack([around.T / (40 if term == "lobes" else 10), up])

    def of(self, term: str, offsets: Floats) -> Floats:
        """(n, cells), for a term of the pattern or the map."""
        return _matern(self._coordinates(term, offsets), self._coordinates(term, self.cells))

    def of_one_flight(self, flights: Ints) -> dict[str, Floats]:
        """(cells, cells) for each such term, given each cell's flight."""
        same = (flights[:, None] == flights).astype(float)
        along = self.cells[:, :2] / self.fine_m
        return {"level": same, "track": same * _matern(along, along), "cell": np.eye(len(flights))}

    def trend_basis(self, offsets: Floats) -> Floats:
        """(n, 2): a level and an exponent, each scaled by its prior spread."""
        distance = distance_db(offsets) - distance_db(self.cells).mean()
        return np.column_stack([np.full(len(offsets), LEVEL_SPREAD_DB), EXPONENT_SPREAD * distance])


def likeliest_sizes(
    terms: dict[str, Floats], fixed: Floats, values: Floats, start: dict[str, float]
) -> dict[str, float]:
    """Each term's standard deviation in dB, where `values` have covariance `fixed` plus the terms'."""
    medians_db, widths = np.transpose([PRIORS[name] for name in terms])
    stack = np.stack(list(terms.values()))

    def cost(logs: Floats) -> tuple[float, Floats]:
        variances = np.exp(2 * logs)
        precision, log_determinant = inverse(fixed + np.tensordot(variances, stack, 1))
        weights = precision @ values
        surprise = (logs - np.log(medians_db)) / widths
        slopes = variances * np.tensordot(stack, precision - np.outer(weights, weights), 2)
        total = values @ weights + log_determinant + surprise @ surprise
        return total / 2, slopes + surprise / widths

    found = minimize(
        cost,
        np.log([start[name] for name in terms]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 4)] * len(terms),
        options={"ftol": 1e-5, "maxfun": 20},
    )
    return dict(zip(terms, np.exp(found.x).tolist(), strict=True))
