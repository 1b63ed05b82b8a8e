"""From positions and powers to secrecy.

Receivers and Eves lead the axes here and episodes come last, which keeps NumPy's loops long.
"""

from dataclasses import dataclass, replace

import numpy as np

from uav_secure.arrays import Bools, Floats
from uav_secure.missions.secrecy.layout import Eves
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.radio.path_loss import air_to_ground_db
from uav_secure.radio.secrecy import EveRule, leaked_rate, spectral_efficiency
from uav_secure.radio.units import linear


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
        by_axis = np.concatenate([bob.T[:, None], eves.positions.T], axis=1)
        self._receivers = np.moveaxis(np.ascontiguousarray(by_axis), 0, -1)
        self._gain_db, self._present = eves.gain_db.T, eves.present.T

    def _loss_db(self, one: Floats, other: Floats) -> Floats:
        return air_to_ground_db(one, other, self._channel.frequency_hz, self._channel.environment)

    def _losses_from(self, uav: Floats) -> Floats:
        options = tuple(range(1, uav.ndim - 1))
        losses = self._loss_db(uav, np.expand_dims(self._receivers, options))
        losses[1:] -= np.expand_dims(self._gain_db, options)
        return losses

    def links(self, alice: Floats, jammer: Floats) -> Links:
        """Positions are (..., episodes, 3) of equal rank; the leading axes broadcast."""
        jammer_db = self._losses_from(jammer)
        if self._channel.jamming_at_bob == "jammer_to_alice":
            at_bob = self._loss_db(jammer, alice)
            jammer_db = np.broadcast_to(jammer_db, (len(jammer_db), *at_bob.shape)).copy()
            jammer_db[0] = at_bob
        alice_db = self._losses_from(alice)
        return Links(alice_db, jammer_db, self._present, self._channel.noise_dbm, self._rule)
