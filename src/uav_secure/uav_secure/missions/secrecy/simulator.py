"""The secrecy mission, slot by slot, over a batch of episodes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.draws import Draws
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.vehicle import Vehicle
from uav_secure.missions.secrecy.link import Links, Radio, with_chance
from uav_secure.missions.secrecy.scenario import COLOURS, UAVS, SecrecyScenario
from uav_secure.missions.secrecy.sensing.sightings import Sightings
from uav_secure.missions.secrecy.world.layout import Eves, Layout, draw_layout
from uav_secure.missions.secrecy.world.stations import envelopes, people_at, stations_of
from uav_secure.missions.spec import position_columns
from uav_secure.radio.units import SILENT_DBM, levels_dbm
from uav_secure.simulation.calm import CalmFleet, is_calm
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.props import Prop

ALICE, JAMMER = 0, 1


@dataclass(frozen=True)
class View:
    """The scene at one moment. Episodes lead every array; UAVs are Alice, then Jammer."""

    positions: Floats
    velocities: Floats
    bob: Floats
    eves: Eves


@dataclass(frozen=True)
class Commands:
    velocities: Floats
    """(episodes, 2, 3) in m/s."""
    powers_dbm: Floats
    """(episodes, 2); minus infinity is off."""


@dataclass(frozen=True)
class Outcome:
    truth: View
    powers_dbm: Floats
    links: Links
    sinr: Floats
    bob_rate: Floats
    eve_rate: Floats
    score: Floats
    logs_losses: bool = False
    """Positions alone do not give the losses of a site's channel, or of a random one."""

    def columns(self) -> dict[str, Floats]:
        truth = self.truth
        cells: dict[str, Floats] = {}
        for index, name in enumerate(UAVS):
            cells |= position_columns(name, truth.positions[:, index])
        cells |= position_columns("bob", truth.bob)
        eves = np.where(truth.eves.present[..., None], truth.eves.positions, np.nan)
        for index in range(eves.shape[1]):
            cells |= position_columns(f"eve{index}", eves[:, index])
        powers = np.where(np.isfinite(self.powers_dbm), self.powers_dbm, np.nan)
        cells |= {f"{name}_dbm": powers[:, index] for index, name in enumerate(UAVS)}
        cells["secrecy"] = self.score
        gains = np.where(truth.eves.present, truth.eves.gain_db, np.nan)
        cells |= {f"eve{index}_gain_db": gain for index, gain in enumerate(gains.T)}
        if self.logs_losses:
            for name, losses in zip(UAVS, (self.links.alice_db, self.links.jammer_db), strict=True):
                cells[f"{name}_bob_loss_db"] = losses[0]
                cells |= {f"{name}_eve{i}_loss_db": x for i, x in enumerate(losses[1:] + gains.T)}
        return cells


def score(
    scenario: SecrecyScenario,
    truth: View,
    asked_dbm: Floats,
    draws: Draws | None = None,
    slot: int = 0,
) -> Outcome:
    """Scores a slot at its end. A radio gives no more than its highest level, and NaN is silence.

    Without `draws` the channel is its mean, with no shadowing or fading.
    """
    highest_dbm = [levels_dbm(uav.powers_dbm).max() for uav in scenario.uavs]
    powers_dbm = np.where(np.isfinite(asked_dbm), np.minimum(asked_dbm, highest_dbm), SILENT_DBM)
    radio = Radio(scenario, truth.bob, truth.eves)
    links = radio.links(truth.positions[:, ALICE], truth.positions[:, JAMMER])
    channel = scenario.channel
    if draws is not None and channel.is_random:
        links = with_chance(links, channel, truth.positions, truth.bob, truth.eves, draws, slot)
    sinr = links.sinr(powers_dbm[:, ALICE], powers_dbm[:, JAMMER])
    bob, leaked = links.rates(sinr)
    logged = channel.is_random or scenario.channel_model != "statistical"
    return Outcome(
        truth, powers_dbm, links, sinr, bob, leaked, np.maximum(bob - leaked, 0.0), logged
    )


