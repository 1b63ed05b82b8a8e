"""Measures, and how far they meet a scenario's requirements.

A mission's `Measures` work on columns of slots.csv, so a rehearsal, a simulation and a flight are
judged by the same code. Each measure is (episodes, cases), with NaN for a case that does not count.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions import mission_of
from uav_secure.radio.station import margin_db
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.requirements import Requirement

# slots.csv by column.
Table = Mapping[str, Floats]
EPISODES = "episodes"
CRASHES = "crashes"
# Among an episode's totals: what all its rotors used from pad to pad.
ENERGY = "energy_wh"
# A figure's (episodes,) numerators and denominators.
Ratio = tuple[Floats, Floats]
# A column that judging adds: the first vehicle, through which all is sent, has left the mission.
LEFT = "left"
# A sample can never prove this share, so it is met when no episode crashed.
NO_CRASH = Requirement.model_construct(at_most=0.0, share=1.0)


@dataclass(frozen=True)
class Measure:
    """A quantity that a requirement can limit."""

    title: str
    unit: str
    """`%` shows a share from 0 to 1 as a percentage."""
    cases: str
    """What a requirement's share is a share of."""
    worse: Literal["lower", "higher"]
    tolerance: float = 0.0
    """By how much a flight's worst case may be worse than its rehearsal's, in the measure's unit."""
    watched: bool = False
    """Its worst value is reported even if no requirement names it."""
    remedy: str = ""
    """What to try if it is missed and no cause is found."""

    def amount(self, value: float) -> str:
        """The value with its unit."""
        if self.unit == "%":
            return f"{100 * value:.3g}%"
        return f"{value:{',.0f' if abs(value) >= 999.5 else '.3g'}} {self.unit}".strip()

    def limit(self, requirement: Requirement) -> str:
        """The requirement's limit with its unit."""
        least = requirement.at_least
        return self.amount(least if least is not None else requirement.at_most or 0)

    def wording(self, requirement: Requirement) -> str:
        """Such as "Least separation ≥ 3 m"."""
        return (
            f"{self.title} {'≤' if requirement.at_least is None else '≥'} {self.limit(requirement)}"
        )

    def lower_is_worse(self, requirement: Requirement | None) -> bool:
        """A requirement's limit decides, where there is one."""
        return requirement.at_least is not None if requirement else self.worse == "lower"

    def worst(self, requirement: Requirement | None, values: Floats) -> Floats:
        """Along the last axis, leaving out NaN."""
        return (np.fmin if self.lower_is_worse(requirement) else np.fmax).reduce(values, axis=-1)


@dataclass(frozen=True)
class Setback:
    """A state in which the mission does not deliver."""

    key: str
    text: str
    remedy: str = ""


def unflown_as_zero(scenario: Scenario, table: Table, slots: int) -> dict[str, Floats]:
    """(slots,) columns that are empty, but for a score of zero."""
    empty = {name: np.full(slots, np.nan) for name in table}
    return empty | {mission_of(scenario).metric: np.zeros(slots)}


@dataclass(frozen=True)
class Measures:
    """A mission's own measures. Its functions take the scenario first, and the defaults give none."""

    columns: re.Pattern[str] = field(default=re.compile(".*"))
    """The columns that they read."""
    measures: Callable[[Any], dict[str, Measure]] = lambda _: {}
    """By the key that a requirement has."""
    measure: Callable[[Any, Table], dict[str, Floats]] = lambda *_: {}
    """(episodes, cases) of each, from (episodes, slots) columns."""
    all_setbacks: Sequence[Setback] = ()
    setbacks: Callable[[Any, Table], dict[Setback, Bools]] = lambda *_: {}
    """In which slots each held."""
    remarks: Callable[[Any, Table, str, bool], list[str]] = lambda *_: []
    """Sentences on one episode's columns, given a requirement's key and whether it was missed."""
    unflown: Callable[[Any, Table, int], dict[str, Floats]] = unflown_as_zero
    """The columns of so many more slots, which nobody flew."""
    as_flown: dict[str, str] = field(default_factory=dict)
    """The keys that a rehearsal sets, so that it simulates what would be flown."""
    score_tolerance: Callable[[float], float] = lambda predicted: max(0.05 * predicted, 0.1)
    """How far under its rehearsal's a flight's mean score may be."""
    unassessed: Callable[[Any], list[str]] = lambda _: []
    """What a rehearsal leaves out."""
    figures: Callable[[Any, Table, Floats], dict[str, Ratio]] = lambda *_: {}
    """Measures with one case an episode, which a summary and `compare` also give for the whole run.

    They come from (episodes, slots) columns and the (episodes,) watt-hours that were used.
    """


# The measures of safety, which every mission has. The gravest is last.
SHARED = {
    "battery_left": Measure(
        "Least charge on landing",
        "%",
        EPISODES,
        "lower",
        tolerance=0.02,
        remedy="Raise failsafes.battery_reserve, so that the vehicles turn for home sooner.",
    ),
    "separation_m": Measure(
        "Least separation",
        "m",
        EPISODES,
        "lower",
        remedy="Raise separation_m, lower the speeds, or fly in less wind.",
    ),
    "fence_breaches": Measure(
        "Fence breaches",
        "",
        EPISODES,
        "higher",
        remedy="Lower the speeds, widen area_m, or fly in less wind.",
    ),
    CRASHES: Measure(
        "Crashes",
        "",
        EPISODES,
        "higher",
        remedy="Fly the worst episode, whose events say what happened.",
    ),
}


