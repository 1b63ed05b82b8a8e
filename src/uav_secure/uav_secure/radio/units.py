"""Decibels."""

import math
from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats

SILENT_DBM = -math.inf
_NEPERS_PER_DB = math.log(10) / 10


def linear(decibels: Floats | float) -> Floats:
    """From dB to a ratio of powers, or from dBm to mW."""
    return np.exp(np.multiply(decibels, _NEPERS_PER_DB))


def decibels(ratio: Floats) -> Floats:
    """From a ratio of powers to dB; 0 gives minus infinity."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(ratio)


def levels_dbm(levels: Sequence[float | None]) -> Floats:
    """A scenario's power levels as an array, in which `off` is minus infinity."""
    return np.array([SILENT_DBM if level is None else level for level in levels])
