"""The wildfire mission, slot by slot, over a batch of episodes."""

from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Bools
from uav_secure.core.draws import Draws
from uav_secure.flight.stations import Stations, place_vehicles
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.missions.wildfire.dispatch import Commands, Dispatcher, View
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.keys import COLOURS, CREW
from uav_secure.missions.wildfire.levers import Levers, Orders, velocities_to
from uav_secure.missions.wildfire.link import channel_on
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome, Scorer
from uav_secure.missions.wildfire.watch.layout import keep_out, seated
from uav_secure.missions.wildfire.watch.outcome import with_receivers
from uav_secure.missions.wildfire.watch.roster import Roster
from uav_secure.missions.wildfire.watch.shifts import Readiness
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.missions.wildfire.world.scenery import fire_props
from uav_secure.radio.station import margin_db
from uav_secure.simulation.calm import CalmFleet, is_calm
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.props import Prop


def envelopes(scenario: WildfireScenario) -> list[Envelope]:
    """What may be asked of each aircraft that can be the BS, and then of each UE."""
    heights_m, ues = (scenario.safe_floor_m, scenario.ceiling_m), scenario.ues
    camera = Envelope(*heights_m, ues.speed_mps, ues.powers_dbm[-1])
    return [Envelope(*heights_m, scenario.bs.speed_mps)] * scenario.bs_count + [
        camera
    ] * scenario.ue_count


def stations_of(scenario: WildfireScenario, fires: Fires) -> Stations:
    """For the first slot's fires."""
    pads, starts = np.array(scenario.wished_pads), Dispatcher(scenario, fires).starts
    starts = starts[:, [0] * scenario.bs_count + list(range(1, starts.shape[1]))]
    return place_vehicles(scenario, envelopes(scenario), pads, starts, keep_out(scenario, fires))


def _as_heard(orders: Orders, last: Orders | None, missed: Bools) -> Orders:
    """A UE that misses its assignment keeps the last; the first is given before take-off."""
    if last is None:
        return orders
    return Orders(
        orders.bs_goal,
        np.where(missed, last.posts, orders.posts),
        np.where(missed[..., None], last.ue_goals, orders.ue_goals),
        np.where(missed, last.powers_dbm, orders.powers_dbm),
        np.where(missed, last.bitrates_bps, orders.bitrates_bps),
    )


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
        orders = self._heard = _as_heard(orders, self._heard, now.missed[:, 1:]) if now else orders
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


class WatchSimulator:
    """The same mission with relief, in which a `Roster` says who flies."""

    def __init__(self, scenario: WildfireScenario, draws: Draws) -> None:
        self.scenario, self.slot = scenario, 0
        source = self._source = FireSource(scenario, draws)
        fires = self._fires = next(source)
        placed = stations_of(scenario, fires)
        roster = self._roster = Roster(scenario, fires, placed)
        self._scorer = Scorer(scenario, draws, channel_on(scenario.place, scenario.channel))
        self.fleet = Fleet(source.schedule, placed, keep_out(scenario, fires), None, roster.duties)
        self.logbook = roster.logbook
        self._heard: Orders | None = None
        self._look()

    def view(self) -> View:
        return self._view

    def step(self, commands: Commands) -> Outcome:
        scenario, view, fleet, now = self.scenario, self._view, self.fleet, self.fleet.conditions
        assert now
        roster, bs, zones = self._roster, scenario.bs_count, keep_out(scenario, view.fires)
        orders, bs_goals = roster.orders(view, commands)
        orders = self._heard = _as_heard(orders, self._heard, now.missed[:, bs:])
        requests = (
            velocities_to(scenario, roster.bs_rest, bs_goals, zones, scenario.bs.speed_mps),
            velocities_to(scenario, view.ues, orders.ue_goals, zones, scenario.ues.speed_mps),
        )
        receiver = seated(scenario, fleet.positions, roster.receiver)[:, 0]
        fleet.advance(np.concatenate(requests, axis=1), zones)
        listening = fleet.in_mission[np.arange(len(zones)), roster.receiver] | (bs == 0)
        relaying = listening & (margin_db(scenario, "backhaul", receiver) >= 0)
        bitrates_bps = orders.bitrates_bps * (fleet.in_mission[:, bs:] & relaying[:, None])
        positions = seated(scenario, fleet.positions, roster.receiver)
        streams = orders.posts, orders.powers_dbm, bitrates_bps
        outcome = self._scorer.score(self.slot, positions, self._fires, *streams)
        outcome = with_receivers(scenario, outcome, fleet.positions, roster.receiver, listening)
        self.slot += 1
        self._fires = next(self._source)
        self._look()
        return outcome

    def _look(self) -> None:
        fleet, fields = self.fleet, ("phase", "charge", "home_charge", "reusable", "launchable")
        guards = Readiness(*(fleet.guards[name].copy() for name in fields))
        self._view = self._roster.look(
            self.slot, self._fires, fleet.estimates, fleet.velocities, guards
        )
        fleet.duties = self._roster.duties


@dataclass(frozen=True)
class WildfireScene:
    """A batch of episodes, whose fires are drawn as they are flown."""

    scenario: WildfireScenario
    draws: Draws

    def simulator(self) -> WildfireSimulator | WatchSimulator:
        return (WatchSimulator if self.scenario.watch else WildfireSimulator)(
            self.scenario, self.draws
        )

    def vehicles(self) -> list[Vehicle]:
        names, fires = self.scenario.vehicle_names, next(FireSource(self.scenario, self.draws))
        return stations_of(self.scenario, fires).vehicles(names, [COLOURS[n[:2]] for n in names])

    def props(self) -> list[Prop]:
        return fire_props(self.scenario)
