"""The secrecy mission over a batch of episodes: its belief, its commands and its score."""

from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.flight.stations import Stations
from uav_secure.missions import steered
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import Listeners, Wiretap, channel_of
from uav_secure.missions.secrecy.scenario import COLOURS, SecrecyScenario
from uav_secure.missions.secrecy.sensing.reports import reported
from uav_secure.missions.secrecy.world.layout import Layout, draw_layout
from uav_secure.missions.secrecy.world.people import people_at, require_starts_apart
from uav_secure.missions.secrecy.world.truth import TrueEves, Truth, with_chance
from uav_secure.missions.spec import position_columns
from uav_secure.radio.channel import ChannelModel
from uav_secure.sites.props import Prop

# Along the axis of UAVs, Alice is first and the jammers follow.
ALICE, JAMMER = 0, 1


@dataclass(frozen=True)
class View:
    """The belief: all that a policy knows at one moment. Positions are in `map`, in metres."""

    positions: Floats
    """(episodes, UAVs, 3), as estimated; `velocities` likewise, in m/s."""
    velocities: Floats
    bob: Floats
    """(episodes, 3): the Bob who is served."""
    eves: Eves
    """Those who are reported, where they are reported."""
    channel: ChannelModel
    """What the crew takes the mean channel to be."""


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
    logs_losses: bool
    """Positions alone do not give the losses of a site's channel, or of a random one."""
    names: tuple[str, ...]
    """Of the UAVs."""

    def columns(self) -> dict[str, Floats]:
        """The slot's cells of slots.csv."""
        truth = self.truth
        cells: dict[str, Floats] = {}
        for index, name in enumerate(self.names):
            cells |= position_columns(name, truth.positions[:, index])
        cells |= position_columns("bob", truth.bob)
        eves = np.where(truth.eves.present[..., None], truth.eves.positions, np.nan)
        for index in range(eves.shape[1]):
            cells |= position_columns(f"eve{index}", eves[:, index])
        powers = np.where(np.isfinite(self.powers_dbm), self.powers_dbm, np.nan)
        cells |= {f"{name}_dbm": powers[:, index] for index, name in enumerate(self.names)}
        cells["secrecy"] = self.score
        gains = np.where(truth.eves.present, truth.eves.gain_db, np.nan)
        cells |= {f"eve{index}_gain_db": gain for index, gain in enumerate(gains.T)}
        if self.logs_losses:
            for name, losses in zip(self.names, self.links.loss_db, strict=True):
                cells[f"{name}_bob_loss_db"] = losses[0]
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
    if draws is not None and keys.is_random:
        links = with_chance(links, keys, truth, draws, slot)
    sinr = links.sinr(*powers_dbm.T)
    bob, leaked = links.rates(sinr)
    logged = keys.is_random or scenario.channel_model != "statistical"
    rates = bob, leaked, np.maximum(bob - leaked, 0.0)
    return Outcome(truth, powers_dbm, links, sinr, *rates, logged, scenario.vehicle_names)


class SecrecyScene(steered.SteeredScene[SecrecyScenario]):
    """Holds the truth of a batch of episodes, and gives out the belief."""

    def __init__(
        self, scenario: SecrecyScenario, draws: Draws, layout: Layout | None = None
    ) -> None:
        self.layout = layout = layout or draw_layout(scenario, draws)
        super().__init__(scenario, draws, layout.starts, [uav.envelope for uav in scenario.uavs])
        self.true_channel, self.believed_channel = channel_of(scenario), channel_of(scenario)
        self.true_eves = TrueEves(scenario, layout, self.schedule)
        self._slot, self._eves = 0, self.true_eves.at(0.0)

    def truth(self, positions: Floats, velocities: Floats, slot: int) -> Truth:
        """As that slot begins, given the aircraft's true state."""
        if slot != self._slot:
            self._slot, self._eves = slot, self.true_eves.at(slot * self.scenario.slot_s)
        return Truth(positions, velocities, self.layout.bob, self._eves, self.true_channel)

    def sense(self, positions: Floats, velocities: Floats, slot: int) -> View:
        true_eves = self.truth(positions, velocities, slot).eves
        eves = reported(true_eves, self.schedule, slot * self.scenario.slot_s)
        return View(positions, velocities, self.layout.bob, eves, self.believed_channel)

    def score(
        self, positions: Floats, velocities: Floats, powers_dbm: Floats, slot: int
    ) -> Outcome:
        truth = self.truth(positions, velocities, slot + 1)
        return score(self.scenario, truth, powers_dbm, self.draws, slot)

    def people(self, time_s: float) -> Floats:
        in_field = self.scenario.in_field
        return people_at(self.scenario, self.layout, time_s) if in_field else super().people(time_s)

    def stations(self) -> Stations:
        if self.scenario.in_field and self.scenario.random_layout is None:
            require_starts_apart(self.scenario, self.people(0.0)[0].tolist())
        return super().stations()

    def colour(self, name: str) -> str:
        return COLOURS[name]

    def props(self) -> list[Prop]:
        layout = self.layout
        eves = layout.eves_at(0.0).positions[layout.present].tolist()
        return [
            Prop("bob", "person", COLOURS["bob"], tuple(layout.bob[0].tolist())),
            *(Prop(f"eve{i}", "person", COLOURS["eve"], tuple(at)) for i, at in enumerate(eves)),
        ]


def resting_places(scenario: SecrecyScenario, view: View | Truth) -> Floats:
    """(episodes, UAVs, 3): where the UAVs would stop. A command moves these at once, free of the lag."""
    return view.positions + scenario.simulated_lag_s * view.velocities


def unit_moves(headings: int) -> Floats:
    """(1 + headings, 3): hover, then each heading anticlockwise from +x."""
    angles = 2 * np.pi * np.arange(headings) / headings
    return np.vstack([np.zeros(3), np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)])
