"""A ready-made scene for missions whose policy gives each aircraft a velocity and a power."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.stations import Stations, place_vehicles
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.missions import mission_of
from uav_secure.missions.commitments import PowerBudget, towards_end
from uav_secure.missions.spec import Outcome, S
from uav_secure.radio.units import SILENT_DBM, levels_dbm
from uav_secure.simulation.calm import CalmFleet, is_calm
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.props import Prop


@dataclass(frozen=True)
class Commands:
    """What a policy asks of the aircraft for one slot."""

    velocities: Floats
    """(episodes, vehicles, 3) in m/s, in `map`."""
    powers_dbm: Floats
    """(episodes, vehicles); minus infinity is off."""


class SteeredScene(ABC, Generic[S]):
    """A subclass says what is sensed and what is scored. Flight, faults and nodes come with it.

    Positions and velocities are (episodes, vehicles, 3) in `map`, in the order of the scenario's
    `vehicle_names`.

    Args:
        scenario: The mission's scenario.
        draws: The random draws of the batch's episodes.
        starts: (episodes, vehicles, 3) in `map`: where each vehicle begins the mission.
        envelopes: The heights, speed and power that a policy may ask of each vehicle.
    """

    def __init__(
        self, scenario: S, draws: Draws, starts: Floats, envelopes: Sequence[Envelope]
    ) -> None:
        self.scenario, self.draws, self.starts, self.envelopes = scenario, draws, starts, envelopes
        self.schedule = Schedule(scenario, draws)

    @abstractmethod
    def sense(self, positions: Floats, velocities: Floats, slot: int) -> Any:
        """The belief as that slot begins, given the aircraft's estimates."""

    @abstractmethod
    def score(
        self, positions: Floats, velocities: Floats, powers_dbm: Floats, slot: int
    ) -> Outcome:
        """That slot, from the aircraft's true state at its end and (episodes, vehicles) powers."""

    def people(self, time_s: float) -> Floats:
        """(episodes, people, 3): the x, y and radius of each circle that no aircraft may enter."""
        return np.empty((len(self.starts), 0, 3))

    def props(self) -> list[Prop]:
        """What else is seen in the world during the first episode."""
        return []

    def colour(self, name: str) -> str:
        """That of the named vehicle in pictures."""
        return "#1f6fd0"

    def stations(self) -> Stations:
        """Each pad is under its aircraft's start, or as near to it as there is room."""
        wishes = self.starts[..., :2], self.starts
        return place_vehicles(self.scenario, self.envelopes, *wishes, self.people(0.0))

    def vehicles(self) -> list[Vehicle]:
        """Those of the first episode."""
        names = self.scenario.vehicle_names
        return self.stations().vehicles(names, [self.colour(name) for name in names])

    def simulator(self) -> "SteeredSimulator":
        """The episodes at the start of slot 0."""
        return SteeredSimulator(self)

    def shown(self, positions: Floats, velocities: Floats, flying: Bools) -> tuple[Floats, Floats]:
        """An aircraft that has left is shown at rest at its start, so that none counts on it."""
        return np.where(flying[..., None], positions, self.starts), velocities * flying[..., None]


class SteeredSimulator:
    """Flies a `SteeredScene` slot by slot. It senses on estimates, and scores on the truth."""

    def __init__(self, scene: SteeredScene[Any]) -> None:
        self.scene, self.slot, scenario, limits = scene, 0, scene.scenario, scene.envelopes

        def take_off() -> Fleet:
            no_zones = np.empty((len(scene.starts), 0, 3))
            return Fleet(scene.schedule, scene.stations(), no_zones, scene.people)

        calm = is_calm(scenario, limits)
        self.fleet = CalmFleet(scenario, scene.starts, limits, take_off) if calm else take_off()
        self._most_dbm = levels_dbm([envelope.power_dbm for envelope in limits])
        self._heard_dbm = np.full(scene.starts.shape[:2], SILENT_DBM)
        named = mission_of(scenario).commitments(scenario).items()
        self._commitments = {scenario.vehicle_names.index(name): one for name, one in named}
        self._budgets = {
            index: PowerBudget(one.mean_dbm, scenario.slots, len(scene.starts))
            for index, one in self._commitments.items()
        }

    def view(self) -> Any:
        """The belief as the next slot begins."""
        fleet, state = self.fleet, (self.fleet.positions, self.fleet.velocities)
        if fleet.conditions:
            state = self.scene.shown(fleet.estimates, fleet.velocities, fleet.in_mission)
        return self.scene.sense(*state, self.slot)

    def _in_time(self, asked: Floats) -> Floats:
        """The velocities, with each vehicle turned for its end once it must."""
        scenario, fleet = self.scene.scenario, self.fleet
        for index, one in self._commitments.items():
            if one.end:
                rest = (fleet.estimates + scenario.simulated_lag_s * fleet.velocities)[:, index, :2]
                now = rest, asked[:, index, :2], self.slot, scenario.slot_s
                to_end, late = towards_end(scenario, one, *now)
                asked = np.array(asked, float)
                asked[late, index] = np.column_stack(
                    [to_end, np.nan_to_num(asked[:, index, 2], posinf=0, neginf=0)]
                )[late]
        return asked

    def step(self, commands: Commands) -> Any:
        """Flies and scores one slot. An aircraft that misses its messages hovers at its last power.

        A radio gives no more than its envelope and its mean power allow, and NaN is silence.
        """
        fleet, asked_dbm = self.fleet, commands.powers_dbm
        if now := fleet.conditions:
            self._heard_dbm = np.where(now.missed, self._heard_dbm, asked_dbm)
            fleet.advance(self._in_time(np.where(now.missed[..., None], 0.0, commands.velocities)))
            asked_dbm = np.where(fleet.in_mission, self._heard_dbm, SILENT_DBM)
            asked_dbm[~now.backhaul, 0] = SILENT_DBM  # The first vehicle carries the backhaul.
        else:
            fleet.advance(self._in_time(commands.velocities))
        sent = np.where(np.isfinite(asked_dbm), np.minimum(asked_dbm, self._most_dbm), SILENT_DBM)
        for index, budget in self._budgets.items():
            sent[:, index] = budget.spend(self.slot, sent[:, index])
        self.slot += 1
        return self.scene.score(fleet.positions, fleet.velocities, sent, self.slot - 1)
