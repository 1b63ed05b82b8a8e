"""The wildfire mission, slot by slot, over a batch of episodes."""

from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.draws import Draws
from uav_secure.faults.conditions import Conditions
from uav_secure.flight.stations import Stations, place_vehicles
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.missions.wildfire.dispatch import Commands, Dispatcher, View, pad_ring
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.levers import Levers, Orders, velocities_to
from uav_secure.missions.wildfire.link import channel_on
from uav_secure.missions.wildfire.scenario import COLOURS, CREW, WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome, Scorer
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.simulation.calm import CalmFleet, is_calm
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.props import Prop


def envelopes(scenario: WildfireScenario) -> list[Envelope]:
    """What may be asked of the BS, and then of each UE."""
    heights_m, ues = (scenario.safe_floor_m, scenario.ceiling_m), scenario.ues
    camera = Envelope(*heights_m, ues.speed_mps, ues.powers_dbm[-1])
    return [Envelope(*heights_m, scenario.bs.speed_mps), *[camera] * scenario.ue_count]


def stations_of(scenario: WildfireScenario, fires: Fires) -> Stations:
    """For the first slot's fires. The BS's pad is at the base, and the UEs' are round it."""
    pads = np.vstack([scenario.base, pad_ring(scenario)[:, :2]])
    starts, zones = Dispatcher(scenario, fires).starts, fires.zones(scenario.zone_m)
    return place_vehicles(scenario, envelopes(scenario), pads, starts, zones)


class WildfireSimulator:
    """The BS sees estimates, and the score is of the truth."""

    def __init__(self, scenario: WildfireScenario, draws: Draws) -> None:
        self.scenario, self.slot = scenario, 0
        source = self._source = FireSource(scenario, draws)
        fires, limits = next(source), envelopes(scenario)
        dispatcher = self._dispatcher = Dispatcher(scenario, fires)
        self._scorer = Scorer(scenario, draws, channel_on(scenario.place, scenario.channel))
        self._levers, self._fires = Levers(scenario), fires
        self._heard: Orders | None = None

        def take_off() -> Fleet:
            return Fleet(
                source.schedule, stations_of(scenario, fires), fires.zones(scenario.zone_m)
            )

        calm = is_calm(scenario, limits)
        self.fleet = (
            CalmFleet(scenario, dispatcher.starts, limits, take_off) if calm else take_off()
        )
        self._look(fires)

    def view(self) -> View:
        return self._view

    def step(self, commands: Commands) -> Outcome:
        scenario, view, fleet, now = self.scenario, self._view, self.fleet, self.fleet.conditions
        orders, zones = self._levers.orders(view, commands), view.fires.zones(scenario.zone_m)
        orders = self._as_heard(orders, now) if now else orders
        bs = velocities_to(
            scenario, view.bs[:, None], orders.bs_goal[:, None], zones, scenario.bs.speed_mps
        )
        ues = velocities_to(scenario, view.ues, orders.ue_goals, zones, scenario.ues.speed_mps)
        fleet.advance(np.concatenate([bs, ues], axis=1), zones)
        if now:
            relayed = fleet.in_mission[:, 1:] & (fleet.in_mission[:, 0] & now.backhaul)[:, None]
            orders = replace(orders, bitrates_bps=orders.bitrates_bps * relayed)
        streams = orders.posts, orders.powers_dbm, orders.bitrates_bps
        outcome = self._scorer.score(self.slot, fleet.positions, self._fires, *streams)
        self._dispatcher.note(view, commands)
        self.slot += 1
        self._fires = next(self._source)
        self._look(self._fires, view)
        return outcome

    def _as_heard(self, orders: Orders, now: Conditions) -> Orders:
        """A UE that misses its assignment keeps the last; the first is given before take-off."""
        if last := self._heard:
            missed = now.missed[:, 1:]
            orders = Orders(
                orders.bs_goal,
                np.where(missed, last.posts, orders.posts),
                np.where(missed[..., None], last.ue_goals, orders.ue_goals),
                np.where(missed, last.powers_dbm, orders.powers_dbm),
                np.where(missed, last.bitrates_bps, orders.bitrates_bps),
            )
        self._heard = orders
        return orders

    def _look(self, fires: Fires, before: View | None = None) -> None:
        dispatcher, fleet = self._dispatcher, self.fleet
        available = np.ascontiguousarray(fleet.in_mission[:, 1:])
        dispatcher.assign(fires, fleet.estimates[:, 1:], available)
        # Only the paper's ideal vehicles can be at a fire at once.
        if before and self.scenario.dispatch == "instant" and isinstance(fleet, CalmFleet):
            renewed = np.take_along_axis(
                fires.ids != before.fires.ids, before.posts // CREW, axis=1
            )
            moved = (dispatcher.posts != before.posts) | (renewed & (before.posts >= 0))
            fleet.positions = fleet.positions.copy()
            fleet.positions[:, 1:][moved] = dispatcher.stations(before.ues, centres=True)[moved]
            fleet.velocities[:, 1:][moved] = 0.0
        self._view = dispatcher.view(fleet.estimates, fleet.velocities)


@dataclass(frozen=True)
class WildfireScene:
    """A batch of episodes, whose fires are drawn as they are flown."""

    scenario: WildfireScenario
    draws: Draws

    def simulator(self) -> WildfireSimulator:
        return WildfireSimulator(self.scenario, self.draws)

    def vehicles(self) -> list[Vehicle]:
        names, fires = self.scenario.vehicle_names, next(FireSource(self.scenario, self.draws))
        return stations_of(self.scenario, fires).vehicles(names, [COLOURS[n[:2]] for n in names])

    def props(self) -> list[Prop]:
        radius_m, places = self.scenario.fire_radius_m, range(self.scenario.max_fires)
        return [Prop(f"fire{i}", "fire", COLOURS["fire"], radius_m=radius_m) for i in places]
