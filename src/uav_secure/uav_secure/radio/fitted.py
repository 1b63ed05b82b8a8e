"""A fitted channel file as a mission's channel, and what an episode draws from its uncertainty."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.draws import Draws
from uav_secure.radio.channel import ChannelModel, Uncertainty
from uav_secure.radio.measured import AT_STATION_M, MeasuredChannel, channel_file, load_channel
from uav_secure.radio.shadowing import shadowing


def fit_at(path: str) -> MeasuredChannel:
    """As `load_channel`, but quick when asked again, and it notices a file that has changed."""
    file = channel_file(path).absolute()
    return _read(file, file.stat().st_mtime_ns) if file.is_file() else load_channel(file)


@lru_cache(maxsize=8)
def _read(file: Path, _modified_ns: int) -> MeasuredChannel:
    return load_channel(file)


def is_at_station(places: Floats, station_m: Floats) -> Bools:
    """For (..., 3) places: whether each is at the antenna or under it, and so is taken to use it."""
    east, north, up = np.moveaxis(places - station_m, -1, 0)
    return (np.hypot(east, north) <= AT_STATION_M) & (up <= 0)


def fitted_model(fit: MeasuredChannel, station_m: Floats | None, noise_dbm: float) -> ChannelModel:
    """With the station's antenna at (3,) `station_m` in `map`. With None, no link ends at it."""

    def loss(emitters: Floats, receivers: Floats) -> tuple[Floats, Floats]:
        if station_m is None:
            return fit.loss_elsewhere(emitters - receivers)
        at_station = is_at_station(receivers, station_m)
        offsets = emitters - np.where(at_station[..., None], station_m, receivers)
        return fit.loss_of(offsets, np.broadcast_to(at_station, offsets.shape[:-1]))

    def slow_db(emitters: Floats, receivers: Floats) -> Floats:
        return np.sqrt(np.maximum(loss(emitters, receivers)[1] ** 2 - fit.fading_db**2, 0.0))

    uncertainty = Uncertainty(slow_db, fit.correlation_m, fit.fading_db)
    return ChannelModel(lambda *ends: loss(*ends)[0], noise_dbm, uncertainty=uncertainty)


def drawn_error_db(
    uncertainty: Uncertainty,
    emitters: Floats,
    receivers: Floats,
    draws: Draws,
    slot: int,
    fades: bool,
) -> Floats:
    """(episodes, emitters, receivers): how much more loss the truth has than the mean.

    The ends are (episodes, emitters or receivers, 3). `fades` adds the fit's own fading.
    """
    emitters, receivers = np.ascontiguousarray(emitters), np.ascontiguousarray(receivers)
    field = shadowing(draws.keys("fit"), emitters, receivers, uncertainty.correlation_m)
    error_db = uncertainty.spread_db(emitters[:, :, None], receivers[:, None]) * field
    if fades:
        from scipy.special import ndtri

        # Receivers lead, so that one who is added changes nobody else's draws.
        uniform = draws.uniform("fit fading", receivers.shape[1], emitters.shape[1], slot=slot)
        error_db += uncertainty.fading_db * ndtri(uniform).swapaxes(1, 2)
    return error_db


def fit_caveats(fit: MeasuredChannel, reach: str) -> list[str]:
    """For a report. `reach` is a sentence on which links have the whole fit."""
    near_m, far_m = fit.flown_m
    return [
        f"The channel was fitted to flights at {fit.frequency_hz / 1e9:g} GHz, {near_m:.0f} to "
        f"{far_m:.0f} m from their station, and each episode draws its own error from the fit's "
        f"spread. {reach}"
    ]
