"""The fires of one slot, as arrays: what the crew knows of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.fire.hulls import DISCS
from uav_secure.missions.wildfire.keys import CREW

NONE = -1
# The columns of `Fires.layout`, after a top's three. All but the area are metres in `map`.
BERTH = 3  # Goals keep this much farther from a zone that moves, and regions have this much give.
AREA_HA = 4
STATIONS = 5  # The x and y of each region's centre: at the head, on both flanks, and at the heel.
AIMS = STATIONS + 2 * CREW  # The x and y of the front, where each region faces it.
ZONE = AIMS + 2 * CREW  # The x, y and radius of each disc that covers the front and its forecast.
COLUMNS = ZONE + 3 * DISCS


@dataclass(frozen=True)
class Fires:
    """The fires of one slot, in (episodes, places) arrays. A fire keeps its place while it burns."""

    ids: Ints
    """Counts up through an episode; NONE where the place is free."""
    layout: Floats
    """Its top. Where any fire spreads there are all the COLUMNS, which are NaN for one that does not."""

    @classmethod
    def none(cls, episodes: int, places: int, spreading: bool = False) -> "Fires":
        size = episodes, places
        return cls(np.full(size, NONE), np.full((*size, COLUMNS if spreading else 3), np.nan))

    @cached_property
    def tops(self) -> Floats:
        """The x and y of its centre, or of its head if it spreads, and its height. NaN where free."""
        return self.layout[..., :3]

    @property
    def burning(self) -> Bools:
        return self.ids != NONE

    @property
    def any_may_spread(self) -> bool:
        return self.layout.shape[2] == COLUMNS

    @property
    def spreading(self) -> Bools:
        return np.asarray(np.isfinite(self.layout[..., 3:]).any(axis=2))

    def discs(self, radius_m: float) -> Floats:
        """(episodes, places, discs, 3) x, y and radius. A fire that stays put has one, of `radius_m`."""
        fixed = self.tops.copy()
        fixed[..., 2] = radius_m
        if not self.any_may_spread:
            return fixed[:, :, None]
        discs = self.layout[..., ZONE:].reshape(*self.ids.shape, DISCS, 3).copy()
        discs[:, :, 0] = np.where(np.isnan(discs[:, :, 0]), fixed, discs[:, :, 0])
        return discs

    def zones(self, radius_m: float) -> Floats:
        """(episodes, zones, 3): all the `discs`, of which one with a NaN centre is not there."""
        return self.discs(radius_m).reshape(len(self.ids), -1, 3)

    def aim(self, episode: int, post: int) -> Floats:
        """The x and y at which the camera of that post looks, and the height above the ground."""
        row, first = self.layout[episode, post // CREW], AIMS + 2 * (post % CREW)
        spreads = self.spreading[episode, post // CREW]
        return np.array([*row[first : first + 2], 0.0]) if spreads else row[:3]

    def front_columns(self, aircraft: Floats) -> dict[str, Floats]:
        """The cells of slots.csv for fires that spread, given (episodes, aircraft, 3) true positions."""
        if not self.any_may_spread:
            return {}
        discs = self.layout[..., ZONE:].reshape(*self.ids.shape, DISCS, 1, 3)
        east, north = (aircraft[:, None, None, :, axis] - discs[..., axis] for axis in range(2))
        gaps_m = (np.hypot(east, north) - discs[..., 2]).min(axis=(2, 3))
        cells = {}
        for place in range(self.ids.shape[1]):
            cells[f"fire{place}_area_ha"] = self.layout[:, place, AREA_HA]
            cells[f"fire{place}_gap_m"] = gaps_m[:, place]
        return cells
