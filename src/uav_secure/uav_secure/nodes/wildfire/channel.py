"""The streaming channel: publishes SINR, rates and QoE, and the fires' safety zones."""

from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.spec import flown_draws
from uav_secure.missions.wildfire.fires import NONE, Fires
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.link import channel_on
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome, Scorer
from uav_secure.missions.wildfire.watch.layout import keep_out, seated
from uav_secure.missions.wildfire.watch.outcome import with_receivers
from uav_secure.missions.wildfire.world.scenery import prop_tops
from uav_secure.nodes.base import Host
from uav_secure.nodes.channel import Channel
from uav_secure.nodes.graph import DUTIES, Flight, NodeSpec
from uav_secure.nodes.measurements import LinkWatch
from uav_secure.nodes.traffic import doubles, read_traffic
from uav_secure.nodes.wildfire.fires import read_fires, read_flames
from uav_secure.nodes.wire import TICK_NS


class StreamingChannel(Channel):
    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scenario, draws = self.scenario, flown_draws(self.scenario)
        channel = channel_on(scenario.place, scenario.channel)
        self._scorer = Scorer(scenario, draws, channel)
        self.watch = LinkWatch(self, channel, lambda positions, _: self._seated(positions)[0, 0])
        self._fires = Fires.none(1, scenario.max_fires)
        self._props = prop_tops(scenario, self._fires, read_flames(None))
        self._qoe, self._airspace = self.outlet("/channel/qoe"), self.outlet("/airspace")
        self._reports = self.inbox("/fires", awaited=True)
        self._report: Any = None
        self._videos = [self.inbox(f"/{name}/video_setpoint") for name in scenario.senders]
        self._duties = self.inbox(DUTIES) if scenario.watch else None
        self._receiver = np.zeros(1, np.int64)
        # Compiled now, so that no tick has to wait for it.
        idle = np.full((1, scenario.ue_count), NONE)
        Scorer(scenario, draws, channel).score(
            0, np.zeros((1, 1 + scenario.ue_count, 3)), self._fires, idle, idle * 0.0, idle * 0.0
        )

    def _seated(self, positions: Floats) -> Floats:
        return seated(self.scenario, positions[None], self._receiver)

    def prop_positions(self, now_ns: int) -> Floats:
        """Called after `score`, so the slot that ends is scored on its own fires."""
        before, report = self._fires, self._reports.contents_at(now_ns)
        if now_ns and report is self._report:
            return self._props
        self._report = report
        self._fires = read_fires(report, self.scenario.max_fires)
        if now_ns == 0 or before.layout.tobytes() != self._fires.layout.tobytes():
            self._props = prop_tops(self.scenario, self._fires, read_flames(report))
            zones = keep_out(self.scenario, self._fires)
            self._airspace.message.zones_m = doubles(zones[np.isfinite(zones[..., 0])])
            self._airspace.send(now_ns)
            new = self._fires.burning & (self._fires.ids != before.ids)
            if new.any():
                self._report_caught(
                    now_ns, self._fires.discs(self.scenario.zone_m)[new].reshape(-1, 3)
                )
        return self._props

    def _report_caught(self, now_ns: int, new_zones: Floats) -> None:
        positions, velocities = read_traffic(self.truth.at(now_ns))
        speeds_mps = np.linalg.norm(velocities, axis=1, keepdims=True)
        stops = positions + velocities * self.scenario.airframe.stopping_m(speeds_mps) / (
            speeds_mps + 1e-9
        )
        ranges_m = np.linalg.norm(
            np.array([positions, stops])[:, :, None, :2] - new_zones[:, :2], axis=-1
        )
        for index in np.flatnonzero((ranges_m < new_zones[:, 2]).any(axis=(0, 2))):
            self.event(
                "caught by a new fire; leaving its zone", "warning", self.flight.names[index]
            )

    def score(self, now_ns: int, slot: int, state: Any) -> Outcome:
        scenario, first_ue = self.scenario, self.scenario.bs_count
        if duties := self._duties and self._duties.at(now_ns - TICK_NS):
            self._receiver[0] = max(duties.receiver, 0)
        listening = state.in_mission[self._receiver[0]] or not first_ue
        posts = np.full((1, scenario.ue_count), NONE)
        bitrates_bps = np.zeros((1, scenario.ue_count))
        for ue, inbox in enumerate(self._videos):
            video = inbox.fresh_at(now_ns - TICK_NS)
            if video and state.in_mission[first_ue + ue] and 0 <= video.place < scenario.max_fires:
                posts[0, ue] = CREW * video.place + video.region % CREW
                # With the base station out of the mission there is nobody to stream to.
                bitrates_bps[0, ue] = min(video.bitrate_bps, scenario.ladder_bps[-1]) * listening
        positions, _ = read_traffic(self.truth.at(now_ns))
        powers_dbm = self.powers_dbm(now_ns)[None]
        outcome = self._scorer.score(
            slot, self._seated(positions), self._fires, posts, powers_dbm, bitrates_bps
        )
        if scenario.watch:
            receivers = positions[None], self._receiver, np.array([listening])
            outcome = with_receivers(scenario, outcome, *receivers)

        self.send_links(
            slot,
            ((name, "bs") for name in scenario.senders),
            outcome.loss_db[0],
            outcome.sinr[0],
            outcome.rates_bps[0],
        )
        message = self._qoe.message
        message.slot, message.qoe = slot, float(outcome.score[0])
        message.frame_times_s = doubles(outcome.experience.frame_time_s)
        message.rates_bps = doubles(outcome.rates_bps)
        message.bitrates_bps = doubles(np.where(outcome.places != NONE, bitrates_bps, 0.0))
        self._qoe.send(now_ns)
        return outcome
