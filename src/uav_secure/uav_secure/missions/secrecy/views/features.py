"""What a crew's maps show of a secrecy episode, beside everyone's tracks."""

from collections.abc import Iterator

import numpy as np
import shapely

from uav_secure.missions.measuring import Table
from uav_secure.missions.secrecy.keys import COLOURS
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.spec import flown_draws
from uav_secure.sites.features import Feature


def features(scenario: SecrecyScenario, table: Table) -> Iterator[Feature]:
    """Under field margins, the circles round people while the aircraft come and while they go."""
    scene, end_s = (
        SecrecyScene(scenario, flown_draws(scenario)),
        len(table["slot"]) * scenario.slot_s,
    )
    for when, time_s, span_s in (("start", 0.0, (-np.inf, 0.0)), ("end", end_s, (end_s, np.inf))):
        circles = scene.people(time_s)[0]
        for x, y, radius_m in circles[np.isfinite(circles).all(axis=1)]:
            name, circle = f"off people, at the {when}", shapely.Point(x, y).buffer(radius_m, 6)
            yield Feature("fences", name, circle, COLOURS["eve"], *span_s, keep_out=True)
