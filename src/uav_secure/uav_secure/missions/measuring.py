"""Measures, and how far they meet a scenario's requirements.

A mission's `measures` module works on columns of slots.csv, so a rehearsal and a flight are judged
by the same code. Each measure is (episodes, cases), with NaN for a case that does not count.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.missions import part_of
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.requirements import Requirement


@dataclass(frozen=True)
class Measure:
    title: str
    unit: str
    cases: str
    """What a requirement's share is a share of."""
    watched: bool = False
    """Its largest value is reported even if no requirement names it."""

    def amount(self, value: float) -> str:
        return (
            f"{value:,.0f} {self.unit}".strip()
            if abs(value) >= 1000
            else f"{value:.3g} {self.unit}".strip()
        )

    def wording(self, requirement: Requirement) -> str:
        least, most = requirement.at_least, requirement.at_most
        limit = f"≥ {self.amount(least)}" if least is not None else f"≤ {self.amount(most or 0)}"
        return f"{self.title} {limit}"


SHARED = {
    "battery_left": Measure("Least charge on landing", "", "episodes"),
    "separation_m": Measure("Least separation", "m", "episodes"),
    "fence_breaches": Measure("Fence breaches", "", "episodes"),
}


def measures_of(scenario: Scenario) -> dict[str, Measure]:
    return part_of(scenario.mission, "measures").MEASURES | SHARED


def measured(
    scenario: Scenario,
    table: Mapping[str, Floats],
    battery_left: Floats,
    separation_m: Floats,
    breaches: Floats,
) -> dict[str, Floats]:
    """From (episodes, slots) columns and (episodes,) totals."""
    totals = (
        np.reshape(total, (-1, 1)).astype(float) for total in (battery_left, separation_m, breaches)
    )
    own = part_of(scenario.mission, "measures").measure(scenario, table)
    return own | dict(zip(SHARED, totals, strict=True))


def spells(holds: Bools, restarts: Bools | bool = False) -> Ints:
    """For how many slots in a row it has held, along the last axis."""
    slots = np.arange(holds.shape[-1])
    broken_at = np.where(holds, np.where(restarts, slots - 1, -1), slots)
    return slots - np.maximum.accumulate(broken_at, axis=-1)


def shares_met(requirement: Requirement, values: Floats) -> Floats:
    """Of each episode's cases; NaN for an episode with none."""
    least, most = requirement.at_least, requirement.at_most
    met = values >= least if least is not None else values <= most
    with np.errstate(invalid="ignore"):
        return met.sum(axis=1) / (~np.isnan(values)).sum(axis=1)


def worst_cases(requirement: Requirement | None, values: Floats) -> Floats:
    """Of each episode. With no requirement, the largest."""
    lower_is_worse = requirement is not None and requirement.at_least is not None
    return (np.fmin if lower_is_worse else np.fmax).reduce(values, axis=1)
