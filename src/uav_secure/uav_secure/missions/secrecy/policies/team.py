"""A policy for any team: one network for Alice, and one that all the jammers share.

Each scores a UAV's directions alike, from the secrecy that the belief expects at three ranges along
them. Powers change nothing in later slots, so they are not learned: each is the forecast's best.
"""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import BestChoice, Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.policies.forecast import Forecast, Trial
from uav_secure.missions.secrecy.policies.lookahead import HOVER, ONWARDS, Lookahead, Steps
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, resting_places, unit_moves

VERSION = 1
HEADINGS = 8
# The ranges at which Alice and a jammer look. The first is cut to a slot's reach.
RANGES_M = ((1.5, 5.0, 14.0), (2.0, 9.0, 30.0))
FEATURES = (
    *("near_gain", "middle_gain", "far_gain", "step_gain", "near_shortfall", "far_shortfall"),
    *("is_onwards", "is_hover", "log_step", "station_approach", "onwards", "bob_approach"),
    *("station_gain", "station_log_range", "bob_log_range", "secrecy"),
    *("alice_arrived", "log_reach", "has_hidden", "has_reported", "log_jammers"),
)
# Gains are scaled to about one. Against hidden Eves alone, a jammer's step changes little.
PER_BIT, HIDDEN_PER_BIT = 4.0, 40.0
# This near its station, Alice or a jammer is led by secrecy alone.
ARRIVED_M = (8.0, 18.0)
# Steps outside these lengths earn about as much as if they were within them.
SHORT_STEP_M, LONG_STEP_M = 3.0, 6.0
TRAVELLING_M = (20.0, 40.0)


def contract(scenario: SecrecyScenario) -> Contract:
    """The same for any number of jammers, Eves, Bobs and power levels."""
    move = (Head("move", 2 + HEADINGS),)
    networks = tuple(Network(role, FEATURES, move, True) for role in ("alice", "jammer"))
    return Contract(scenario.mission, VERSION, networks, {"observation": "team"})


def alice_arrived(scenario: SecrecyScenario, view: View) -> Floats:
    """(episodes,): from 0 while she is on her way to Bob, to 1 once she is near him."""
    offsets = resting_places(scenario, view)[:, ALICE] - view.bob
    return np.interp(np.hypot(offsets[:, 0], offsets[:, 1]), TRAVELLING_M, (1.0, 0.0))


@dataclass(frozen=True)
class Directions:
    """One UAV's options: onwards, hover, and each heading as far as it is worth going in a slot."""

    velocities: Floats
    """(options, episodes, 3)."""
    features: Floats
    """(episodes, options, features)."""
    approach: Floats
    """(options, episodes): how much nearer to its station it would be, scaled to about one."""
    per_bit: Floats
    """(episodes,): the scale of its gains."""


