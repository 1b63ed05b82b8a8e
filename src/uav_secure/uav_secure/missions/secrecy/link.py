"""From positions and powers to secrecy.

Receivers and Eves lead the axes here and episodes come last, which keeps NumPy's loops long.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from uav_secure import plugins
from uav_secure.arrays import Bools, Floats
from uav_secure.draws import Draws
from uav_secure.errors import BadInput
from uav_secure.missions.secrecy.scenario import Channel, SecrecyScenario
from uav_secure.missions.secrecy.world.layout import Eves
from uav_secure.radio.fading import rician_power
from uav_secure.radio.path_loss import air_to_ground_db
from uav_secure.radio.secrecy import EveRule, leaked_rate, spectral_efficiency
from uav_secure.radio.shadowing import shadowing
from uav_secure.radio.site_channel import site_channel
from uav_secure.radio.units import decibels, linear

# The loss to an Eve who is not there, where working out a real one would take time.
ABSENT_DB = 300.0
# From UAVs to receivers, both (..., 3) and broadcast against each other, in dB.
LossModel = Callable[[Floats, Floats], Floats]


def loss_model(scenario: SecrecyScenario) -> LossModel:
    """The mean loss between points. Scores, policies and maps all take it from here."""
    channel, model = scenario.channel, scenario.channel_model
    if model == "site":
        return site_channel(scenario.place, channel.frequency_hz, channel.foliage).loss_db
    if model != "statistical":
        theirs = plugins.load("channels", model)
        return lambda one, other: _checked(theirs(one, other, channel), one, other)
    return lambda one, other: air_to_ground_db(
        one, other, channel.frequency_hz, channel.environment
    )


def _checked(losses: Floats, one: Floats, other: Floats) -> Floats:
    """A user's losses, as an array of our own."""
    shape = np.broadcast_shapes(one.shape, other.shape)[:-1]
    try:
        losses = np.array(np.broadcast_to(losses, shape), float, order="C")
    except (TypeError, ValueError):
        raise BadInput(f"channel.model: must return losses in dB, shaped {shape}") from None
    if np.isnan(losses).any() and np.isfinite(one).all() and np.isfinite(other).all():
        raise BadInput("channel.model: returned a loss that is NaN")
    return losses


def loss_map(scenario: SecrecyScenario, uav: Floats, cells: Floats) -> Floats:
    """`loss_model` from one UAV to a great many receivers."""
    channel = scenario.channel
    if scenario.channel_model == "site":
        return site_channel(scenario.place, channel.frequency_hz, channel.foliage).map_db(
            uav, cells
        )
    return loss_model(scenario)(uav[None, None], cells)


@dataclass(frozen=True)
class Links:
    """Losses of shape (receivers, ..., episodes): Bob, then each Eve, net of her gain."""

    alice_db: Floats
    jammer_db: Floats
    present: Bools
    """(eves, episodes)."""
    noise_dbm: float
    rule: EveRule

    def sinr(self, alice_dbm: Floats | float, jammer_dbm: Floats | float) -> Floats:
        signal = linear(alice_dbm - self.noise_dbm - self.alice_db)
        return signal / (1 + linear(jammer_dbm - self.noise_dbm - self.jammer_db))

    def rates(self, sinr: Floats) -> tuple[Floats, Floats]:
        """Bob's, and what leaks to the Eves."""
        present = np.expand_dims(self.present, tuple(range(1, sinr.ndim - 1)))
        return spectral_efficiency(sinr[0]), leaked_rate(sinr[1:], present, self.rule)

    def margin(self, alice_dbm: Floats | float, jammer_dbm: Floats | float) -> Floats:
        """Secrecy before it is clipped at zero."""
        bob, leaked = self.rates(self.sinr(alice_dbm, jammer_dbm))
        return bob - leaked

    def for_options(self) -> "Links":
        """With an axis before the episodes, to try (options, 1) powers at once."""
        return replace(self, alice_db=self.alice_db[:, None], jammer_db=self.jammer_db[:, None])


class Radio:
    """The channel to Bob and the Eves where they are now, for UAVs anywhere."""

    def __init__(self, scenario: SecrecyScenario, bob: Floats, eves: Eves) -> None:
        self._channel, self._rule = scenario.channel, scenario.eve_rule
        self._loss_db = loss_model(scenario)
        by_axis = np.concatenate([bob.T[:, None], eves.positions.T], axis=1)
        self._receivers = np.moveaxis(np.ascontiguousarray(by_axis), 0, -1)
        self._gain_db, self._present = eves.gain_db.T, eves.present.T
        self._traced = scenario.channel_model == "site"
        if self._traced:
            self._receivers[1:][~self._present] = np.nan

    def losses_from(self, uav: Floats) -> Floats:
        """(receivers, ..., episodes) for (..., episodes, 3) positions."""
        options = tuple(range(1, uav.ndim - 1))
        losses = self._loss_db(uav, np.expand_dims(self._receivers, options))
        losses[1:] -= np.expand_dims(self._gain_db, options)
        if self._traced:
            np.copyto(losses[1:], ABSENT_DB, where=~np.expand_dims(self._present, options))
        return losses

    def links(self, alice: Floats, jammer: Floats) -> Links:
        """Positions are (..., episodes, 3) of equal rank; the leading axes broadcast."""
        jammer_db = self.losses_from(jammer)
        if self._channel.jamming_at_bob == "jammer_to_alice":
            at_bob = self._loss_db(jammer, alice)
            jammer_db = np.broadcast_to(jammer_db, (len(jammer_db), *at_bob.shape)).copy()
            jammer_db[0] = at_bob
        alice_db = self.losses_from(alice)
        return Links(alice_db, jammer_db, self._present, self._channel.noise_dbm, self._rule)


def with_chance(
    links: Links, channel: Channel, uavs: Floats, bob: Floats, eves: Eves, draws: Draws, slot: int
) -> Links:
    """Adds the episode's shadowing and the slot's fading, which no policy sees."""
    receivers = np.concatenate([bob[:, None], eves.positions], axis=1)
    more_db = np.zeros((len(bob), 2, receivers.shape[1]))
    if channel.shadowing_db:
        field = shadowing(draws.keys("shadowing"), uavs, receivers, channel.shadowing_m)
        more_db += channel.shadowing_db * field
    if channel.rician_k is not None:
        uniform = draws.uniform("fading", receivers.shape[1], 2, 2, slot=slot)
        more_db -= decibels(rician_power(channel.rician_k, uniform)).transpose(0, 2, 1)
    alice_db, jammer_db = more_db.transpose(1, 2, 0)
    return replace(links, alice_db=links.alice_db + alice_db, jammer_db=links.jammer_db + jammer_db)
