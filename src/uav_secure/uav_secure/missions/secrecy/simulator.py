"""The secrecy mission over a batch of episodes: its belief, its commands and its score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.faults.conditions import gps_error_m
from uav_secure.flight.stations import Stations
from uav_secure.missions import steered
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.code_rate import secret_rate
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import COLOURS, colour_of
from uav_secure.missions.secrecy.link import Listeners, Wiretap, believed_channel_of, channel_of
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.sensing.reports import reported
from uav_secure.missions.secrecy.world.layout import Layout, draw_layout
from uav_secure.missions.secrecy.world.people import people_at, require_starts_apart
from uav_secure.missions.secrecy.world.truth import TrueEves, Truth, with_chance
from uav_secure.missions.spec import position_columns
from uav_secure.sites.props import Prop

# Along the axis of UAVs, Alice is first and the jammers follow.
ALICE, JAMMER = 0, 1


class Commands(steered.Commands):
    """(episodes, UAVs, 3) `velocities` in m/s, and (episodes, UAVs) `powers_dbm`."""


@dataclass(frozen=True)
class Outcome:
    """One scored slot. Rates are (episodes,) in bit/s/Hz."""

    truth: Truth
    powers_dbm: Floats
    """(episodes, UAVs), as they were sent."""
    links: Wiretap
    sinr: Floats
    """(receivers, episodes): Bob's, then each Eve's."""
    bob_rate: Floats
    eve_rate: Floats
    score: Floats
    scenario: SecrecyScenario
    slot: int
    choose_rate: Callable[[], Floats | None] = lambda: None
    """It may take far longer than the score, so it waits until `secret_rate` is read."""

    @cached_property
    def secret_rate(self) -> Floats | None:
        """What Alice committed to sending as secret; the slot has leaked if `score` is less."""
        return self.choose_rate()

    def columns(self) -> dict[str, Floats]:
        """The slot's cells of slots.csv."""
        truth, scenario, names = self.truth, self.scenario, self.scenario.vehicle_names
        cells: dict[str, Floats] = {}
        for index, name in enumerate(names):
            cells |= position_columns(name, truth.positions[:, index])
        cells |= position_columns("bob", truth.bob)
        eves = np.where(truth.eves.present[..., None], truth.eves.positions, np.nan)
        for index in range(eves.shape[1]):
            cells |= position_columns(f"eve{index}", eves[:, index])
        powers = np.where(np.isfinite(self.powers_dbm), self.powers_dbm, np.nan)
        cells |= {f"{name}_dbm": powers[:, index] for index, name in enumerate(names)}
        cells["secrecy"] = self.score
        if self.secret_rate is not None:
            cells["secret_rate"] = self.secret_rate
        if len(scenario.bobs) > 1:
            cells["served"] = np.full(len(self.score), float(scenario.served(self.slot)))
        gains = np.where(truth.eves.present, truth.eves.gain_db, np.nan)
        cells |= {f"eve{index}_gain_db": gain for index, gain in enumerate(gains.T)}
        # Positions alone do not give the losses of a site's channel, or of a random one.
        smooth = scenario.channel_model == "statistical" and not scenario.place.terrain
        if scenario.channel.differs_from_belief or not smooth:
            for name, losses in zip(names, self.links.loss_db, strict=True):
                cancelled_db = 0.0 if name == "alice" else scenario.channel.jamming_cancelled_db
                cells[f"{name}_bob_loss_db"] = losses[0] - cancelled_db
                cells |= {f"{name}_eve{i}_loss_db": x for i, x in enumerate(losses[1:] + gains.T)}
        return cells


def score(
    scenario: SecrecyScenario,
    truth: Truth,
    powers_dbm: Floats,
    draws: Draws | None = None,
    slot: int = 0,
) -> Outcome:
    """Scores a slot from the truth at its end, and the (episodes, UAVs) powers that were sent.

    Without `draws` the channel is its mean, with no shadowing or fading.
    """
    keys, listeners = scenario.channel, Listeners(scenario, truth.channel, truth.bob, truth.eves)
    links = listeners.links(*truth.positions.swapaxes(0, 1))
    if draws is not None and keys.differs_from_belief:
        links = with_chance(links, keys, truth, draws, slot)
    sinr = links.sinr(*powers_dbm.T)
    bob, leaked = links.rates(sinr)
    rates = bob, leaked, np.maximum(bob - leaked, 0.0)
    return Outcome(truth, powers_dbm, links, sinr, *rates, scenario, slot)


