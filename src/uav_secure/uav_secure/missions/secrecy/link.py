"""From positions and powers to secrecy.

The emitters are Alice and then the jammers. The receivers are the Bob who is served and then the
Eves. They lead the axes here, and episodes come last.
"""

from dataclasses import dataclass, replace

import numpy as np

from uav_secure import plugins
from uav_secure.core.arrays import Bools, Floats
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.channel import ChannelModel, Links, Uncertainty, checked
from uav_secure.radio.fitted import fit_at, fit_caveats, fitted_model, is_at_station
from uav_secure.radio.path_loss import air_to_ground_db
from uav_secure.radio.secrecy import EveRule, leaked_rate, spectral_efficiency
from uav_secure.radio.site_channel import site_channel
from uav_secure.radio.terrain import excess_db, over_terrain, radio_terrain

# The loss to an Eve who is not there, where working out a real one would take time.
ABSENT_DB = 300.0


def station_of(scenario: SecrecyScenario) -> Floats | None:
    """(3,) in `map`: the fit's antenna, which is over Bob on a site that has no place on Earth."""
    station = fit_at(scenario.channel.measured or "").station
    if origin := scenario.geodetic_origin:
        return station.position_m(origin)
    return None if scenario.random_layout else np.array([*scenario.bobs[0], station.height_m])


def fitted_caveats(scenario: SecrecyScenario) -> list[str]:
    """What a report must say of the fitted channel that the scenario names."""
    station_m, bobs = station_of(scenario), np.pad(scenario.bobs, ((0, 0), (0, 1)))
    if station_m is None or scenario.random_layout:
        reach = "Bob's place is drawn, so his links, like the Eves', have only its law of distance."
    elif is_at_station(bobs, station_m).any():
        reach = (
            "Links to Bob at that station have the whole fit, and all others its law of distance."
        )
    else:
        reach = (
            f"Bob is {np.hypot(*(bobs - station_m).T[:2]).min():.0f} m from that station, so every "
            f"link has only its law of distance. The station is at [{station_m[0]:.0f}, {station_m[1]:.0f}]."
        )
    return fit_caveats(fit_at(scenario.channel.measured or ""), reach)


def channel_of(scenario: SecrecyScenario, model: str | None = None) -> ChannelModel:
    """The channel that the scenario names, or another `model` with the scenario's constants."""
    keys, model = scenario.channel, model or scenario.channel_model
    channel = _without_terrain(scenario, model)
    if not keys.feels_terrain(scenario.place):
        return channel
    fit = fit_at(keys.measured) if model == "measured" and keys.measured else None
    terrain = radio_terrain(scenario.place, (fit or keys).frequency_hz, keys.foliage)
    station_m = station_of(scenario) if fit else None

    def added_db(emitters: Floats, receivers: Floats) -> Floats:
        # What terrain does to the links of a fit's own station was measured with them.
        measured = station_m is not None and is_at_station(receivers, station_m)
        return np.where(measured, 0.0, excess_db(terrain, emitters, receivers))

    return over_terrain(channel, added_db)


def believed_channel_of(scenario: SecrecyScenario) -> ChannelModel:
    """What a policy takes the channel to be."""
    return channel_of(scenario.model_copy(update={"channel": scenario.channel.as_briefed()}))


def _without_terrain(scenario: SecrecyScenario, model: str) -> ChannelModel:
    keys = scenario.channel
    if model == "measured" and keys.measured:
        return fitted_model(fit_at(keys.measured), station_of(scenario), keys.noise_dbm)
    if model == "site":
        traced = site_channel(scenario.place, keys.frequency_hz, keys.foliage)
        return ChannelModel(traced.loss_db, keys.noise_dbm, traced.map_db)
    if model == "statistical":
        constants = keys.frequency_hz, keys.environment
        return ChannelModel(
            lambda *ends: air_to_ground_db(ends[0], ends[1], *constants), keys.noise_dbm
        )
    users = plugins.load("channels", model)
    return ChannelModel(checked(lambda *ends: users(*ends, keys), "channel.model"), keys.noise_dbm)


