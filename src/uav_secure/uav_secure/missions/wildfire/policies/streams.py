"""Which UEs to mute among ridges, and the powers and rungs of the others.

A fire's UEs share one rung, so one in a shadow would hold back them all.
"""

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.missions.wildfire.dispatch import View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.policies.balance import balancing_powers
from uav_secure.missions.wildfire.policies.forecast import (
    Model,
    ascend,
    expect,
    expect_all,
    model_of,
    streaming_places,
)
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.units import SILENT_DBM, linear

MARGIN, SWITCHING = 0.9, 0.3


@compiled
def _mute(model: Model, gains: Floats, received: Floats, places: Ints, last_rungs: Ints) -> None:
    """Fire by fire, takes as many of the weakest UEs out of `places` as raises the QoE most."""
    work, rungs = np.empty((3, places.shape[1])), np.empty(last_rungs.shape[1], np.int64)
    for b in range(len(places)):
        received[b] *= places[b] != NONE
        best = expect(model, received[b], places[b], last_rungs[b], work, rungs)
        for fire in range(len(rungs)):
            kept, heard = places[b].copy(), received[b].copy()
            for ue in np.argsort(gains[b]):
                if kept[ue] == fire:
                    kept[ue], heard[ue] = NONE, 0.0
                    value = expect(model, heard, kept, last_rungs[b], work, rungs)
                    if value > best:
                        best, places[b], received[b] = value, kept, heard


class Streams:
    """Sets the powers and rungs for the links that a slot's moves will leave."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self._model = model_of(scenario, soft=True, margin=MARGIN, switching=SWITCHING)
        self._levels_dbm = np.array(scenario.ues.powers_dbm)
        self._shared = scenario.channel.access != "ofdma"

    def __call__(self, view: View, gains_db: Floats) -> tuple[Floats, Ints]:
        """From (episodes, UEs) gains, their powers in dBm and the (episodes, places) rungs."""
        model, places, levels_dbm = self._model, streaming_places(view), self._levels_dbm
        powers_dbm = np.full(gains_db.shape, levels_dbm[-1])
        if self._shared:
            powers_dbm = balancing_powers(gains_db, view.streaming, levels_dbm)
        _mute(model, gains_db, linear(gains_db + powers_dbm), places, view.last_rungs)
        if self._shared:
            levels = np.abs(powers_dbm[..., None] - levels_dbm).argmin(axis=-1)
            ascend(model, linear(gains_db[..., None] + levels_dbm), levels, places, view.last_rungs)
            powers_dbm = levels_dbm[levels]
        powers_dbm = np.where(places != NONE, powers_dbm, SILENT_DBM)
        received = linear(gains_db + powers_dbm)
        return powers_dbm, expect_all(model, received, places, view.last_rungs)[1]
