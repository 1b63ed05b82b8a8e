"""Policies for an Alice who has an end to reach or a mean power to keep, and so must plan it all."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.flight.limits import limits_for
from uav_secure.missions.commitments import PowerBudget
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.policies import trajectory
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, Commands, View, resting_places
from uav_secure.missions.spec import Policy
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.secrecy import leaked_rate
from uav_secure.radio.units import decibels, linear
from uav_secure.sites.ground import above_ground, on_ground

# She plans again when she or an Eve is this far from where the plan has them, but only so often.
ADRIFT_M, MOST_PLANS = 10.0, 20
# First guesses hover over each Bob, and so many of her heights from him in each of eight directions.
ASIDE_HEIGHTS = (0.5, 2.0)


def is_solvable(scenario: SecrecyScenario) -> bool:
    """Whether `WholeFlight` can plan it: Alice alone in the open, against Eves who are reported."""
    return not (
        scenario.jammers
        or scenario.hidden_eves
        or scenario.among_obstacles
        or scenario.channel_model == "site"
    )


@dataclass(frozen=True)
class _Forecast:
    """One episode's Bobs, and its Eves walking straight on from a given slot."""

    scenario: SecrecyScenario
    channel: ChannelModel
    slot: int
    bobs: Floats
    eves: Eves
    """Without the axis of episodes."""

    def eves_at(self, slots: Floats) -> Floats:
        """(eves, n, 3), at the ends of those of the slots to come."""
        times_s = (slots + 1)[:, None] * self.scenario.slot_s
        places = self.eves.positions[:, None] + self.eves.velocities[:, None] * times_s
        places[..., :2] = np.clip(places[..., :2], 0, self.scenario.extent_m)
        places[..., 2] = above_ground(self.scenario.place, self.eves.positions)[:, None, 2]
        return on_ground(self.scenario.place, places)

    def gains(self, slots: Floats, places: Floats) -> tuple[Floats, Floats]:
        """A `trajectory.Gains`. An Eve who is known within a disc is taken to be at its near edge."""
        scenario, eves = self.scenario, self.eves
        alice = on_ground(scenario.place, np.insert(places, 2, scenario.alice.height_m, axis=-1))
        served = (self.slot + slots.astype(int)) // scenario.turn_slots % len(self.bobs)
        bob = linear(self.channel.gain_db(alice, self.bobs[served]))
        if not eves.present.any():
            return bob, 0 * bob
        each = (slice(None), *[None] * (places.ndim - 2))
        reports = self.eves_at(slots)[each]
        nearer = (alice - reports) * (1, 1, 0)
        range_m = np.linalg.norm(nearer, axis=-1) + 1e-9
        nearer *= np.minimum(eves.within_m[each][..., None] / range_m, 1)[..., None]
        heard = linear(
            self.channel.gain_db(alice, reports + nearer) + eves.gain_db[each][..., None]
        )
        # The one Eve who would decode as much. It is exact at any power but under the rule `mean`.
        usual_mw = linear(min(_mean_dbm(scenario), _peak_dbm(scenario)))
        leaked = leaked_rate(heard * usual_mw, eves.present[each][..., None], scenario.eve_rule)
        return bob, np.expm1(leaked * math.log(2)) / usual_mw


def _peak_dbm(scenario: SecrecyScenario) -> float:
    return max(scenario.alice.peak_dbm, -300.0)  # A radio that is always off still gets a path.


def _mean_dbm(scenario: SecrecyScenario) -> float:
    return math.inf if scenario.alice.mean_dbm is None else scenario.alice.mean_dbm


@dataclass(frozen=True)
class _Plan:
    forecast: _Forecast
    path: Floats
    """(1 + slots, 2): where her rest point is now, and is to be at the end of each slot to come."""
    powers_dbm: Floats

    def is_stale(self, slot: int, rest: Floats, eves: Eves) -> bool:
        forecast, age = self.forecast, slot - self.forecast.slot
        if age < forecast.scenario.slots / MOST_PLANS:
            return False
        if not np.array_equal(eves.present, forecast.eves.present):
            return True
        off = (forecast.eves_at(np.array([age - 1.0]))[:, 0] - eves.positions)[eves.present]
        return max(math.dist(rest, self.path[age]), *np.linalg.norm(off, axis=1), 0) > ADRIFT_M


