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
    policy: str
    episodes: int
    mean_score: float
    findings: list[Finding]
    extremes: dict[str, str]
    failing: int
    """Episodes that by themselves fall short on a requirement that was missed, or on any if none was."""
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


def suspects(findings: list[Finding]) -> dict[str, float]:
    """The needed shares of the requirements that were missed, or of all if none was."""
    missed = [one for one in findings if not one.passed and not one.episodes_needed]
    return {one.key: one.needed for one in missed or findings}


def shortfalls(needed: Mapping[str, float], results: Results) -> Floats:
    """(requirements, episodes): how far an episode's own share is under the one that is needed."""
    return np.fmax([share - results[f"share.{key}"] for key, share in needed.items()], 0.0)


def blame_of(
    needed: Mapping[str, float], cause: str, struck: int, before: Results, without: Results
) -> Blame:
    was, now = shortfalls(needed, before), shortfalls(needed, without)
    pairs = zip(needed, was.sum(axis=1), now.sum(axis=1), strict=True)
    recovered = {key: 1 - left / whole for key, whole, left in pairs if whole}
    return Blame(
        cause=cause, struck=struck, rescued=int((~now.any(axis=0)).sum()), recovered=recovered
    )
