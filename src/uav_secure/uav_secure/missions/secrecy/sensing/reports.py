"""What is reported of the true Eves."""

from dataclasses import replace

import numpy as np

from uav_secure.faults.schedule import Schedule
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.sites.ground import moved_to

ERROR_MEMORY_S = 20.0


def reported(listed: Eves, of_faults: Eves | None, schedule: Schedule, time_s: float) -> Eves:
    """The listed Eves and the detected ones of faults, with the errors of `eve_error` faults.

    Where there are none it holds one who is not present, so that no axis is empty.
    """
    eves, detected = listed, np.flatnonzero([d.effect.detected for d in schedule.of_kind("eve")])
    if of_faults and len(detected):
        eves = eves.joined(of_faults.taken(detected, axis=1))
    if not eves.present.size:
        return Eves.standing(np.zeros((len(eves.present), 1, 3)), 0.0, False)
    for drawn in schedule.of_kind("eve_error"):
        scenario, positions = schedule.scenario, eves.positions
        sizes_m = drawn.effect.error_m * drawn.acts(time_s)
        noise = drawn.wander(time_s, ERROR_MEMORY_S, positions.shape[1], 2)
        spots = np.clip(positions[..., :2] + sizes_m[:, None, None] * noise, 0, scenario.extent_m)
        eves = replace(eves, positions=moved_to(scenario.place, positions, spots))
    return eves
