"""Checks a rehearsal against flights of a few of its episodes."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

import numpy as np

from uav_secure.core.arrays import Ints
from uav_secure.core.errors import BadInput
from uav_secure.jobs import Progress
from uav_secure.missions import measuring as m
from uav_secure.missions import mission_of
from uav_secure.policies import load_policy
from uav_secure.rehearsal.findings import Results
from uav_secure.rehearsal.verdict import Flown
from uav_secure.rollout import episode_scores
from uav_secure.runs.summary import Judged, Summary
from uav_secure.scenario.base import Scenario

FLIGHTS = "flights"
MOST_FLIGHTS = 100
# Of a requirement on slots, a flight may hold this much less than its rehearsal did.
SHARE_TOLERANCE = 0.05
# A hair's difference can send a policy another way. So a flight that scores less than its episode
# is also set beside that episode as flown by airframes whose lag differs by these shares.
NUDGES = 0.01, -0.01, 0.02, -0.02, 0.035, -0.035, 0.05, -0.05, 0.075, -0.075, 0.1, -0.1


class Flyer(Protocol):
    """Flies episodes in Gazebo. It lies in a layer above, since that needs ROS."""

    def missing(self) -> str:
        """What keeps this machine from flying; empty if nothing does."""

    def fly(self, scenario_file: Path, folders: Mapping[int, Path], progress: Progress) -> None:
        """Leaves each episode's run in its folder."""


def chosen(order: Ints, results: Results, count: int) -> dict[int, str]:
    """Up to `count` rows of the results, with the reason for each, given all from worst to best."""
    rows = {int(order[0]): "the worst"}
    rows.setdefault(int(order[len(order) // 2]), "a typical one")
    for key, role in (("separation_m", "the closest pass"), ("battery_left", "the least charge")):
        rows.setdefault(int(results[f"worst.{key}"].argmin()), role)
    for row in order[
        np.linspace(0, len(order) - 1, min(count + len(rows), len(order))).astype(int)
    ]:
        rows.setdefault(int(row), "another")
    return dict(list(rows.items())[:count])


def compared(scenario: Scenario, results: Results, index: int, role: str, folder: Path) -> Flown:
    """The flight in `folder` beside that row of the results. Only a worse flight contradicts it."""
    predicted = {key: float(values[index]) for key, values in results.items()}
    summary, measures = Summary.load(folder), m.measures_of(scenario)
    score, charge = summary.mean_score, predicted["worst.battery_left"]
    left = min((use.battery_left for use in summary.energy.values()), default=None)
    found = [
        f"it missed {row.requirement} (worst {row.worst}, rehearsed "
        f"{measures[row.key].amount(predicted[f'worst.{row.key}'])})"
        for row in reversed(summary.requirements)
        if row.outcome == "missed" and _is_worse(scenario, row, predicted)
    ]
    # A crash and an early end fail a flight too, but the rehearsal may have foreseen those.
    if summary.status != "complete" and not (summary.crashes or summary.forfeited_slots):
        found.append(f"it did not finish: {summary.reason}")
    if summary.fence_breaches and not predicted["worst.fence_breaches"] and not found:
        found.append(f"it had {summary.fence_breaches} fence breaches, and the rehearsal none")
    tolerance = mission_of(scenario).measures.score_tolerance(predicted["score"])
    lower_by = 0.0 if score is None else predicted["score"] - score
    if (
        score is not None
        and lower_by > tolerance
        and not any(
            other - tolerance <= score
            for other in nudged_scores(scenario, int(predicted["episode"]))
        )
    ):
        found.append(f"it scored {score:.3f}, not {predicted['score']:.3f}")
    if left is not None and left < charge - measures["battery_left"].tolerance:
        found.append(f"it landed with {left:.1%} of its charge, not {charge:.1%}")
    return Flown(
        episode=int(predicted["episode"]),
        role=role,
        folder=f"{FLIGHTS}/{folder.name}",
        predicted_score=predicted["score"],
        score=score,
        predicted_battery_left=None if np.isnan(charge) else charge,
        battery_left=left,
        diverged=abs(lower_by) > tolerance,
        contradictions=found,
    )


def nudged_scores(scenario: Scenario, episode: int) -> Iterator[float]:
    """The episode's mean score with each of `NUDGES`. Its random draws stay the same."""
    for nudge in NUDGES:
        lag_s = scenario.airframe.lag_s * (1 + nudge)
        airframe = scenario.airframe.model_copy(update={"lag_s": lag_s})
        nudged = scenario.model_copy(update={"airframe": airframe, "episode": episode})
        with contextlib.suppress(BadInput):  # Its margins may no longer fit.
            yield float(episode_scores(nudged, load_policy(nudged), 1)[0])


def _is_worse(scenario: Scenario, row: Judged, predicted: Mapping[str, float]) -> bool:
    """Whether a miss in flight is more than the rehearsal foresaw, or than a near thing."""
    share = np.nan_to_num(predicted[f"share.{row.key}"], nan=1.0)
    if row.key in m.SHARED:
        return bool(share == 1)
    if row.held / row.counted >= share - SHARE_TOLERANCE:
        return False
    measure, required = m.measures_of(scenario)[row.key], m.requirements_of(scenario)[row.key]
    if not measure.tolerance or row.worst_value is None:
        return True
    # With few cases, one that was rehearsed just inside the limit moves the share a long way.
    worse_by = row.worst_value - predicted[f"worst.{row.key}"]
    return not (-worse_by if measure.lower_is_worse(required) else worse_by) <= measure.tolerance
