"""From true positions and setpoints to a scored slot."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.missions.spec import position_columns
from uav_secure.missions.wildfire.fires import NONE, Fires
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.qoe import FRAME_S, Experience, Viewer
from uav_secure.missions.wildfire.regions import Shape, for_ues, on_post
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.fading import rician_power
from uav_secure.radio.fitted import drawn_error_db
from uav_secure.radio.units import decibels, linear
from uav_secure.radio.uplink import uplink


@dataclass(frozen=True)
class Outcome:
    """One scored slot. `positions` are (episodes, 1 + UEs, 3), and the radio's (episodes, UEs)."""

    positions: Floats
    fires: Fires
    posts: Ints
    places: Ints
    """Each UE's fire while it streams, else NONE."""
    powers_dbm: Floats
    loss_db: Floats
    fading: Floats
    sinr: Floats
    rates_bps: Floats
    bitrates_bps: Floats
    experience: Experience
    logs_losses: bool
    """Whether the positions alone do not give them."""
    muted: Bools | None
    """On terrain, the UEs that are on their posts and send nothing."""

    @property
    def score(self) -> Floats:
        return self.experience.qoe

    def columns(self) -> dict[str, Floats]:
        streaming, burning = self.places != NONE, self.fires.burning
        radio = (
            self.places,
            self.powers_dbm,
            decibels(self.fading),
            self.rates_bps,
            self.bitrates_bps,
        )
        by_ue = np.where(streaming, radio, np.nan)
        cells = position_columns("bs", self.positions[:, 0])
        for ue in range(streaming.shape[1]):
            cells |= position_columns(f"ue{ue}", self.positions[:, 1 + ue])
            for name, values in zip(
                ("fire", "dbm", "fading_db", "rate_bps", "bitrate_bps"), by_ue, strict=True
            ):
                cells[f"ue{ue}_{name}"] = values[:, ue]
            if self.logs_losses:
                cells[f"ue{ue}_loss_db"] = np.where(streaming[:, ue], self.loss_db[:, ue], np.nan)
        for place, top in enumerate(self.fires.tops.transpose(1, 2, 0)):
            cells |= zip(
                (f"fire{place}_{name}" for name in ("x", "y", "height_m")), top, strict=True
            )
        cells["qoe"] = self.score
        shown_bps = np.minimum(self.bitrates_bps, self.rates_bps)
        for place in range(burning.shape[1]):
            crew = (self.posts // CREW == place).sum(axis=1)
            cells[f"fire{place}_id"] = np.where(burning[:, place], self.fires.ids[:, place], np.nan)
            cells[f"fire{place}_crew"] = np.where(burning[:, place], crew, np.nan)
            if self.muted is not None:
                muted = (self.muted & (self.posts // CREW == place)).sum(axis=1)
                cells[f"fire{place}_muted"] = np.where(burning[:, place], muted, np.nan)
            seen_bps = (shown_bps * (self.places == place)).max(axis=1)
            cells[f"fire{place}_seen_bps"] = np.where(burning[:, place], seen_bps, np.nan)
        cells |= self.fires.front_columns(self.positions)
        frame_time_s, anyone = self.experience.frame_time_s, streaming.any(axis=1)
        return cells | {
            "frame_time_s": np.where(anyone, frame_time_s.max(axis=1), np.nan),
            "variation": np.where(anyone, self.experience.variation, np.nan),
            "streaming_ues": streaming.sum(axis=1),
            "outage_ues": (streaming & (self.rates_bps < self.bitrates_bps)).sum(axis=1),
            "late_fires": (frame_time_s > FRAME_S).sum(axis=1),
            "unwatched_fires": (burning & (frame_time_s == 0)).sum(axis=1),
        }


class Scorer:
    """Scores slot after slot on the truth, with the true `channel`."""

    def __init__(self, scenario: WildfireScenario, draws: Draws, channel: ChannelModel) -> None:
        self._channel = channel
        self._scenario, self._draws, self._shape = scenario, draws, Shape.of(scenario)
        keys = scenario.channel
        self._logs_losses = keys.differs_from_belief or keys.feels_terrain(scenario.place)
        self._hilly = scenario.place.terrain is not None
        self._viewer = Viewer(scenario.qoe, len(draws), scenario.max_fires, scenario.ue_count)

    def score(
        self,
        slot: int,
        positions: Floats,
        fires: Fires,
        posts: Ints,
        powers_dbm: Floats,
        bitrates_bps: Floats,
    ) -> Outcome:
        """A UE streams if it was told to and is still in its region at the slot's end."""
        channel, ues = self._scenario.channel, positions[:, 1:]
        posted = on_post(self._shape, fires.layout, posts, ues)
        streaming = posted & np.isfinite(powers_dbm) & (bitrates_bps > 0)
        muted = posted & ~streaming if self._hilly else None
        powers_dbm = np.minimum(powers_dbm, self._scenario.ues.powers_dbm[-1])
        fading = np.ones(posts.shape)
        if channel.rician_k is not None:
            # Keyed by post, so that a fire's fading is the same whichever UE was sent to it.
            draws = self._draws.uniform("fading", CREW * self._scenario.max_fires, 2, slot=slot)
            fading = for_ues(rician_power(channel.rician_k, draws), posts)
        losses_db = self._channel.matrix_db(ues.swapaxes(0, 1), positions[None, :, 0])[0].T
        losses_db = losses_db + channel.unknown_loss_db
        if uncertainty := self._channel.uncertainty:
            chance = self._draws, slot, channel.rician_k is None
            losses_db += drawn_error_db(uncertainty, ues, positions[:, :1], *chance)[..., 0]
        received = np.where(
            streaming, linear(powers_dbm - losses_db - self._channel.noise_dbm) * fading, 0.0
        )
        sinr, rates_bps = uplink(received, channel.access, channel.bandwidth_hz)
        places = np.where(streaming, posts // CREW, NONE)
        experience = self._viewer.watch(fires.ids, places, rates_bps, bitrates_bps)
        radio = powers_dbm, losses_db, fading, sinr, rates_bps, bitrates_bps
        return Outcome(
            positions, fires, posts, places, *radio, experience, self._logs_losses, muted
        )