@dataclass(frozen=True)
class Wiretap(Links):
    """The links to Bob and to each Eve, net of her gain and of the jamming that he cancels."""

    present: Bools
    """(eves, episodes)."""
    rule: EveRule

    @property
    def alice_db(self) -> Floats:
        """Alice's (receivers, ..., episodes) losses."""
        return self.loss_db[0]

    @property
    def jammer_db(self) -> Floats:
        """The first jammer's."""
        return self.loss_db[1]

    def rates(self, sinr: Floats) -> tuple[Floats, Floats]:
        """Bob's, and what leaks to the Eves, as (..., episodes) in bit/s/Hz."""
        present = np.expand_dims(self.present, tuple(range(1, sinr.ndim - 1)))
        return spectral_efficiency(sinr[0]), leaked_rate(sinr[1:], present, self.rule)

    def margin(self, *powers_dbm: Floats | float) -> Floats:
        """Secrecy before it is clipped at zero, from each emitter's (..., episodes) power."""
        bob, leaked = self.rates(self.sinr(*powers_dbm))
        return bob - leaked

    def for_options(self) -> "Wiretap":
        """With an axis after the receivers, to try (options, 1) powers at once."""
        losses_db = [loss_db[:, None] for loss_db in self.loss_db]
        return Wiretap(losses_db, self.noise_dbm, self.present, self.rule)


class Listeners:
    """Bob and the Eves where they are now, as a given channel reaches them from anywhere."""

    def __init__(
        self, scenario: SecrecyScenario, channel: ChannelModel, bob: Floats, eves: Eves
    ) -> None:
        self._scenario, self._channel = scenario, channel
        by_axis = np.concatenate([bob.T[:, None], eves.positions.T], axis=1)
        self._receivers = np.moveaxis(np.ascontiguousarray(by_axis), 0, -1)
        self._gain_db, self._present = eves.gain_db.T, eves.present.T
        if channel.map_db:  # No ray is traced to NaN.
            self._receivers[1:][~self._present] = np.nan

    def losses_from(self, uav: Floats) -> Floats:
        """(receivers, ..., episodes) in dB, for (..., episodes, 3) positions."""
        options = tuple(range(1, uav.ndim - 1))
        losses = self._channel.matrix_db(uav, self._receivers)
        losses[1:] -= np.expand_dims(self._gain_db, options)
        if self._channel.map_db:
            np.copyto(losses[1:], ABSENT_DB, where=~np.expand_dims(self._present, options))
        return losses

    def spreads_from(self, uav: Floats, uncertainty: Uncertainty) -> Floats:
        """The standard deviations of those losses on a fitted channel, in any one slot."""
        spread_db = replace(self._channel, loss_db=uncertainty.spread_db).matrix_db(
            uav, self._receivers
        )
        return np.hypot(
            spread_db, uncertainty.fading_db * (self._scenario.channel.rician_k is None)
        )

    def wiretap(self, losses_db: list[Floats]) -> Wiretap:
        """The links that have these losses, one array for each emitter, before Bob cancels any."""
        if cancelled_db := self._scenario.channel.jamming_cancelled_db:
            losses_db = [losses_db[0], *(jamming.copy() for jamming in losses_db[1:])]
            for jamming in losses_db[1:]:
                jamming[0] += cancelled_db
        return Wiretap(losses_db, self._channel.noise_dbm, self._present, self._scenario.eve_rule)

    def links(self, alice: Floats, *jammers: Floats) -> Wiretap:
        """Positions are (..., episodes, 3) of equal rank; the leading axes broadcast."""
        losses_db = [self.losses_from(uav) for uav in (alice, *jammers)]
        if self._scenario.channel.jamming_at_bob == "jammer_to_alice":
            for index, jammer in enumerate(jammers, start=1):
                at_bob, heard = self._channel.loss_db(jammer, alice), losses_db[index]
                losses_db[index] = np.broadcast_to(heard, (len(heard), *at_bob.shape)).copy()
                losses_db[index][0] = at_bob
        return self.wiretap(losses_db)
