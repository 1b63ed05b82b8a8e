"""Reports of the Eves, as arrays."""

from typing import Any

import numpy as np

from uav_secure.missions.secrecy.world.layout import Eves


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
