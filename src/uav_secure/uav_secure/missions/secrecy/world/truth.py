"""The true scene: all the Eves, reported or not, and the channel with its chance."""

from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import DrawnFault, Schedule
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import Channel
from uav_secure.missions.secrecy.link import Wiretap
from uav_secure.missions.secrecy.places import in_disc, outdoors
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.world.hidden import Hidden
from uav_secure.missions.secrecy.world.layout import Layout, scattered
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.fading import rician_power
from uav_secure.radio.fitted import drawn_error_db
from uav_secure.radio.shadowing import shadowing
from uav_secure.radio.units import decibels
from uav_secure.sites.ground import moved_to, on_ground


@dataclass(frozen=True)
class Truth:
    """The scene as it is at one moment. Its fields are shaped like those of `belief.View`."""

    positions: Floats
    velocities: Floats
    bob: Floats
    eves: Eves
    channel: ChannelModel


class TrueEves:
    """The Eves of the layout, the hidden ones, and each of a fault, who is present while it acts."""

    def __init__(self, scenario: SecrecyScenario, layout: Layout, schedule: Schedule) -> None:
        self._scenario, self._layout, self._schedule = scenario, layout, schedule
        self._spots: dict[str, Floats] = {}
        keys, draws, within_m = scenario.hidden_eves, schedule.draws, layout.within_m
        self.hidden = Hidden(scenario, keys, layout.bobs, draws) if keys else None
        self.off_report_m = np.zeros((*within_m.shape, 2))
        """(episodes, listed Eves, 2): where in her disc each is, for the whole episode."""
        if within_m.any():
            self.off_report_m = in_disc(within_m, draws.uniform("discs", within_m.shape[1], 2))

    def _spot(self, drawn: DrawnFault) -> Floats:
        if drawn.name not in self._spots:
            eve, scenario = drawn.effect, self._scenario
            spot = np.tile(eve.at or (0.0, 0.0), (len(self._layout.bob), 1))
            if not eve.at:
                range_m, turns = drawn.between("range", eve.range_m), drawn.uniform("bearing", 1)
                extent_m = np.array(scenario.extent_m)
                spot = scattered(self._layout.bob[:, :2], range_m[:, None], turns, extent_m)[:, 0]
                if scenario.channel_model == "site":
                    spot = outdoors(scenario, spot)
            raised = np.pad(spot, ((0, 0), (0, 1)), constant_values=eve.height_m)
            self._spots[drawn.name] = on_ground(scenario.place, raised)
        return self._spots[drawn.name]

    def at(self, time_s: float) -> Eves:
        """So many seconds after slot 0 began."""
        eves = self._layout.eves_at(time_s)
        if eves.within_m.any():
            spots = eves.positions[..., :2] + self.off_report_m
            positions = moved_to(self._scenario.place, eves.positions, spots)
            eves = replace(eves, positions=positions, within_m=np.empty(0))
        if self.hidden:
            eves = eves.joined(self.hidden.at(time_s))
        added = self.of_faults(time_s)
        return eves.joined(added) if added else eves

    def of_faults(self, time_s: float) -> Eves | None:
        """One for each `eve` fault, in their order; None if there is no such fault."""
        if not (added := list(self._schedule.of_kind("eve"))):
            return None
        spots = np.stack([self._spot(drawn) for drawn in added], axis=1)
        gains_db = np.array([drawn.effect.antenna_gain_db for drawn in added])
        return Eves.standing(spots, gains_db, np.stack([d.acts(time_s) for d in added], axis=1))


def with_chance(links: Wiretap, keys: Channel, truth: Truth, draws: Draws, slot: int) -> Wiretap:
    """Adds the episode's shadowing, the slot's fading and the unknown loss, which no policy sees."""
    receivers = np.concatenate([truth.bob[:, None], truth.eves.positions], axis=1)
    more_db = np.zeros((*truth.positions.shape[:2], receivers.shape[1]))
    more_db[..., 0] = keys.unknown_loss_db
    if uncertainty := truth.channel.uncertainty:
        chance = draws, slot, keys.rician_k is None
        more_db += drawn_error_db(uncertainty, truth.positions, receivers, *chance)
    if keys.shadowing_db:
        field = shadowing(draws.keys("shadowing"), truth.positions, receivers, keys.shadowing_m)
        more_db += keys.shadowing_db * field
    if keys.rician_k is not None:
        uniform = draws.uniform("fading", receivers.shape[1], len(links.loss_db), 2, slot=slot)
        more_db -= decibels(rician_power(keys.rician_k, uniform)).transpose(0, 2, 1)
    return replace(links, loss_db=list(links.loss_db + more_db.transpose(1, 2, 0)))
