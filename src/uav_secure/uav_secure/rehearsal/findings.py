"""From the episodes' results to what they prove of each requirement, and the risks that remain."""

import math
from collections.abc import Mapping

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions import measuring as m
from uav_secure.rehearsal.verdict import MOST_EPISODES, Finding
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.requirements import Requirement

# The lower end of a two-sided 95% interval.
TAIL = 0.025
# What `run_episodes` returns.
Results = Mapping[str, Floats]


def lower_bound(total: float, count: int) -> float:
    """Clopper and Pearson's, for the mean of `count` shares that sum to `total`.

    It treats each episode as all or nothing, the widest spread that shares can have. So, unlike
    Student's interval, it does not trust a few episodes that happened to go alike.
    """
    from scipy.special import betaincinv

    return float(betaincinv(total, count - total + 1, TAIL)) if total > 0 else 0.0


def distinct(fingerprints: Floats) -> int:
    """How many episodes differ from each other."""
    return len(np.unique(fingerprints.round(9)))


def _episodes_needed(share: float, needed: float, count: int) -> int:
    while lower_bound(share * count, count) < needed and count < MOST_EPISODES:
        count = math.ceil(count * 1.1)
    return count


def findings_of(scenario: Scenario, results: Results) -> list[Finding]:
    """One for each requirement, and one for crashes."""
    measures = m.measures_of(scenario)
    return [
        _finding(key, measures[key], requirement, results)
        for key, requirement in m.requirements_of(scenario).items()
    ]


def _finding(key: str, measure: m.Measure, requirement: Requirement, results: Results) -> Finding:
    counted = ~np.isnan(results[f"share.{key}"])
    shares, worst = results[f"share.{key}"][counted], results[f"worst.{key}"][counted]
    finding = Finding(
        key=key,
        requirement=measure.wording(requirement),
        cases=measure.cases,
        needed=requirement.share,
        share=None,
        bound=0.0,
        worst="–",
        passed=False,
    )
    if not len(shares):
        return finding
    finding.share = share = float(shares.mean())
    finding.worst = measure.amount(float(measure.worst(requirement, worst)))
    if key == m.CRASHES:
        finding.bound, finding.passed = None, share == 1
        return finding
    evidence = distinct(results["fingerprint"][counted])
    finding.bound = lower_bound(share * evidence, evidence)
    finding.passed = finding.bound >= requirement.share
    if share >= requirement.share and not finding.passed:
        finding.alike = evidence <= len(shares) / 2
        if not finding.alike:
            needed = _episodes_needed(share, requirement.share, evidence)
            finding.episodes_needed = math.ceil(needed * len(counted) / evidence)
    return finding


def at_issue(findings: list[Finding]) -> dict[str, float]:
    """The needed shares of the requirements that were missed, or of all if none was."""
    return {one.key: one.needed for one in [one for one in findings if one.missed] or findings}


def shortfalls(needed: Mapping[str, float], results: Results) -> Floats:
    """(requirements, episodes): how far an episode's own share is under the one that is needed."""
    return np.fmax([share - results[f"share.{key}"] for key, share in needed.items()], 0.0)


def worst_first(findings: list[Finding], results: Results) -> Ints:
    """The rows of the episodes: by safety, then by their shortfall, then by their score."""
    safety = [
        np.nan_to_num(results[f"share.{k}"], nan=1) for k in m.SHARED if f"share.{k}" in results
    ]
    return np.lexsort(
        (results["score"], -shortfalls(at_issue(findings), results).sum(axis=0), *safety)
    )


def extremes(scenario: Scenario, results: Results) -> dict[str, str]:
    """The worst value of each watched measure, by its title."""
    return {
        measure.title: measure.amount(np.fmax.reduce(results[f"worst.{key}"], initial=0))
        for key, measure in m.measures_of(scenario).items()
        if measure.watched
    }


def risks_of(scenario: Scenario, results: Results) -> tuple[list[str], str]:
    """What went wrong in some episodes, the gravest first, and the words for a go's own line.

    Safety comes first, whether or not the scenario requires it. The line also has the mission's
    watched measure, which cannot be weighed against safety.
    """
    measures, count = m.measures_of(scenario), len(results["episode"])
    limits = {
        "separation_m": Requirement(at_least=scenario.separation_m),
        "fence_breaches": Requirement(at_most=0),
        **m.requirements_of(scenario),
    }
    watched = [key for key, measure in measures.items() if measure.watched]
    broken, within = {}, {}
    for key in dict.fromkeys([*reversed(m.SHARED), *watched, *measures]):
        measure, limit, values = measures[key], limits.get(key), results[f"worst.{key}"]
        if np.isnan(values).all():
            continue
        worst = float(measure.worst(limit, values))
        episode = results["episode"][np.argmax(values == worst)]
        text = f"{measure.title} is {measure.amount(worst)} in episode {episode}"
        past = np.count_nonzero(~m.meets(limit, values) & ~np.isnan(values)) if limit else 0
        if limit and past and (measure.watched or key in m.SHARED):
            broken[key] = (
                f"{text} ({past:,} of {count:,} episodes break the limit of {measure.limit(limit)})"
            )
        elif limit and past:
            lost = 1 - results[f"share.{key}"]
            broken[key] = (
                f"{measure.wording(limit)} fails for {100 * np.nanmean(lost):.3g}% of {measure.cases}, and "
                f"{100 * np.nanmax(lost):.3g}% in episode {results['episode'][np.nanargmax(lost)]}"
            )
        elif measure.watched and worst > 0:
            within[key] = text
    risks = broken | within
    if not risks:
        evidence = distinct(results["fingerprint"])
        chance = 1 - lower_bound(evidence, evidence)
        return [], f"No episode broke a limit, but up to {chance:.1%} of flights still may"
    named = dict.fromkeys([next(iter(risks)), *(key for key in watched if key in risks)])
    return list(risks.values()), ". ".join(risks[key] for key in named)
