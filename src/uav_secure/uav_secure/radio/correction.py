"""From a radio's readings in flight to a corrected belief about the channel."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.radio.channel import ChannelModel

# Enough to average fading away, and few enough to follow a vehicle into a shadow.
SLOTS_AVERAGED = 8
LEAST_READINGS = 3
# Half the power. A smaller shortfall is within what a radio's own scale may be off by.
LEAST_SHORTFALL_DB = 3.0
# Past this many standard deviations lie 5% of the rehearsed links, or of an average's errors.
ONE_IN_TWENTY = 1.645
SAME_PLACE_M = 1.0


class LinkRecord:
    """One link's recent readings, each as its measured loss and the model's, in dB."""

    def __init__(self) -> None:
        self._slots: deque[list[tuple[float, float]]] = deque(maxlen=SLOTS_AVERAGED)
        self._last_slot = -1

    def add(self, slot: int, measured_db: float, model_db: float) -> None:
        """A reading that was taken in that slot."""
        if slot != self._last_slot:
            self._slots.append([])
            self._last_slot = slot
        self._slots[-1].append((measured_db, model_db))

    def latest_db(self) -> list[float]:
        """The mean measured loss and the model's, in the last slot that had readings."""
        return np.mean(self._slots[-1], axis=0).tolist()

    def _excesses_db(self) -> Floats:
        return np.array([measured - model for slot in self._slots for measured, model in slot])

    def correction_db(self) -> float:
        """How much more loss the link has than the model says."""
        return float(self._excesses_db().mean())

    def _error_db(self) -> float:
        excesses_db = self._excesses_db()
        return excesses_db.std(ddof=1) / math.sqrt(len(excesses_db))

    def cautious_db(self, risk: float) -> float:
        """A correction that the true one exceeds with that chance. Too few readings promise no gain."""
        from scipy.special import stdtrit

        if (count := len(self._excesses_db())) < LEAST_READINGS:
            return max(self.correction_db(), 0.0)
        return self.correction_db() + stdtrit(count - 1, 1 - risk) * self._error_db()

    def falls_short(self, rehearsed_spread_db: float) -> bool:
        """Whether it is weaker than nearly all rehearsed links, by more than fading explains."""
        if len(self._excesses_db()) < LEAST_READINGS:
            return False
        least_db = self.correction_db() - ONE_IN_TWENTY * self._error_db()
        return least_db > allowed_db(rehearsed_spread_db)


def allowed_db(rehearsed_spread_db: float) -> float:
    """How much more loss than the model's a link may have, and still be one that was rehearsed."""
    return max(LEAST_SHORTFALL_DB, ONE_IN_TWENTY * rehearsed_spread_db)


def corrected(
    channel: ChannelModel, places: Floats, corrections_db: Floats, receiver: Floats | None = None
) -> ChannelModel:
    """The channel of one episode, with the measured links' corrections added to its losses.

    An emitter gets a mean of the corrections, weighted by the inverse square of its distance from
    each measuring vehicle. So each vehicle has its own, and one that measures nothing its neighbours'.

    Args:
        channel: The model.
        places: (links, 3), where the measuring vehicles are.
        corrections_db: (links,).
        receiver: (3,). If given, only the links that end there are corrected.
    """

    def loss_db(emitters: Floats, receivers: Floats) -> Floats:
        weights = 1 / (np.square(emitters[..., None, :] - places).sum(axis=-1) + SAME_PLACE_M**2)
        more_db = weights @ corrections_db / weights.sum(axis=-1)
        if receiver is not None:
            more_db = more_db * (np.linalg.norm(receivers - receiver, axis=-1) < SAME_PLACE_M)
        return channel.loss_db(emitters, receivers) + more_db

    return replace(channel, loss_db=loss_db)


def as_reported(
    channel: ChannelModel,
    report: Any,
    names: Sequence[str],
    positions: Floats,
    receiver: Floats | None = None,
    cautious: bool = False,
) -> ChannelModel:
    """`corrected` by a LinkCorrections message or None, for the named vehicles' (vehicles, 3) places."""
    if not (report and report.transmitters):
        return channel
    places = positions[[names.index(name) for name in report.transmitters]]
    corrections_db = np.array(report.cautious_db if cautious else report.correction_db)
    return corrected(channel, places, corrections_db, receiver)
