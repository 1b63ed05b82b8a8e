"""The fires of one slot, as arrays."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints

NONE = -1


@dataclass(frozen=True)
class Fires:
    """The fires of one slot, in (episodes, places) arrays. A fire keeps its place while it burns."""

    ids: Ints
    """Counts up through an episode; NONE where the place is free."""
    tops: Floats
    """x, y and height; NaN where the place is free."""

    @classmethod
    def none(cls, episodes: int, places: int) -> "Fires":
        return cls(np.full((episodes, places), NONE), np.full((episodes, places, 3), np.nan))

    @property
    def burning(self) -> Bools:
        return self.ids != NONE

    def zones(self, radius_m: float) -> Floats:
        zones = self.tops.copy()
        zones[..., 2] = radius_m
        return zones
