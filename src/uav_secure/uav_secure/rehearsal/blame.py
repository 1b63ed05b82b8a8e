"""Finds what breaks a mission, by running its failing episodes again without each suspect.

A sample of the failing episodes screens every suspect. Where that leaves room for the verdict to
change, every episode that the suspect could touch is run again, and the verdict is given anew.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.flight.reasons import Reason
from uav_secure.missions import measuring as m
from uav_secure.missions import mission_of
from uav_secure.rehearsal.conditions import ORDINARY, in_the_field, is_ordinary
from uav_secure.rehearsal.episodes import left_key
from uav_secure.rehearsal.findings import Results, at_issue, findings_of, shortfalls
from uav_secure.rehearsal.verdict import Blame, Finding, Verdict
from uav_secure.rollout import MAX_TOTAL_SLOTS
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import Fault, fault_names

SAMPLE = 48
# A sample of that size may understate what a suspect explains by about this share.
SAMPLING_ERROR = 0.15
MOST_SETTLED = 3
# A suspect that explains less of every requirement's shortfall is not worth acting on.
TELLING = 0.2
ENDLESS_RANGE_M = 1e15
ENDLESS_WH = 1e6
FAULT_REMEDIES = {
    "wind": "Fly in less wind than '{}' brings, or with an airframe that stands more.",
    "gps": "Use a better receiver, and state its error in place of '{}'.",
    "messages": "Use a better command link, and state its losses in place of '{}'.",
    "failure": "Make '{}' rarer by maintenance, or bring a spare.",
    "weak_battery": "Rule out '{}' by testing the packs before take-off.",
    "clear_airspace": "Make '{}' rarer by reserving the airspace, or fly fewer slots.",
}
# For the reasons to leave that no suspect stands for.
DEPARTURE_REMEDIES = {
    Reason.START_UNREACHED: "Vehicles cannot reach their starts: move those to more open ground.",
    Reason.CANNOT_CLIMB: "Vehicles cannot climb: move their pads from under what is in the way.",
    Reason.SEPARATION_LOST: "Vehicles leave as they lose separation: lower their speeds.",
    Reason.OUTSIDE_FENCE: "Vehicles leave as they stray outside the fence: widen area_m.",
}
OTHER_REMEDY = "Guard against '{}' on the ground, or train a policy on this scenario."
# Runs each scenario on its episodes. It gives the results, or why there are none.
Rerun = Callable[[str, list[tuple[Scenario, Ints]]], list[Results | str]]


@dataclass(frozen=True)
class Suspect:
    """A fault or a limit, and the scenario without it. Arrays are (episodes,)."""

    name: str
    without: Scenario
    struck: Bools
    changes: Bools
    """The episodes that may go otherwise without it."""
    remedy: str


def _with_faults(scenario: Scenario, keeps: Callable[[int, Fault], bool]) -> Scenario:
    # Draws are keyed by name, and a repeated name's number would shift.
    named = zip(scenario.faults, fault_names(scenario.faults), strict=True)
    faults = [fault.model_copy(update={"name": name}) for fault, name in named]
    kept = tuple(
        fault for index, fault in enumerate(faults) if keeps(index, scenario.faults[index])
    )
    return scenario.model_copy(update={"faults": kept})


def _fault_suspect(scenario: Scenario, index: int, results: Results) -> Suspect:
    fault, name = scenario.faults[index], fault_names(scenario.faults)[index]
    without = _with_faults(scenario, lambda other, _: other != index)
    struck = changes = np.isfinite(results[f"start_s.{name}"])
    if fault.kind in ORDINARY:
        # The margins follow from these, and the ordinary one takes the place of the last.
        changes = np.ones_like(struck)
        without = without if is_ordinary(fault) else in_the_field(without)
    remedy = FAULT_REMEDIES.get(fault.kind, OTHER_REMEDY).format(name)
    return Suspect(name, without, struck, changes, remedy)


def _limit_suspects(scenario: Scenario, results: Results) -> list[Suspect]:
    drained = (results.get("share.battery_left", 1) < 1) | (results["worst.battery_left"] <= 0)
    for reason in (Reason.BATTERY_LOW, Reason.BATTERY_CRITICAL, Reason.BATTERY_EMPTY):
        drained |= results[left_key(reason)] > 0
    airframe = scenario.airframe.model_copy(update={"battery_wh": ENDLESS_WH})
    remedy = "The batteries do not last: raise airframe.battery_wh, fly fewer slots, or bring spare vehicles."
    endless = scenario.model_copy(update={"airframe": airframe})
    suspects = [Suspect("the limit of the batteries", endless, drained, drained, remedy)]
    if station := scenario.control_station:
        for link, struck in (
            (
                "command",
                results[left_key(Reason.OUT_OF_RANGE)] + results[left_key(Reason.SHADOWED)] > 0,
            ),
            ("backhaul", results[f"lost_s.{m.NO_BACKHAUL.key}"] > 0),
        ):
            unlimited = station.model_copy(update={f"{link}_range_m": ENDLESS_RANGE_M})
            without = scenario.model_copy(update={"control_station": unlimited})
            remedy = f"Move control_station.at nearer to the mission, or raise its {link}_range_m."
            if scenario.place.terrain:
                remedy += " Higher ground helps most: `site coverage` maps the shadows."
            suspects.append(
                Suspect(f"the limit of the {link} range", without, struck, struck, remedy)
            )
    return suspects


def _sample(short: Floats, among: Bools) -> Ints:
    """Rows that are spread evenly from the worst to the mildest of each requirement's failures."""
    failing = [np.flatnonzero(among & (one > 0)) for one in short]
    ranked = [
        rows[np.argsort(-one[rows])] for rows, one in zip(failing, short, strict=True) if len(rows)
    ]
    if not ranked:
        return np.zeros(0, int)
    if len(everyone := np.unique(np.concatenate(ranked))) <= SAMPLE:
        return everyone
    each = math.ceil(SAMPLE / len(ranked))
    return np.unique(
        [rows[((np.arange(each) + 0.5) * len(rows) / each).astype(int)] for rows in ranked]
    )


