"""Eves as arrays. The truth holds those who are there, and the belief those who are reported."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Eves:
    """The Eves of a batch at one moment. Only the `present` ones count."""

    positions: Floats
    """(episodes, eves, 3) in `map`, in metres."""
    velocities: Floats
    """(episodes, eves, 3) in m/s."""
    gain_db: Floats
    """(episodes, eves): her antenna's gain, less the loss of any wall round her."""
    present: Bools
    """(episodes, eves): whether she is there."""
    within_m: Floats = field(default_factory=lambda: np.empty(0))
    """(episodes, eves): how far she may be from that position. Left out, it is zero."""

    def __post_init__(self) -> None:
        if self.within_m.shape != self.present.shape:
            object.__setattr__(self, "within_m", np.zeros(self.present.shape))

    @classmethod
    def standing(
        cls, positions: Floats, gain_db: Floats | float, present: Bools | bool = True
    ) -> "Eves":
        """At rest at (episodes, eves, 3) positions; the others broadcast to (episodes, eves)."""
        shape = positions.shape[:2]
        still = np.zeros(positions.shape)
        return cls(positions, still, np.full(shape, gain_db, float), np.full(shape, present))

    def joined(self, others: "Eves") -> "Eves":
        """These, and then the others of the same episodes."""
        pairs = zip(vars(self).values(), vars(others).values(), strict=True)
        return Eves(*(np.concatenate(pair, axis=1) for pair in pairs))

    def taken(self, indices: Ints, axis: int) -> "Eves":
        """Some of the episodes (axis 0), or some of the Eves (axis 1)."""
        return Eves(*(part.take(indices, axis=axis) for part in vars(self).values()))


def read_eves(message: Any) -> Eves:
    """A batch of one, from an `Eves` message. An Eve with a value that is not finite is left out."""
    rows = [
        (
            *(getattr(vector, axis) for vector in (eve.position, eve.velocity) for axis in "xyz"),
            eve.gain_db,
            abs(getattr(eve, "within_m", 0.0)),  # A recording of release 0.1.0 has none.
        )
        for eve in message.eves
    ]
    table = np.array([rows or [(np.nan,) * 8]])
    present = np.isfinite(table).all(axis=-1)
    table[~present] = 0.0
    positions, velocities = table[..., :3].copy(), table[..., 3:6].copy()
    return Eves(positions, velocities, table[..., 6].copy(), present, table[..., 7].copy())
