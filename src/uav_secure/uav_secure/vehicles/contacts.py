"""What the vehicles of a simulated world touch."""

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.flight.audit import Surroundings, audit
from uav_secure.flight.safety import NO_ZONES
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.rotors import Craft, level_height_m
from uav_secure.vehicles.world import STATE_WIDTH, VELOCITY


@compiled
def _level_positions(half_width_m: float, state: Floats) -> Floats:
    positions = state[:, :3].copy()
    for vehicle in range(len(state)):
        positions[vehicle, 2] = level_height_m(half_width_m, state[vehicle])
    return positions


class ContactSensor:
    """`rows` are those of the state that are simulated. Of other vehicles we know only estimates."""

    def __init__(self, scenario: Scenario, rows: list[int]) -> None:
        self._world, self._rows = Surroundings.of(scenario), rows
        self._half_width_m = Craft.of(scenario.airframe).half_width_m
        self._touching = np.zeros(len(rows), np.int64)
        self._before: tuple[Floats, Floats] | None = None
        self.read(np.zeros((max(rows) + 1, STATE_WIDTH)))  # Compiled now, so that no tick waits.
        self._before = None

    def read(self, state: Floats) -> Ints:
        """Each vehicle's `Contact` since the last call, from the (vehicles, STATE_WIDTH) truth."""
        ours, contacts = state[self._rows], np.zeros(len(state), np.int64)
        now = _level_positions(self._half_width_m, ours), ours[:, VELOCITY].copy()
        (before, velocities), self._before = self._before or now, now
        audit(self._world, before, now[0], velocities, NO_ZONES, self._touching)
        contacts[self._rows] = self._touching
        return contacts
