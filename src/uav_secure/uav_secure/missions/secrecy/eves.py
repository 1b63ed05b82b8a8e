"""Eves as arrays. The truth holds those who are there, and the belief those who are reported."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from uav_secure.arrays import Bools, Floats


@dataclass(frozen=True)
class Eves:
    """The Eves of a batch at one moment. Only the `present` ones count."""

    positions: Floats
    """(episodes, eves, 3) in `map`; `velocities` likewise, in m/s."""
    velocities: Floats
    gain_db: Floats
    """(episodes, eves): her antenna's gain, less the loss of any wall round her."""
    present: Bools


def read_eves(message: Any) -> Eves:
    """A batch of one, from an `Eves` message. An Eve with a value that is not finite is left out."""
    rows = [
        (*(getattr(v, axis) for v in (eve.position, eve.velocity) for axis in "xyz"), eve.gain_db)
        for eve in message.eves
    ]
    table = np.array([rows or [(np.nan,) * 7]])
    present = np.isfinite(table).all(axis=-1)
    table[~present] = 0.0
    return Eves(table[..., :3].copy(), table[..., 3:6].copy(), table[..., 6].copy(), present)