def shown(
    layout: Layout, positions: Floats, velocities: Floats, in_mission: Bools, eves: Eves
) -> View:
    """A UAV that has left is shown at its start, so that its partner does not count on it."""
    flying = in_mission[..., None]
    return View(np.where(flying, positions, layout.starts), velocities * flying, layout.bob, eves)


class SecrecySimulator:
    """Policies see what is reported, and the score is of the truth."""

    def __init__(self, scenario: SecrecyScenario, layout: Layout) -> None:
        self.scenario, self.layout, self.slot = scenario, layout, 0
        schedule, limits = Schedule(scenario, layout.draws), envelopes(scenario)

        def take_off() -> Fleet:
            people, no_zones = (
                partial(people_at, scenario, layout),
                np.empty((len(layout.bob), 0, 3)),
            )
            return Fleet(schedule, stations_of(scenario, layout), no_zones, people)

        calm = is_calm(scenario, limits)
        self.fleet = CalmFleet(scenario, layout.starts, limits, take_off) if calm else take_off()
        self._sightings = Sightings(scenario, schedule, layout.bob)
        self._powers_dbm = np.full(layout.starts.shape[:2], SILENT_DBM)
        self._look()

    def view(self) -> View:
        return self._view

    def truth(self) -> View:
        return self._truth

    def step(self, commands: Commands) -> Outcome:
        """A UAV that misses the slot's messages hovers, and keeps its power."""
        fleet, powers_dbm = self.fleet, commands.powers_dbm
        if now := fleet.conditions:
            self._powers_dbm = np.where(now.missed, self._powers_dbm, powers_dbm)
            fleet.advance(np.where(now.missed[..., None], 0.0, commands.velocities))
            powers_dbm = np.where(fleet.in_mission, self._powers_dbm, SILENT_DBM)
            powers_dbm[~now.backhaul, ALICE] = SILENT_DBM
        else:
            fleet.advance(commands.velocities)
        self.slot += 1
        self._look()
        return score(self.scenario, self._truth, powers_dbm, self.layout.draws, self.slot - 1)

    def _look(self) -> None:
        fleet, layout, time_s = self.fleet, self.layout, self.slot * self.scenario.slot_s
        eves = self._sightings.truth(layout.eves_at(time_s), time_s)
        self._view = self._truth = View(fleet.positions, fleet.velocities, layout.bob, eves)
        if fleet.conditions:
            reported = self._sightings.reported(eves, time_s)
            self._view = shown(
                layout, fleet.estimates, fleet.velocities, fleet.in_mission, reported
            )


def opening_view(layout: Layout) -> View:
    """The scene as it is laid out, with both UAVs at rest at their starts."""
    return View(
        layout.starts.copy(), np.zeros(layout.starts.shape), layout.bob, layout.eves_at(0.0)
    )


def resting_places(scenario: SecrecyScenario, view: View) -> Floats:
    """Where the UAVs would stop. A command moves these at once, free of the lag."""
    return view.positions + scenario.simulated_lag_s * view.velocities


def unit_moves(headings: int) -> Floats:
    """(1 + headings, 3): hover, then each heading anticlockwise from +x."""
    angles = 2 * np.pi * np.arange(headings) / headings
    return np.vstack([np.zeros(3), np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)])


class SecrecyScene:
    def __init__(self, scenario: SecrecyScenario, draws: Draws) -> None:
        self.scenario, self.layout = scenario, draw_layout(scenario, draws)

    def simulator(self) -> SecrecySimulator:
        return SecrecySimulator(self.scenario, self.layout)

    def vehicles(self) -> list[Vehicle]:
        return stations_of(self.scenario, self.layout).vehicles(UAVS, [COLOURS[n] for n in UAVS])

    def props(self) -> list[Prop]:
        layout = self.layout
        eves = layout.eves_at(0.0).positions[layout.present].tolist()
        return [
            Prop("bob", "person", COLOURS["bob"], tuple(layout.bob[0].tolist())),
            *(Prop(f"eve{i}", "person", COLOURS["eve"], tuple(at)) for i, at in enumerate(eves)),
        ]
