"""Keeps a policy's UAVs out of the control station's shadow, in which they would be sent home."""

from collections.abc import Callable

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.secrecy.policies.pilot import UP, Pilot
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, View, resting_places, unit_moves
from uav_secure.missions.spec import Policy
from uav_secure.radio.station import antenna_of, margin_db

HEADINGS = 16
# A place is judged as if it lay this much farther behind a ridge than the guard's margins allow for.
SLACK_M = 2.0
# Kept in hand wherever terrain takes as much, since the side of a shadow may be steep too.
SPARE_DB = 2.0


class OutOfShadow:
    """Replaces each step that would lose the command link with the most similar one that keeps it."""

    def __init__(self, scenario: SecrecyScenario, policy: Policy) -> None:
        self._scenario, self._policy = scenario, policy
        self._pilots = [Pilot(scenario, uav.envelope) for uav in scenario.uavs]
        self._antenna, kept = antenna_of(scenario), scenario.kept
        self._aside_m, self._down_m = kept.edge_m + SLACK_M, kept.ceiling_m + SLACK_M

    def __call__(self, view: View) -> Commands:
        commands, rest = self._policy(view), resting_places(self._scenario, view)
        velocities = commands.velocities.copy()
        for uav, pilot in enumerate(self._pilots):
            places, wanted = rest[:, uav], velocities[:, uav]
            if (lost := self._spare_db(pilot, places, wanted) < 0).any():
                wanted[lost] = self._instead(pilot, places[lost], wanted[lost])
        return Commands(velocities, commands.powers_dbm)

    def _spare_db(self, pilot: Pilot, places: Floats, velocities: Floats) -> Floats:
        """After a slot from (episodes, 3) places at (..., episodes, 3) velocities."""
        ends = pilot.within_limits(places + velocities * self._scenario.slot_s)
        away = (ends - self._antenna) * (1, 1, 0)
        away /= np.maximum(np.linalg.norm(away, axis=-1, keepdims=True), 1e-9)
        worst = ends + self._aside_m * away - self._down_m * UP
        in_the_open_db, left_db = (
            margin_db(self._scenario, "command", worst, terrain) for terrain in (False, True)
        )
        return left_db - np.minimum(in_the_open_db - left_db, SPARE_DB)

    def _instead(self, pilot: Pilot, places: Floats, wanted: Floats) -> Floats:
        """If no step keeps the link with room to spare, it takes the one that comes nearest."""
        options = np.empty((2 + HEADINGS, *wanted.shape))
        options[0], options[1:] = wanted, pilot.speed_mps * unit_moves(HEADINGS)[:, None]
        options[0, :, 2] = pilot.climb_mps
        spare_db = self._spare_db(pilot, places, options)
        change = np.where(spare_db >= 0, np.linalg.norm(options - wanted, axis=-1), np.inf)
        best = np.where((spare_db >= 0).any(axis=0), change.argmin(axis=0), spare_db.argmax(axis=0))
        return options[best, np.arange(len(wanted))]


def out_of_shadow(make: Callable[..., Policy]) -> Callable[..., Policy]:
    """Makes the same policies as `make`, but `OutOfShadow` where there can be a shadow."""

    def make_careful(scenario: SecrecyScenario, *rest: object) -> Policy:
        policy = make(scenario, *rest)
        shadowed = scenario.control_station and scenario.place.terrain
        return OutOfShadow(scenario, policy) if shadowed else policy

    return make_careful