def _verdict_of(findings: list[Finding]) -> str:
    if any(one.missed for one in findings):
        return "NO-GO"
    return "GO" if all(one.passed for one in findings) else "unproven"


class Inquiry:
    """The search for causes in one rehearsal's results."""

    def __init__(self, scenario: Scenario, results: Results, findings: list[Finding]) -> None:
        self._scenario, self._results, self._findings = scenario, results, findings
        self._needed = at_issue(findings)
        self._short = shortfalls(self._needed, results)
        self._missed = any(one.missed for one in findings)
        self.failing: Bools = self._short.max(axis=0) > 0
        faults = [
            _fault_suspect(scenario, i, results)
            for i in range(len(scenario.faults))
            if self.failing.any()
        ]
        self._suspects = [
            one
            for one in faults + _limit_suspects(scenario, results)
            if (one.changes & self.failing).any()
            # With nothing missed there is no verdict to change, and the everyday faults are a given.
            and (self._missed or not one.struck.all())
        ]

    def conclude(self, verdict: Verdict, rerun: Rerun) -> None:
        """Fills in the verdict's causes and advice."""
        if self.failing.any():
            self._examine(verdict, rerun)
            verdict.breaker = self._breaker(verdict)
        verdict.advice = self._advice(verdict)

    def _examine(self, verdict: Verdict, rerun: Rerun) -> None:
        episodes, samples = (
            self._results["episode"],
            [self._rows_for(one) for one in self._suspects],
        )
        runs = [
            (one.without, episodes[rows]) for one, rows in zip(self._suspects, samples, strict=True)
        ]
        common = _sample(self._short, self.failing)
        verdict.examined = verdict.unexplained = len(common)
        if not all(map(is_ordinary, self._scenario.faults)):
            calm = in_the_field(_with_faults(self._scenario, lambda _, fault: is_ordinary(fault)))
            runs.append((calm, episodes[common]))
        reruns = rerun("sample", runs)
        if len(reruns) > len(samples) and not isinstance(last := reruns.pop(), str):
            verdict.unexplained = int(shortfalls(self._needed, last).any(axis=0).sum())
        blames = list(map(self._blame, self._suspects, samples, reruns))
        open_ = sorted(
            (index for index, blame in enumerate(blames) if blame.verdict == "not settled"),
            key=lambda index: -blames[index].weight,
        )[:MOST_SETTLED]
        touched = [np.flatnonzero(self._suspects[index].changes) for index in open_]
        runs = [
            (self._suspects[i].without, episodes[rows])
            for i, rows in zip(open_, touched, strict=True)
        ]
        for index, rows, again in zip(open_, touched, rerun("whole", runs), strict=True):
            blames[index] = self._blame(self._suspects[index], rows, again)
        # The sort is stable, so a fault comes before a limit that explains no more than it does.
        verdict.blames = sorted(
            blames,
            key=lambda one: (
                self._missed and not one.decisive,
                -round(sum(one.recovered.values()), 2),
            ),
        )

    def _rows_for(self, suspect: Suspect) -> Ints:
        if self._missed and suspect.changes.sum() <= 2 * SAMPLE:
            return np.flatnonzero(suspect.changes)
        return _sample(self._short, suspect.changes)

    def _blame(self, suspect: Suspect, rows: Ints, rerun: Results | str) -> Blame:
        blame = Blame(cause=suspect.name, struck=int(suspect.struck.sum()), rescued=0, recovered={})
        if isinstance(rerun, str):
            blame.verdict = f"could not be run: {rerun}"
            return blame
        failed, mended = self.failing[rows], {}
        was, now = self._short[:, rows], shortfalls(self._needed, rerun)
        blame.examined, blame.rescued = int(failed.sum()), int((failed & ~now.any(axis=0)).sum())
        for key, short, before, after in zip(self._needed, self._short, was, now, strict=True):
            if before.any():
                mended[key] = 1 - after.sum() / before.sum()
                blame.recovered[key] = mended[key] * short[suspect.changes].sum() / short.sum()
        blame.exact = len(rows) == suspect.changes.sum()
        if blame.exact:
            merged = {key: values.copy() for key, values in self._results.items()}
            for key in merged.keys() & rerun.keys():
                merged[key][rows] = rerun[key]
            blame.verdict = _verdict_of(findings_of(self._scenario, merged))
        elif not self._missed:
            blame.verdict = "–"
        elif not self._may_pass(suspect, mended):
            blame.verdict = "NO-GO"
        return blame

    def _may_pass(self, suspect: Suspect, mended: Mapping[str, float]) -> bool:
        """Whether no requirement would be missed, on a hopeful reading of the sample."""
        for key, needed in self._needed.items():
            share = min(1.0, mended[key] + SAMPLING_ERROR) if mended.get(key, 0) > 0.01 else 0.0
            lost = (1 - self._results[f"share.{key}"]) * (1 - share * suspect.changes)
            if 1 - np.nanmean(lost) < needed:
                return False
        return True

    def _setback(self) -> m.Setback | None:
        """What cost the failing episodes most time, if a requirement of the mission's own is at issue."""
        lost_s = {
            one: self._results[f"lost_s.{one.key}"][self.failing].sum()
            for one in mission_of(self._scenario).measures.all_setbacks
        }
        own = any(
            short.any()
            for key, short in zip(self._needed, self._short, strict=True)
            if key not in m.SHARED
        )
        return max(lost_s, key=lost_s.__getitem__) if own and any(lost_s.values()) else None

    def _telling(self, verdict: Verdict) -> list[Blame]:
        decisive = [one for one in verdict.blames if self._missed and one.decisive]
        likely = [one for one in verdict.blames if one.weight >= TELLING]
        # A near thing goes otherwise after any change, so a lesser share may be only luck.
        return decisive or likely[:1] + [one for one in likely[1:] if one.weight >= 2 * TELLING]

    def _breaker(self, verdict: Verdict) -> str:
        telling = self._telling(verdict)
        if self._missed and telling and telling[0].decisive:
            then = "the verdict is GO" if telling[0].verdict == "GO" else "no requirement is missed"
            others = "".join(f" Without {one.cause}, none is missed either." for one in telling[1:])
            return f"The cause is {telling[0].cause}: without it, {then}.{others}"
        lines = ["No single fault or limit changes the verdict."] * self._missed
        if telling:
            shares = (f"{one.cause} (up to {one.weight:.0%})" for one in telling)
            lines.append(f"The shortfall comes most from {' and '.join(shares)}.")
        if self._is_inherent(verdict):
            setback = self._setback()
            lines.append(
                f"{verdict.unexplained} of a sample of {verdict.examined} fail in ordinary conditions alone"
                + (f", mostly as {setback.text}." if setback else ".")
            )
        elif not telling:
            together = "It takes several faults together"
            lines.append(
                together + ("." if self._missed else ", or one that acts in every episode.")
            )
        return " ".join(lines)

    def _is_inherent(self, verdict: Verdict) -> bool:
        """Whether the mission falls short by its own layout, radio or policy."""
        explained = any(min(one.recovered.values(), default=0) > 0.8 for one in verdict.blames)
        return verdict.unexplained > verdict.examined / 2 and not explained

    def _advice(self, verdict: Verdict) -> list[str]:
        remedies, telling = {one.name: one.remedy for one in self._suspects}, self._telling(verdict)
        lines = [remedies[one.cause] for one in telling]
        if not self._missed:
            most = MAX_TOTAL_SLOTS // self._scenario.slots
            return [] if verdict.go else _advice_on_evidence(self._findings, most) + lines
        if not any(one.decisive for one in telling):
            if (self._is_inherent(verdict) or not lines) and (setback := self._setback()):
                lines.append(setback.remedy)
            lines += [
                remedy
                for reason, remedy in DEPARTURE_REMEDIES.items()
                if (self._results[left_key(reason)][self.failing] > 0).mean() >= TELLING
            ]
            lines += [m.SHARED[key].remedy for key in self._needed if key in m.SHARED]
        return [line for line in dict.fromkeys(lines) if line] or [
            "Fly the worst episode, whose report says when and why it falls short."
        ]


def _advice_on_evidence(findings: list[Finding], most_episodes: int) -> list[str]:
    lines = []
    if needed := max(one.episodes_needed or 0 for one in findings):
        lines.append(
            f"Rehearse again with --episodes {needed}."
            if needed <= most_episodes
            else "No rehearsal is long enough to tell, so give the mission more in hand."
        )
    if any(one.alike for one in findings):
        lines.append(
            "The scenario's own wind, gps and messages faults hardly vary. Give them their real "
            "spread, or remove them so that the ordinary ones apply."
        )
    return lines + [
        f"Nothing tests requirements.{one.key}: give the mission a case of it, or set it to null."
        for one in findings
        if one.share is None
    ]
