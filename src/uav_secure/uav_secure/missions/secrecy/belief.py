"""The belief, and the scenes that may be true given it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import HiddenEves
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.places import from_nearest_m, hidden_at, in_disc, offsets_m
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.fading import rician_power
from uav_secure.radio.secrecy import leaked_rate, spectral_efficiency
from uav_secure.radio.units import decibels, linear
from uav_secure.sites.ground import moved_to
from uav_secure.sites.site import Site

# A hunter can stand between any two sampled places, and is taken to hear this much better there.
HUNTER_MARGIN_DB = 0.5


@dataclass(frozen=True)
class View:
    """The belief: all that a policy knows at one moment. Positions are in `map`, in metres."""

    positions: Floats
    """(episodes, UAVs, 3), as estimated. Alice is first, and the jammers follow."""
    velocities: Floats
    """(episodes, UAVs, 3) in m/s."""
    bob: Floats
    """(episodes, 3): the Bob who is served."""
    eves: Eves
    """Those who are reported, where they are reported."""
    channel: ChannelModel
    """What the crew takes the mean channel to be."""
    bobs: Floats = field(default_factory=lambda: np.empty(0))
    """(episodes, Bobs, 3), in the order of their turns. Left out, it is `bob` alone."""
    slot: int = 0
    """The slot that is about to be flown; `scenario.served` says whose turn any slot is."""

    def __post_init__(self) -> None:
        if not self.bobs.size:
            object.__setattr__(self, "bobs", self.bob[:, None])

    def of_episodes(self, rows: Ints) -> "View":
        """The belief of some of the batch."""
        state = self.positions[rows], self.velocities[rows], self.bob[rows]
        return View(*state, self.eves.taken(rows, 0), self.channel, self.bobs[rows], self.slot)


@lru_cache(maxsize=16)
def _even_shares(count: int) -> Floats:
    """(count, 3) points spread evenly over the unit cube."""
    index = np.arange(count) + 0.5
    return np.stack([index / count, index * (5**0.5 - 1) / 2 % 1, index * 2**0.5 % 1], axis=1)


@lru_cache(maxsize=16)
def _shuffles(rows: int, count: int) -> Ints:
    """(rows, count): in each row the samples in another order, the same at every call."""
    return np.random.default_rng(0).permuted(np.tile(np.arange(count), (rows, 1)), axis=1)


def hidden_places(scenario: SecrecyScenario, bobs: Floats, count: int) -> Floats:
    """(episodes, count, 3) equally likely places of any one hidden Eve as the mission begins.

    They follow from `scenario.hidden_eves` and the (episodes, Bobs, 3) `bobs`, and from no draw.
    """
    if scenario.hidden_eves is None:
        return np.empty((len(bobs), 0, 3))
    distinct, rows = np.unique(bobs, axis=0, return_inverse=True)
    shares = np.broadcast_to(_even_shares(count), (len(distinct), count, 3))
    return hidden_at(scenario, scenario.hidden_eves, distinct, shares)[rows.ravel()]


def _hunting_grounds(
    site: Site, keys: HiddenEves, bobs: Floats, count: int
) -> tuple[Floats, Bools]:
    """(episodes, count, 3) places that crowd on the inner rings, and whether each is outside them."""
    (inner_m, outer_m), (reach, turn, whose) = keys.range_m, _even_shares(count).T
    range_m = inner_m + (2 * outer_m - inner_m) * np.maximum(1.5 * reach - 0.5, 0) ** 2
    places = bobs[:, (whose * bobs.shape[1]).astype(int)]
    places = moved_to(site, places, places[..., :2] + offsets_m(range_m, turn))
    return places, from_nearest_m(places, bobs[:, None]) > inner_m - 1e-6


@lru_cache(maxsize=4)
def _chance_db(shadowing_db: float, rician_k: float | None, *shape: int) -> Floats:
    """More loss, as the channel's keys describe it. It is the same at every call."""
    random = np.random.default_rng(0)
    more_db = shadowing_db * random.standard_normal(shape)
    if rician_k is not None:
        more_db -= decibels(rician_power(rician_k, random.uniform(1e-12, 1, (*shape, 2))))
    return more_db


