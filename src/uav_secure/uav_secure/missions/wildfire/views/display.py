"""The wildfire mission on the console.

The base station measures each uplink's SINR and rate, and so its QoE. The crew has those too.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from uav_secure.missions.display import (
    Curve,
    Display,
    FaultForm,
    Mark,
    Moment,
    Plot,
    Reading,
    Stream,
    xy,
)
from uav_secure.missions.wildfire.qoe import FRAME_S
from uav_secure.missions.wildfire.regions import OUTWARD
from uav_secure.missions.wildfire.scenario import COLOURS, WildfireScenario
from uav_secure.missions.wildfire.watch.layout import MAST_RADIUS_M, seated

# The least bitrate of each picture height.
LINES_AT_BPS = {144: 0.0, 240: 300e3, 360: 700e3, 480: 1000e3, 720: 2000e3, 1080: 3000e3}
ON_TIME, LATE = "#1a9850", "#d7263d"
DUTIES = "/watch/duties"


def lines_at(bitrate_bps: float) -> int:
    return max(lines for lines, least_bps in LINES_AT_BPS.items() if bitrate_bps >= least_bps)


class WildfireDisplay(Display[WildfireScenario]):
    """The fires, their regions, the streams and the QoE."""

    slot_topic = "/channel/qoe"
    checklist = ("The incident commander has cleared us",)

    def known_topics(self) -> list[str]:
        return ["/fires", "/channel/qoe", "/channel/links", DUTIES]

    def truth_topics(self) -> list[str]:
        return ["/scenery", *(f"/truth/{name}/odom" for name in self.cameras())]

    def plots(self, truth: bool) -> list[Plot]:
        sinr = [Curve("best", "best UE", ON_TIME), Curve("worst", "worst UE", LATE)]
        rates = [Curve("sent", "sent", COLOURS["ue"]), Curve("carried", "link", ON_TIME)]
        return [
            Plot("QoE", "", [Curve("qoe", "measured", COLOURS["bs"])]),
            Plot("SINR", "dB", sinr),
            Plot("Mean rate", "kb/s", rates),
        ]

    def reading(self, moment: Moment) -> Reading:
        message = moment.last(self.slot_topic)
        streaming = message.bitrates_bps > 0
        links = getattr(moment.last("/channel/links"), "links", ())
        # A link's loss is left out, as it would give the true range away.
        sinr_db = {x.transmitter: x.sinr_db for x, on in zip(links, streaming, strict=False) if on}
        values = {"qoe": message.qoe}
        if sinr_db:
            values |= {
                "best": max(sinr_db.values()),
                "worst": min(sinr_db.values()),
                "sent": message.bitrates_bps[streaming].mean() / 1e3,
                "carried": message.rates_bps[streaming].mean() / 1e3,
            }
        return Reading(message.slot, values, sinr_db)

    def marks(self, moment: Moment, reading: Reading | None) -> list[Mark]:
        fires = getattr(moment.last("/fires"), "fires", ())
        marks = [mark for fire in fires for mark in self._fire(fire)]
        receiver = np.array([self._receiver(moment) or 0])
        bs, *ues = seated(self.scenario, moment.positions()[None], receiver)[0, :, :2].tolist()
        if not self.scenario.bs_count:
            marks.append(Mark("disc", [bs], COLOURS["bs"], "mast", MAST_RADIUS_M))
        for name, at in zip(self.cameras(), ues, strict=True):
            if stream := self.stream(moment, name):
                late = stream.rate_bps < stream.bitrate_bps
                marks.append(Mark("line", [at, bs], LATE if late else ON_TIME, faint=late))
        return marks

    def _receiver(self, moment: Moment) -> int | None:
        """The aircraft that is the BS. None for a mast."""
        return getattr(moment.last(DUTIES), "receiver", 0) if self.scenario.bs_count else None

    def _fire(self, fire: Any) -> Iterator[Mark]:
        scenario, centre, colour = self.scenario, xy(fire.top), COLOURS["fire"]
        label = f"fire {fire.id}, {fire.top.z:.0f} m high"
        yield Mark("disc", [centre], colour, label, scenario.fire_radius_m)
        yield Mark("ring", [centre], colour, radius_m=scenario.zone_m, faint=True)
        near, far = scenario.zone_m, scenario.reach_m
        corners = np.array([(near, -near), (far, -near), (far, near), (near, near)])
        for east, north in OUTWARD:
            region = centre + corners @ np.array([(east, north), (-north, east)])
            yield Mark("outline", region.tolist(), COLOURS["ue"], faint=True)

    def radios(self, moment: Moment) -> dict[str, str]:
        streams = {name: self.stream(moment, name) for name in self.cameras()}
        words = {
            name: f"{stream.lines}p{' late' * (stream.rate_bps < stream.bitrate_bps)}"
            for name, stream in streams.items()
            if stream
        }
        receiver = self._receiver(moment)
        return words | ({} if receiver is None else {self.names[receiver]: f"{len(words)} streams"})

    def fault_forms(self) -> list[FaultForm]:
        return [FaultForm("fire", "Drop a fire", placed=True)]

    def cameras(self) -> list[str]:
        return list(self.scenario.senders)

    def stream(self, moment: Moment, camera: str) -> Stream | None:
        """As in the last slot that was scored, since a slot's fading is drawn at its end."""
        message, state = moment.last(self.slot_topic), moment.last("/mission/state")
        index, receiver = self.names.index(camera), self._receiver(moment)
        ends = [index] if receiver is None else [index, receiver]
        if not (message and state and all(state.in_mission[end] for end in ends)):
            return None
        ue = index - self.scenario.bs_count
        bitrate_bps, rate_bps = message.bitrates_bps[ue], message.rates_bps[ue]
        if not 0 < bitrate_bps < math.inf:
            return None
        return Stream(float(bitrate_bps), float(rate_bps), FRAME_S, lines_at(bitrate_bps))
