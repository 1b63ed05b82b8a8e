"""Alice's path and powers over a whole flight, for the most secrecy in sum.

The problem is that of Zhang, Wu, Cui and Zhang, "Securing UAV Communications via Joint Trajectory
and Power Control". For a given path the best powers have a closed form, so SciPy's SLSQP searches
the path alone. It finds a local optimum, from the best of several first guesses.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # It loads `optimize` on first use, which most commands never come to.

from uav_secure.core.arrays import Floats

# A path is this many straight legs of equal duration, and is judged at this many slots at most.
LEGS, SAMPLES = 40, 240
ITERATIONS, SEARCHES = 80, 2
NUDGE_M = 0.01
# From (n,) slots and (..., n, 2) places at their ends, the SNR that 1 mW gives Bob and the Eves.
Gains = Callable[[Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Problem:
    """A flight of `slots` slots. Places are (2,) in `map`."""

    gains: Gains
    slots: int
    start: Floats
    end: Floats | None
    step_m: float
    """The farthest that she flies in a slot."""
    low: Floats
    """With `high`, the corners of the area that she may use."""
    high: Floats
    peak_mw: float
    mean_mw: float


def best_powers(bob: Floats, eve: Floats, mean_mw: float, peak_mw: float) -> Floats:
    """The (n,) powers in mW with the most secrecy in sum, from the (n,) SNRs that 1 mW gives.

    It is water-filling: each slot gets power until its secrecy grows no faster than a common price.
    """
    lead = np.maximum(bob - eve, 0.0)
    if peak_mw * np.mean(lead > 0) <= mean_mw:
        return peak_mw * (lead > 0)

    def at(log_price: float) -> Floats:
        # The root of (1 + bob p)(1 + eve p) = lead / price, in a form that holds for eve = 0.
        excess, both = np.maximum(lead * math.exp(-log_price) - 1, 0.0), bob + eve + 1e-300
        return np.minimum(2 * excess / (both + np.sqrt(both**2 + 4 * bob * eve * excess)), peak_mw)

    dearest = math.log(lead.max()) + 1
    bracket = dearest - 200, dearest
    return at(scipy.optimize.brentq(lambda log_price: at(log_price).mean() - mean_mw, *bracket))


def powers_along(problem: Problem, path: Floats) -> Floats:
    """The best (slots,) powers in mW, for (slots, 2) places at the slots' ends."""
    gains = problem.gains(np.arange(problem.slots, dtype=float), path)
    return best_powers(*gains, problem.mean_mw, problem.peak_mw)


def fly_hover_fly(problem: Problem, spot: Floats) -> Floats:
    """(slots, 2): at full speed to `spot`, and on to the end at the last moment.

    If time is too short she turns on the way there.
    """
    start, end, step_m = problem.start, problem.end, problem.step_m
    flown_m = step_m * np.arange(1, problem.slots + 1)

    def along(origin: Floats, goal: Floats, way_m: Floats) -> Floats:
        share = np.clip(way_m / max(math.dist(origin, goal), 1e-9), 0, 1)
        return origin + share[:, None] * (goal - origin)

    path = along(start, spot, flown_m)
    if end is None:
        return path
    late = np.hypot(*(path - end).T) > flown_m[-1] - flown_m
    if late.any():
        turn = int(late.argmax())
        path[turn:] = along(path[turn - 1] if turn else start, end, flown_m[: len(path) - turn])
    return path


