"""The secrecy that the belief expects of any team, wherever it might fly and whatever it sends.

Hidden Eves are not sampled. Their ring is covered evenly with spots, and the chance that a spot
holds the one who hears best follows from its rank among them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.secrecy.belief import View, hidden_places
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.policies.radio_map import PATCH, Heard, RadioMap
from uav_secure.missions.secrecy.policies.ranked_leak import ranked_leak
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, unit_moves
from uav_secure.radio.secrecy import spectral_efficiency
from uav_secure.radio.units import levels_dbm, linear

# A channel that traces rays gets a quarter as many spots.
SPOTS = 96
# Hunters gather where the signal is best, as the best of this many times more who stand still would.
HUNTERS_WORTH = 8
# An Eve who is known only within a disc is taken to be at the worst of these points of it.
DISC = 0.7 * unit_moves(6)


class Forecast:
    """For a batch at one moment. The receivers are Bob, the reported Eves and then the spots.

    On a channel that traces rays, a `radio_map` stands in for it on the links to the spots, which are
    then its own, and on those to the Eves who have a disc. The best of the hidden Eves is taken to
    hear as the best of `caution` times as many would.
    """

    def __init__(
        self,
        scenario: SecrecyScenario,
        view: View,
        spots: int = SPOTS,
        radio_map: RadioMap | None = None,
        caution: int = 1,
    ) -> None:
        self.scenario, self.channel, self.reported = scenario, view.channel, view.eves
        hidden, eves = scenario.hidden_eves, view.eves
        radio_map = radio_map if view.channel.map_db else None
        self.hidden, self._points = hidden.count if hidden else 0, 1
        self._patches: Heard | None = None
        self._spots: Heard | None = None
        if eves.within_m.any() and radio_map:
            self._points, self._patches = len(PATCH), radio_map.to_patches(view)
            eves = replace(eves, present=eves.present & (eves.within_m == 0))
        elif eves.within_m.any():
            self._points = len(DISC)
            for point in DISC[1:]:
                off_centre = view.eves.positions + view.eves.within_m[..., None] * point
                eves = eves.joined(replace(view.eves, positions=off_centre))
        self._listed = self._points * view.eves.present.shape[1]
        if self._patches and not eves.present.any():
            eves = eves.taken(np.arange(0), axis=1)
        if hidden:
            if radio_map:
                spots, self._spots = (
                    radio_map.spots,
                    radio_map.to_spots(view, hidden.antenna_gain_db),
                )
            else:
                spots = spots * min(len(scenario.bobs), 2) // (4 if view.channel.map_db else 1)
                places = hidden_places(scenario, view.bobs, spots)
                eves = eves.joined(Eves.standing(places, hidden.antenna_gain_db))
            worth = hidden.count * (HUNTERS_WORTH if hidden.hunt_mps else caution)
            worth = 1 if scenario.eve_rule == "mean" else worth
            self._chances = np.diff(np.linspace(0, 1, spots + 1) ** worth).astype(np.float32)
        self._listeners = Listeners(scenario, view.channel, view.bob, eves)
        self.uncancelled = float(linear(-scenario.channel.jamming_cancelled_db))

    def reach(self, uav: Floats) -> tuple[Floats, Floats]:
        """From (options, episodes, 3) places, two (receivers, options, episodes) arrays.

        They are the losses in dB of the links that are not mapped, and what `heard` gives for all.
        """
        losses_db = self._listeners.losses_from(uav)
        parts = [heard := self.heard(losses_db)]
        if self._patches:
            patches = self._patches(uav)
            if len(heard) > 1:  # An Eve who has no disc is traced exactly.
                exact = heard[1:] * (self.reported.within_m == 0).T[:, None]
                patches = patches + np.tile(exact, (self._points, 1, 1))
            parts = [heard[:1], patches]
        parts += [self._spots(uav)] if self._spots else []
        return losses_db, np.concatenate(parts) if len(parts) > 1 else heard

    def heard(self, losses_db: Floats) -> Floats:
        """The signal-to-noise ratio that a milliwatt gives. Spots need only single precision."""
        decibels = -self.channel.noise_dbm - losses_db
        if self.hidden:
            return np.exp(decibels.astype(np.float32) * (math.log(10) / 10))
        return linear(decibels)

    def rates(self, signal: Floats, noise: Floats | float) -> tuple[Floats, Floats]:
        """Bob's rate and the expected leak, as (..., episodes), from what each receiver gets.

        Both are (receivers, ..., episodes) ratios to the thermal noise, whose middle axes broadcast.
        """
        present, rule, end = self.reported.present.T, self.scenario.eve_rule, 1 + self._listed
        noise = np.full_like(signal, noise) if np.ndim(noise) == 0 else np.asarray(noise)
        counted = np.expand_dims(
            np.tile(present, (self._points, 1)), tuple(range(1, signal.ndim - 1))
        )
        listed = signal[1:end] * counted / noise[1:end]
        if self._points > 1 and rule != "worst":
            listed = listed.reshape(self._points, -1, *listed.shape[1:]).max(axis=0)
        spots, nothing = (signal[end:], noise[end:]), np.zeros(listed.shape[1:])
        # `sum` adds in an order that varies with the batch's shape, and a loop does not.
        if rule == "mean":
            total = sum(spectral_efficiency(listed), nothing)
            if self.hidden:
                total += self.hidden * ranked_leak(*spots, nothing, self._chances)
            leaked = total / np.maximum(present.sum(axis=0) + self.hidden, 1)
        else:
            sinr = listed.max(axis=0, initial=0.0) if rule == "worst" else sum(listed, nothing)
            if self.hidden:
                helpers = None if rule == "worst" else self.hidden - 1
                leaked = ranked_leak(*spots, sinr, self._chances, helpers)
            else:
                leaked = spectral_efficiency(sinr)
        return spectral_efficiency(signal[0] / noise[0]), leaked


class Trial:
    """A team whose UAVs each have some places to choose from, and change one at a time.

    Args:
        forecast: What is believed.
        places: Each UAV's (options, episodes, 3).
        first: The option that every UAV begins with.
        levels: (UAVs, episodes) indices of the powers to begin with; by default Alice's highest,
            and the best that all the jammers can share.
    """

    def __init__(
        self, forecast: Forecast, places: Sequence[Floats], first: int, levels: Ints | None = None
    ) -> None:
        self._forecast, self._places, uavs = forecast, places, forecast.scenario.uavs
        self._episodes = np.arange(places[ALICE].shape[1])
        self.losses_db, self._heard = zip(*map(forecast.reach, places), strict=True)
        """Each UAV's (receivers, options, episodes)."""
        for heard in self._heard[JAMMER:]:
            heard[0] *= forecast.uncancelled
        self._levels_dbm = [levels_dbm(uav.powers_dbm) for uav in uavs]
        self._mw = [linear(each).astype(self._heard[ALICE].dtype) for each in self._levels_dbm]
        self._at = [options[first, None] for options in places]
        self._held = [heard[:, first, None] for heard in self._heard]
        self.levels = np.zeros((len(uavs), len(self._episodes)), int) if levels is None else levels
        if levels is None:
            self.levels[ALICE] = self._mw[ALICE].argmax()
        if levels is None and len(uavs) > JAMMER and (len(uavs) > 2 or forecast.hidden):
            shared = dict.fromkeys(range(JAMMER, len(uavs)), self._mw[JAMMER][:, None, None])
            self.levels[JAMMER:] = np.subtract(*self._rates(None, shared))[:, 0].argmax(axis=0)

    def _rates(self, moved: int | None, tried_mw: dict[int, Floats]) -> tuple[Floats, Floats]:
        """(levels, options, episodes), if one UAV tries its places and some try powers."""
        forecast, received = self._forecast, []
        at = [self._places[uav] if uav == moved else place for uav, place in enumerate(self._at)]
        for uav, held in enumerate(self._held):
            heard = self._heard[uav] if uav == moved else held
            if uav and forecast.scenario.channel.jamming_at_bob == "jammer_to_alice":
                at_bob = forecast.heard(forecast.channel.loss_db(at[uav], at[ALICE]))
                heard = np.broadcast_to(heard, (len(heard), *at_bob.shape)).copy()
                heard[0] = at_bob * forecast.uncancelled
            mw = tried_mw[uav] if uav in tried_mw else self._mw[uav][self.levels[uav]]
            received.append(heard[:, None] * mw)
        noise = sum(sorted(received[JAMMER:], key=np.size), 1.0)  # Small arrays are added first.
        return forecast.rates(received[ALICE], noise)

    def margins(self, uav: int, levels_apart: int | None = None) -> Floats:
        """(options, episodes): secrecy before clipping, at each of a UAV's places.

        Each is at its own best level, or for Alice the first jammer's, out of those that are
        within `levels_apart` of the present one. None tries them all.
        """
        if len(self._at) == JAMMER:
            return np.subtract(*self._rates(uav, {}))[0]
        tuned = max(uav, JAMMER)
        levels = self._levels_near(tuned, levels_apart)
        margins = np.subtract(*self._rates(uav, {tuned: self._mw[tuned][levels][:, None]}))
        self._last = tuned, levels, margins
        return margins.max(axis=0)

    def pairs(self, jammer: int, levels_apart: int | None) -> Floats:
        """(Alice's options, the jammer's, episodes): as `margins`, for each pair of their places."""
        forecast, mw = self._forecast, self._mw[jammer][self._levels_near(jammer, levels_apart)]
        alice, noise = self._places[ALICE], np.ones((), np.float32)
        for uav in reversed(range(JAMMER, len(self._at))):
            heard = (self._heard if uav == jammer else self._held)[uav][:, None, None]
            if forecast.scenario.channel.jamming_at_bob == "jammer_to_alice":
                at = (self._places if uav == jammer else self._at)[uav]
                at_bob = forecast.heard(forecast.channel.loss_db(at, alice[:, None]))
                heard = np.repeat(heard, len(alice), axis=2)
                heard[0] = at_bob * forecast.uncancelled
            sent = mw[:, None, None] if uav == jammer else self._mw[uav][self.levels[uav]]
            noise = noise + (heard * sent).astype(np.float32)
        signal = (self._heard[ALICE] * self._mw[ALICE].max()).astype(np.float32)
        return np.subtract(*forecast.rates(signal[:, None, :, None], noise)).max(axis=0)

    def _levels_near(self, uav: int, apart: int | None) -> Ints:
        """(levels, episodes) indices."""
        if apart is None:
            return np.arange(len(self._mw[uav]))[:, None] + 0 * self._episodes
        near = self.levels[uav] + np.arange(-apart, apart + 1)[:, None]
        return near.clip(0, len(self._mw[uav]) - 1)

    def move(self, uav: int, options: Ints) -> None:
        """Puts a UAV at those of its places."""
        self._at[uav] = self._places[uav][None, options, self._episodes]
        self._held[uav] = self._heard[uav][:, None, options, self._episodes]

    def take(self, uav: int, options: Ints) -> None:
        """Moves the UAV whose `margins` were last asked for, and keeps the level that gave them."""
        self.move(uav, options)
        if len(self._at) > JAMMER:
            tuned, levels, margins = self._last
            best = margins[:, options, self._episodes].argmax(axis=0)
            self.levels[tuned] = levels[best, self._episodes]

    def rates_by_level(self, uav: int) -> tuple[Floats, Floats]:
        """Bob's rate and the leak as (levels, episodes), for each of a UAV's powers."""
        bob, leaked = self._rates(None, {uav: self._mw[uav][:, None, None]})
        return bob[:, 0], leaked[:, 0]

    def tune(self) -> Floats:
        """Gives each jammer in turn, and then Alice, the best level. Returns the (episodes,) margin."""
        for uav in reversed(range(len(self._at))):
            margins = np.subtract(*self.rates_by_level(uav))
            self.levels[uav] = margins.argmax(axis=0)
        return margins.max(axis=0)

    @property
    def places(self) -> Floats:
        """(episodes, UAVs, 3), as they have been chosen."""
        return np.concatenate(self._at).swapaxes(0, 1)

    @property
    def powers_dbm(self) -> Floats:
        """(episodes, UAVs), as they have been chosen."""
        return np.stack([dbm[at] for dbm, at in zip(self._levels_dbm, self.levels, strict=True)], 1)
