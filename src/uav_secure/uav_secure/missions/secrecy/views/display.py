"""The secrecy mission on the console.

No crew can measure what an Eve hears. Its curves are therefore the channel model's mean at the
estimated positions, for the Eves that are reported. Its secrecy also allows for those who may be
hidden, by their description alone.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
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
from uav_secure.missions.measuring import quotient
from uav_secure.missions.secrecy.belief import Possibilities
from uav_secure.missions.secrecy.code_rate import secret_rate
from uav_secure.missions.secrecy.eves import read_eves
from uav_secure.missions.secrecy.keys import COLOURS, colour_of
from uav_secure.missions.secrecy.measures import figures
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, SecrecyScene, score
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.missions.spec import flown_draws
from uav_secure.radio import correction
from uav_secure.radio.units import SILENT_DBM, decibels

# A report nearer than this to a true Eve is not drawn beside her.
SAME_PLACE_M = 0.5
# What the guard lets the radio send. A recording of release 0.1.0 has only what was asked for.
POWER_TOPICS = ("tx_power_safe", "tx_power")
ESTIMATE = "#8a93a3"
# Where Eves are hidden or known within a disc, the crew's secrecy is the mean of so many scenes.
SCENES = 256


class SecrecyDisplay(Display[SecrecyScenario]):
    """Bob, the Eves, the links and the secrecy, as the crew or the instructor knows them."""

    slot_topic = "/channel/secrecy"
    checklist = ("Bob is in place, and jamming is authorised",)

    def __init__(self, scenario: SecrecyScenario, names: Sequence[str]) -> None:
        super().__init__(scenario, names)
        self._scene = SecrecyScene(scenario, flown_draws(scenario))
        # Each slot's true secrecy and code rate, for the instructor's running figures.
        self._secrecy, self._rates = np.zeros((2, 1, scenario.slots))

    def known_topics(self) -> list[str]:
        return ["/eves", *(f"/{name}/{topic}" for name in self.names for topic in POWER_TOPICS)]

    def truth_topics(self) -> list[str]:
        return ["/truth/eves", "/channel/secrecy", "/channel/links"]

    def plots(self, truth: bool) -> list[Plot]:
        secrecy = [Curve("secrecy", "true" if truth else "estimate", COLOURS["alice"])]
        secrecy += [Curve("believed", "crew's estimate", ESTIMATE)] if truth else []
        sinr = [Curve("bob", "Bob", COLOURS["bob"]), Curve("eve", "best Eve", COLOURS["eve"])]
        powers = [Curve(name, name, colour_of(name)) for name in self.names]
        # Jammers have one colour, so the others' numbers are enough beside the first.
        powers[2:] = [replace(one, label=f"{i}:") for i, one in enumerate(powers[2:], start=1)]
        leaks = []
        if self.scenario.secret_rate is not None:
            secrecy.append(Curve("secret_rate", "sent as secret", COLOURS["bob"]))
            if truth:
                secrecy.append(Curve("secret_throughput", "throughput", COLOURS["jammer"]))
                leaked = Curve("leak_share", "leaked", COLOURS["eve"])
                leaks = [Plot("So far", "%", [leaked, Curve("secrecy_outage", "outage", ESTIMATE)])]
        return [
            Plot("Secrecy", "bit/s/Hz", secrecy),
            *leaks,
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
        slot = max(state.slot - 1, 0)
        values, sinr_db = self._estimate(moment, powers_dbm, slot)
        values |= dict(zip(self.names, powers_dbm, strict=True))
        if moment.truth:
            scored = moment.last(self.slot_topic)
            values |= {"secrecy": scored.secrecy, "believed": values["secrecy"]}
            values |= self._so_far(scored) if self.scenario.secret_rate is not None else {}
            links = getattr(moment.last("/channel/links"), "links", ())
            sinr_db = {x.receiver: x.sinr_db for x in links if x.transmitter == self.names[ALICE]}
        eves_db = [value for name, value in sinr_db.items() if name != "bob"]
        values |= {"bob": sinr_db.get("bob", math.nan), "eve": max(eves_db, default=math.nan)}
        return Reading(slot, values, sinr_db)

    def _so_far(self, scored: Any) -> dict[str, float]:
        """The code rate of that slot, and the true figures up to it."""
        flown = slice(0, scored.slot + 1)
        self._secrecy[0, scored.slot], self._rates[0, scored.slot] = (
            scored.secrecy,
            scored.secret_rate,
        )
        table = {"secrecy": self._secrecy[:, flown], "secret_rate": self._rates[:, flown]}
        found = {k: quotient(*v)[0] for k, v in figures(self.scenario, table, np.zeros(1)).items()}
        shares = {key: 100 * found[key] for key in ("leak_share", "secrecy_outage")}
        throughput = found["secret_throughput"]
        return {"secret_rate": scored.secret_rate, "secret_throughput": throughput, **shares}

    def _estimate(
        self, moment: Moment, powers_dbm: list[float], slot: int
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The crew's curves by key, and each receiver's SINR in dB."""
        traffic, reports = moment.last("/traffic"), moment.last("/eves")
        scenario, positions = self.scenario, np.array(traffic.positions_m).reshape(1, -1, 3)
        if reports is None or not np.isfinite(positions).all():
            return {"secrecy": math.nan, "secret_rate": math.nan}, {}
        eves, powers = read_eves(reports), np.array([powers_dbm])
        view = self._scene.belief(positions, 0 * positions, eves, slot)
        measured = moment.corrections(scenario.slot_s), self.names, positions[0], view.bob[0]
        view, cautious = (
            replace(view, channel=correction.as_reported(view.channel, *measured, cautious=c))
            for c in (False, True)
        )
        as_reported = Truth(positions, view.velocities, view.bob, eves, view.channel)
        outcome = score(scenario, as_reported, powers)
        values = {"secrecy": float(outcome.score[0])}
        if scenario.hidden_eves or eves.within_m.any():
            margins = Possibilities(scenario, view, SCENES).margins(positions, powers)
            values["secrecy"] = float(np.maximum(margins, 0.0).mean())
        if (rate := secret_rate(scenario, cautious, powers)) is not None:
            values["secret_rate"] = float(rate[0])
        bob_db, *eves_db = decibels(outcome.sinr[:, 0]).tolist()
        heard = {f"eve{i}": value for i, value in enumerate(eves_db) if eves.present[0, i]}
        return values, {"bob": bob_db, **heard}

    def _power_dbm(self, moment: Moment, index: int, ticks_ago: int = 0) -> float:
        safe, asked = (f"/{self.names[index]}/{topic}" for topic in POWER_TOPICS)
        power, state = moment.fresh(safe, ticks_ago), moment.last("/mission/state")
        if not moment.last(safe) and state and state.in_mission[index]:
            power = moment.fresh(asked, ticks_ago)
        return power.power_dbm if power and power.transmitting else SILENT_DBM

    def marks(self, moment: Moment, reading: Reading | None) -> list[Mark]:
        scenario, uavs = self.scenario, moment.positions()[:, :2].tolist()
        bobs = self._scene.layout.bobs[0, :, :2].tolist()
        served = scenario.served(reading.slot if reading else 0)
        bob = bobs[served]
        reports = moment.last("/eves")
        eves = reported = _places(reports)
        names = _names(reports)
        marks = [
            Mark("ring", [xy(eve.position)], COLOURS["eve"], radius_m=eve.within_m, faint=True)
            for eve in (reports.eves if reports else ())
            if getattr(eve, "within_m", 0.0) > 0 and math.isfinite(sum(xy(eve.position)))
        ]
        if hidden := scenario.hidden_eves:
            marks += [
                Mark("ring", [at], COLOURS["eve"], radius_m=radius_m, faint=True)
                for at in bobs
                for radius_m in hidden.range_m
            ]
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
        for index, jammer in enumerate(uavs[JAMMER:], start=JAMMER):
            if math.isfinite(self._power_dbm(moment, index)) and eves:
                nearest = min(eves.values(), key=partial(math.dist, jammer))
                marks.append(Mark("line", [jammer, nearest], COLOURS["jammer"], faint=True))
        names["bob"] = scenario.bob_names[served]
        waiting = (
            pair for pair in zip(scenario.bob_names, bobs, strict=True) if pair[1] is not bob
        )
        marks += [Mark("person", [at], COLOURS["bob"], name, faint=True) for name, at in waiting]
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
