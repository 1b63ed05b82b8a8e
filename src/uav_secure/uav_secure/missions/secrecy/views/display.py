"""The secrecy mission on the console.

No crew can measure what an Eve hears. Its curves are therefore the channel model's mean at the
estimated positions, for the Eves that are reported.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_secure.missions.display import (
    Curve,
    Display,
    Entry,
    FaultForm,
    Mark,
    Moment,
    Plot,
    Reading,
    xy,
)
from uav_secure.missions.secrecy.eves import read_eves
from uav_secure.missions.secrecy.scenario import COLOURS, SecrecyScenario, colour_of
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, SecrecyScene, score
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.missions.spec import flown_draws
from uav_secure.radio.units import SILENT_DBM, decibels

# A report nearer than this to a true Eve is not drawn beside her.
SAME_PLACE_M = 0.5
# What the guard lets the radio send. A recording of release 0.1.0 has only what was asked for.
POWER_TOPICS = ("tx_power_safe", "tx_power")
ESTIMATE = "#8a93a3"


class SecrecyDisplay(Display[SecrecyScenario]):
    """Bob, the Eves, the links and the secrecy, as the crew or the instructor knows them."""

    slot_topic = "/channel/secrecy"
    checklist = ("Bob is in place, and jamming is authorised",)

    def __init__(self, scenario: SecrecyScenario, names: Sequence[str]) -> None:
        super().__init__(scenario, names)
        self._scene = SecrecyScene(scenario, flown_draws(scenario))

    def known_topics(self) -> list[str]:
        return ["/eves", *(f"/{name}/{topic}" for name in self.names for topic in POWER_TOPICS)]

    def truth_topics(self) -> list[str]:
        return ["/truth/eves", "/channel/secrecy", "/channel/links"]

    def plots(self, truth: bool) -> list[Plot]:
        secrecy = [Curve("secrecy", "true" if truth else "estimate", COLOURS["alice"])]
        secrecy += [Curve("believed", "crew's estimate", ESTIMATE)] if truth else []
        sinr = [Curve("bob", "Bob", COLOURS["bob"]), Curve("eve", "best Eve", COLOURS["eve"])]
        powers = [Curve(name, name, colour_of(name)) for name in self.names]
        return [
            Plot("Secrecy", "bit/s/Hz", secrecy),
            Plot("SINR" if truth else "Estimated SINR", "dB", sinr),
            Plot("Power", "dBm", powers),
        ]

    def warm_up(self) -> None:
        starts = self._scene.starts.copy()
        self._scene.score(starts, 0 * starts, np.zeros(starts.shape[:2]), 0)

    def reading(self, moment: Moment) -> Reading | None:
        state, traffic = moment.last("/mission/state"), moment.last("/traffic")
        if not (state and traffic):
            return None
        powers_dbm = [
            self._power_dbm(moment, index, ticks_ago=1) for index in range(len(self.names))
        ]
        believed, sinr_db = self._estimate(traffic, moment.last("/eves"), powers_dbm)
        values = {"secrecy": believed, **dict(zip(self.names, powers_dbm, strict=True))}
        if moment.truth:
            values |= {"secrecy": moment.last(self.slot_topic).secrecy, "believed": believed}
            links = getattr(moment.last("/channel/links"), "links", ())
            sinr_db = {x.receiver: x.sinr_db for x in links if x.transmitter == self.names[ALICE]}
        eves_db = [value for name, value in sinr_db.items() if name != "bob"]
        values |= {"bob": sinr_db.get("bob", math.nan), "eve": max(eves_db, default=math.nan)}
        return Reading(max(state.slot - 1, 0), values, sinr_db)

    def _estimate(
        self, traffic: Any, reports: Any, powers_dbm: list[float]
    ) -> tuple[float, dict[str, float]]:
        positions = np.array(traffic.positions_m).reshape(1, -1, 3)
        if reports is None or not np.isfinite(positions).all():
            return math.nan, {}
        eves = read_eves(reports)
        bob, channel = self._scene.layout.bob, self._scene.believed_channel
        outcome = score(
            self.scenario,
            Truth(positions, 0 * positions, bob, eves, channel),
            np.array([powers_dbm]),
        )
        bob_db, *eves_db = decibels(outcome.sinr[:, 0]).tolist()
        heard = {f"eve{i}": value for i, value in enumerate(eves_db) if eves.present[0, i]}
        return float(outcome.score[0]), {"bob": bob_db, **heard}

    def _power_dbm(self, moment: Moment, index: int, ticks_ago: int = 0) -> float:
        safe, asked = (f"/{self.names[index]}/{topic}" for topic in POWER_TOPICS)
        power, state = moment.fresh(safe, ticks_ago), moment.last("/mission/state")
        if not moment.last(safe) and state and state.in_mission[index]:
            power = moment.fresh(asked, ticks_ago)
        return power.power_dbm if power and power.transmitting else SILENT_DBM

    def marks(self, moment: Moment, reading: Reading | None) -> list[Mark]:
        bob, uavs = self._scene.layout.bob[0, :2].tolist(), moment.positions()[:, :2].tolist()
        reports = moment.last("/eves")
        eves = reported = _places(reports)
        names = _names(reports)
        marks = []
        if moment.truth and (truth := moment.last("/truth/eves")):
            eves, names = _places(truth), _names(truth)
            marks += [
                Mark("person", [at], COLOURS["eve"], "reported", faint=True)
                for at in reported.values()
                if all(math.dist(at, other) > SAME_PLACE_M for other in eves.values())
            ]
        sinr_db = reading.sinr_db if reading else {}
        if math.isfinite(self._power_dbm(moment, ALICE)):
            marks.append(Mark("line", [uavs[ALICE], bob], COLOURS["bob"]))
            if listening := [name for name in eves if name in sinr_db]:
                best = eves[max(listening, key=sinr_db.__getitem__)]
                marks.append(Mark("line", [uavs[ALICE], best], COLOURS["eve"], faint=True))
        if math.isfinite(self._power_dbm(moment, JAMMER)) and eves:
            nearest = min(eves.values(), key=lambda at: math.dist(at, uavs[JAMMER]))
            marks.append(Mark("line", [uavs[JAMMER], nearest], COLOURS["jammer"], faint=True))
        for key, at in {"bob": bob, **eves}.items():
            name, level_db = names.get(key) or key, sinr_db.get(key, math.nan)
            label = f"{name}: {round(level_db)} dB" if math.isfinite(level_db) else name
            marks.append(Mark("person", [at], COLOURS[key[:3]], label))
        return marks

    def radios(self, moment: Moment) -> dict[str, str]:
        powers = {name: self._power_dbm(moment, index) for index, name in enumerate(self.names)}
        return {n: f"{dbm:g} dBm" if math.isfinite(dbm) else "silent" for n, dbm in powers.items()}

    def fault_forms(self) -> list[FaultForm]:
        return [
            FaultForm("eve", "Drop an Eve", [Entry("detected", "Detected", False)], placed=True),
            FaultForm(
                "eve_error", "Error in the Eves' reports", [Entry("error_m", "Error, m", 15)]
            ),
        ]


def _places(message: Any) -> dict[str, Sequence[float]]:
    places = enumerate(xy(eve.position) for eve in (message.eves if message else ()))
    return {f"eve{index}": at for index, at in places if all(map(math.isfinite, at))}


def _names(message: Any) -> dict[str, str]:
    """Under the keys of `_places`. A recording of release 0.1.0 has no names."""
    eves = message.eves if message else ()
    return {f"eve{index}": getattr(eve, "name", "") for index, eve in enumerate(eves)}