class Possibilities:
    """So many equally likely scenes that agree with a belief.

    In each, the Eves who are known within a disc stand somewhere in it, the hidden ones stand where
    their description allows, and every link has a shadowing and a fading. Hunters are taken to have
    found the best place of all.

    Args:
        scenario: The one that the policy was made from.
        view: The belief in this slot.
        samples: How many scenes to make for each episode.
    """

    def __init__(self, scenario: SecrecyScenario, view: View, samples: int) -> None:
        self._scenario, self._samples, eves = scenario, samples, view.eves
        # A reported Eve has one receiver for all scenes, unless any of them may be off her report.
        self._reported, self._spread = eves.present.T, samples if eves.within_m.any() else 1
        shares = _even_shares(self._spread)[_shuffles(len(self._reported), self._spread), :2]
        site, reports = scenario.place, eves.positions[:, :, None]
        places = moved_to(
            site, reports, reports[..., :2] + in_disc(eves.within_m[..., None], shares)
        )
        everyone = Eves.standing(
            places.reshape(len(places), -1, 3),
            np.repeat(eves.gain_db, self._spread, axis=1),
            np.repeat(eves.present, self._spread, axis=1),
        )
        if (keys := scenario.hidden_eves) and keys.hunt_mps:
            places, allowed = _hunting_grounds(site, keys, view.bobs, samples)
            everyone = everyone.joined(Eves.standing(places, keys.antenna_gain_db, allowed))
        elif keys:
            places = hidden_places(scenario, view.bobs, samples)
            everyone = everyone.joined(Eves.standing(places, keys.antenna_gain_db))
        self._listeners = Listeners(scenario, view.channel, view.bob, everyone)
        self._uncertainty = view.channel.uncertainty

    def margins(self, positions: Floats, powers_dbm: Floats) -> Floats:
        """The secrecy of each scene before it is clipped at zero.

        Args:
            positions: (..., episodes, UAVs, 3) in `map`. The leading axes are placements to try.
            powers_dbm: (..., episodes, UAVs), of the same rank; the leading axes broadcast.

        Returns:
            (samples, ..., episodes) in bit/s/Hz.
        """
        scenario, samples, count = self._scenario, self._samples, len(self._reported)
        links, keys = self._listeners.links(*np.moveaxis(positions, -2, 0)), scenario.channel
        options, first_hidden = [1] * (positions.ndim - 3), 1 + count * self._spread
        # The receiver that plays Bob, and then each Eve, in each scene.
        cast = np.zeros((1 + count, samples), int)
        cast[1:] = 1 + np.arange(count * self._spread).reshape(count, -1)
        powers, present = np.moveaxis(powers_dbm, -1, 0), self._reported
        sinr = links.sinr(*powers)
        if hidden := scenario.hidden_eves:
            theirs = first_hidden + _shuffles(count + hidden.count, samples)[count:]
            cast = np.vstack([cast, theirs])
            present = np.vstack([present, np.ones((hidden.count, present.shape[1]), bool)])
        scenes = cast.reshape(*cast.shape, *options, 1)
        if hidden and hidden.hunt_mps:
            allowed = links.present[first_hidden - 1 :].reshape(samples, *options, -1)
            best = first_hidden + (sinr[first_hidden:] * allowed).argmax(axis=0)
            is_hunter = (np.arange(len(cast)) > count).reshape(-1, 1, *options, 1)
            scenes = np.where(is_hunter, best, scenes)

        def by_scene(values: Floats) -> Floats:
            return np.take_along_axis(values[None], scenes, axis=1)

        if keys.is_random:
            more_db = _chance_db(keys.shadowing_db, keys.rician_k, len(powers), *cast.shape)
            pairs = zip(links.loss_db, more_db, strict=True)
            losses_db = [
                by_scene(db) + more.reshape(*cast.shape, *options, 1) for db, more in pairs
            ]
            if self._uncertainty:
                # Reversed, so that they are not the draws of the shadowing.
                errors = _chance_db(1.0, None, len(powers), *cast.shape)[..., ::-1]
                for index, uav in enumerate(np.moveaxis(positions, -2, 0)):
                    spread_db = by_scene(self._listeners.spreads_from(uav, self._uncertainty))
                    losses_db[index] += spread_db * errors[index].reshape(*cast.shape, *options, 1)
            sinr = replace(links, loss_db=losses_db).sinr(*powers)
        else:
            sinr = by_scene(sinr)
        if hidden and hidden.hunt_mps:
            sinr[1 + count :] *= linear(HUNTER_MARGIN_DB)
        present = present.reshape(len(present), 1, *options, -1)
        return spectral_efficiency(sinr[0]) - leaked_rate(sinr[1:], present, scenario.eve_rule)
