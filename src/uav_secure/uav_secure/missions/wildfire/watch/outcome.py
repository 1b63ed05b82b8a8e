"""A scored slot of a watch, whose row also says which aircraft was the BS."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions.spec import position_columns
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome

RECEIVER = "receiver"


@dataclass(frozen=True)
class WatchOutcome(Outcome):
    more: dict[str, Floats]

    def columns(self) -> dict[str, Floats]:
        return super().columns() | self.more


def with_receivers(
    scenario: WildfireScenario,
    outcome: Outcome,
    positions: Floats,
    receiver: Ints,
    listening: Bools,
) -> Outcome:
    """`positions` are the whole fleet's, and `listening` says whether the receiver was in its mission."""
    more = {RECEIVER: np.where(listening, receiver, np.nan)}
    for index, name in enumerate(scenario.vehicle_names[: scenario.bs_count]):
        more |= position_columns(name, positions[:, index])
    return WatchOutcome(**vars(outcome), more=more)
