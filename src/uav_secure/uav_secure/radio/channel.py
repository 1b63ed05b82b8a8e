"""A channel as an object, and the gain matrix that it gives from emitters to receivers.

Whoever needs a channel is handed one: a score gets the true one, and a policy the believed one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.radio.units import linear

# The mean loss in dB from emitters to receivers, both (..., 3) in `map` and broadcast together.
LossModel = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Uncertainty:
    """How far a true loss may lie from a channel's mean."""

    spread_db: LossModel
    """The standard deviation of the part that depends on where the ends are."""
    correlation_m: float
    """The distance over which that part changes."""
    fading_db: float
    """The standard deviation of the part that changes from slot to slot."""


@dataclass(frozen=True)
class ChannelModel:
    """The mean loss between any two points, and the noise at a receiver."""

    loss_db: LossModel
    noise_dbm: float
    map_db: LossModel | None = None
    """A quicker way from one emitter to many receivers. Only a channel that traces rays has one."""
    uncertainty: Uncertainty | None = None
    """Only a channel that was fitted to flights has one."""

    def gain_db(self, emitters: Floats, receivers: Floats) -> Floats:
        """The signal-to-noise ratio that a 0 dBm emitter gives, for (..., 3) points that broadcast."""
        return -self.noise_dbm - self.loss_db(emitters, receivers)

    def matrix_db(self, emitters: Floats, receivers: Floats) -> Floats:
        """The loss from every emitter to every receiver of each episode.

        Episodes come last, which keeps NumPy's loops long.

        Args:
            emitters: (..., episodes, 3). The leading axes are emitters, or places to try for one.
            receivers: (receivers, episodes, 3).

        Returns:
            (receivers, ..., episodes) in dB.
        """
        return self.loss_db(emitters, receivers[(slice(None), *[None] * (emitters.ndim - 2))])


@dataclass(frozen=True)
class Links:
    """A gain matrix, in which the first emitter is the wanted one and the others interfere."""

    loss_db: Sequence[Floats]
    """For each emitter, its (receivers, ..., episodes) losses. They broadcast together."""
    noise_dbm: float

    def sinr(self, *powers_dbm: Floats | float) -> Floats:
        """(receivers, ..., episodes) as a ratio, from each emitter's (..., episodes) power."""
        pairs = zip(powers_dbm, self.loss_db, strict=True)
        wanted, *others = (linear(dbm - self.noise_dbm - loss_db) for dbm, loss_db in pairs)
        return wanted / sum(others, start=1.0)


def checked(users: LossModel, key: str) -> LossModel:
    """A user's loss model, whose answer is refused in the name of `key` if it is no loss."""

    def loss_db(one: Floats, other: Floats) -> Floats:
        shape, given = np.broadcast_shapes(one.shape, other.shape)[:-1], users(one, other)
        try:
            losses = np.array(np.broadcast_to(given, shape), float, order="C")
        except (TypeError, ValueError):
            raise BadInput(f"{key}: must return losses in dB, shaped {shape}") from None
        if np.isnan(losses).any() and np.isfinite(one).all() and np.isfinite(other).all():
            raise BadInput(f"{key}: returned a loss that is NaN")
        return losses

    return loss_db
