"""The wildfire mission, slot by slot, over a batch of episodes."""

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.draws import Draws
from uav_secure.flight.fleet import Fleet
from uav_secure.flight.safety import Envelope
from uav_secure.missions.wildfire.dispatch import Commands, Dispatcher, View
from uav_secure.missions.wildfire.fires import FireSource
from uav_secure.missions.wildfire.levers import Levers, Orders, velocities_to
from uav_secure.missions.wildfire.scenario import CREW, WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome, Scorer


def envelopes(scenario: WildfireScenario) -> list[Envelope]:
    speeds_mps = [scenario.bs.speed_mps] + [scenario.ues.speed_mps] * scenario.ue_count
    return [Envelope((0.0, 0.0, scenario.floor_m), scenario.fence_m, speed) for speed in speeds_mps]


class WildfireSimulator:
    def __init__(self, scenario: WildfireScenario, draws: Draws) -> None:
        self.scenario, self.slot = scenario, 0
        self._source = FireSource(scenario, draws)
        self._dispatcher = Dispatcher(scenario, next(self._source))
        self._levers, self._scorer = Levers(scenario), Scorer(scenario, draws)
        self.fleet = self._make_fleet()
        self._view = self._dispatcher.view(self._estimates(), self.fleet.velocities)

    def _make_fleet(self) -> Fleet:
        return Fleet(self.scenario, self._dispatcher.starts, envelopes(self.scenario))

    def _estimates(self) -> Floats:
        return self.fleet.positions

    def _available(self) -> Bools | None:
        """The UEs that can be sent to a fire; None for all."""
        return None

    def _as_carried_out(self, orders: Orders) -> Orders:
        return orders

    def view(self) -> View:
        return self._view

    def step(self, commands: Commands) -> Outcome:
        scenario, view, fleet = self.scenario, self._view, self.fleet
        orders = self._as_carried_out(self._levers.orders(view, commands))
        zones = view.fires.zones(scenario.zone_m)
        bs = velocities_to(
            scenario, view.bs[:, None], orders.bs_goal[:, None], zones, scenario.bs.speed_mps
        )
        ues = velocities_to(scenario, view.ues, orders.ue_goals, zones, scenario.ues.speed_mps)
        fleet.advance(np.concatenate([bs, ues], axis=1), zones)
        streams = orders.posts, orders.powers_dbm, orders.bitrates_bps
        outcome = self._scorer.score(self.slot, fleet.positions, view.fires, *streams)
        self._dispatcher.note(view, commands)
        self.slot += 1
        self._begin_slot()
        return outcome

    def _begin_slot(self) -> None:
        dispatcher, fleet, before = self._dispatcher, self.fleet, self._view
        fires = next(self._source)
        dispatcher.assign(fires, self._estimates()[:, 1:], self._available())
        if self.scenario.dispatch == "instant":
            renewed = np.take_along_axis(
                fires.ids != before.fires.ids, before.posts // CREW, axis=1
            )
            moved = (dispatcher.posts != before.posts) | (renewed & (before.posts >= 0))
            fleet.positions = fleet.positions.copy()
            fleet.positions[:, 1:][moved] = dispatcher.stations(before.ues, centres=True)[moved]
            fleet.velocities[:, 1:][moved] = 0.0
        self._view = dispatcher.view(self._estimates(), fleet.velocities)