class SecrecyScene(steered.SteeredScene[SecrecyScenario]):
    """Holds the truth of a batch of episodes, and gives out the belief."""

    def __init__(
        self, scenario: SecrecyScenario, draws: Draws, layout: Layout | None = None
    ) -> None:
        self.layout = layout = layout or draw_layout(scenario, draws)
        super().__init__(scenario, draws, layout.starts, [uav.envelope for uav in scenario.uavs])
        self.true_channel, self.believed_channel = (
            channel_of(scenario),
            believed_channel_of(scenario),
        )
        self.true_eves = TrueEves(scenario, layout, self.schedule)

    def bob(self, slot: int) -> Floats:
        """(episodes, 3): the one who is served in that slot."""
        return np.ascontiguousarray(self.layout.bobs[:, self.scenario.served(slot)])

    def reports(self, time_s: float) -> Eves:
        """What is reported of the Eves so many seconds after slot 0 began."""
        known = self.layout.eves_at(time_s), self.true_eves.of_faults(time_s)
        return reported(*known, self.schedule, time_s)

    def truth(self, positions: Floats, velocities: Floats, slot: int) -> Truth:
        """As that slot begins, given the aircraft's true state."""
        eves = self.true_eves.at(slot * self.scenario.slot_s)
        return Truth(positions, velocities, self.bob(slot), eves, self.true_channel)

    def sense(self, positions: Floats, velocities: Floats, slot: int) -> View:
        return self.belief(positions, velocities, self.reports(slot * self.scenario.slot_s), slot)

    def belief(self, positions: Floats, velocities: Floats, reports: Eves, slot: int) -> View:
        """During that slot, given the aircraft's estimates and the Eves' reports."""
        known = self.bob(slot), reports, self.believed_channel, self.layout.bobs
        return View(positions, velocities, *known, slot)

    def score(
        self, positions: Floats, velocities: Floats, powers_dbm: Floats, slot: int
    ) -> Outcome:
        scenario, end_s = self.scenario, (slot + 1) * self.scenario.slot_s
        eves = self.true_eves.at(end_s)
        truth = Truth(positions, velocities, self.bob(slot), eves, self.true_channel)
        outcome = score(scenario, truth, powers_dbm, self.draws, slot)
        if self.true_eves.hidden:
            self.true_eves.hidden.hunt(self.true_channel, positions, powers_dbm, slot)
        if scenario.secret_rate is None:
            return outcome
        estimates = positions + gps_error_m(self.schedule, end_s)
        view = self.belief(estimates, velocities, self.reports(end_s), slot)
        return replace(outcome, choose_rate=partial(secret_rate, scenario, view, powers_dbm))

    def people(self, time_s: float) -> Floats:
        in_field = self.scenario.in_field
        return people_at(self.scenario, self.layout, time_s) if in_field else super().people(time_s)

    def stations(self) -> Stations:
        if self.scenario.in_field and self.scenario.random_layout is None:
            require_starts_apart(self.scenario, self.people(0.0)[0].tolist())
        return super().stations()

    def colour(self, name: str) -> str:
        return colour_of(name)

    def props(self) -> list[Prop]:
        """Guards keep off these, so they are the Eves' reports, and no hidden Eve is among them."""
        layout = self.layout
        bobs = zip(self.scenario.bob_names, layout.bobs[0].tolist(), strict=True)
        eves = layout.eves_at(0.0).positions[layout.present].tolist()
        return [
            *(Prop(name, "person", COLOURS["bob"], tuple(at)) for name, at in bobs),
            *(Prop(f"eve{i}", "person", COLOURS["eve"], tuple(at)) for i, at in enumerate(eves)),
        ]


def resting_places(scenario: SecrecyScenario, view: View | Truth) -> Floats:
    """(episodes, UAVs, 3): where the UAVs would stop. A command moves these at once, free of the lag."""
    return view.positions + scenario.simulated_lag_s * view.velocities


def unit_moves(headings: int) -> Floats:
    """(1 + headings, 3): hover, then each heading anticlockwise from +x."""
    angles = 2 * np.pi * np.arange(headings) / headings
    return np.vstack([np.zeros(3), np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)])