class WholeFlight:
    """Solves each episode's whole flight at `alice.height_m`, and follows that plan while it holds."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        if not is_solvable(scenario):
            raise BadInput(
                "policy: this one is for Alice alone (jammer.count: 0) in the open, "
                "against reported Eves"
            )
        self._scenario, self._limits = scenario, limits_for(scenario, scenario.alice.envelope)
        self._plans: list[_Plan] = []
        self._budget = PowerBudget(scenario.alice.mean_dbm, scenario.slots, 1)

    def path(self, problem: trajectory.Problem, bobs: Floats) -> Floats:
        """(slots, 2), given the (Bobs, 2) places."""
        turns = np.exp(2j * np.pi * np.arange(8) / 8) * self._scenario.alice.height_m
        aside = np.append(0, np.outer(ASIDE_HEIGHTS, turns))
        spots = bobs[:, None] + np.column_stack([aside.real, aside.imag])
        return trajectory.best_path(problem, np.vstack([*spots, bobs.mean(axis=0)]))

    def powers_mw(self, problem: trajectory.Problem, path: Floats) -> Floats:
        """(slots,), along that path."""
        return trajectory.powers_along(problem, path)

    def _plan(self, forecast: _Forecast, rest: Floats, left_mw: float) -> _Plan:
        scenario, limits, alice = self._scenario, self._limits, self._scenario.alice
        slots, peak_mw = scenario.slots - forecast.slot, float(linear(_peak_dbm(scenario)))
        problem = trajectory.Problem(
            forecast.gains,
            slots,
            rest,
            np.array(alice.end) if alice.end else None,
            alice.speed_mps * scenario.slot_s,
            np.array([limits.west, limits.south]),
            np.array([limits.east, limits.north]),
            peak_mw,
            min(left_mw / slots, peak_mw),
        )
        path = self.path(problem, forecast.bobs[:, :2])
        return _Plan(forecast, np.vstack([rest, path]), decibels(self.powers_mw(problem, path)))

    def _revise(self, view: View, rest: Floats) -> None:
        """Episodes that are alike share one plan."""
        made: dict[bytes, _Plan] = {}
        if view.slot == 0 or len(self._plans) != len(rest):
            scenario, self._plans = self._scenario, []
            self._budget = PowerBudget(scenario.alice.mean_dbm, scenario.slots, len(rest))
        for row, (place, left_mw) in enumerate(zip(rest, self._budget.left_mw, strict=True)):
            eves = Eves(*(part[row] for part in vars(view.eves).values()))
            if row < len(self._plans) and not self._plans[row].is_stale(view.slot, place, eves):
                continue
            given = place, left_mw, view.bobs[row], *vars(eves).values()
            key = b"".join(part.tobytes() for part in given)
            if key not in made:
                forecast = _Forecast(self._scenario, view.channel, view.slot, view.bobs[row], eves)
                made[key] = self._plan(forecast, place, left_mw)
            self._plans[row : row + 1] = [made[key]]

    def __call__(self, view: View) -> Commands:
        scenario, rest = self._scenario, resting_places(self._scenario, view)[:, ALICE]
        self._revise(view, rest[:, :2])
        ages = [(plan, view.slot - plan.forecast.slot) for plan in self._plans]
        goals = np.array([(*plan.path[age + 1], scenario.alice.height_m) for plan, age in ages])
        goals = on_ground(scenario.place, goals)
        velocities, speed_mps = (goals - rest) / scenario.slot_s, scenario.alice.speed_mps
        velocities *= speed_mps / np.maximum(np.hypot(*velocities.T[:2]), speed_mps)[:, None]
        powers_dbm = np.array([plan.powers_dbm[age] for plan, age in ages])
        return Commands(velocities[:, None], self._budget.spend(view.slot, powers_dbm)[:, None])


class FlyHoverFly(WholeFlight):
    """The paper's benchmark: at full speed to Bob, and on to the end as late as can be."""

    def path(self, problem: trajectory.Problem, bobs: Floats) -> Floats:
        return trajectory.fly_hover_fly(problem, bobs.mean(axis=0))


class FlyHoverFlySteady(FlyHoverFly):
    """The same flight, at her mean power throughout."""

    def powers_mw(self, problem: trajectory.Problem, path: Floats) -> Floats:
        return np.full(problem.slots, problem.mean_mw)


class Paced:
    """Makes a policy that plans no mean power spread what is left over the slots that are left."""

    def __init__(self, scenario: SecrecyScenario, policy: Policy) -> None:
        self._scenario, self._policy = scenario, policy
        self._budget = PowerBudget(scenario.alice.mean_dbm, scenario.slots, 1)

    def __call__(self, view: View) -> Commands:
        scenario, commands = self._scenario, self._policy(view)
        if view.slot == 0:
            self._budget = PowerBudget(scenario.alice.mean_dbm, scenario.slots, len(view.bob))
        share_dbm = decibels(self._budget.left_mw / (scenario.slots - view.slot))
        asked_dbm = np.minimum(commands.powers_dbm[:, ALICE], scenario.alice.peak_dbm)
        commands.powers_dbm[:, ALICE] = self._budget.spend(
            view.slot, np.minimum(asked_dbm, share_dbm)
        )
        return commands


def paced(scenario: SecrecyScenario, make: Callable[[SecrecyScenario], Policy]) -> Policy:
    """The policy that `make` gives, and `Paced` if Alice has a mean power to keep."""
    policy = make(scenario)
    return policy if scenario.alice.mean_dbm is None else Paced(scenario, policy)


def planner(scenario: SecrecyScenario, stepwise: Callable[[SecrecyScenario], Policy]) -> Policy:
    """The whole flight's solver where it is needed and can serve, and else the `stepwise` planner."""
    if scenario.alice.is_committed and is_solvable(scenario):
        return WholeFlight(scenario)
    return paced(scenario, stepwise)
