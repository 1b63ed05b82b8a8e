"""Shannon rates and the secrecy of a link with eavesdroppers, in bit/s/Hz."""

from typing import Literal

import numpy as np

from uav_secure.core.arrays import Bools, Floats

EveRule = Literal["worst", "mean", "colluding"]


def spectral_efficiency(sinr: Floats) -> Floats:
    """In bit/s/Hz, from an SINR that is a ratio."""
    return np.log2(1 + sinr)


def leaked_rate(eve_sinr: Floats, present: Bools, rule: EveRule) -> Floats:
    """The rate that the Eves on the first axis can decode."""
    heard = eve_sinr * present
    if rule == "worst":
        return spectral_efficiency(heard.max(axis=0))
    if rule == "colluding":
        return spectral_efficiency(_in_order_sum(heard))
    return _in_order_sum(spectral_efficiency(heard)) / np.maximum(present.sum(axis=0), 1)


def _in_order_sum(terms: Floats) -> Floats:
    # `sum` changes its order with the array's shape, which would make a score depend on the batch.
    return np.cumsum(terms, axis=0)[-1]
