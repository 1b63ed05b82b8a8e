"""Keep-out zones that a flying guard keeps for itself: round people, and round unheard aircraft."""

import math
from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.limits import AutopilotLimits
from uav_secure.scenario.base import STALE_S, Scenario
from uav_secure.sites.props import Prop


class People:
    """`zones` has a row of x, y and radius for each of the scenario's people, under field margins."""

    def __init__(self, scenario: Scenario, props: Sequence[Prop]) -> None:
        people = (row for row, prop in enumerate(props) if prop.kind == "person")
        self._rows = list(people) if scenario.in_field else []
        self.zones = np.full((len(self._rows), 3), scenario.failsafes.off_people_m)
        for zone, row in zip(self.zones, self._rows, strict=True):
            zone[:2] = (props[row].position or (math.nan, math.nan))[:2]

    def move(self, prop_positions: Floats) -> None:
        """One who is no longer reported is taken to be where they last were."""
        for zone, row in zip(self.zones, self._rows, strict=True):
            if row < len(prop_positions) and np.isfinite(prop_positions[row, :2]).all():
                zone[:2] = prop_positions[row, :2]


class Unheard:
    """An aircraft whose link is cut brakes along its last course, and PX4 holds it where it stops."""

    def __init__(self, scenario: Scenario, vehicles: int) -> None:
        self._last_mps, self._separation_m = np.zeros((vehicles, 2)), scenario.kept.separation_m

    def stops(
        self,
        me: int,
        positions: Floats,
        velocities: Floats,
        ages_s: Floats,
        autopilot: AutopilotLimits,
    ) -> Floats:
        """Zones, as rows of x, y and radius, that cover the stopping way of each that is unheard.

        It sets their rows of the (vehicles, 3) `velocities` to zero.
        """
        heard = np.broadcast_to(ages_s <= STALE_S, len(positions))
        self._last_mps[heard], velocities[~heard] = velocities[heard, :2], 0.0
        speeds_mps = np.hypot(*self._last_mps.T)
        stopping_s = autopilot.coast_s + speeds_mps / (2 * autopilot.braking_mps2)
        middles = positions[:, :2] + self._last_mps * stopping_s[:, None] / 2
        zones = np.column_stack([middles, speeds_mps * stopping_s / 2 + self._separation_m])
        return zones[~heard & (np.arange(len(heard)) != me)]