class _Search:
    """Its variables are the ends of the legs, from the start and in units of the longest leg."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._legs = problem, min(LEGS, problem.slots)
        self._leg_m = problem.step_m * problem.slots / self._legs
        self._times = np.linspace(0, problem.slots, self._legs + 1)
        count = min(SAMPLES, problem.slots)
        self._slots = np.floor((np.arange(count) + 0.5) * problem.slots / count)
        self._weights = self._interpolation(self._slots)

    def _interpolation(self, slots: Floats) -> Floats:
        """The (slots, legs) matrix from the variables to the places at those slots' ends."""
        corners = np.eye(self._legs + 1)[1:]
        return np.stack([np.interp(slots + 1, self._times, one) for one in corners], axis=1)

    def variables(self, path: Floats) -> Floats:
        offsets = np.vstack([np.zeros(2), path - self._problem.start]) / self._leg_m
        times = np.arange(len(offsets))
        return np.stack([np.interp(self._times[1:], times, axis) for axis in offsets.T], 1).ravel()

    def path(self, variables: Floats) -> Floats:
        weights = self._interpolation(np.arange(self._problem.slots, dtype=float))
        return self._problem.start + weights @ variables.reshape(-1, 2) * self._leg_m

    def secrecy(self, variables: Floats) -> tuple[float, Floats]:
        """The mean in nats at the best powers, and its gradient, which those powers do not affect."""
        problem = self._problem
        places = problem.start + self._weights @ variables.reshape(-1, 2) * self._leg_m
        nudges = NUDGE_M * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
        bob, eve = problem.gains(self._slots, places + nudges[:, None])
        powers_mw = best_powers(bob[0], eve[0], problem.mean_mw, problem.peak_mw)
        rates = np.log1p(bob * powers_mw) - np.log1p(eve * powers_mw)
        slopes = (rates[1:3] - rates[3:]).T / (2 * NUDGE_M * len(places))
        return float(rates[0].mean()), (self._weights.T @ slopes).ravel() * self._leg_m

    def _steps(self, variables: Floats) -> Floats:
        return np.diff(variables.reshape(-1, 2), axis=0, prepend=0.0)

    def _slack(self, variables: Floats) -> Floats:
        return 1 - (self._steps(variables) ** 2).sum(axis=1)

    def _slack_slopes(self, variables: Floats) -> Floats:
        differences = np.eye(self._legs) - np.eye(self._legs, k=-1)
        slopes = -2 * differences[..., None] * self._steps(variables)[:, None]
        return slopes.reshape(self._legs, -1)

    def improved(self, guess: Floats) -> Floats:
        """A better path nearby, or the guess itself if the solver finds none that can be flown."""
        problem, (value, slopes) = self._problem, self.secrecy(guess)
        if not slopes.any():
            return guess
        # SLSQP's first step is the gradient itself, so that is scaled to a leg.
        scale = -1 / np.abs(slopes).max()
        low, high = (
            np.tile((corner - problem.start) / self._leg_m, self._legs)
            for corner in (problem.low, problem.high)
        )
        if problem.end is not None:
            low[-2:] = high[-2:] = guess[-2:]

        def cost(variables: Floats) -> tuple[float, Floats]:
            mean, gradient = self.secrecy(variables)
            return scale * mean, scale * gradient

        found = scipy.optimize.minimize(
            cost,
            guess,
            jac=True,
            method="SLSQP",
            bounds=np.stack([low, high], axis=1),
            constraints={"type": "ineq", "fun": self._slack, "jac": self._slack_slopes},
            options={"maxiter": ITERATIONS, "ftol": 1e-6 * abs(scale) * value},
        ).x
        flyable = self._slack(found).min() > -0.02
        return found if flyable and self.secrecy(found)[0] > value else guess


def best_path(problem: Problem, spots: Floats) -> Floats:
    """(slots, 2) places at the slots' ends. The first guesses hover at each of the (n, 2) spots."""
    search = _Search(problem)

    def ranked(candidates: list[Floats]) -> list[Floats]:
        return sorted(candidates, key=lambda variables: -search.secrecy(variables)[0])

    inside = np.clip(spots, problem.low, problem.high)
    guesses = ranked([search.variables(fly_hover_fly(problem, spot)) for spot in inside])
    return search.path(ranked([search.improved(guess) for guess in guesses[:SEARCHES]])[0])
