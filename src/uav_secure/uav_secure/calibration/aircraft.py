"""The aircraft's own antenna, whose gain depends on the side from which the station is seen.

Logs seldom hold an attitude, but a multirotor tilts along its course and mostly faces it.
"""

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.radio.measured import aspect

# The course is taken over this much of the track to either side, if that is level and straight.
REACH_M, STRAIGHT = 2.5, 0.8
# The centres of smooth bumps over the stretched elevation.
BUMPS = np.arange(-1.0, 4.1, 0.5)
# A weight is shrunk as if this many cells had shown nothing.
SHRINKAGE = 8.0


def courses_deg(offsets: Floats, order: Ints) -> Floats:
    """(rows,), clockwise from north, or NaN in a climb or a turn. `order` sorts the rows by time."""
    courses = np.full(len(offsets), np.nan)
    order = order[~np.isnan(offsets[order, 0])]
    track = offsets[order]
    steps_m = np.linalg.norm(np.diff(track, axis=0), axis=1)
    if len(track) < 3 or np.median(steps_m) > 0.15 * np.linalg.norm(np.ptp(track, axis=0)):
        return courses  # The rows are not a track.
    along_m = np.append(0, np.cumsum(steps_m))
    east, north = (
        np.interp(along_m + REACH_M, along_m, axis) - np.interp(along_m - REACH_M, along_m, axis)
        for axis in track.T[:2]
    )
    moving = np.hypot(east, north) > STRAIGHT * 2 * REACH_M
    courses[order[moving]] = np.degrees(np.arctan2(east, north))[moving]
    return courses


def basis(relative_deg: Floats, elevation: Floats) -> Floats:
    """(n, weights): gains ahead and to the right, each of which varies with stretched elevation."""
    bumps = np.exp(-((elevation[:, None] - BUMPS) ** 2))
    relative = np.radians(relative_deg)[:, None]
    return np.nan_to_num(np.hstack([np.cos(relative) * bumps, np.sin(relative) * bumps]))


class AircraftAntenna:
    """Ridge regression of what the rest of the model leaves."""

    def __init__(self, offsets: Floats, course_deg: Floats, shares: Floats) -> None:
        """`shares` is (rows,): the share of a cell that each row is."""
        self.design, self.shares = basis(*aspect(offsets, course_deg)), shares

    def weights(self, errors_db: Floats, among: Bools | slice = slice(None)) -> Floats:
        """Of `basis`, from these rows of (rows,) errors."""
        design, shares, errors_db = self.design[among], self.shares[among], errors_db[among]
        weighted = design.T * shares
        normal = weighted @ design + SHRINKAGE * np.eye(design.shape[1])
        return np.linalg.solve(normal, weighted @ (errors_db - np.average(errors_db, 0, shares)))

    def held_out_gain(self, errors_db: Floats, folds: Ints) -> float:
        """By how many dB² it lowers the mean square error of each fold, fitted on the others."""
        left_db = errors_db.copy()
        for fold in np.unique(folds):
            held = folds == fold
            left_db[held] -= self.design[held] @ self.weights(errors_db, ~held)
        return float(np.average(errors_db**2 - left_db**2, weights=self.shares))