def measures_of(scenario: Scenario) -> dict[str, Measure]:
    """By the key that a requirement has, the mission's own first."""
    return mission_of(scenario).measures.measures(scenario) | SHARED


def requirements_of(scenario: Scenario) -> dict[str, Requirement]:
    """Those of the scenario, and that nothing crashes, which no scenario can relax."""
    return scenario.requirements.given | {CRASHES: NO_CRASH}


def measured(
    scenario: Scenario, table: Mapping[str, Floats], totals: Mapping[str, Floats]
) -> dict[str, Floats]:
    """(episodes, cases) of every measure, from (episodes, slots) columns and SHARED's (episodes,)."""
    mission = mission_of(scenario).measures
    figures = mission.figures(scenario, table, totals[ENERGY])
    own = mission.measure(scenario, table) | {k: quotient(*v)[:, None] for k, v in figures.items()}
    return own | {key: np.reshape(totals[key], (-1, 1)).astype(float) for key in SHARED}


def quotient(numerators: Floats, denominators: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return numerators / np.where(denominators > 0, denominators, np.inf)


class MeasuredColumns:
    """Gathers, slot by slot, the columns that a mission's measures read."""

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        self._wanted = mission_of(scenario).measures.columns.fullmatch
        self.table: dict[str, Floats] = defaultdict(lambda: np.empty((episodes, scenario.slots)))

    def keep(self, slot: int, outcome: Any) -> None:
        """Takes that slot's `Outcome`."""
        cells = outcome.columns()
        for name in list(self.table) or filter(self._wanted, cells):
            self.table[name][:, slot] = cells[name]


class Figures:
    """The mission's figures over any number of batches of episodes."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._mission = scenario, mission_of(scenario).measures
        self.sums: dict[str, Floats] = {}
        """Of each figure's numerators, and of its denominators."""

    def add(self, table: Table, energy_wh: Floats) -> None:
        """Takes the next episodes' (episodes, slots) columns and (episodes,) energy."""
        for key, ratio in self._mission.figures(self._scenario, table, energy_wh).items():
            self.sums[key] = self.sums.get(key, 0.0) + np.sum(ratio, axis=1)

    def values(self) -> dict[str, float]:
        """By key."""
        return {key: float(quotient(*sums)) for key, sums in self.sums.items()}


def in_words(scenario: Scenario, figures: Mapping[str, float]) -> dict[str, str]:
    """From each figure's title to its value with its unit."""
    measures = measures_of(scenario)
    return {measures[key].title: measures[key].amount(value) for key, value in figures.items()}


def spells(holds: Bools, restarts: Bools | bool = False) -> Ints:
    """For how many slots in a row it has held, along the last axis."""
    slots = np.arange(holds.shape[-1])
    broken_at = np.where(holds, np.where(restarts, slots - 1, -1), slots)
    return slots - np.maximum.accumulate(broken_at, axis=-1)


def longest_spell(holds: Bools) -> slice:
    """The slots of the longest spell in a (slots,) array."""
    lengths = spells(holds)
    end = int(lengths.argmax()) + 1
    return slice(end - int(lengths.max()), end)


def when(scenario: Scenario, slots: slice) -> str:
    """Those slots in words."""
    begin_s, end_s = slots.start * scenario.slot_s, slots.stop * scenario.slot_s
    return (
        f"from {begin_s:g} to {end_s:g} s into the mission (slots {slots.start}–{slots.stop - 1})"
    )


def why(scenario: Scenario, states: Mapping[Setback, Bools], slots: slice | Bools) -> str:
    """How long each of the (slots,) states held in those slots, the longest first."""
    counts = {setback: int(holds[slots].sum()) for setback, holds in states.items()}
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return "; ".join(f"for {n * scenario.slot_s:g} s {setback.text}" for setback, n in ranked if n)


def meets(requirement: Requirement, values: Floats) -> Bools:
    """False for NaN."""
    least, most = requirement.at_least, requirement.at_most
    return values >= least if least is not None else values <= most


def shares_met(requirement: Requirement, values: Floats) -> Floats:
    """Of each episode's cases; NaN for an episode with none."""
    with np.errstate(invalid="ignore"):
        return meets(requirement, values).sum(axis=1) / (~np.isnan(values)).sum(axis=1)


def beyond_backhaul(scenario: Scenario, table: Mapping[str, Floats], carrier: str = "") -> Bools:
    """In which slots the carrier of the backhaul, or the first vehicle, ends out of its reach."""
    carrier = carrier or scenario.vehicle_names[0]
    positions = np.stack([table[f"{carrier}_{axis}"] for axis in "xyz"], -1)
    return margin_db(scenario, "backhaul", positions) < 0


def carrier_left(scenario: Scenario, left_s: Floats, slots: int) -> Bools:
    """The column LEFT, (episodes, slots), from the (episodes,) seconds at which it left, or NaN."""
    return (np.arange(slots) + 0.5) * scenario.slot_s > left_s[:, None]


NO_BACKHAUL = Setback("no_backhaul", "the control station was out of backhaul range")
