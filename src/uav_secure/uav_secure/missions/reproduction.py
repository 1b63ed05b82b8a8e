"""How a mission describes its paper's experiments, and what it makes of their results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.intervals import Estimate, half_width
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.missions.controls import MissionGame, controls_of
from uav_secure.scenario.base import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONFIDENCE = 0.9
OURS = "our default"
Verdict = Literal["held", "failed", "not testable", "not judged"]
# By label, then by name. A learner's arrays have seeds first; a baseline's have one "seed".
Measured = Mapping[str, Mapping[str, Floats]]


@dataclass(frozen=True)
class Variant:
    """A learner on a scenario. It is measured as `reward` and `score`, of (seeds, episodes)."""

    label: str
    scenario: Scenario
    hyperparameters: Hyperparameters
    distance_weight: float = 1.0
    """Times the paper's weight on distance in the reward, where it has one."""


def one_scenario(variants: Sequence[Variant], _seeds: int) -> MissionGame:
    """The game of variants that all have the same scenario."""
    scenario = variants[0].scenario
    return MissionGame(scenario, controls_of(scenario, variants[0].hyperparameters.family))


@dataclass(frozen=True)
class Group:
    """Variants that train side by side in one simulator, for equally many episodes."""

    variants: Sequence[Variant]
    game: Callable[[Sequence[Variant], int], MissionGame] = one_scenario
    """Makes the simulator, from the variants and the number of seeds."""


@dataclass(frozen=True)
class Plan:
    """All that `reproduce` trains and tests for one paper."""

    scenario: Scenario
    groups: Sequence[Group]
    baselines: Sequence[str]
    """Policies that are only tested, and perhaps `ceiling`."""
    default_rounds: int
    """For how long the default learner of the mission trains, to stand beside the variants."""
    tests: Mapping[str, Mapping[str, Any]]
    """What each test changes in a variant's scenario. Each is measured as `TEST.NAME`, of (seeds,
    slots), for `score` and all that `watch` names, as the mean over `test_episodes`."""
    test_episodes: int
    watch: Callable[[Any], Mapping[str, Floats]]
    """From the outcome of a slot to the (episodes,) quantities that the figures need."""


@dataclass(frozen=True)
class PaperFigure:
    """A figure of the paper, drawn again, with the numbers behind it."""

    name: str
    title: str
    caption: str
    figure: "Figure"
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Claim:
    """A statement of the paper, where it stands, and what we measured."""

    source: str
    claim: str
    measured: str
    verdict: Verdict


def judged(source: str, claim: str, measured: str, held: bool | np.bool_) -> Claim:
    """A claim that could be tested."""
    return Claim(source, claim, measured, "held" if held else "failed")


def over_seeds(samples: Floats) -> Estimate:
    """The mean of (seeds,) samples, with the half width of its interval at `CONFIDENCE`."""
    return Estimate(float(samples.mean()), float(half_width(samples, CONFIDENCE)))


def exceeds(one: Floats, other: Floats | float) -> bool:
    """Whether the whole interval of the paired difference of (seeds,) samples is above zero."""
    lead = over_seeds(one - other)
    return lead.mean > np.nan_to_num(lead.half_width)


def format_estimates(values: Mapping[str, Floats], pattern: str = ".2f") -> str:
    """Each name with the mean and interval of its (seeds,) samples, as one line of text."""
    return "; ".join(f"{name} {over_seeds(samples):{pattern}}" for name, samples in values.items())


def smoothed(curves: Floats, window: int) -> Floats:
    """The mean of up to `window` points that end at each one, along the last axis."""
    sums, counts = np.cumsum(curves, axis=-1), np.arange(1, curves.shape[-1] + 1)
    sums[..., window:] -= sums[..., :-window].copy()
    return sums / np.minimum(counts, window)


def final_mean(curves: Floats) -> Floats:
    """(seeds,): the mean of (seeds, episodes) curves over the last tenth of training."""
    return curves[:, -max(1, curves.shape[1] // 10) :].mean(axis=1)


def settling_episode(curves: Floats, window: int = 20) -> Floats:
    """Each seed's first episode at which its running mean has made 90% of its whole rise.

    A seed that ends no higher than it began has not settled, and counts as its last episode.
    """
    smooth, start, end = smoothed(curves, window), curves[:, :5].mean(axis=1), final_mean(curves)
    risen = smooth >= (start + 0.9 * (end - start))[:, None]
    risen[:, :5] = False
    return np.where((end > start) & risen.any(axis=1), risen.argmax(axis=1) + 1.0, curves.shape[1])


@dataclass(frozen=True)
class Paper:
    """What `reproduce` needs of a mission's paper."""

    title: str
    notes: Sequence[str]
    """The settings that the paper leaves open, and how its claims are read."""
    scenario: str
    plan: Callable[[int, bool], Plan]
    """From the seed, and whether the run is to be quick."""
    claims: Callable[[Measured], Iterable[Claim]]
    figures: Callable[[Plan, Measured], Iterable[PaperFigure]]
