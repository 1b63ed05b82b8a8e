"""Where a watch's receiver is. A fleet lists the aircraft that can be the BS first, and then the UEs."""

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.sites.ground import on_ground

# Of the zone round a mast and its guys.
MAST_RADIUS_M = 5.0


def mast_top(scenario: WildfireScenario) -> Floats | None:
    """(3,) in `map`."""
    mast = scenario.watch and scenario.watch.mast
    if not mast:
        return None
    return on_ground(scenario.place, np.array([*(mast.at or scenario.base), mast.height_m]))


def keep_out(scenario: WildfireScenario, fires: Fires) -> Floats:
    """(episodes, zones, 3) rows of x, y and radius: round the fires, and round a mast."""
    zones, top = fires.zones(scenario.zone_m), mast_top(scenario)
    if top is None:
        return zones
    return np.concatenate([zones, np.tile((*top[:2], MAST_RADIUS_M), (len(zones), 1, 1))], axis=1)


def seated(
    scenario: WildfireScenario, rows: Floats, receiver: Ints, moving: bool = False
) -> Floats:
    """(episodes, 1 + UEs, 3) as policies and the score take them, from (episodes, vehicles, 3).

    `receiver` is the (episodes,) aircraft that is the BS. `moving` says that the rows are velocities.
    """
    top = mast_top(scenario)
    if top is None:
        first = rows[np.arange(len(rows)), receiver]
    else:
        first = np.tile(top * (not moving), (len(rows), 1))
    return np.concatenate([first[:, None], rows[:, scenario.bs_count :]], axis=1)
