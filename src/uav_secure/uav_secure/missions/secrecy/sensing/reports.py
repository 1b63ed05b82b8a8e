"""What is reported of the true Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.faults.schedule import Schedule
from uav_secure.missions.secrecy.eves import Eves

ERROR_MEMORY_S = 20.0


def reported(truth: Eves, schedule: Schedule, time_s: float) -> Eves:
    """With the errors of `eve_error` faults, and no trace of an Eve who is not detected."""
    eves, detected = truth, [drawn.effect.detected for drawn in schedule.of_kind("eve")]
    if not all(detected):
        known = np.flatnonzero([True] * (truth.present.shape[1] - len(detected)) + detected)
        eves = Eves(*(part.take(known, axis=1) for part in vars(truth).values()))
    for drawn in schedule.of_kind("eve_error"):
        positions, sizes_m = eves.positions.copy(), drawn.effect.error_m * drawn.acts(time_s)
        noise = drawn.wander(time_s, ERROR_MEMORY_S, positions.shape[1], 2)
        positions[..., :2] += sizes_m[:, None, None] * noise
        positions[..., :2] = np.clip(positions[..., :2], 0, schedule.scenario.extent_m)
        eves = replace(eves, positions=positions)
    return eves
