"""The wildfire mission on the console.

The base station measures each uplink's SINR and rate, and so its QoE. The crew has those too.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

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
from uav_secure.missions.wildfire.fires import AIMS, COLUMNS, STATIONS, ZONE
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.qoe import FRAME_S
from uav_secure.missions.wildfire.regions import OUTWARD
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.views.perimeters import zone_of
from uav_secure.missions.wildfire.watch.layout import MAST_RADIUS_M, seated

# The least bitrate of each picture height.
LINES_AT_BPS = {144: 0.0, 240: 300e3, 360: 700e3, 480: 1000e3, 720: 2000e3, 1080: 3000e3}
ON_TIME, LATE, BURNT = "#1a9850", "#d7263d", "#a81402"


def _rings(values: Any) -> list[list[list[float]]]:
    """The outlines of a Fire message, which has a pair of NaN after each."""
    points = np.array(values[: len(values) // 2 * 2], float).reshape(-1, 2).round(1)
    parts = np.split(points, np.flatnonzero(np.isnan(points[:, 0])) + 1)
    return [part[:-1].tolist() for part in parts if len(part) > 3]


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
            Plot("Burnt area", "ha", [Curve("burnt", "burnt", COLOURS["fire"])], optional=True),
        ]

    def reading(self, moment: Moment) -> Reading:
        message = moment.last(self.slot_topic)
        streaming = message.bitrates_bps > 0
        links = getattr(moment.last("/channel/links"), "links", ())
        # A link's loss is left out, as it would give the true range away.
        sinr_db = {x.transmitter: x.sinr_db for x, on in zip(links, streaming, strict=False) if on}
        values = {"qoe": message.qoe}
        if spreading := [f for f in getattr(moment.last("/fires"), "fires", ()) if len(f.zones_m)]:
            values["burnt"] = sum(fire.area_ha for fire in spreading)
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

    def _front(self, fire: Any) -> Iterator[Mark]:
        """The forecast, the burnt ground, the zone and the regions of a fire that spreads."""
        colour, half_m = COLOURS["fire"], self.scenario.region_depth_m / 2
        yield from (Mark("area", ring, colour, faint=True) for ring in _rings(fire.forecast_m))
        yield from (Mark("area", ring, BURNT) for ring in _rings(fire.perimeter_m))
        zone = shapely.get_coordinates(zone_of(fire.zones_m)).round(1).tolist()
        yield Mark("outline", zone, colour, faint=True)
        square = half_m * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        for centre in np.reshape(fire.stations_m, (-1, 2))[: self.scenario.crew]:
            yield Mark("outline", (centre + square).tolist(), COLOURS["ue"], faint=True)
        yield Mark("disc", [xy(fire.top)], colour, f"fire {fire.id}, {fire.area_ha:.1f} ha")

    def _fire(self, fire: Any) -> Iterator[Mark]:
        if len(fire.zones_m) == COLUMNS - ZONE and len(fire.stations_m) == AIMS - STATIONS:
            yield from self._front(fire)
            return
        scenario, centre, colour = self.scenario, xy(fire.top), COLOURS["fire"]
        label = f"fire {fire.id}, {fire.top.z:.0f} m high"
        yield Mark("disc", [centre], colour, label, scenario.fire_radius_m)
        yield Mark("ring", [centre], colour, radius_m=scenario.zone_m, faint=True)
        near, far = scenario.zone_m, scenario.reach_m
        corners = np.array([(near, -near), (far, -near), (far, near), (near, near)])
        for east, north in OUTWARD[: scenario.crew]:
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

    def sight_m(self) -> float:
        """A front is nearer than the middle of a fire that stays put."""
        scenario = self.scenario
        front_m = scenario.safe_distance_m + 1.5 * scenario.region_depth_m
        return front_m if scenario.spreading else super().sight_m()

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