class TeamLearned(Lookahead):
    """All the UAVs choose at once, each by `choose` and as if the others hovered."""

    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        super().__init__(scenario)
        self.choose, self.shares_work = choose, isinstance(choose, BestChoice)

    def _ranges_m(self, pilot: Pilot) -> Floats:
        near_m, *others_m = RANGES_M[pilot is not self.pilots[ALICE]]
        return np.array([min(near_m, pilot.speed_mps * self.scenario.slot_s), *others_m])

    def moves(self, pilot: Pilot) -> Floats:
        """To the places that it looks at, however far beyond its reach."""
        looks_m = self._ranges_m(pilot)[:, None, None] * unit_moves(HEADINGS)[1:]
        return np.vstack([np.zeros(3), *looks_m]) / self.scenario.slot_s

    def _directions(self, uav: int, view: View, steps: Steps, margins: Floats) -> Directions:
        """From the margins at each of the steps, and last at the station."""
        scenario, pilot, place = self.scenario, self.pilots[uav], steps.places[HOVER]
        reach_m, reported = pilot.speed_mps * scenario.slot_s, view.eves.present.any(axis=1)
        per_bit = np.where(reported | (uav == ALICE), PER_BIT, HIDDEN_PER_BIT)
        per_bit *= max(1.0, SHORT_STEP_M / reach_m)
        gains = per_bit * (margins - margins[HOVER])
        gains[:-1][steps.barred] -= 1.0
        # The step that each option looks at, by range.
        looks = np.arange(2, len(steps.places)).reshape(3, HEADINGS)
        looks = np.hstack([np.tile((ONWARDS, HOVER), (3, 1)), looks])
        by_range, episodes = gains[looks], np.arange(len(place))
        best = np.take_along_axis(looks[..., None], by_range.argmax(axis=0)[None], axis=0)[0]
        velocities = steps.velocities[best, episodes]
        wanted_m = np.linalg.norm(velocities, axis=-1) * scenario.slot_s
        share = reach_m / np.maximum(wanted_m, reach_m)
        share[ONWARDS] = 1.0
        velocities *= share[..., None]
        ends = place + velocities * scenario.slot_s
        station_m, bob_m = (
            np.linalg.norm((ends - at)[..., :2], axis=-1) for at in (steps.station, view.bob)
        )
        beyond_m = np.maximum(station_m, self._arrived_m(uav))
        approach = np.arcsinh((beyond_m[HOVER] - beyond_m) / min(reach_m, LONG_STEP_M))
        step_m = wanted_m * share
        near, middle, far = np.arcsinh(by_range)
        option = np.arange(len(best))[:, None]
        features = [
            *(near, middle, far, np.arcsinh(gains[best, episodes] * share)),
            -0.3 * np.log1p(30 * (near.max(axis=0) - near)),
            -0.3 * np.log1p(10 * (far.max(axis=0) - far)),
            option == ONWARDS,
            option == HOVER,
            np.log1p(step_m) / 2,
            approach,
            (station_m[HOVER] - station_m) / (step_m + 0.1),
            (bob_m[HOVER] - bob_m) / (step_m + 0.1),
            np.arcsinh(gains[-1]) / 2,
            np.log((station_m[HOVER] + 3) / 20),
            np.log((bob_m[HOVER] + 3) / 30),
            margins[HOVER].clip(-5, 20) / 8,
            alice_arrived(self.scenario, view),
            np.log(reach_m / 6) / 2,
            scenario.hidden_eves is not None,
            reported,
            np.log1p(scenario.jammer.count) - 1,
        ]
        table = np.empty((len(place), len(best), len(features)), np.float32)
        for index, feature in enumerate(features):
            table.T[index] = feature
        return Directions(velocities, table, approach, per_bit)

    def _arrived_m(self, uav: int) -> float:
        if uav == ALICE or not (hidden := self.scenario.hidden_eves):
            return ARRIVED_M[uav != ALICE]
        share_m = (hidden.range_m[1] - hidden.range_m[0]) / self.scenario.jammer.count
        return max(ARRIVED_M[JAMMER], share_m)

    def choices(self, view: View, stations: Floats) -> tuple[Forecast, list[Directions], Ints]:
        """The forecast, each UAV's options, and the (UAVs, episodes) ones that were chosen."""
        forecast, steps = Forecast(self.scenario, view), self.steps(view, stations)
        trial = Trial(forecast, [np.concatenate([s.places, s.station[None]]) for s in steps], HOVER)
        options = [
            self._directions(uav, view, each, trial.margins(uav, self.levels_apart))
            for uav, each in enumerate(steps)
        ]
        # Far from Bob there is nothing for Alice to decide: she takes the first option, onwards.
        near = steps[ALICE].away_m <= TRAVELLING_M[0]
        chosen = [self.choose("alice", options[ALICE].features, near)]
        if jammers := [each.features for each in options[JAMMER:]]:
            chosen.append(self.choose("jammer", np.stack(jammers, axis=1))[..., 0])
        return forecast, options, np.hstack(chosen).T

    def outcome(
        self, view: View, forecast: Forecast, options: list[Directions], chosen: Ints
    ) -> tuple[Floats, Floats]:
        """The velocities of the chosen options, and the best powers for where they end."""
        episodes = np.arange(len(view.bob))
        taken = zip(options, chosen, strict=True)
        velocities = np.stack([each.velocities[at, episodes] for each, at in taken], axis=1)
        ends = resting_places(self.scenario, view) + velocities * self.scenario.slot_s
        trial = Trial(forecast, list(ends.swapaxes(0, 1)[:, None]), 0)
        trial.tune()
        return velocities, trial.powers_dbm

    def decide(self, view: View, stations: Floats) -> tuple[Floats, Floats]:
        return self.outcome(view, *self.choices(view, stations))
