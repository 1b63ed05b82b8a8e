"""From the episodes' results to a go or a no-go, and to what is to blame. Kept as rehearsal.json."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel

from uav_secure.arrays import Floats
from uav_secure.missions.measuring import measures_of
from uav_secure.scenario.base import Scenario

FILE = "rehearsal.json"
# The lower end of a two-sided 95% interval.
TAIL = 0.025
Results = Mapping[str, Floats]


class Finding(BaseModel):
    key: str
    requirement: str
    cases: str
    needed: float
    share: float | None
    """None if no episode had a case to count."""
    bound: float
    worst: str
    passed: bool
    episodes_needed: int | None = None
    """How many would prove it, if it failed for want of episodes alone."""

    @property
    def outcome(self) -> str:
        if self.episodes_needed:
            return f"unproven; about {self.episodes_needed:,} episodes would tell"
        return "met" if self.passed else "missed"


class Blame(BaseModel):
    cause: str
    struck: int
    """In how many of all the episodes."""
    rescued: int
    """How many of the examined episodes meet every requirement without it."""
    recovered: dict[str, float]
    """For each requirement, how much of the examined episodes' shortfall goes with it."""


class Verdict(BaseModel):
    format: Literal[1] = 1
    go: bool
    episodes: int
    mean_score: float
    findings: list[Finding]
    extremes: dict[str, str]
    failing: int
    """Episodes that miss a requirement by themselves."""
    examined: int = 0
    blames: list[Blame] = []
    """The most telling first."""
    unexplained: int = 0
    """Examined episodes that fail with no fault at all."""
    breaker: str = ""
    worst_episode: int
    worst_command: str = ""
    unassessed: list[str]


def lower_bound(total: float, count: int) -> float:
    """Clopper and Pearson's, for the mean of `count` shares that sum to `total`.

    It treats each episode as all or nothing, the widest spread that shares can have. So, unlike
    Student's interval, it does not trust a few episodes that happened to go alike.
    """
    from scipy.special import betaincinv

    return float(betaincinv(total, count - total + 1, TAIL)) if total > 0 else 0.0


def _episodes_needed(share: float, needed: float, count: int) -> int:
    while lower_bound(share * count, count) < needed and count < 10**7:
        count = math.ceil(count * 1.1)
    return count


def findings_of(scenario: Scenario, results: Results) -> list[Finding]:
    findings, measures = [], measures_of(scenario)
    for key, requirement in scenario.requirements.given.items():
        counted = ~np.isnan(results[f"share.{key}"])
        shares, worst = results[f"share.{key}"][counted], results[f"worst.{key}"][counted]
        share, bound = (
            float(shares.mean()) if len(shares) else None,
            lower_bound(shares.sum(), len(shares)),
        )
        extreme = np.min if requirement.at_least is not None else np.max
        finding = Finding(
            key=key,
            requirement=measures[key].wording(requirement),
            cases=measures[key].cases,
            needed=requirement.share,
            share=share,
            bound=bound,
            worst=measures[key].amount(extreme(worst)) if len(worst) else "–",
            passed=bound >= requirement.share,
        )
        if share and share > requirement.share and not finding.passed:
            needed = _episodes_needed(share, requirement.share, len(shares))
            finding.episodes_needed = math.ceil(needed / counted.mean())
        findings.append(finding)
    return findings


def shortfalls(scenario: Scenario, results: Results) -> dict[str, Floats]:
    """By requirement, how far each episode's own share is under the one that is needed."""
    return {
        key: np.fmax(requirement.share - results[f"share.{key}"], 0.0)
        for key, requirement in scenario.requirements.given.items()
    }


def worst_first(
    scenario: Scenario, results: Results, findings: list[Finding]
) -> tuple[Floats, int]:
    """The episodes' indices, and how many fail. Requirements that were missed count before others."""
    short = shortfalls(scenario, results)
    on_missed = sum((short[f.key] for f in findings if not f.passed), 0 * results["score"])
    on_all = np.sum(list(short.values()), axis=0)
    return np.lexsort((results["score"], -on_all, -on_missed)), int(np.count_nonzero(on_all))


def blame_of(
    scenario: Scenario, cause: str, struck: int, before: Results, without: Results
) -> Blame:
    was, now = shortfalls(scenario, before), shortfalls(scenario, without)
    recovered = {k: 1 - float(now[k].sum() / was[k].sum()) for k in was if was[k].any()}
    rescued = int((np.sum(list(now.values()), axis=0) == 0).sum())
    return Blame(cause=cause, struck=struck, rescued=rescued, recovered=recovered)
