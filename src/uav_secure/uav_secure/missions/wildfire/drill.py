"""The wildfire mission in the field. The BS sees estimates, and the score is of the truth."""

from dataclasses import replace

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.draws import Draws
from uav_secure.faults.fleet import FieldFleet, needs_field
from uav_secure.missions.wildfire.dispatch import pad_ring
from uav_secure.missions.wildfire.levers import Orders
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import WildfireSimulator, envelopes


class WildfireDrill(WildfireSimulator):
    fleet: FieldFleet
    _heard: Orders | None = None

    def _make_fleet(self) -> FieldFleet:
        scenario, starts = self.scenario, self._dispatcher.starts
        homes = np.vstack([starts[0, 0], pad_ring(scenario)])
        return FieldFleet(self._source.schedule, starts, envelopes(scenario), homes)

    def _estimates(self) -> Floats:
        return self.fleet.estimates

    def _available(self) -> Bools:
        return np.ascontiguousarray(self.fleet.in_mission[:, 1:])

    def _as_carried_out(self, orders: Orders) -> Orders:
        """A UE that misses its assignment keeps the last; the first is given before take-off."""
        conditions, in_mission = self.fleet.conditions, self.fleet.in_mission
        if last := self._heard:
            missed = conditions.missed[:, 1:]
            orders = Orders(
                orders.bs_goal,
                np.where(missed, last.posts, orders.posts),
                np.where(missed[..., None], last.ue_goals, orders.ue_goals),
                np.where(missed, last.powers_dbm, orders.powers_dbm),
                np.where(missed, last.bitrates_bps, orders.bitrates_bps),
            )
        self._heard = orders
        relayed = in_mission[:, 1:] & (in_mission[:, 0] & conditions.backhaul)[:, None]
        return replace(orders, bitrates_bps=orders.bitrates_bps * relayed)


def simulator_for(scenario: WildfireScenario, draws: Draws) -> WildfireSimulator:
    return (WildfireDrill if needs_field(scenario) else WildfireSimulator)(scenario, draws)


drill = WildfireDrill
