"""Means with confidence intervals."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    mean: float
    half_width: float
    """NaN for a single sample."""

    def __format__(self, pattern: str) -> str:
        spread = (
            "" if math.isnan(self.half_width) else f" ± {self.half_width:{pattern.lstrip('+')}}"
        )
        return f"{self.mean:{pattern}}{spread}"


def half_width(samples: Floats, confidence: float = 0.95) -> Floats:
    """Of Student's interval for the mean along the first axis."""
    from scipy.special import stdtrit

    count = len(samples)
    if count < 2:
        return np.full(samples.shape[1:], np.nan)
    return stdtrit(count - 1, (1 + confidence) / 2) * samples.std(axis=0, ddof=1) / math.sqrt(count)


def estimate(samples: Floats) -> Estimate:
    """The mean and its 95% interval."""
    return Estimate(float(samples.mean()), float(half_width(samples)))
