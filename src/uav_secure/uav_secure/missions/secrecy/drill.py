"""The secrecy mission in the field. Policies see what is reported, and the score is of the truth."""

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.draws import Draws
from uav_secure.faults.fleet import FieldFleet, needs_field
from uav_secure.faults.schedule import Schedule
from uav_secure.missions.secrecy.layout import Eves, Layout, draw_layout
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.sightings import Sightings
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    Commands,
    Outcome,
    SecrecySimulator,
    View,
    envelopes,
    score,
)
from uav_secure.radio.units import SILENT_DBM


def shown(
    layout: Layout, positions: Floats, velocities: Floats, in_mission: Bools, eves: Eves
) -> View:
    """A UAV that has left is shown at its start, so that its partner does not count on it."""
    flying = in_mission[..., None]
    return View(np.where(flying, positions, layout.starts), velocities * flying, layout.bob, eves)


class SecrecyDrill(SecrecySimulator):
    fleet: FieldFleet

    def __init__(self, scenario: SecrecyScenario, layout: Layout) -> None:
        assert layout.draws
        super().__init__(scenario, layout)
        schedule = Schedule(scenario, layout.draws)
        self.fleet = FieldFleet(schedule, layout.starts, envelopes(scenario), layout.starts)
        self._sightings = Sightings(scenario, schedule, layout.bob)
        self._powers_dbm = np.full(layout.starts.shape[:2], SILENT_DBM)
        self._look()

    def _look(self) -> None:
        fleet, layout, time_s = self.fleet, self.layout, self.slot * self.scenario.slot_s
        eves = self._sightings.truth(layout.eves_at(time_s), time_s)
        self._truth = View(fleet.positions, fleet.velocities, layout.bob, eves)
        reported = self._sightings.reported(eves, time_s)
        self._view = shown(layout, fleet.estimates, fleet.velocities, fleet.in_mission, reported)

    def view(self) -> View:
        return self._view

    def truth(self) -> View:
        return self._truth

    def step(self, commands: Commands) -> Outcome:
        """A UAV that misses the slot's messages hovers, and keeps its power."""
        conditions, on_air = self.fleet.conditions, self.fleet.in_mission.copy()
        on_air[:, ALICE] &= conditions.backhaul
        self._powers_dbm = np.where(conditions.missed, self._powers_dbm, commands.powers_dbm)
        self.fleet.advance(np.where(conditions.missed[..., None], 0.0, commands.velocities))
        self.slot += 1
        self._look()
        powers_dbm = np.where(on_air, self._powers_dbm, SILENT_DBM)
        return score(self.scenario, self._truth, powers_dbm, self.layout.draws, self.slot - 1)


def simulator_for(scenario: SecrecyScenario, layout: Layout) -> SecrecySimulator:
    return (SecrecyDrill if needs_field(scenario) else SecrecySimulator)(scenario, layout)


def drill(scenario: SecrecyScenario, draws: Draws) -> SecrecyDrill:
    return SecrecyDrill(scenario, draw_layout(scenario, draws))
